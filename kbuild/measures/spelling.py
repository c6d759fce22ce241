"""Measures that need nothing but the terms themselves."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from kbuild.corpus.phrases import Phrase, incidence, is_label
from kbuild.languages.acronyms import short_forms
from kbuild.languages.lemmas import fold
from kbuild.languages.stop_words import STOP_WORDS
from kbuild.measures.base import Measure, Scorer
from kbuild.measures.differences import Leftovers
from kbuild.measures.kernels import SparseCosine, sparse_products, strongest_cells
from kbuild.measures.resources import Resources
from kbuild.measures.word_usage import WordUsage, shorter_wordings
from kbuild.runtime.arrays import Floats, Ints, compiled, offsets
from kbuild.runtime.strings import matches

_NEGATING_PREFIXES = ("un", "non", "in", "im", "il", "ir", "dis", "anti", "de", "mis", "a", "counter")
_OPPOSED_PREFIXES = (
    ("hyper", "hypo"), ("in", "ex"), ("im", "ex"), ("in", "de"), ("in", "out"), ("over", "under"),
    ("pre", "post"), ("micro", "macro"), ("up", "down"), ("endo", "exo"), ("inter", "intra"),
    ("sub", "super"), ("homo", "hetero"), ("mono", "poly"), ("en", "de"), ("pro", "anti"),
)  # fmt: skip
# "Tables and chairs" is broader than its parts, and "art, modern" is written to be filed.
_SHAPES = {
    "has_conjunction": r"(?i) (and|or|&) |\pL/\pL",
    "has_preposition": r"(?i) (of|in|for|with|by|from|to|on) ",
    "has_comma": ", ",
    "has_parenthesis": r"\(",
    "has_digit": r"\d",
    "is_plural": r"[^su]s$",
}


class Spelling(Measure):
    """The cosine of two terms' sets of three and four letters, taken from the lemmas of their words."""

    name = "spelling"
    family = "spelling"
    summary = "shared runs of letters"
    scale = "cos"
    proposes = 6

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        return _SpellingScorer(terms, resources.phrases(terms))


class _SpellingScorer(SparseCosine):
    def __init__(self, terms: Sequence[str], phrases: list[Phrase]) -> None:
        super().__init__(*incidence(map(letter_runs, phrases)))
        written = pa.array(terms, pa.string())
        self._shapes = {name: matches(written, shape).astype(np.float32) for name, shape in _SHAPES.items()}
        self._shapes["length"] = np.log1p([len(term) for term in terms], dtype=np.float32)
        words = [phrase.plain_words for phrase in phrases]
        self._leftovers = Leftovers(words)
        numbers = [" ".join(re.findall(r"\d+", " ".join(term))) for term in words]
        self._numbers = np.unique(["", *numbers], return_inverse=True)[1][1:]

    def pair_features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        first, second = self._numbers[a], self._numbers[b]
        numbered = (first > 0) & (second > 0)
        return self._leftovers.features(a, b) | {
            "same_numbers": (numbered & (first == second)).astype(np.float32),
            "other_numbers": (numbered & (first != second)).astype(np.float32),
        }

    def term_features(self) -> dict[str, Floats]:
        return self._shapes


def letter_runs(phrase: Phrase) -> Iterator[str]:
    for word in phrase.words:
        padded = f" {word} "
        yield from (padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1))


class HeadWords(Measure):
    """The cosine of two terms' sets of words, with the head word counted twice.

    The head of "dwarf stars" and of "stars of the halo" is "star".
    """

    name = "head_words"
    family = "spelling"
    summary = "shared words, the head word above all"
    scale = "cos"
    proposes = 6

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        return _HeadWordScorer(resources.phrases(terms), resources.phrases(resources.vocabulary))


