"""The data that the shipped model learns from, and what is kept from it."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbuild.model.model_file import shipped
from kbuild.model.overlap import hash_pairs, pair_hashes
from training import data, examples, train
from training.builds import BUILDS, EVERYDAY, EXTRACTED, GENERAL, SPARSE
from training.data import Vocabulary, lemma_hashes
from training.figures import Relations, broader_figures, synonym_figures
from training.variants import invented

FOOD = Vocabulary(
    {"food": ["Food"], "fish": ["fish"], "cod": ["cod", "codling"], "eel": ["eel"], "nut": ["nut", "Cod"]},
    {},
    {"fish": ["food"], "cod": ["fish"], "eel": ["fish"], "nut": ["food"]},
    {"eel": ["nut"]},
)


def relations(*rows):
    a, b, types, confidence, direct = zip(*rows, strict=True)
    places = (np.array([FOOD.terms.index(term) for term in side]) for side in (a, b))
    return Relations(*places, *map(np.array, (types, confidence, direct)))


def test_a_shared_label_does_not_join_two_concepts():
    assert FOOD.terms == ["cod", "codling", "eel", "fish", "Food", "nut"]
    concepts, cod, codling, fish, food, nut = FOOD.concepts(FOOD.terms), *np.array([[0], [1], [3], [4], [5]])
    assert concepts.same(cod, nut) and concepts.same(cod, codling) and not concepts.same(codling, nut)
    assert concepts.parent(codling, fish) and concepts.ancestor(codling, food)
    assert not concepts.parent(codling, food) and not concepts.ancestor(food, codling)


def test_figures_count_each_pair_once_and_every_unlinked_pair_as_wrong():
    found = relations(
        ("cod", "codling", "synonym", 0.9, np.nan), ("codling", "cod", "synonym", 0.9, np.nan),
        ("eel", "nut", "synonym", 0.85, np.nan), ("cod", "nut", "synonym", 0.3, np.nan),
        ("eel", "Food", "hypernym", 0.9, 0.5), ("Food", "fish", "hyponym", 0.9, 0.8),
    )  # fmt: skip
    synonyms, broader = synonym_figures(FOOD, found), broader_figures(FOOD, found)
    assert [synonyms[name] for name in ("precision", "recall", "F1")] == [1 / 2, 1 / 2, 2 * 2 / (3 + 2)]
    assert (broader["broader_precision"], broader["likeliest_parent_F1"]) == (1, 2 * 1 / (2 + 4))


@given(st.lists(st.integers(0, 1000), min_size=20, max_size=60), st.integers(0, 5))
def test_a_part_of_a_vocabulary_has_all_that_is_above_it(draws, seed):
    broader = {str(child): [str(draw % child)] for child, draw in enumerate(draws, 1)}
    part = Vocabulary({str(n): [f"term {n}"] for n in range(len(draws) + 1)}, {}, broader, {}).part(10, seed)
    assert 10 <= len(part.labels) <= len(draws) + 1
    assert all(parent in part.labels for child in part.labels for parent in broader.get(child, ()))


@given(st.integers(0, 1000))
def test_made_up_variants_keep_their_numbers(seed):
    terms = [
        f"{first} {second}" for first in ("copper", "garden", "folding") for second in ("kettle", "ladder")
    ]
    concepts = invented(terms * 5, np.random.default_rng(seed))
    assert {labels[0] for labels in concepts} >= set(terms)
    for labels in concepts:
        assert len({number for label in labels for number in re.findall(r"[\d.]+", label)}) <= 1


def test_a_pair_has_one_hash_however_it_is_written():
    hashes = pair_hashes(
        lemma_hashes(["car", "Journeys", "car"]), lemma_hashes(["journey", "cars", "voyage"])
    )
    assert hashes[0] == hashes[1] != hashes[2]


def test_each_source_is_left_out_once_and_each_text_has_its_labels():
    sources = {build.source for build in BUILDS} - {GENERAL, EVERYDAY, SPARSE}
    assert sorted(source for fold in data.FOLDS for source in fold) == sorted(sources)
    for build in (build for build in BUILDS if build.kind == EXTRACTED):
        assert set(examples.labelled_pairs(build.source).labels) == {"synonym", "other", "unsure"}


def test_nothing_that_is_reported_on_is_trained_on(shared):
    reported = {path.name.split(".")[0] for path in (shared / "gold" / "vocabularies" / "test").iterdir()}
    assert len(reported) == 5
    assert reported.isdisjoint(
        [*(build.source for build in BUILDS), *(n.split("/")[1] for n in shipped().trained_on)]
    )
    for name in examples.NEVER_TRAINED_ON:
        assert not np.isin(
            hash_pairs(data.gold(name).term_a, data.gold(name).term_b), shipped().trained_pairs
        ).any()


@pytest.mark.parametrize("name", ["judgements/men", "relations/sn"])
def test_every_row_is_withheld_from_the_run_that_scores_it(shared, name):
    folds = [train.in_fold(name, fold) for fold in range(len(data.FOLDS))]
    assert (np.sum(folds, axis=0) == 1).all()
    assert np.isin(data.gold_pairs(name)[folds[1]], train.withheld_from(1)).all()
