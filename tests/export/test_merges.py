"""Merging concepts, and the URIs of new ones."""

import logging
import re

import pytest
import skosify
from rdflib import DCTERMS, OWL, SKOS, Literal, Namespace

X = Namespace("urn:x:")
BOATS = """
:all a skos:ConceptScheme ; skos:prefLabel "Boats"@en ; skos:hasTopConcept :craft, :vessel .
:craft a skos:Concept ; skos:prefLabel "craft"@en, "Fahrzeug"@de ; skos:topConceptOf :all .
:vessel a skos:Concept ; skos:prefLabel "vessel"@en, "Schiff"@de, "navire"@fr ; skos:altLabel "ship"@en ;
    skos:hiddenLabel "vesel"@en ; skos:related :port ; skos:topConceptOf :all .
:boat a skos:Concept ; skos:prefLabel "boat"@en ; skos:broader :vessel .
:canoe a skos:Concept ; skos:prefLabel "canoe"@en ; skos:broader :boat .
:port a skos:Concept ; skos:prefLabel "port"@en .
"""


def test_the_survivor_takes_all_and_the_other_is_deprecated(make_kb, edition, skos, caplog):
    kb = make_kb([], thesaurus=edition(BOATS))
    before = set(skos(kb))
    assert (
        "Merged urn:x:vessel (vessel) into urn:x:craft (craft)"
        in kb.accept("ship", "craft", "synonym").notes[-1]
    )
    graph = skos(kb)
    assert set(graph) - before == {
        (X.vessel, OWL.deprecated, Literal(True)),
        (X.vessel, DCTERMS.isReplacedBy, X.craft),
        *(
            (X.craft, SKOS.altLabel, Literal(*each))
            for each in [("vessel", "en"), ("ship", "en"), ("Schiff", "de")]
        ),
        (X.craft, SKOS.prefLabel, Literal("navire", "fr")),
        (X.craft, SKOS.hiddenLabel, Literal("vesel", "en")),
        (X.boat, SKOS.broader, X.craft),
        (X.craft, SKOS.narrower, X.boat),
        (X.craft, SKOS.related, X.port),
        (X.port, SKOS.related, X.craft),
    }
    assert {each[1] for each in before - set(graph)} == {
        SKOS.broader,
        SKOS.related,
        SKOS.topConceptOf,
        SKOS.hasTopConcept,
    }
    with caplog.at_level(logging.WARNING):
        skosify.skosify(graph, eliminate_redundancy=True)
    assert caplog.messages == []
    assert [row[0] for row in kb.concepts("ship").values] == ["urn:x:craft"]

    kb.reject("boat", "craft")
    assert (X.boat, SKOS.broader, None) not in skos(kb)
    kb.undecide("boat", "craft")
    kb.undecide("urn:x:vessel", "urn:x:craft")
    assert set(skos(kb)) == before


@pytest.mark.parametrize(
    "merges",
    [["canoe vessel"], ["vessel canoe"], ["boat vessel"], ["canoe boat", "boat craft", "craft canoe"]],
    ids=str,
)
def test_no_merge_makes_a_cycle(make_kb, edition, merges):
    kb = make_kb([], thesaurus=edition(BOATS))
    for pair in merges:
        kb.merge(*pair.split())
    assert set(kb.check("error")["check"].to_pylist()) <= {"orphan"}
    assert kb.sql("FROM concept").num_rows == 5 - min(len(merges), 2)


def test_a_merge_outlives_rebuilds_and_its_own_export(make_kb, rebuild, edition, skos, tmp_path):
    kb = make_kb([], thesaurus=edition(BOATS))
    kb.merge("vessel", "craft")
    merged = set(skos(kb))
    assert set(skos(rebuild(kb, [], thesaurus=edition(BOATS)))) == merged
    again = skos(rebuild(kb, [], thesaurus=(tmp_path / "out.nt").rename(tmp_path / "second.nt")))
    assert (set(again), again.left_out) == (merged, set())


