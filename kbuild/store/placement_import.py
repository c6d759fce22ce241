"""Reading back the rows of `kbuild place`, once someone has given them verdicts."""

from pathlib import Path

from kbuild.model.relation_types import relation_type
from kbuild.runtime.caseless import Spellings
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.spreadsheets import unguarded
from kbuild.sources.tables import Columns, Table, read_table
from kbuild.store.connections import Connection
from kbuild.store.decisions import is_new_definition, record, sheet_history
from kbuild.store.lookup import resolve_term
from kbuild.store.naming import pair_named
from kbuild.store.rulings import read_rulings
from kbuild.store.sheet_import import verdict_named
from kbuild.store.sheets import MAX_SHEET_ROWS
from kbuild.thesaurus.decisions import ACCEPTED, Decision

WANTED = Columns({"term": (), "action": (), "concept": ()}, {"verdict": ("decision",), "definition": ()})


def read_placements(path: Path, encoding: str) -> Table:
    table = read_table(path, WANTED, encoding, MAX_SHEET_ROWS)
    if "verdict" not in table.columns:
        raise KbuildError(
            f"{path} has no verdicts; add a column verdict, and write y in the rows that you accept"
        )
    return table


def record_placements(con: Connection, table: Table) -> list[Decision]:
    """Any faulty row refuses them all. Gives the decisions that have changed something."""
    rulings, spellings = read_rulings(con), Spellings(())
    decisions: dict[tuple[str, str], Decision] = {}
    definitions, rows = {}, {}
    columns = {name: column.to_pylist() for name, column in table.columns.items()}
    for row, word in enumerate(columns["verdict"]):
        if not word:
            continue
        try:
            verdict, kind = verdict_named(word), relation_type(columns["action"][row])
            term = spellings.find_or_add(unguarded(columns["term"][row]))
            concept = columns["concept"][row]
            if not con.execute("FROM concept WHERE concept = ?", [concept]).fetchall():
                concept = resolve_term(con, concept)
            pair = pair_named(con, rulings, concept, term, may_add=True)
            said = pair._replace(verdict=verdict, type=kind if verdict == ACCEPTED else None)
            definition = unguarded(columns["definition"][row] or "") if "definition" in columns else ""
            is_defined = definition and said.type == "hyponym" and not pair.concept_b
            if is_defined and is_new_definition(con, pair.term_b, definition):
                definitions[pair.term_b] = definition
        except KbuildError as error:
            raise table.error(row, str(error)) from None
        earlier = decisions.get(pair.key)
        if earlier and earlier.verdict == ACCEPTED == verdict and earlier.facing(said) != said:
            raise table.error(
                row, f"an earlier row accepts {term!r} otherwise for this concept; remove one of them"
            )
        # A concept can be listed for both actions, and rejecting one of them does not undo the other.
        if not earlier or earlier.verdict != ACCEPTED:
            decisions[pair.key], rows[pair.key] = said, row
    changes = [
        each
        for each in decisions.values()
        if rulings.standing(each)[2:4] != each[2:4] or (each.type == "hyponym" and each.term_b in definitions)
    ]
    overruled = _overruled(con, table.path.name)
    for each in changes:
        if each.key in overruled and overruled[each.key].facing(each)[2:4] == each[2:4]:
            raise table.error(
                rows[each.key],
                "this row was imported before, and the pair has been decided again since; "
                "empty its verdict, or use `kbuild accept` or `kbuild reject`",
            )
    record(con, rulings, changes, table.path.name, definitions=definitions)
    return changes


def _overruled(con: Connection, sheet: str) -> dict[tuple[str, str], Decision]:
    """What the sheet last said of the pairs that were decided elsewhere afterwards."""
    history = sheet_history(con)
    last = {decision.key: source for decision, source in history}
    return {each.key: each for each, source in history if source == sheet != last[each.key]}
