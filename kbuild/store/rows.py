"""Rows without Arrow, for commands that must start at once."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from kbuild.store.connections import Connection


class Rows(NamedTuple):
    columns: Sequence[str]
    values: Iterable[Sequence[Any]]


def rows_of(result: Connection) -> Rows:
    """The rows of the statement just run, fetched as they are needed."""
    columns = [column[0] for column in result.description or ()]
    return Rows(columns, (row for batch in iter(lambda: result.fetchmany(10_000), []) for row in batch))
