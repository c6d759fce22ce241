"""Reading a review sheet back. A row counts once, and undoes no decision that its reviewer did not see."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from kbuild.model.relation_types import relation_type
from kbuild.runtime.caseless import Spellings
from kbuild.runtime.errors import KbuildError
from kbuild.sources.gold import PAIR
from kbuild.sources.tables import Columns, Table, read_table, tidy
from kbuild.store.carrying import is_listed, stored_homographs, term_sources
from kbuild.store.connections import Connection
from kbuild.store.decisions import sheet_history
from kbuild.store.lookup import suggestion
from kbuild.store.naming import choices
from kbuild.store.sheets import (
    MAX_SHEET_ROWS,
    NAMING,
    NOT_TEXT,
    UNDECIDED,
    as_cell,
    as_csv_cell,
    row_key,
    state,
)
from kbuild.thesaurus.decisions import ACCEPTED, REJECTED, Decision, DecisionIndex, Side
from kbuild.thesaurus.respelling import respellings
from kbuild.thesaurus.rulings import Rulings, SharedLabel

WANTED = Columns(
    PAIR,
    {"verdict": ("decision",), "type": ("relation",), "was": (), "concept_a": (), "concept_b": (), "key": ()},
    unnamed=3,
)
VERDICTS = {
    **dict.fromkeys((ACCEPTED, "accept", "a", "yes", "y"), ACCEPTED),
    **dict.fromkeys((REJECTED, "reject", "r", "no", "n"), REJECTED),
    UNDECIDED: None,
}
CHANGED_SINCE = "it has been decided otherwise since (--force applies the row)"

Cells = dict[str, str]


def verdict_named(word: str) -> str | None:
    if word.lower() not in VERDICTS:
        raise KbuildError(f"the verdict {word!r} is unknown; write accepted, rejected or undecided")
    return VERDICTS[word.lower()]


@dataclass
class SheetImport:
    """A sheet goes by the key that kbuild wrote into it, or else by its file's name."""

    sheet: str
    changes: list[Decision] = field(default_factory=list)
    # Rows that are new, but say what the knowledge base says already.
    unchanged: list[Decision] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)


class _Outdated(Exception):
    """The row was right when it was written, so it does not refuse the sheet."""


def read_sheet(path: Path, encoding: str) -> Table:
    table = read_table(path, WANTED, encoding, MAX_SHEET_ROWS)
    if not table.columns.keys() & {"verdict", "was"}:
        raise KbuildError(f"{path} has no verdicts; it needs the columns term_a, term_b and verdict")
    return table


def plan_import(con: Connection, rulings: Rulings, table: Table, force: bool) -> SheetImport:
    """Any faulty row refuses them all."""
    rows = pa.table(table.columns).to_pylist()
    keys = (cells["key"].lower() for cells in rows if _is_as_written(cells))
    plan = SheetImport(next(keys, "").partition("-")[0] or table.path.name)
    history = sheet_history(con)
    ever, wanted = DecisionIndex(decision for decision, _ in history), DecisionIndex()
    seen = DecisionIndex(decision for decision, sheet in history if sheet == plan.sheet)
    for row, said, was in _Reader(con, rulings, table, rows, plan).decisions():
        now, earlier = rulings.standing(said), seen.latest(said)
        is_edited = not _says(said, earlier or was) if earlier or was else True
        # An unedited row carries a decision to a knowledge base that has never had one on the pair.
        if not is_edited and not earlier and (ever.places(said) or now.verdict):
            continue
        if (twin := wanted.latest(said)) is not None:
            if not (_says(said, twin) and _says(twin, said)):
                pair = f"{said.term_a!r} and {said.term_b!r}"
                raise table.error(row, f"an earlier row decides otherwise on {pair}; remove one of them")
            continue
        wanted.add(said)
        basis = earlier or was
        if _says(said, now):
            plan.unchanged += [said] if is_edited else []
        elif force or basis is None or (_says(basis, now) if is_edited else earlier is None):
            plan.changes.append(said)
        else:
            plan.passed_over.append(_about(table, row, said.terms, CHANGED_SINCE))
    return plan


def _says(decision: Decision, other: Decision | None) -> bool:
    """Whether the other, in the same direction, has all that the decision asks for."""
    return other is not None and decision.verdict == other.verdict and decision.type in (None, other.type)


def _is_as_written(cells: Cells) -> bool:
    key = cells.get("key", "").lower()
    return key == row_key(key.partition("-")[0], (cells.get(name) for name in NAMING))


