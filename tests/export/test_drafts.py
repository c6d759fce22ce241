"""The draft hierarchy, the tree, and the review queue."""

import random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbuild import KbuildError
from kbuild.thesaurus.decisions import ACCEPTED, REJECTED, Decision
from kbuild.thesaurus.drafting import LIKELY, POSSIBLE, Draft, Prospects
from kbuild.thesaurus.hierarchy import faulty_links
from kbuild.thesaurus.pairs import Pair, ends

NAMES = "abcdefgh"
PAIRS = st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES)).filter(lambda pair: pair[0] != pair[1])
FISH = [
    ("trout", "food", "hypernym", 0.3),
    ("trout", "fish", "hypernym", 0.2),
    ("salmon", "food", "hypernym", 0.3),
    ("salmon", "trout", "cohyponym", 0.9),
    ("cod", "boat", "hypernym", 0.1),
]


def parents(kb):
    labels = {line.concept: line.label for line in kb.tree().values}
    return {line.label: labels[line.parent] for line in kb.tree().values if line.parent}


@given(
    st.dictionaries(PAIRS, st.floats(0.01, 1), max_size=30),
    st.dictionaries(PAIRS, st.sampled_from(["hypernym", "hypernym", "related", None]), max_size=8),
    st.sets(st.sampled_from(NAMES), max_size=2),
)
def test_a_draft_is_well_formed_around_any_decisions(chances, decided, tops):
    decided = {pair: kind for pair, kind in decided.items() if pair < pair[::-1] or pair[::-1] not in decided}
    decisions = [Decision(*pair, ACCEPTED if kind else REJECTED, kind) for pair, kind in decided.items()]
    accepted = [Pair(*pair, kind) for pair, kind in decided.items() if kind]
    settled = [link for link in accepted if link not in faulty_links(accepted)]
    likely = [(*pair, chance) for pair, chance in chances.items()]
    branches = [(name, top, 0.5) for name in NAMES for top in tops]
    draft = Draft({name: name for name in NAMES}, settled, decisions)
    links = draft.parents(Prospects(likely, likely, sorted(tops), branches), POSSIBLE if tops else LIKELY)
    related = list(draft.associations([Pair(*pair, "related", 1, False) for pair in chances], True))

    assert faulty_links([*settled, *links, *related]) == {}
    children = [link.a for link in links]
    assert len(set(children)) == len(children)
    assert set(children).isdisjoint(tops | {link.a for link in accepted if link.type == "hypernym"})
    assert {ends(*link[:2]) for link in links + related}.isdisjoint(ends(*pair) for pair in decided)
    if not decided:
        graph = nx.DiGraph([link[:2] for link in links])
        graph.add_nodes_from(NAMES)
        for (a, b), chance in chances.items():
            assert chance < LIKELY or a in children or a in tops or nx.has_path(graph, b, a)
        assert not tops or set(children) == set(NAMES) - tops


def test_an_accepted_link_draws_its_siblings_along_and_a_rejected_one_gives_way(make_kb):
    kb = make_kb(FISH)
    assert parents(kb) == {"salmon": "food", "trout": "food"}
    kb.accept("salmon", "fish", "broader")
    assert parents(kb) == {"salmon": "fish", "trout": "fish"}
    kb.reject("trout", "fish")
    assert parents(kb) == {"salmon": "fish", "trout": "food"}


def test_min_confidence_holds_for_the_draft(make_kb, tmp_path):
    kb = make_kb(FISH)
    counts = [
        kb.export(tmp_path / "out.nt", "skos", min_confidence=least).summary for least in (None, 0.1, 0.5)
    ]
    assert [summary.split(" and ")[1] for summary in counts] == ["2 links", "3 links", "0 links"]


def test_related_links_are_few_unless_their_type_is_named(make_kb, tmp_path):
    rows = [(f"a{n}", f"a{m}", "related" if n % 2 else "cohyponym", 0.9) for n in range(9) for m in range(n)]
    kb = make_kb(rows)
    assert kb.sql("SELECT count(*) FROM concept_link").to_pylist() == [{"count_star()": 1}]
    assert kb.export(tmp_path / "out.nt", "skos", types="related,cohyponym").summary.endswith("36 links")


def test_the_tree_marks_suggestions_and_what_it_does_not_open(make_kb, kbuild_cli):
    kb = make_kb([*FISH[:3], ("food", "\x1b[2Jthing", "hypernym", 0.75)])
    kb.accept("salmon", "food")
    assert (
        kbuild_cli("tree", kb.path)[1] == " [2Jthing\n  food  ? 0.75\n    salmon\n    trout  ? 0.30\nfish\n"
    )
    assert kbuild_cli("tree", kb.path, "FOOD", "--depth", 0)[1] == "food  (+2)\n"
    assert kbuild_cli("tree", kb.path, "salmon", "--format", "tsv")[1].split("\t")[:3] == [
        "depth",
        "concept",
        "label",
    ]
    with pytest.raises(KbuildError, match="did you mean 'salmon'"):
        kb.tree("salmonn")


def test_the_tree_shows_every_concept_of_a_tangled_thesaurus_in_bounded_space(make_kb, edition):
    chance = random.Random(0)
    lines = [
        f':{n} skos:prefLabel "t{n}" ; skos:broader :{chance.randrange(60)}, :{chance.randrange(61)} .'
        for n in range(60)
    ]
    tree = make_kb([], thesaurus=edition("\n".join(lines))).tree().values
    assert {line.label for line in tree} >= {f"t{n}" for n in range(60)}
    assert len(tree) <= 2 * 60 + sum(line.depth == 0 for line in tree)


def test_the_queue_offers_the_drafts_links_but_not_what_they_imply(make_kb):
    chain = [
        ("salmon", "fish", "hypernym", 0.6),
        ("fish", "animal", "hypernym", 0.6),
        ("trout", "fish", "hypernym", 0.6),
    ]
    kb = make_kb([*chain, ("salmon", "animal", "hypernym", 0.5), ("salmon", "trout", "cohyponym", 0.7)])
    assert {tuple(row.values())[:3] for row in kb.undecided().to_pylist()} == {row[:3] for row in chain}


def test_the_queue_of_a_thesaurus_holds_only_what_would_change_it(make_kb, edition):
    kb = make_kb(
        [
            ("Quicksilver", "aluminum", "synonym", 0.7),
            ("Inner planets", "Mercury (planet)", "synonym", 0.9),
            ("Inner planets", "Planets", "synonym", 0.9),
            ("aluminium", "Metals", "hypernym", 0.9),
            ("aluminium", "Planets", "cohyponym", 0.7),
            ("tin", "Metals", "hypernym", 0.6),
        ],
        thesaurus=edition(),
    )
    assert {frozenset(tuple(row.values())[:2]) for row in kb.undecided().to_pylist()} == {
        frozenset(("tin", "Metals")),
        frozenset(("Inner planets", "Mercury (planet)")),
    }
    assert kb.undecided(types="cohyponym").num_rows == 1
