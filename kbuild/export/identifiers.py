"""Identifiers that stay with a concept when a rebuild adds or removes some of its terms.

A concept's first identifier is a hash of its preferred term. SKOS exports record in `concept_uri` which
terms had which identifier, and later it goes to the concept that has most of those terms.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from itertools import count

import duckdb

LENGTH = 13


def digest(text: str) -> str:
    return ("c" + hashlib.sha256(text.encode()).hexdigest())[:LENGTH]


class Identifiers:
    def __init__(self, con: duckdb.DuckDBPyConnection) -> None:
        self._recorded = set(con.execute("SELECT term, base, identifier, latest FROM concept_uri").fetchall())
        self.base: str | None = min((base for _, base, _, _ in self._recorded), default=None)
        self._latest: dict[str, str] = {}

    def assign(self, groups: list[list[str]], imported_uris: Iterable[str]) -> list[str]:
        """An identifier for each group of terms, whose first is the preferred one."""
        place = {term: number for number, group in enumerate(groups) for term in group}
        known = [
            (place[term], term, name, latest) for term, _, name, latest in self._recorded if term in place
        ]
        holders = Counter((number, name) for number, _, name, latest in known if latest)
        namesakes = {(number, name): term for number, term, name, _ in known if digest(term) == name}

        def strength(claim: tuple[int, str]) -> tuple[int, bool, bool, tuple[int, str]]:
            return -holders[claim], namesakes.get(claim) != groups[claim[0]][0], claim not in namesakes, claim

        # An imported thesaurus may be an earlier export, whose URIs end in our identifiers.
        used = {uri[-LENGTH:] for uri in imported_uris}
        names: dict[int, str] = {}
        # Besides its latest holders, only the term that an identifier was made from can take it back.
        for number, name in sorted(holders.keys() | namesakes.keys(), key=strength):
            if number not in names and name not in used:
                names[number] = name
                used.add(name)
        used.update(name for _, _, name, _ in self._recorded)
        for number, group in enumerate(groups):
            if number not in names:
                fresh = (digest(group[0] + "\n" * attempt) for attempt in count())
                names[number] = next(name for name in fresh if name not in used)
                used.add(names[number])
        self._latest = {term: names[number] for term, number in place.items()}
        return [names[number] for number in range(len(groups))]

    def replaced(self) -> dict[str, set[str]]:
        """The identifiers that no concept has any more, with those that their terms have now."""
        in_use = set(self._latest.values())
        successors: dict[str, set[str]] = {}
        for term, _, name, _ in self._recorded:
            if name not in in_use and term in self._latest:
                successors.setdefault(name, set()).add(self._latest[term])
        return successors

    def rows(self, base: str) -> set[tuple[str, str, str, bool]] | None:
        """What `concept_uri` should now hold, or None if it holds that already."""
        rows = {(term, base, name, True) for term, name in self._latest.items()} | {
            (term, base, name, self._latest[term] == name if term in self._latest else latest)
            for term, _, name, latest in self._recorded
        }
        return None if rows == self._recorded else rows


def record(con: duckdb.DuckDBPyConnection, rows: set[tuple[str, str, str, bool]]) -> None:
    import pyarrow as pa

    columns = zip(*sorted(rows), strict=True)
    con.execute("DELETE FROM concept_uri")
    con.from_arrow(pa.table(list(columns), ["term", "base", "identifier", "latest"])).insert_into(
        "concept_uri"
    )
