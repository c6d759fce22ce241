"""The SQL methods, applied to pairs other than the stored scope."""

from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbuild.store.connections import Connection
from kbuild.store.loading import given
from kbuild.store.macros import install_macros

Array = NDArray[Any]


class Workbench:
    """A knowledge base in memory whose scope is just the given pairs.

    It takes its means, deviations, bounds and weights from the real one, so a pair scores the same in both.
    """

    def __init__(
        self, source: Connection, term_a: Sequence[str], term_b: Sequence[str], scores: Mapping[str, Array]
    ) -> None:
        self.source = source
        self.con = duckdb.connect()
        self.has_bounds = False
        a, b = (pa.array(side).dictionary_encode().indices.to_numpy() for side in (term_a, term_b))
        _, first, self.rows = np.unique(a.astype(np.int64) << 32 | b, return_index=True, return_inverse=True)
        # A pair's term_b is its own number here, which puts results back in order.
        pairs = {"term_a": a[first], "term_b": np.arange(len(first))}
        matrix = np.stack([column[first] for column in scores.values()])
        measure, row = np.nonzero(matrix)
        names = pa.array(list(scores)).take(measure)
        similarity = {"term_a": a[first][row], "term_b": row, "measure": names, "score": matrix[measure, row]}
        self._store("pair", pa.table(pairs | {"imported": np.zeros(len(first), bool)}))
        self._store("similarity", pa.table(similarity))
        self._copy("measure")
        self._copy("logit_weight")
        install_macros(self.con)

    def _store(self, name: str, rows: pa.Table) -> None:
        with given(self.con, rows):
            self.con.execute(f"CREATE TABLE {name} AS FROM given")

    def _copy(self, name: str) -> None:
        self._store(name, self.source.execute(f"FROM {name}").to_arrow_table())

    def _run(self, column: str, macro: str, measures: Sequence[str], scale: str) -> pa.Array:
        if scale == "minmax" and not self.has_bounds:
            self.con.execute("DROP VIEW score_range")
            self._copy("score_range")
            self.has_bounds = True
        query = f"SELECT {column} FROM {macro}(?, scale := ?) ORDER BY term_b"
        return self.con.execute(query, [list(measures), scale]).to_arrow_table()[0].combine_chunks()

    def combine(self, method: str, measures: Sequence[str], scale: str) -> Array:
        return self._run("score::FLOAT", f"combine_{method}", measures, scale).to_numpy()[self.rows]

    def features(self, measures: Sequence[str], scale: str) -> Array:
        """The scaled scores, a row a pair and a column a measure."""
        lists = self._run("scores", "score_lists", measures, scale)
        return lists.flatten().to_numpy().reshape(-1, len(measures))[self.rows]
