"""The table `learned_evidence`: a build's evidence, packed by column and read back whole or by pair."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from itertools import chain

import numpy as np
import pyarrow as pa

from kbuild.model.evidence import FEATURES_VERSION, Evidence
from kbuild.model.graph import Neighbourhood
from kbuild.runtime.arrays import Ints, pair_codes
from kbuild.runtime.errors import KbuildError
from kbuild.store.connections import Connection

_ROWS_A_PART = 16_384
_AROUND = [part.name for part in fields(Neighbourhood) if part.name != "size"]
Columns = Mapping[str, np.ndarray]


def evidence_rows(evidence: Evidence, around: Neighbourhood) -> pa.Table:
    def group(name: str, columns: Columns, dimensions: int = 1) -> dict[str, np.ndarray]:
        return {f"{name}:{key}": values for key, values in columns.items() if values.ndim == dimensions}

    by_term = {"term": np.array(evidence.terms, object)}
    by_term |= group("known", evidence.known) | group("term", evidence.term_features)
    by_pair = {"a": evidence.a, "b": evidence.b, "proposed": evidence.proposed} | group(
        "pair", evidence.pair_features
    )
    by_pair |= {name: values.astype(np.float16) for name, values in group("scores", evidence.scores).items()}
    parts = chain(
        _parts("terms", by_term),
        _parts("vectors", group("term", evidence.term_features, 2)),
        _parts("neighbourhood", {name: getattr(around, name) for name in _AROUND}),
        _parts("pairs", by_pair, pair_codes(evidence.a, evidence.b)),
    )
    return pa.Table.from_pylist(list(parts))


def is_outdated(con: Connection) -> bool:
    """Whether an earlier release's model made the scores."""
    return bool(
        con.execute(
            "SELECT 1 FROM learned_evidence WHERE version <> ? LIMIT 1", [FEATURES_VERSION]
        ).fetchall()
    )


def read_terms(con: Connection, with_vectors: bool = False) -> Evidence:
    """All that is by term, and no pairs."""
    if is_outdated(con):
        raise KbuildError("the learned method's evidence is of another release; run `kbuild build` again")
    columns = _read(con, "terms")
    if not columns:
        raise KbuildError(
            "the learned method needs the default measures; run `kbuild build --measures default`"
        )
    columns |= _read(con, "vectors") if with_vectors else {}
    known, term_features, nothing = (
        _group("known", columns),
        _group("term", columns),
        np.zeros(0, np.int32),
    )
    return Evidence(
        columns["term"].tolist(), known, term_features, nothing, nothing, {}, {}, nothing.astype(bool)
    )


def read_pairs(con: Connection, by_term: Evidence, wanted: Ints | None = None) -> Evidence:
    """All pairs, or at least those in scope whose codes are wanted."""
    condition = "true"
    if wanted is not None:
        starts = con.execute("SELECT start FROM learned_evidence WHERE part = 'pairs'").fetchnumpy()["start"]
        starts = np.sort(starts)
        condition = f"start IN {np.unique(starts[np.searchsorted(starts, wanted, 'right') - 1]).tolist()}"
    columns = _read(con, "pairs", condition)
    scores, pair_features = _group("scores", columns), _group("pair", columns)
    return replace(
        by_term,
        a=columns["a"],
        b=columns["b"],
        scores=scores,
        pair_features=pair_features,
        proposed=columns["proposed"],
    )


def read_vectors(con: Connection) -> tuple[pa.Array, Columns]:
    """The terms, and by measure their embeddings. There are none if the build kept none that are of use."""
    vectors = {} if is_outdated(con) else _group("term", _read(con, "vectors"))
    terms = (
        _table(con, "terms")["term"].combine_chunks()
        if "embedding.vector" in vectors
        else pa.array([], pa.string())
    )
    return terms, {name.removesuffix(".vector"): values for name, values in vectors.items()}


def read_neighbourhood(con: Connection, size: int) -> Neighbourhood:
    return Neighbourhood(size, **_read(con, "neighbourhood"))


def read_all(con: Connection, with_vectors: bool) -> tuple[Evidence, Neighbourhood]:
    evidence = read_pairs(con, read_terms(con, with_vectors))
    return evidence, read_neighbourhood(con, len(evidence.terms))


def _parts(part: str, columns: Columns, keys: Ints | None = None) -> Iterator[dict[str, object]]:
    """Each part is filed under its first row's key."""
    table = pa.table({name: _column(values) for name, values in columns.items()})
    for start in range(0, max(len(table), 1), _ROWS_A_PART):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(
            sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
        ) as writer:
            writer.write_table(table.slice(start, _ROWS_A_PART))
        key = int(keys[start]) if keys is not None and start else start
        yield {"part": part, "start": key, "version": FEATURES_VERSION, "data": sink.getvalue().to_pybytes()}


def _column(values: np.ndarray) -> pa.Array:
    return (
        pa.array(values)
        if values.ndim == 1
        else pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    )


def _table(con: Connection, part: str, condition: str = "true") -> pa.Table:
    query = f"SELECT start, data FROM learned_evidence WHERE part = '{part}' AND {condition}"
    tables = [pa.ipc.open_stream(data).read_all() for _, data in sorted(con.execute(query).fetchall())]
    return pa.concat_tables(tables) if tables else pa.table({})


def _read(con: Connection, part: str, condition: str = "true") -> dict[str, np.ndarray]:
    table = _table(con, part, condition)
    return {name: _array(table[name].combine_chunks()) for name in table.column_names}


def _array(column: pa.Array) -> np.ndarray:
    if pa.types.is_fixed_size_list(column.type):
        return column.flatten().to_numpy().reshape(len(column), -1)
    return column.to_numpy(zero_copy_only=False)


def _group(name: str, columns: Columns) -> dict[str, np.ndarray]:
    return {key.partition(":")[2]: values for key, values in columns.items() if key.startswith(f"{name}:")}
