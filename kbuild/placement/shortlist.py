"""For each term, the concepts that are worth weighing, and the features of each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kbuild.placement.taxonomy import OPINIONS, Questions, Taxonomy
from kbuild.placement.wording import Wording
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.ragged import gather
from kbuild.runtime.workers import Workers

LENGTH = 64
# The list is drawn from three rankings: the nearest concepts, their parents, and likely parents by name.
_NEAREST, _THEIR_PARENTS, _BY_NAME = 44, 30, 20
# How the likenesses count towards the first and the last of those.
_NEARNESS = {
    "words": 0.25, "trigrams": 0.15, "same_head": 0.12, "abbreviates": 0.5, "spells_out": 0.5,
    "same_sense": 0.5, "wordnet_kin": 0.3, "near": 0.6, "synonym": 1.0,
}  # fmt: skip
_PARENTHOOD = {"label_in_term": 0.12, "opens_definition": 0.25, "wordnet_above": 0.5, "parent": 2.0}
_HIDDEN = np.float32(-9)
_NEIGHBOURS_FITTED, _RIDGE = 24, 0.25
_CELLS_A_BLOCK, _ROWS_A_BLOCK = 4_000_000, 128


class Shortlists(NamedTuple):
    """Arrays by term and place on its list."""

    concepts: Ints
    # False where a small hierarchy leaves the place empty.
    listed: Bools
    names: tuple[str, ...]
    features: Floats
    # The links within each list, eight to a byte: [term, child, parent].
    packed_links: np.ndarray

    @property
    def links(self) -> Floats:
        return np.unpackbits(self.packed_links, axis=2).astype(np.float32)

    def feature(self, name: str) -> Floats:
        return self.features[..., self.names.index(name)]

    def take(self, rows: Ints | Bools | slice | int) -> "Shortlists":
        return Shortlists(*(part if isinstance(part, tuple) else part[rows] for part in self))  # type: ignore[arg-type]

    @classmethod
    def joined(cls, parts: "list[Shortlists]") -> "Shortlists":
        columns = zip(*parts, strict=True)
        return cls(*(each[0] if isinstance(each[0], tuple) else np.concatenate(each) for each in columns))  # type: ignore[arg-type]


def shortlists(taxonomy: Taxonomy, questions: Questions, workers: Workers) -> Iterator[Shortlists]:
    """A block of the questions at a time."""
    # Before the workers ask for them, and while the index is still being made.
    _ = taxonomy.as_parents, taxonomy.child_sums, taxonomy.lineages
    terms = questions.terms
    wording = Wording(terms.texts.tolist(), taxonomy.means.lexis)
    # A new term with no definition takes WordNet's, as it would in a build.
    if (is_bare := (terms.places < 0) & ~terms.definitions.astype(bool)).any():
        glosses = np.where(is_bare, np.array(taxonomy.index.glosses(wording), object), np.array(None))
        questions = replace(questions, terms=taxonomy.means.described(terms, glosses.tolist()))
    factors = taxonomy.index.likenesses(wording, terms.definitions.tolist())
    known = np.flatnonzero(terms.places >= 0)
    for name, matrix in taxonomy.label_opinions.items() if len(known) else ():
        cells = np.ones(len(known), np.float32), (known, terms.places[known])
        factors[name] = sparse.csr_array(cells, (len(terms), matrix.shape[0])), matrix
    size = int(np.clip(_CELLS_A_BLOCK // len(taxonomy.labels), 8, _ROWS_A_BLOCK))

    def block(start: int) -> Shortlists:
        rows = slice(start, start + size)
        likenesses = {name: left[rows] @ right for name, (left, right) in factors.items()}
        found = _Block(taxonomy, questions.take(rows), likenesses)
        return found.shortlists(wording.lengths[rows], wording.is_short_form[rows])

    starts = range(0, len(terms), size)
    return workers.map(block, starts, label="Placing terms") if len(starts) > 1 else map(block, starts)


class _Block:
    def __init__(
        self, taxonomy: Taxonomy, questions: Questions, likenesses: dict[str, sparse.csr_array]
    ) -> None:
        self.taxonomy, self.questions, self.likenesses = taxonomy, questions, likenesses
        self.terms, self.rows = questions.terms, np.arange(len(questions))[:, None]
        # [term, label]
        self.cosines = self.terms.vectors @ taxonomy.labels.vectors.T
        self.as_children = taxonomy.projected(self.terms.vectors, "child")[0]
        as_parents, breadth = taxonomy.as_parents
        # [term, concept]
        self.under = self.as_children @ as_parents.T + breadth
        self.described = self.terms.described @ taxonomy.preferred.described.T
        self.concepts, self.listed = self._choose()
        self.links = self._links()

    def _by_concept(self, by_label: Floats, weights: dict[str, float]) -> Floats:
        """With the weighed likenesses added, the best of each concept's labels."""
        for name in weights.keys() & self.likenesses.keys():
            cells = self.likenesses[name].tocoo()
            by_label[cells.row, cells.col] += weights[name] * cells.data
        hiding = np.flatnonzero(self.questions.hidden_labels >= 0)
        by_label[hiding, self.questions.hidden_labels[hiding]] = _HIDDEN
        return np.maximum.reduceat(by_label, self.taxonomy.starts[:-1], axis=1)

    def _choose(self) -> tuple[Ints, Bools]:
        taxonomy, hidden = self.taxonomy, self.questions.hidden_concepts
        nearness = self._by_concept(self.cosines.copy(), _NEARNESS) + self.described * np.float32(0.6)
        parenthood = self._by_concept(np.zeros_like(self.cosines), _PARENTHOOD) + self.under
        hiding = np.flatnonzero(hidden >= 0)
        row, below = taxonomy.branches[hidden[hiding]].nonzero() if len(hiding) else (hiding, hiding)
        nearness[hiding[row], below] = parenthood[hiding[row], below] = _HIDDEN

        nearest = _best(nearness, _NEAREST)
        closeness = nearness[self.rows, nearest]
        voters = sparse.csr_array(
            (
                np.exp(5 * (closeness - closeness[:, :1])).ravel(),
                nearest.ravel(),
                np.arange(len(nearest) + 1) * nearest.shape[1],
            ),
            nearness.shape,
        )
        votes = voters @ taxonomy.parents
        votes = (votes + votes @ taxonomy.parents / 8).toarray() + parenthood / 1e4
        if self.questions.lists_answers:
            row, parent = taxonomy.parents[hidden[hiding]].nonzero()
            labels = self.questions.hidden_labels
            parenthood[hiding[row], parent] = parenthood[
                labels >= 0, taxonomy.concept_of[labels[labels >= 0]]
            ] = 9
        rankings = nearest, _best(votes, _THEIR_PARENTS), _best(parenthood, _BY_NAME)

        # They take turns, and a concept that comes twice keeps its first turn.
        turns = np.concatenate([np.linspace(0, 1, each.shape[1]) for each in rankings])
        drawn = np.hstack(rankings)[:, np.argsort(turns, kind="stable")]
        is_new = ~np.triu(drawn[:, :, None] == drawn[:, None, :], 1).any(axis=1)
        is_new &= nearness[self.rows, drawn] > _HIDDEN / 2
        drawn, is_new = (np.pad(each, ((0, 0), (0, LENGTH))) for each in (drawn, is_new))
        # The nearest come first.
        chosen = np.argsort(~is_new, axis=1, kind="stable")[:, :LENGTH]
        order = np.where(is_new[self.rows, chosen], -nearness[self.rows, drawn[self.rows, chosen]], np.inf)
        chosen = chosen[self.rows, np.argsort(order, axis=1, kind="stable")]
        return drawn[self.rows, chosen], is_new[self.rows, chosen]

    def _links(self) -> Bools:
        parents = self.taxonomy.parents
        row, place = self.listed.nonzero()
        places = np.full((len(self.terms), len(self.taxonomy)), -1, np.int8)
        places[row, self.concepts[row, place]] = place
        child, link = gather(parents.indptr, self.concepts[row, place])
        parent = places[row[child], parents.indices[link]]
        links = np.zeros((len(self.terms), LENGTH, LENGTH), bool)
        links[row[child][parent >= 0], place[child][parent >= 0], parent[parent >= 0]] = True
        return links

    def shortlists(self, lengths: Ints, is_short_form: Bools) -> Shortlists:
        terms, taxonomy = self.terms, self.taxonomy
        own_lengths = taxonomy.index.wording.lengths[taxonomy.starts[self.concepts]]
        by_term = {
            "term_words": np.log1p(lengths),
            "is_short_form": is_short_form,
            "is_defined": terms.definitions.astype(bool),
            "is_described": np.sum(terms.vectors * terms.described, axis=1) < 0.999,
            "is_known": terms.places >= 0,
            "size": np.full(len(terms), np.log(len(taxonomy)) / 4),
        }
        features = self._label_features() | self._concept_features()
        features |= {name: values[:, None] for name, values in by_term.items()}
        features |= {
            "label_words": np.log1p(own_lengths),
            "more_words": np.tanh((lengths[:, None] - own_lengths) / 2),
        }
        for name in ("cosine", "described", "under", "words", "trigrams", "children_cosine"):
            features[f"{name}_behind"] = (
                np.max(features[name] * self.listed, axis=1)[:, None] - features[name]
            )
        stacked = np.empty((len(terms), LENGTH, len(features)), np.float16)
        for column, values in enumerate(features.values()):
            stacked[..., column] = values * self.listed
        return Shortlists(
            self.concepts, self.listed, tuple(features), stacked, np.packbits(self.links, axis=2)
        )

    def _label_features(self) -> dict[str, Floats]:
        """Of each likeness, the best among the concept's labels."""
        starts, shape = self.taxonomy.starts, self.concepts.shape
        entry, labels = gather(starts, self.concepts.ravel())
        row = entry // LENGTH
        shown = labels != self.questions.hidden_labels[row]
        first = np.flatnonzero(np.diff(entry, prepend=-1))
        values = {name: matrix.toarray()[row, labels] * shown for name, matrix in self.likenesses.items()}
        values["cosine"] = cosines = self.cosines[row, labels] * shown
        values["whole_label_in_term"] = values["label_in_term"] > 0.999
        values["whole_label_with_head"] = values["whole_label_in_term"] * values["same_head"]
        values["whole_label_defines"] = (values["in_definition"] > 0.999) * values["opens_definition"]
        best = {name: np.maximum.reduceat(each, first).reshape(shape) for name, each in values.items()}
        best |= {name: np.sqrt(best.get(name, np.zeros(shape))) for name in OPINIONS}
        count = np.add.reduceat(shown, first, dtype=np.float32).reshape(shape)
        return dict(sorted(best.items())) | {
            **{
                f"preferred_{name}": values[name][first].reshape(shape)
                for name in ("cosine", "words", "label_in_term")
            },
            "mean_cosine": np.add.reduceat(cosines, first).reshape(shape) / count.clip(1),
            "labels": np.log(count.clip(1)),
        }

    def _concept_features(self) -> dict[str, Floats]:
        taxonomy, terms, concepts = self.taxonomy, self.terms, self.concepts
        vectors, described = taxonomy.preferred.vectors[concepts], taxonomy.preferred.described[concepts]
        children, sums = np.diff(taxonomy.children.indptr)[concepts], taxonomy.child_sums[concepts]
        below = np.diff(taxonomy.branches.indptr)[concepts]
        hiding = np.flatnonzero(self.questions.hidden_concepts >= 0)
        if len(hiding):
            # Nothing may give away where a hidden concept was.
            branch = taxonomy.branches[self.questions.hidden_concepts[hiding]].astype(np.float32)
            lost = (branch @ taxonomy.parents).toarray()[self.rows[: len(hiding)], concepts[hiding]]
            children[hiding] -= lost.astype(np.int32)
            below[hiding] -= (
                (branch @ taxonomy.lineages)
                .toarray()[self.rows[: len(hiding)], concepts[hiding]]
                .astype(np.int32)
            )
            row, place = lost.nonzero()
            gone = taxonomy.children[concepts[hiding[row], place]].multiply(branch[row])
            sums[hiding[row], place] -= gone @ taxonomy.preferred.vectors
        lengths = np.sqrt(np.einsum("tcv,tcv->tc", sums, sums))
        has_children = children > 0

        def cosines(others: Floats, own: Floats) -> Floats:
            return (others @ own[:, :, None])[..., 0]

        return {
            "under": self.under[self.rows, concepts],
            "breadth": 4 * taxonomy.as_parents[1][concepts],
            "over": cosines(vectors, taxonomy.projected(terms.vectors, "parent")[0]),
            "as_child": cosines(vectors, self.as_children),
            "described": self.described[self.rows, concepts],
            "describes_concept": cosines(vectors, terms.described),
            "describes_term": cosines(described, terms.vectors),
            "concept_is_defined": taxonomy.preferred.definitions[concepts].astype(bool),
            "concept_drift": 1 - np.einsum("tcv,tcv->tc", vectors, described),
            "children": np.log1p(children.clip(0)),
            "has_children": has_children,
            "below": np.log(below.clip(1)) / 2,
            "above": np.log(np.diff(taxonomy.lineages.indptr)[concepts]),
            "parents": np.log1p(np.diff(taxonomy.parents.indptr)[concepts]),
            "children_cosine": has_children * cosines(sums, terms.vectors) / (lengths + 1e-3),
            "children_described": has_children * cosines(sums, terms.described) / (lengths + 1e-3),
            "children_coherence": has_children * lengths / children.clip(1),
            "children_likeness": has_children * np.einsum("tcv,tcv->tc", sums, vectors) / (lengths + 1e-3),
            **self._analogies("", vectors, terms.vectors),
            **self._analogies("described_", described, terms.described),
        }

    def _analogies(self, prefix: str, vectors: Floats, own: Floats) -> dict[str, Floats]:
        """The term is fitted as a mixture of its neighbours. Its parent should be like that of theirs."""
        near = slice(_NEIGHBOURS_FITTED)
        vectors = vectors * self.listed[..., None]
        among, to_term = vectors[:, near] @ vectors.transpose(0, 2, 1), vectors @ own[:, :, None]
        ridge = np.float32(_RIDGE) * np.eye(_NEIGHBOURS_FITTED, dtype=np.float32)
        weights = np.linalg.solve(among[:, :, near] + ridge, to_term[:, near]).transpose(0, 2, 1)
        links = self.links[:, near].astype(np.float32)
        votes = weights @ (links / links.sum(axis=2, keepdims=True).clip(1))
        expected = (vectors @ (votes @ vectors).transpose(0, 2, 1))[..., 0]
        unexplained = to_term[..., 0] - (weights @ among)[:, 0]
        return {
            f"{prefix}weight": np.pad(weights[:, 0], ((0, 0), (0, LENGTH - _NEIGHBOURS_FITTED))) * 3,
            f"{prefix}children_weight": (weights @ links)[:, 0] * 3,
            f"{prefix}expected": expected,
            f"{prefix}unexplained": unexplained * 5,
        }


def _best(scores: Floats, count: int) -> Ints:
    """Each row's columns of the highest scores, the best first."""
    count = min(count, scores.shape[1])
    top = np.argpartition(scores, -count, axis=1)[:, -count:]
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), axis=1, kind="stable"), 1)
