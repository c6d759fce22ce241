"""A small neural network over pairs, whose answers for (a, b) and (b, a) agree by construction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from kbuild.model.optimiser import Weights, minimise
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.progress import Progress

# Takes the network's outputs for a batch.
Loss = Callable[[Floats], Floats]
_BOTH_WAYS = np.array([1, -1], np.float32)[:, None, None]


def mirror(name: str) -> str:
    """What an input or output of the pair (a, b) is called for (b, a)."""
    for own, other in (("_ab", "_ba"), ("_ba", "_ab")):
        if name.endswith(own):
            return name.removesuffix(own) + other
    return name


def mirrored(names: Sequence[str]) -> Ints:
    places = {name: place for place, name in enumerate(names)}
    return np.array([places[mirror(name)] for name in names])


def in_order(names: Sequence[str]) -> list[str]:
    """As a network wants its inputs: the symmetric ones, those for (a, b), and their mirror images."""
    forward = [name for name in names if name.endswith("_ab")]
    return [*(name for name in names if mirror(name) == name), *forward, *map(mirror, forward)]


@dataclass(frozen=True)
class Network:
    """ReLU layers. It runs on a pair and on its mirror image, and averages the two."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # Inputs are shifted by the first row and divided by the second.
    scaling: Floats
    # Each layer's weights, and then its biases.
    weights: tuple[Floats, ...]

    @classmethod
    def start(
        cls, inputs: Sequence[str], outputs: Sequence[str], sample: Floats, widths: Sequence[int]
    ) -> "Network":
        """An untrained network that answers 0, scaled to a sample of its inputs, which are `in_order`."""
        assert list(inputs) == in_order(inputs)
        both = np.vstack([sample, sample[:, mirrored(inputs)]])
        # Rare signs would be blown up by their small deviation.
        scaling = np.array([both.mean(axis=0), np.maximum(both.std(axis=0), 0.15)], np.float32)
        random, weights = np.random.default_rng(0), []
        for before, after in pairwise([len(inputs), *widths, len(outputs)]):
            weights += [random.standard_normal((before, after), np.float32) / np.float32((2 * before) ** 0.5)]
            weights += [np.zeros(after, np.float32)]
        weights[-2][:] = 0
        return cls(tuple(inputs), tuple(outputs), scaling, tuple(weights))

    def __call__(self, features: Floats) -> Floats:
        return self._run(self.weights, features)

    def fit(
        self,
        draw: Callable[[np.random.Generator], tuple[Floats, Loss]],
        steps: int,
        rate: float,
        decay: float,
        dropout: float = 0.0,
        progress: Progress | None = None,
    ) -> "Network":
        """A copy trained on one drawn batch a step."""
        random = np.random.default_rng(0)

        def loss(weights: Weights) -> Floats:
            features, loss_of = draw(random)
            chances = random.random((len(features), len(self.weights[1])), np.float32)
            return loss_of(self._run(weights, features, (chances >= dropout) / np.float32(1 - dropout)))

        return replace(self, weights=minimise(loss, self.weights, steps, rate, decay, progress))

    def to_arrays(self) -> dict[str, np.ndarray]:
        named = {"inputs": np.array(self.inputs), "outputs": np.array(self.outputs), "scaling": self.scaling}
        return named | {f"weights{number}": part for number, part in enumerate(self.weights)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Network":
        weights = tuple(arrays[name] for name in sorted(arrays) if name.startswith("weights"))
        names = (tuple(arrays[part].tolist()) for part in ("inputs", "outputs"))
        return cls(next(names), next(names), arrays["scaling"], weights)

    @cached_property
    def _bounds(self) -> tuple[int, int]:
        """Where the inputs for (a, b) start, and those for (b, a)."""
        directed = sum(name.endswith("_ab") for name in self.inputs)
        return len(self.inputs) - 2 * directed, len(self.inputs) - directed

    def _run(self, weights: Weights, features: Floats, kept: Floats | None = None) -> Floats:
        """Only operators touch the weights, so that Autograd can follow them."""
        forward, backward = self._bounds
        values = (features - self.scaling[0]) / self.scaling[1]
        # Mirroring keeps the sums of the two sides and turns their differences, so one product serves both.
        differences = values[:, forward:backward] - values[:, backward:]
        values[:, forward:backward] += values[:, backward:]
        units = values[:, :backward] @ weights[0][:backward] + weights[1]
        units = (units + _BOTH_WAYS * (differences @ weights[0][backward:])).reshape(-1, len(weights[1]))
        for layer in range(2, len(weights), 2):
            active = units > 0
            if kept is not None and layer == 2:
                active = (active.reshape(2, *kept.shape) * kept).reshape(active.shape)
            units = (units * active) @ weights[layer] + weights[layer + 1]
        turning = np.eye(len(self.outputs), dtype=np.float32)[mirrored(self.outputs)]
        return (units[: len(features)] + units[len(features) :] @ turning) / 2


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def sigmoid(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2
