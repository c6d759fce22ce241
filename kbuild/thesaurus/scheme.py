"""From relations between terms to concepts and the links between them, on top of the given concepts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from kbuild.thesaurus.decisions import REJECTED, Decision, Side
from kbuild.thesaurus.given import KEPT_APART
from kbuild.thesaurus.hierarchy import REDUNDANT, faulty_links
from kbuild.thesaurus.identifiers import Holder, assign_identifiers
from kbuild.thesaurus.pairs import Pair, ends
from kbuild.thesaurus.rulings import Rulings
from kbuild.thesaurus.synonyms import group_synonyms, preference, synonym_graph
from kbuild.thesaurus.uri_patterns import Minter

WOULD_MERGE = "it would merge two concepts whose other labels or URIs keep them apart"
NOT_MERGED = "the terms label two concepts, and this decision was no merge (`kbuild merge` makes one)"
OTHER_LINK = "the two terms are in one concept, or in two that have another link"
SHARED = "a term labels several concepts (accept the pair with the URI of the one that is meant)"
OVERRULED = "a link between the two terms' concepts was rejected later"
STILL_LABELS = "both terms stay labels of one concept (reject one with the preferred label to take it off)"
STILL_LINKED = "the thesaurus links the two terms' concepts (reject the pair again to remove that link)"


@dataclass
class Scheme:
    """An imported concept goes by its URI, and any other by its identifier."""

    # Each concept's terms, the preferred one first.
    labels: dict[str, list[str]] = field(default_factory=dict)
    # The concept that takes a term's links. A label of several given concepts has none.
    home: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    links: list[Pair] = field(default_factory=list)
    # Of the labels that come from unreviewed synonyms.
    confidence: dict[Side, float | None] = field(default_factory=dict)
    omissions: list[tuple[Pair, str]] = field(default_factory=list)

    def name(self, concept: str) -> str:
        return self.labels[concept][0] if concept in self.labels else concept

    def about(self, nodes: set[str]) -> "Scheme":
        """The part that has to do with these terms and concepts."""
        labels = {concept: terms for concept, terms in self.labels.items() if terms[0] in nodes}
        nodes = nodes | labels.keys()
        return replace(
            self,
            labels=labels,
            links=[link for link in self.links if not nodes.isdisjoint(link[:2])],
            omissions=[entry for entry in self.omissions if not nodes.isdisjoint(entry[0][:2])],
        )


@dataclass(frozen=True)
class Material:
    rulings: Rulings
    # The decisions and unreviewed relations that are to go in, the best first.
    accepted: Sequence[Decision]
    suggestions: Sequence[Pair]
    frequencies: Mapping[str, int | None]
    definitions: Mapping[str, str]
    published: Sequence[Holder]
    last: Sequence[Holder]
    # Where this is only a part of the thesaurus: the ids of the other concepts.
    taken: Sequence[str] = ()
    # Gives new concepts URIs like those of the imported thesaurus.
    minter: Minter | None = None


def make_scheme(material: Material, repair: bool = False) -> Scheme:
    """With `repair`, the imported thesaurus's own faulty links go too."""
    return _Maker(material).make(repair)


