"""What the words of a term, and of its definition, have in common with each of a thesaurus's labels.

Nothing here is compiled, as loading Numba would take a quarter of the time that `kbuild place` has.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from scipy import sparse

from kbuild.languages.acronyms import is_short_form
from kbuild.languages.inflections import NOUN
from kbuild.languages.lemmas import Lemmatizer, fold
from kbuild.languages.stop_words import ENDS_HEAD, LINKS, STOP_WORDS
from kbuild.runtime.arrays import Floats, Ints, places_in_runs
from kbuild.runtime.ragged import highest, is_empty, runs, scaled, shares
from kbuild.runtime.strings import flags, is_listed, matches
from kbuild.sources.wordnet import HYPERNYMS, WordNet

# Words and spellings are hashed into this many columns, so that any two lists of terms can be compared.
_COLUMNS = 1 << 19
_LETTERS_READ = 400
_STEPS_UP, _KIN_STEPS, _STEP_WEIGHT = 6, 3, 0.75

Matrix: TypeAlias = sparse.csr_array


class Lexis:
    """What is known of the language. Without WordNet, no term has a sense."""

    def __init__(self, wordnet: WordNet | None) -> None:
        self.wordnet, self.lemmatizer = wordnet, Lemmatizer(wordnet)
        self.hypernyms = wordnet.graph(*HYPERNYMS) if wordnet else Matrix((1, 1), dtype=np.float32)

    def senses(self, terms: Sequence[str]) -> Matrix:
        """[term, synset], for nouns. A field may mean a rare sense, so those lose little."""
        if self.wordnet is None:
            return Matrix((len(terms), 1), dtype=np.float32)
        nouns = scaled(self.wordnet.senses(terms), self.wordnet.synset_pos == NOUN)
        nouns.eliminate_zeros()
        return shares(nouns).sqrt()


class Words(NamedTuple):
    """The words of some texts, end to end, without those that only link the others."""

    text: Ints
    written: pa.Array
    lemmas: pa.Array
    columns: Ints
    # Whether it comes before any word or sign that ends a phrase's head.
    leads: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array, lemmatizer: Lemmatizer) -> "Words":
        spaced = pc.replace_substring_regex(texts, r"['’]s\b|([,(:/])|[^\pL\pM\pN+# ]", r" \1 ")
        lists = pc.utf8_split_whitespace(spaced)
        tokens, text = pc.list_flatten(lists).dictionary_encode(), pc.list_parent_indices(lists).to_numpy()
        lemmas, token = lemmatizer.lemmatize(tokens.dictionary), tokens.indices.to_numpy()
        ends = np.cumsum(is_listed(lemmas, ENDS_HEAD)[token])
        leads = ends == ends[np.searchsorted(text, text)]
        # At the end and in capitals, a linking word is a name: "vitamin a", "A stars".
        links = (is_listed(lemmas, LINKS) & ~flags(pc.utf8_is_upper(tokens.dictionary)))[token]
        kept = matches(lemmas, r"[\pL\pN+#]")[token] & ~(links & (np.diff(text, append=-1) == 0))
        return cls(
            text[kept],
            tokens.dictionary.take(token[kept]),
            lemmas.take(token[kept]),
            _hashed(lemmas)[token[kept]],
            leads[kept],
        )


class Wording:
    """Some terms, as sparse matrices with a row a term."""

    def __init__(self, terms: Sequence[str], lexis: Lexis) -> None:
        self.terms, self._lexis, self._size = terms, lexis, len(terms)
        written = pa.array(terms, pa.string())
        self.words = words = Words.of(written, lexis.lemmatizer)
        self.bag = _cells(words.text, words.columns, self._size)
        self.lengths = np.diff(self.bag.indptr)

        # The head is the last word of the opening phrase, but for one that numbers a series: "type 2".
        can_head = words.leads & matches(words.lemmas, r"\pL\pL") & ~is_listed(words.lemmas, STOP_WORDS)
        ranked = np.lexsort((can_head, words.text))
        heads = ranked[np.diff(words.text, append=self._size) != 0]
        self.heads = np.full(self._size, "", object)
        self.heads[words.text[heads]] = words.lemmas.take(heads).to_pylist()
        self.head = _cells(words.text[heads], words.columns[heads], self._size)
        first = places_in_runs(words.text) == 0
        self.first = _cells(words.text[first], words.columns[first], self._size)
        self.ending = _keys(pc.utf8_slice_codeunits(pa.array(self.heads, pa.string()), -4))

        lists = pa.ListArray.from_arrays(np.searchsorted(words.text, np.arange(self._size + 1)), words.lemmas)
        spaced = pc.binary_join(lists, " ")
        self.spellings = pc.replace_substring(spaced, " ", "")
        self.spelling = _keys(self.spellings)
        self.trigrams = _trigrams(spaced)
        initials = pc.replace_substring_regex(spaced, r"(\S)\S* ?", r"\1")
        self.initials = _keys(pc.if_else(self.lengths > 1, initials, ""))
        self.is_short_form = is_short_form(written)
        self.exact = _keys(fold(written))

    @cached_property
    def in_wordnet(self) -> dict[str, Matrix]:
        """[term, synset]. A phrase that WordNet lacks is taken for a kind of its head."""
        heads, places = np.unique(self.heads.astype(str), return_inverse=True)
        found, hypernyms = self._lexis.senses([*self.terms, *heads.tolist()]), self._lexis.hypernyms
        senses = found[: self._size]
        is_unlisted = (is_empty(senses) & (self.lengths > 1)).astype(np.float32)
        steps = [senses @ hypernyms + sparse.diags_array(is_unlisted / 2) @ found[self._size + places]]
        while len(steps) < _STEPS_UP:
            steps.append(steps[-1] @ hypernyms * _STEP_WEIGHT)
        return {
            "senses": senses,
            "ancestors": sum(steps[1:], steps[0]),
            "kin": _unit(sum(steps[:_KIN_STEPS], senses)),
        }


class LabelIndex:
    def __init__(self, labels: Sequence[str], definitions: Sequence[str | None], lexis: Lexis) -> None:
        self.wording, self._definitions, self._lexis = Wording(labels, lexis), definitions, lexis
        own = self.wording
        self._rarity = _rarity(own.bag)
        self._trigram_rarity = _rarity(own.trigrams)
        weighed = scaled(own.bag, self._rarity)
        by_label = {
            **{
                name: getattr(own, name)
                for name in ("bag", "head", "first", "ending", "spelling", "initials", "exact")
            },
            **own.in_wordnet,
            "weighed": _unit(weighed),
            "shares": shares(weighed),
            "trigrams": _unit(scaled(own.trigrams, self._trigram_rarity)),
        }
        self._labels = {name: matrix.T.tocsr() for name, matrix in by_label.items()}

    def likenesses(
        self, terms: Wording, definitions: Sequence[str | None]
    ) -> dict[str, tuple[Matrix, Matrix]]:
        """By name, two matrices whose product is [term, label]."""
        weighed, labels = scaled(terms.bag, self._rarity), self._labels
        (opening, anywhere), wordnet = self._defining_words(definitions), terms.in_wordnet
        # The labels' own definitions take a while to read, so they count only for terms that have one.
        rarity, defined = self._defined if any(definitions) else (self._rarity, (labels["bag"],) * 3)
        is_defined = sparse.diags_array((~is_empty(anywhere)).astype(np.float32))
        return {
            "words": (_unit(weighed), labels["weighed"]),
            "label_in_term": (terms.bag, labels["shares"]),
            "term_in_label": (shares(weighed), labels["bag"]),
            "same_head": (terms.head, labels["head"]),
            "head_in_label": (terms.head, labels["bag"]),
            "head_in_term": (terms.bag, labels["head"]),
            "same_first": (terms.first, labels["first"]),
            "same_ending": (terms.ending, labels["ending"]),
            "trigrams": (_unit(scaled(terms.trigrams, self._trigram_rarity)), labels["trigrams"]),
            "same_spelling": (terms.spelling, labels["spelling"]),
            "abbreviates": (terms.exact, labels["initials"]),
            "spells_out": (terms.initials, labels["exact"]),
            "opens_definition": (opening, labels["shares"]),
            "in_definition": (anywhere, labels["shares"]),
            "same_opening": (_unit(scaled(opening, rarity)), defined[0]),
            "same_definition": (_unit(scaled(anywhere, rarity)), defined[1]),
            "term_in_definition": (is_defined @ shares(weighed), defined[2]),
            "same_sense": (wordnet["senses"], labels["senses"]),
            "wordnet_above": (wordnet["ancestors"], labels["senses"]),
            "wordnet_below": (wordnet["senses"], labels["ancestors"]),
            "wordnet_kin": (wordnet["kin"], labels["kin"]),
        }

    @cached_property
    def _defined(self) -> tuple[Floats, tuple[Matrix, ...]]:
        """Each word's rarity in definitions, and [word, label] their openings, wholes and bags of words."""
        opening, anywhere = self._defining_words(self._definitions)
        rarity = _rarity(anywhere)
        return rarity, tuple(
            each.T.tocsr()
            for each in (_unit(scaled(opening, rarity)), _unit(scaled(anywhere, rarity)), anywhere)
        )

    def glosses(self, terms: Wording) -> list[str | None]:
        """WordNet's definition of each term, in the sense that has the most kin among the labels."""
        glosses: list[str | None] = [None] * len(terms.terms)
        if self._lexis.wordnet is None:
            return glosses
        senses = terms.in_wordnet["senses"].tocoo()
        merits = senses.data * np.sqrt(0.3 + self._field[senses.col])
        order = np.lexsort((-merits, senses.row))
        best = order[places_in_runs(senses.row[order]) == 0]
        for row, gloss in zip(
            senses.row[best], self._lexis.wordnet.glosses.take(senses.col[best]).to_pylist(), strict=True
        ):
            glosses[row] = gloss
        return glosses

    @cached_property
    def _field(self) -> Floats:
        """By synset: how many labels are near its parents and grandparents."""
        above = self._lexis.hypernyms @ np.log1p(self._labels["kin"].sum(axis=1))
        return above + self._lexis.hypernyms @ above / 2

    def _defining_words(self, definitions: Sequence[str | None]) -> tuple[Matrix, Matrix]:
        """A definition names the broader concept early, so the first matrix weighs words by their place."""
        if not any(definitions):
            return (Matrix((len(definitions), _COLUMNS), dtype=np.float32),) * 2
        openings = pa.array([(text or "")[:_LETTERS_READ].lower() for text in definitions], pa.string())
        words = Words.of(openings, self._lexis.lemmatizer)
        weights = 1 / (1 + (places_in_runs(words.text) / 5) ** 2)
        opening = highest(words.text, words.columns, weights, (len(definitions), _COLUMNS))
        return opening, opening.sign()


