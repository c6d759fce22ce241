"""All that the measures have to say about some pairs of terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kbuild.runtime.arrays import Bools, Floats, Ints, pair_codes

# Raise this when features are added, renamed or redefined. Stored evidence and models carry it.
FEATURES_VERSION = 2


@dataclass(frozen=True)
class Evidence:
    """Pair and term features are named "measure.name", and held at half precision."""

    # By term.
    terms: Sequence[str]
    known: dict[str, Bools]
    term_features: dict[str, Floats]
    # By pair, each listed once, with a <= b, in order.
    a: Ints
    b: Ints
    scores: dict[str, Floats]
    pair_features: dict[str, Floats]
    # Whether a measure put the pair forward, rather than the user.
    proposed: Bools

    def __len__(self) -> int:
        return len(self.a)

    def find(self, a: Ints, b: Ints) -> Ints:
        """The row of each pair, in either order, or -1."""
        listed, wanted = np.append(pair_codes(self.a, self.b), 1 << 62), pair_codes(a, b)
        rows = np.searchsorted(listed, wanted)
        return np.where(listed[rows] == wanted, rows, -1)

    def take(self, rows: Ints | Bools | slice) -> "Evidence":
        scores = {name: values[rows] for name, values in self.scores.items()}
        pair_features = {name: values[rows] for name, values in self.pair_features.items()}
        return replace(
            self,
            a=self.a[rows],
            b=self.b[rows],
            scores=scores,
            pair_features=pair_features,
            proposed=self.proposed[rows],
        )

    def blocks(self, size: int) -> list["Evidence"]:
        """Runs of the pairs, without what is by term, so that a worker is sent that only once."""
        bare = replace(self, terms=(), known={}, term_features={})
        return [bare.take(slice(start, start + size)) for start in range(0, max(len(self), 1), size)]

    def about(self, other: "Evidence") -> "Evidence":
        """These pairs, with what the other has by term."""
        return replace(self, terms=other.terms, known=other.known, term_features=other.term_features)

    def features(self) -> dict[str, Floats]:
        """A network's inputs by name. Not knowing a term is told apart from scoring 0."""
        features = dict(self.pair_features)
        for measure, scores in self.scores.items():
            knows_a, knows_b = self.known[measure][self.a], self.known[measure][self.b]
            features |= score_features(measure, scores, knows_a & knows_b, ~knows_a & ~knows_b)
        if "word_vectors" in self.scores:
            # The shipped model has never met the user's vectors. They stand in where the corpus has none.
            gap = features["word_vectors.knows_both"] > features.get("ppmi_svd.knows_both", 0)
            for name, blank in score_features("", *np.array([[0], [0], [1]], np.float32)).items():
                own = features.get(f"ppmi_svd{name}", blank)
                features[f"ppmi_svd{name}"] = np.where(gap, features[f"word_vectors{name}"], own)
        for name, values in self.term_features.items():
            if values.ndim == 1:
                features[f"{name}_ab"], features[f"{name}_ba"] = values[self.a], values[self.b]
        return features


def score_features(measure: str, scores: Floats, both: np.ndarray, neither: np.ndarray) -> dict[str, Floats]:
    # Rounded as the file keeps them, so that a pair scores the same then and later.
    scores = scores.astype(np.float16).astype(np.float32)
    return {
        f"{measure}.score": scores,
        f"{measure}.root": np.sqrt(scores),
        f"{measure}.knows_both": both.astype(np.float32),
        f"{measure}.knows_neither": neither.astype(np.float32),
    }


def matrix(features: Mapping[str, Floats], names: Sequence[str], size: int) -> Floats:
    """The named features as columns. Those of a measure that did not run are as if it knew no term."""
    columns = np.empty((len(names), size), np.float32)
    for column, name in zip(columns, names, strict=True):
        column[:] = features.get(name, name.endswith(".knows_neither"))
    return columns.T
