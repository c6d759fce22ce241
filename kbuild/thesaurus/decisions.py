"""A decision on a pair, each of whose sides is a concept of the inputs or else a bare term.

One between a concept and a bare term also says whether the term is a label of the concept.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kbuild.model.relation_types import INVERSE
from kbuild.thesaurus.pairs import ends

ACCEPTED, REJECTED = "accepted", "rejected"


class Side(NamedTuple):
    term: str
    concept: str | None = None

    @property
    def key(self) -> str:
        # No id of a concept holds a space.
        return self.concept or f" {self.term}"


class Decision(NamedTuple):
    """`type` says what b is to a. With no verdict, the pair is undecided."""

    term_a: str
    term_b: str
    verdict: str | None = None
    type: str | None = None
    concept_a: str | None = None
    concept_b: str | None = None
    # Of two concepts that are accepted as synonyms: "a" or "b", whichever is merged into the other.
    merged: str | None = None

    @classmethod
    def on(cls, a: Side, b: Side, verdict: str | None = None, type: str | None = None) -> "Decision":
        return cls(a.term, b.term, verdict, type, a.concept, b.concept)

    @property
    def merge(self) -> tuple[str, str] | None:
        """The concept that goes, and the one that stays."""
        if not (self.merged and self.makes_synonyms and self.concept_a and self.concept_b):
            return None
        return (self.concept_a, self.concept_b) if self.merged == "a" else (self.concept_b, self.concept_a)

    def redirected(self, replaced: Mapping[str, str]) -> "Decision":
        """On the concepts that its own have been merged into."""
        a, b = (concept and replaced.get(concept, concept) for concept in (self.concept_a, self.concept_b))
        return self._replace(concept_a=a, concept_b=b)

    @property
    def sides(self) -> tuple[Side, Side]:
        return Side(self.term_a, self.concept_a), Side(self.term_b, self.concept_b)

    @property
    def key(self) -> tuple[str, str]:
        return ends(Side(self.term_a, self.concept_a).key, Side(self.term_b, self.concept_b).key)

    @property
    def terms(self) -> tuple[str, str]:
        return ends(self.term_a, self.term_b)

    @property
    def makes_synonyms(self) -> bool:
        return self.verdict == ACCEPTED and self.type == "synonym"

    def turned(self) -> "Decision":
        a, b = self.sides
        turned = Decision.on(b, a, self.verdict, INVERSE.get(self.type or "", self.type))
        return turned._replace(merged="b" if self.merged == "a" else "a") if self.merged else turned

    def facing(self, other: "Decision") -> "Decision":
        """This decision, in the direction of another on the same pair."""
        if self.key == other.key:
            return self if self.sides[0].key == other.sides[0].key else self.turned()
        return self if self.term_a == other.term_a else self.turned()

    def is_on_terms_of(self, other: "Decision") -> bool:
        """Whether both name the same terms, and neither takes one of them for another concept."""
        if self.terms != other.terms or self.term_a == self.term_b:
            return False
        sides = zip(
            self.sides, other.sides if self.term_a == other.term_a else other.sides[::-1], strict=True
        )
        return all(None in (x.concept, y.concept) or x.concept == y.concept for x, y in sides)


class DecisionIndex:
    """Finds the decisions that are on the same pair as another, which that one would replace."""

    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        self.decisions: list[Decision] = []
        self._by_key: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._by_terms: dict[tuple[str, str], list[int]] = defaultdict(list)
        for decision in decisions:
            self.add(decision)

    def add(self, decision: Decision) -> None:
        self._by_key[decision.key].append(len(self.decisions))
        self._by_terms[decision.terms].append(len(self.decisions))
        self.decisions.append(decision)

    def places(self, decision: Decision) -> list[int]:
        named = self._by_terms.get(decision.terms, ())
        alike = (place for place in named if self.decisions[place].is_on_terms_of(decision))
        return sorted({*self._by_key.get(decision.key, ()), *alike})

    def latest(self, decision: Decision) -> Decision | None:
        """In the direction of the given one."""
        places = self.places(decision)
        return self.decisions[places[-1]].facing(decision) if places else None

    def naming(self, term_a: str, term_b: str) -> list[Decision]:
        """Those that name just these terms, with `term_a` first."""
        found = (self.decisions[place] for place in self._by_terms.get(ends(term_a, term_b), ()))
        return [each if each.term_a == term_a else each.turned() for each in found]
