"""A draft hierarchy: one parent for each concept that has a likely one, around the links that are settled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from kbuild.thesaurus.decisions import ACCEPTED, Decision
from kbuild.thesaurus.hierarchy import Graph, lineage
from kbuild.thesaurus.pairs import Pair, ends

# From this probability on, a link gains more than it costs: F1 is best there on left-out vocabularies.
LIKELY = 0.12
# Where the user has named top concepts, a weak parent is better than none.
POSSIBLE = 0.05
# How much an accepted parent of a sibling counts, beside the probability of being siblings.
_SIBLINGS_WEIGHT = 0.5

# Two terms, and the probability that b is that to a.
Chances = Iterable[tuple[str, str, float]]


@dataclass(frozen=True)
class Prospects:
    """What a build has found, by term."""

    parents: Chances
    siblings: Chances
    # The named top concepts, and the likeliest of them for each term.
    tops: Sequence[str]
    branches: Chances


class Draft:
    def __init__(
        self, home: Mapping[str, str], settled: Sequence[Pair], decisions: Sequence[Decision]
    ) -> None:
        """`home` has each term's concept. The `settled` links are well formed, and all of them stay."""
        self._home = home
        self._decided: dict[tuple[str, str], Pair | None] = {}
        for decision in decisions:
            a, b = (concept or home.get(term) for term, concept in decision.sides)
            if a and b and a != b:
                link = Pair(a, b, decision.type or "related").upward()
                self._decided[ends(a, b)] = link if decision.verdict == ACCEPTED else None
        self._accepted_parents: Graph = defaultdict(set)
        self._parents: Graph = defaultdict(set)
        for links, graph in ((self._decided.values(), self._accepted_parents), (settled, self._parents)):
            for each in links:
                if each and each.type == "hypernym":
                    graph[each.a].add(each.b)
        # By root: the concepts that may not come above it, or a settled link of its branch would be at fault.
        self._barred: Graph = defaultdict(set)
        for a, b, kind, *_ in settled:
            if kind != "hypernym":
                self._bar(a, {b})
                self._bar(b, {a})
            elif len(self._parents[a]) > 1:
                self._bar(a, {b})

    def parents(self, prospects: Prospects, least: float) -> list[Pair]:
        """The likeliest links go in first, and a concept whose best would close a cycle takes its next."""
        tops = {self._home[term] for term in prospects.tops if term in self._home}
        chosen = []
        for chance, a, b in sorted((-chance, *pair) for pair, chance in self._chances(prospects).items()):
            if -chance >= least and a not in tops and self._link(a, b):
                chosen.append(Pair(a, b, "hypernym", -chance, False))
        if tops and least <= POSSIBLE:
            chosen += self._under_tops(tops, prospects.branches)
        return chosen

    def associations(self, pairs: Iterable[Pair], between_siblings: bool) -> Iterator[Pair]:
        """Those that the hierarchy does not imply, each pair of concepts once."""
        seen = set(self._decided)
        for pair in pairs:
            a, b = self._home.get(pair.a), self._home.get(pair.b)
            if a and b and ends(a, b) not in seen and a not in self._lineage(b) and b not in self._lineage(a):
                seen.add(ends(a, b))
                if between_siblings or self._parents[a].isdisjoint(self._parents[b]):
                    yield pair._replace(a=a, b=b)

    def _between_concepts(self, chances: Chances) -> dict[tuple[str, str], float]:
        """The best of those between their terms."""
        best: dict[tuple[str, str], float] = {}
        for term_a, term_b, chance in chances:
            a, b = self._home.get(term_a), self._home.get(term_b)
            if a and b and a != b and chance > best.get((a, b), 0):
                best[a, b] = chance
        return best

    def _chances(self, prospects: Prospects) -> dict[tuple[str, str], float]:
        chances = self._between_concepts(prospects.parents)
        totals: dict[str, float] = {}
        for (a, sibling), chance in sorted(self._between_concepts(prospects.siblings).items()):
            for parent in self._accepted_parents.get(sibling, set()) - {a}:
                chances[a, parent] = chances.get((a, parent), 0) + _SIBLINGS_WEIGHT * chance
                totals[a] = totals.get(a, 1) + _SIBLINGS_WEIGHT * chance
        return {pair: chance / totals.get(pair[0], 1) for pair, chance in chances.items()}

    def _under_tops(self, tops: set[str], branches: Chances) -> Iterator[Pair]:
        """Each loose branch goes under the top concept that its members favour. It is seldom their parent."""
        votes: dict[str, dict[str, float]] = defaultdict(lambda: dict.fromkeys(sorted(tops), 1e-3))
        for (member, top), share in sorted(self._between_concepts(branches).items()):
            for root in self._roots(self._lineage(member)):
                votes[root][top] += share
        for root in sorted(self._roots(self._home.values()) - tops):
            for top, vote in sorted(votes[root].items(), key=lambda item: -item[1]):
                if self._link(root, top):
                    yield Pair(root, top, "hypernym", POSSIBLE * vote / sum(votes[root].values()), False)

    def _link(self, a: str, b: str) -> bool:
        """Puts a under b, if a has no parent yet and nothing forbids it."""
        if self._parents.get(a) or a in self._accepted_parents or ends(a, b) in self._decided:
            return False
        above = self._lineage(b)
        if a in above or not above.isdisjoint(self._barred.get(a, ())):
            return False
        self._parents[a].add(b)
        if barred := self._barred.pop(a, None):
            self._bar(b, barred)
        return True

    def _bar(self, concept: str, others: set[str]) -> None:
        for root in self._roots(self._lineage(concept)):
            self._barred[root] |= others

    def _roots(self, concepts: Iterable[str]) -> set[str]:
        return {concept for concept in concepts if not self._parents.get(concept)}

    def _lineage(self, concept: str) -> set[str]:
        return lineage(concept, self._parents)
