"""WordNet, the dictionaries and the user's definitions, each loaded at most once a build."""

import gc
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from kbuild.languages.lemmas import Lemmatizer
from kbuild.runtime.cache import Cache, file_digest
from kbuild.runtime.options import BuildOptions
from kbuild.runtime.progress import Progress
from kbuild.runtime.workers import Workers
from kbuild.sources.wordnet import WordNet, find_wordnet, load_wordnet

Value = TypeVar("Value")


class LexicalResources:
    def __init__(self, options: BuildOptions, workers: Workers | None = None) -> None:
        self.options = options
        self.cache = Cache(options.cache)
        self.workers = workers or Workers(options.jobs)
        # The user's own definitions, by term.
        self.definitions: Mapping[str, str] = {}
        # The listed or extracted terms, which tell the field. Those that only came with pairs are left out.
        self.vocabulary: Sequence[str] = ()
        self._shared: dict[Hashable, Any] = {}

    @property
    def progress(self) -> Progress:
        return self.workers.progress

    def has(self, need: str) -> bool:
        """Whether WordNet, any dictionary, or what the option of this name gives is at hand."""
        if need == "wordnet":
            return self.wordnet_path is not None
        if need == "dictionary":
            return self.has("wiktionary") or self.has("abstracts") or bool(self.definitions)
        return bool(getattr(self.options, need))

    def shared(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """What several measures of one build have in common, made once."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    def release(self) -> None:
        """Free what the measures shared, to make room for what follows them."""
        self._shared.clear()
        gc.collect()
        pa.default_memory_pool().release_unused()

    def digest(self, path: Path) -> str:
        content = self.shared(("digest", path), lambda: file_digest(path))
        self.cache.use(content)
        return content

    @cached_property
    def wordnet_path(self) -> Path | None:
        return find_wordnet(self.options.wordnet)

    @cached_property
    def wordnet(self) -> WordNet:
        assert self.wordnet_path is not None
        return load_wordnet(self.wordnet_path, self.cache)

    @cached_property
    def lemmatizer(self) -> Lemmatizer:
        return Lemmatizer(self.wordnet if self.has("wordnet") else None)