def _about(table: Table, row: int, terms: tuple[str, str], reason: str) -> str:
    return str(table.error(row, f"passed over {terms[0]!r} and {terms[1]!r}, as {reason}"))


class _Reader:
    def __init__(self, con: Connection, rulings: Rulings, table: Table, rows: list[Cells], plan: SheetImport):
        self.con, self.rulings, self.table, self.rows, self.plan = con, rulings, table, rows, plan
        self.sources = term_sources(con)
        self.is_listed = is_listed(self.sources)
        self.spellings = Spellings(self.sources)
        # A sheet may have been saved again in the other format.
        terms = sorted({*self.sources, *(term for each in rulings.index.decisions for term in each.terms)})
        self.by_cell: dict[str, str] = {}
        for spell in (as_csv_cell, as_cell):
            self.by_cell.update(
                zip(tidy(pa.array(map(spell, terms), pa.string())).to_pylist(), terms, strict=True)
            )
        named = {self._term(cells[name]) for cells in rows for name in PAIR}
        self.respelled = respellings(named, self.sources, stored_homographs(con))

    def decisions(self) -> Iterator[tuple[int, Decision, Decision | None]]:
        """Each row that has a verdict: its number, its decision, and the one that it was written with."""
        for row, cells in enumerate(self.rows):
            try:
                if found := self._decision(cells):
                    yield row, *found
            except _Outdated as reason:
                self.plan.passed_over.append(
                    _about(self.table, row, (cells["term_a"], cells["term_b"]), str(reason))
                )
            except KbuildError as error:
                raise self.table.error(row, str(error)) from None

    def _decision(self, cells: Cells) -> tuple[Decision, Decision | None] | None:
        word, kind, was = (cells.get(name, "").lower() for name in ("verdict", "type", "was"))
        is_as_written = _is_as_written(cells)
        was = was if is_as_written or not cells.get("key") else ""
        verdict = verdict_named(word) if word else None
        type = relation_type(kind) if kind and (verdict == ACCEPTED or (was and not word)) else None
        if not word:
            if was.startswith(UNDECIDED) and type and was != state(None, type):
                raise KbuildError("the type was changed but there is no verdict; write accepted or rejected")
            return None
        # Sheets with no keys also listed the thesaurus's own links, which are not theirs to bring back.
        if was == state(verdict, type) and not is_as_written and self.rulings.given.imported:
            return None
        try:
            pair = self.rulings.about(*(self._side(cells, end, is_as_written) for end in "ab"))
        except SharedLabel as error:
            raise (_Outdated if is_as_written else KbuildError)(choices(self.con, error)) from None
        said = pair._replace(verdict=verdict, type=type)
        if verdict == ACCEPTED and self.is_listed and self.rulings.obstacle(said):
            if _says(said, self.rulings.index.latest(said)):
                return None
            raise _Outdated("a term is no longer in the vocabulary (`kbuild accept` adds it)")
        was_verdict, _, was_type = was.partition(" ")
        before = VERDICTS.get(was_verdict)
        return said, pair._replace(verdict=before, type=(before and was_type) or None) if was else None

    def _term(self, cell: str) -> str:
        is_marked = cell.startswith("'") and NOT_TEXT.match(cell.lstrip("'"))
        return self.by_cell.get(cell) or (cell[1:] if is_marked else cell)

    def _side(self, cells: Cells, end: str, is_as_written: bool) -> Side:
        cell, concept = cells[f"term_{end}"], cells.get(f"concept_{end}") or None
        term, labels = self._term(cell), self.rulings.unmerged.labels
        if is_as_written:
            if concept and concept not in labels:
                raise _Outdated("the inputs no longer have one of the concepts")
            side = Side(self.respelled.get(term, term), concept)
            return self.rulings.label_for(side) if concept else side
        if term in labels:
            return Side(labels[term][0], term)
        if cell not in self.by_cell and (term := self.spellings.find(term) or "") == "":
            remedy = suggestion(self.con, cell) or "`kbuild accept` adds a term"
            raise KbuildError(f"{cell!r} is not in the vocabulary; {remedy}")
        # A row that was copied and typed over still has the other row's concept.
        if concept and term not in labels.get(concept, ()) and not cells.get("key"):
            raise KbuildError(f"{term!r} is no label of {concept}; empty that cell, or correct it")
        return Side(term, concept if concept and term in labels.get(concept, ()) else None)
