"""Seeded changes to a vocabulary, for a taxonomist's jobs to undo: hidden parts, and made-up faults."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kbuild.thesaurus.hierarchy import lineage
from training.data import Vocabulary

HIDDEN_SHARE, FAULTY_SHARE = 0.2, 0.02
# A term, its definition, and the concepts that are right for it.
Question = tuple[str, str | None, set[str]]


def parents_in(vocabulary: Vocabulary) -> dict[str, list[str]]:
    labels = vocabulary.labels
    return {
        concept: [each for each in vocabulary.broader.get(concept, ()) if each in labels]
        for concept in labels
    }


def _shuffled(items: Iterable) -> list:
    listed = list(items)
    return [listed[place] for place in np.random.default_rng(0).permutation(len(listed))]


def without_leaves(vocabulary: Vocabulary) -> tuple[Vocabulary, list[Question]]:
    parents = parents_in(vocabulary)
    inner = {parent for above in parents.values() for parent in above}
    leaves = _shuffled(concept for concept, above in parents.items() if above and concept not in inner)
    hidden = dict.fromkeys(leaves[: round(HIDDEN_SHARE * len(leaves))])
    labels = {concept: terms for concept, terms in vocabulary.labels.items() if concept not in hidden}
    asked = [
        (vocabulary.labels[each][0], vocabulary.definitions.get(each), set(parents[each])) for each in hidden
    ]
    return replace(vocabulary, labels=labels), asked


def _other_labels(vocabulary: Vocabulary) -> list[tuple[str, str]]:
    return _shuffled((concept, term) for concept, terms in vocabulary.labels.items() for term in terms[1:])


def _without(vocabulary: Vocabulary, taken: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    gone = set(taken)
    return {
        c: [terms[0], *(t for t in terms[1:] if (c, t) not in gone)] for c, terms in vocabulary.labels.items()
    }


def without_labels(vocabulary: Vocabulary) -> tuple[Vocabulary, list[Question]]:
    others = _other_labels(vocabulary)
    hidden = others[: round(HIDDEN_SHARE * len(others))]
    return replace(vocabulary, labels=_without(vocabulary, hidden)), [(term, None, {c}) for c, term in hidden]


def _siblings(parents: dict[str, list[str]]) -> dict[str, list[str]]:
    """The top concepts count as siblings."""
    children = defaultdict(list)
    for concept, above in parents.items():
        for parent in above or [None]:
            children[parent].append(concept)
    return {
        c: [each for p in above or [None] for each in children[p] if each != c]
        for c, above in parents.items()
    }


def with_misplaced(vocabulary: Vocabulary) -> tuple[Vocabulary, set[str]]:
    """Some concepts go under a sibling of their parent."""
    parents, random, moved = parents_in(vocabulary), np.random.default_rng(0), set()
    siblings = _siblings(parents)

    for concept in _shuffled(concept for concept, above in parents.items() if above):
        parent, *others = parents[concept]
        wrong = [
            each
            for each in siblings[parent]
            if each not in lineage(concept, parents) and concept not in lineage(each, parents)
        ]
        if wrong and len(moved) < FAULTY_SHARE * len(parents):
            parents[concept] = [wrong[random.integers(len(wrong))], *others]
            moved.add(concept)
    return replace(vocabulary, broader=parents), moved


def with_too_high(vocabulary: Vocabulary) -> tuple[Vocabulary, set[str]]:
    """Some concepts go under their grandparent."""
    parents = parents_in(vocabulary)
    deep = _shuffled(concept for concept, above in parents.items() if len(above) == 1 and parents[above[0]])
    moved = {
        concept: parents[parents[concept][0]][:1] for concept in deep[: round(FAULTY_SHARE * len(parents))]
    }
    return replace(vocabulary, broader=parents | moved), set(moved)


def with_duplicates(vocabulary: Vocabulary) -> tuple[Vocabulary, set[str]]:
    """Some other labels become concepts beside their own. Gives both concepts of each such pair."""
    taken = list(dict(_other_labels(vocabulary)).items())[: round(FAULTY_SHARE * len(vocabulary.labels))]
    labels = _without(vocabulary, taken) | {f"{concept}-twin": [term] for concept, term in taken}
    broader = vocabulary.broader | {f"{concept}-twin": vocabulary.broader[concept] for concept, _ in taken}
    return replace(vocabulary, labels=labels, broader=broader), {
        c + end for c, _ in taken for end in ("", "-twin")
    }


def with_misnamed(vocabulary: Vocabulary) -> tuple[Vocabulary, set[str]]:
    """Some other labels go to a sibling of their concept."""
    siblings, others, random = (
        _siblings(parents_in(vocabulary)),
        _other_labels(vocabulary),
        np.random.default_rng(0),
    )
    taken = [each for each in others if siblings[each[0]]][: round(FAULTY_SHARE * len(others))]
    labels, receivers = _without(vocabulary, taken), set()
    for concept, term in taken:
        receivers.add(receiver := siblings[concept][random.integers(len(siblings[concept]))])
        labels[receiver].append(term)
    return replace(vocabulary, labels=labels), receivers


def hits(ranked: list[list[str]], asked: list[Question]) -> tuple[float, float]:
    """The shares of the questions with a right concept first, and among five."""
    right = [
        [concept in true for concept in concepts[:5]]
        for concepts, (*_, true) in zip(ranked, asked, strict=True)
    ]
    return float(np.mean([row[0] for row in right])), float(np.mean([any(row) for row in right]))
