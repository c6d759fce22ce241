"""Turns builds and gold sets into objectives, leaving out the pairs that a figure will be reported on."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kbuild.model.evidence import Evidence
from kbuild.model.labels import any_of, labels_of, type_of
from kbuild.model.objectives import Keeping, Labelling, Objective, Ranking, Rating
from kbuild.model.overlap import pair_hashes
from kbuild.model.thesaurus_objectives import Lessons, graph
from kbuild.runtime.arrays import Bools, Floats, Ints, locate
from kbuild.sources.gold import Gold
from training.builds import EVERYDAY, EXTRACTED, GENERAL, PREFERRED, SPARSE, VARIED, Build
from training.data import gold, gold_pairs, lemma_hashes

# Each set's weight. SimLex rates related but unlike terms low, while a thesaurus wants them.
JUDGEMENTS = {"judgements/men": 4.2, "judgements/simlex999": 0.14, "judgements/rw": 0.75}
RELATIONS = {"relations/bless": 1.0, "relations/sn": 3.2}
TYPED = ("typed/bless", "typed/evalution", "typed/cogalexv")
TRAINED_ON = (*JUDGEMENTS, *RELATIONS, *TYPED)
NEVER_TRAINED_ON = ("judgements/mc30", "judgements/rg65", "judgements/ws353")
WORD_WEIGHT = 2.0
# Few extracted terms have a synonym, so their mean loss is small.
EXTRACTED_WEIGHT = 8.0
# Model-labelled pairs of extracted terms: whether the text uses the two for one thing, and, in a sample of
# the pairs that an earlier model took for hypernyms, whether b is broader.
LABELLED = Path(__file__).parent / "labelled"


class Lesson(NamedTuple):
    objective: Objective
    # Its pairs in a batch, its weight, and the share of batches that it is in.
    count: int
    weight: float
    chance: float = 1.0


def always_withheld() -> Ints:
    tests = [gold_pairs(name)[np.array(gold(name).splits) == "test"] for name in TYPED]
    return np.concatenate([*tests, *map(gold_pairs, NEVER_TRAINED_ON)])


def located(evidence: Evidence, pairs: Gold) -> tuple[Ints, Ints, Ints]:
    """A gold set's terms, and its pairs' rows in the evidence."""
    a, b = locate(evidence.terms, pairs.term_a), locate(evidence.terms, pairs.term_b)
    return a, b, evidence.find(a, b)


def labelled_pairs(source: str) -> Gold:
    with (LABELLED / f"{source}.tsv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    term_a, term_b, labels = map(list, zip(*rows, strict=True))
    return Gold(source, term_a, term_b, labels=labels)


@dataclass
class Teacher:
    build: Build

    @cached_property
    def hashes(self) -> Ints:
        evidence = self.build.evidence
        by_term = lemma_hashes(evidence.terms)
        return pair_hashes(by_term[evidence.a], by_term[evidence.b])

    def lessons(self, withheld: Ints, hardness: Floats) -> Iterator[Lesson]:
        """They never draw a withheld pair."""
        usable = ~np.isin(self.hashes, withheld)
        if self.build.source == GENERAL:
            yield from self._of_word_sets(usable)
            yield from self._of_wordnet(usable, hardness, 1)
        elif self.build.source == EVERYDAY and self.build.kind != VARIED:
            yield from self._of_wordnet(usable, hardness, 0.25)
        elif self.build.kind == EXTRACTED:
            yield from self._of_extracted(usable, hardness)
        elif self.build.source != SPARSE:
            lessons = self.of_vocabulary
            lessons = Lessons(*(column[usable[lessons.rows]] for column in lessons))
            share = min(len(self.build.evidence.terms) / 2000, 1.5) ** 0.5 * (
                1 if self.build.language == "en" else 0.5
            )
            # Among all labels, the synonyms would crowd out what is to be learned of links.
            yield Lesson(
                lessons.ranking(hardness),
                256,
                share * (0.6 if self.build.kind == PREFERRED else 0.2),
                share * (0.16 if self.build.kind == PREFERRED else 0.06),
            )
            emphasis = 2 if self.build.kind == VARIED else 1
            yield Lesson(lessons.labelling(hardness), 256, share * emphasis, 0.15 * share * emphasis)
            yield Lesson(lessons.keeping(), 96, 0.1 * share, 0.025)

    @cached_property
    def of_vocabulary(self) -> Lessons:
        evidence, vocabulary = self.build.evidence, self.build.vocabulary
        links = vocabulary.located_links(evidence.terms)
        return Lessons.of(evidence, vocabulary.concepts(evidence.terms), *links, evidence.proposed)

    def _of_word_sets(self, usable: Bools) -> Iterator[Lesson]:
        evidence = self.build.evidence
        for name, weight in JUDGEMENTS.items():
            scores, rows = gold(name).scores, located(evidence, gold(name))[2]
            ratings = (scores - scores.min()) / np.ptp(scores)
            yield Lesson(Rating(rows[usable[rows]], ratings[usable[rows]]), 96, WORD_WEIGHT * weight)
        for name, weight in RELATIONS.items():
            (a, _, rows), labels = located(evidence, gold(name)), np.array(gold(name).labels)
            kept = usable[rows] & (labels != "?")
            yield Lesson(
                Ranking(a[kept], rows[kept], labels[kept] != "random", 3, 3.0), 160, WORD_WEIGHT * weight
            )
        for name in TYPED:
            a, b, rows = located(evidence, gold(name))
            allowed = labels_of([type_of(label) for label in gold(name).labels], a > b)
            # These sets count whatever a thing has, or is made of, as its part.
            allowed[allowed[:, any_of("meronym", "holonym")].any(axis=1)] |= any_of("related")
            yield Lesson(Labelling(rows[usable[rows]], allowed[usable[rows]]), 96, 0.25, 0.5)

    def _of_wordnet(self, usable: Bools, hardness: Floats, chance: float) -> Iterator[Lesson]:
        """What WordNet says of the candidates. Batches that go without it learn from it too."""
        evidence = self.build.evidence
        feature = {
            name.removeprefix("wordnet_walk."): values for name, values in evidence.pair_features.items()
        }
        allowed = np.tile(any_of("related", "unrelated"), (len(evidence), 1))
        # Siblings are often cousins there.
        allowed[feature["same_field"] > 0.4] |= any_of("cohyponym")
        allowed[feature["similar"] > 0.3] |= any_of("synonym")
        allowed[feature["indirect_antonym"] > 0] |= any_of("antonym")
        allowed[feature["head_words.same_letters"] > 0] |= any_of("synonym")
        # A link holds as often as its senses are meant, and less often if it is inherited. Were it taken as
        # sure, the networks would learn to repeat WordNet with a confidence of 1. Later labels come first.
        holds = {"sibling": 1.5 * feature["same_parent"]}
        # WordNet has more levels than a word list has. A parent here is an ancestor with no term in between.
        sides = {"ab": (evidence.a, evidence.b), "ba": (evidence.b, evidence.a)}
        upward = sum(
            graph(*(ends[feature[f"hypernym_{side}"] > 0.3] for ends in pair), len(evidence.terms))
            for side, pair in sides.items()
        )
        two_steps = upward @ upward
        for side, pair in sides.items():
            holds[f"part_{side}"] = 0.75 * feature[f"meronym_{side}"] ** 2
            is_remote = (two_steps[pair] > 0) & (feature[f"direct_hypernym_{side}"] < 0.3)
            holds[f"ancestor_{side}"] = 1.3 * feature[f"hypernym_{side}"] * is_remote
            holds[f"parent_{side}"] = 1.3 * feature[f"hypernym_{side}"] * ~is_remote
        holds |= {"synonym": 1.3 * feature["same_synset"], "antonym": 2 * feature["antonym"]}
        luck = np.random.default_rng(0).random(len(evidence))
        for label, probability in holds.items():
            allowed[luck < np.where(probability > 0.2, np.minimum(probability, 0.96), 0)] = any_of(label)
        known = evidence.known["wordnet_walk"]
        rows = np.flatnonzero(usable & evidence.proposed & known[evidence.a] & known[evidence.b])
        is_particular = ~allowed[rows][:, any_of("related", "cohyponym")].any(axis=1)
        chances = hardness[rows] + 0.5 * is_particular + 5 * (feature["same_synset"][rows] > 0.2)
        yield Lesson(Labelling(rows, allowed[rows], chances), 256, 5 * chance**0.5, chance)
        # People rate opposites as unlike, but a thesaurus lists them.
        if self.build.source == GENERAL:
            yield Lesson(Keeping(rows[feature["antonym"][rows] >= 0.3]), 32, 0.15, 0.5)

    def _of_extracted(self, usable: Bools, hardness: Floats) -> Iterator[Lesson]:
        """A pair that was never put up for labelling showed no sign of being synonyms, and counts as none."""
        evidence = self.build.evidence
        pairs = labelled_pairs(self.build.source)
        a, b, rows = located(evidence, pairs)
        labels = np.array(pairs.labels)[np.minimum(a, b) >= 0]
        rows = rows[np.minimum(a, b) >= 0]
        allowed = np.tile(~any_of("synonym", "meronym", "holonym"), (len(evidence), 1))
        allowed[evidence.pair_features["wordnet_walk.antonym"] == 0] &= ~any_of("antonym")
        allowed[rows[(labels == "synonym") & (rows >= 0)]] = any_of("synonym")
        allowed[rows[(labels == "unsure") & (rows >= 0)]] |= any_of("synonym")
        chances = hardness.copy()
        chances[rows[rows >= 0]] += 20
        rows = np.flatnonzero(usable)
        yield Lesson(Labelling(rows, allowed[rows], chances[rows]), 192, EXTRACTED_WEIGHT, 0.3)
        if (LABELLED / f"{self.build.source}-broader.tsv").exists():
            pairs = labelled_pairs(f"{self.build.source}-broader")
            a, b, rows = located(evidence, pairs)
            allowed, kept = labels_of(["hypernym"] * len(a), a > b), (np.minimum(a, b) >= 0) & (rows >= 0)
            is_wrong = np.array(pairs.labels) != "hypernym"
            allowed[is_wrong] = ~(allowed[is_wrong] | any_of("meronym", "holonym", "antonym"))
            yield Lesson(Labelling(rows[kept & usable[rows]], allowed[kept & usable[rows]]), 48, 0.06, 0.15)
