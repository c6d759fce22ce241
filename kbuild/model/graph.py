"""What a pair's place among its terms' other neighbours says about it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from kbuild.runtime.arrays import Floats, Ints, places_in_runs

NEIGHBOURS = 16
# A term that is less likely than this to be something to another is not counted as that.
_FAINT = 0.01
# One that is this likely to be a synonym or parent is listed however far down it comes.
_LIKELY = 0.05
# How far down a term's list the yardsticks for a pair's closeness are taken.
_PLACES = (0, 1, 3, 7, 15)
_FAR = -4.0
_ROLES = ("synonym", "parent", "ancestor", "sibling")

# The ways from a to b over a third term: what that term is to a, and what b is to it.
_PATHS = (
    ("near", "near"), ("near", "parent"), ("near", "synonym"), ("synonym", "near"), ("synonym", "parent"),
    ("sibling", "parent"), ("parent", "parent"), ("parent", "near"), ("parent", "synonym"),
    ("ancestor", "child"), ("parent", "ancestor"),
)  # fmt: skip


@dataclass(frozen=True)
class Neighbourhood:
    """Each term's closest terms in one network's view. Rows are grouped by term, the closest first."""

    size: int
    a: Ints
    b: Ints
    closeness: Floats
    # How likely b is each of these to a. An ancestor is any broader concept, a parent too.
    synonym: Floats
    parent: Floats
    ancestor: Floats
    sibling: Floats

    @classmethod
    def of(cls, size: int, a: Ints, b: Ints, view: Mapping[str, Floats]) -> "Neighbourhood":
        """From pairs that are listed in one direction, with a network's `view` of them."""
        a, b = np.append(a, b), np.append(b, a)
        closeness, synonym, sibling = (np.tile(view[name], 2) for name in ("closeness", "synonym", "sibling"))
        parent, remote = (
            np.append(view[f"{name}_ab"], view[f"{name}_ba"]) for name in ("parent", "ancestor")
        )
        # One sort of one key is several times faster than a sort by two.
        order = np.argsort(a * 64.0 - closeness.clip(-30, 30), kind="stable")
        kept = order[(places_in_runs(a[order]) < NEIGHBOURS) | ((synonym + parent)[order] >= _LIKELY)]
        chances = (column[kept] for column in (synonym, parent, parent + remote, sibling))
        return cls(size, a[kept], b[kept], closeness[kept], *chances)

    def features(self, a: Ints, b: Ints, view: Mapping[str, Floats]) -> dict[str, Floats]:
        """For pairs of which the same network has this view."""
        out, closeness = self.outgoing, view["closeness"]
        features = {
            f"shared_{name}": overlap(out[name], out[name], a, b)
            for name in ("near", "synonym", "parent", "child")
        }
        # Where most terms have another name in the list, two that look alike are the likelier to be synonyms.
        features["synonymy"] = np.full(len(a), self._synonymy, np.float32)
        for first, second in _PATHS:
            features |= both_sides(f"{first}_{second}", out[first], self.incoming[second], a, b)
        for side, own in (("ab", a), ("ba", b)):
            yardsticks = self._yardsticks[own]
            # A pair's own entry in the list must not count as above it through rounding.
            above = np.sum(yardsticks > closeness[:, None] + 1e-3, axis=1)
            by_name = {
                "rank": np.log1p(above, dtype=np.float32),
                **{f"margin{place}": np.tanh((closeness - yardsticks[:, place]) / 2) for place in _PLACES},
                **{name: values[own] for name, values in self._roles.items()},
            }
            for role, chance in (("synonym", view["synonym"]), ("parent", view[f"parent_{side}"])):
                by_name[f"{role}_share"] = chance / (self._totals[role][own] + np.float32(_LIKELY))
                by_name[f"{role}_lead"] = chance / (self._roles[f"best_{role}"][own] + np.float32(_FAINT))
            features |= {f"{name}_{side}": values.clip(None, 8) for name, values in by_name.items()}
        return features

    @cached_property
    def outgoing(self) -> dict[str, sparse.csr_array]:
        """[a, b] for each thing that b can be to a."""
        values = {"near": 1 / (2 + places_in_runs(self.a)), **{role: getattr(self, role) for role in _ROLES}}
        values["sibling"] = values["sibling"] * values["near"] * 2
        matrices = {}
        for name, column in values.items():
            kept = column > _FAINT
            matrices[name] = sparse.csr_array(
                (column[kept], (self.a[kept], self.b[kept])), (self.size, self.size), np.float32
            )
        return matrices | {"child": matrices["parent"].T.tocsr()}

    @cached_property
    def incoming(self) -> dict[str, sparse.csr_array]:
        return {name: matrix.T.tocsr() for name, matrix in self.outgoing.items()}

    @cached_property
    def _yardsticks(self) -> Floats:
        yardsticks, places = np.full((self.size, NEIGHBOURS), _FAR, np.float32), places_in_runs(self.a)
        listed = places < NEIGHBOURS
        yardsticks[self.a[listed], places[listed]] = self.closeness[listed]
        return yardsticks

    @cached_property
    def _totals(self) -> dict[str, Floats]:
        totals = {name: matrix.sum(axis=1) for name, matrix in self.outgoing.items()}
        return totals | {
            "hub": self.incoming["near"].sum(axis=1),
            "descendant": self.incoming["ancestor"].sum(axis=1),
        }

    @cached_property
    def _roles(self) -> dict[str, Floats]:
        roles = {
            f"{name}s": np.log1p(total, dtype=np.float32)
            for name, total in self._totals.items()
            if name != "near"
        }
        return roles | {
            f"best_{name}": self.outgoing[name].max(axis=1).toarray().ravel()
            for name in ("synonym", "parent", "child")
        }

    @cached_property
    def _synonymy(self) -> float:
        return float(np.sqrt(self._roles["best_synonym"][np.unique(self.a)].mean()))


def overlap(left: sparse.csr_array, right: sparse.csr_array, a: Ints, b: Ints) -> Floats:
    """The inner product of left[a[i]] and right[b[i]] for each i, flattened by log(1 + 4x)."""
    from kbuild.measures.kernels import sparse_products  # Not above: `explain` should not load Numba.

    return np.log1p(4 * sparse_products(left, right, a, b))


def both_sides(
    name: str, left: sparse.csr_array, right: sparse.csr_array, a: Ints, b: Ints
) -> dict[str, Floats]:
    return {f"{name}_ab": overlap(left, right, a, b), f"{name}_ba": overlap(right, left, a, b)}
