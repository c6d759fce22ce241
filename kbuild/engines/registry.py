"""The engines by name."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbuild.corpus.shard import UNITS
from kbuild.engines.base import Engine
from kbuild.engines.local import LocalEngine

if TYPE_CHECKING:
    from kbuild.resources import Resources

REMOTE = ("mediawiki", "opensearch")
# The resource that each engine searches.
NEEDS = {**dict.fromkeys(UNITS, "corpus"), "abstracts": "abstracts", **{name: name for name in REMOTE}}


def open_engine(name: str, resources: "Resources", terms: Sequence[str]) -> Engine:
    """Measures that ask about the same terms get the same engine, and so share its counts."""
    return resources.shared(("engine", name, tuple(terms)), lambda: _open(name, resources, terms))


def _open(name: str, resources: "Resources", terms: Sequence[str]) -> Engine:
    if name in UNITS:
        return LocalEngine(resources.corpus, resources.matcher(terms), name)
    if name == "abstracts":
        from kbuild.corpus.dictionary import abstracts_corpus

        abstracts = abstracts_corpus(resources)
        return LocalEngine(abstracts, resources.matcher(terms, abstracts), "documents")
    from kbuild.engines.remote import open_remote

    return open_remote(name, resources, terms)
