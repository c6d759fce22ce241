"""Concepts and labels that look wrong when each is placed as if it were new."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy import sparse

from kbuild.model.network import sigmoid
from kbuild.placement.lessons import LABEL, NARROWER, hiding
from kbuild.placement.placements import Reasons
from kbuild.placement.placer import Placer
from kbuild.placement.shortlist import Shortlists, shortlists
from kbuild.placement.taxonomy import Taxonomy
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.caseless import lowered
from kbuild.runtime.workers import Workers
from kbuild.thesaurus.findings import Finding

# The lines that turn the log of a ratio of chances into a fault's log odds, where 2% of a thesaurus is at
# fault. `python -m training.cross_validate suspicions` fits them on faults that it makes.
LINES = {
    "misplaced": (0.86, -5.9),
    "too-high": (1.07, -3.6),
    "duplicate": (0.82, -1.8),
    "misnamed": (0.31, -3.2),
}
LEAST_CONFIDENCE = 0.15
# A concept is more often filed under its right parent's neighbour than far away.
_FAR_AWAY = 0.03
_LEAST_RATIO = 0.5
_TINY = 1e-6
_SHORTEST_MISSPELLING = 7
_VOWELS = "aeiou"


def confidence_of(check: str, ratio: float) -> float:
    slope, intercept = LINES[check]
    return float(sigmoid(slope * np.log(ratio) + intercept))


class Inspection:
    """Its findings have the ratio of two chances in place of a confidence."""

    def __init__(self, taxonomy: Taxonomy, ids: Sequence[str], placer: Placer, workers: Workers) -> None:
        self._taxonomy, self._ids, self._placer, self._workers = taxonomy, ids, placer, workers
        self._names = taxonomy.preferred.texts
        # Each concept's parents. The top concepts count as siblings.
        self._families = [
            _row(taxonomy.parents, concept).tolist() or [-1] for concept in range(len(taxonomy))
        ]

    def _asked(
        self, concepts: Ints, labels: Ints
    ) -> Iterator[tuple[int, Shortlists, Floats, Floats, Reasons]]:
        """Each hidden concept or label, with its shortlist and its `Placer.chances`."""
        questions = hiding(self._taxonomy, concepts, labels, None)
        if len(labels):
            questions = replace(questions, terms=questions.terms.as_new(np.zeros(len(labels), bool)))
        hidden, number = np.append(concepts, labels).astype(int).tolist(), 0
        for lists in shortlists(self._taxonomy, replace(questions, lists_answers=True), self._workers):
            for row, (chances, shares, links) in enumerate(
                zip(*self._placer.chances(lists), lists.links, strict=True)
            ):
                term, listed = questions.terms.take(slice(number, number + 1)), lists.take(row)
                yield hidden[number], listed, chances, shares, Reasons(self._taxonomy, term, listed, links)
                number += 1

    def of_concepts(self, settled: Ints) -> Iterator[Finding]:
        """Only `settled` concepts can be misplaced: a draft's links are guesses anyway."""
        taxonomy, has_settled = self._taxonomy, set(settled.tolist())
        twins: dict[tuple[int, int], tuple[float, str]] = {}
        for concept, listed, chances, shares, reasons in self._asked(np.arange(len(taxonomy)), settled[:0]):
            if concept in has_settled:
                yield from self._misplaced(concept, listed, chances[:, NARROWER], reasons)
            for place in np.flatnonzero(chances[:, LABEL] * shares[LABEL] > 0.05).tolist():
                chance = float(chances[place, LABEL] * shares[LABEL])
                twins[concept, int(listed.concepts[place])] = (
                    chance / (1 - chance + 1e-3),
                    reasons.of(place, LABEL),
                )
        for (a, b), (odds, reason) in twins.items():
            # A child is hidden along with its parent, so that pair is only seen from below.
            back = twins.get((b, a), (odds / 4 if taxonomy.branches[b, a] else 0.02,))[0]
            if (b, a) not in twins or a > b:
                message = f"it may be the same as {self._names[b]}: {reason}"
                yield Finding("duplicate", self._ids[a], message, self._ids[b], (odds * back) ** 0.5)

    def _misplaced(
        self, concept: int, listed: Shortlists, chances: Floats, reasons: Reasons
    ) -> Iterator[Finding]:
        """A concept with several parents is judged by the least likely."""
        is_parent = np.isin(listed.concepts, _row(self._taxonomy.parents, concept)) & listed.listed
        place = int(np.where(is_parent, chances, np.inf).argmin())
        parent, others = int(listed.concepts[place]), chances * ~is_parent
        families = set(self._families[parent])
        is_beside = np.array(
            [not families.isdisjoint(self._families[each]) for each in listed.concepts.tolist()]
        )
        is_below = np.array([parent in self._families[each] for each in listed.concepts.tolist()])
        rivals = {
            "misplaced": others * np.where(is_beside, 1, _FAR_AWAY * ~is_below),
            "too-high": others * is_below,
        }
        for check, weighed in rivals.items() if is_parent.any() else ():
            if (ratio := weighed.sum() / (chances[place] + _TINY)) > _LEAST_RATIO:
                best = int((others if check == "misplaced" else weighed).argmax())
                better, reason = listed.concepts[best], reasons.of(best, NARROWER)
                message = f"it is under {self._names[parent]}, but fits {self._names[better]}: {reason}"
                yield Finding(check, self._ids[concept], message, self._ids[better], float(ratio))

    def of_labels(self, labels: Ints) -> Iterator[Finding]:
        taxonomy = self._taxonomy
        for label, listed, chances, _, reasons in self._asked(labels[:0], labels) if len(labels) else ():
            concept = taxonomy.concept_of[label]
            is_own = listed.concepts == concept
            others = chances[:, LABEL] * ~is_own
            best, text = int(others.argmax()), taxonomy.labels.texts[label]
            own = chances[is_own, LABEL].max(initial=0) + _TINY
            # That a label is shared is a finding of its own.
            if others[best] > _LEAST_RATIO * own and len(taxonomy.labels_spelled[lowered(text)]) == 1:
                other = listed.concepts[best]
                message = f"its label {text} fits {self._names[other]} better: {reasons.of(best, LABEL)}"
                yield Finding(
                    "misnamed", self._ids[concept], message, self._ids[other], float(others[best] / own)
                )


