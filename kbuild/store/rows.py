"""Rows without Arrow, for commands that must start at once."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from kbuild.store.connections import Connection


class Rows(NamedTuple):
    columns: Sequence[str]
    values: Iterable[Sequence[Any]]


def rows_of(result: Connection) -> Rows:
    """The rows of the statement just run."""
    columns = result.description or ()
    if any("WITH TIME ZONE" in str(column[1]) for column in columns):
        # DuckDB cannot make Python values of these without pytz.
        table = result.to_arrow_table()
        return Rows(table.column_names, list(zip(*(c.to_pylist() for c in table.columns), strict=True)))
    return Rows([column[0] for column in columns], result.fetchall())