class _HeadWordScorer(SparseCosine):
    def __init__(self, phrases: list[Phrase], vocabulary: list[Phrase]) -> None:
        super().__init__(*incidence([*phrase.words, (phrase.head,)] for phrase in phrases))
        words = [phrase.plain_words for phrase in phrases]
        self._usage = WordUsage(words, [phrase.plain_words for phrase in vocabulary])
        joined = ["".join(term) for term in words]
        whole = [[text] for text in joined]
        labels = [
            [word for word in term if is_label(word) or len(word) == 2] if len(term) > 1 else []
            for term in words
        ]
        self._words, self._labels = incidence(words)[0], incidence(labels)[0]
        self._shared = {
            "same_letters": incidence(whole),
            "same_head": incidence([phrase.head] for phrase in phrases),
            "same_first_word": incidence(term[:1] for term in words),
            "one_word_apart": incidence(_with_a_blank(term) for term in words),
            "same_stem": incidence([text[:5]] if len(text) > 4 else [] for text in joined),
        }
        # Whether b, as a whole, is one of these parts of a.
        self._holds = {
            "ends_with": incidence((["".join(t[at:]) for at in range(1, len(t))] for t in words), whole),
            "starts_with": incidence((["".join(t[:at]) for at in range(1, len(t))] for t in words), whole),
            "has_head": incidence(([p.head] if len(p.words) > 1 else [] for p in phrases), whole),
            "ends_in": incidence(
                ([text[-at:] for at in range(3, min(len(text), 20))] for text in joined), whole
            ),
            "negates": incidence(map(_opposites, words), whole),
            "holds": incidence((map("".join, shorter_wordings(term)) for term in words), whole),
        }
        (same,), (parts, wholes) = self._shared["same_letters"], self._holds["holds"]
        self._within = (same @ same.T + parts @ wholes.T).tocsr()

    def nearest(self, rows: Ints, count: int) -> tuple[Ints, Ints]:
        """Also the terms that a term holds, which its many look-alike siblings would crowd out."""
        a, b = super().nearest(rows, count)
        places, held, _ = strongest_cells(self._within[rows], 2 * count)
        other = rows[places] != held
        return np.append(a, rows[places][other]), np.append(b, held[other])

    def pair_features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        features = {
            name: np.minimum(sparse_products(keys, keys, a, b), 1) for name, (keys,) in self._shared.items()
        }
        for name, (left, right) in self._holds.items():
            features[f"{name}_ab"] = sparse_products(left, right, a, b)
            features[f"{name}_ba"] = sparse_products(right, left, a, b)
        for name, keys in (("own_words", self._words), ("own_labels", self._labels)):
            common, sizes = sparse_products(keys, keys, a, b), np.diff(keys.indptr).astype(np.float32)
            features[f"{name}_ab"], features[f"{name}_ba"] = (
                np.log1p(sizes[a] - common),
                np.log1p(sizes[b] - common),
            )
        return features | self._usage.of_pairs(a, b)

    def term_features(self) -> dict[str, Floats]:
        return {"words": np.log1p(np.diff(self._words.indptr), dtype=np.float32)} | self._usage.of_terms()


