"""The best places for terms, each with its confidence and its reason in words."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbuild.placement.lessons import ACTIONS, LABEL, NARROWER
from kbuild.placement.placer import Placer
from kbuild.placement.shortlist import Shortlists, shortlists
from kbuild.placement.taxonomy import Questions, Taxonomy, Terms
from kbuild.runtime.arrays import Floats
from kbuild.runtime.caseless import lowered
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.workers import Workers

ALREADY = "it is a label of this concept already"
# Below this cosine, two terms are not called alike.
_ALIKE = 0.3


class Placement(NamedTuple):
    # Places in the terms that were asked about, in ACTIONS, and in the taxonomy.
    term: int
    action: int
    concept: int
    confidence: float
    reason: str


def placements(
    taxonomy: Taxonomy,
    placer: Placer,
    terms: Terms,
    actions: Sequence[int],
    top: int,
    rejected: Container[tuple[str, int]],
    workers: Workers,
) -> Iterator[Placement]:
    """By term, the best first. With one action, a confidence takes it as given that this is the right one.

    A term that is a concept's preferred label is placed as if that concept were not there.
    """
    holders = [taxonomy.labels_spelled.get(lowered(text), []) for text in terms.texts]
    named = [[taxonomy.concept_of[row] for row in rows if taxonomy.is_preferred(row)] for rows in holders]
    hidden = np.array([concepts[0] if len(concepts) == 1 else -1 for concepts in named], int)
    number = 0
    for lists in shortlists(taxonomy, Questions(terms, hidden, np.full(len(terms), -1)), workers):
        chances, shares = placer.chances(lists)
        chances = chances * shares[:, None] if len(actions) > 1 else chances
        links = lists.links
        for row in range(len(chances)):
            own = (
                list(dict.fromkeys(taxonomy.concept_of[holders[number]].tolist())) if LABEL in actions else []
            )
            found = [Placement(number, LABEL, concept, 1.0, ALREADY) for concept in own]
            reasons = Reasons(taxonomy, terms.take(slice(number, number + 1)), lists.take(row), links[row])
            for cell in np.argsort(-chances[row][:, actions], axis=None, kind="stable").tolist():
                place, action = cell // len(actions), actions[cell % len(actions)]
                concept = int(lists.concepts[row, place])
                if len(found) >= top:
                    break
                is_known = action == LABEL and concept in own
                if (
                    lists.listed[row, place]
                    and not is_known
                    and (lowered(terms.texts[number]), concept) not in rejected
                ):
                    confidence = float(chances[row, place, action])
                    found.append(Placement(number, action, concept, confidence, reasons.of(place, action)))
            yield from found[:top]
            number += 1


class Reasons:
    """For one term and its shortlist."""

    def __init__(self, taxonomy: Taxonomy, term: Terms, listed: Shortlists, links: Floats) -> None:
        self._taxonomy, self._term, self._listed, self._links = taxonomy, term, listed, links

    def of(self, place: int, action: int) -> str:
        has = dict(zip(self._listed.names, self._listed.features[place].tolist(), strict=True))
        label = self._nearest_label(self._listed.concepts[place])
        reasons = list(self._for_a_parent(place, has) if action == NARROWER else _for_a_label(has, label))
        is_close = max(has["cosine"], has["described"]) >= _ALIKE
        return "; ".join(reasons[:2]) or f"{'close' if is_close else 'not close'} in meaning to {label}"

    def _for_a_parent(self, place: int, has: dict[str, float]) -> Iterator[str]:
        if has["whole_label_defines"] > 0.3:
            yield "its definition names the concept"
        cosines = np.maximum(self._listed.feature("cosine"), self._listed.feature("described"))
        children = np.flatnonzero(self._links[:, place])[:2]
        if alike := [self._listed.concepts[child] for child in children if cosines[child] >= _ALIKE]:
            yield f"like its narrower {' and '.join(self._taxonomy.preferred.texts[alike])}"
        if has["whole_label_with_head"]:
            yield "it is the concept's label with more words"
        elif has["same_head"]:
            yield "it has the same head word"
        elif has["whole_label_in_term"]:
            yield "it holds the concept's label"
        elif has["wordnet_above"] > 0.15:
            yield "WordNet has it as a kind of this"

    def _nearest_label(self, concept: int) -> str:
        labels = slice(*self._taxonomy.starts[concept : concept + 2])
        cosines = self._taxonomy.labels.vectors[labels] @ self._term.vectors[0]
        return self._taxonomy.labels.texts[labels][cosines.argmax()]


def _for_a_label(has: dict[str, float], label: str) -> Iterator[str]:
    if has["same_spelling"]:
        yield f"a variant of {label}"
    elif has["abbreviates"] or has["spells_out"]:
        yield "one is the other's initials"
    elif has["same_sense"] > 0.05:
        yield "a synonym in WordNet"
    elif has["trigrams"] > 0.7:
        yield f"spelled much like {label}"


def action_numbers(name: str | None) -> list[int]:
    """Those that `--as` names."""
    if name is not None and name.strip().lower() not in ACTIONS:
        raise KbuildError(f"unknown action {name!r}; choose from {', '.join(ACTIONS)}")
    return [NARROWER, LABEL] if name is None else [ACTIONS.index(name.strip().lower())]
