"""What WordNet says outright about a pair of terms, for the learned hybrid and for typing."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from kbuild.languages.inflections import ADJECTIVE, NOUN, VERB
from kbuild.measures.differences import Wordings
from kbuild.measures.hierarchy import Hierarchy
from kbuild.measures.kernels import dense_products, sparse_products
from kbuild.measures.senses import STRONGEST_FIT, Senses
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.ragged import highest, is_empty, runs, shares, tally
from kbuild.sources.wordnet import HYPERNYMS, MERONYMS, WordNet
from kbuild.sources.wordnet_files import PARTS_OF_SPEECH

# What is left of a feature with each further link that it is passed along.
DECAY = 0.8
STATED = 0.4


class WordNetFeatures:
    """A link between two senses counts sqrt(p * q), where p and q are their shares of the terms' uses.

    So a feature is 1 between the terms' only senses, and near 0 between rare senses of common words.
    """

    def __init__(self, wordnet: WordNet, hierarchy: Hierarchy, weighed: Senses, wordings: Wordings) -> None:
        """The senses are of the terms and then of their words, as `wordings` lists them."""
        self._wordings, self._size, self._fit = wordings, len(wordings.runs[0]) - 1, weighed.mean_fit
        words = shares(weighed.words)
        term = runs(np.diff(words.indptr))[0]
        uses = tally(term, wordnet.word_synsets[words.indices], words.data, (words.shape[0], wordnet.size))
        senses, words = uses.sqrt(), words.sqrt()

        parents, parts = wordnet.graph(*HYPERNYMS), wordnet.graph(*MERONYMS)
        lineage = hierarchy.ancestors[: wordnet.size, : wordnet.size].astype(np.float32)
        ancestry = lineage.copy()
        ancestry.data = np.where(lineage.data > 1, DECAY ** (lineage.data - 2), 0).astype(np.float32)
        lineage.data = DECAY ** (lineage.data - 1)
        inherited_parts = senses @ lineage @ parts
        under_parents = senses @ parents
        # An adjective's opposites are those of its cluster's head, and all that is similar to them.
        clusters = senses + DECAY * senses @ wordnet.graph("similar_to")
        near = _both_ways(wordnet.graph("similar_to", "also_see", "verb_group"))
        implied = _both_ways(wordnet.graph("entailment", "cause", "attribute"))
        topics = senses + senses @ wordnet.graph("topic")
        derived = ("derivation", "pertainym", "participle")

        # A feature is the product of a's row in the first matrix and b's row in the second.
        self._symmetric = {
            "same_synset": (senses, senses),
            "antonym": (words @ _word_graph(wordnet, "antonym"), words),
            "indirect_antonym": (clusters @ _both_ways(wordnet.graph("antonym")), clusters),
            "similar": (senses @ near, senses),
            "derivation": (words @ _word_graph(wordnet, *derived), words),
            "derived_synset": (senses @ _both_ways(wordnet.graph(*derived)), senses),
            "implied": (senses @ implied, senses),
            "same_parent": (under_parents, under_parents),
            "same_topic": (topics - senses, topics - senses),
        }
        # A synset is no sibling of itself.
        self._own_parents = senses @ sparse.diags_array(parents.sum(axis=1))
        self._directed = {
            "hypernym": senses @ ancestry,
            "direct_hypernym": under_parents,
            "meronym": inherited_parts + DECAY * inherited_parts @ parts,
        }
        self._senses = senses
        self._fields = np.sqrt(_by_class(uses, wordnet.synset_topics))
        self._pos = _by_class(uses, wordnet.synset_pos)
        self._information = uses @ hierarchy.information[: wordnet.size]

    def of_pairs(self, a: Ints, b: Ints) -> dict[str, Floats]:
        features = {name: sparse_products(*sides, a, b) for name, sides in self._symmetric.items()}
        features["same_parent"] -= sparse_products(self._own_parents, self._senses, a, b)
        features["same_field"] = dense_products(self._fields, self._fields, a, b)
        features["same_pos"] = dense_products(self._pos, self._pos, a, b)
        for name, reached in self._directed.items():
            features[f"{name}_ab"] = sparse_products(reached, self._senses, a, b)
            features[f"{name}_ba"] = sparse_products(self._senses, reached, a, b)
        return {
            name: np.clip(values, 0, 1) for name, values in (features | self._of_lone_words(a, b)).items()
        }

    def _of_lone_words(self, a: Ints, b: Ints) -> dict[str, Floats]:
        """Where each term has one word that the other lacks: how those two are related."""
        lone = self._wordings.lone_words(a, b)
        both = np.flatnonzero(lone.min(axis=0) >= 0)
        sides = {name: self._symmetric[name] for name in ("same_synset", "antonym", "derivation", "similar")}
        sides["hypernym_ab"] = self._directed["hypernym"], self._senses
        sides["hypernym_ba"] = self._senses, self._directed["hypernym"]
        features = {f"own_{name}": np.zeros(len(a), np.float32) for name in sides}
        for name, matrices in sides.items():
            features[f"own_{name}"][both] = sparse_products(*matrices, *lone[:, both])
        # A misspelling is in no dictionary.
        unlisted = self._wordings.sums(is_empty(self._senses).astype(np.float32), a, b)
        return features | {"own_unlisted_ab": unlisted[0], "own_unlisted_ba": unlisted[1]}

    def stated(self) -> sparse.csr_array:
        """[a, b]: how surely b is a's synonym, antonym or direct hypernym, in senses that are common."""
        antonyms, words = self._symmetric["antonym"]
        size, upward = self._size, self._senses + self._directed["direct_hypernym"]
        strength = upward[:size] @ self._senses[:size].T + antonyms[:size] @ words[:size].T
        return strength * (strength >= STATED)

    def of_terms(self) -> dict[str, Floats]:
        features = {
            "fit": self._fit / STRONGEST_FIT,
            "noun": self._pos[:, NOUN],
            "verb": self._pos[:, VERB],
            "adjective": self._pos[:, ADJECTIVE],
            "information": self._information / 4,
            "senses": np.log1p(np.diff(self._senses.indptr), dtype=np.float32),
        }
        return {name: values[: self._size] for name, values in features.items()}


