"""Learns a typed gold file's own labels, from the evidence and from the terms' vectors.

It takes nothing from the shipped networks, so its figure on a test split is free of what they saw.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from kbuild.model.evidence import Evidence, matrix
from kbuild.model.labels import TYPE_NAMES, type_of
from kbuild.model.network import Network, in_order, mirror, softmax
from kbuild.model.relation_types import INVERSE
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.progress import Progress

WIDTHS = (256, 64)
EPOCHS = 12
BATCH = 128
RATE, DECAY, DROPOUT = 1e-3, 1e-3, 0.3


def train_labeller(evidence: Evidence, labels: Sequence[str], turned: Bools, progress: Progress) -> Network:
    """A row of the evidence for each label. A `turned` row has the label's terms the other way round."""
    from kbuild.model.objectives import Labelling, Part, batches

    sided = [_sided(label) for label in labels]
    outputs = sorted({*sided, *map(mirror, sided)})
    features = _features(evidence)
    inputs = in_order(list(features))
    table = np.ascontiguousarray(matrix(features, inputs, len(evidence)))
    facing = np.where(turned, [*map(mirror, sided)], sided)
    objective = Labelling(np.arange(len(table)), facing[:, None] == np.array(outputs))

    def view(rows: Ints, _: np.random.Generator) -> tuple[Floats, Floats]:
        return table[rows], np.zeros(1, np.float32)

    start = Network.start(inputs, ["closeness", *outputs], table[:5000], WIDTHS)
    steps = max(EPOCHS * len(table) // BATCH, 300)
    return start.fit(
        batches([Part(objective, view, BATCH, 1)]), steps, RATE, DECAY, DROPOUT, progress=progress
    )


def label_probabilities(labeller: Network, evidence: Evidence) -> Floats:
    return softmax(labeller(matrix(_features(evidence), labeller.inputs, len(evidence)))[:, 1:])


def type_probabilities(labeller: Network, chances: Floats) -> Floats:
    """The labels' probabilities, summed by the type that each stands for. The last is "unrelated"."""
    outputs = labeller.outputs[1:]
    types = [type_of(name.rpartition("_")[0]) for name in outputs]
    types = [
        INVERSE[kind] if name.endswith("_ba") else kind for kind, name in zip(types, outputs, strict=True)
    ]
    return chances @ (np.array(types)[:, None] == TYPE_NAMES).astype(np.float32)


def knows_labels(labeller: Network, labels: Iterable[str]) -> bool:
    return {name.rpartition("_")[0] for name in labeller.outputs} >= set(labels)


def likeliest_labels(labeller: Network, evidence: Evidence, turned: Bools) -> list[str]:
    """Among the labels as the file writes them, which have no reversed forms."""
    outputs, chances = labeller.outputs[1:], label_probabilities(labeller, evidence)
    own = [name for name in outputs if not name.endswith("_ba")]
    forward, backward = (chances[:, [outputs.index(turn(name)) for name in own]] for turn in (str, mirror))
    return [
        own[place].rpartition("_")[0] for place in np.where(turned[:, None], backward, forward).argmax(axis=1)
    ]


def _sided(label: str) -> str:
    is_symmetric = type_of(label) in ("synonym", "cohyponym", "antonym", "unrelated")
    return f"{label}_both" if is_symmetric else f"{label}_ab"


def _features(evidence: Evidence) -> dict[str, Floats]:
    features = evidence.features()
    for name, vectors in evidence.term_features.items():
        if vectors.ndim == 2:
            # At this length a dimension varies about as much as a score does.
            a, b = (vectors[side].T.astype(np.float32) * 3 for side in (evidence.a, evidence.b))
            for dimension, (own, other) in enumerate(zip(a, b, strict=True)):
                stem = f"{name}{dimension}"
                features |= {f"{stem}_ab": own, f"{stem}_ba": other, f"{stem}_both": 4 * own * other}
    return features
