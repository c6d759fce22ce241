"""What a thesaurus teaches about the candidates among its terms."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kbuild.arrays import Bools, Ints
from kbuild.hybrid.evidence import Evidence
from kbuild.hybrid.labels import LABELS, any_of, one_of
from kbuild.hybrid.lessons import Labelling, Ranking

RIVALS = 19
SHARPNESS = 2.5
# Gold files miss many true links, so pairs with a sure type count for more than their share.
SURE_WEIGHT = 2.0


def thesaurus_lessons(
    evidence: Evidence, a: Ints, b: Ints, types: np.ndarray, usable: Bools, is_complete: bool
) -> tuple[Ranking, Labelling]:
    """From links with their types. Two labels of one concept are synonyms, though no link may say so."""
    size = len(evidence.terms)

    def graph(first: Ints, second: Ints) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(first), bool), (first, second)), (size, size))

    concept = connected_components(graph(a[types == "synonym"], b[types == "synonym"]), directed=False)[1]
    rows = np.flatnonzero(usable & evidence.proposed)
    own, other = evidence.a[rows], evidence.b[rows]
    left, right = concept[own], concept[other]
    stated = graph(np.append(a, b), np.append(b, a))[own, other]
    # The file's own links are what its makers would add. The synonyms they imply are no rivals to those.
    ranked = stated | (left != right) | is_complete
    linked = (stated | (left == right))[ranked]
    ranking = Ranking(
        np.append(own[ranked], other[ranked]), np.tile(rows[ranked], 2), np.tile(linked, 2), RIVALS, SHARPNESS
    )

    upward, downward = types == "hypernym", types == "hyponym"
    parents = above = graph(
        concept[np.append(a[upward], b[downward])], concept[np.append(b[upward], a[downward])]
    )
    for _ in range(3):
        above = above + above @ parents

    # A pair with no link is not known to be unrelated, and a file with no hierarchy rules none out.
    allowed = np.tile(any_of("cohyponym", "meronym", "holonym", "related", "unrelated"), (len(rows), 1))
    allowed |= any_of() if parents.nnz else any_of("hypernym", "hyponym")
    signs = {
        "antonym": ("head_words.negates_ab", "head_words.negates_ba", "wordnet_walk.antonym"),
        "synonym": ("head_words.same_letters", *["wordnet_walk.same_synset"] * ("synonym" not in types)),
    }
    for label, clues in signs.items():
        for clue in evidence.clues.keys() & clues:
            allowed[:, LABELS.index(label)] |= evidence.clues[clue][rows] > 0
    siblings = parents[left].multiply(parents[right]).sum(axis=1) > 0
    allowed[siblings] &= any_of("cohyponym", "antonym", "synonym")
    allowed[stated] &= ~any_of("unrelated")
    allowed[above[left, right]] = any_of("hypernym")
    allowed[above[right, left]] = any_of("hyponym")
    allowed[left == right] = any_of("synonym")
    named = np.flatnonzero(np.isin(types, ("antonym", "meronym", "holonym", "cohyponym")))
    places = evidence.take(rows).find(a[named], b[named])
    allowed[places[places >= 0]] = one_of(types[named].tolist(), LABELS, a[named] > b[named])[places >= 0]
    return ranking, sure_ones_often(rows, allowed)


def sure_ones_often(rows: Ints, allowed: Bools) -> Labelling:
    """Draws the few pairs with a sure type more often than the rest, and weighs them down again."""
    sure = (allowed.sum(axis=1) == 1) & ~allowed[:, LABELS.index("cohyponym")]
    chances = np.where(sure, 0.4 / max(sure.sum(), 1), 0.6 / max((~sure).sum(), 1))
    return Labelling(rows, allowed, chances, np.where(sure, SURE_WEIGHT, 1) / (chances * len(rows)))
