"""Explanations, decisions, comparisons and the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kbuild.api.arguments import Data
from kbuild.api.database import Database
from kbuild.model.relation_types import relation_type, relation_types
from kbuild.runtime.errors import KbuildError
from kbuild.store.rows import Rows

if TYPE_CHECKING:
    import pyarrow as pa

    from kbuild.query.explanation import Explanation
    from kbuild.store.naming import Name
    from kbuild.store.outcomes import Outcome


class Reviewing(Database):
    def explain(self, term_a: "Name", term_b: "Name", *, sentences: int = 0) -> "Explanation":
        """Why the pair scores as it does: each measure's score and share, the concepts, and the evidence.

        With `sentences`, it also searches the corpus for so many that hold both terms.
        """
        from kbuild.query.explanation import explain

        return explain(self._sealed, term_a, term_b, sentences)

    def concepts(self, term: str) -> Rows:
        """The concepts that have this label or id, as plain rows: concept, label, parents, definition."""
        from kbuild.store.contexts import contexts_of
        from kbuild.store.naming import side_named

        side = side_named(self._sealed, term)
        [found] = contexts_of(self._sealed, [side._replace(term=self.resolve(side.term))]).values()
        return Rows(("concept", "label", "parents", "definition"), [context[1:5] for context in found])

    def is_shared_label(self, term: str) -> bool:
        """Whether this term, as the vocabulary spells it, labels several concepts."""
        from kbuild.store.contexts import is_shared_label

        return is_shared_label(self._sealed, term)

    def accept(
        self, term_a: "Name", term_b: "Name", type: str | None = None, definition: str | None = None
    ) -> "Outcome":
        """Put the pair in the thesaurus. `type` is what term_b is to term_a; by default it stays as it is.

        Each side is a term, a concept's URI or id, or a term with its concept. A new term is added,
        with its `definition`. Accepting two imported concepts as synonyms merges the first into the second.
        """
        return self._decide(term_a, term_b, "accepted", type and relation_type(type), definition)

    def merge(self, concept_a: "Name", concept_b: "Name") -> "Outcome":
        """Merge the first concept into the second, which takes its labels and links."""
        from kbuild.store.outcomes import merge

        with self._writing() as con:
            return merge(con, concept_a, concept_b)

    def reject(self, term_a: "Name", term_b: "Name") -> "Outcome":
        """Keep the pair out of the thesaurus."""
        return self._decide(term_a, term_b, "rejected")

    def undecide(self, term_a: "Name", term_b: "Name") -> "Outcome":
        """Withdraw your decision on a pair, if there is one."""
        return self._decide(term_a, term_b, None)

    def _decide(
        self,
        a: "Name",
        b: "Name",
        verdict: str | None,
        type: str | None = None,
        definition: str | None = None,
    ) -> "Outcome":
        from kbuild.store.outcomes import decide

        with self._writing() as con:
            return decide(con, a, b, verdict, type, definition)

    def decisions(self) -> "pa.Table":
        """Every decision: term_a, term_b, verdict, type, source, decided_at (UTC), concept_a, concept_b,
        and merged.
        """
        from kbuild.store.decisions import all_decisions

        return all_decisions(self._sealed)

    def undecided(
        self, top: int | None = None, *, types: str | Sequence[str] = (), term: str | None = None
    ) -> "pa.Table":
        """The relations that a decision would change something about, most useful first, each pair once.

        Columns: term_a, term_b, type, confidence, score, usefulness, concept_a, concept_b.
        """
        from kbuild.store.queue import undecided

        term = None if term is None else self.resolve(term)
        return undecided(self._sealed, relation_types(types), term, top)

    def is_undecided(self, term_a: "Name", term_b: "Name") -> bool:
        """Whether the pair, as it is spelled here, is a relation with no decision."""
        from kbuild.store.queue import is_undecided
        from kbuild.thesaurus.decisions import Side

        a, b = (Side(name) if isinstance(name, str) else Side(*name) for name in (term_a, term_b))
        return is_undecided(self._sealed, a, b)

    def export_decisions(
        self,
        path: str | Path,
        undecided: int = 200,
        *,
        types: str | Sequence[str] = (),
        overwrite: bool = False,
    ) -> int:
        """Write the most useful undecided relations of the `types`, then your decisions, as .csv or .xlsx.

        Gives the number of rows.
        """
        from kbuild.store.sheets import write_sheet

        path = self._output(path)
        if path.exists() and not overwrite:
            raise KbuildError(f"{path} exists, and may hold verdicts; name another file or give --overwrite")
        pairs = self.undecided(undecided, types=types).to_pylist()
        pairs += [row for row in self.decisions().to_pylist() if row["source"] != "thesaurus"]
        write_sheet(self._sealed, path, pairs)
        return len(pairs)

    def import_decisions(self, path: Data, encoding: str = "utf-8", *, force: bool = False) -> "pa.Table":
        """Apply a sheet's or table's verdicts, all or none. Gives changes: term_a, term_b, verdict, type.

        The table's metadata lists the rows that were `passed_over`, such as those on pairs that have been
        decided otherwise since. `force` applies those too.
        """
        from kbuild.sources.data import as_file, named_as_given
        from kbuild.store.decisions import decision_table, record
        from kbuild.store.rulings import read_rulings
        from kbuild.store.sheet_import import plan_import, read_sheet

        with as_file(path, "decisions") as file:
            table = read_sheet(file, encoding)
            with self._writing() as con:
                rulings = read_rulings(con)
                plan = plan_import(con, rulings, table, force)
                record(con, rulings, plan.changes, plan.sheet, plan.unchanged)
        changes = decision_table(plan.changes).select(range(4))
        passed_over = named_as_given("\n".join(plan.passed_over), file.parent)
        return changes.replace_schema_metadata({"passed_over": passed_over})

    def diff(
        self,
        new: "str | Path | Database",
        *,
        types: str | Sequence[str] = (),
        score_change: float | None = None,
    ) -> "pa.Table":
        """The relations that differ in another knowledge base. A score counts if it moved by `score_change`.

        Columns: change, term_a, term_b, old_type, new_type, old_score, new_score.
        """
        from kbuild.store.diff import changed_relations

        with Database(new.path if isinstance(new, Database) else new) as other:
            return changed_relations(self._sealed, other._sealed, relation_types(types), score_change)

    def report(self, path: str | Path, *, sentences: bool = False) -> None:
        """Write the thesaurus as one HTML page. It holds sentences of the corpus only with `sentences`."""
        from kbuild.export.report import write_report

        path = self._output(path)
        if path.suffix.lower() not in (".html", ".htm"):
            raise KbuildError(f"cannot write the report to {path}; name a .html file")
        write_report(self._sealed, path, self.path.stem, sentences)

    def _output(self, path: str | Path) -> Path:
        from kbuild.export.destinations import check_destination

        check_destination(self._sealed, self.path, Path(path))
        return Path(path)
