"""A copy of the knowledge base to pass on, without the corpus's text or the names of the inputs."""

from contextlib import closing
from dataclasses import replace

from kbuild.export.base import Export, Format
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.wording import counted
from kbuild.store.access import Reader, release
from kbuild.store.connections import VERSION_TABLE, connect_sealed, write_errors
from kbuild.store.copying import attaching, copy_database
from kbuild.store.record import PRIVATE_KEYS
from kbuild.store.selection import Selection
from kbuild.store.tables import metadata


def write(export: Export, sentences: bool = False) -> str:
    if replace(export.selection, asked_confidence=None) != Selection():
        raise KbuildError("the duckdb format copies all relations; leave out the filters")
    if export.path.resolve().with_name(export.path.resolve().name + ".wal").exists():
        raise KbuildError(
            f"{export.path} is in use, or has unsaved changes in its .wal file; name another file"
        )
    copied = []

    def rows(schema: str, table: str) -> str | None:
        copied.append(table)
        if sentences or (schema, table) == ("main", VERSION_TABLE):
            return ""
        if schema == "main" and table in metadata.tables:
            return _public_rows(table)
        export.leave_out(table, "the rows of your own tables may hold sentences (--sentences copies them)")
        return None

    prepare = attaching(export.draft(export.path))
    try:
        with (
            closing(connect_sealed(Reader(export.source).file().file, prepare)) as con,
            write_errors(export.path),
        ):
            copy_database(con, rows)
    finally:
        # Closing that connection has ended this process's lock on the file.
        release(export.source)
        release(export.path)
    return f"{counted(len(copied), 'table')}, {'with' if sentences else 'without'} the corpus's text,"


def _public_rows(name: str) -> str | None:
    table = metadata.tables[name]
    if table.info.get("private"):
        return None
    columns = ", ".join(
        f"{'NULL' if column.nullable else repr('')} AS {column.name}"
        if column.info.get("private")
        else f'"{column.name}"'
        for column in table.columns
    )
    return f"SELECT {columns}" + (f" WHERE key NOT IN {PRIVATE_KEYS}" if name == "build" else "")


FORMAT = Format(write)
