"""What the decisions come to: which concepts a pair of terms is about, and the verdicts on pairs of terms."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property

from kbuild.runtime.caseless import Spellings
from kbuild.runtime.errors import KbuildError
from kbuild.thesaurus.decisions import ACCEPTED, REJECTED, Decision, DecisionIndex, Side
from kbuild.thesaurus.given import Given


class SharedLabel(KbuildError):
    def __init__(self, term: str, concepts: Sequence[str]) -> None:
        super().__init__(f"{term!r} is a label of {len(concepts)} concepts")
        self.term, self.concepts = term, concepts


class Rulings:
    """The user's decisions, the oldest first, over the given concepts and the vocabulary."""

    def __init__(self, given: Given, decisions: Sequence[Decision], terms: Container[str]) -> None:
        self.given, self.terms = given, terms
        self.index = DecisionIndex(decisions)

    def within(self, nodes: Container[str]) -> "Rulings":
        """The part that keeps to these terms and concepts."""
        decisions = [each for each in self.index.decisions if each.term_a in nodes and each.term_b in nodes]
        return Rulings(self.given.within(nodes), decisions, self.terms)

    def obstacle(self, decision: Decision) -> str | None:
        """Why a decision cannot apply for now."""
        for side in decision.sides:
            if side.concept and side.concept not in self.given.labels:
                return "the inputs no longer have one of the concepts"
            if side.term not in self.terms:
                return "one of the terms has been taken off the list (accept the pair again to bring it back)"
        return None

    @cached_property
    def in_force(self) -> list[Decision]:
        """The oldest first. Respellings, and rows added by hand, can leave two decisions on one pair."""
        return [
            decision
            for place, decision in enumerate(self.index.decisions)
            if not self.obstacle(decision) and self.index.places(decision)[-1] == place
        ]

    @cached_property
    def current(self) -> Given:
        return self.given.amended(self.in_force)

    @cached_property
    def unmerged(self) -> Given:
        """Decisions attach to the concepts as they were given, so that withdrawing a merge restores all."""
        if not self.current.replaced:
            return self.current
        return self.given.amended([decision for decision in self.in_force if not decision.merged])

    @cached_property
    def stated(self) -> list[Decision]:
        """The pairs that the thesaurus accepts, but for those that the user has decided."""
        decided = DecisionIndex(self.in_force)
        terms = {term for decision in self.in_force for term in decision.terms}
        keys = {decision.key for decision in self.in_force}

        def is_decided(row: Decision) -> bool:
            return row.key in keys or (row.term_a in terms and bool(decided.places(row)))

        return [row for row in self.current.stated() if not is_decided(row)]

    def verdicts(self) -> list[Decision]:
        """One for each pair of terms. An accepted reading keeps a pair, whichever others are rejected."""
        ranked = (
            *(decision for decision in reversed(self.in_force) if decision.verdict == ACCEPTED),
            *self.stated,
            *(decision for decision in self.in_force if decision.verdict == REJECTED),
            *self._rejected_through_concepts(),
        )
        once: dict[tuple[str, str], Decision] = {}
        for decision in ranked:
            if decision.term_a != decision.term_b:
                once.setdefault(decision.terms, decision)
        return list(once.values())

    def _rejected_through_concepts(self) -> Iterator[Decision]:
        def terms(side: Side) -> list[str]:
            labels = self.unmerged.labels[side.concept] if side.concept else ()
            return [side.term, *(term for term in labels if len(self.unmerged.concepts_of[term]) == 1)]

        for decision in self.in_force:
            if decision.verdict == REJECTED:
                a, b = map(terms, decision.sides)
                yield from (Decision(x, y, REJECTED) for x in a for y in b)

    def about(self, a: Side, b: Side) -> Decision:
        """The pair that a user names, undecided, with the concept of each side that has one.

        Two labels of one concept are about whether the less preferred one is its label.
        """
        if a.key == b.key:
            raise KbuildError(f"{a.term!r} cannot be related to itself; name two terms")
        if shared := sorted(self._ever_labelled(a) & self._ever_labelled(b)):
            return self._about_a_label(a, b, shared)
        return Decision.on(self._attached(a), self._attached(b))

    def _ever_labelled(self, side: Side) -> set[str]:
        if side.concept:
            return {side.concept}
        return {*self.given.concepts_of.get(side.term, ()), *self.unmerged.concepts_of.get(side.term, ())}

    def _about_a_label(self, a: Side, b: Side, shared: list[str]) -> Decision:
        def stands_for(side: Side) -> list[str]:
            return [each for each in shared if side.concept or self.given.labels[each][0] == side.term]

        if a.term == b.term:
            raise KbuildError(f"{a.term!r} cannot be related to itself; name two terms")
        for side, other in sorted([(a, b), (b, a)], key=lambda sides: sides[0].concept is None):
            if len(concepts := stands_for(side)) > 1:
                raise SharedLabel(side.term, concepts)
            if concepts:
                decision = Decision.on(Side(side.term, concepts[0]), Side(other.term))
                return decision if side is a else decision.turned()
        earlier = self.index.naming(a.term, b.term)
        return Decision.on(*(earlier[-1].sides if earlier else (a, b)))

    def _attached(self, side: Side) -> Side:
        concepts = [side.concept] if side.concept else self.unmerged.concepts_of.get(side.term, [])
        if len(concepts) > 1:
            raise SharedLabel(side.term, concepts)
        return Side(side.term, concepts[0] if concepts else None)

    def label_for(self, side: Side) -> Side:
        """The side by a label that its concept has now: the same if it can be, else the preferred one."""
        assert side.concept is not None
        labels = self.unmerged.labels[side.concept]
        return Side(Spellings(labels).find(side.term) or labels[0], side.concept)

    def standing(self, pair: Decision) -> Decision:
        """The user's decision on a pair, or else the thesaurus's."""
        found = self.index.latest(pair) or self._imported(pair) or Decision.on(*pair.sides)
        return pair._replace(verdict=found.verdict, type=found.type)

    def accepted_type(self, pair: Decision) -> str | None:
        """The type that the user or the thesaurus has given the pair, under any of its labels."""
        known = self.index.latest(pair), self._imported(pair)
        return next((decision.type for decision in known if decision and decision.type), None)

    def _imported(self, pair: Decision) -> Decision | None:
        a, b = map(self._ever_labelled, pair.sides)
        if any({pair.term_a, pair.term_b} <= set(self.given.labels.get(concept, ())) for concept in a & b):
            return pair._replace(verdict=ACCEPTED, type="synonym")
        link = self.given.link_between.get(pair.key)
        return link and Decision.on(Side("", link.a), Side("", link.b), ACCEPTED, link.type).facing(pair)
