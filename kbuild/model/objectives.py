"""What a network learns from: pairs with something known about them, and the loss to train by."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import autograd.numpy as anp
import numpy as np
from autograd.tracer import getval

from kbuild.model.network import Loss, sigmoid
from kbuild.runtime.arrays import Bools, Floats, Ints, offsets

# Gives some pairs' inputs, and the outputs that the network's own are added to.
View = Callable[[Ints, np.random.Generator], tuple[Floats, Floats]]


class Objective(ABC):
    """Output 0 is the closeness of a pair, and the others are the logits of its labels."""

    @abstractmethod
    def draw(self, count: int, random: np.random.Generator) -> tuple[Ints, Loss]:
        """About `count` pairs, and their mean loss."""


class Ranking(Objective):
    """Each term's linked pairs should come before its other pairs: a softmax over one and its rivals.

    With a `hardness` for each pair, rivals are drawn by it, and a few of them stand for all.
    """

    def __init__(
        self,
        targets: Ints,
        rows: Ints,
        linked: Bools,
        rivals: int,
        sharpness: float,
        hardness: Floats | None = None,
    ) -> None:
        self._size, self._sharpness = rivals + 1, sharpness
        counts = np.bincount(targets[~linked], minlength=targets.max(initial=0) + 1)
        order = np.flatnonzero(~linked)[np.argsort(targets[~linked], kind="stable")]
        self._others, self._is_weighed = rows[order], hardness is not None
        self._hardness = np.ones(len(order)) if hardness is None else hardness[order]
        self._summed = np.append(0, np.cumsum(self._hardness, dtype=float))
        self._bounds = self._summed[offsets(counts)]
        usable = linked & (counts[targets] > 0)
        self._targets, self._rows = targets[usable], rows[usable]
        # As in mean average precision, every term weighs the same, however many links it has.
        self._chances = np.cumsum(1 / np.bincount(self._targets)[self._targets])

    def __len__(self) -> int:
        return len(self._rows)

    def draw(self, count: int, random: np.random.Generator) -> tuple[Ints, Loss]:
        chosen = _choose(self._chances, max(count // self._size, 1), random)
        targets = self._targets[chosen, None]
        low, span = self._bounds[targets], self._bounds[targets + 1] - self._bounds[targets]
        places = (
            np.searchsorted(self._summed, low + span * random.random((len(chosen), self._size - 1)), "right")
            - 1
        )
        rows = np.hstack([self._rows[chosen, None], self._others[places]])
        standing_for = np.zeros(rows.shape, np.float32)
        if self._is_weighed:
            standing_for[:, 1:] = np.log(span / self._hardness[places] / (self._size - 1))

        def loss(outputs: Floats) -> Floats:
            logits = self._sharpness * outputs[:, 0].reshape(rows.shape) + standing_for
            return anp.mean(_log_sum_exp(logits) - logits[:, 0]) / self._sharpness

        return rows.ravel(), loss


class Rating(Objective):
    """People's ratings, from 0 to 1. They order the pairs and, more weakly, set the score's scale."""

    def __init__(self, rows: Ints, ratings: Floats) -> None:
        self._rows, self._ratings = rows, ratings.astype(np.float32)

    def draw(self, count: int, random: np.random.Generator) -> tuple[Ints, Loss]:
        chosen = random.integers(len(self._rows), size=count)
        ratings = self._ratings[chosen]
        wanted = sigmoid(_RATING_STEP * (ratings[:, None] - ratings))

        def loss(outputs: Floats) -> Floats:
            closeness = outputs[:, 0]
            order = _cross_entropy(_RATING_SHARPNESS * (closeness[:, None] - closeness), wanted)
            return order / _RATING_SHARPNESS + _ANCHORING * _cross_entropy(closeness, ratings)

        return self._rows[chosen], loss


_RATING_SHARPNESS, _RATING_STEP, _ANCHORING = 1.5, 10.0, 0.3


class Keeping(Objective):
    """Pairs that a thesaurus lists should score above the floor for neighbours."""

    def __init__(self, rows: Ints) -> None:
        self._rows = rows

    def draw(self, count: int, random: np.random.Generator) -> tuple[Ints, Loss]:
        return random.choice(self._rows, count), lambda outputs: _cross_entropy(4 * outputs[:, 0], 1.0) / 4


class Labelling(Objective):
    """Each pair has one of the labels that its row of `allowed` leaves open.

    Pairs are drawn by their `chances`, and weighed so that each counts the same all the same.
    """

    def __init__(self, rows: Ints, allowed: Bools, chances: Floats | None = None) -> None:
        self._rows, self._allowed = rows, allowed
        chances = np.ones(len(rows)) if chances is None else chances
        self._chances, self._weights = (
            np.cumsum(chances, dtype=float),
            (chances.mean() / chances).astype(np.float32),
        )

    def draw(self, count: int, random: np.random.Generator) -> tuple[Ints, Loss]:
        chosen = _choose(self._chances, count, random)
        barred = np.where(self._allowed[chosen], np.float32(0), np.float32(-1e4))

        def loss(outputs: Floats) -> Floats:
            logits = outputs[:, 1:]
            return anp.mean(self._weights[chosen] * (_log_sum_exp(logits) - _log_sum_exp(logits + barred)))

        return self._rows[chosen], loss


@dataclass(frozen=True)
class Part:
    """An objective's place in the batches. It is in a share `chance` of them, and then counts for more."""

    objective: Objective
    view: View
    count: int
    weight: float
    chance: float = 1.0


def batches(parts: Sequence[Part]) -> Callable[[np.random.Generator], tuple[Floats, Loss]]:
    def draw(random: np.random.Generator) -> tuple[Floats, Loss]:
        present = [part for part in parts if random.random() < part.chance] or parts[:1]
        drawn = [part.objective.draw(part.count, random) for part in present]
        seen = [part.view(rows, random) for part, (rows, _) in zip(present, drawn, strict=True)]
        bounds = offsets(np.array([len(rows) for rows, _ in drawn]))

        def loss(outputs: Floats) -> Floats:
            pieces = zip(present, drawn, seen, bounds, bounds[1:], strict=False)
            return sum(  # type: ignore[return-value]
                part.weight / part.chance * loss_of(outputs[start:stop] + base)
                for part, (_, loss_of), (_, base), start, stop in pieces
            )

        return np.vstack([features for features, _ in seen], dtype=np.float32), loss

    return draw


def _choose(summed_chances: Floats, count: int, random: np.random.Generator) -> Ints:
    return np.searchsorted(summed_chances, random.random(count) * summed_chances[-1])


def _cross_entropy(logits: Floats, wanted: Floats | float) -> Floats:
    return anp.mean(anp.logaddexp(0, logits) - wanted * logits)


def _log_sum_exp(logits: Floats) -> Floats:
    """By row. SciPy's takes ten times as long on so few numbers."""
    highest = getval(logits).max(axis=1)
    return anp.log(anp.sum(anp.exp(logits - highest[:, None]), axis=1)) + highest
