"""All that the measures have to say about some pairs of terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kbuild.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Evidence:
    """Clues and traits are named "measure.name", and held at half precision."""

    # By term.
    terms: Sequence[str]
    known: dict[str, Bools]
    traits: dict[str, Floats]
    # By pair.
    a: Ints
    b: Ints
    scores: dict[str, Floats]
    clues: dict[str, Floats]
    # Whether a measure put the pair forward, rather than the user.
    proposed: Bools

    def __len__(self) -> int:
        return len(self.a)

    def take(self, rows: Ints | Bools | slice) -> "Evidence":
        scores = {name: values[rows] for name, values in self.scores.items()}
        clues = {name: values[rows] for name, values in self.clues.items()}
        return replace(
            self, a=self.a[rows], b=self.b[rows], scores=scores, clues=clues, proposed=self.proposed[rows]
        )

    def features(self) -> dict[str, Floats]:
        """A network's inputs by name. A measure that does not know both terms says so, apart from scoring 0."""
        features = dict(self.clues)
        for measure, scores in self.scores.items():
            knows_a, knows_b = self.known[measure][self.a], self.known[measure][self.b]
            features |= {
                f"{measure}.score": scores,
                f"{measure}.root": np.sqrt(scores),
                f"{measure}.knows_both": (knows_a & knows_b).astype(np.float32),
                f"{measure}.knows_neither": (~knows_a & ~knows_b).astype(np.float32),
            }
        for name, values in self.traits.items():
            if values.ndim == 1:
                features[f"{name}_ab"], features[f"{name}_ba"] = values[self.a], values[self.b]
        return features


def matrix(features: Mapping[str, Floats], names: Sequence[str], size: int) -> Floats:
    """The named features as columns. Those of a measure that did not run are as if it knew no term."""
    columns = np.empty((len(names), size), np.float32)
    for column, name in zip(columns, names, strict=True):
        column[:] = features.get(name, name.endswith(".knows_neither"))
    return columns.T
