"""The concepts that the inputs give: those of an imported thesaurus, and the senses of a term list."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from kbuild.sources.label_pairs import label_pairs
from kbuild.thesaurus.decisions import ACCEPTED, Decision, Side
from kbuild.thesaurus.pairs import Pair, ends


@dataclass(frozen=True)
class Given:
    # Each concept's terms, the preferred one first.
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Upward links. One may lead to a concept that has no English label.
    links: Sequence[Pair] = ()
    # By the key of a side: of a concept, or of a term that has one sense.
    definitions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The concepts that come from a thesaurus.
    imported: frozenset[str] = frozenset()
    # The concepts that decisions have merged into others, each with the one that stays.
    replaced: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def concepts_of(self) -> dict[str, list[str]]:
        concepts = defaultdict(list)
        for concept, terms in self.labels.items():
            for term in terms:
                concepts[term].append(concept)
        return dict(concepts)

    @cached_property
    def link_between(self) -> dict[tuple[str, str], Pair]:
        """Where a thesaurus links two concepts twice, the hierarchy counts."""
        ordered = sorted(self.links, key=lambda link: (link.type, link), reverse=True)
        return {ends(link.a, link.b): link for link in ordered}

    def amended(self, decisions: Sequence[Decision], with_new_labels: bool = True) -> "Given":
        """With the labels and links that the decisions, of which later ones rule, take away or add."""
        is_label: dict[Side, bool] = {}
        between: dict[tuple[str, str], Decision] = {}
        replaced = _survivors(decisions)
        for decision in decisions:
            a, b = sorted(decision.sides, key=lambda side: side.concept is None)
            if a.concept and b.concept:
                now = decision.redirected(replaced)
                between[now.key] = now
            elif a.concept:
                is_label[Side(b.term, a.concept)] = decision.makes_synonyms

        labels = dict(self.labels)
        for (term, concept), holds in is_label.items():
            assert concept is not None
            name, *others = labels[concept]
            if not holds:
                labels[concept] = [name, *(other for other in others if other != term)]
            elif with_new_labels and term not in labels[concept]:
                labels[concept] = [name, *others, term]

        def stands(link: Pair) -> bool:
            decision = between.get(ends(link.a, link.b))
            if decision is None or decision.verdict != ACCEPTED:
                return decision is None
            decided = Pair(str(decision.concept_a), str(decision.concept_b), decision.type or link.type)
            return decision.type is None or link.agrees_with(decided.upward())

        for concept, survivor in replaced.items():
            labels[survivor] = list(dict.fromkeys([*labels[survivor], *labels.pop(concept)]))
        links = list(filter(stands, _redirected(self.links, replaced)))
        return Given(labels, links, self.definitions, self.imported, replaced)

    def within(self, nodes: Container[str]) -> "Given":
        """The part with these concepts. It still counts as a thesaurus if the whole does."""
        labels = {concept: terms for concept, terms in self.labels.items() if concept in nodes}
        links = [link for link in self.links if link.a in nodes and link.b in nodes]
        return Given(labels, links, self.definitions, self.imported)

    def stated(self) -> Iterator[Decision]:
        """What it says, as accepted pairs: the labels of one concept, and those preferred of linked ones."""
        for concept, terms in self.labels.items():
            for a, b in label_pairs(terms):
                yield Decision(a, b, ACCEPTED, "synonym", concept, concept)
        for a, b, kind, *_ in sorted(self.link_between.values(), key=lambda link: (link.type, link)):
            if a in self.labels and b in self.labels and self.labels[a][0] != self.labels[b][0]:
                yield Decision(self.labels[a][0], self.labels[b][0], ACCEPTED, kind, a, b)

    def keeps_apart(self, pair: Pair) -> bool:
        """Terms with different definitions are different concepts, unless a reviewer says otherwise."""
        if pair.accepted or pair.type != "synonym":
            return False
        a, b = self._definitions_of(pair.a), self._definitions_of(pair.b)
        return bool(a and b and a.isdisjoint(b))

    def _definitions_of(self, term: str) -> set[str]:
        keys = (Side(term).key, *self.concepts_of.get(term, ()))
        return {text.casefold().rstrip(".") for key in keys for text in self.definitions.get(key, ())}


def _survivors(decisions: Sequence[Decision]) -> dict[str, str]:
    """A merge of two concepts that are one by now changes nothing."""
    replaced: dict[str, str] = {}
    for decision in decisions:
        if merge := decision.merge:
            gone, survivor = (replaced.get(concept, concept) for concept in merge)
            if gone != survivor:
                replaced = {old: survivor if new == gone else new for old, new in replaced.items()}
                replaced[gone] = survivor
    return replaced


def _redirected(links: Sequence[Pair], replaced: Mapping[str, str]) -> Sequence[Pair]:
    """A merged concept's links go to the survivor. They come last, so they give way to the survivor's own."""
    if not replaced:
        return links
    kept = [link for link in links if link.a not in replaced and link.b not in replaced]
    linked = {ends(link.a, link.b) for link in kept}
    for link in sorted(set(links) - set(kept), key=lambda link: (link.type, link)):
        a, b = (replaced.get(concept, concept) for concept in link[:2])
        if a != b and ends(a, b) not in linked:
            linked.add(ends(a, b))
            kept.append(Pair(a, b, link.type) if link.type == "hypernym" else Pair(*ends(a, b), link.type))
    return kept


KEPT_APART = "their definitions differ (accept the pair if they are one concept)"
