"""Finds the links between concepts that a well-formed thesaurus can't have."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter

from kbuild.thesaurus.pairs import Pair

CYCLE = "it would close a cycle of broader links"
REDUNDANT = "a chain of broader links already says so"
IN_LINE = "one concept is the other's ancestor, so they can't also be related"

Graph = dict[str, set[str]]


def faulty_links(links: list[Pair]) -> dict[Pair, str]:
    """The links to drop, each with its reason. Hierarchy links point up, and the last of a cycle goes."""
    faults = {}
    parents: Graph = defaultdict(set)
    children: Graph = defaultdict(set)
    for link in links:
        if link.type != "hypernym":
            continue
        if _reaches(link.b, link.a, parents, children):
            faults[link] = CYCLE
        else:
            parents[link.a].add(link.b)
            children[link.b].add(link.a)

    # Sets of ancestors are the bits of an integer. Only a concept that has children needs a bit.
    bit: dict[str, int] = {}
    ancestors: dict[str, int] = defaultdict(int)
    indirect: dict[str, int] = defaultdict(int)
    for concept in TopologicalSorter(parents).static_order():
        if children[concept]:
            bit[concept] = len(bit)
        for parent in parents[concept]:
            indirect[concept] |= ancestors[parent]
            ancestors[concept] |= ancestors[parent] | 1 << bit[parent]

    def among(concept: str, concepts: int) -> bool:
        return concept in bit and bool(concepts >> bit[concept] & 1)

    for link in links:
        if link.type != "hypernym":
            if among(link.a, ancestors[link.b]) or among(link.b, ancestors[link.a]):
                faults[link] = IN_LINE
        elif link not in faults and among(link.b, indirect[link.a]):
            faults[link] = REDUNDANT
    return faults


def lineage(concept: str, parents: Mapping[str, Iterable[str]]) -> set[str]:
    """It and its ancestors."""
    found, waiting = {concept}, [concept]
    for each in waiting:
        for parent in parents.get(each, ()):
            if parent not in found:
                found.add(parent)
                waiting.append(parent)
    return found


def _reaches(start: str, goal: str, parents: Graph, children: Graph) -> bool:
    """Searches from both ends, each time from the narrower one."""
    near, far = ({start}, {start}, parents), ({goal}, {goal}, children)
    while near[0] and near[0].isdisjoint(far[1]):
        if len(near[0]) > len(far[0]):
            near, far = far, near
        frontier, seen, steps = near
        frontier = set().union(*(steps[concept] for concept in frontier)) - seen
        seen |= frontier
        near = frontier, seen, steps
    return bool(near[0])
