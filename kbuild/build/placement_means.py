"""The embedding model and the WordNet that placement works with: the build's own."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

from kbuild.build.relocation import Relocation
from kbuild.build.trust import not_named_here, outside_contacts, usable_options
from kbuild.dictionaries.resources import LexicalResources
from kbuild.measures.projections import SHIPPED, Projections
from kbuild.placement.taxonomy import Means
from kbuild.placement.wording import Lexis
from kbuild.runtime.arrays import Floats
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.options import BuildOptions
from kbuild.runtime.workers import Workers
from kbuild.sources.encoder import Encoder, fetch_encoder
from kbuild.store.record import Record

_FEW_TEXTS = 32


class NoEmbeddings(KbuildError):
    pass


def means_of(resources: LexicalResources, key: str, encoder: Callable[[], Encoder]) -> Means:
    """`key` is the encoder's, which is asked for only when there is something to embed."""

    def embed(texts: Sequence[str], limit: int) -> Floats:
        if len(texts) < _FEW_TEXTS:
            return encoder().embed_few(texts, limit)
        return encoder().embed(texts, limit, resources.cache, resources.workers, "Embedding terms")

    projections = Projections.from_bytes(SHIPPED.read_bytes())
    lexis = Lexis(resources.wordnet if resources.has("wordnet") else None)
    return Means(lexis, projections if projections.encoder == key else None, embed)


def stored_means(record: Record, path: Path, workers: Workers, will_embed: bool) -> Means:
    """It needs neither the build's inputs nor its cache. With `will_embed`, the model loads meanwhile."""
    options = usable_options(Relocation(record, path).options(record.get("options", {})), record)
    model, key = options.get("embedding_model"), record.get("encoder")
    if model == "none":
        raise NoEmbeddings(f"{path} was built with no embedding model; build it with --fresh, or name one")

    def load() -> Encoder:
        if "embedding_model" in outside_contacts(options, record, path):
            raise not_named_here(path, "embedding_model", model)
        try:
            encoder = Encoder.load(fetch_encoder(model, workers.progress))
        except KbuildError as error:
            raise NoEmbeddings(str(error)) from error
        if key not in (None, encoder.key):
            raise NoEmbeddings("the embedding model is not the build's; run `kbuild build` again")
        return encoder

    @cache
    def loading() -> Future[Encoder]:
        return ThreadPoolExecutor(1).submit(load)

    if will_embed:
        loading()
    resources = LexicalResources(BuildOptions.of(**options), workers)
    return means_of(resources, key or loading().result().key, lambda: loading().result())
