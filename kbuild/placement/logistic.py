"""Logistic regression around expected weights, so that a small thesaurus changes them little."""

import numpy as np

from kbuild.model.network import sigmoid
from kbuild.runtime.arrays import Bools, Floats

_STEPS = 30


def logistic_weights(inputs: Floats, right: Bools, expected: Floats, firmness: Floats) -> Floats:
    """By Newton's method, in capped steps. `firmness` is the precision of each weight's normal prior."""
    weights = expected
    for _ in range(_STEPS):
        fitted = sigmoid(inputs @ weights)
        slope = inputs.T @ (fitted - right) + firmness * (weights - expected)
        step = np.linalg.solve((inputs.T * fitted * (1 - fitted)) @ inputs + np.diag(firmness), slope)
        weights = weights - step / max(np.abs(step).max(), 1)
    return weights.astype(np.float32)
