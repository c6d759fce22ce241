"""The hierarchy as an outline."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kbuild.runtime.errors import KbuildError
from kbuild.store.connections import Connection
from kbuild.store.contexts import contexts_of
from kbuild.store.lookup import resolve_term
from kbuild.store.naming import side_named
from kbuild.thesaurus.hierarchy import lineage


class Line(NamedTuple):
    depth: int
    concept: str
    label: str
    parent: str | None
    # Of the link to the parent.
    confidence: float | None
    verdict: str | None
    # How many concepts are directly below it, whether or not they follow.
    narrower: int


def outline(con: Connection, name: str | None, deepest: int | None) -> Iterator[Line]:
    """A concept with several parents comes under each, but what is below it comes only the first time."""
    labels = dict(con.execute("SELECT concept, coalesce(label, concept) FROM concept").fetchall())
    links = con.execute(
        "SELECT concept_b, concept_a, confidence, verdict FROM concept_link WHERE type = 'broader'"
    )
    children, has_parent = defaultdict(list), set()
    for parent, child, *link in sorted(links.fetchall(), key=lambda row: (labels[row[1]].casefold(), row[1])):
        children[parent].append((child, *link))
        has_parent.add(child)

    opened: set[str] = set()

    def branch(top: str) -> Iterator[Line]:
        waiting: list[tuple[int, str, str | None, float | None, str | None]] = [(0, top, None, None, None)]
        while waiting:
            depth, concept, parent, confidence, verdict = waiting.pop()
            yield Line(depth, concept, labels[concept], parent, confidence, verdict, len(children[concept]))
            if concept not in opened and depth != deepest:
                opened.add(concept)
                waiting += [
                    (depth + 1, child, concept, sure, verdict)
                    for child, sure, verdict in reversed(children[concept])
                ]

    in_order = sorted(
        labels, key=lambda concept: (not children[concept], labels[concept].casefold(), concept)
    )
    tops = (
        [each for each in in_order if each not in has_parent] if name is None else _concepts_named(con, name)
    )
    if name is None:
        # No top concept leads to a cycle that has nothing above it.
        below = {parent: [child for child, *_ in listed] for parent, listed in children.items()}
        reached = lineage("", below | {"": tops})
        for concept in in_order:
            if concept not in reached:
                tops.append(concept)
                reached |= lineage(concept, below)
    for top in tops:
        yield from branch(top)


def _concepts_named(con: Connection, name: str) -> list[str]:
    side = side_named(con, name)
    [contexts] = contexts_of(con, [side._replace(term=resolve_term(con, side.term))]).values()
    if not contexts:
        raise KbuildError(f"{name!r} is no concept of the thesaurus; `kbuild place` says where it would go")
    return [context.concept for context in contexts]
