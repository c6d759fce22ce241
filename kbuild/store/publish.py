"""Putting a finished build into its file, in one transaction."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbuild.errors import KbuildError
from kbuild.progress import Progress
from kbuild.relation_types import TYPES
from kbuild.store.connections import Connection, connect_checked
from kbuild.store.create import check_folder, writing
from kbuild.store.hybrid import adopt_hybrid, combine_in_sql
from kbuild.store.loading import append
from kbuild.store.macros import install_macros
from kbuild.store.recipe import Recipe, read_recipe
from kbuild.store.tables import metadata
from kbuild.store.thesaurus_links import accept_links


@dataclass
class MeasureRow:
    measure: str
    family: str
    parameters: str = "{}"
    scale: str | None = None
    coverage: float | None = None
    mean: float | None = None
    deviation: float | None = None
    skipped: str | None = None


@dataclass
class PairBlock:
    """Some of the pairs in scope, as positions in the terms. A `type` is a position in TYPES, or -1."""

    a: NDArray[Any]
    b: NDArray[Any]
    scores: Mapping[str, NDArray[Any]]
    type: NDArray[Any] | None = None
    confidence: NDArray[Any] | None = None
    extra: Mapping[str, pa.Table] = field(default_factory=dict)


@dataclass
class Publication:
    """`build` is read after the last block, so it may record how long the blocks took."""

    terms: pa.Table
    measures: Sequence[MeasureRow]
    known: Mapping[str, NDArray[np.bool_]]
    blocks: Iterable[PairBlock]
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    build: Mapping[str, Any] = field(default_factory=dict)
    recipe: Recipe = field(default_factory=Recipe)
    # The links of a thesaurus given as the term list.
    links: pa.Table | None = None


@dataclass
class Previous:
    build: dict[str, Any]
    recipe: Recipe | None
    imported: list[str]


def read_previous(path: Path) -> Previous | None:
    """What the last build left. It refuses, before any work is done, a path that cannot be published to."""
    if not path.exists():
        check_folder(path)
        return None
    with closing(connect_checked(path)) as con:
        rows = con.execute("SELECT key, value FROM build").fetchall()
        return Previous({key: json.loads(value) for key, value in rows}, read_recipe(con), imported(con))


def imported(con: Connection) -> list[str]:
    return [
        name for (name,) in con.execute("SELECT measure FROM measure WHERE family = 'imported'").fetchall()
    ]


def publish(path: Path, publication: Publication, progress: Progress | None = None) -> None:
    """Replace the last build. Kept tables, imported measures and users' own tables and views stay."""
    progress = progress or Progress()
    terms = publication.terms["term"].combine_chunks()
    with writing(path) as con:
        kept_measures = imported(con)
        if clashes := {row.measure for row in publication.measures} & set(kept_measures):
            raise KbuildError(
                f"{path} has an imported measure named {min(clashes)}; leave it out of --measures"
            )
        clear(con, kept_measures)
        append(con, "term", publication.terms)
        append(con, "measure", pa.Table.from_pylist([asdict(row) for row in publication.measures]))
        append(con, "known", known_rows(terms, publication.known))
        load_blocks(con, terms, publication.blocks)
        for name, rows in publication.tables.items():
            append(con, name, rows)
        accept_links(con, publication.links)
        if kept_measures:
            restore_imported_scope(con)
        for _ in progress.track([None], "Choosing neighbours", 1):
            if publication.recipe.method != "learned":
                combine_in_sql(con, publication.recipe)
            adopt_hybrid(con, publication.recipe)
        record = [{"key": key, "value": json.dumps(value)} for key, value in publication.build.items()]
        append(con, "build", pa.Table.from_pylist(record))


def clear(con: Connection, kept_measures: list[str]) -> None:
    install_macros(con)
    if kept_measures:
        con.execute(
            """
            CREATE TEMP TABLE imported_pair AS
            SELECT term_a, term_b FROM pair WHERE imported
            UNION SELECT term_a, term_b FROM similarity WHERE list_contains(?, measure)
            """,
            [kept_measures],
        )
    for name, table in metadata.tables.items():
        if kept_measures and name in ("measure", "known", "similarity", "evaluation", "evaluation_curve"):
            con.execute(f"DELETE FROM {name} WHERE NOT list_contains(?, measure)", [kept_measures])
        elif not table.info.get("kept"):
            con.execute(f'DELETE FROM "{name}"')


def restore_imported_scope(con: Connection) -> None:
    con.execute(
        """
        INSERT INTO pair (term_a, term_b, imported)
        SELECT term_a, term_b, true FROM imported_pair ANTI JOIN pair USING (term_a, term_b) ORDER BY ALL;
        INSERT INTO term (term) SELECT term_a FROM imported_pair EXCEPT SELECT term FROM term ORDER BY ALL;
        """
    )


def coded(positions: NDArray[Any], names: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(pa.array(positions, mask=positions < 0), names, safe=False)


def known_rows(terms: pa.Array, known: Mapping[str, NDArray[np.bool_]]) -> pa.Table:
    measure, term = np.nonzero(np.reshape(list(known.values()), (len(known), len(terms))))
    return pa.table({"term": coded(term, terms), "measure": coded(measure, pa.array(known, pa.string()))})


def load_blocks(con: Connection, terms: pa.Array, blocks: Iterable[PairBlock]) -> None:
    for block in blocks:
        pairs = {"term_a": coded(block.a, terms), "term_b": coded(block.b, terms)}
        if block.type is not None:
            pairs |= {"type": coded(block.type, pa.array(TYPES)), "confidence": block.confidence}
        append(con, "pair", pa.table(pairs))
        scores = np.stack(list(block.scores.values()))
        measure, row = np.nonzero(scores > 0)
        rows = {
            "term_a": coded(block.a[row], terms),
            "term_b": coded(block.b[row], terms),
            "measure": coded(measure, pa.array(list(block.scores))),
            "score": scores[measure, row],
        }
        append(con, "similarity", pa.table(rows))
        for name, extra in block.extra.items():
            append(con, name, extra)
