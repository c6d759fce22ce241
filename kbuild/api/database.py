"""An open knowledge base file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from kbuild.query.udfs import udfs_registered
from kbuild.store.connections import Connection, Reader, transaction
from kbuild.store.lookup import resolve_term


class Database:
    """It holds a read lock until it is closed, and the write lock only during a transaction.

    Use it from one thread at a time.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._reader = Reader(self.path)
        self._writer: Connection | None = None

    @property
    def connection(self) -> Connection:
        """The DuckDB connection with our UDFs, for reading. A transaction closes it: ask anew after one."""
        if self._writer is not None:
            return self._writer
        file, con = self._reader.open()
        if not file.has_udfs:
            file.cleanup.enter_context(udfs_registered(file.root))
            file.has_udfs = True
        return con

    @property
    def _plain(self) -> Connection:
        """The connection without a promise of the UDFs, whose registration loads NumPy."""
        return self._writer or self._reader.open()[1]

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Take the write lock, and commit if the block ends without error. A nested one joins the outer."""
        if self._writer is not None:
            yield self._writer
            return
        try:
            with transaction(self._reader.path) as self._writer:
                yield self._writer
        finally:
            self._writer = None

    def resolve(self, term: str) -> str:
        """The term as it is stored: an exact match, else a caseless one, else an error with close matches."""
        return resolve_term(self._plain, term)

    def close(self) -> None:
        """Let go of the file. It is opened again if this object is used again."""
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
