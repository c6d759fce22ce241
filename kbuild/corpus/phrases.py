"""The words of terms."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kbuild.corpus.shard import analyse
from kbuild.languages.lemmas import Lemmatizer
from kbuild.languages.stop_words import ARTICLES, ENDS_HEAD, LINKS, STOP_WORDS
from kbuild.languages.units import UNITS
from kbuild.runtime.arrays import offsets
from kbuild.runtime.strings import is_listed

_TELLING_SIGNS = ("+", "#", "%")
_NUMBER_AND_LETTERS = re.compile(r"(\d[\d.,]*)([^\W\d]*)")
_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ROMAN = {numeral: str(number) for number, numeral in enumerate(_NUMERALS.split(), 1)}


class Phrase(NamedTuple):
    # Lemmas, with units by their names, and without the words and signs that only link the others.
    words: tuple[str, ...]
    head: str

    @property
    def plain_words(self) -> tuple[str, ...]:
        """With Roman numerals as figures."""
        return tuple(_ROMAN.get(word, word) for word in self.words)


def phrases(terms: Sequence[str], lemmatizer: Lemmatizer) -> list[Phrase]:
    spelled = analyse(terms, lemmatizer)
    lexicon = spelled.lexicon
    lemmas = lexicon.lemmas.take(spelled.lemmas).to_pylist()
    is_minor = is_listed(lexicon.lemmas, LINKS) | lexicon.is_sign & ~is_listed(lexicon.lemmas, _TELLING_SIGNS)
    minor = is_minor[spelled.lemmas] & ~lexicon.is_acronym[spelled.words]
    tokens = list(zip(lemmas, minor.tolist(), strict=True))
    return [_phrase(tokens[start:stop]) for start, stop in pairwise(spelled.starts("documents").tolist())]


def _phrase(tokens: list[tuple[str, bool]]) -> Phrase:
    # A linking word at either end links nothing, so it is a name, as the "a" of "vitamin a" is.
    tokens = [
        (
            lemma,
            minor and not (lemma.isalpha() and (at == len(tokens) or (at == 1 and lemma not in ARTICLES))),
        )
        for at, (lemma, minor) in enumerate(tokens, 1)
    ]
    tokens = list(_with_units_named(tokens))
    words = tuple(lemma for lemma, minor in tokens if not minor) or tuple(lemma for lemma, _ in tokens)
    head = ""
    for lemma, minor in tokens:
        if head and lemma in ENDS_HEAD:
            break
        if not minor and not is_label(lemma) and lemma not in STOP_WORDS:
            head = lemma
    return Phrase(words, head or "".join(words[-1:]))


def _with_units_named(tokens: list[tuple[str, bool]]) -> Iterator[tuple[str, bool]]:
    follows_number = False
    for lemma, minor in tokens:
        number = _NUMBER_AND_LETTERS.fullmatch(lemma) if lemma[:1].isdigit() else None
        if follows_number and lemma in UNITS:
            yield UNITS[lemma], False
        elif number and number[2] in UNITS:
            yield from ((number[1], False), (UNITS[number[2]], False))
        else:
            yield lemma, minor
        follows_number = not number[2] if number else follows_number and lemma == "-"


def is_label(word: str) -> bool:
    """Whether a word only tells members of a series apart: "type 2", "class B", "factor XIII"."""
    return len(word) == 1 or any(map(str.isdigit, word)) or not word.strip("ivx")


def incidence(*key_lists: Iterable[Iterable[Hashable]]) -> list[sparse.csr_array]:
    """For each list, a 0/1 matrix of its rows by their keys. The matrices have the same columns."""
    columns: dict[Hashable, int] = {}
    numbered = [
        [[columns.setdefault(key, len(columns)) for key in dict.fromkeys(keys)] for keys in rows]
        for rows in key_lists
    ]
    return [_ones(rows, len(columns)) for rows in numbered]


def _ones(rows: list[list[int]], width: int) -> sparse.csr_array:
    indices = np.array([column for row in rows for column in row], np.int32)
    starts = offsets(np.array([len(row) for row in rows], np.int64)).astype(np.int32)
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, starts), (len(rows), max(width, 1)))
