"""The concept tables, and decisions on concepts."""

import csv
import random

import pytest
from rdflib import SKOS, Literal, Namespace

import kbuild
from kbuild import KbuildError

X = Namespace("urn:x:")


def rows(kb, query):
    return set(kb.connection.execute(query).fetchall())


def test_the_tables_hold_an_imported_thesaurus(make_kb, edition):
    kb = make_kb([("Metals", "Planets", "related", 0.99)], thesaurus=edition())
    assert rows(kb, "FROM concept WHERE definition IS NOT NULL") == {
        ("urn:x:hg", "Quicksilver", "A liquid metal.", "thesaurus")
    }
    assert rows(
        kb, "SELECT term, language, kind FROM label WHERE concept IN ('urn:x:hg', 'urn:x:planet')"
    ) == {
        ("Quicksilver", "en", "preferred"),
        ("Mercury", "en", "alternative"),
        ("Mercurey", "en", "hidden"),
        ("Planets", "en", "preferred"),
        ("Planeten", "de", "preferred"),
    }
    assert rows(kb, "SELECT type, confidence, verdict, count(*) FROM concept_link GROUP BY ALL") == {
        ("broader", 1, "accepted", 4)
    }


def test_the_tables_hold_built_concepts_under_lasting_ids(make_kb, rebuild):
    kb = make_kb([("car", "auto", "synonym", 0.875), ("auto", "vehicle", "hypernym", 0.875)], {"car": 9})
    [(car, vehicle)] = rows(kb, "SELECT concept_a, concept_b FROM concept_link WHERE verdict IS NULL")
    assert rows(kb, "SELECT concept, term, kind, confidence FROM label") == {
        (car, "car", "preferred", 1),
        (car, "auto", "alternative", 0.875),
        (vehicle, "vehicle", "preferred", 1),
    }
    rebuild(kb, [("Auto", "motorcar", "synonym", 0.9)], {"motorcar": 9, "Vehicle": 1})
    assert rows(kb, "SELECT concept, label FROM concept") == {(car, "motorcar"), (vehicle, "Vehicle")}
    assert kb.accept(car, vehicle, "Broader") == ("motorcar", "Vehicle", "accepted", "hypernym")


def test_the_export_reads_the_tables(make_kb, skos):
    kb = make_kb([], {"car": 1})
    kb.sql("UPDATE concept SET definition = 'It drives.'")
    assert list(skos(kb).objects(None, SKOS.definition)) == [Literal("It drives.", "en")]


def test_a_shared_label_is_refused_with_its_concepts(make_kb, edition, skos, kbuild_cli):
    kb = make_kb([("Mercury", "Inner planets", "hypernym", 0.7)], thesaurus=edition())
    for decide in (kb.accept, kb.reject, kb.undecide):
        with pytest.raises(KbuildError, match=r"urn:x:me \(Mercury \(planet\).*urn:x:hg .*A liquid metal"):
            decide("mercury", "Inner planets")
    assert kb.undecided()["concept_a"].to_pylist() == ["urn:x:hg", "urn:x:me"]
    assert "urn:x:hg (Quicksilver)" in kbuild_cli("neighbors", kb.path, "Mercury")[2]
    with pytest.raises(KbuildError, match="no concept here has the URI"):
        kb.accept("urn:x:venus", "Inner planets")

    kb.accept(("Mercury", "urn:x:me"), "<urn:x:inner>", "broader")
    assert set(skos(kb).subjects(SKOS.broader, X.inner)) == {X.me}
    assert kb.undecided().num_rows == 0
    assert kb.neighbors("urn:x:inner", types="narrower")["term_b"].to_pylist() == ["Mercury"]


