"""Array types, and the Numba decorator that every compiled loop uses."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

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