def taxonomy_tables(wordnet: WordNet, hierarchy: Hierarchy, senses: sparse.csr_array) -> dict[str, pa.Table]:
    """The terms' senses (a term is its position), and all that lies above them."""
    above = hierarchy.ancestors[np.unique(senses.indices)].indices
    synsets = np.setdiff1d(np.append(senses.indices, above), wordnet.size)
    parents = wordnet.graph(*HYPERNYMS)[synsets].tocoo()
    return {
        "term_sense": pa.table(
            {"term": runs(np.diff(senses.indptr))[0], "synset": senses.indices, "share": shares(senses).data}
        ),
        "synset": pa.table(
            {
                "synset": synsets,
                "pos": pa.array(PARTS_OF_SPEECH).take(wordnet.synset_pos[synsets]),
                "words": wordnet.synset_names.take(synsets),
                "gloss": wordnet.glosses.take(synsets),
            }
        ),
        "synset_link": pa.table({"synset": synsets[parents.row], "hypernym": parents.col}),
    }


def _both_ways(graph: sparse.csr_array) -> sparse.csr_array:
    return graph.maximum(graph.T)


def _word_graph(wordnet: WordNet, *kinds: str) -> sparse.csr_array:
    links = wordnet.links_of(*kinds)
    source, target = links["source_word"].to_numpy(), links["target_word"].to_numpy()
    lexical = source >= 0
    shape = (len(wordnet.words), len(wordnet.words))
    return _both_ways(highest(source[lexical], target[lexical], np.ones(lexical.sum()), shape))


def _by_class(uses: sparse.csr_array, synset_classes: Ints) -> Floats:
    """[term, class]: the share of the term's uses that falls in each class of synsets."""
    term = runs(np.diff(uses.indptr))[0]
    shape = (uses.shape[0], int(synset_classes.max()) + 1)
    return tally(term, synset_classes[uses.indices], uses.data, shape).toarray()
