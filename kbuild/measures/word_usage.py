"""How the vocabulary as a whole uses the words in which two terms differ."""

from collections.abc import Iterator, Sequence

import numpy as np

from kbuild.corpus.phrases import incidence
from kbuild.measures.differences import NONE, SEVERAL, Wordings
from kbuild.measures.kernels import sparse_products
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.ragged import tally

Words = tuple[str, ...]
# The parts of a longer term are not listed.
LONGEST_TERM = 8


class WordUsage:
    """A frame is a term with one word left out. Siblings fill one frame; variants share many, and alone."""

    def __init__(self, terms: Sequence[Words], vocabulary: Sequence[Words]) -> None:
        self._wordings = Wordings(terms)
        words = {word: place for place, word in enumerate(self._wordings.words)}
        vocabulary = [term for term in dict.fromkeys(vocabulary) if len(term) <= LONGEST_TERM]
        listed = set(vocabulary)
        frames: dict[Words, int] = {}
        cells = []
        for term in vocabulary:
            for at, filler in enumerate(term if len(term) > 1 else ()):
                number = frames.setdefault((*term[:at], "", *term[at + 1 :]), len(frames))
                cells.append((words.get(filler, len(words)), number, (*term[:at], *term[at + 1 :]) in listed))
        word, frame, is_term = np.array(cells, np.int32).reshape(-1, 3).T
        # The last row, which NONE names, has the frames that are terms with no word in the gap.
        bare = np.unique(frame[is_term > 0])
        word, frame = np.append(word, np.full(len(bare), len(words) + 1)), np.append(frame, bare)
        self._frames = tally(word, frame, np.ones(len(word)), (len(words) + 2, len(frames) + 1)).sign()
        self._uses = np.diff(self._frames.indptr).astype(np.float32)
        fillers = np.bincount(frame, minlength=len(frames) + 1)
        self._alone = tally(word, frame, 2 / fillers[frame].clip(2), self._frames.shape)
        self._rarity = 1 / np.log2(2 + self._uses[:-2])

        ends, parts, whole = incidence(
            ([term[at:] for at in range(1, len(term))] for term in vocabulary),
            map(shorter_wordings, vocabulary),
            ([term] for term in terms),
        )
        self._of_terms = {
            "usage_ends": np.log1p(whole @ ends.sum(axis=0)),
            "usage_holders": np.log1p(whole @ parts.sum(axis=0)),
        }

    def of_pairs(self, a: Ints, b: Ints) -> dict[str, Floats]:
        lone = self._wordings.lone_words(a, b)
        swapped = np.flatnonzero((lone != SEVERAL).all(axis=0) & (lone != NONE).any(axis=0))
        # The word with fewer frames goes second, as only its row is read for each pair.
        words = lone[:, swapped] % len(self._uses)
        words = np.take_along_axis(words, np.argsort(-self._uses[words], axis=0), axis=0)
        order = np.argsort(words[0])
        swapped, (common, rare) = swapped[order], words[:, order]
        shared = np.zeros((3, len(a)), np.float32)
        frames = sparse_products(self._frames, self._frames, common, rare)
        shared[0, swapped] = np.log1p(frames)
        shared[1, swapped] = sparse_products(self._alone, self._frames, common, rare) / frames.clip(1)
        shared[2, swapped] = frames / self._uses[rare].clip(1)
        own = self._wordings.sums(self._rarity, a, b)
        names = (
            "usage_swaps",
            "usage_swaps_alone",
            "usage_swapped_share",
            "usage_rarity_ab",
            "usage_rarity_ba",
        )
        return dict(zip(names, [*shared, *np.log1p(own)], strict=True))

    def of_terms(self) -> dict[str, Floats]:
        return self._of_terms


def shorter_wordings(words: Words) -> Iterator[Words]:
    """Each run of a term's words, and the term without each one: where a broader term is often found."""
    size = len(words) * (len(words) <= LONGEST_TERM)
    for start in range(size):
        yield from (words[start:stop] for stop in range(start + 1, size + (start > 0)))
        if 0 < start < size - 1:
            yield words[:start] + words[start + 1 :]
