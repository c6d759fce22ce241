"""Minimises a loss, with the gradients and the optimiser of the library Autograd."""

from collections.abc import Callable, Sequence

import numpy as np

from kbuild.runtime.arrays import Floats
from kbuild.runtime.progress import Progress

Weights = Sequence[Floats]
# The weights are averaged over this share of the steps, the last ones, which evens out the batches' noise.
AVERAGED = 0.4


def minimise(
    loss: Callable[[Weights], Floats],
    start: Weights,
    steps: int,
    rate: float,
    decay: float = 0.0,
    progress: Progress | None = None,
) -> tuple[Floats, ...]:
    """By Adam. The loss draws a new batch each time, and `decay` times half the weights' squares is added."""
    from autograd import grad
    from autograd.misc.optimizers import adam

    gradient, averaged = grad(loss), max(round(AVERAGED * steps), 1)
    means = [np.zeros(part.shape, np.float32) for part in start]
    ticks = iter((progress or Progress()).track(range(steps), "Training", steps))

    def slopes(weights: Weights, step: int) -> Weights:
        next(ticks)
        weights = [part.astype(np.float32) for part in weights]
        for mean, part in zip(means, weights, strict=True) if step >= steps - averaged else ():
            mean += part / averaged
        return [slope + decay * part for slope, part in zip(gradient(weights), weights, strict=True)]

    adam(slopes, list(start), num_iters=steps, step_size=rate, b2=0.99)
    next(ticks, None)
    return tuple(means)
