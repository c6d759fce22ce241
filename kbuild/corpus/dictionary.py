"""What all dictionaries at hand say of each term."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbuild.arrays import Floats, Ints
from kbuild.cache import digest
from kbuild.corpus.dictionary_index import READERS, dictionary_index, spelling_key
from kbuild.corpus.index import Corpus, index_documents
from kbuild.corpus.lemmas import ACRONYM, Lemmatizer
from kbuild.corpus.tokens import matches
from kbuild.sources import dictionary_rows as row
from kbuild.sources.abstracts import read_abstracts
from kbuild.sources.ragged import best_of_rows, runs

if TYPE_CHECKING:
    from kbuild.resources import Resources

SOURCES = OWN, WORDNET, WIKTIONARY, ABSTRACTS = ("own", "wordnet", "wiktionary", "abstracts")
SCHEMA = pa.schema(
    {"term": "int32", "source": "int8", "role": "int8", "form": "int8", "text": "string", "weight": "float32"}
)
MOST_SENSES = 30
# How well a headword fits a term, best first.
SINGULAR, EXACT, CASELESS, LEMMA, UNQUALIFIED, ACRONYM_OF_WORD = range(6)


@dataclass(frozen=True)
class Definitions:
    size: int
    # term (its position), source (a position in SOURCES), role and form (see `dictionary_rows`), text, and
    # weight (1 for a source's commonest sense, less for the others). By term and source, commonest first.
    rows: pa.Table

    def of(self, *roles: int, sources: Sequence[str] = SOURCES) -> pa.Table:
        chosen = np.isin(self.rows["source"].to_numpy(), [SOURCES.index(source) for source in sources])
        return self.rows.filter(chosen & np.isin(self.rows["role"].to_numpy(), roles))

    def first(self, source: str) -> pa.Array:
        """By term: the opening sentence of its commonest definition in one source, or null."""
        glosses = self.of(row.GLOSS, row.MINOR_GLOSS, sources=[source])
        places = pc.index_in(pa.array(np.arange(self.size, dtype=np.int32)), glosses["term"].combine_chunks())
        texts = glosses["text"].combine_chunks().take(places)
        return pc.replace_substring_regex(texts, r"(?s)([\p{Ll})]{2}\.)\s+\p{Lu}.*|\n.*", r"\1")

    def short(self, sources: Sequence[str] = (OWN, ABSTRACTS, WORDNET, WIKTIONARY)) -> pa.Array:
        """By term: one sentence, from the first of these sources that defines it, or null."""
        return pc.coalesce(*map(self.first, sources))


def definitions_of(resources: "Resources", terms: Sequence[str]) -> Definitions:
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


def abstracts_corpus(resources: "Resources") -> Corpus:
    """The abstracts, indexed as a corpus of their own."""
    path, encoding = resources.options.abstracts, resources.options.encoding
    assert path is not None
    key = ("abstracts", resources.digest(path), path.name, encoding)

    def index() -> Corpus:
        tools = resources.lemmatizer, resources.cache, resources.workers
        return index_documents(key, lambda: [read_abstracts(path, encoding)], *tools)

    return resources.shared(key, index)


def singular_key(texts: pa.Array, lemmatizer: Lemmatizer) -> pa.Array:
    """The spelling key, with the last word as its lemma."""
    halves = pc.extract_regex(texts, r"(?s)^(?P<front>(?:.*[ -])?)(?P<last>.*)$")
    return pc.binary_join_element_wise(
        spelling_key(halves.field(0)), lemmatizer.lemmatize(halves.field(1)), ""
    )


def _table(
    term: Ints, source: str, role: int | Ints, form: int | Ints, text: pa.Array, weight: float | Floats
) -> pa.Table:
    term, source_id, role, form, weight = np.broadcast_arrays(term, SOURCES.index(source), role, form, weight)
    return pa.table([term, source_id, role, form, text, weight], SCHEMA.names).cast(SCHEMA, safe=False)


def _own(resources: "Resources", terms: Sequence[str]) -> pa.Table:
    texts = pa.array([resources.definitions.get(term) or None for term in terms], pa.string())
    return _table(np.flatnonzero(texts.is_valid()), OWN, row.GLOSS, row.PROSE, texts.drop_null(), 1.0)


def _from_wordnet(resources: "Resources", terms: Sequence[str]) -> pa.Table:
    wordnet = resources.wordnet
    senses = best_of_rows(wordnet.senses(terms), MOST_SENSES)
    term = runs(np.diff(senses.indptr))[0]
    form = np.minimum(wordnet.synset_pos[senses.indices], row.OTHER)
    weight = senses.data / senses.data[senses.indptr[term]]
    return _table(term, WORDNET, row.GLOSS, form, wordnet.glosses.take(senses.indices), weight)


def _from_file(resources: "Resources", source: str, terms: Sequence[str]) -> pa.Table:
    """A term takes the entries spelled as it is, then those in another case, and a plural its singular's.

    Failing those, it takes the entries of its lemma, or those without its qualifier in brackets.
    """
    index, written = dictionary_index(resources, source), pa.array(terms, pa.string())
    wanted = _wanted_keys(written, resources.lemmatizer)
    entries = index.look_up(wanted["key"].combine_chunks())
    hits = _hits(wanted, entries, written)

    # The dictionary knows inflections that the lemmatiser does not.
    is_lemma = entries["role"].to_numpy()[hits["entry"]] == row.LEMMA
    inflected = hits.filter(is_lemma & ~np.isin(hits["term"], hits["term"].filter(~is_lemma)))
    hits = hits.filter(~is_lemma)
    if len(inflected):
        keys = spelling_key(entries["text"].take(inflected["entry"]).combine_chunks())
        wanted = (
            _keys(inflected["term"].to_numpy(), keys, LEMMA).group_by(["term", "key", "fit"]).aggregate([])
        )
        lemmas = index.look_up(keys)
        lemmas = lemmas.filter(pc.not_equal(lemmas["role"], row.LEMMA))
        more = _hits(wanted, lemmas, written)
        hits = pa.concat_tables([hits, more.set_column(1, "entry", pc.add(more["entry"], len(entries)))])
        entries = pa.concat_tables([entries, lemmas])

    term, entry, fit = (hits[name].to_numpy() for name in ("term", "entry", "fit"))
    role, form = (entries[name].to_numpy()[entry] for name in ("role", "form"))
    best = np.full(len(terms), ACRONYM_OF_WORD)
    np.minimum.at(best, term, fit)
    order = np.lexsort((entry, fit, role, term))
    order = order[fit[order] <= np.maximum(best[term[order]], CASELESS)]
    # Glosses, major and then minor, are ranked together.
    group = term[order].astype(np.int64) * 100 + np.maximum(role[order], row.MINOR_GLOSS)
    rank = np.arange(len(order)) - np.searchsorted(group, group)
    # An encyclopaedia's second article under one name is about something else.
    wanted_rank = rank < np.where(
        role[order] <= row.MINOR_GLOSS, 1 if source == ABSTRACTS else MOST_SENSES, np.inf
    )
    kept, rank = order[wanted_rank], rank[wanted_rank]
    weight = np.where(role[kept] == row.MINOR_GLOSS, 1 / (1 + 3 * rank), 1 / (1 + rank))
    texts = entries["text"].take(entry[kept]).combine_chunks()
    return _table(term[kept], source, role[kept], form[kept], texts, weight)


def _keys(term: Ints, keys: pa.Array, fit: int | Ints) -> pa.Table:
    return pa.table({"term": term, "key": keys, "fit": np.full(len(term), fit)})


def _wanted_keys(written: pa.Array, lemmatizer: Lemmatizer) -> pa.Table:
    everyone, own = np.arange(len(written)), spelling_key(written)
    singular = singular_key(written, lemmatizer)
    bare = singular_key(pc.replace_substring_regex(written, r" \([^()]*\)$", ""), lemmatizer)
    return pa.concat_tables(
        [
            _keys(everyone, own, CASELESS),
            _keys(everyone, singular, np.where(matches(own, "s$"), SINGULAR, LEMMA)).filter(
                pc.not_equal(singular, own)
            ),
            _keys(everyone, bare, UNQUALIFIED).filter(pc.not_equal(bare, singular)),
        ]
    )


def _hits(wanted: pa.Table, entries: pa.Table, written: pa.Array) -> pa.Table:
    """term, entry, fit. An acronym takes only an acronym's entry, which is a word's last resort."""
    hits = wanted.join(
        pa.table({"key": entries["key"], "entry": np.arange(len(entries))}), "key", join_type="inner"
    )
    term, entry, fit = (hits[name].to_numpy() for name in ("term", "entry", "fit"))
    heads = entries["head"].combine_chunks()
    exact = pc.equal(written.take(term), heads.take(entry)).to_numpy(zero_copy_only=False)
    term_is_acronym, head_is_acronym = matches(written, ACRONYM)[term], matches(heads, ACRONYM)[entry]
    fit = np.where(exact, EXACT, np.where(head_is_acronym & ~term_is_acronym, ACRONYM_OF_WORD, fit))
    return pa.table({"term": term, "entry": entry, "fit": fit}).filter(head_is_acronym | ~term_is_acronym)
