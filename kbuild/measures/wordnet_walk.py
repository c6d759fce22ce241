"""Where a short random walk through all of WordNet leads from a term."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from kbuild.dictionaries.glosses import GLOSS, column_idf, gloss_index
from kbuild.dictionaries.term_parts import known_parts
from kbuild.measures.base import Measure, Scorer
from kbuild.measures.hierarchy import hierarchy_of
from kbuild.measures.kernels import parts, strongest_cells
from kbuild.measures.pruned_cosine import PrunedCosine
from kbuild.measures.senses import fields_of, weighed_senses
from kbuild.measures.wordnet_features import WordNetFeatures, taxonomy_tables
from kbuild.runtime.arrays import Floats, Ints, compiled, offsets
from kbuild.runtime.ragged import is_empty, scaled, shares, tally
from kbuild.sources.wordnet import HYPERNYMS, MERONYMS

if TYPE_CHECKING:
    from kbuild.measures.resources import Resources

# These were chosen on the even rows of MEN, and on no other judgements.
STEPS = 4
UPWARD_WEIGHT = 2.0
# A gloss word's link weighs (its IDF / GLOSS_IDF)², and a quarter of that on the way back.
GLOSS_IDF, BACK_TO_GLOSS = 9.0, 0.25
WAYS_OUT = 200
# A smaller share of the walkers takes no step, and a synset with fewer visits is left out.
LEAST_FLOW, LEAST_VISITS = 5e-5, 5e-4

SIDEWAYS = (
    *MERONYMS, "antonym", "similar_to", "also_see", "verb_group", "attribute", "entailment", "cause",
    "derivation", "pertainym", "participle", "topic",
)  # fmt: skip
# Fields that are more special than this are alike in that.
MOST_SPECIAL = 1.5
_TERMS_AT_ONCE = 1000


class WordNetWalk(Measure):
    """The cosine of the square roots of two terms' expected visits to each synset.

    Walkers start on a term's senses, in proportion to how likely each is, and follow WordNet's links, and
    links from a gloss's words to their commonest senses (after Hughes & Ramage 2007, Agirre et al. 2009).
    It crosses parts of speech. A term that WordNet lacks starts from its known words and phrases.
    """

    name = "wordnet_walk"
    family = "taxonomy"
    summary = "Cosine of short random walks over all of WordNet's links and glosses"
    scale = "none"
    needs = ("wordnet",)
    proposes = 12

    @property
    def parameters(self) -> dict[str, Any]:
        return {"steps": STEPS}

    def fit(self, resources: "Resources", terms: Sequence[str]) -> Scorer:
        wordnet, hierarchy = resources.wordnet, hierarchy_of(resources)
        key = (wordnet.key, UPWARD_WEIGHT, GLOSS_IDF, BACK_TO_GLOSS, WAYS_OUT)
        moves = resources.cache.get("wordnet_walk", key, lambda: {"moves": _moves(resources)})["moves"]
        weighed = weighed_senses(resources, terms)
        senses = shares(weighed.of_first(len(terms)).synsets)
        pieces, made_of = known_parts(terms, is_empty(senses), lambda texts: ~is_empty(wordnet.senses(texts)))
        starts = shares(senses + made_of @ shares(weighed_senses(resources, pieces, in_corpus=False).synsets))
        blocks = [starts[row : row + _TERMS_AT_ONCE] for row in range(0, len(terms) or 1, _TERMS_AT_ONCE)]
        visits = resources.workers.map(_visit, blocks, moves, label="Walking WordNet")
        vectors = sparse.vstack(list(visits), format="csr")
        tables = taxonomy_tables(wordnet, hierarchy, senses)
        features = WordNetFeatures(wordnet, hierarchy, weighed, resources.terms_and_words(terms))
        # The more special the terms or the text, the less a general dictionary is to be trusted.
        speciality = min(max(field.speciality for field in fields_of(resources)), MOST_SPECIAL)
        by_term = {"by_parts": made_of.sum(axis=1), "speciality": np.full(len(terms), speciality)}
        return _Walks(vectors, features, tables, by_term)


class _Walks(PrunedCosine):
    def __init__(
        self,
        vectors: sparse.csr_array,
        features: WordNetFeatures,
        tables: dict[str, pa.Table],
        by_term: dict[str, Floats],
    ) -> None:
        super().__init__(vectors, features.stated())
        self._features, self._tables, self._by_term = features, tables, by_term

    def pair_features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        return self._features.of_pairs(a, b)

    def term_features(self) -> dict[str, Floats]:
        return self._features.of_terms() | self._by_term

    def evidence(self, terms: pa.Array) -> dict[str, pa.Table]:
        senses = self._tables["term_sense"]
        return self._tables | {"term_sense": senses.set_column(0, "term", terms.take(senses["term"]))}


def _moves(resources: "Resources") -> sparse.csr_array:
    """[synset, synset]: the chance of each step. A row lists its likeliest step first."""
    wordnet, index = resources.wordnet, gloss_index(resources)
    words = index.counts(GLOSS).sign()
    senses = wordnet.senses(index.lemmas.to_pylist())
    commonest = tally(*strongest_cells(senses, 1), senses.shape).sign()
    mentions = scaled(words, (column_idf(words) / GLOSS_IDF) ** 2) @ commonest
    up, sideways = wordnet.graph(*HYPERNYMS), wordnet.graph(*SIDEWAYS)
    links = UPWARD_WEIGHT * up + up.T + sideways.maximum(sideways.T) + mentions + BACK_TO_GLOSS * mentions.T
    source, target, chance = strongest_cells(shares(links.tocsr()), WAYS_OUT)
    starts = offsets(np.bincount(source, minlength=wordnet.size)).astype(np.int32)
    return sparse.csr_array((chance, target.astype(np.int32), starts), links.shape)


def _visit(senses: sparse.csr_array, moves: sparse.csr_array) -> sparse.csr_array:
    visits = sparse.csr_array(_walk(*parts(senses), *parts(moves)), senses.shape)
    # Lowered, so that a synset fades out near the limit instead of dropping out.
    visits.data = np.sqrt(visits.data) - np.float32(0.7 * LEAST_VISITS**0.5)
    return visits


@compiled
def _walk(
    starts: Ints, senses: Ints, weights: Floats, move_starts: Ints, targets: Ints, chances: Floats
) -> tuple[Floats, Ints, Ints]:
    size = len(move_starts) - 1
    # Each step makes at most one visit in all, which bounds how many synsets reach the limit.
    kept = np.empty((len(starts) - 1) * (int((STEPS + 1) / LEAST_VISITS) + 1), np.int32)
    kept_visits, row_starts = np.empty(len(kept), np.float32), np.zeros(len(starts), np.int32)
    visits, arriving = np.zeros(size, np.float32), np.zeros(size, np.float32)
    visited, reached, front = np.empty(size, np.int32), np.empty(size + 1, np.int32), np.empty(size, np.int32)
    flows = np.empty(size, np.float32)
    for term in range(len(starts) - 1):
        visited_count = reached_count = 0
        for cell in range(starts[term], starts[term + 1]):
            arriving[senses[cell]], reached[reached_count] = weights[cell], senses[cell]
            reached_count += 1
        for step in range(STEPS + 1):
            front_count, reached_count = reached_count, 0
            for slot in range(front_count):
                synset = reached[slot]
                if visits[synset] == 0:
                    visited[visited_count] = synset
                    visited_count += 1
                front[slot], flows[slot] = synset, arriving[synset]
                visits[synset] += arriving[synset]
                arriving[synset] = 0
            for slot in range(front_count if step < STEPS else 0):
                for move in range(move_starts[front[slot]], move_starts[front[slot] + 1]):
                    flow, target = flows[slot] * chances[move], targets[move]
                    if flow < LEAST_FLOW:
                        break
                    reached[reached_count] = target
                    reached_count += arriving[target] == 0
                    arriving[target] += flow
        count = row_starts[term]
        for synset in visited[:visited_count]:
            if visits[synset] >= LEAST_VISITS:
                kept[count], kept_visits[count] = synset, visits[synset]
                count += 1
            visits[synset] = 0
        row_starts[term + 1] = count
    return kept_visits[: row_starts[-1]].copy(), kept[: row_starts[-1]].copy(), row_starts


MEASURES: list[Measure] = [WordNetWalk()]