def test_a_decision_on_any_label_holds_for_the_concept(make_kb, edition, skos):
    kb = make_kb([("aluminum", "Metals", "related", 0.9)], thesaurus=edition())
    assert kb.undecided().num_rows == 0
    kb.reject("aluminum", "Metals")
    assert (X.al, SKOS.broader, X.metal) not in skos(kb)
    assert kb.neighbors("Metals")["term_b"].to_pylist() == ["Quicksilver"]
    assert kb.accept("aluminum", "metals").type == "hypernym"
    assert kb.undecide("aluminium", "Metals").verdict == "accepted"
    assert "user" not in kb.decisions()["source"].to_pylist()
    assert (X.al, SKOS.broader, X.metal) in skos(kb)


def test_labels_are_added_and_taken_off(make_kb, edition, skos, tmp_path):
    kb = make_kb([], thesaurus=edition())
    kb.accept("Hg", "Mercurey", "synonym")
    kb.reject("Mercury", "Quicksilver")
    assert set(skos(kb).objects(X.hg, SKOS.altLabel)) == {Literal("Hg", "en")}
    kb.export(tmp_path / "rules.txt", "solr")
    assert "Hg, Mercurey, Quicksilver" in (tmp_path / "rules.txt").read_text().splitlines()
    kb.reject("Hg", "Mercurey")
    kb.undecide("Mercury", "Quicksilver")
    assert set(skos(kb).objects(X.hg, SKOS.altLabel)) == {Literal("Mercury", "en")}


@pytest.mark.parametrize(
    ("old", "new", "concept"),
    [
        ('"Quicksilver"', '"Liquid silver"', X.hg),
        (":hg ", ":e80 ", X.e80),
        ("Quicksilver", "QUICKSILVER", X.hg),
    ],
    ids=["label", "uri", "case"],
)
def test_decisions_follow_a_renamed_concept(make_kb, rebuild, edition, skos, old, new, concept, metals):
    kb = make_kb([], thesaurus=edition())
    kb.reject("Quicksilver", "Metals")
    kb.reject("Quicksilver", "Mercurey")
    kb.accept("Quicksilver", "Planets", "related")
    graph = skos(rebuild(kb, [], thesaurus=edition(metals.replace(old, new))))
    assert set(graph.predicates(concept)) == {SKOS.prefLabel, SKOS.altLabel, SKOS.definition, SKOS.related}


def test_a_decision_waits_for_its_concept_and_takes_no_namesake(make_kb, rebuild, edition, skos, metals):
    kb = make_kb([], thesaurus=edition())
    kb.accept(("Mercury", "urn:x:me"), "Inner planets", "broader")
    without = "\n".join(line for line in metals.splitlines() if not line.startswith(":me "))
    graph = skos(rebuild(kb, [], thesaurus=edition(without)))
    assert list(graph.subjects(SKOS.broader, X.inner)) == []
    assert graph.left_out == {"Mercury → Inner planets (hypernym)"}
    assert (X.me, SKOS.broader, X.inner) in skos(rebuild(kb, [], thesaurus=edition()))


def test_a_new_concept_goes_into_its_parents_scheme(make_kb, edition, skos, metals):
    schemes = ":a a skos:ConceptScheme ; skos:hasTopConcept :metal . :b a skos:ConceptScheme . "
    kb = make_kb([], thesaurus=edition(metals + schemes + ":planet skos:inScheme :b ."))
    kb.accept("Venus", "Inner planets", "broader")
    kb.accept("Venus", "Metals", "related")
    kb.accept("Materials", "Metals", "narrower")
    kb.accept("up", "down", "antonym")
    graph = skos(kb)
    found = {
        (str(graph.value(a, SKOS.prefLabel)), b)
        for a, b in graph.subject_objects(SKOS.inScheme)
        if a != X.planet
    }
    assert found == {("Venus", X.b), ("Materials", X.a)}


