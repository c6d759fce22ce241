"""Measures that compare the words around two terms."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from kbuild.corpus.contexts import LemmaRows, Window, count_contexts, positive_pmi
from kbuild.corpus.lexicon import Lexicon
from kbuild.corpus.phrases import incidence
from kbuild.languages.inflections import ADVERB
from kbuild.measures.base import Measure, Scorer
from kbuild.measures.differences import Wordings
from kbuild.measures.kernels import (
    DenseCosine,
    SparseCosine,
    dense_products,
    strongest_cells,
    unit_rows,
    unit_sparse_rows,
)
from kbuild.measures.latent import project_all, singular_basis
from kbuild.measures.resources import Resources
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.cache import Entry, digest

CONTEXTS_SHOWN = 40


class WindowMeasure(Measure):
    family = "corpus"
    scale = "max(cos, 0)"
    needs = ("corpus",)
    width: int
    features: int
    # More of a term's occurrences than this change its vector little, so an even sample is taken.
    occurrences: int | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        return {"width": self.width, "features": self.features, "occurrences": self.occurrences}

    @abstractmethod
    def window(self, lexicon: Lexicon) -> Window: ...

    def counts(self, resources: Resources, terms: Sequence[str], window: Window) -> sparse.csr_array:
        def compute() -> Entry:
            label = f"Counting contexts for {self.name}"
            matcher = resources.matcher(terms)
            return {"counts": count_contexts(resources.corpus, matcher, window, label, self.occurrences)}

        key = (self.name, self.parameters, resources.corpus.key, digest(terms))
        return resources.cache.get("contexts", key, compute)["counts"]


class Bda(WindowMeasure):
    """Bag-of-words distributional analysis (Sahlgren 2006), as in Panchenko & Morozova.

    The cosine of positive PMI vectors over the 5,000 most frequent nouns, adjectives and verbs, within
    3 words once stop words are out. With no tagger, a lemma counts unless WordNet has it mostly as an adverb.
    """

    name = "bda"
    summary = "PMI of the words within three places"
    proposes = 10
    width = 3
    features = 5_000

    def window(self, lexicon: Lexicon) -> Window:
        is_adverb = (lexicon.tags + lexicon.senses).argmax(axis=1) == ADVERB
        features = lexicon.feature_ids(lexicon.is_content & ~is_adverb, self.features)
        return Window(self.width, features, lexicon.is_content)

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        window = self.window(resources.corpus.lexicon)
        counts = self.counts(resources, terms, window)
        return SparseCosine(positive_pmi(counts, window.background(resources.corpus)))


class LatentWindowMeasure(WindowMeasure):
    """Positive PMI, reduced by SVD (Levy, Goldberg & Dagan 2015).

    The dimensions come from the corpus's most frequent lemmas, and terms are folded into them.
    """

    dimensions: int
    basis_lemmas: int
    basis_occurrences: int
    # Vectors are U·Σ^power.
    power = 0.5

    @property
    def parameters(self) -> dict[str, Any]:
        names = ("dimensions", "basis_lemmas", "basis_occurrences", "power")
        return super().parameters | {name: getattr(self, name) for name in names}

    def weights(self, resources: Resources, terms: Sequence[str]) -> sparse.csr_array:
        """[term, context]: positive PMI."""

        def weigh() -> sparse.csr_array:
            window = self.window(resources.corpus.lexicon)
            return positive_pmi(self.counts(resources, terms, window), window.background(resources.corpus))

        return resources.shared((self.name, digest(terms)), weigh)

    def reduce(self, resources: Resources, weights: sparse.csr_array) -> Floats:
        corpus = resources.corpus
        window = self.window(corpus.lexicon)

        def find_basis() -> Entry:
            rows = LemmaRows(corpus.lexicon.feature_ids(corpus.lexicon.is_content, self.basis_lemmas))
            label = f"Counting frequent words for {self.name}"
            counts = count_contexts(corpus, rows, window, label, self.basis_occurrences)
            weights = unit_sparse_rows(positive_pmi(counts, window.background(corpus)))
            basis, values = singular_basis(weights, self.dimensions, resources.workers)
            return {"basis": basis * values ** np.float32(self.power - 1)}

        basis = resources.cache.get("basis", (self.name, self.parameters, corpus.key), find_basis)["basis"]
        return project_all(weights, basis, resources.workers)


class PpmiSvd(LatentWindowMeasure):
    name = "ppmi_svd"
    summary = "PMI of the words within five places, reduced by SVD"
    proposes = 10
    width = 5
    features = 20_000
    dimensions = 400
    basis_lemmas = 12_000
    basis_occurrences = 2_000
    occurrences = 5_000

    def window(self, lexicon: Lexicon) -> Window:
        return Window(self.width, lexicon.feature_ids(lexicon.is_content, self.features), lexicon.is_content)

    def contexts(self, lexicon: Lexicon) -> pa.Array:
        return lexicon.lemmas.filter(self.window(lexicon).features >= 0)

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        # Most terms of several words are rare, so their words' vectors are found too.
        wordings = resources.terms_and_words(terms)
        weights = self.weights(resources, wordings.words)
        vectors = unit_rows(self.reduce(resources, weights))
        of_words = (
            incidence([wordings.words], (phrase.words for phrase in resources.phrases(terms)))[1] @ vectors
        )
        contexts = self.contexts(resources.corpus.lexicon)
        return _PpmiScorer(vectors, wordings, of_words, weights[: len(terms)], contexts)


class Positional(LatentWindowMeasure):
    """Each of the two places on either side has its own columns, and stop words and signs count.

    Like dependency contexts, that brings together terms that can stand in for each other, with no parser.
    """

    name = "positional"
    summary = "PMI of the words at each of four places, reduced by SVD"
    width = 2
    features = 4_000
    dimensions = 200
    basis_lemmas = 8_000
    basis_occurrences = 1_500
    occurrences = 4_000

    def window(self, lexicon: Lexicon) -> Window:
        everything = np.ones(len(lexicon.counts), bool)
        return Window(self.width, lexicon.feature_ids(everything, self.features), everything, positional=True)

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        return DenseCosine(self.reduce(resources, self.weights(resources, terms)))


class _PpmiScorer(DenseCosine):
    def __init__(
        self,
        vectors: Floats,
        wordings: Wordings,
        of_words: Floats,
        weights: sparse.csr_array,
        contexts: pa.Array,
    ) -> None:
        super().__init__(vectors[: len(of_words)])
        self._wordings, self._by_word = wordings, vectors
        self._of_words = unit_rows(of_words)
        self._strongest: tuple[Ints, Ints, Floats] = strongest_cells(weights, CONTEXTS_SHOWN)
        self._contexts = contexts

    def pair_features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        return {
            "by_words": dense_products(self._of_words, self._of_words, a, b),
            "own_words": self._wordings.cosines(self._by_word, self._by_word, a, b),
        }

    def evidence(self, terms: pa.Array) -> dict[str, pa.Table]:
        rows, columns, weights = self._strongest
        table = {"term": terms.take(rows), "context": self._contexts.take(columns), "weight": weights}
        return {"term_context": pa.table(table)}


MEASURES: list[Measure] = [Bda(), PpmiSvd(), Positional()]
