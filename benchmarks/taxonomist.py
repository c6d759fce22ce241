"""A taxonomist's jobs on the five vocabularies that nothing was trained or tuned on, through real builds.

Run it from the project's root: python -m benchmarks.taxonomist [quality|speed]
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote

import numpy as np
from pyoxigraph import RdfFormat

import kbuild
from benchmarks.common import KBUILD, run
from kbuild.export.rdf_text import serialized
from kbuild.measures.embeddings import embed_terms
from kbuild.runtime.arrays import locate
from kbuild.sources.rdf import SKOS, TYPE, Statement, text_of
from kbuild.sources.skos import read_skos
from training import trials
from training.data import GOLD, Vocabulary, plain_resources, vocabulary
from training.figures import Figures, excesses, means, show

BASE = "https://example.org/vocabulary/"
FEWEST_LABELS, LEAST_DEFINED = 100, 0.5


def write_skos(source: Vocabulary, path: Path) -> Path:
    statements = set()
    for concept, (name, *others) in source.labels.items():
        uri = BASE + quote(concept)
        statements |= {Statement(uri, TYPE, SKOS + "Concept"), text_of(uri, SKOS + "prefLabel", name)}
        statements |= {text_of(uri, SKOS + "altLabel", other) for other in others}
        if concept in source.definitions:
            statements.add(text_of(uri, SKOS + "definition", source.definitions[concept]))
        for kind, links in (("broader", source.broader), ("related", source.related)):
            linked = (other for other in links.get(concept, ()) if other in source.labels)
            statements |= {Statement(uri, SKOS + kind, BASE + quote(other)) for other in linked}
    path.write_bytes(serialized(statements, RdfFormat.N_TRIPLES))
    return path


@contextmanager
def imported(source: Vocabulary) -> Iterator[kbuild.KnowledgeBase]:
    with (
        TemporaryDirectory() as folder,
        kbuild.build(Path(folder, "kb.duckdb"), terms=write_skos(source, Path(folder, "in.nt"))) as kb,
    ):
        yield kb


def placed(source: Vocabulary, asked: list[trials.Question], action: str) -> Figures:
    with imported(source) as kb:
        rows = kb.place({term: definition or "" for term, definition, _ in asked}, action, 5).to_pylist()
    found = defaultdict(list)
    for row in rows:
        found[row["term"]].append((unquote(row["concept"].removeprefix(BASE)), row["confidence"]))
    lists = [found[" ".join(term.split())] for term, *_ in asked]
    judged = [
        (sure, concept in true)
        for each, (*_, true) in zip(lists, asked, strict=True)
        for concept, sure in each
    ]
    first, five = trials.hits([[concept for concept, _ in each] for each in lists], asked)
    return {"@1": first, "@5": five} | excesses("", *map(np.array, zip(*judged, strict=True)))


def by_minilm(source: Vocabulary, asked: list[trials.Question], votes: bool) -> Figures:
    """The nearest label's concept, or a vote of the ten nearest concepts for themselves and their parents."""
    named = [(c, term) for c, terms in source.labels.items() for term in terms[: 1 if votes else None]]
    terms, labels = (
        embed_terms(plain_resources(), each) for each in ([q[0] for q in asked], [n[1] for n in named])
    )
    parents, ranked = trials.parents_in(source), []
    for cosines in terms @ labels.T:
        scores = defaultdict(float)
        for place in np.argsort(-cosines)[: 10 if votes else 50]:
            concept = named[place][0]
            for backed in (concept, *parents[concept]) if votes else ():
                scores[backed] += cosines[place]
            scores[concept] = scores[concept] or cosines[place]
        ranked.append(sorted(scores, key=scores.get, reverse=True))
    return dict(zip(("@1", "@5"), trials.hits(ranked, asked), strict=True))


