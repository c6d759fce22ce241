"""What is left of two terms once their shared words are out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import edit_distance

from kbuild.measures.differences import Leftovers
from kbuild.measures.registry import MEASURES
from kbuild.measures.resources import Resources
from kbuild.model.network import mirror
from kbuild.runtime.options import BuildOptions

FIRST, SECOND = np.array([0], np.int32), np.array([1], np.int32)
words = st.text("abcé", min_size=1, max_size=6)


@pytest.fixture(scope="module")
def resources():
    return Resources(BuildOptions())


def features(resources, measure, a, b):
    found = MEASURES[measure].fit(resources, [a, b]).pair_features(FIRST, SECOND)
    return {name: float(values[0]) for name, values in found.items()}


@given(words, words)
def test_edits_are_counted_on_the_words_that_differ(a, b):
    edited = Leftovers([("shared", a), (b, "shared")]).features(FIRST, SECOND)["edited_share"][0]
    edits = round((1 - edited) * max(len(a), len(b)))
    assert a == b or edit_distance(a, b, transpositions=True) <= edits <= edit_distance(a, b)


@given(st.lists(words, max_size=12), st.lists(words, max_size=12))
def test_the_two_directions_mirror_each_other(a, b):
    leftovers = Leftovers([a, b])
    forward, backward = leftovers.features(FIRST, SECOND), leftovers.features(SECOND, FIRST)
    assert forward == {mirror(name): values for name, values in backward.items()}


@pytest.mark.parametrize(
    ("short", "long", "clips", "abridges"),
    [
        ("regex", "regular expression", 1, 1),
        ("dept head", "department head", 0, 1),
        ("regex", "regular", 0, 0),
    ],
)
def test_clippings(resources, short, long, clips, abridges):
    found = features(resources, "spelling", short, long)
    assert (found["clips_ab"], found["abridges_ab"], found["clips_ba"]) == (clips, abridges, 0)


@pytest.mark.parametrize(
    ("a", "b", "alike"),
    [
        ("48 in", "48 inches", 1), ('48" shelf', "48-inch shelf", 1), ("5kg", "5 kilograms", 1),
        ("factor XIII", "factor 13", 1), ("history of art", "history, art", 1),
        ("48 in", "48 ft", 0), ("1990s", "1990 seconds", 0), ("Be stars", "stars", 0),
        ("vitamin a", "vitamin", 0), ("index-only scan", "index scan", 0), ("other fruit", "fruit", 0),
    ],
)  # fmt: skip
def test_which_terms_read_alike(resources, a, b, alike):
    assert features(resources, "head_words", a, b)["same_letters"] == alike


def test_a_term_proposes_those_that_it_holds_before_its_siblings(resources):
    terms = ["cheese", *(f"soft white {animal}{number} cheese" for animal in "abc" for number in range(9))]
    _, proposed = MEASURES["head_words"].fit(resources, terms).nearest(SECOND, 3)
    assert 0 in proposed