class _Maker:
    def __init__(self, material: Material) -> None:
        self.material = material
        self.given = material.rulings.given.amended(material.rulings.in_force, with_new_labels=False)
        self.decisions, self.accepted = (
            [each.redirected(self.given.replaced) for each in decisions] if self.given.replaced else decisions
            for decisions in (material.rulings.in_force, material.accepted)
        )
        self.scheme = Scheme({concept: list(terms) for concept, terms in self.given.labels.items()})
        self.shared: set[str] = set()

    def make(self, repair: bool) -> Scheme:
        on_terms = self._add_accepted_labels()
        pairs = [Pair(d.term_a, d.term_b, d.type or "related") for d in on_terms]
        for pair in self.material.suggestions:
            if self.given.keeps_apart(pair):
                self._omit(pair, KEPT_APART)
            else:
                pairs.append(pair)
        decided = [*on_terms, *[None] * (len(pairs) - len(on_terms))]
        entries = [entry for entry in zip(pairs, decided, strict=True) if self._is_clear(*entry)]

        # A curated thesaurus gains only the terms that are linked to something.
        terms = {term for pair, d in entries for term, concept in _sides(pair, d) if not concept}
        terms.update(() if self.given.imported else self.material.frequencies)
        self._add_concepts(terms - self.shared, [pair for pair, _ in entries if pair.type == "synonym"])
        self._add_definitions()
        self._add_links([entry for entry in entries if entry[0].type != "synonym"], repair)
        return self.scheme

    def _omit(self, pair: Pair, reason: str) -> None:
        self.scheme.omissions.append((pair, reason))

    def _add_accepted_labels(self) -> list[Decision]:
        """Gives the other accepted decisions."""
        labels, others = self.scheme.labels, []
        for decision in self.accepted:
            a, b = sorted(decision.sides, key=lambda side: side.concept is None)
            if not (decision.makes_synonyms and a.concept):
                others.append(decision)
            elif b.concept:
                if a.concept != b.concept:
                    self._omit(Pair(decision.term_a, decision.term_b, "synonym"), NOT_MERGED)
            elif b.term not in labels[a.concept]:
                labels[a.concept].append(b.term)
        for concept, terms in labels.items():
            self.shared.update(
                term for term in terms if self.scheme.home.setdefault(term, concept) != concept
            )
        for term in self.shared:
            del self.scheme.home[term]
        return others

    def _is_clear(self, pair: Pair, decision: Decision | None) -> bool:
        if not self.shared or not any(
            term in self.shared for term, concept in _sides(pair, decision) if not concept
        ):
            return True
        concepts = self.material.rulings.current.concepts_of
        if pair.type != "synonym" or set(concepts.get(pair.a, ())).isdisjoint(concepts.get(pair.b, ())):
            self._omit(pair, SHARED)
        return False

    def _add_concepts(self, terms: set[str], synonyms: list[Pair]) -> None:
        scheme, labels, home = self.scheme, self.scheme.labels, self.scheme.home
        for a, b, *_ in synonyms:
            for term, other in ((a, b), (b, a)):
                if other not in home and term in home and scheme.name(home[term]) == term:
                    home[other] = home[term]
                    labels[home[term]].append(other)

        grouped = group_synonyms([pair for pair in synonyms if pair.a not in home and pair.b not in home])
        best_first = preference(self.material.frequencies)
        groups = [sorted(group, key=best_first) for group in set(grouped.values())]
        groups = sorted([*groups, *([term] for term in terms - home.keys() - grouped.keys())])
        taken = [*self.material.rulings.given.labels, *self.material.taken]
        identifiers = assign_identifiers(
            groups, self.material.published, self.material.last, taken, self._uris
        )
        for identifier, group in zip(identifiers, groups, strict=True):
            labels[identifier] = group
            for term in group:
                home[term] = identifier

        # A term with two senses labels two concepts.
        graph = synonym_graph(synonyms)
        for pair in synonyms:
            sides = [(pair.a, home[pair.b]), (pair.b, home[pair.a])]
            if any(term in labels[concept] for term, concept in sides):
                continue
            for term, concept in sides:
                if concept not in self.given.labels and graph[term].issuperset(labels[concept]):
                    labels[concept].append(term)
                    break
            else:
                self._omit(pair, WOULD_MERGE)
        for a, b, _, confidence, accepted in synonyms:
            for term, name in () if accepted else ((a, b), (b, a)):
                if scheme.name(home[name]) == name and term in labels[home[name]]:
                    scheme.confidence[Side(term, home[name])] = confidence

    def _uris(self, terms: Sequence[str], used: set[str]) -> Iterable[str]:
        """Those that a new concept could have, going by the concept that it is first linked to."""
        if self.material.minter is None:
            return ()
        linked = (concept for term in terms for concept in self._linked_concepts[term])
        return self.material.minter.uris(terms[0], next(linked, None), used)

    @cached_property
    def _linked_concepts(self) -> dict[str, list[str]]:
        """By bare term, with its parents first."""
        linked = defaultdict(list)
        ways = (way for each in self.accepted for way in (each, each.turned()))
        for way in sorted(ways, key=lambda way: (way.type != "hypernym", way.concept_b or "")):
            if way.concept_b and not way.concept_a:
                linked[way.term_a].append(way.concept_b)
        return linked

    def _add_definitions(self) -> None:
        given, scheme = self.given.definitions, self.scheme
        for concept, terms in scheme.labels.items() if given or self.material.definitions else ():
            own = [term for term in terms if scheme.home.get(term) == concept]
            keys = [concept, *(Side(term).key for term in own)]
            if texts := dict.fromkeys(text for key in keys for text in given.get(key, ())):
                scheme.definitions[concept] = " ".join(texts)
            elif concept not in self.given.labels:
                # A file that was upgraded and not yet rebuilt has only the terms' definitions.
                defined = sorted(
                    (term != terms[0], term) for term in own if term in self.material.definitions
                )
                scheme.definitions.update(
                    (concept, self.material.definitions[term]) for _, term in defined[:1]
                )

    def _add_links(self, entries: list[tuple[Pair, Decision | None]], repair: bool) -> None:
        """Two concepts get one link: the imported one, else the best of those between their terms."""
        scheme, home = self.scheme, self.scheme.home
        links = list(self.given.links)
        between = {ends(link.a, link.b): link for link in links}
        rejected = self._rejections(between)
        # An accepted pair comes in whichever direction scores higher.
        order = {way: place for place, each in enumerate(self.decisions) for way in (each, each.turned())}
        for pair, decision in entries:
            (a, concept_a), (b, concept_b) = _sides(pair, decision)
            a, b = concept_a or home[a], concept_b or home[b]
            link, both = Pair(a, b, *pair[2:]).upward(), ends(a, b)
            if a == b or both in between:
                if pair.accepted and (a == b or not link.agrees_with(between[both])):
                    self._omit(pair, OTHER_LINK)
            elif both not in rejected or (decision and order[decision] > rejected[both]):
                between[both] = link
                links.append(link)
            elif decision:
                self._omit(pair, OVERRULED)

        faults = faulty_links(links)
        given = self.material.rulings.unmerged if self.given.replaced else self.given
        inherited = {} if repair else faulty_links(list(given.links))
        for link in links:
            if link not in faults or link in inherited:
                scheme.links.append(link)
            elif link.accepted or faults[link] != REDUNDANT:
                self._omit(link._replace(a=scheme.name(link.a), b=scheme.name(link.b)), faults[link])

    def _rejections(self, imported: Mapping[tuple[str, str], Pair]) -> dict[tuple[str, str], int]:
        """The pairs of concepts that are rejected, each with the place of its last rejection."""
        rejected: dict[tuple[str, str], int] = {}
        for place, decision in enumerate(self.decisions):
            a, b = (concept or self.scheme.home.get(term) for term, concept in decision.sides)
            if decision.verdict == REJECTED and a and b:
                rejected[ends(a, b)] = place
                if a == b or ends(a, b) in imported:
                    pair = Pair(decision.term_a, decision.term_b, REJECTED)
                    self._omit(pair, STILL_LABELS if a == b else STILL_LINKED)
        return rejected


def _sides(pair: Pair, decision: Decision | None) -> tuple[tuple[str, str | None], tuple[str, str | None]]:
    return decision.sides if decision else ((pair.a, None), (pair.b, None))
