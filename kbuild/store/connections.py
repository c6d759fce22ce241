"""Connections to a DuckDB file: one writer or many readers.

A file's views and macros are somebody else's code. So kbuild's own statements run on sealed connections,
which can read no other file, reach no server and load no extension.
"""

import os
import secrets
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from kbuild.runtime.errors import KbuildError

VERSION_TABLE = "kbuild_version"
# The newest migration. It is repeated here so that a query need not load Alembic.
FORMAT_VERSION = "0004"
EARLIER_FORMATS = ("0001", "0002", "0003")
# The oldest DuckDB that can read our files.
STORAGE_VERSION = "v1.4.0"

# DuckDB 2 advises `sql` in place of `execute`, but that gives no rows for a statement that writes.
warnings.filterwarnings("ignore", "Arrow output on a DB-API result", UserWarning, r"kbuild\.")


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def write_failure(path: Path, error: Exception) -> KbuildError:
    full = any(sign in str(error) for sign in ("No space left", "File too large", "quota exceeded"))
    cause = "the disk is full; free some space and try again" if full else first_line(error)
    return KbuildError(f"cannot write {path}: {cause}")


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_name(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def seal(con: Connection) -> None:
    """It holds for every connection to the same instance of DuckDB, and cannot be undone."""
    con.execute("SET enable_external_access = false")


def connect(path: Path, read_only: bool) -> Connection:
    """A connection that is not sealed."""

    def open_file(file: Path) -> Connection:
        # Without the prefix, DuckDB would open a CSV or SQLite file too.
        con = duckdb.connect(f"duckdb:{file}", read_only=read_only)
        # It takes the prefix for part of the folder that large queries spill to.
        if con.execute("SELECT current_setting('temp_directory')").fetchall()[0][0].startswith("duckdb:"):
            con.execute("SET temp_directory = ?", [_spill_folder(file)])
        return con

    return _patiently(path, open_file, read_only)


def connect_sealed(path: Path, prepare: str = "") -> Connection:
    """A reader with an instance of its own, so that the user's connections to the file are not sealed too.

    The file is the database `kb`. The statements in `prepare` run before the seal.
    """

    def attach(file: Path) -> Connection:
        con = duckdb.connect(config={"temp_directory": _spill_folder(file)})
        try:
            con.execute(f"ATTACH {sql_text(str(file))} AS kb (TYPE duckdb, READ_ONLY); {prepare}; USE kb")
            seal(con)
        except BaseException:
            con.close()
            raise
        return con

    return _patiently(path, attach, read_only=True)


def _spill_folder(file: Path) -> str:
    return f"{file}.{secrets.token_hex(4)}.tmp"


def lock_wait() -> float:
    text = os.environ.get("KBUILD_LOCK_WAIT") or "15"
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise KbuildError(f"KBUILD_LOCK_WAIT is {text!r}; set it to a number of seconds, such as 60")


def in_use(path: Path) -> KbuildError:
    return KbuildError(
        f"{path} is in use by a build or another program; close that or let it end, and try again"
    )


def _is_locked(path: Path, cause: str, read_only: bool) -> bool:
    """Only DuckDB's own words are read, as the system's are in the user's language."""
    if "Cannot open file" in cause:
        # On Windows, a file that is in use cannot be opened though its permissions allow it.
        return os.access(path, os.R_OK if read_only else os.R_OK | os.W_OK)
    return any(sign in cause for sign in ("set lock", "different configuration", "file handle conflict"))


def _patiently(path: Path, open_file: Callable[[Path], Connection], read_only: bool) -> Connection:
    """Wait up to KBUILD_LOCK_WAIT seconds for another program to let go of the file."""
    deadline = time.monotonic() + lock_wait()
    while True:
        try:
            before = path.stat()
            con = open_file(path.resolve())
            # A rebuild may just have put a new file in its place, and a write to the old one would be lost.
            if os.path.samestat(before, path.stat()):
                return con
            con.close()
        except (duckdb.IOException, duckdb.ConnectionException, duckdb.BinderException) as error:
            cause = first_line(error)
            if "not a valid DuckDB" in cause:
                raise KbuildError(f"{path} is not a knowledge base; name another file") from None
            if "version number" in cause or "storage version" in cause:
                raise KbuildError(f"{path} was written by a newer DuckDB; upgrade kbuild") from None
            if any(sign in cause for sign in ("enough bytes", "Corrupt")):
                raise KbuildError(
                    f"{path} is damaged or cut short; copy it again, or build a new one"
                ) from None
            if not _is_locked(path, cause, read_only):
                raise KbuildError(f"cannot open {path}: {cause}") from None
            if time.monotonic() >= deadline:
                raise in_use(path) from None
            time.sleep(0.05)


def format_of(con: Connection, path: Path) -> str:
    """It refuses a file that is not ours, or is of a later release."""
    try:
        versions = con.execute(f"SELECT version_num FROM {VERSION_TABLE}").fetchall()
    except duckdb.CatalogException:
        raise KbuildError(f"{path} is a DuckDB file but not a knowledge base; name another file") from None
    if len(versions) != 1 or versions[0][0] not in (*EARLIER_FORMATS, FORMAT_VERSION):
        raise KbuildError(f"{path} was written by a newer release of kbuild; upgrade kbuild")
    return versions[0][0]


@contextmanager
def write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise write_failure(path, error) from None


@contextmanager
def writer(path: Path, sealed: bool = True) -> Iterator[Connection]:
    """Hold the write lock."""
    con = connect(path, read_only=False)
    try:
        if sealed:
            seal(con)
        yield con
    finally:
        # After Ctrl-C, DuckDB's threads would work on until the statement ended.
        con.interrupt()
        with suppress(duckdb.Error):
            con.close()


def file_of(con: Connection) -> Path:
    query = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
    return Path(con.execute(query).fetchall()[0][0])