def drafted(source: Vocabulary) -> Figures:
    """From the SKOS export, whose concepts count by their preferred labels."""
    defined = {source.labels[concept][0]: text for concept, text in source.definitions.items()}
    listed = {"term": source.terms, "definition": [defined.get(term, "") for term in source.terms]}
    with TemporaryDirectory() as folder, kbuild.build(Path(folder, "kb.duckdb"), terms=listed) as kb:
        draft = read_skos(kb.export(Path(folder, "draft.nt"), "skos").paths[0])
    links = {
        kind: [[draft.labels[end][0] for end in link[:2]] for link in set(draft.links) if link[2] == kind]
        for kind in ("hypernym", "related")
    }
    a, b = (locate(source.terms, side) for side in zip(*links["hypernym"], strict=True))
    concepts, true = source.concepts(source.terms), {link for link in source.links() if link[2] == "hypernym"}
    right = concepts.parent(a, b)
    return {
        "F1": 2 * right.sum() / (len(right) + len(true)),
        "precision": right.mean(),
        "with_ancestors": concepts.ancestor(a, b).mean(),
        "tops": 1 - len(right) / len(draft.labels),
        "related_per_broader": len(links["related"]) / len(right),
    }


def misplaced(source: Vocabulary) -> float:
    changed, moved = trials.with_misplaced(source)
    with imported(changed) as kb:
        found = kb.check("misplaced")["concept"].to_pylist()[: len(moved)]
    return len(moved.intersection(unquote(uri.removeprefix(BASE)) for uri in found)) / len(moved)


def judge(whole: Vocabulary) -> Figures:
    bare, parts = replace(whole, definitions={}), {}
    parts["placement"] = placed(*trials.without_leaves(bare), "narrower")
    parts["vote"] = by_minilm(*trials.without_leaves(bare), votes=True)
    if len(trials.without_labels(bare)[1]) * 5 >= FEWEST_LABELS:
        parts["labels"] = placed(*trials.without_labels(bare), "label")
        parts["nearest"] = by_minilm(*trials.without_labels(bare), votes=False)
    parts["hierarchy_"] = drafted(bare.preferred())
    if len(whole.definitions) >= LEAST_DEFINED * len(whole.labels):
        parts["definitions_gain_"] = {
            "placement": placed(*trials.without_leaves(whole), "narrower")["@1"] / parts["placement"]["@1"],
            "hierarchy": drafted(whole.preferred())["F1"] / parts["hierarchy_"]["F1"],
        }
    return {part + name: value for part, own in parts.items() for name, value in own.items()} | {
        "misplaced": misplaced(bare)
    }


def quality() -> None:
    found = []
    for path in sorted((GOLD / "vocabularies" / "test").iterdir()):
        found.append(judge(Vocabulary.read(path)))
        show(path.name.split(".")[0], found[-1])
    show("mean", means(found))


def speed() -> None:
    """In the PLOS thesaurus, with terms from another vocabulary."""
    source, others = vocabulary("plos"), vocabulary("envo")
    defined = {others.labels[c][0]: text for c, text in others.definitions.items() if c in others.labels}
    terms = [term for term in defined if term.lower() not in {each.lower() for each in source.terms}][:2_100]
    with imported(source) as kb:
        kb.close()
        files = kb.path.with_name("bare.txt"), kb.path.with_name("defined.tsv")
        files[0].write_text("\n".join(terms[:1000]))
        files[1].write_text(
            "\n".join(f"{term}\t{' '.join(defined[term].split())}" for term in terms[1000:2000])
        )
        commands = {
            "one term": median(run(KBUILD, "place", kb.path, term).seconds for term in terms[-5:]),
            "1,000 terms": run(KBUILD, "place", kb.path, "--terms", files[0]).seconds,
            "with definitions": run(KBUILD, "place", kb.path, "--terms", files[1]).seconds,
            "tree": run(KBUILD, "tree", kb.path).seconds,
            "check": run(KBUILD, "check", kb.path, "--fail-on", "never").seconds,
        }
        seconds = []
        for term in terms[-41:]:
            start = time.perf_counter()
            kb.place(term)
            seconds.append(time.perf_counter() - start)
    show(f"{len(source.labels):,} concepts, seconds", commands | {"one term when open": median(seconds[1:])})


if __name__ == "__main__":
    for name in sys.argv[1:] or ("quality", "speed"):
        {"quality": quality, "speed": speed}[name]()
