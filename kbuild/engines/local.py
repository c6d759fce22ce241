"""The corpus index as a search engine."""

import numpy as np

from kbuild.arrays import Ints
from kbuild.cache import digest
from kbuild.corpus.index import Corpus
from kbuild.corpus.matcher import Matcher
from kbuild.corpus.postings import Postings
from kbuild.engines.base import Engine

_REMEMBERED_PAIRS = 30_000_000


class LocalEngine(Engine):
    """Its pages are the corpus's documents, passages or sentences."""

    def __init__(self, corpus: Corpus, matcher: Matcher, unit: str) -> None:
        self.postings = Postings(corpus, matcher, unit)
        self._size = corpus.sizes[unit]
        # Each formula asks for the same blocks of pairs.
        self._answers: dict[str, Ints] = {}
        self._answered = 0

    @property
    def size(self) -> int:
        return self._size

    @property
    def hits(self) -> Ints:
        return self.postings.hits

    def joint_hits(self, a: Ints, b: Ints) -> Ints:
        key = digest(np.asarray(a, np.int32), np.asarray(b, np.int32))
        joint = self._answers.get(key)
        if joint is None:
            joint = self.postings.joint_hits(a, b)
            if self._answered < _REMEMBERED_PAIRS:
                self._answers[key] = joint
                self._answered += len(joint)
        return joint
