"""Embeddings turned so that a term's vector points to its broader concept."""

from collections.abc import Sequence

import numpy as np

from kbuild.measures.base import Measure, Scorer
from kbuild.measures.embeddings import EmbeddingMeasure, embed_terms, wordings_of
from kbuild.measures.kernels import best_in_rows, dense_products
from kbuild.measures.projections import SHIPPED, Projections
from kbuild.measures.resources import Resources
from kbuild.runtime.arrays import Floats, Ints


class EmbeddingParent(EmbeddingMeasure):
    """The cosine of one term's embedding as a child and the other's as a parent, whichever way is higher.

    The two projections learned from the direct links of vocabularies and of WordNet. They fit only the
    default embedding model, so with another the measure knows no term.
    """

    name = "embedding_parent"
    summary = "sentence embeddings tuned to find a term's broader concept"
    proposes = 12

    def __init__(self, projections: Projections | None = None) -> None:
        self._projections = projections

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        projections = self._projections or Projections.from_bytes(SHIPPED.read_bytes())
        assert resources.encoder is not None
        if resources.encoder.key != projections.encoder:
            return _Silent(len(terms))
        return _ParentScorer(projections, resources, terms)


class _ParentScorer(Scorer):
    def __init__(self, projections: Projections, resources: Resources, terms: Sequence[str]) -> None:
        self._wordings = wordings_of(resources.phrases(terms))
        vectors, words = embed_terms(resources, terms), embed_terms(resources, self._wordings.words)
        self._children, (self._parents, self._breadth) = (
            projections.child(vectors)[0],
            projections.parent(vectors),
        )
        self._words = projections.child(words)[0], projections.parent(words)[0]
        self.known = np.ones(len(terms), bool)

    def pairs(self, a: Ints, b: Ints) -> Floats:
        return np.where(a == b, np.float32(1), np.maximum(*self._cosines(a, b)).clip(0, 1))

    def nearest(self, rows: Ints, count: int) -> tuple[Ints, Ints]:
        scores = self._children[rows] @ self._parents.T
        scores += self._breadth + 1
        return best_in_rows(scores, rows, count)

    def pair_features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        upward, downward = self._cosines(a, b)
        return {
            "under_ab": upward,
            "under_ba": downward,
            "as_children": dense_products(self._children, self._children, a, b),
            "as_parents": dense_products(self._parents, self._parents, a, b),
            "own_words_under_ab": self._wordings.cosines(*self._words, a, b),
            "own_words_under_ba": self._wordings.cosines(*self._words, b, a),
        }

    def term_features(self) -> dict[str, Floats]:
        # A term that is nearly its own parent is broad already.
        return {"breadth": 4 * self._breadth, "own_parent": np.sum(self._children * self._parents, axis=1)}

    def _cosines(self, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        return dense_products(self._children, self._parents, a, b), dense_products(
            self._parents, self._children, a, b
        )


class _Silent(Scorer):
    def __init__(self, size: int) -> None:
        self.known = np.zeros(size, bool)

    def pairs(self, a: Ints, b: Ints) -> Floats:
        return np.zeros(len(a), np.float32)

    def nearest(self, rows: Ints, count: int) -> tuple[Ints, Ints]:
        return rows[:0], rows[:0]


MEASURES: list[Measure] = [EmbeddingParent()]
