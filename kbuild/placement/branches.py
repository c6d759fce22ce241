"""Which of the top concepts that the user has named each term is likely to come under."""

import numpy as np

from kbuild.model.graph import Neighbourhood
from kbuild.model.network import softmax
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.ragged import shares

_SHARPNESS, _ROUNDS, _OWN_WEIGHT = 20, 8, 0.25


def branch_shares(tops: Ints, vectors: Floats | None, around: Neighbourhood) -> Floats:
    """[term, top]. A term's own likeness to the tops counts for a little, and its neighbours' for more."""
    near = around.outgoing["near"]
    neighbours = shares(near + near.T + 3 * around.outgoing["parent"])
    own = np.zeros((around.size, len(tops)), np.float32)
    if vectors is not None:
        own = softmax(_SHARPNESS * vectors.astype(np.float32) @ vectors[tops].astype(np.float32).T)
    spread = own.copy()
    for _ in range(_ROUNDS):
        spread[tops] = np.eye(len(tops))
        spread = _OWN_WEIGHT * own + (1 - _OWN_WEIGHT) * (neighbours @ spread)
    return spread / spread.sum(axis=1, keepdims=True).clip(1e-12)
