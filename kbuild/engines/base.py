"""What a search engine tells about terms: hit counts and snippets."""

from abc import ABC, abstractmethod

from kbuild.arrays import Ints


class Engine(ABC):
    """A search engine opened on a list of terms, which it refers to by position."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of pages in the index."""

    @property
    @abstractmethod
    def hits(self) -> Ints:
        """By term: the number of pages that hold it."""

    @abstractmethod
    def joint_hits(self, a: Ints, b: Ints) -> Ints:
        """The number of pages that hold both a[i] and b[i]."""
