"""Counts the words that stand around terms."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kbuild.arrays import Bools, Floats, Ints, compiled, offsets
from kbuild.corpus.index import Corpus
from kbuild.corpus.matcher import Matcher, Occurrences
from kbuild.corpus.shard import Shard

_PASSED_OVER, _SENTENCE_END = -2, -3
_ADDED_AT_ONCE = 30_000_000


@dataclass(frozen=True)
class Window:
    """The `width` tokens on each side of a term, within its sentence."""

    width: int
    # By lemma: its column, or -1 if it fills a place in the window but is not counted.
    features: Ints
    # By lemma: whether it fills a place in the window.
    takes_place: Bools
    # Whether each place has columns of its own.
    positional: bool = False

    @property
    def lemma_count(self) -> int:
        return int(self.features.max(initial=-1)) + 1

    @property
    def columns(self) -> int:
        return self.lemma_count * (2 * self.width if self.positional else 1)

    def background(self, corpus: Corpus) -> Floats:
        """By column: how often its lemma occurs in the corpus."""
        counts = corpus.lexicon.counts[self.features >= 0].astype(np.float64)
        return np.tile(counts, 2 * self.width if self.positional else 1)


@dataclass(frozen=True)
class LemmaRows:
    """Takes a matcher's place where the rows to count for are single lemmas."""

    row_of_lemma: Ints

    @property
    def size(self) -> int:
        return int(self.row_of_lemma.max(initial=-1)) + 1

    def find(self, shard: Shard) -> Occurrences:
        rows = shard.of_lemmas(self.row_of_lemma)
        starts = np.flatnonzero(rows >= 0).astype(np.int32)
        return Occurrences(starts, starts + 1, rows[starts])


def count_contexts(
    corpus: Corpus, rows: Matcher | LemmaRows, window: Window, label: str, shards: Iterable[int] | None = None
) -> sparse.csr_array:
    return add_up(corpus.map(_count_shard, rows, window, label=label, shards=shards))


def add_up(matrices: Iterable[sparse.csr_array]) -> sparse.csr_array:
    """Sums many at a time, so that the growing total is copied seldom."""
    pending: list[sparse.csr_array] = []
    for matrix in matrices:
        pending.append(matrix)
        if sum(part.nnz for part in pending[1:]) > _ADDED_AT_ONCE:
            pending = [_total(pending)]
    return _total(pending)


def _total(matrices: list[sparse.csr_array]) -> sparse.csr_array:
    if len(matrices) == 1:
        return matrices[0]
    identity = sparse.eye_array(matrices[0].shape[0], dtype=matrices[0].dtype, format="csr")
    return sparse.hstack([identity] * len(matrices), format="csr") @ sparse.vstack(matrices, format="csr")


def positive_pmi(counts: sparse.csr_array, background: Floats, smoothing: float = 1.0) -> sparse.csr_array:
    """max(0, log(P(column | row) / P(column))). A smoothing below 1 tempers rare columns."""
    expected = background**smoothing
    expected = (expected / max(expected.sum(), 1e-30)).astype(np.float32)
    weights = sparse.csr_array(counts, dtype=np.float32, copy=True)
    weights.data /= np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    weights.data /= expected[weights.indices]
    np.log(np.maximum(weights.data, 1, out=weights.data), out=weights.data)
    weights.eliminate_zeros()
    return weights


def _count_shard(shard: Shard, rows: Matcher | LemmaRows, window: Window) -> sparse.csr_array:
    features = shard.of_lemmas(np.where(window.takes_place, window.features, _PASSED_OVER).astype(np.int32))
    stream, places = _close_up(features, shard.starts("sentences"))
    starts, stops, terms = rows.find(shard)
    bounds = offsets(np.bincount(terms, minlength=rows.size))
    step = window.lemma_count if window.positional else 0
    parts = _count(stream, places, starts, stops, terms, bounds, window.width, step, window.columns)
    return sparse.csr_array(parts, shape=(rows.size, window.columns))


@compiled
def _close_up(features: Ints, sentence_starts: Ints) -> tuple[Ints, Ints]:
    """The tokens that fill a place, with a mark around sentences; and by token, the next place from it."""
    stream = np.empty(len(features) + len(sentence_starts) + 1, np.int32)
    places = np.empty((len(features), 2), np.int32)
    stream[0], size = _SENTENCE_END, 1
    for sentence in range(len(sentence_starts) - 1):
        for token in range(sentence_starts[sentence], sentence_starts[sentence + 1]):
            places[token, 0] = size - 1
            stream[size] = features[token]
            size += features[token] != _PASSED_OVER
            places[token, 1] = size
        stream[size] = _SENTENCE_END
        size += 1
    return stream, places


@compiled
def _count(
    stream: Ints, places: Ints, starts: Ints, stops: Ints, terms: Ints, bounds: Ints,
    width: int, step: int, columns: int,
) -> tuple[Floats, Ints, Ints]:  # fmt: skip
    # Grouped by term, one row is counted at a time, in an array that stays in the CPU's cache.
    edges, slots = np.empty((len(terms), 2), np.int32), bounds.copy()
    for found in range(len(terms)):
        slot = slots[terms[found]]
        edges[slot, 0], edges[slot, 1] = places[starts[found], 0], places[stops[found] - 1, 1]
        slots[terms[found]] += 1
    indices = np.empty(len(terms) * 2 * width + 1, np.int32)
    counts = np.empty(len(indices), np.float32)
    row_starts, row, size = np.zeros(len(bounds), np.int32), np.zeros(columns, np.int32), 0
    for term in range(len(bounds) - 1):
        for slot in range(bounds[term], bounds[term + 1]):
            for side in range(2):
                for distance in range(width):
                    feature = stream[edges[slot, side] + (2 * side - 1) * distance]
                    if feature == _SENTENCE_END:
                        break
                    if feature >= 0:
                        column = feature + step * (side * width + distance)
                        indices[size] = column
                        size += row[column] == 0
                        row[column] += 1
        for cell in range(row_starts[term], size):
            counts[cell], row[indices[cell]] = row[indices[cell]], 0
        row_starts[term + 1] = size
    return counts[:size].copy(), indices[:size].copy(), row_starts
