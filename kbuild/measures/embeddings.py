"""Measures from a sentence-embedding model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kbuild.corpus.phrases import Phrase, incidence
from kbuild.languages.openings import with_description
from kbuild.measures.base import Measure, Scorer
from kbuild.measures.descriptions import Source, describe
from kbuild.measures.differences import Wordings
from kbuild.measures.kernels import DenseCosine, dense_products, unit_rows
from kbuild.measures.resources import Resources
from kbuild.runtime.arrays import Floats, Ints, compiled_sums
from kbuild.runtime.cache import digest
from kbuild.sources.encoder import DESCRIPTION_TOKENS, TERM_TOKENS


def _embed(resources: Resources, texts: Sequence[str], limit: int, label: str) -> Floats:
    encoder = resources.encoder
    assert encoder is not None
    return resources.shared(
        ("embedded", digest(texts), limit),
        lambda: unit_rows(encoder.embed(texts, limit, resources.cache, resources.workers, label)),
    )


def embed_terms(resources: Resources, terms: Sequence[str]) -> Floats:
    return _embed(resources, terms, TERM_TOKENS, "Embedding terms")


class EmbeddingMeasure(Measure):
    family = "embeddings"
    scale = "max(cos, 0)"
    needs = ("encoder",)


class Embedding(EmbeddingMeasure):
    """The cosine of the bare terms' embeddings."""

    name = "embedding"
    summary = "sentence embedding of the term"
    proposes = 16

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        return _TermScorer(embed_terms(resources, terms))


class _TermScorer(DenseCosine):
    def term_features(self) -> dict[str, Floats]:
        return {"vector": self.vectors}


class EmbeddingDefined(EmbeddingMeasure):
    """The cosine of the embeddings of "term: description".

    The description is the definition that suits the user's field best or, failing that, its most telling
    sentence in the corpus. A term with neither stands alone.
    """

    name = "embedding_defined"
    summary = "sentence embedding of the term with its definition or a sentence from the corpus"
    proposes = 14

    @property
    def parameters(self) -> dict[str, Any]:
        return {"tokens": DESCRIPTION_TOKENS}

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        bare = embed_terms(resources, terms)
        descriptions, sources, fit = describe(resources, terms)
        described = np.flatnonzero(sources != Source.NONE)
        texts = [with_description(terms[term], descriptions[term]) for term in described.tolist()]
        vectors = bare.copy()
        vectors[described] = _embed(resources, texts, DESCRIPTION_TOKENS, "Embedding definitions")
        return _DefinedScorer(vectors, bare, sources, fit)


class _DefinedScorer(DenseCosine):
    def __init__(self, vectors: Floats, bare: Floats, sources: Ints, fit: Floats) -> None:
        super().__init__(vectors)
        self._bare, self._sources, self._fit = bare, sources, fit

    def pair_features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        return {
            "describes_ab": dense_products(self.vectors, self._bare, a, b),
            "describes_ba": dense_products(self._bare, self.vectors, a, b),
        }

    def term_features(self) -> dict[str, Floats]:
        return {
            "vector": self.vectors,
            "has_definition": (self._sources == Source.DEFINITION).astype(np.float32),
            "has_sentence": (self._sources == Source.SENTENCE).astype(np.float32),
            "has_defining_sentence": (self._sources == Source.DEFINING_SENTENCE).astype(np.float32),
            "fit": self._fit,
            # A description that pulls the vector far away is often of another sense.
            "drift": 1 - np.sum(self.vectors * self._bare, axis=1),
        }


class EmbeddingWords(EmbeddingMeasure):
    """Each word's cosine with the closest word of the other term, averaged over each term and then both.

    It sees that "tooth decay" and "dental caries" match word for word (as in Zhang et al. 2020, BERTScore).
    """

    name = "embedding_words"
    summary = "how closely each word's embedding is matched in the other term"

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        phrases = resources.phrases(terms)
        wordings = wordings_of(phrases)
        return _WordScorer(
            phrases, wordings, embed_terms(resources, wordings.words), embed_terms(resources, terms)
        )


def wordings_of(phrases: list[Phrase]) -> Wordings:
    return Wordings(
        [phrase.words for phrase in phrases], list(dict.fromkeys(phrase.head for phrase in phrases))
    )


class _WordScorer(Scorer):
    def __init__(self, phrases: list[Phrase], wordings: Wordings, vectors: Floats, whole: Floats) -> None:
        _, members, heads = incidence(
            [wordings.words], (p.words for p in phrases), ([p.head] for p in phrases)
        )
        self._aligned = (members.indptr, members.indices, vectors)
        self._vectors, self._heads, self._whole = vectors, heads.indices, whole
        self._wordings = wordings
        self.known = np.diff(members.indptr) > 0

    def pairs(self, a: Ints, b: Ints) -> Floats:
        return np.clip(_align(*self._aligned, a, b)[:2].mean(axis=0), 0, 1)

    def pair_features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        names = ("matched_ab", "matched_ba", "worst_ab", "worst_ba", "rest")
        heads = self._heads
        return dict(zip(names, _align(*self._aligned, a, b), strict=True)) | {
            "own_words": self._wordings.cosines(self._vectors, self._vectors, a, b),
            "heads": dense_products(self._vectors, self._vectors, heads[a], heads[b]),
            "head_ab": dense_products(self._vectors, self._whole, heads[a], b),
            "head_ba": dense_products(self._whole, self._vectors, a, heads[b]),
        }


@compiled_sums
def _align(starts: Ints, words: Ints, vectors: Floats, a: Ints, b: Ints) -> Floats:
    """By pair: the mean best match of each term's words, the worst, and the best among unshared words."""
    found = np.zeros((5, len(a)), np.float32)
    best = np.zeros((2, np.diff(starts).max()), np.float32)
    shared = np.zeros(best.shape, np.bool_)
    for pair in range(len(a)):
        left, right = (
            words[starts[a[pair]] : starts[a[pair] + 1]],
            words[starts[b[pair]] : starts[b[pair] + 1]],
        )
        best[:], shared[:] = 0, False
        for i in range(len(left)):
            for j in range(len(right)):
                if left[i] == right[j]:
                    shared[0, i] = shared[1, j] = True
        for i in range(len(left)):
            for j in range(len(right)):
                first, second, cosine = vectors[left[i]], vectors[right[j]], np.float32(0)
                for column in range(len(first)):
                    cosine += first[column] * second[column]
                best[0, i], best[1, j] = max(best[0, i], cosine), max(best[1, j], cosine)
                if not (shared[0, i] or shared[1, j]):
                    found[4, pair] = max(found[4, pair], cosine)
        for side, size in enumerate((len(left), len(right))):
            if size:
                found[side, pair], found[2 + side, pair] = best[side, :size].mean(), best[side, :size].min()
    return found


MEASURES: list[Measure] = [Embedding(), EmbeddingDefined(), EmbeddingWords()]
