"""The Python functions that SQL can call: kb_score, kb_inputs and kb_combine, which take Arrow arrays."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from kbuild.query.combinations import Combination, find_combination, registered
from kbuild.runtime.errors import KbuildError
from kbuild.store.connections import Connection
from kbuild.store.hybrid import inputs_of
from kbuild.store.recipe import Recipe


class Udfs:
    """DuckDB calls these from its own threads in the midst of a query, so they read through a cursor."""

    def __init__(self, cursor: Connection) -> None:
        self.cursor = cursor
        self.lock = threading.Lock()
        self.models: dict[str, Combination] = {}
        self.evidence: Any = None

    def score(self, term_a: Any, term_b: Any, measures: Any) -> Any:
        import numpy as np
        import pyarrow as pa

        from kbuild.query.scoring import score_pairs

        scores = np.zeros(len(measures))
        for measure, rows in groups(measures):
            a, b = term_a.take(rows).to_pylist(), term_b.take(rows).to_pylist()
            with self.lock:
                scores[rows] = score_pairs(self.cursor, a, b, [measure]).scores[measure]
        return pa.array(scores)

    def inputs(self, term_a: Any, term_b: Any) -> Any:
        import numpy as np
        import pyarrow as pa

        from kbuild.query.inspection import StoredEvidence

        with self.lock:
            self.evidence = self.evidence or StoredEvidence(self.cursor)
            inputs = self.evidence.inputs(term_a.to_pylist(), term_b.to_pylist())
        bounds = np.arange(0, inputs.size + 1, inputs.shape[1], dtype=np.int32)
        return pa.ListArray.from_arrays(bounds, inputs.astype(np.float64).ravel())

    def input_names(self) -> list[str]:
        from kbuild.store.learned_model import stored_model

        with self.lock:
            return stored_model(self.cursor).inputs

    def combine(self, models: Any, scores: Any) -> Any:
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc

        combined = np.zeros(len(models))
        for model, rows in groups(models):
            lists = scores.take(rows)
            if len(pc.unique(pc.list_value_length(lists))) > 1:
                raise KbuildError(f"the lists of scores for {model} differ in length; use score_lists()")
            matrix = pc.list_flatten(lists).to_numpy(zero_copy_only=False).reshape(len(rows), -1)
            with self.lock:
                if model in registered or model not in self.models:
                    self.models[model] = find_combination(self.cursor, model)
                combined[rows] = self.models[model](matrix.copy())
        return pa.array(combined)


def groups(names: Any) -> Iterator[tuple[str, Any]]:
    """Each distinct name, and the rows that have it."""
    import pyarrow.compute as pc

    for name in names.unique():
        yield name.as_py(), pc.indices_nonzero(pc.equal(names, name)).to_numpy()


@contextmanager
def udfs_registered(con: Connection, cursor: Connection | None = None) -> Iterator[None]:
    udfs = Udfs(cursor or con.cursor())
    signatures: dict[str, Any] = {
        "kb_score": (udfs.score, ["VARCHAR", "VARCHAR", "VARCHAR"], "DOUBLE"),
        "kb_inputs": (udfs.inputs, ["VARCHAR", "VARCHAR"], "DOUBLE[]"),
        "kb_input_names": (udfs.input_names, [], "VARCHAR[]"),
        "kb_combine": (udfs.combine, ["VARCHAR", "DOUBLE[]"], "DOUBLE"),
    }
    for name, (function, arguments, result) in signatures.items():
        con.create_function(name, function, arguments, result, type="arrow" if arguments else "native")  # type: ignore[call-overload]
    try:
        yield
    except duckdb.InvalidInputException as error:
        raise unwrapped(error) from None
    finally:
        udfs.cursor.close()
        for name in signatures:
            with suppress(duckdb.Error):
                con.remove_function(name)


def unwrapped(error: duckdb.Error) -> Exception:
    """The KbuildError that a UDF raised, which DuckDB hands on as text."""
    found = re.search(r"KbuildError: (.*)", str(error))
    return KbuildError(found[1]) if found else error


def combine_by_udf(con: Connection, recipe: Recipe) -> None:
    """Add the hybrid's rows by a model or a user's combination, through `kb_combine`."""
    with udfs_registered(con):
        con.execute(
            """
            INSERT INTO similarity
            SELECT term_a, term_b, 'hybrid', score
            FROM (SELECT *, kb_combine($model, scores) AS score FROM score_lists($measures, scale := $scale))
            WHERE score::FLOAT > 0 ORDER BY term_a, term_b
            """,
            {"model": recipe.method, "measures": inputs_of(con, recipe), "scale": recipe.scale},
        )
