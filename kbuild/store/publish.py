"""Putting a finished build into a new file, which takes the old one's place in one step."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbuild.model.relation_types import TYPES
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.progress import Progress
from kbuild.store.access import prepare_to_write, release
from kbuild.store.carrying import carry_over, read_legacy
from kbuild.store.concepts import add_translations, last_holders
from kbuild.store.connections import Connection, lock_wait, writer
from kbuild.store.copying import attaching, copy_database
from kbuild.store.drafts import creating, drafting, filling, superseding
from kbuild.store.hybrid import adopt_hybrid, combine_in_sql
from kbuild.store.importing import extend_scope
from kbuild.store.loading import append
from kbuild.store.previous import Choice, imported_measures, read_choice
from kbuild.store.recipe import Recipe
from kbuild.store.tables import metadata
from kbuild.thesaurus.decisions import ACCEPTED
from kbuild.thesaurus.identifiers import Holder

PAIRS_AT_ONCE = 100_000
# DuckDB compresses on all cores only when one statement brings many rows.
ROWS_AT_ONCE = 5_000_000


# Their rows of imported measures outlive a rebuild.
BY_MEASURE = ("measure", "known", "similarity", "evaluation", "evaluation_curve")


class Overtaken(Exception):
    """`combine` or `train` has changed the hybrid since the build began."""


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
    direct: NDArray[Any] | None = None
    extra: Mapping[str, pa.Table] = field(default_factory=dict)


@dataclass
class Publication:
    terms: pa.Table
    measures: Sequence[MeasureRow]
    known: Mapping[str, NDArray[np.bool_]]
    blocks: Iterable[PairBlock]
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    build: Mapping[str, Any] = field(default_factory=dict)
    recipe: Recipe = field(default_factory=Recipe)
    # What the file held when the build was planned. If it holds another by now, the build is `Overtaken`.
    planned_on: Choice | None = None
    # What is left to do once the concepts are made.
    complete: Callable[[Connection], None] | None = None


def publish(path: Path, publication: Publication, progress: Progress | None = None) -> None:
    """Replace the last build. Kept tables, imported measures and users' own tables and views stay.

    They are copied to a new file, as rows that were only deleted would stay in the old one's free blocks.
    """
    progress = progress or Progress()
    if not path.exists():
        with creating(path) as con:
            load(con, publication)
            finish(con, publication, [], progress)
        return
    prepare_to_write(path)
    with writer(path):
        pass  # It waits for other programs to close the file, or they would go on reading the old one.
    with drafting(path, lock_wait()) as draft, superseding(path, draft, attaching(draft)) as old:
        if publication.planned_on not in (None, read_choice(old)):
            raise Overtaken
        imported = imported_measures(old)
        if clashes := {row.measure for row in publication.measures} & set(imported):
            raise KbuildError(
                f"{path} has an imported measure named {min(clashes)}; leave it out of --measures"
            )
        legacy, last = read_legacy(old), last_holders(old)
        limit_memory(old)
        copy_database(old, partial(kept_rows, bool(imported)))
        with filling(draft) as con:
            load(con, publication)
            finish(con, publication, carry_over(con, legacy, last), progress)
    release(path)


def kept_rows(has_imported: bool, schema: str, table: str) -> str | None:
    if schema != "main" or table not in metadata.tables:
        return ""
    if table in BY_MEASURE and has_imported:
        return "SELECT * WHERE measure IN (SELECT measure FROM kb.measure WHERE family = 'imported')"
    if table == "model":
        # These models are their measures' evidence, and come back with them.
        return "SELECT * WHERE kind <> 'svm'"
    return "" if metadata.tables[table].info.get("kept") else None


def load(con: Connection, publication: Publication) -> None:
    terms = publication.terms["term"].combine_chunks()
    limit_memory(con)
    append(con, "term", publication.terms)
    append(con, "measure", pa.Table.from_pylist([asdict(row) for row in publication.measures]))
    append(con, "known", known_rows(terms, publication.known))
    load_blocks(con, terms, publication.blocks)
    for name, rows in publication.tables.items():
        append(con, name, rows)
    add_translations(con)


def finish(con: Connection, publication: Publication, last: list[Holder], progress: Progress) -> None:
    if imported_measures(con):
        extend_scope(con)
    for recipe in progress.track([publication.recipe], "Choosing neighbours", 1):
        # The learned method's scores came with the blocks.
        if recipe.method != "learned":
            combine_in_sql(con, recipe)
        rulings = adopt_hybrid(con, recipe, last)
    if publication.complete:
        publication.complete(con)
    if waiting := [
        each for each in rulings.index.decisions if each.verdict == ACCEPTED and rulings.obstacle(each)
    ]:
        first = waiting[0]
        others = (
            f" and {len(waiting) - 1:,} more accepted pairs wait"
            if len(waiting) > 1
            else " is accepted, but waits"
        )
        progress.note(f"{first.term_a} / {first.term_b}{others}: {rulings.obstacle(first)}.")
    record = [{"key": key, "value": json.dumps(value)} for key, value in publication.build.items()]
    append(con, "build", pa.Table.from_pylist(record))


def limit_memory(con: Connection) -> None:
    """Left alone, DuckDB keeps all that it has written in memory, beside the build's own arrays."""
    (threads,) = con.execute("SELECT current_setting('threads')").fetchall()[0]
    con.execute(f"SET memory_limit = '{max(2000, 250 * threads)}MB'")