def _hashed(texts: pa.Array) -> Ints:
    return np.array(
        [xxhash.xxh32_intdigest(text.encode()) % _COLUMNS for text in texts.to_pylist()], np.int32
    )


def _cells(rows: Ints, columns: Ints, size: int) -> Matrix:
    return highest(rows, columns, np.ones(len(rows), np.float32), (size, _COLUMNS))


def _keys(texts: pa.Array) -> Matrix:
    """One cell a text, unless it is empty."""
    rows = np.flatnonzero(pc.binary_length(texts).to_numpy())
    return _cells(rows, _hashed(texts.take(rows)), len(texts))


def _trigrams(texts: pa.Array) -> Matrix:
    padded = [f" {text} ".encode() for text in texts.to_pylist()]
    letters = np.frombuffer(b"".join(padded), np.uint8).astype(np.int64)
    text, _ = runs(np.array([len(each) for each in padded], np.int64))
    starts = np.flatnonzero(text[:-2] == text[2:])
    codes = (letters[starts] << 16 | letters[starts + 1] << 8 | letters[starts + 2]) % (_COLUMNS - 1)
    return _cells(text[starts], codes, len(texts))


def _rarity(matrix: Matrix) -> Floats:
    """The inverse document frequency of each column."""
    return np.log((matrix.shape[0] + 10) / (np.bincount(matrix.indices, minlength=_COLUMNS) + 1))


def _unit(matrix: Matrix) -> Matrix:
    return shares(matrix.power(2)).sqrt()
