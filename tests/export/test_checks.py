"""The checks on a thesaurus's statements."""

import json
from collections import Counter

import pytest

from kbuild import KbuildError
from kbuild.thesaurus.findings import CHECKS

STRUCTURAL = "error,warning,note"
CLEAN = """
:s a skos:ConceptScheme ; skos:prefLabel "S"@en ; skos:hasTopConcept :a .
:a a skos:Concept ; skos:prefLabel "a"@en ; skos:definition "A."@en ; skos:narrower :b, :d ;
    skos:inScheme :s .
:b a skos:Concept ; skos:prefLabel "b"@en ; skos:note "B."@en ; skos:broader :a ; skos:narrower :c ;
    skos:inScheme :s .
:c a skos:Concept ; skos:prefLabel "c"@en ; skos:note "C."@en ; skos:broader :b ; skos:broaderTransitive :a .
:d a skos:Concept ; skos:prefLabel "d"@en ; skos:note "D."@en ; skos:broader :a ; skos:inScheme :s .
"""
FAULTS = {
    "cycle": ":b skos:broader :c .",
    "self-link": ":c skos:related :c .",
    "redundant-link": ":c skos:broader :a .",
    "relation-clash": ":c skos:related :a .",
    "mapping-clash": ":c skos:exactMatch <urn:y:1> ; skos:broadMatch <urn:y:1> .",
    "top-with-parent": ":b skos:topConceptOf :s .",
    "dangling-link": ":c skos:related :typo .",
    "orphan": ':e a skos:Concept ; skos:prefLabel "e"@en .',
    "missing-label": ":e a skos:Concept ; skos:broader :a .",
    "empty-label": ':c skos:altLabel " "@en .',
    "preferred-labels": ':c skos:prefLabel "see"@en .',
    "label-clash": ':c skos:altLabel "c"@en .',
    "same-preferred-label": ':e skos:prefLabel "b"@en ; skos:broader :d ; skos:inScheme :s .',
    "undefined-skos": ':c skos:altlabel "see"@en .',
    "shared-label": ':d skos:altLabel "B"@en .',
    "unprintable-label": ':c skos:altLabel "s\\u200bee"@en .',
    "only-transitive": ":c skos:broaderTransitive :d .",
    "no-top-concepts": ':t a skos:ConceptScheme ; skos:prefLabel "T"@en .',
    "disconnected": ':e skos:prefLabel "e"@en . :f skos:prefLabel "f"@en ; skos:broader :e .',
    "mapping-in-scheme": ":b skos:closeMatch :d .",
    "shared-notation": ':b skos:notation "1" . :d skos:notation "1" .',
    "no-common-language": ':e a skos:Concept ; skos:prefLabel "e"@de ; skos:broader :a .',
    "related-siblings": ":b skos:related :d .",
    "one-way-link": ":c skos:related :d .",
    "no-language-tag": ':c skos:altLabel "see" .',
    "untranslated": ':c skos:prefLabel "zeh"@de .',
    "undocumented": ':e a skos:Concept ; skos:prefLabel "e"@en ; skos:broader :a .',
}


def test_a_clean_thesaurus_has_no_finding_and_every_check_has_a_case(make_kb, edition):
    assert make_kb([], thesaurus=edition(CLEAN)).check(STRUCTURAL).to_pylist() == []
    assert FAULTS.keys() == {name for name, severity in CHECKS.items() if severity != "suspicion"}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_found_and_no_other_grave_one(make_kb, edition, name):
    found = set(make_kb([], thesaurus=edition(CLEAN + FAULTS[name])).check(STRUCTURAL)["check"].to_pylist())
    assert {each for each in found if each == name or CHECKS[each] != "note"} == {name}


def test_the_exit_code_follows_the_gravest_finding_and_a_decision_clears_it(make_kb, edition, kbuild_cli):
    kb = make_kb([], thesaurus=edition(CLEAN + FAULTS["redundant-link"] + FAULTS["shared-label"]))
    before, command = kb.path.read_bytes(), ("check", kb.path, "--only", "error,warning")
    status, output, _ = kbuild_cli(*command, "--format", "json")
    assert (status, kb.path.read_bytes() == before) == (3, True)
    assert [(row["check"], row["concept"], row["other"]) for row in json.loads(output)] == [
        ("redundant-link", "urn:x:c", "urn:x:a"),
        ("shared-label", "urn:x:d", "urn:x:b"),
    ]
    kb.reject("c", "a")
    assert [kbuild_cli(*command, "--fail-on", level)[0] for level in ("error", "warning", "never")] == [
        0,
        3,
        0,
    ]
    with pytest.raises(KbuildError, match=r"unknown check 'cycles'; choose from .*cycle,"):
        kb.check("cycles")


def test_it_finds_the_links_that_a_repair_drops_from_the_astronomy_thesaurus(make_kb, shared, tmp_path):
    kb = make_kb([], thesaurus=shared / "formats" / "UAT.rdf.gz")
    dropped = kb.export(tmp_path / "out.nt", "skos", repair=True).left_out.values()
    assert sorted(Counter(kb.check("error")["check"].to_pylist()).values()) == sorted(map(len, dropped))
