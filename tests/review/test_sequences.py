"""Seeded sequences of a user's actions, beside a plain model of the decisions: none is lost or misapplied."""

import csv
import os
import random
import shutil
import signal
import sys
from contextlib import suppress
from itertools import combinations, product
from pathlib import Path

import pytest
from rdflib import SKOS, Graph

import kbuild
from kbuild import KbuildError
from kbuild.model.relation_types import INVERSE

SEQUENCES, STEPS = int(os.environ.get("KBUILD_SEQUENCES") or 100), 7
# The shipped model finds synonyms and siblings among these from their words alone.
NAMES = ["fish", "river fish", "riverfish", "sea fish", "deep sea fish", "boat", "river boat", "sea boat"]
PARENTS = {1: 0, 3: 0, 4: 3, 6: 5}
TYPES = ["synonym", "hypernym", "hyponym", "related"]
OPTIONS = {"measures": "spelling,head_words", "method": "learned", "embedding_model": "none", "jobs": 1}
PACKAGE = str(Path(kbuild.__file__).parent)


class Project:
    """Things are numbered, and the model knows them by number alone, whatever they are called."""

    def __init__(self, folder, kind, chance=None):
        self.folder, self.kind, self.chance = folder, kind, chance
        self.path = folder / "kb.duckdb"
        self.names, self.listed = dict(enumerate(NAMES)), set(range(len(NAMES)))
        # By pair, the lower number first: the verdict, and what the second is to the first.
        self.model = {}
        self.sheet, self.log = None, []

    def write_inputs(self):
        if self.kind == "thesaurus":
            lines = [f"@prefix skos: <{SKOS}> . @prefix : <urn:x:> ."]
            for thing in self.listed:
                name, *others = self.labels(thing)
                lines += [f':{thing} a skos:Concept ; skos:prefLabel "{name}"@en .']
                lines += [f':{thing} skos:altLabel "{other}"@en .' for other in others]
                lines += [f":{thing} skos:broader :{PARENTS.get(thing)} ."] * (
                    PARENTS.get(thing) in self.listed
                )
        elif self.kind == "list":
            lines = [self.names[thing] for thing in self.listed]
        else:
            lines = [f"We saw the {self.names[thing]} there." for thing in self.listed for _ in range(4)]
        file = self.folder / ("input.ttl" if self.kind == "thesaurus" else "input.txt")
        file.write_text("\n".join(lines))
        return {"corpus" if self.kind == "corpus" else "terms": file}

    def labels(self, thing):
        return [self.names[thing], *[f"alias{thing}"] * (self.kind == "thesaurus")]

    def thing(self, term, concept=None):
        if concept:
            return int(concept.rpartition(":")[2])
        key = term.lower().replace("-", " ")
        return int(key[-1]) if key[-1].isdigit() else NAMES.index(key)

    def terms(self, kb):
        """Each thing's terms in the vocabulary. A corpus also gives others, such as "river"."""
        found = {}
        for term in kb.sql("SELECT term FROM term ORDER BY ALL")["term"].to_pylist():
            with suppress(ValueError):
                found.setdefault(self.thing(term), []).append(term)
        return found

    def decide_in_model(self, a, b, verdict, kind):
        pair, kind = ((a, b), kind) if a < b else ((b, a), kind and INVERSE[kind])
        self.model[pair] = verdict, kind if verdict == "accepted" else None
        if verdict is None:
            del self.model[pair]

    # The actions.

    def build(self):
        self.write_inputs()
        kbuild.build(self.path, jobs=1, top=self.chance.randrange(3, 9)).close()

    def respell(self):
        if self.kind != "corpus":
            thing = self.chance.choice(list(self.names))
            change = self.chance.choice([str.title, str.lower, lambda name: name.replace(" ", "-")])
            self.names[thing] = change(self.names[thing])
        self.build()

    def rename(self):
        if self.kind == "thesaurus":
            thing = self.chance.choice(list(self.names))
            self.names[thing] = f"name {self.chance.randrange(100)} of{thing}"
        self.build()

    def drop_or_restore(self):
        self.listed ^= {self.chance.randrange(1, len(NAMES))}
        self.build()

    def decide(self):
        with kbuild.open(self.path) as kb:
            terms = self.terms(kb)
            a, b = self.chance.sample(sorted(terms), 2)
            uris = self.kind == "thesaurus"
            names = [self.chance.choice([*terms[each], *[f"urn:x:{each}"] * uris]) for each in (a, b)]
            names[0] = names[0] if ":" in names[0] else self.chance.choice([str.upper, str])(names[0])
            verdict, kind = self.chance.choice([("rejected", None), *(("accepted", each) for each in TYPES)])
            self.decide_in_model(a, b, verdict, kind)
            self.log.append((*names, verdict, kind))
            kb.accept(*names, kind) if kind else kb.reject(*names)

    def undo(self):
        with kbuild.open(self.path) as kb:
            if rows := [row for row in kb.decisions().to_pylist() if row["source"] == "user"]:
                row = self.chance.choice(rows)
                self.decide_in_model(*self.pair_of(row), None, None)
                kb.undecide(*(row[f"concept_{end}"] or row[f"term_{end}"] for end in "ab"))

    def pair_of(self, row):
        return tuple(self.thing(row[f"term_{end}"], row.get(f"concept_{end}")) for end in "ab")

    def import_sheet(self):
        """A new sheet is filled in and imported. An old one, imported again, changes nothing."""
        file = self.folder / "sheet.csv"
        with kbuild.open(self.path) as kb:
            if self.sheet is None or self.chance.random() < 0.3:
                kb.export_decisions(file, 5, overwrite=True)
                with file.open(encoding="utf-8-sig", newline="") as sheet:
                    self.sheet = list(csv.DictReader(sheet))
                for row in self.chance.sample(self.sheet, min(3, len(self.sheet))):
                    with suppress(ValueError):
                        if set(pair := self.pair_of(row)) <= self.terms(kb).keys():
                            row["type"] = self.chance.choice(TYPES)
                            row["verdict"] = self.chance.choice(["accepted", "rejected"])
                            self.decide_in_model(*pair, row["verdict"], row["type"])
                with file.open("w", newline="") as sheet:
                    writer = csv.DictWriter(sheet, self.sheet[0])
                    writer.writeheader()
                    writer.writerows(self.sheet)
            kb.import_decisions(file)

    def train(self):
        with kbuild.open(self.path) as kb:
            try:
                kb.train(decisions=True)
            except KbuildError as error:
                assert "no decisions" in str(error) or "in the scope" in str(error)

    def kill(self):
        """A build or a decision dies at a random call. The decision is then made or not, but never half."""
        action, seed = self.chance.choice([self.build, self.decide]), self.chance.random()
        calls = iter(range(self.chance.randrange(3000 if action == self.build else 700), -sys.maxsize, -1))

        def count_down(frame, event, _):
            if event == "call" and frame.f_code.co_filename.startswith(PACKAGE) and next(calls) == 0:
                os.kill(os.getpid(), signal.SIGKILL)

        self.chance.seed(seed)
        if not (child := os.fork()):
            try:
                signal.alarm(120)
                sys.setprofile(count_down)
                action()
                os._exit(0)
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)
        with kbuild.open(self.path) as kb:
            found = self.decided(kb)
        if action == self.decide and found != self.model:
            action()
        self.chance.seed(seed + 1)

    def export(self):
        with kbuild.open(self.path) as kb:
            terms = self.terms(kb)
            result = kb.export(self.folder / "out.nt", "skos")
            # Naming the default filter makes the concepts anew, where the default reads the tables.
            review = "accepted" if self.kind == "thesaurus" else "any"
            again = kb.export(self.folder / "again.nt", "skos", review=review)
        assert again.paths[0].read_text() == result.paths[0].read_text()
        assert sorted_lists(again.left_out) == sorted_lists(result.left_out)
        graph = Graph().parse(result.paths[0])
        named = set()
        for item in (item for items in result.left_out.values() for item in items):
            with suppress(ValueError):
                named.add(frozenset(map(self.thing, item.rpartition(" (")[0].split(" → "))))

        def concepts(thing):
            labelled = (*graph.subject_objects(SKOS.prefLabel), *graph.subject_objects(SKOS.altLabel))
            return {concept for concept, label in labelled if str(label) in terms.get(thing, ())}

        def things(thing):
            """It and its synonyms, since a link between concepts is named by their preferred labels."""
            return {other for other in terms if concepts(other) & concepts(thing)} | {thing}

        for (a, b), (verdict, kind) in self.model.items():
            said = {"synonym"} if concepts(a) & concepts(b) else set()
            for x, y in product(concepts(a), concepts(b)):
                links = [(x, SKOS.broader, y), (y, SKOS.broader, x), (x, SKOS.related, y)]
                said.update(name for name, link in zip(TYPES[1:], links, strict=True) if link in graph)
            if verdict == "accepted":
                assert kind in said or any(frozenset((x, y)) in named for x in things(a) for y in things(b))
            elif things(a) == {a} and things(b) == {b}:
                assert said == set()

    # What must hold after each.

    def decided(self, kb):
        found = {}
        for row in kb.decisions().to_pylist():
            if row["source"] == "user":
                a, b = self.pair_of(row)
                assert (min(a, b), max(a, b)) not in found
                found[min(a, b), max(a, b)] = (
                    row["verdict"],
                    row["type"] if a < b else INVERSE.get(row["type"]),
                )
        return found

    def check(self):
        with kbuild.open(self.path) as kb:
            assert self.decided(kb) == self.model
            terms = self.terms(kb)
            rows = kb.sql("FROM relation").to_pylist()
        merges = [
            pair for pair, (_, kind) in self.model.items() if kind == "synonym" and {*pair} <= terms.keys()
        ]
        merged = {thing for pair in merges for thing in pair if self.kind == "thesaurus"}
        for a, b in combinations(range(len(NAMES)), 2):
            between = [r for r in rows if r["term_a"] in terms.get(a, ()) and r["term_b"] in terms.get(b, ())]
            accepted = [row["type"] for row in between if row["verdict"]]
            verdict, kind = self.model.get((a, b), (None, None))
            if verdict == "accepted" and self.kind == "corpus":
                assert {a, b} <= terms.keys()
            if not merged.isdisjoint((a, b)):
                # The survivor of a merge has the other's labels and links too.
                assert verdict != "accepted" or kind in accepted or not {a, b} <= terms.keys()
            elif not {a, b} <= terms.keys() or verdict == "rejected":
                assert between == []
            elif verdict == "accepted":
                assert accepted == [kind]
            else:
                assert accepted == ["hyponym"] * (self.kind == "thesaurus" and PARENTS.get(b) == a)


def sorted_lists(left_out):
    return {reason: sorted(items) for reason, items in left_out.items()}


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in ("list", "thesaurus", "corpus")}
    for kind, folder in folders.items():
        project = Project(folder, kind)
        with kbuild.build(project.path, **project.write_inputs(), **OPTIONS) as kb:
            assert len(project.terms(kb)) >= 6
            assert kb.relations(review="undecided", min_confidence=0.8).num_rows
    return folders


@pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_no_decision_is_lost_or_misapplied(templates, tmp_path, seed):
    chance, kind = random.Random(seed), list(templates)[seed % 3]
    project = Project(shutil.copytree(templates[kind], tmp_path / "project"), kind, chance)
    weights = {"decide": 6, "import_sheet": 3, "undo": 2, "kill": 1.5, "respell": 1, "rename": 1}
    weights |= {"drop_or_restore": 1.5, "build": 0.5, "train": 0.5, "export": 1}
    for action in ["decide", *chance.choices(list(weights), list(weights.values()), k=STEPS - 2), "export"]:
        project.log.append(action)
        print(project.log)
        getattr(project, action)()
        project.check()
    shutil.rmtree(project.folder)
