"""Weighs each dictionary sense by how well its words suit the user's text, definitions and terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from kbuild.corpus.lexicon import Lexicon
from kbuild.corpus.shard import Shard, analyse
from kbuild.dictionaries.definition_words import WordFrequencies, count_words, word_frequencies
from kbuild.dictionaries.definitions import OWN, SOURCES, WORDNET, Definitions, definitions_of
from kbuild.dictionaries.glosses import EXAMPLES, GLOSS, WORDS, gloss_index
from kbuild.languages.inflections import NOUN
from kbuild.measures.distributional import PpmiSvd
from kbuild.measures.kernels import cells, sparse_products
from kbuild.measures.resources import Resources
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.cache import digest
from kbuild.runtime.ragged import highest, is_empty, runs, scaled, shares, tally
from kbuild.runtime.strings import positions
from kbuild.sources import dictionary_rows as row
from kbuild.sources.wordnet import HYPERNYMS

# How much a sense's fit gains by its words' mean keyness in the vocabulary and in the corpus, by their mean
# PMI with the term, and by the share of them that the user's definition has.
BY_VOCABULARY, BY_CORPUS, BY_CONTEXTS, BY_DEFINITION = 3.0, 2.0, 2.5, 12.0
# A short gloss says less: it counts as if it had this much more IDF in words that fit like any other.
SMOOTHING = 12.0
# Of the words of examples and of hypernyms.
SIDE_WEIGHT = 0.5
# The more special a field is, the better its own senses fit, and the more is asked of one.
SPECIALITY_SHARE = 0.08
STRONGEST_FIT = 5.0
# Among ordinary words, this share can be no noun. A vocabulary with fewer makes other senses unlikely.
USUAL_NON_NOUNS = 0.25


class Field(NamedTuple):
    """How the words of the vocabulary, or of the corpus, differ from those of dictionaries."""

    lemmas: pa.Array
    # By lemma: the log of 1 plus how much commoner it is here.
    keyness: Floats
    # The mean keyness of any gloss's words, and how far that of the words which recur here lies above it.
    usual: float
    speciality: float

    @classmethod
    def of(cls, lexicon: Lexicon, general: WordFrequencies) -> "Field":
        counts = lexicon.counts * lexicon.is_content
        rates = np.append(general.counts, 0)[positions(lexicon.lemmas, general.lemmas)] + 2
        keyness = np.log1p(counts / (counts.sum() * rates / (general.counts.sum() + 1) + 0.5)).astype(
            np.float32
        )
        usual = float(keyness @ _chances(general, lexicon.lemmas))
        recurring = float(keyness @ (counts * (counts > 1)) / max(counts.sum(), 1))
        return cls(lexicon.lemmas, keyness, usual, max(recurring - usual, 0))


def fields_of(resources: Resources) -> tuple[Field, Field]:
    """Of the vocabulary and of the corpus, either of which may be empty."""

    def compare() -> tuple[Field, Field]:
        listed, general = (
            analyse(resources.vocabulary, resources.lemmatizer).lexicon,
            word_frequencies(resources),
        )
        text = (
            resources.corpus.lexicon if resources.has("corpus") else analyse([], resources.lemmatizer).lexicon
        )
        return Field.of(listed, general), Field.of(text, general)

    return resources.shared("fields", compare)


class Usage:
    """What the user's material says of some terms.

    A sense's fit is the log of the factor on its weight. Below 0, the sense is likely foreign to the field.
    """

    def __init__(self, resources: Resources, terms: Sequence[str], counted: Sequence[str] | None) -> None:
        """Contexts are counted for the `counted` terms and their words, which begin with `terms`."""
        self._resources, self._terms = resources, terms
        self._counted = counted if resources.has("corpus") else None
        self._general = word_frequencies(resources)

    def fit(self, term: Ints, words: sparse.csr_array, lemmas: pa.Array) -> Floats:
        """For each sense, given its term, and its `words` as a row of counts of the lemmas."""
        resources = self._resources
        # Every sense has the term's own words, so they tell none from another.
        names = analyse(self._terms, resources.lemmatizer)
        words = words - words.multiply(count_words(names, lemmas).sign()[term])
        words = scaled(words.tocsr().sqrt(), self._general.idf_of(lemmas))
        totals = words.sum(axis=1)
        words, amount = (
            scaled(words.T.tocsr(), 1 / (totals + SMOOTHING)).T.tocsr(),
            totals / (totals + SMOOTHING),
        )

        fit = np.zeros(len(term), np.float32)
        for weight, field in zip((BY_VOCABULARY, BY_CORPUS), fields_of(resources), strict=True):
            keyness = words @ np.append(field.keyness, 0)[positions(lemmas, field.lemmas)]
            fit += weight * (keyness - amount * field.usual - SPECIALITY_SHARE * field.speciality)
        if self._counted:
            measure = PpmiSvd()
            contexts = measure.contexts(resources.corpus.lexicon)
            pmi = measure.weights(resources, resources.terms_and_words(self._counted).words)
            fit += BY_CONTEXTS * (
                _products(pmi, contexts, term, words, lemmas)
                - amount * (pmi @ _chances(self._general, contexts))[term]
            )
        if resources.definitions:
            own = analyse([resources.definitions.get(each, "") for each in self._terms], resources.lemmatizer)
            fit += BY_DEFINITION * _products(count_words(own, lemmas).sign(), lemmas, term, words, lemmas)
        return fit.clip(-STRONGEST_FIT, STRONGEST_FIT)


def _chances(general: WordFrequencies, lemmas: pa.Array) -> Floats:
    """By lemma: its share of the weight of all glosses."""
    weights = np.append(general.counts, 0) * general.idf
    return (weights[positions(lemmas, general.lemmas)] / max(weights.sum(), 1)).astype(np.float32)


def _products(
    by_term: sparse.csr_array, columns: pa.Array, term: Ints, words: sparse.csr_array, lemmas: pa.Array
) -> Floats:
    """Of each sense's words and its term's row, though the two matrices name their columns differently."""
    places, sense = positions(lemmas, columns)[words.indices], runs(np.diff(words.indptr))[0]
    aligned = tally(sense, places, words.data * (places >= 0), (len(term), len(columns)))
    return sparse_products(by_term, aligned, term.astype(np.int32), np.arange(len(term), dtype=np.int32))


@dataclass(frozen=True)
class Senses:
    # [term, row of WordNet's words] and [term, synset]: how common each is, times how well it fits.
    words: sparse.csr_array
    synsets: sparse.csr_array
    # By cell of `synsets`.
    fit: Floats

    def of_first(self, count: int) -> "Senses":
        return Senses(self.words[:count], self.synsets[:count], self.fit[: self.synsets.indptr[count]])

    @property
    def mean_fit(self) -> Floats:
        """By term. It is low where the user means something that WordNet lacks."""
        term = runs(np.diff(self.synsets.indptr))[0]
        return np.bincount(term, shares(self.synsets).data * self.fit, self.synsets.shape[0]).astype(
            np.float32
        )


def weighed_senses(resources: Resources, terms: Sequence[str], in_corpus: bool = True) -> Senses:
    """Of the terms and then their words. Parts of terms are not looked for `in_corpus`, and have no words."""

    def weigh() -> Senses:
        wordnet, index = resources.wordnet, gloss_index(resources)
        texts = resources.terms_and_words(terms).words if in_corpus else terms
        words = wordnet.term_words(texts).tocoo()
        word_synsets = wordnet.word_synsets[words.col]
        synsets = highest(words.row, word_synsets, words.data, (len(texts), wordnet.size))
        term = runs(np.diff(synsets.indptr))[0]
        described = resources.shared("sense words", lambda: index.counts(WORDS) + index.counts(GLOSS))
        examples = resources.shared("sense examples", lambda: index.counts(EXAMPLES))
        above = wordnet.graph(*HYPERNYMS)[synsets.indices] @ described
        signatures = described[synsets.indices] + SIDE_WEIGHT**2 * (examples[synsets.indices] + above)
        fit = Usage(resources, texts, terms if in_corpus else None).fit(term, signatures, index.lemmas)
        fit += resources.shared("non-nouns", lambda: _non_noun_fit(resources)) * (
            wordnet.synset_pos[synsets.indices] != NOUN
        )
        factors = sparse.csr_array((np.exp(fit), synsets.indices, synsets.indptr), synsets.shape)
        words.data *= cells(factors, words.row, word_synsets)
        synsets.data *= factors.data
        return Senses(words.tocsr(), synsets, fit)

    return resources.shared(("senses", digest(terms), in_corpus), weigh)


def _non_noun_fit(resources: Resources) -> np.float32:
    senses = resources.wordnet.senses(resources.vocabulary)
    non_nouns = np.sum(~is_empty(senses) & (senses @ (resources.wordnet.synset_pos == NOUN) == 0))
    share = (non_nouns + 20 * USUAL_NON_NOUNS) / (np.sum(~is_empty(senses)) + 20)
    return np.float32(min(np.log(share / USUAL_NON_NOUNS), 0) / 2)


@dataclass(frozen=True)
class Glosses:
    """Definitions whose weights are 1 for each source's likeliest sense of a term, in the user's field."""

    definitions: Definitions
    # By gloss, in the order of the definitions: its text as a document, and its fit.
    text: Shard
    fit: Floats

    @cached_property
    def rows(self) -> pa.Table:
        return self.definitions.of(row.GLOSS, row.MINOR_GLOSS)


def weighed_glosses(resources: Resources, terms: Sequence[str], in_corpus: bool = True) -> Glosses:
    def weigh() -> Glosses:
        rows = definitions_of(resources, terms).rows
        is_gloss = np.isin(rows["role"].to_numpy(), (row.GLOSS, row.MINOR_GLOSS))
        glosses = rows.filter(is_gloss)
        text = analyse(glosses["text"], resources.lemmatizer)
        term, source, synset = (glosses[name].to_numpy() for name in ("term", "source", "synset"))
        lemmas = text.lexicon.lemmas
        fit = Usage(resources, terms, terms if in_corpus else None).fit(
            term, count_words(text, lemmas), lemmas
        )
        fit[source == SOURCES.index(OWN)] = STRONGEST_FIT
        if (listed := source == SOURCES.index(WORDNET)).any():
            senses = weighed_senses(resources, terms, in_corpus)
            by_synset = sparse.csr_array(
                (senses.fit, senses.synsets.indices, senses.synsets.indptr), senses.synsets.shape
            )
            fit[listed] = cells(by_synset, term[listed], synset[listed])
        weights, entry = rows["weight"].to_numpy().copy(), term * len(SOURCES) + source
        weights[is_gloss] *= np.exp(fit)
        likeliest = np.zeros(len(terms) * len(SOURCES), np.float32)
        np.maximum.at(likeliest, entry, weights[is_gloss])
        weights[is_gloss] /= likeliest[entry]
        rows = rows.set_column(rows.schema.get_field_index("weight"), "weight", pa.array(weights))
        return Glosses(Definitions(len(terms), rows), text, fit)

    return resources.shared(("glosses", digest(terms), in_corpus), weigh)
