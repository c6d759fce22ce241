"""Recording decisions, and bringing the relations and concepts in line with them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from kbuild.runtime.errors import KbuildError
from kbuild.sources.rdf import RULE
from kbuild.store.concepts import refresh_concepts
from kbuild.store.connections import Connection
from kbuild.store.loading import append, delete_rows, given, sync_rows, table_of, text_table
from kbuild.store.lookup import tidy
from kbuild.store.queue import DRAFTED
from kbuild.store.region import CHANGED, Region, find_region
from kbuild.store.relations import of_terms, refresh_relation
from kbuild.store.rulings import DECISION_COLUMNS, USERS_DECISIONS, read_rulings
from kbuild.thesaurus.decisions import ACCEPTED, Decision
from kbuild.thesaurus.rulings import Rulings

# Past this many terms, refilling all of `relation` is quicker than picking theirs out.
FEW_TERMS = 200
TICK = timedelta(microseconds=1)

PRESENT_TYPES = f"""
SELECT term_a, term_b, coalesce(r.type, d.type, p.type)
FROM given
LEFT JOIN ({DRAFTED}) d USING (term_a, term_b)
LEFT JOIN (SELECT term_a, term_b, type FROM relation) r USING (term_a, term_b)
LEFT JOIN pair p USING (term_a, term_b)
"""

ACCEPTED_TERMS = (
    "SELECT unnest([term_a, term_b]) FROM decision WHERE verdict = 'accepted' AND source <> 'thesaurus'"
)

# An added term that has been scored stays until the next build.
FORGET_TERMS = f"""
DELETE FROM term
WHERE source = 'decision' AND term NOT IN ({ACCEPTED_TERMS}) AND term NOT IN (SELECT term FROM known)
    AND NOT EXISTS (FROM pair WHERE term_a = term);
DELETE FROM given_definition WHERE term NOT IN (SELECT term FROM term)
"""

IS_DEFINABLE = "(term.definition IS NULL OR source IN ('decision', 'corpus'))"

DEFINE_TERMS = f"""
UPDATE term SET definition = given.definition FROM given WHERE term.term = given.term AND {IS_DEFINABLE};
DELETE FROM given_definition
WHERE concept IS NULL AND term IN (SELECT term FROM given SEMI JOIN term USING (term, definition));
INSERT INTO given_definition BY NAME
FROM given SEMI JOIN term USING (term, definition) ANTI JOIN given_definition USING (term)
"""


def decision_table(decisions: Sequence[Decision]) -> pa.Table:
    return table_of(decisions, *Decision._fields)


def all_decisions(con: Connection) -> pa.Table:
    return con.execute(
        """
        SELECT * REPLACE (date_trunc('second', decided_at) AS decided_at) FROM decision
        ORDER BY source DESC, term_a, term_b, concept_a, concept_b
        """
    ).to_arrow_table()


def record(
    con: Connection,
    rulings: Rulings,
    decisions: Sequence[Decision],
    sheet: str | None = None,
    unchanged: Sequence[Decision] = (),
    definitions: Mapping[str, str] | None = None,
) -> Rulings:
    """Put the decisions, which are on distinct pairs, in place of any earlier ones, and apply them.

    An accepted term that the vocabulary lacks is added. A sheet's `unchanged` rows go into the history alone.
    """
    decisions = [_with_merge(decision) for decision in _typed(con, rulings, decisions)]
    [(last,)] = con.execute("SELECT max(decided_at) FROM decision_history").fetchall()
    # The order of decisions matters, and a clock can be set back.
    now = max(datetime.now(UTC).replace(tzinfo=None), (last or datetime.min) + TICK)
    logged = decision_table([*decisions, *unchanged])
    logged = logged.append_column("decided_at", pa.repeat(now, len(logged)))
    append(
        con,
        "decision_history",
        logged.append_column("sheet", pa.repeat(pa.scalar(sheet, pa.string()), len(logged))),
    )
    if not decisions:
        return rulings

    rowids = [rowid for (rowid,) in con.execute(f"SELECT rowid {USERS_DECISIONS}").fetchall()]
    places = {place for decision in decisions for place in rulings.index.places(decision)}
    delete_rows(con, "decision", [rowids[place] for place in places])
    standing = logged.slice(0, len(decisions))
    append(con, "decision", standing.filter(standing["verdict"].is_valid()))

    accepted = {term for each in decisions if each.verdict == ACCEPTED for term in each.terms}
    new_terms = sorted(term for term in accepted if term not in rulings.terms)
    append(con, "term", text_table(term=new_terms, source=["decision"] * len(new_terms)))
    if places:
        con.execute(FORGET_TERMS)
    changed = [*decisions, *(rulings.index.decisions[place] for place in places)]
    define_terms(con, definitions or {})
    rulings = read_rulings(con, None if definitions else rulings.given)
    apply_decisions(con, rulings, {name for each in changed for side in each.sides for name in side if name})
    return rulings


def is_new_definition(con: Connection, term: str, definition: str) -> bool:
    """Refuses one that `define_terms` would not keep."""
    rows = con.execute(f"SELECT definition, {IS_DEFINABLE} FROM term WHERE term = ?", [term]).fetchall()
    present, is_definable = rows[0] if rows else (None, True)
    if tidy(present or "") == tidy(definition):
        return False
    if not is_definable:
        raise KbuildError(
            f"{term!r} has another definition already; leave this one out, or build with it in the term list"
        )
    return True


def define_terms(con: Connection, definitions: Mapping[str, str]) -> None:
    """Give definitions to terms of the vocabulary. One from the build's inputs stays as it is."""
    if definitions:
        with given(con, text_table(term=list(definitions), definition=list(definitions.values()))):
            con.execute(DEFINE_TERMS)