def _with_a_blank(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [(*words[:at], "", *words[at + 1 :]) for at in range(len(words))] if len(words) > 1 else []


def _opposites(words: tuple[str, ...]) -> Iterator[str]:
    """The term's letters, with one word's negation taken off or its prefix turned round."""
    for at, word in enumerate(words):
        changes = [(prefix, "") for prefix in _NEGATING_PREFIXES if word.startswith(prefix)]
        changes += [pair for pair in _OPPOSED_PREFIXES if word.startswith(pair[0])]
        forms = [new + word[len(old) :] for old, new in changes if len(word) > len(old) + 2 or word == old]
        if word.endswith("less"):
            forms += [word[:-4], word[:-4] + "ful"]
        yield from ("".join((*words[:at], form, *words[at + 1 :])) for form in forms)


class Acronyms(Measure):
    """How well one term's short form spells the other.

    The letters must occur in order, from the first on. With i of the n letters on the initials of the w words
    that are no stop words, the score is i² / (n · w): 1 for CLL and chronic lymphocytic leukemia.
    """

    name = "acronyms"
    family = "spelling"
    summary = "one term's capitals spell the other"
    scale = "none needed"
    proposes = 6

    def fit(self, resources: Resources, terms: Sequence[str]) -> Scorer:
        return _AcronymScorer(terms)


class _AcronymScorer(Scorer):
    def __init__(self, terms: Sequence[str]) -> None:
        short = _abbreviations(terms)
        long = [_long_form(term) for term in fold(pa.array(terms, pa.string())).to_pylist()]
        self._forms = (*_packed(short), *_packed(long))
        self._is_short = np.array([bool(form) for form in short], bool)
        self._initials = self._forms[2][self._forms[3][:-1]] | 32
        self.known = np.ones(len(terms), bool)

    def pairs(self, a: Ints, b: Ints) -> Floats:
        scores = np.maximum(_spelled(*self._forms, a, b), _spelled(*self._forms, b, a))
        return np.where(a == b, np.float32(1), scores)

    def block(self, rows: Ints) -> Floats:
        scores = np.zeros((len(rows), len(self.known)), np.float32)
        may_match = self._is_short[rows, None] | self._is_short
        places, others = np.nonzero(may_match & (self._initials[rows, None] == self._initials))
        scores[places, others] = self.pairs(rows[places], others.astype(rows.dtype))
        scores[np.arange(len(rows)), rows] = 1
        return scores

    def term_features(self) -> dict[str, Floats]:
        return {"is_acronym": self._is_short.astype(np.float32)}


def _abbreviations(terms: Sequence[str]) -> list[str]:
    """By term: the letters of the short form that it is or starts with, as in "USB port"."""
    words = (term.replace(",", " ").split() for term in terms)
    firsts = pa.array([term[0] if 0 < len(term) <= 2 else "" for term in words], pa.string())
    return [re.sub(r"[^a-z0-9]", "", letters) for letters in fold(short_forms(firsts)).to_pylist()]


def _long_form(folded: str) -> str:
    """The term's letters, with a capital at the start of each word that counts."""
    words = re.findall(r"[a-z]+|\d+", folded.replace("'s", ""))
    return "".join(word if word in STOP_WORDS and at else word.capitalize() for at, word in enumerate(words))


def _packed(texts: list[str]) -> tuple[Ints, Ints]:
    letters = np.frombuffer(("".join(texts) + " ").encode("ascii", "replace"), np.uint8).copy()
    return letters, offsets(np.array([len(text) for text in texts], np.int64))


@compiled
def _spelled(shorts: Ints, short_starts: Ints, longs: Ints, long_starts: Ints, a: Ints, b: Ints) -> Floats:
    scores = np.zeros(len(a), np.float32)
    on_initials = np.empty(16, np.int32)
    for pair in range(len(a)):
        short = shorts[short_starts[a[pair]] : short_starts[a[pair] + 1]]
        long = longs[long_starts[b[pair]] : long_starts[b[pair] + 1]]
        if not 0 < 2 * len(short) <= len(long) or long[0] | 32 != short[0]:
            continue
        # on_initials[k]: the most initials that the first k + 1 letters can fall on so far.
        on_initials[:] = -len(on_initials)
        on_initials[0], words = 1, 1
        for letter in long[1:]:
            is_initial = letter < 97
            words += is_initial
            for k in range(len(short) - 1, 0, -1):
                if short[k] == letter | 32 and on_initials[k - 1] > 0:
                    on_initials[k] = max(on_initials[k], on_initials[k - 1] + is_initial)
        scores[pair] = max(on_initials[len(short) - 1], 0) ** 2 / (len(short) * words)
    return scores


MEASURES: list[Measure] = [Spelling(), HeadWords(), Acronyms()]
