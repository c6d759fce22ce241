"""Identifiers that stay with a concept when it gains or loses some of its terms.

A concept's first identifier is a hash of its preferred term. Later it goes to the concept that has most of
the terms that had it: first as SKOS exports have published them, then as they last stood.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

LENGTH = 13


class Holder(NamedTuple):
    term: str
    identifier: str
    # False if the term has since moved to another concept.
    latest: bool = True


def digest(text: str) -> str:
    return ("c" + hashlib.sha256(text.encode()).hexdigest())[:LENGTH]


def assign_identifiers(
    groups: Sequence[Sequence[str]],
    published: Sequence[Holder],
    last: Sequence[Holder],
    taken: Iterable[str],
    uris: Callable[[Sequence[str], set[str]], Iterable[str]],
) -> list[str]:
    """An identifier for each group of terms, whose first is the preferred one.

    `uris` offers some for a new concept, given those in use. They come before its hash.
    """
    place = {term: number for number, group in enumerate(groups) for term in group}
    # An imported thesaurus may be an earlier export, whose URIs end in our identifiers.
    used = {name for uri in taken for name in (uri, uri[-LENGTH:])}
    names: dict[int, str] = {}
    for holders in (published, last):
        known = [(place[h.term], h) for h in holders if h.term in place and place[h.term] not in names]
        for number, name in _strongest_first(known, groups):
            if number not in names and name not in used:
                names[number] = name
                used.add(name)
    used.update(holder.identifier for holder in published)
    for number, group in enumerate(groups):
        if number not in names:
            fresh = chain(uris(group, used), (digest(group[0] + "\n" * attempt) for attempt in count()))
            names[number] = next(name for name in fresh if name not in used)
            used.add(names[number])
    return [names[number] for number in range(len(groups))]


def _strongest_first(
    known: list[tuple[int, Holder]], groups: Sequence[Sequence[str]]
) -> list[tuple[int, str]]:
    """The groups' claims. Besides its latest holders, only an identifier's namesake can take it back."""
    holders = Counter((number, holder.identifier) for number, holder in known if holder.latest)
    namesakes = {(number, h.identifier): h.term for number, h in known if digest(h.term) == h.identifier}

    def strength(claim: tuple[int, str]) -> tuple[int, bool, bool, tuple[int, str]]:
        return -holders[claim], namesakes.get(claim) != groups[claim[0]][0], claim not in namesakes, claim

    return sorted(holders.keys() | namesakes.keys(), key=strength)


def replaced(published: Iterable[Holder], now: Mapping[str, str]) -> dict[str, set[str]]:
    """The identifiers that no concept has any more, with those that their terms have now."""
    in_use = set(now.values())
    successors: dict[str, set[str]] = {}
    for term, name, _ in published:
        if name not in in_use and term in now:
            successors.setdefault(name, set()).add(now[term])
    return successors


def republished(published: Iterable[Holder], now: Mapping[str, str]) -> set[Holder]:
    return {Holder(term, name) for term, name in now.items()} | {
        Holder(term, name, now[term] == name if term in now else latest) for term, name, latest in published
    }


def sense_id(term: str, definition: str) -> str:
    """For one of a term's several definitions. It does not depend on their order in the list."""
    return digest(f"{term}\n{definition}")