def coded(positions: NDArray[Any], names: pa.Array) -> pa.DictionaryArray:
    missing = positions < 0 if positions.min(initial=0) < 0 else None
    return pa.DictionaryArray.from_arrays(positions, names, mask=missing, safe=False)


def known_rows(terms: pa.Array, known: Mapping[str, NDArray[np.bool_]]) -> pa.Table:
    measure, term = np.nonzero(np.reshape(list(known.values()), (len(known), len(terms))))
    return pa.table({"term": coded(term, terms), "measure": coded(measure, pa.array(known, pa.string()))})


def load_blocks(con: Connection, terms: pa.Array, blocks: Iterable[PairBlock]) -> None:
    waiting: defaultdict[str, list[pa.Table]] = defaultdict(list)

    def flush() -> None:
        for name, parts in waiting.items():
            append(con, name, pa.concat_tables(parts))
        waiting.clear()

    for block in blocks:
        for start in range(0, len(block.a), PAIRS_AT_ONCE):
            part = slice(start, start + PAIRS_AT_ONCE)
            waiting["pair"].append(pair_rows(terms, block, part))
            waiting["similarity"].append(similarity_rows(terms, block, part))
            if sum(map(len, waiting["similarity"])) >= ROWS_AT_ONCE:
                flush()
        for name, rows in block.extra.items():
            waiting[name].append(rows)
    flush()


def pair_rows(terms: pa.Array, block: PairBlock, part: slice) -> pa.Table:
    columns = {"term_a": coded(block.a[part], terms), "term_b": coded(block.b[part], terms)}
    if block.type is not None and block.confidence is not None:
        columns["type"] = coded(block.type[part], pa.array(TYPES))
        columns["confidence"] = pa.array(block.confidence[part], mask=block.type[part] < 0)
    if block.direct is not None:
        columns["direct"] = pa.array(block.direct[part], from_pandas=True)
    return pa.table(columns)


def similarity_rows(terms: pa.Array, block: PairBlock, part: slice) -> pa.Table:
    """A pair's scores lie together: the repeats compress fastest, and a look-up skips most of the table."""
    scores = np.stack([column[part] for column in block.scores.values()], axis=1)
    positive = scores > 0
    counts = positive.sum(axis=1)
    measures = np.broadcast_to(np.arange(scores.shape[1], dtype=np.int16), scores.shape)
    columns = {
        "term_a": coded(np.repeat(block.a[part], counts), terms),
        "term_b": coded(np.repeat(block.b[part], counts), terms),
        "measure": coded(measures[positive], pa.array(list(block.scores))),
        "score": scores[positive],
    }
    return pa.table(columns)
