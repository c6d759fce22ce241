from math import exp, log, tanh

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from kbuild.measures.hierarchy import hierarchy_of
from kbuild.measures.registry import MEASURES
from kbuild.sources.gold import read_gold

NAMES = ("wup", "lch", "res", "jcn", "lin", "path", "li")
PAIRS = 2000
A, B = np.arange(2 * PAIRS).reshape(2, -1)

# The tiny WordNet's seven nouns have 12 tagged uses, and each synset is given one more.
ANIMAL, DOG, CAT, RAREST = log(19 / 16), log(19 / 6), log(19 / 4), log(19 / 1)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("wup", 2 * 2 / (2 + 2 * 2)),
        ("lch", -log(3 / 38) / log(38)),
        ("res", ANIMAL / RAREST),
        ("jcn", 1 / (1 + 0.5 * (DOG + CAT - 2 * ANIMAL))),
        ("lin", 2 * ANIMAL / (DOG + CAT)),
        ("path", 1 / 3),
        ("li", exp(-0.2 * 2) * tanh(0.6 * 1)),
    ],
)
def test_formulas(scored, tiny, measure, expected):
    assert scored(measure, tiny, "dog, cats")("dog", "cats") == pytest.approx(expected, rel=1e-5)


def test_the_best_senses_count(scored, tiny):
    path = scored("path", tiny, "crane, bird, hoist")
    assert (path("crane", "bird"), path("crane", "hoist"), path("bird", "hoist")) == (1 / 2, 1, 1 / 4)


def test_a_hypernym_cycle_is_cut_and_verbs_meet_at_a_root(scored, tiny):
    path = scored("path", tiny, "inhibit, restrain, bought")
    assert path("inhibit", "restrain") == 1 / 2
    assert path("inhibit", "bought") == 1 / 4


@pytest.mark.parametrize("measure", NAMES)
def test_faults_that_other_libraries_have_had(scored, real, measure):
    terms = "dog, cat, buy, bird, crane, entity, quickly, xyzzy, aardvark, pangolin, eat, galaxy, black hole"
    score = scored(measure, real, terms)
    assert score("dog", "dog") > score("dog", "cat") > 0
    assert score("cat", "buy") == score("buy", "cat")
    assert score("eat", "galaxy") == score("quickly", "dog") == score("xyzzy", "dog") == 0
    # Neither has a count in SemCor.
    assert 0 < score("aardvark", "pangolin") < 1
    assert 0.1 < score("bird", "crane") < 1
    assert score("black hole", "dog") > 0
    assert 0 <= score("entity", "entity") <= 1
    if measure not in ("res", "li"):
        assert score("dog", "dog") == pytest.approx(1)


@pytest.mark.parametrize("measure", NAMES)
@given(seed=st.integers(0, 10_000), count=st.integers(0, 12))
def test_nearest_are_the_best_of_all_scores(real, common_words, measure, seed, count):
    scorer = MEASURES[measure].fit(real, [*common_words[:300], "xyzzy"])
    rows = np.array([seed % 300, 300], np.int32)
    a, b = scorer.nearest(rows, count)
    scores = scorer.block(rows[:1])[0]
    assert (scorer.pairs(np.arange(301), np.full(301, rows[0])) == scores).all()
    assert scores.max() == scores[rows[0]] <= 1
    others = np.delete(scores, rows[0])
    assert scores[b].tolist() == sorted(others[others > 0], reverse=True)[:count]
    assert set(a) <= {rows[0]}
    assert len({*b, rows[0]}) == len(b) + 1


@pytest.fixture(scope="module")
def words(real, nltk_baseline, common_words):
    alike = nltk_baseline.reading_alike(real.wordnet, common_words[: 2 * PAIRS + 20])
    assert len(alike) >= 2 * PAIRS
    return alike


def from_nltk(nltk_baseline, measure, words, pairs=range(PAIRS), pos="nv"):
    return np.array([nltk_baseline.taxonomy(measure, words[A[i]], words[B[i]], pos) for i in pairs])


@pytest.mark.parametrize("measure", ["res", "jcn", "lin"])
def test_information_measures_are_nltks(real, nltk_baseline, words, measure):
    raw = from_nltk(nltk_baseline, measure, words)
    scaled = {"res": raw / hierarchy_of(real).information.max(), "jcn": raw / (raw + 0.5), "lin": raw}
    assert MEASURES[measure].fit(real, words).pairs(A, B) == pytest.approx(scaled[measure], abs=1e-5)


@pytest.mark.parametrize(("measure", "scale"), [("path", 1), ("lch", log(38))])
def test_path_measures_are_nltks_but_for_its_detour_to_the_verbs_root(
    real, nltk_baseline, words, measure, scale
):
    # Finding these depths takes NLTK longer than all other tests together.
    nltk_baseline.reader._max_depth.update({("n", False): 19, ("v", True): 13})
    excess = MEASURES[measure].fit(real, words).pairs(A, B) - from_nltk(nltk_baseline, measure, words) / scale
    assert excess.min() > -1e-5
    assert np.count_nonzero(excess > 1e-5) < 10
    for pair in np.flatnonzero(excess > 1e-5):
        senses = nltk_baseline.sense_pairs(words[A[pair]], words[B[pair]], "v")
        assert any(len(sense.hypernym_paths()) > 1 for both in senses for sense in both)


def test_wup_is_nltks_but_for_its_choice_of_ancestor(real, nltk_baseline, words):
    ours = MEASURES["wup"].fit(real, words).pairs(A, B)
    differing = np.flatnonzero(abs(ours - from_nltk(nltk_baseline, "wup", words)) > 1e-5)
    assert len(differing) < 0.06 * PAIRS

    def at_each_ancestor(x, y):
        for ancestor, up in x.hypernym_distances():
            depth = ancestor.max_depth() + 1
            downs = [down for other, down in y.hypernym_distances() if other == ancestor]
            yield from (2 * depth / (up + down + 2 * depth) for down in downs)
        if x.pos() == "v":
            yield 2 / (x.min_depth() + 1 + y.min_depth() + 1 + 2)

    for pair in differing:
        senses = [
            both for pos in "nv" for both in nltk_baseline.sense_pairs(words[A[pair]], words[B[pair]], pos)
        ]
        has_several_ways_up = any(len(sense.hypernym_paths()) > 1 for both in senses for sense in both)
        assert has_several_ways_up or any(x.pos() == "v" and x.common_hypernyms(y) for x, y in senses)
        assert ours[pair] == pytest.approx(max(score for both in senses for score in at_each_ancestor(*both)))


@pytest.mark.parametrize(
    ("measure", "published"),
    [("wup", (0.742, 0.775, 0.331)), ("lch", (0.724, 0.789, 0.295)), ("res", (0.784, 0.757, 0.331))],
)
def test_correlations_reach_panchenko_and_morozovas(real, shared, measure, published):
    for name, theirs in zip(("mc30", "rg65", "ws353"), published, strict=True):
        gold = read_gold(shared / "gold" / "judgements" / f"{name}.tsv")
        scorer = MEASURES[measure].fit(real, gold.term_a + gold.term_b)
        scores = scorer.pairs(*np.arange(2 * len(gold.scores)).reshape(2, -1))
        assert spearmanr(scores, gold.scores).statistic >= theirs - 0.03
