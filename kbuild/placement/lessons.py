"""Questions whose answers a hierarchy knows, and a ranker's training on them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kbuild.placement.ranker import Lists, Logits, Ranker
from kbuild.placement.shortlist import Shortlists, shortlists
from kbuild.placement.taxonomy import Questions, Taxonomy, Terms
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.workers import Workers

ACTIONS = ("narrower", "label")
NARROWER, LABEL = range(2)
_BETWEEN_ACTIONS = 0.4
_DEFINED_SHARE = 0.6


class Lessons(NamedTuple):
    lists: Shortlists
    # By term: the right action, and [term, place] the right concepts. A list may hold none.
    actions: Ints
    right: Bools
    # Whether its hierarchy had questions for both actions, and so can teach which one fits.
    mixed: Bools

    def take(self, rows: Ints | Bools | slice) -> "Lessons":
        return Lessons(self.lists.take(rows), self.actions[rows], self.right[rows], self.mixed[rows])

    @classmethod
    def joined(cls, parts: "list[Lessons]") -> "Lessons":
        lists, *columns = zip(*parts, strict=True)
        return cls(Shortlists.joined(list(lists)), *map(np.concatenate, columns))

    @classmethod
    def of(cls, taxonomy: Taxonomy, questions: Questions, workers: Workers) -> "Lessons":
        lists = Shortlists.joined(list(shortlists(taxonomy, questions, workers)))
        is_label, rows = (
            questions.hidden_labels >= 0,
            np.arange(len(questions)).repeat(lists.concepts.shape[1]),
        )
        is_parent = taxonomy.parents[questions.hidden_concepts[rows], lists.concepts.ravel()] > 0
        right = is_parent.reshape(lists.concepts.shape) & (questions.hidden_concepts >= 0)[:, None]
        right |= (lists.concepts == taxonomy.concept_of[questions.hidden_labels, None]) & is_label[:, None]
        return cls(
            lists,
            is_label.astype(np.int8),
            right & lists.listed,
            np.full(len(right), 0.1 < is_label.mean() < 0.9),
        )


def hiding(taxonomy: Taxonomy, concepts: Ints, labels: Ints, random: np.random.Generator | None) -> Questions:
    """These concepts and labels, each hidden in turn. With `random`, they are new to the build."""
    terms = Terms.joined([taxonomy.preferred.take(concepts), taxonomy.labels.take(labels)])
    is_concept = np.arange(len(terms)) < len(concepts)
    if random is not None:
        # A label shares its definition with its concept, which would give the answer away.
        terms = terms.as_new(is_concept & (random.random(len(terms)) < _DEFINED_SHARE))
    hidden = np.append(concepts, labels).astype(int)
    return Questions(terms, np.where(is_concept, hidden, -1), np.where(is_concept, -1, hidden))


def inputs_of(lists: Shortlists) -> Lists:
    return Lists(lists.features.astype(np.float32), lists.links, lists.listed)


def loss_on(lessons: Lessons) -> Callable[[Logits], Floats]:
    """The right concepts should win among those for the right action, and that action over the other."""
    import autograd.numpy as anp

    _, actions, right, mixed = lessons
    between = (_BETWEEN_ACTIONS * mixed).astype(np.float32)
    chosen = (actions[:, None] == np.arange(len(ACTIONS))).astype(np.float32)
    is_missing = (~right.any(axis=1)).astype(np.float32)
    targets = (right / right.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)

    def loss(logits: Logits) -> Floats:
        places, none = (anp.tanh(each / 30) * 30 for each in logits)
        totals = anp.sum(anp.exp(places), axis=1) + anp.exp(none)[:, None]
        true = anp.sum(places * (targets[..., None] * chosen[:, None]), axis=(1, 2)) + none * is_missing
        within = anp.sum(anp.log(totals) * chosen, axis=1)
        return anp.mean((1 - between) * within + between * anp.log(anp.sum(totals, axis=1)) - true)

    return loss


def trained(
    ranker: Ranker,
    lessons: Lessons,
    steps: int,
    rate: float,
    pull: float,
    chances: Floats | None = None,
    batch: int = 64,
) -> Ranker:
    def draw(random: np.random.Generator) -> tuple[Lists, Callable[[Logits], Floats]]:
        drawn = lessons.take(random.choice(len(lessons.actions), batch, p=chances))
        return inputs_of(drawn.lists), loss_on(drawn)

    return ranker.fit(draw, steps, rate, pull)
