"""A hierarchy as arrays, and the terms that are to be placed in it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from kbuild.languages.openings import first_sentences, with_description
from kbuild.measures.projections import Projections
from kbuild.model.graph import Neighbourhood
from kbuild.placement.wording import LabelIndex, Lexis
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.caseless import lowered
from kbuild.sources.encoder import DESCRIPTION_TOKENS, TERM_TOKENS

# What the build's hybrid says that a label is to a term of the same vocabulary.
OPINIONS = ("near", "synonym", "parent", "child", "sibling", "ancestor")


@dataclass(frozen=True)
class Terms:
    """Arrays by term."""

    texts: np.ndarray
    # The user's own, or None.
    definitions: np.ndarray
    # The embeddings of the bare term, and of the term with its definition or other description.
    vectors: Floats
    described: Floats
    # Its place in the build's vocabulary, or -1.
    places: Ints

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Ints | Bools | slice) -> "Terms":
        return Terms(*(getattr(self, part.name)[rows] for part in fields(self)))

    def as_new(self, defined: Bools) -> "Terms":
        """As they would come from a user: unknown to the build, and only some with their definitions."""
        defined = defined & self.definitions.astype(bool)
        return replace(
            self,
            definitions=np.where(defined, self.definitions, np.array(None)),
            described=np.where(defined[:, None], self.described, self.vectors),
            places=np.full(len(self), -1),
        )

    @classmethod
    def joined(cls, parts: Sequence["Terms"]) -> "Terms":
        return cls(*(np.concatenate([getattr(each, part.name) for each in parts]) for part in fields(cls)))


@dataclass(frozen=True)
class Means:
    """What placement knows before it sees a thesaurus."""

    lexis: Lexis
    # None if they do not fit the embedding model.
    projections: Projections | None
    # Takes texts, and the most tokens to read of each.
    embed: Callable[[Sequence[str], int], Floats]

    def terms(self, texts: Sequence[str], definitions: Sequence[str | None]) -> Terms:
        """As terms that the build does not know."""
        vectors = self.embed(texts, TERM_TOKENS)
        bare = Terms(
            np.array(texts, object), np.array(definitions, object), vectors, vectors, np.full(len(texts), -1)
        )
        return self.described(bare, definitions)

    def index(self, labels: Sequence[str], definitions: Sequence[str | None]) -> Future[LabelIndex]:
        """It is made while the labels' vectors are read."""
        return ThreadPoolExecutor(1).submit(LabelIndex, labels, definitions, self.lexis)

    def described(self, terms: Terms, descriptions: Sequence[str | None]) -> Terms:
        """With each term's description embedded, where it has one."""
        rows = [row for row, text in enumerate(descriptions) if text]
        if not rows:
            return terms
        openings = first_sentences(pa.array([descriptions[row] for row in rows], pa.string())).to_pylist()
        vectors = terms.described.copy()
        vectors[rows] = self.embed(
            list(map(with_description, terms.texts[rows], openings)), DESCRIPTION_TOKENS
        )
        return replace(terms, described=vectors)


@dataclass(frozen=True)
class Taxonomy:
    # Grouped by concept, each concept's preferred label first.
    labels: Terms
    # Each concept's first label, and then the number of labels.
    starts: Ints
    # [concept, parent]
    parents: sparse.csr_array
    means: Means
    indexing: Future[LabelIndex]
    # Gives the build's view of its vocabulary. It is read only for a term that has a place there.
    around: Callable[[], Neighbourhood] | None = None

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def preferred(self) -> Terms:
        return self.labels.take(self.starts[:-1])

    @cached_property
    def concept_of(self) -> Ints:
        """By label."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def is_preferred(self, label: int) -> bool:
        return self.starts[self.concept_of[label]] == label

    @cached_property
    def labels_spelled(self) -> dict[str, list[int]]:
        """By their text in lower case."""
        rows: dict[str, list[int]] = {}
        for row, text in enumerate(self.labels.texts.tolist()):
            rows.setdefault(lowered(text), []).append(row)
        return rows

    @cached_property
    def other_labels(self) -> Ints:
        """Those that are not preferred."""
        return np.setdiff1d(np.arange(len(self.labels)), self.starts)

    @cached_property
    def with_parents(self) -> Ints:
        return np.flatnonzero(np.diff(self.parents.indptr))

    @property
    def index(self) -> LabelIndex:
        return self.indexing.result()

    @cached_property
    def label_opinions(self) -> dict[str, sparse.csr_array]:
        """[term of the vocabulary, label]"""
        known = np.flatnonzero(self.labels.places >= 0)
        cells = np.ones(len(known), np.float32), (self.labels.places[known], known)
        assert self.around is not None
        around = self.around()
        return {
            name: around.outgoing[name] @ sparse.csr_array(cells, (around.size, len(self.labels)))
            for name in OPINIONS
        }

    @cached_property
    def children(self) -> sparse.csr_array:
        return self.parents.T.tocsr()

    @cached_property
    def branches(self) -> sparse.csr_array:
        """[concept, concept]: itself and all that are below it."""
        reached = frontier = sparse.eye_array(len(self), dtype=bool, format="csr")
        while frontier.nnz:
            frontier = (frontier @ self.children.astype(bool)) > reached
            reached = reached + frontier
        return reached

    @cached_property
    def lineages(self) -> sparse.csr_array:
        return self.branches.T.tocsr()

    @cached_property
    def child_sums(self) -> Floats:
        return self.children @ self.preferred.vectors

    @cached_property
    def as_parents(self) -> tuple[Floats, Floats]:
        """Each concept's vector as a parent, and its breadth."""
        return self.projected(self.preferred.vectors, "parent")

    def projected(self, vectors: Floats, role: str) -> tuple[Floats, Floats]:
        if self.means.projections is None:
            return vectors, np.zeros(len(vectors), np.float32)
        return getattr(self.means.projections, role)(vectors)


@dataclass(frozen=True)
class Questions:
    """Terms to place. Each may have a part of the hierarchy hidden from it, or else -1."""

    terms: Terms
    # A concept, which is hidden with all that is below it.
    hidden_concepts: Ints
    hidden_labels: Ints
    # Whether a hidden concept's parents, or a hidden label's concept, are listed however unlikely.
    lists_answers: bool = False

    def __len__(self) -> int:
        return len(self.terms)

    def take(self, rows: Ints | slice) -> "Questions":
        return Questions(
            self.terms.take(rows), self.hidden_concepts[rows], self.hidden_labels[rows], self.lists_answers
        )
