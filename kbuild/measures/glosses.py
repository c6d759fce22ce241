"""Measures that compare vectors of the words in WordNet's glosses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kbuild.dictionaries.glosses import EXAMPLES, GLOSS, NEIGHBOURS, WORDS, column_idf, gloss_index
from kbuild.measures.base import Measure, Scorer
from kbuild.measures.kernels import unit_rows, unit_sparse_rows
from kbuild.measures.latent import project, project_all, singular_basis
from kbuild.measures.pruned_cosine import PrunedCosine
from kbuild.measures.senses import weighed_senses
from kbuild.runtime.arrays import Floats, Ints, compiled_sums, offsets
from kbuild.runtime.ragged import scaled, shares
from kbuild.sources.wordnet import HYPERNYMS

if TYPE_CHECKING:
    from kbuild.measures.resources import Resources

# A gloss vector takes no notice of words that occur less or more often than this in the glosses.
RAREST, COMMONEST = 5, 1000
DIMENSIONS = 200
HYPERNYM_WEIGHT = 0.5


class GlossTfidf(Measure):
    """The cosine of TF-IDF vectors of the glosses and synonyms of a term's senses, and of their hypernyms.

    A sense counts by how likely the user means it. It crosses parts of speech.
    """

    name = "gloss_tfidf"
    family = "definitions"
    summary = "TF-IDF cosine of the terms' WordNet glosses and synonyms"
    scale = "none"
    needs = ("wordnet",)

    def fit(self, resources: "Resources", terms: Sequence[str]) -> Scorer:
        wordnet, index = resources.wordnet, gloss_index(resources)
        words = (index.counts(WORDS) + index.counts(GLOSS)).sign()
        senses = shares(weighed_senses(resources, terms).of_first(len(terms)).synsets)
        synsets = senses + HYPERNYM_WEIGHT * senses @ wordnet.graph(*HYPERNYMS)
        return PrunedCosine(scaled((synsets @ words).sqrt(), column_idf(words)))


class GlossVectors(Measure):
    """The best cosine between the gloss vectors of two terms' senses (Patwardhan & Pedersen 2006).

    A word's vector counts the words that share a gloss with it. A sense's vector is the sum of those of the
    words in its own gloss and in the glosses of the synsets next to it. The vectors are held in their leading
    singular directions.
    """

    name = "gloss_vectors"
    family = "definitions"
    summary = "Gloss Vectors: cosine of second-order vectors of extended WordNet glosses"
    scale = "max(cos, 0)"
    needs = ("wordnet",)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"rarest": RAREST, "commonest": COMMONEST, "dimensions": DIMENSIONS}

    def fit(self, resources: "Resources", terms: Sequence[str]) -> Scorer:
        wordnet, index = resources.wordnet, gloss_index(resources)
        words = index.counts(GLOSS) + index.counts(EXAMPLES)
        totals = words.sum(axis=0)
        words = words[:, np.flatnonzero((totals >= RAREST) & (totals <= COMMONEST))]

        def word_vectors() -> dict[str, Floats]:
            company = (words.T @ words).tocsr()
            basis, _ = singular_basis(company, DIMENSIONS, resources.workers)
            return {"vectors": project_all(company, basis, resources.workers)}

        vectors = resources.cache.get("gloss_vectors", (wordnet.key, self.parameters), word_vectors)
        senses = wordnet.senses(terms)
        synsets, places = np.unique(senses.indices, return_inverse=True)
        around = wordnet.graph(*(kind for kinds in NEIGHBOURS for kind in kinds))[synsets]
        extended = unit_sparse_rows(words[synsets] + around @ words)
        return _BestSenses(senses.indptr, places, unit_rows(project(extended, vectors["vectors"])))


class _BestSenses(Scorer):
    def __init__(self, starts: Ints, senses: Ints, vectors: Floats) -> None:
        self.starts, self.senses, self.vectors = starts, senses, vectors
        with_vectors = offsets(np.count_nonzero(vectors, axis=1)[senses])
        self.known = np.diff(with_vectors[starts]) > 0

    def pairs(self, a: Ints, b: Ints) -> Floats:
        return np.minimum(_best_cosines(self.starts, self.senses, self.vectors, a, b), 1)


@compiled_sums
def _best_cosines(starts: Ints, senses: Ints, vectors: Floats, a: Ints, b: Ints) -> Floats:
    scores = np.zeros(len(a), np.float32)
    for pair in range(len(a)):
        for other in senses[starts[b[pair]] : starts[b[pair] + 1]]:
            for sense in senses[starts[a[pair]] : starts[a[pair] + 1]]:
                cosine = np.float32(0)
                for dimension in range(vectors.shape[1]):
                    cosine += vectors[sense, dimension] * vectors[other, dimension]
                if cosine > scores[pair]:
                    scores[pair] = cosine
    return scores


MEASURES: list[Measure] = [GlossTfidf(), GlossVectors()]
