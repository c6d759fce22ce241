"""The questions that the shipped placement ranker learns from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kbuild.measures.embeddings import embed_terms
from kbuild.model.model_file import from_bytes
from kbuild.placement.lessons import Lessons, hiding, trained
from kbuild.placement.ranker import Ranker
from kbuild.placement.shortlist import Shortlists
from kbuild.placement.taxonomy import Questions, Taxonomy, Terms
from kbuild.runtime.cache import Cache
from kbuild.runtime.workers import Workers
from training.builds import BUILDS, LABELS, PREFERRED, Build
from training.data import GOLD, WORK, Vocabulary, fold_of, model_path, plain_resources, vocabulary
from training.taxonomies import taxonomy_of

WIDTH, STEPS, RATE, DECAY = 64, 2_500, 4e-3, 5e-4
MOST_CONCEPTS, MOST_LABELS, MOST_LABELS_A_CONCEPT = 2_400, 1_000, 5
# Of the questions, this share is on everyday words that belong nowhere in the vocabulary.
STRANGERS = 0.04
SOURCES = (
    "uat", "plos", "reegle", "envo", "d3fend", "esco_occupations", "google_products", "off_categories",
    "off_ingredients", "openactive", "food",
)  # fmt: skip
DEFINED = ("uat", "reegle", "envo", "d3fend", "esco_occupations", "openactive")


@dataclass(frozen=True)
class Course:
    """A vocabulary, or some branches of it. With a build, the terms to place are in that build."""

    source: str
    defined: bool = False
    most: int | None = None
    seed: int = 0
    build: Build | None = None

    @property
    def fold(self) -> int | None:
        return fold_of(self.source)

    def taxonomy(self) -> Taxonomy:
        if self.build:
            model = from_bytes(model_path(self.fold).read_bytes(), "a fold's model")
            around, _ = model.survey(self.build.evidence, Workers(1))
            return taxonomy_of(self.build.vocabulary, self.fold, self.defined, around)
        return taxonomy_of(self.vocabulary, self.fold, self.defined)

    @property
    def vocabulary(self) -> Vocabulary:
        whole = vocabulary(self.source)
        whole = replace(
            whole, labels={c: labels[:MOST_LABELS_A_CONCEPT] for c, labels in whole.labels.items()}
        )
        return whole.part(self.most, self.seed) if self.most else whole

    def make(self) -> None:
        taxonomy, random = self.taxonomy(), np.random.default_rng(self.seed)
        concepts = random.permutation(taxonomy.with_parents)[: MOST_CONCEPTS // (3 if self.build else 1)]
        labels = random.permutation(taxonomy.other_labels)[: min(MOST_LABELS, len(concepts) // 2)]
        questions = hiding(taxonomy, concepts, labels, None if self.build else random)
        if not self.build:
            questions = _with_strangers(questions, taxonomy, random)
        lists, actions, right, mixed = Lessons.of(taxonomy, questions, Workers(1))
        entry = lists._asdict() | {
            "names": np.array(lists.names),
            "actions": actions,
            "right": right,
            "mixed": mixed,
        }
        Cache(WORK).write("lessons", str(self), entry)

    @cached_property
    def lessons(self) -> Lessons:
        entry = Cache(WORK).read("lessons", str(self))
        assert entry is not None, f"the lessons of {self} have not been made"
        lists = Shortlists(*(entry[name] for name in Shortlists._fields))
        return Lessons(
            lists._replace(names=tuple(lists.names.tolist())), *(entry[name] for name in Lessons._fields[1:])
        )


def _with_strangers(questions: Questions, taxonomy: Taxonomy, random: np.random.Generator) -> Questions:
    listed = (GOLD / "vocabulary-12k.txt").read_text().splitlines()
    rows = random.choice(len(listed), 1 + round(2 * STRANGERS * len(questions)), replace=False)
    vectors = embed_terms(plain_resources(), [listed[row] for row in rows])
    # The nearer half may well belong there.
    far = np.argsort((vectors @ taxonomy.labels.vectors.T).max(axis=1))[: len(rows) // 2 + 1]
    nowhere = np.full(len(far), -1)
    strangers = Terms(
        np.array(listed, object)[rows[far]], np.full(len(far), None), vectors[far], vectors[far], nowhere
    )
    hidden = (np.append(each, nowhere) for each in (questions.hidden_concepts, questions.hidden_labels))
    return Questions(Terms.joined([questions.terms, strangers]), *hidden)


COURSES = (
    *(Course(name) for name in SOURCES),
    *(Course(name, True) for name in DEFINED),
    *(Course(name, False, most, seed) for name in SOURCES for seed, most in enumerate((25, 60, 300), 1)),
    *(
        Course(build.source, build.supply == "definitions", build=build)
        for build in BUILDS
        if build.source in SOURCES
        and build.kind in (PREFERRED, LABELS)
        and build.language == "en"
        and build.most > 500
    ),
)


def train_ranker(courses: list[Course], steps: int = STEPS) -> Ranker:
    """A course counts by the root of its size."""
    lessons = Lessons.joined([course.lessons for course in courses])
    sizes = np.array([len(course.lessons.actions) for course in courses])
    chances = np.repeat(np.maximum(sizes, 300) ** -0.5, sizes)
    sample = lessons.lists.take(slice(None, None, 50))
    start = Ranker.start(sample.names, sample.features[sample.listed], WIDTH, 2)
    return trained(start, lessons, steps, RATE, DECAY, chances / chances.sum())
