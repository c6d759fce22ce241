"""A network that ranks a shortlist. Concepts pass their likeness to the term along their links."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from kbuild.model.optimiser import Weights, minimise
from kbuild.runtime.arrays import Bools, Floats

_HEADS, _MESSAGES = 8, 8
_UNLISTED = np.float32(-30)


class Lists(NamedTuple):
    """[term, place, feature], [term, child, parent], and [term, place]."""

    features: Floats
    links: Floats
    listed: Bools


class Logits(NamedTuple):
    """[term, place, action], and by term that of no concept on the list."""

    places: Floats
    none: Floats


@dataclass(frozen=True)
class Ranker:
    inputs: tuple[str, ...]
    # Inputs are shifted by the first row and divided by the second.
    scaling: Floats
    weights: tuple[Floats, ...]

    @classmethod
    def start(cls, inputs: tuple[str, ...], sample: Floats, width: int, actions: int) -> "Ranker":
        sample = sample.astype(np.float32)
        scaling = np.array([sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.15)], np.float32)
        passed = 4 * _HEADS + 4 * _MESSAGES
        shapes = [
            (len(inputs), width), (width, _HEADS), (width, _MESSAGES),
            (width + passed, width), (width, actions), (width, 1),
        ]  # fmt: skip
        random, weights = np.random.default_rng(0), []
        for before, after in shapes:
            weights += [random.standard_normal((before, after), np.float32) / np.float32((2 * before) ** 0.5)]
            weights += [np.zeros(after, np.float32)]
        return cls(inputs, scaling, tuple(weights))

    def __call__(self, lists: Lists) -> Logits:
        return self._run(self.weights, lists, np)

    def fit(
        self,
        draw: Callable[[np.random.Generator], tuple[Lists, Callable[[Logits], Floats]]],
        steps: int,
        rate: float,
        pull: float,
    ) -> "Ranker":
        """A copy trained on one drawn batch a step. `pull` keeps its weights near this one's."""
        import autograd.numpy as anp

        random = np.random.default_rng(0)

        def loss(changes: Weights) -> Floats:
            lists, loss_of = draw(random)
            return loss_of(self._run([a + b for a, b in zip(changes, self.weights, strict=True)], lists, anp))

        changes = minimise(loss, [np.zeros_like(part) for part in self.weights], steps, rate, pull)
        return replace(self, weights=tuple(a + b for a, b in zip(changes, self.weights, strict=True)))

    def to_arrays(self) -> dict[str, Any]:
        named = {"inputs": np.array(self.inputs), "scaling": self.scaling}
        return named | {f"weights{number:02}": part for number, part in enumerate(self.weights)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Ranker":
        weights = tuple(arrays[name] for name in sorted(arrays) if name.startswith("weights"))
        return cls(tuple(arrays["inputs"].tolist()), arrays["scaling"], weights)

    def _run(self, weights: Weights, lists: Lists, xp: ModuleType) -> Logits:
        """`xp` is NumPy, or Autograd's copy of it."""
        listed, down = lists.listed[..., None].astype(np.float32), lists.links
        up = down.transpose(0, 2, 1)

        def layer(values: Floats, number: int) -> Floats:
            flat = xp.reshape(values, (-1, values.shape[-1])) @ weights[2 * number] + weights[2 * number + 1]
            return xp.reshape(flat, (*values.shape[:-1], -1))

        def active(values: Floats) -> Floats:
            return values * (values > 0)

        own = active(layer((lists.features - self.scaling[0]) / self.scaling[1], 0))
        votes, messages = (xp.tanh(layer(own, number) / 6) * 6 for number in (1, 2))
        # Each head shares one vote out among the list, and a concept gathers those of its relatives.
        votes = xp.exp(votes) * listed
        votes = votes / (xp.sum(votes, axis=1, keepdims=True) + np.float32(1e-9))
        of_children = up @ votes
        gathered = xp.concatenate([of_children, up @ of_children, down @ votes, down @ of_children], axis=2)
        messages = messages * listed
        passed = [
            xp.log(gathered * 100 + 1),
            xp.log(up @ xp.exp(messages) + 1),
            up / (up.sum(axis=2, keepdims=True) + 1) @ messages,
            down / down.sum(axis=2, keepdims=True).clip(1) @ messages,
            xp.sum(votes * messages, axis=1, keepdims=True) * listed,
        ]
        judged = active(layer(xp.concatenate([own, *passed], axis=2), 3))
        none = xp.sum(xp.mean(votes, axis=2) * xp.sum(layer(judged, 5), axis=2), axis=1)
        return Logits(layer(judged, 4) * listed + _UNLISTED * (1 - listed), none)
