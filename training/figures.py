"""How the types of a build compare with a vocabulary's own, where every unlinked pair is wrong."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from kbuild.model.relation_types import CONFIDENT
from kbuild.runtime.arrays import Bools, Floats, Ints, pair_codes
from training.data import Vocabulary

BANDS = {"0.4": (0.4, 0.6), "0.6": (0.6, 0.8), "0.8": (0.8, 1.01)}
# A vocabulary with fewer pairs in a band says nothing of it.
FEWEST_IN_A_BAND = 10
Figures = dict[str, float]


class Relations(NamedTuple):
    """As the table `relation`, with terms as their places in the vocabulary's `terms`."""

    a: Ints
    b: Ints
    type: np.ndarray
    confidence: Floats
    direct: Floats


def synonym_figures(vocabulary: Vocabulary, relations: Relations) -> Figures:
    typed = np.flatnonzero(relations.type == "synonym")
    typed = typed[np.unique(pair_codes(relations.a[typed], relations.b[typed]), return_index=True)[1]]
    right = vocabulary.concepts(vocabulary.terms).same(relations.a[typed], relations.b[typed])
    a, b, types = vocabulary.located_links(vocabulary.terms)
    true, confidence = len(np.unique(pair_codes(a, b)[types == "synonym"])), relations.confidence[typed]
    confident = right[confidence >= np.float32(CONFIDENT)]
    return {
        "precision": confident.mean() if len(confident) else np.nan,
        "recall": confident.sum() / true,
        "F1": 2 * right.sum() / (len(right) + true),
    } | excesses("synonym", confidence, right)


def broader_figures(vocabulary: Vocabulary, relations: Relations) -> Figures:
    """A `confidence` is that b is above a at all, and `direct` that it is a's parent."""
    upward = relations.type == "hypernym"
    typed = np.flatnonzero(upward | (relations.type == "hyponym"))
    typed = typed[np.unique(pair_codes(relations.a[typed], relations.b[typed]), return_index=True)[1]]
    lower, upper = np.where(upward, (relations.a, relations.b), (relations.b, relations.a))[:, typed]
    concepts, confidence, direct = (
        vocabulary.concepts(vocabulary.terms),
        relations.confidence[typed],
        relations.direct[typed],
    )
    above, parent = concepts.ancestor(lower, upper), concepts.parent(lower, upper)
    true = sum(kind == "hypernym" for *_, kind in vocabulary.links())
    best = np.lexsort((-direct, lower))
    best = best[np.unique(lower[best], return_index=True)[1]]
    return (
        {
            "broader_precision": above[confidence >= CONFIDENT].mean()
            if confidence.max() >= CONFIDENT
            else np.nan,
            "likeliest_parent_F1": 2 * parent[best].sum() / (len(best) + true),
        }
        | excesses("broader", confidence, above)
        | excesses("direct", direct, parent)
    )


def excesses(name: str, confidence: Floats, right: Bools) -> Figures:
    """By band: the mean confidence minus the share that is right."""
    bands = {band: (confidence >= low) & (confidence < high) for band, (low, high) in BANDS.items()}
    return {
        f"{name}_{band}": confidence[within].mean() - right[within].mean()
        if within.sum() >= FEWEST_IN_A_BAND
        else np.nan
        for band, within in bands.items()
    }


def means(rows: Iterable[Mapping[str, float]]) -> Figures:
    columns: dict[str, list[float]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(name, []).extend([] if np.isnan(value) else [value])
    return {name: float(np.mean(values)) for name, values in columns.items() if values}


def show(label: str, figures: Mapping[str, float]) -> None:
    print(f"{label:<44}", *(f"{name} {value:.3f} " for name, value in figures.items()), flush=True)
