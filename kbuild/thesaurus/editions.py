"""Carries decisions from one build to the next, through new spellings, renamed concepts and new URIs."""

from collections.abc import Mapping
from dataclasses import dataclass

from kbuild.thesaurus.decisions import Decision, Side
from kbuild.thesaurus.given import Given
from kbuild.thesaurus.identifiers import sense_id


@dataclass(frozen=True)
class Edition:
    before: Given
    after: Given
    # The new spelling of each term that has one.
    respelled: Mapping[str, str]
    # The labels that the user has added to concepts.
    added_labels: frozenset[Side]

    def carry(self, decision: Decision) -> Decision:
        old = decision.sides
        a, b = self._attached(self._followed(old[0]), self._followed(old[1]), old)
        if a.term == b.term and a.key != b.key and None in (a.concept, b.concept):
            # The bare term is now the concept's preferred label, so the concept's side takes another.
            side = a if a.concept else b
            others = [term for term in self.after.labels.get(side.key, ()) if term != side.term]
            moved = side._replace(term=others[0] if others else old[side is b].term)
            a, b = (moved, b) if side is a else (a, moved)
        if decision.merged:
            a, b = self._once_merged(a, b), self._once_merged(b, a)
        merged = decision.merged if a.concept and b.concept else None
        return Decision.on(a, b, decision.verdict, decision.type)._replace(merged=merged)

    def _once_merged(self, side: Side, other: Side) -> Side:
        """In an edition that has taken a merge in, the concept that went is only a label of the other."""
        is_label = side.term in self.after.labels.get(other.key, ())[1:]
        return Side(side.term) if is_label and side.concept not in self.after.labels else side

    def _followed(self, side: Side) -> Side:
        term = self.respelled.get(side.term, side.term)
        if side.concept is None:
            # A term that has gained a second definition is now two concepts.
            senses = (sense_id(term, text) for text in self.before.definitions.get(side.key, ()))
            return Side(term, next((sense for sense in senses if sense in self.after.labels), None))
        concept = self._successor(side.concept, term)
        if concept not in self.after.labels:
            return Side(term, None if self._is_bare(concept, term) else concept)
        labels = self.after.labels[concept]
        was_preferred = side.term in self.before.labels.get(side.concept, ())[:1]
        is_label = term in labels or side in self.added_labels
        return Side(term if is_label and not was_preferred else labels[0], concept)

    def _is_bare(self, concept: str, term: str) -> bool:
        """Whether a concept lives on as a term: as the one sense left, or with the thesaurus gone."""
        if ":" in concept:
            return not self.after.imported and len(self.before.concepts_of.get(term, ())) == 1
        return any(sense_id(term, text) == concept for text in self.after.definitions.get(Side(term).key, ()))

    def _successor(self, concept: str, term: str) -> str:
        """A concept whose id has gone is followed by the one new concept that has its label."""
        if concept in self.after.labels and not _is_blank(concept):
            return concept
        heirs = [
            heir
            for heir in self.after.concepts_of.get(term, ())
            if heir not in self.before.labels or _is_blank(heir)
        ]
        if len(heirs) == 1 or concept in heirs:
            return heirs[0] if len(heirs) == 1 else concept
        # Another concept may have its name by now.
        return "_:gone" if _is_blank(concept) else concept

    def _attached(self, a: Side, b: Side, old: tuple[Side, Side]) -> tuple[Side, Side]:
        """A bare term goes over to the concept that it has become a label of, or is the preferred one of."""

        def concepts(side: Side) -> list[str]:
            return [side.concept] if side.concept else self.after.concepts_of.get(side.term, [])

        shared = set(concepts(a)) & set(concepts(b))

        def attached(side: Side, other: Side, earlier: Side) -> Side:
            if side.concept or (shared and other.concept):
                return side
            choices = [each for each in concepts(side) if each in shared or not shared]
            if len(choices) != 1:
                return side
            is_preferred = self.after.labels[choices[0]][0] == side.term
            is_new = not shared and earlier.term not in self.before.concepts_of
            return Side(side.term, choices[0]) if is_preferred or is_new else side

        return attached(a, b, old[0]), attached(b, a, old[1])


def _is_blank(concept: str) -> bool:
    """A blank node's name depends on its place in the file."""
    return concept.startswith("_:")