def test_the_later_of_two_decisions_on_one_pair_of_concepts_holds(make_kb, skos):
    kb = make_kb([("car", "automobile", "synonym", 0.9)], {"toy": 1})
    kb.accept("automobile", "toy", "broader")
    kb.reject("car", "toy")
    assert (list(skos(kb).subjects(SKOS.broader)), skos(kb).left_out) == ([], {"automobile → toy (hypernym)"})
    kb.accept("automobile", "toy")
    assert len(list(skos(kb).subjects(SKOS.broader))) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_decision_leaves_the_tables_as_a_whole_refresh_would(make_kb, edition, seed):
    chance, terms = random.Random(seed), [f"t{number}" for number in range(40)]
    kinds = ["synonym", "hypernym", "hypernym", "hyponym", "related"]
    pairs = {tuple(sorted(chance.sample(terms, 2))) for _ in range(70)}
    lines = [f':{n} skos:prefLabel "t{n}" ; skos:altLabel "t{chance.randrange(20, 32)}" .' for n in range(20)]
    lines += [f":{n} skos:broader :{chance.randrange(22)} ." for n in range(1, 20) for _ in range(n % 3)]
    suggestions = [(a, b, chance.choice(kinds), chance.uniform(0.75, 1)) for a, b in sorted(pairs)]
    kb = make_kb(suggestions, thesaurus=edition("\n".join(lines)) if seed % 2 else None)
    names = [*terms[32:], *map(X.term, map(str, range(20))), *terms[20:32]] if seed % 2 else terms
    tables = ("concept", "label", "concept_link", "omission", "pair_verdict", "relation")
    decided = []
    for _ in range(12):
        pair = chance.choice([chance.sample(names, 2), chance.choice(sorted(pairs)), *decided[-2:]])
        try:
            chance.choice(
                [kb.reject, kb.undecide, *[lambda a, b: kb.accept(a, b, chance.choice(kinds))] * 3]
            )(*pair)
        except KbuildError as error:
            assert (
                "is a label of" in str(error)
                or "not in the vocabulary" in str(error)
                or "itself" in str(error)
            )
            continue
        decided.append(pair)
        after = {table: rows(kb, f"FROM {table}") for table in tables}
        kb.combine(top=10)
        assert {table: rows(kb, f"FROM {table}") for table in tables} == after


def test_a_sheet_shows_the_concepts_and_not_the_thesauruss_own_links(
    make_kb, rebuild, edition, tmp_path, metals
):
    kb, sheet = (
        make_kb([("Mercury", "Inner planets", "hypernym", 0.7)], thesaurus=edition()),
        tmp_path / "s.csv",
    )
    assert kb.export_decisions(sheet) == 2
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        lines = list(csv.DictReader(file))
    assert [(line["label_a"], line["parents_a"], line["definition_a"]) for line in lines] == [
        ("Quicksilver", "Metals", "A liquid metal."),
        ("Mercury (planet)", "Planets", ""),
    ]
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, lines[0])
        writer.writeheader()
        writer.writerows(line | {"verdict": verdict} for line, verdict in zip(lines, "ny", strict=True))
    rebuild(kb, [], thesaurus=edition(metals.replace('"Mercury"', '"Hermes"')))
    kb.import_decisions(sheet)
    assert rows(kb, "SELECT term_a, concept_a, verdict FROM decision WHERE source = 'user'") == {
        ("Quicksilver", "urn:x:hg", "rejected"),
        ("Mercury (planet)", "urn:x:me", "accepted"),
    }


def test_an_explanation_shows_each_concept_of_a_label(make_kb, edition, kbuild_cli, tmp_path):
    with kbuild.build(tmp_path / "kb.duckdb", terms=edition(), measures="spelling") as kb:
        printed = " ".join(kbuild_cli("explain", kb.path, "mercury", "urn:x:inner")[1].split())
    assert "Mercury = Quicksilver, under Metals: A liquid metal. (urn:x:hg)" in printed
    assert "Mercury = Mercury (planet), under Planets (urn:x:me)" in printed
    assert "Inner planets, under Planets" in printed
