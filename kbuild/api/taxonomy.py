"""A taxonomist's jobs: placing terms, reading the hierarchy and checking it."""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbuild.api.arguments import Data
from kbuild.api.database import Database
from kbuild.runtime.errors import KbuildError
from kbuild.store.lookup import tidy
from kbuild.store.record import read_record
from kbuild.store.rows import Rows

if TYPE_CHECKING:
    import pyarrow as pa

    from kbuild.query.placing import Placing
    from kbuild.runtime.progress import Progress


class Taxonomy(Database):
    def place(
        self,
        terms: Data,
        action: str | None = None,
        top: int = 10,
        *,
        encoding: str = "utf-8",
        term_column: str | None = None,
        progress: "Progress | None" = None,
    ) -> "pa.Table":
        """Where terms belong. Columns: term, rank, action, concept, label, confidence, reason.

        `terms` is one term, a list of them, a mapping to their definitions, a table, or a file. `action` is
        "narrower" or "label". The table's metadata has `trial`, which says how often it was right here.
        """
        from kbuild.placement.placements import action_numbers

        actions, definitions = action_numbers(action), _definitions_in(terms, encoding, term_column)
        return self._placing(progress, will_embed=True).place(definitions, actions, _at_least_one(top, "top"))

    def missing_terms(
        self,
        max_terms: int = 100,
        action: str | None = None,
        top: int = 1,
        *,
        progress: "Progress | None" = None,
    ) -> "pa.Table":
        """The corpus's most important terms that the imported thesaurus lacks, as `place` gives them."""
        from kbuild.placement.placements import action_numbers
        from kbuild.query.missing_terms import missing_terms

        if not self._sealed.execute("FROM thesaurus_label LIMIT 1").fetchall():
            raise KbuildError(
                "--extract compares a corpus with a thesaurus; build with --terms THESAURUS.ttl first"
            )
        limits = _at_least_one(max_terms, "max_terms"), action_numbers(action), _at_least_one(top, "top")
        return missing_terms(self._sealed, self._placing(progress), *limits)

    def import_placements(self, path: Data, encoding: str = "utf-8") -> "pa.Table":
        """Apply the verdicts that have been added to rows of `place`, all or none. Gives the changes."""
        from kbuild.sources.data import as_file
        from kbuild.store.decisions import decision_table
        from kbuild.store.placement_import import read_placements, record_placements

        with as_file(path, "placements") as file:
            table = read_placements(file, encoding)
            with self._writing() as con:
                return decision_table(record_placements(con, table)).select(range(4))

    def tree(self, concept: str | None = None, depth: int | None = None) -> Rows:
        """The hierarchy, or a concept's branch, from the top down, as plain rows.

        Columns: depth, concept, label, parent, confidence, verdict, narrower.
        """
        from kbuild.query.tree import Line, outline

        return Rows(Line._fields, list(outline(self._sealed, concept, depth)))

    def check(self, only: str | Sequence[str] = (), *, progress: "Progress | None" = None) -> "pa.Table":
        """The thesaurus's faults. Columns: severity, check, concept, label, message, other, confidence.

        `only` names checks or severities. By default, it lists all but the notes.
        """
        from kbuild.export.checking import check

        return check(self._sealed, [only] if isinstance(only, str) else only, lambda: self._placing(progress))

    def _placing(self, progress: "Progress | None", will_embed: bool = False) -> "Placing":
        from kbuild.build.placement_means import stored_means
        from kbuild.query.placing import Placing
        from kbuild.runtime.progress import Progress
        from kbuild.runtime.workers import Workers

        # A write closes the connection, and with it goes what was read through it.
        con = self._sealed
        if self._placing_on is None or self._placing_on[0] is not con or self._writer:
            workers = Workers(progress=progress)
            self._placing_on = (
                con,
                Placing(con, stored_means(read_record(con), self.path, workers, will_embed), workers),
            )
        self._placing_on[1].workers.progress = progress or Progress()
        return self._placing_on[1]

    _placing_on: "tuple[object, Placing] | None" = None


def names_a_file(text: str) -> bool:
    """A term such as "data" is not taken for the file of that name."""
    return bool(re.search(r"\.\w+$", text)) and os.path.isfile(text)  # noqa: PTH113


def _at_least_one(number: int, name: str) -> int:
    if number < 1:
        raise KbuildError(f"{name} must be at least 1, not {number}")
    return number


def _definitions_in(terms: Data, encoding: str, column: str | None) -> dict[str, str | None]:
    """Plain terms are taken as they are, which spares one of them the readers."""
    listed = [terms] if isinstance(terms, str) and not names_a_file(terms) else terms
    if isinstance(listed, list | tuple) and listed and all(isinstance(term, str) for term in listed):
        from kbuild.sources.tables import MAX_TERM_LENGTH

        found = dict.fromkeys(map(tidy, listed))
        if "" in found or max(map(len, found)) > MAX_TERM_LENGTH:
            raise KbuildError(f"a term must have from 1 to {MAX_TERM_LENGTH:,} characters")
        return found
    from kbuild.sources.data import as_file
    from kbuild.sources.terms import read_terms

    with as_file(terms, "terms") as file:
        read = read_terms(file, encoding, [column] if column else ())
    return {term: " ".join(read.definitions.get(term, ())) or None for term in read.terms}