def _with_merge(decision: Decision) -> Decision:
    """Only a decision that is made on two concepts merges them: no later edition turns one into a merge.

    The rules of a synonym file are no concepts to their owner, and joining them would chain their terms.
    """
    concepts = {
        each for each in (decision.concept_a, decision.concept_b) if each and not each.startswith(RULE)
    }
    return decision._replace(merged="a" if decision.makes_synonyms and len(concepts) == 2 else None)


def _typed(con: Connection, rulings: Rulings, decisions: Sequence[Decision]) -> list[Decision]:
    """A pair that is accepted with no type takes the one it has now, so that no later build can change it."""
    untyped = [each for each in decisions if each.verdict == ACCEPTED and each.type is None]
    if not untyped:
        return list(decisions)
    with given(con, decision_table(untyped)):
        present = {(a, b): kind for a, b, kind in con.execute(PRESENT_TYPES).fetchall()}
    typed = {each: rulings.accepted_type(each) or present[each[:2]] or "related" for each in untyped}
    return [each._replace(type=typed[each]) if each in typed else each for each in decisions]


def apply_decisions(con: Connection, rulings: Rulings, terms: Collection[str] | None = None) -> None:
    """After a change to the table `decision`: to any pairs, or only to some of these terms."""
    if terms is None or len(terms) > FEW_TERMS:
        refresh_verdicts(con, rulings)
        refresh_relation(con)
        refresh_concepts(con, rulings)
        return
    changed = refresh_verdicts(con, rulings, find_region(con, terms, descends=False))
    before = _structure(con, changed)
    refresh_relation(con, changed if len(changed) <= FEW_TERMS else None)
    # Where terms label concepts, a verdict on the terms does not tell all that has changed.
    descends = bool(rulings.given.labels) or _structure(con, changed) != before
    refresh_concepts(con, rulings, region=find_region(con, {*terms, *changed}, descends))


def _structure(con: Connection, terms: Sequence[str]) -> set[tuple[object, ...]]:
    """The terms' synonyms and hierarchy."""
    wanted, named = of_terms(terms)
    query = (
        "SELECT term_a, term_b, type, verdict FROM relation WHERE type IN ('synonym', 'hypernym', 'hyponym')"
    )
    return set(con.execute(f"{query} AND {wanted}", named).fetchall())


def refresh_verdicts(con: Connection, rulings: Rulings, region: Region | None = None) -> list[str]:
    """Refill `pair_verdict` and the thesaurus's decisions. Gives the terms whose verdicts changed."""
    among = f"(term_a IN {CHANGED} OR term_b IN {CHANGED})" if region else "true"
    rulings = rulings.within(region.needed) if region else rulings

    def of_region(decisions: Sequence[Decision]) -> list[Decision]:
        return [each for each in decisions if region is None or not region.changed.isdisjoint(each[:2])]

    stated = decision_table(of_region(rulings.stated))
    stated = stated.append_column("source", pa.repeat("thesaurus", len(stated)))
    sync_rows(con, "decision", stated, f"source = 'thesaurus' AND {among}")
    con.execute(
        "UPDATE decision SET decided_at = ? WHERE source = 'thesaurus' AND decided_at IS NULL",
        [datetime.now(UTC).replace(tzinfo=None)],
    )
    verdicts = of_region(rulings.verdicts())
    rows = [row[:4] for each in verdicts for row in (each, each.turned())]
    before = set(con.execute(f"FROM pair_verdict WHERE {among}").fetchall())
    sync_rows(con, "pair_verdict", table_of(rows, *Decision._fields[:4]), among)
    return sorted({row[0] for row in before.symmetric_difference(rows)})


def sheet_history(con: Connection) -> list[tuple[Decision, str | None]]:
    """Every decision that was ever made or withdrawn, the oldest first, with the sheet that it came from."""
    rows = con.execute(
        f"SELECT sheet, {DECISION_COLUMNS} FROM decision_history ORDER BY decided_at"
    ).fetchall()
    return [(Decision(*decision), sheet) for sheet, *decision in rows]