def test_no_new_edition_turns_an_accepted_label_into_a_merge(make_kb, rebuild, edition, skos):
    kb = make_kb([], thesaurus=edition(BOATS))
    kb.accept("kayak", "canoe", "synonym")
    graph = skos(rebuild(kb, [], thesaurus=edition(BOATS + ':kayak skos:prefLabel "kayak"@en .')))
    assert (None, OWL.deprecated, None) not in graph


def test_built_concepts_merge_with_all_their_labels(make_kb, skos):
    kb = make_kb([("car", "auto", "synonym", 0.9), ("motor", "motorcar", "synonym", 0.9)])
    skos(kb)
    kb.merge("motor", "car")
    assert kb.sql("FROM concept").num_rows == 1
    assert len(list(skos(kb).subjects(DCTERMS.isReplacedBy))) == 1


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("concept9 concept10 concept2", "concept13"),
        ("GO_0000009 GO_0000100 GO_0000002", "GO_0000101"),
        ("data_0001 topic_0007 topic_0002", "data_0002"),
        ("SeaFish RiverFish Cod", "RedHerring"),
        ("sea-fish river-fish cod", "red-herring"),
        ("sea_fish river_fish cod", "red_herring"),
        ("c_1a2b3c4d c_9f8e7d6c c_0a1b2c3d", "c_[0-9a-f]{8}"),
        (
            " ".join(f"{n}1b44d7f-5a2c-4e8b-9c3d-7f6e5d4c3b2a" for n in "abc"),
            "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        ),
        ("x y z", "c[0-9a-f]{12}"),
    ],
)
def test_a_new_concept_has_a_uri_in_the_thesauruss_pattern(make_kb, rebuild, edition, skos, names, expected):
    labels = "sea fish", "river fish", "cod"
    lines = [
        f'<http://t.example/{n}> skos:prefLabel "{label}"@en .'
        for n, label in zip(names.split(), labels, strict=True)
    ]
    source = "\n".join([*lines, f"<http://t.example/concept12> <{OWL.deprecated}> true ."])
    kb = make_kb([], thesaurus=edition(source))
    kb.accept("sea fish", "red herring", "narrower", definition="Smoked.")
    [(uri, *_, definition)] = kb.concepts("red herring").values
    assert re.fullmatch(f"http://t.example/{expected}", uri) and definition == "Smoked."
    kb.accept(uri, "kipper", "label")
    graph = skos(rebuild(kb, [], thesaurus=edition(source)))
    said = {str(value) for subject, _, value in graph if str(subject) == uri}
    assert said >= {"kipper", "Smoked.", f"http://t.example/{names.split()[0]}"}
    assert str(graph.value(None, SKOS.prefLabel, Literal("red herring", "en"))) == uri


def test_a_number_that_was_published_or_that_the_master_copy_takes_is_not_used_again(
    make_kb, rebuild, edition, skos
):
    source = ':1 skos:prefLabel "fish"@en . :2 skos:prefLabel "cod"@en ; skos:broader :1 .'
    kb = make_kb([], thesaurus=edition(source))
    kb.accept("eel", "fish", "broader")
    skos(kb)
    kb.undecide("eel", "fish")
    kb.accept("ray", "fish", "broader")
    assert kb.concepts("ray").values[0][0] == "urn:x:4"
    graph = skos(rebuild(kb, [], thesaurus=edition(source + ':4 skos:prefLabel "pike"@en .')))
    assert graph.value(None, SKOS.prefLabel, Literal("ray", "en")) == X["5"]


def test_a_base_uri_of_the_users_own_comes_before_the_pattern(make_kb, edition, tmp_path):
    kb = make_kb([], thesaurus=edition(':1 skos:prefLabel "fish"@en .'))
    kb.accept("eel", "fish", "broader")
    text = kb.export(tmp_path / "out.nt", "skos", base_uri="https://mine.example/").paths[0].read_text()
    assert f"<https://mine.example/{kb.concepts('eel').values[0][0]}>" in text and "urn:x:2" not in text
