"""Trains the network that corrects the probabilities, on what the others said of unseen sources."""

from collections.abc import Sequence

import numpy as np

from kbuild.model.evidence import matrix
from kbuild.model.hybrid import IN_CONTEXT, OUTPUTS, opinions
from kbuild.model.network import Network, in_order
from kbuild.model.objectives import Labelling, Part, View, batches
from kbuild.model.thesaurus_objectives import hardness_of
from kbuild.runtime.arrays import Floats, Ints
from training.networks import Table

# Besides the outputs: what there is to go on, and whether the terms are everyday words.
_EVIDENCE = (
    "ngd_passages.knows_both",
    "wordnet_walk.knows_both",
    "wordnet_walk.speciality_ab",
    "wordnet_walk.speciality_ba",
)
STEPS, RATE, DECAY, WIDTHS = 700, 3e-3, 3e-4, (16,)


def train_calibration(
    seen: Sequence[tuple[Table, Sequence[Floats]]], withheld: Ints, steps: int = STEPS
) -> Network:
    """From builds, each with the outputs after the first network and after the second."""
    inputs = in_order([*opinions(np.zeros((1, len(OUTPUTS)), np.float32)), *_EVIDENCE, IN_CONTEXT])

    def view_of(table: Table, stages: Sequence[Floats]) -> View:
        def view(rows: Ints, random: np.random.Generator) -> tuple[Floats, Floats]:
            in_context = int(random.random() < 0.75)
            outputs = stages[in_context][rows]
            features = {name: table.values[rows, table.names.index(name)] for name in _EVIDENCE}
            return matrix(features | opinions(outputs) | {IN_CONTEXT: in_context}, inputs, len(rows)), outputs

        return view

    parts = [
        Part(lesson.objective, view_of(table, stages), 2 * lesson.count, lesson.weight, lesson.chance)
        for table, stages in seen
        for lesson in table.teacher.lessons(withheld, hardness_of(stages[1]))
        if isinstance(lesson.objective, Labelling)
    ]
    draw = batches(parts)
    network = Network.start(inputs, OUTPUTS, draw(np.random.default_rng(0))[0], WIDTHS)
    return network.fit(draw, steps, RATE, DECAY)
