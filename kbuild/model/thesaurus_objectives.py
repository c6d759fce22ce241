"""Training examples from a thesaurus, among the candidates of its terms."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kbuild.model.evidence import Evidence
from kbuild.model.hybrid import named
from kbuild.model.labels import any_of, labels_of
from kbuild.model.network import sigmoid
from kbuild.model.objectives import Keeping, Labelling, Ranking
from kbuild.runtime.arrays import Bools, Floats, Ints

RIVALS = 7
SHARPNESS = 2.5
_DEEPEST = 16

# Where a feature is above this, an unlinked pair may have the label: the thesaurus has no way to say so.
_SIGNS: dict[str, dict[str, float]] = {
    "antonym": {
        "head_words.negates_ab": 0,
        "head_words.negates_ba": 0,
        "wordnet_walk.antonym": 0,
        "wordnet_walk.own_antonym": 0,
    },
    "part_ab": {"wordnet_walk.meronym_ab": 0.3},
    "part_ba": {"wordnet_walk.meronym_ba": 0.3},
    "sibling": {"wordnet_walk.same_parent": 0.3},
}


class Concepts:
    """What a thesaurus's links imply of its terms."""

    def __init__(self, labelling: sparse.csr_array, parents: sparse.csr_array) -> None:
        """[term, concept] and [concept, its parent]. A term may label several concepts."""
        self._of, self._parents = labelling, labelling @ parents
        self._grandparents = self._parents @ parents
        self._ancestors = self._parents
        for _ in range(_DEEPEST):
            self._ancestors = self._parents + self._ancestors @ parents
        self.has_hierarchy = bool(parents.nnz)
        self.has_synonyms = bool(labelling.sum(axis=0).max(initial=0) > 1)

    @classmethod
    def of_links(cls, size: int, a: Ints, b: Ints, types: np.ndarray) -> "Concepts":
        """Two synonyms of one term are labels of one concept, though no link may say so."""
        synonyms, upward, downward = types == "synonym", types == "hypernym", types == "hyponym"
        of = connected_components(graph(a[synonyms], b[synonyms], size), directed=False)[1]
        lower, upper = np.append(a[upward], b[downward]), np.append(b[upward], a[downward])
        return cls(graph(np.arange(size), of, size), graph(of[lower], of[upper], size))

    def same(self, a: Ints, b: Ints) -> Bools:
        return _meet(self._of[a], self._of[b])

    def parent(self, a: Ints, b: Ints) -> Bools:
        return _meet(self._parents[a], self._of[b])

    def ancestor(self, a: Ints, b: Ints) -> Bools:
        """Whether b is above a, as its parent or further up."""
        return _meet(self._ancestors[a], self._of[b])

    def siblings(self, a: Ints, b: Ints) -> Bools:
        return _meet(self._parents[a], self._parents[b])

    def cousins(self, a: Ints, b: Ints) -> Bools:
        near = self._parents + self._grandparents
        return _meet(near[a], near[b])


def graph(rows: Ints, columns: Ints, height: int, width: int | None = None) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (height, width or height))


def _meet(left: sparse.csr_array, right: sparse.csr_array) -> Bools:
    return left.multiply(right).sum(axis=1) > 0


class Lessons(NamedTuple):
    """What a thesaurus says of some of the evidence's pairs."""

    rows: Ints
    a: Ints
    b: Ints
    # Whether it links the pair, and whether it makes it a rival of the linked ones.
    linked: Bools
    unlinked: Bools
    allowed: Bools

    @classmethod
    def of(
        cls, evidence: Evidence, concepts: Concepts, a: Ints, b: Ints, types: np.ndarray, usable: Bools
    ) -> "Lessons":
        """From links with their types, on the `usable` candidates."""
        rows = np.flatnonzero(usable & evidence.proposed)
        own, other = evidence.a[rows], evidence.b[rows]
        feature = defaultdict(lambda: np.zeros(len(evidence), np.float16), evidence.pair_features)
        stated = graph(np.append(a, b), np.append(b, a), len(evidence.terms))[own, other]
        same, upward, downward = (
            concepts.same(own, other),
            concepts.parent(own, other),
            concepts.parent(other, own),
        )

        allowed = np.tile(any_of("related", "unrelated"), (len(rows), 1))
        if not concepts.has_hierarchy:
            allowed |= any_of("hypernym", "hyponym", "cohyponym")
        allowed[concepts.cousins(own, other)] |= any_of("cohyponym")
        allowed[concepts.siblings(own, other)] = any_of("cohyponym")
        allowed[stated] = allowed[stated] & ~any_of("unrelated") | any_of("related")
        for label, signs in _SIGNS.items():
            for name, least in signs.items():
                allowed[feature[name][rows] > least] |= any_of(label)
        if not concepts.has_synonyms:
            allowed[feature["wordnet_walk.same_synset"][rows] > 0.3] |= any_of("synonym")
        allowed[
            (feature["head_words.same_letters"][rows] > 0) & (feature["spelling.other_numbers"][rows] == 0)
        ] |= any_of("synonym")
        allowed[concepts.ancestor(own, other)] = any_of("ancestor_ab")
        allowed[concepts.ancestor(other, own)] = any_of("ancestor_ba")
        allowed[upward], allowed[downward], allowed[same] = (
            any_of("parent_ab"),
            any_of("parent_ba"),
            any_of("synonym"),
        )
        typed = np.flatnonzero(np.isin(types, ("antonym", "meronym", "holonym", "cohyponym")))
        places = evidence.take(rows).find(a[typed], b[typed]) if len(typed) else typed
        allowed[places[places >= 0]] = labels_of(types[typed].tolist(), a[typed] > b[typed])[places >= 0]
        # Links that the thesaurus only implies are neither wanted nor wrong.
        return cls(rows, own, other, stated, ~(stated | same | upward | downward), allowed)

    def ranking(self, hardness: Floats) -> Ranking:
        kept = self.linked | self.unlinked
        rows, targets = np.tile(self.rows[kept], 2), np.append(self.a[kept], self.b[kept])
        return Ranking(targets, rows, np.tile(self.linked[kept], 2), RIVALS, SHARPNESS, hardness[rows])

    def keeping(self) -> Keeping:
        return Keeping(self.rows[self.linked])

    def labelling(self, hardness: Floats) -> Labelling:
        """The few pairs of a particular type, and those that are taken for one, are drawn most."""
        is_particular = ~self.allowed[:, any_of("related", "cohyponym")].any(axis=1)
        return Labelling(self.rows, self.allowed, hardness[self.rows] + 0.5 * is_particular)


def hardness_of(outputs: Floats) -> Floats:
    """By pair: how much there is to learn from it if it is not linked, going by a network's outputs."""
    view = named(outputs)
    particular = 1 - view["related"] - view["unrelated"] - view["sibling"]
    return 0.03 + particular.clip(0) + sigmoid(SHARPNESS * (view["closeness"] - 1.5)) / 2
