"""Every table of a knowledge base.

A table with `info={"kept": True}` survives a rebuild; any other is emptied and refilled.
A column with `info={"corpus_text": True}` holds sentences of the user's corpus.
"""

from kbuild.store.tables import core, definitions, learned, patterns, snippets, thesaurus, training
from kbuild.store.tables.base import metadata

__all__ = [
    "core",
    "definitions",
    "learned",
    "metadata",
    "patterns",
    "snippets",
    "thesaurus",
    "training",
]
