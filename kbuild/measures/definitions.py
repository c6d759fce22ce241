"""Measures that compare the terms' definitions in Wiktionary, Wikipedia, WordNet and the user's own list."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from kbuild.corpus.contexts import positive_pmi
from kbuild.corpus.shard import analyse
from kbuild.dictionaries.definition_words import count_words, word_frequencies
from kbuild.dictionaries.definitions import ABSTRACTS, OWN, SOURCES, WIKTIONARY, definitions_of
from kbuild.dictionaries.term_parts import known_parts
from kbuild.measures.base import Measure, Scorer
from kbuild.measures.definition_features import SYNONYM_GLOSS, StatedLinks, definition_features
from kbuild.measures.kernels import SparseCosine, cells, unit_sparse_rows
from kbuild.measures.pruned_cosine import PrunedCosine
from kbuild.measures.senses import Glosses, weighed_glosses
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.ragged import is_empty, members, scaled
from kbuild.sources import dictionary_rows as row

if TYPE_CHECKING:
    from kbuild.measures.resources import Resources

WKTWIKI_LEMMAS = 1000
RELATIONS = (row.SYNONYM, row.ANTONYM, row.HYPERNYM, row.HYPONYM, row.RELATED)
# The weight of a term's own words beside its definitions, chosen on the even rows of MEN.
OWN_WORDS_WEIGHT = 0.5
# A feature at least this strong makes its pair a candidate.
STATED = 0.5


class DefinitionTfidf(Measure):
    """The cosine of TF-IDF vectors of the words of a term and of all its definitions.

    Each source weighs the same, and within it the likelier senses weigh more. A term that no source defines
    takes the definitions of its words and phrases, and is unknown if they have none.
    """

    name = "definition_tfidf"
    family = "definitions"
    summary = "TF-IDF cosine of the terms' definitions in all dictionaries at hand"
    scale = "none"
    proposes = 10

    def fit(self, resources: "Resources", terms: Sequence[str]) -> Scorer:
        glosses, names = _Entries(weighed_glosses(resources, terms)), analyse(terms, resources.lemmatizer)
        pieces, made_of = known_parts(
            terms, glosses.sources == 0, lambda texts: _is_defined(resources, texts)
        )
        spare = _Entries(weighed_glosses(resources, pieces, in_corpus=False))

        lemmas = pc.unique(pa.concat_arrays([s.lexicon.lemmas for s in (names, glosses.text, spare.text)]))
        idf = word_frequencies(resources).idf_of(lemmas)
        words = scaled(count_words(names, lemmas).sign(), idf)
        defined = unit_sparse_rows(glosses.vectors(lemmas, idf) + made_of @ spare.vectors(lemmas, idf))
        vectors = defined + OWN_WORDS_WEIGHT * unit_sparse_rows(_only(~is_empty(defined), words))
        features = definition_features(glosses.definitions, glosses.text, terms, resources.lemmatizer)
        term_features = {"sources": glosses.sources.astype(np.float32), "by_parts": made_of.sum(axis=1)}
        return _Defined(vectors, features, term_features)


class _Entries:
    """An entry is what one source says of one term."""

    def __init__(self, glosses: Glosses) -> None:
        self.definitions, self.text, rows = glosses.definitions, glosses.text, glosses.rows
        keys = rows["term"].to_numpy() * len(SOURCES) + rows["source"].to_numpy()
        entries, entry = np.unique(keys, return_inverse=True)
        self._entry_glosses = members(entry, len(entries), rows["weight"].to_numpy())
        self._term_entries = members(entries // len(SOURCES), self.definitions.size)
        self.sources = np.diff(self._term_entries.indptr)

    def vectors(self, lemmas: pa.Array, idf: Floats) -> sparse.csr_array:
        entries = scaled((self._entry_glosses @ count_words(self.text, lemmas)).sqrt(), idf)
        return unit_sparse_rows(self._term_entries @ unit_sparse_rows(entries))


def _is_defined(resources: "Resources", texts: Sequence[str]) -> Bools:
    glosses = definitions_of(resources, texts).of(row.GLOSS)
    return np.bincount(glosses["term"].to_numpy(), minlength=len(texts)) > 0


def _only(rows: Bools, matrix: sparse.csr_array) -> sparse.csr_array:
    return members(np.arange(len(rows)), len(rows), rows) @ matrix


class _Defined(PrunedCosine):
    def __init__(
        self,
        vectors: sparse.csr_array,
        features: dict[str, sparse.csr_array],
        term_features: dict[str, Floats],
    ) -> None:
        stated = features["genus"] + features["dictionary_synonym"] + features["dictionary_antonym"]
        super().__init__(vectors, stated * (stated >= STATED))
        self._features, self._term_features = features, term_features

    def pair_features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        found = {
            name: cells(self._features[name], a, b) for name in ("dictionary_synonym", "dictionary_antonym")
        }
        for name in ("mentions", "genus"):
            found |= {
                f"{name}_ab": cells(self._features[name], a, b),
                f"{name}_ba": cells(self._features[name], b, a),
            }
        return found

    def term_features(self) -> dict[str, Floats]:
        return self._term_features


class WktWiki(Measure):
    """The cosine of PMI vectors over the 1,000 commonest lemmas of definitions (Panchenko & Morozova 2012).

    A term's definition is the union of its glosses, examples, quotations, related words and categories in
    Wiktionary, its abstract, and the user's own definition. Terms that Wiktionary relates directly score 1.
    """

    name = "wktwiki"
    family = "definitions"
    summary = "WktWiki: cosine of Wiktionary entries and Wikipedia abstracts, and 1 for related entries"
    scale = "none"
    needs = ("dictionary",)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"lemmas": WKTWIKI_LEMMAS}

    def fit(self, resources: "Resources", terms: Sequence[str]) -> Scorer:
        definitions = definitions_of(resources, terms)
        roles = (row.GLOSS, row.MINOR_GLOSS, row.EXAMPLE, row.CATEGORY, *RELATIONS)
        rows = definitions.of(*roles, sources=(OWN, WIKTIONARY, ABSTRACTS))
        texts = analyse(rows["text"], resources.lemmatizer)
        frequencies = word_frequencies(resources)
        counts = members(rows["term"].to_numpy(), len(terms)) @ count_words(
            texts, frequencies.lemmas[:WKTWIKI_LEMMAS]
        )
        vectors = positive_pmi(counts, frequencies.counts[:WKTWIKI_LEMMAS].astype(np.float64))
        stated = StatedLinks(definitions, terms, resources.lemmatizer)
        related = stated.listed(*RELATIONS) + stated.glossed(SYNONYM_GLOSS)
        return _Corrected(vectors, (related + related.T).sign())


class _Corrected(Scorer):
    def __init__(self, vectors: sparse.csr_array, related: sparse.csr_array) -> None:
        self.cosine, self.related = SparseCosine(vectors), related
        self.known: Bools = self.cosine.known | ~is_empty(related)

    def pairs(self, a: Ints, b: Ints) -> Floats:
        scores = np.maximum(self.cosine.pairs(a, b), cells(self.related, a, b))
        return np.where(a == b, self.known[a], scores).astype(np.float32)


MEASURES: list[Measure] = [DefinitionTfidf(), WktWiki()]
