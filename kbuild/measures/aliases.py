"""Similarity from aliases that the text states."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from kbuild.corpus.index import Corpus
from kbuild.corpus.lexicon import Lexicon
from kbuild.dictionaries.definitions import abstracts_corpus
from kbuild.extraction.aliases import (
    ALL_CAPITALS,
    FIRST_CAPITAL,
    LOWER_CASE,
    Statements,
    find_aliases,
    shared_aliases,
)
from kbuild.extraction.chunks import Chunker
from kbuild.extraction.namings import CUES, KINDS, REFERRING_WORDS
from kbuild.extraction.quotations import count_cues, tally
from kbuild.extraction.word_classes import ACRONYM, CAPITAL
from kbuild.languages.acronyms import is_short_form
from kbuild.languages.lemmas import fold
from kbuild.measures.base import Measure, Scorer
from kbuild.measures.stated import StatedPairs, both_ways, classes_of
from kbuild.runtime.arrays import Bools, Ints
from kbuild.runtime.cache import Entry, digest
from kbuild.runtime.strings import is_listed, matches, positions

if TYPE_CHECKING:
    from kbuild.measures.resources import Resources

# A parenthesis often describes or locates, and "or" often offers a choice.
WEIGHTS = {"stated": 1, "acronym": 1, "or": 0.5, "shared": 0.5, "parenthesis": 0.25}
HALF = 0.5
# Raise this when the same text would give other aliases.
VERSION = 3


class Aliases(Measure):
    """The weighted number of times that the text gives one term as another name for the other.

    It reads "X, also called Y" and its like, "X or Y is a", "X (Y)", and acronyms whose letters fit their
    long form (Schwartz & Hearst 2003). Two aliases of one phrase are each other's too. A term must be the
    whole phrase: "high blood pressure (hypertension)" says nothing of "blood pressure".
    """

    name = "aliases"
    family = "corpus"
    summary = 'Other names that the text states, as in "A, also called B"'
    scale = f"s / (s + {HALF})"
    needs = ("corpus",)
    proposes = 10

    @property
    def parameters(self) -> dict[str, Any]:
        return {"weights": WEIGHTS}

    def fit(self, resources: "Resources", terms: Sequence[str]) -> Scorer:
        corpora = [resources.corpus, *([abstracts_corpus(resources)] if resources.has("abstracts") else [])]

        def compute() -> Entry:
            quotations = [part for corpus in corpora for part in _quotations(resources, corpus, terms)]
            return {"aliases": tally(quotations, np.zeros(len(KINDS), bool))}

        key = ([corpus.key for corpus in corpora], digest(terms), VERSION)
        known = np.any([resources.mentions(terms, corpus).counts for corpus in corpora], axis=0)
        return _Aliases(resources.cache.get("aliases", key, compute)["aliases"], known)


class _Aliases(StatedPairs):
    def __init__(self, aliases: pa.Table, known: Bools) -> None:
        a, b, kinds, counts = (aliases[name].to_numpy() for name in ("a", "b", "label", "count"))
        a, b, kinds = (np.repeat(column, counts) for column in (a, b, kinds))
        seen = [(a[kinds == kind], b[kinds == kind]) for kind in range(len(KINDS))]
        super().__init__(count_cues(len(known), seen), KINDS, (), WEIGHTS, HALF, known)
        self._aliases = aliases

    def evidence(self, terms: pa.Array) -> dict[str, pa.Table]:
        rows = {name: self._aliases[name] for name in ("a", "b", "count")}
        rows |= {name: self._aliases[name].cast(pa.string()) for name in ("sentence", "document")}
        rows["kind"] = pa.array(KINDS).take(self._aliases["label"])
        return {"alias": both_ways(pa.table(rows), terms, {})}


def _quotations(resources: "Resources", corpus: Corpus, terms: Sequence[str]) -> list[pa.Table]:
    classes = classes_of(resources, corpus)
    chunker = Chunker(CUES, corpus.lexicon, classes, None)
    refers = is_listed(corpus.lexicon.lemmas, REFERRING_WORDS)[corpus.lexicon.lemma_of_word]
    shared = (chunker, resources.matcher(terms, corpus), refers, _capitals(terms, corpus.lexicon, classes))
    statements: list[Statements] = list(corpus.map(find_aliases, *shared, label="Finding aliases"))
    return [*(found.pairs for found in statements), shared_aliases(statements)] if statements else []


def _capitals(terms: Sequence[str], lexicon: Lexicon, classes: Ints) -> Ints:
    """By term: how it is capitalised, in the list or else in most of the text, as "dna" and "paris" are."""
    spelled = pa.array(terms, pa.string())
    lemmas = positions(fold(spelled), lexicon.lemmas)
    capitals = np.full(len(terms), LOWER_CASE)
    for level, bit, is_written_so in (
        (FIRST_CAPITAL, CAPITAL, matches(spelled, r"\p{Lu}")),
        (ALL_CAPITALS, ACRONYM, is_short_form(spelled)),
    ):
        uses = np.bincount(lexicon.lemma_of_word, lexicon.word_counts * (classes & bit > 0))
        is_usual = np.append(2 * uses > lexicon.counts, False)
        capitals[is_written_so | is_usual[lemmas]] = level
    return capitals


MEASURES: list[Measure] = [Aliases()]
