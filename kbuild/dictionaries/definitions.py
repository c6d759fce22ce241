"""What all dictionaries at hand say of each term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kbuild.corpus.index import Corpus, index_documents
from kbuild.dictionaries.headwords import match_headwords
from kbuild.dictionaries.index import READERS, dictionary_index
from kbuild.dictionaries.resources import LexicalResources
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.cache import digest
from kbuild.runtime.ragged import runs
from kbuild.sources import dictionary_rows as row
from kbuild.sources.abstracts import read_abstracts

SOURCES = OWN, WORDNET, WIKTIONARY, ABSTRACTS = ("own", "wordnet", "wiktionary", "abstracts")
SCHEMA = pa.schema(
    {"term": "int32", "source": "int8", "role": "int8", "form": "int8", "text": "string", "weight": "float32"}
    | {"synset": "int32"}
)
MOST_SENSES = 30


@dataclass(frozen=True)
class Definitions:
    size: int
    # term (its position), source (a position in SOURCES), role and form (see `dictionary_rows`), text, and
    # weight (1 for a source's commonest sense, less for the others) and WordNet's synset, or -1.
    # By term and source, commonest first.
    rows: pa.Table

    def of(self, *roles: int, sources: Sequence[str] = SOURCES) -> pa.Table:
        chosen = np.isin(self.rows["source"].to_numpy(), [SOURCES.index(source) for source in sources])
        return self.rows.filter(chosen & np.isin(self.rows["role"].to_numpy(), roles))


def definitions_of(resources: LexicalResources, terms: Sequence[str]) -> Definitions:
    """It works with any of the sources, or none."""

    def gather() -> Definitions:
        found = [SCHEMA.empty_table(), _own(resources, terms)]
        if resources.has("wordnet"):
            found.append(_from_wordnet(resources, terms))
        found += [_from_file(resources, source, terms) for source in READERS if resources.has(source)]
        rows = pa.concat_tables(found)
        return Definitions(len(terms), rows.take(np.argsort(rows["term"], kind="stable")).combine_chunks())

    own = [resources.definitions.get(term) for term in terms]
    return resources.shared(("definitions", digest(terms, own)), gather)


def abstracts_corpus(resources: LexicalResources) -> Corpus:
    """The abstracts, indexed as a corpus of their own."""
    path, encoding = resources.options.abstracts, resources.options.encoding
    assert path is not None
    key = ("abstracts", resources.digest(path), path.name, encoding)

    def index() -> Corpus:
        tools = resources.lemmatizer, resources.cache, resources.workers
        return index_documents(key, lambda: [read_abstracts(path, encoding)], *tools)

    return resources.shared(key, index)


def _table(
    term: Ints,
    source: str,
    role: int | Ints,
    form: int | Ints,
    text: pa.Array,
    weight: float | Floats,
    synset: int | Ints = -1,
) -> pa.Table:
    columns = np.broadcast_arrays(term, SOURCES.index(source), role, form, weight, synset)
    return pa.table([*columns[:4], text, *columns[4:]], SCHEMA.names).cast(SCHEMA, safe=False)


def _own(resources: LexicalResources, terms: Sequence[str]) -> pa.Table:
    texts = pa.array([resources.definitions.get(term) or None for term in terms], pa.string())
    return _table(np.flatnonzero(texts.is_valid()), OWN, row.GLOSS, row.PROSE, texts.drop_null(), 1.0)


def _from_wordnet(resources: LexicalResources, terms: Sequence[str]) -> pa.Table:
    wordnet = resources.wordnet
    senses = wordnet.senses(terms)
    term, rank = runs(np.diff(senses.indptr))
    order = np.lexsort((-senses.data, term))
    weight = senses.data[order] / senses.data[order[senses.indptr[term]]]
    synset = senses.indices[order]
    form = np.minimum(wordnet.synset_pos[synset], row.OTHER)
    rows = _table(term, WORDNET, row.GLOSS, form, wordnet.glosses.take(synset), weight, synset)
    return rows.filter(rank < MOST_SENSES)


def _from_file(resources: LexicalResources, source: str, terms: Sequence[str]) -> pa.Table:
    index = dictionary_index(resources, source)
    rows = match_headwords(index, pa.array(terms, pa.string()), resources.lemmatizer)
    rows = rows.sort_by([(name, "ascending") for name in ("term", "role", "fit", "entry")]).combine_chunks()
    term, role, form = (rows[name].to_numpy() for name in ("term", "role", "form"))
    # A term's glosses come first, so their rank is their place among its rows.
    rank = runs(np.bincount(term))[1]
    weight = np.where(
        role == row.GLOSS, 1 / (1 + rank), np.where(role == row.MINOR_GLOSS, 1 / (1 + 3 * rank), 1)
    )
    # An encyclopaedia's second article under one name is about something else.
    kept = (role > row.MINOR_GLOSS) | (rank < (1 if source == ABSTRACTS else MOST_SENSES))
    return _table(term, source, role, form, rows["text"], weight).filter(kept)
