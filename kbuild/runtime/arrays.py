"""Array types, and the Numba decorator that every compiled loop uses."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from kbuild.runtime.caseless import Spellings

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a loop once per installation. It releases the GIL, so threads share the work."""
    return _compile(function)


def compiled_sums(function: Function) -> Function:
    """As `compiled`, but sums may be reordered so that they run on vector units."""
    return _compile(function, fastmath={"reassoc", "contract"})


def _compile(function: Function, **settings: Any) -> Function:
    import numba  # Not above: commands that only need the types should start at once.

    return cast(Function, numba.njit(nogil=True, cache=True, **settings)(function))


def offsets(lengths: Ints) -> Ints:
    """Where each of consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def places_in_runs(groups: Ints) -> Ints:
    """Each item's place within its run of equal, sorted values."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def pair_codes(a: Ints, b: Ints) -> Ints:
    """One number for each unordered pair. They sort by the lower term."""
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)


def union(*parts: Ints) -> Ints:
    """The distinct values, in order. `np.unique` hashes them first, which takes ten times as long."""
    values = np.sort(np.concatenate(parts))
    return values[np.diff(values, prepend=values[:1] - 1) != 0]


def pairs_of(codes: Ints) -> tuple[Ints, Ints]:
    return (codes >> 32).astype(np.int32), (codes & 0xFFFFFFFF).astype(np.int32)


def locate(terms: Sequence[str], wanted: Sequence[str]) -> Ints:
    """The position of each wanted term: an exact match, else a caseless one, else -1."""
    return places_among(Spellings(terms), wanted)


def places_among(known: Spellings, wanted: Sequence[str]) -> Ints:
    return np.array(
        [-1 if term is None else known.places[term] for term in map(known.find, wanted)], np.int32
    )