def misspellings(taxonomy: Taxonomy, ids: Sequence[str]) -> Iterator[Finding]:
    """Preferred labels with a word that nobody knows, one slip away from a word that the thesaurus uses."""
    lexis, words = taxonomy.means.lexis, taxonomy.index.wording.words
    if lexis.wordnet is None:
        return
    written = [word.lower() for word in words.written.to_pylist()]
    counts = Counter(written)
    is_known = lexis.lemmatizer.parts_of_speech(words.lemmas)[0].sum(axis=1) > 0
    known = defaultdict(set)
    for word in set(compress(written, is_known)):
        for slip in _slips(word) if len(word) >= _SHORTEST_MISSPELLING else ():
            known[slip].add(word)
    for label, word in compress(zip(words.text.tolist(), written, strict=True), ~is_known):
        if word in known and counts[word] == 1 and taxonomy.is_preferred(label):
            meant = max(sorted(known[word]), key=counts.__getitem__)
            yield Finding(
                "misnamed",
                ids[taxonomy.concept_of[label]],
                f"{word} may be a misspelling of {meant}",
                None,
                0.5,
            )


def _slips(word: str) -> Iterator[str]:
    """With a letter left out or doubled, two swapped, or another vowel. Endings differ on purpose."""
    for at in range(1, len(word) - 2):
        yield word[:at] + word[at + 1 :]
        yield word[:at] + word[at] + word[at:]
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        yield from (word[:at] + vowel + word[at + 1 :] for vowel in _VOWELS if word[at] in _VOWELS)


def _row(matrix: sparse.csr_array, row: int) -> Ints:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
