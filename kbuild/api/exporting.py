"""Exports."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kbuild.api.database import Database
from kbuild.runtime.errors import KbuildError

if TYPE_CHECKING:
    import pyarrow as pa

    from kbuild.export.base import Exported


class Exporting(Database):
    def relations(
        self,
        *,
        types: str | Sequence[str] = (),
        min_confidence: float = 0.0,
        review: str | None = None,
        new: bool = False,
    ) -> "pa.Table":
        """The rows of `relation` that pass the filters, as `export` would write them to Parquet.

        `review` is "any", "accepted" or "undecided". `new` keeps what the imported thesaurus neither
        says nor implies, with each pair of concepts once and the best first.
        """
        from kbuild.store.selection import select

        selection = select(self._sealed, types, min_confidence, review, new)
        return self._sealed.execute(selection.rows_sql()).to_arrow_table()

    def export(
        self,
        path: str | Path,
        to: str,
        *,
        types: str | Sequence[str] = (),
        min_confidence: float | None = None,
        review: str | None = None,
        new: bool = False,
        overwrite: bool = False,
        **options: Any,
    ) -> "Exported":
        """Write the thesaurus in the format `to`, and tell what was written and what was left out.

        The filters are those of `relations`. `options` are the format's own, such as `base_uri` for SKOS.
        Only with `overwrite` does it replace a database or one of the build's inputs.
        """
        from kbuild.export.base import find_format
        from kbuild.export.running import run_export
        from kbuild.store.selection import select

        format = find_format(to)
        selection = select(
            self._sealed, types or format.types, min_confidence, review, new, format.min_confidence
        )
        export = run_export(
            self._sealed, self.path, to, Path(path).expanduser(), selection, overwrite, options
        )
        if export.remember:
            try:
                with self._writing() as con:
                    export.remember(con)
            except KbuildError as error:
                export.result.notes.append(
                    f"The concepts' URIs were not recorded, so a rebuild may change some: {error}."
                )
        return export.result
