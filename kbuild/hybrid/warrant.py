"""A synonym needs a warrant before it counts as confident.

Among terms found in text, a disease is as close to its gene, or to its own last word, as to its other name.
The networks learned on curated thesauri, which hold few such pairs, and take many of them for synonyms.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from kbuild.arrays import Bools, Floats
from kbuild.hybrid.labels import LABELS

# What is left of the probability of an unwarranted synonym: below CONFIDENT, and so up for review.
UNWARRANTED = 0.6


def temper_synonyms(chances: Floats, features: Mapping[str, Floats]) -> Floats:
    """The labels' probabilities, with the rest of an unwarranted synonym's shared among the others."""
    column = LABELS.index("synonym")
    synonym = chances[:, column] * np.where(_warranted(features, len(chances)), 1, np.float32(UNWARRANTED))
    others = chances + np.float32(1e-12)
    others[:, column] = 0
    others *= ((1 - synonym) / others.sum(axis=1))[:, None]
    others[:, column] = synonym
    return others


def _warranted(features: Mapping[str, Floats], size: int) -> Bools:
    """Whether a dictionary or the text says so, or the terms are the same word for word."""
    clue = defaultdict(lambda: np.zeros(size), features)

    def both(name: str) -> Floats:
        return np.array([clue[f"{name}_ab"], clue[f"{name}_ba"]])

    has_own_words = both("head_words.own_words") > 0
    one_holds_the_other = has_own_words[0] != has_own_words[1]
    one_series = both("head_words.own_labels").all(axis=0)
    listed = (clue["wordnet_walk.same_synset"] >= 0.3) | (clue["definition_tfidf.dictionary_synonym"] >= 0.4)
    stated = (clue["aliases.stated"] > 0) | (clue["aliases.acronym"] > 0)
    one_word = both("head_words.words").min(axis=0) < np.log1p(1.5)
    spelled_out = (clue["acronyms.score"] == 1) & one_word
    word_for_word = (both("embedding_words.worst").min(axis=0) >= 0.9) & ~one_series
    same_words = (clue["head_words.score"] > 0) & ~has_own_words.any(axis=0)
    written_alike = same_words | (clue["head_words.same_letters"] > 0)
    return stated | spelled_out | written_alike | ((listed | word_for_word) & ~one_holds_the_other)
