"""What a rebuild takes over from the old file, under the new build's spellings and concepts."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa

from kbuild.store.connections import Connection
from kbuild.store.decisions import decision_table, define_terms
from kbuild.store.loading import append, given, sync_rows, text_table
from kbuild.store.rulings import DECISION_COLUMNS, read_given, read_rulings
from kbuild.thesaurus.decisions import ACCEPTED, Decision, Side
from kbuild.thesaurus.editions import Edition
from kbuild.thesaurus.identifiers import Holder
from kbuild.thesaurus.respelling import homographs_among, respellings
from kbuild.thesaurus.rulings import Rulings

# The sources of the terms that the user has listed, and so can take off the list.
LISTED = ("terms", "thesaurus")

MENTIONED_TERMS = """
SELECT unnest([term_a, term_b]) FROM decision WHERE source <> 'thesaurus'
UNION SELECT unnest([term_a, term_b]) FROM decision_history
UNION SELECT term FROM concept_uri
"""


@dataclass(frozen=True)
class Legacy:
    rulings: Rulings
    # By term.
    sources: Mapping[str, str]
    homographs: set[str]

    def held_terms(self, from_lists: bool) -> set[str]:
        """The accepted terms that stay in the vocabulary, whatever a build finds.

        In a build from lists, those are the ones that no list had: the user has removed the others.
        """
        return {
            side.term
            for decision in self.rulings.index.decisions
            if decision.verdict == ACCEPTED
            for side in decision.sides
            if side.term not in self.rulings.given.concepts_of
            and (side.concept is None or side.term in self.sources)
            and (not from_lists or self.sources.get(side.term, "terms") not in LISTED)
        }


def read_legacy(con: Connection) -> Legacy:
    sources = term_sources(con)
    return Legacy(read_rulings(con), sources, stored_homographs(con) | homographs_among(sources))


def term_sources(con: Connection) -> dict[str, str]:
    return dict(con.execute("SELECT term, coalesce(source, 'terms') FROM term").fetchall())


def is_listed(sources: Mapping[str, str]) -> bool:
    return not set(sources.values()).isdisjoint(LISTED)


def stored_homographs(con: Connection) -> set[str]:
    return {term for (term,) in con.execute("FROM homograph").fetchall()}


def carry_over(con: Connection, legacy: Legacy, last: list[Holder]) -> list[Holder]:
    """For a draft that has the new terms and thesaurus. Gives the concepts' last identifiers, respelled."""
    sources = term_sources(con)
    terms = set(sources)
    mentioned = [term for (term,) in con.execute(MENTIONED_TERMS).fetchall()]
    respelled = respellings([*legacy.sources, *mentioned], terms, legacy.homographs)
    sync_rows(con, "homograph", text_table(term=legacy.homographs))

    held_terms = legacy.held_terms(is_listed(sources))
    held = sorted(held_terms - terms - respelled.keys())
    append(con, "term", text_table(term=held, source=["decision"] * len(held)))

    before = legacy.rulings
    define_terms(
        con,
        {term: texts[0] for term in held_terms if (texts := before.given.definitions.get(Side(term).key))},
    )
    added = {Side(term, concept) for concept, labels in before.unmerged.labels.items() for term in labels}
    added -= {Side(term, concept) for concept, labels in before.given.labels.items() for term in labels}
    edition = Edition(before.given, read_given(con), respelled, frozenset(added))
    _carry_decisions(con, "decision", "source <> 'thesaurus'", edition)
    _carry_decisions(con, "decision_history", "true", edition)
    if respelled:
        _respell(con, respelled)
    return [holder._replace(term=respelled.get(holder.term, holder.term)) for holder in last]


def _carry_decisions(con: Connection, table: str, among: str, edition: Edition) -> None:
    rows = con.execute(f"SELECT rowid, {DECISION_COLUMNS} FROM {table} WHERE {among}").fetchall()
    carried = {row[0]: new for row in rows if (new := edition.carry(Decision(*row[1:]))) != row[1:]}
    with given(
        con, decision_table(list(carried.values())).append_column("row", pa.array(carried, pa.int64()))
    ):
        changes = ", ".join(
            f"{column} = given.{column}"
            for column in ("term_a", "term_b", "concept_a", "concept_b", "merged")
        )
        con.execute(f"UPDATE {table} SET {changes} FROM given WHERE {table}.rowid = given.row")


def _respell(con: Connection, respelled: Mapping[str, str]) -> None:
    """The published URIs and the imported scores follow their terms."""
    with given(con, text_table(old=list(respelled), new=list(respelled.values()))):
        con.execute(
            """
            UPDATE concept_uri SET term = new FROM given WHERE term = old;
            CREATE TEMP TABLE respelled AS
            SELECT max(old) AS old, new FROM given
            WHERE old IN (SELECT term_a FROM imported_pair) AND new NOT IN (SELECT term_a FROM imported_pair)
            GROUP BY new
            """
        )
    if con.execute("FROM respelled LIMIT 1").fetchall():
        for table, column in (
            *(
                (table, column)
                for table in ("imported_pair", "similarity")
                for column in ("term_a", "term_b")
            ),
            ("known", "term"),
        ):
            con.execute(f"UPDATE {table} SET {column} = new FROM respelled WHERE {column} = old")
