"""Compares what is left of two terms once the words that they share are taken out.

"Cell wall" and "cell membrane" share much, so it is "wall" and "membrane" that say how they are related.
"""

from collections.abc import Sequence

import numpy as np

from kbuild.runtime.arrays import Floats, Ints, compiled, compiled_sums, offsets

NONE, SEVERAL = -1, -2
# Longer leftovers are compared by their beginnings, and more edits than this are all alike.
_LONGEST, _MOST_EDITS = 48, 6


class Wordings:
    """Each term as a run of positions in `words`."""

    def __init__(self, terms: Sequence[Sequence[str]], first: Sequence[str] = ()) -> None:
        """The list of words begins with those that are given as `first`."""
        places = {word: place for place, word in enumerate(first)}
        numbered = [places.setdefault(word, len(places)) for term in terms for word in term]
        self.words = list(places)
        self.runs = offsets(np.array([len(term) for term in terms], np.int64)), np.array(numbered, np.int32)

    def lone_words(self, a: Ints, b: Ints) -> Ints:
        """[side, pair]: the one word that the other term lacks, or NONE, or SEVERAL."""
        return _lone_words(*self.runs, a, b)

    def cosines(self, left: Floats, right: Floats, a: Ints, b: Ints) -> Floats:
        """Of the sum of a's own words' vectors in `left`, and the sum of b's in `right`."""
        return _cosines(*self.runs, left, right, a, b)

    def sums(self, by_word: Floats, a: Ints, b: Ints) -> Floats:
        """[side, pair]: the sum over a term's own words."""
        return _sums(*self.runs, by_word, a, b)


class Leftovers(Wordings):
    """Compares the letters of the own words: a misspelling, a clipping, or a space more or less."""

    def __init__(self, terms: Sequence[Sequence[str]]) -> None:
        super().__init__(terms)
        letters = np.frombuffer("".join(self.words).encode("utf-32-le", "replace"), np.int32).copy()
        self._letters = offsets(np.array([len(word) for word in self.words], np.int64)), letters

    def features(self, a: Ints, b: Ints) -> dict[str, Floats]:
        names = ["few_edits", "edited_share", "same_consonants", "common_start", "common_end"]
        names += [f"{name}_{side}" for name in ("letters", "clips", "abridges") for side in ("ab", "ba")]
        return dict(zip(names, _compare(*self.runs, *self._letters, a, b), strict=True))


@compiled
def _own_words(starts: Ints, words: Ints, term: int, other: int, own: Ints) -> int:
    """Puts the term's words that the other lacks into `own`, and gives their number."""
    count = 0
    for at in range(starts[term], starts[term + 1]):
        is_own = count < len(own)
        for there in range(starts[other], starts[other + 1]):
            is_own &= words[at] != words[there]
        if is_own:
            own[count] = words[at]
            count += 1
    return count


@compiled
def _lone_words(starts: Ints, words: Ints, a: Ints, b: Ints) -> Ints:
    found, own = np.empty((2, len(a)), np.int32), np.empty(2, np.int32)
    for pair in range(len(a)):
        for side, (term, other) in enumerate(((a[pair], b[pair]), (b[pair], a[pair]))):
            count = _own_words(starts, words, term, other, own)
            found[side, pair] = NONE if count == 0 else own[0] if count == 1 else SEVERAL
    return found


@compiled
def _sums(starts: Ints, words: Ints, by_word: Floats, a: Ints, b: Ints) -> Floats:
    found, own = np.zeros((2, len(a)), np.float32), np.empty(_LONGEST, np.int32)
    for pair in range(len(a)):
        for side, (term, other) in enumerate(((a[pair], b[pair]), (b[pair], a[pair]))):
            for at in range(_own_words(starts, words, term, other, own)):
                found[side, pair] += by_word[own[at]]
    return found


@compiled_sums
def _cosines(starts: Ints, words: Ints, left: Floats, right: Floats, a: Ints, b: Ints) -> Floats:
    found, own = np.zeros(len(a), np.float32), np.empty(_LONGEST, np.int32)
    first, second = np.empty(left.shape[1], np.float32), np.empty(left.shape[1], np.float32)
    for pair in range(len(a)):
        for term, other, vectors, total in (
            (a[pair], b[pair], left, first),
            (b[pair], a[pair], right, second),
        ):
            total[:] = 0
            for at in range(_own_words(starts, words, term, other, own)):
                vector = vectors[own[at]]
                for column in range(len(total)):
                    total[column] += vector[column]
        product = first_square = second_square = np.float32(0)
        for column in range(len(first)):
            product += first[column] * second[column]
            first_square += first[column] * first[column]
            second_square += second[column] * second[column]
        found[pair] = product / np.sqrt(first_square * second_square + 1e-12)
    return found


@compiled
def _compare(starts: Ints, words: Ints, letter_starts: Ints, letters: Ints, a: Ints, b: Ints) -> Floats:
    found, own = np.zeros((11, len(a)), np.float32), np.empty(_LONGEST, np.int32)
    texts, opens = np.empty((2, _LONGEST), np.int32), np.empty((2, _LONGEST), np.bool_)
    sizes, table = np.empty(2, np.int64), np.empty((_LONGEST + 1, _LONGEST + 1), np.int32)
    for pair in range(len(a)):
        for side, (term, other) in enumerate(((a[pair], b[pair]), (b[pair], a[pair]))):
            size = 0
            for word in own[: _own_words(starts, words, term, other, own)]:
                for at in range(letter_starts[word], letter_starts[word + 1]):
                    if size < _LONGEST:
                        texts[side, size], opens[side, size] = letters[at], at == letter_starts[word]
                        size += 1
            sizes[side], found[5 + side, pair] = size, np.log1p(size)
        left, right = texts[0, : sizes[0]], texts[1, : sizes[1]]
        shorter, longer = min(len(left), len(right)), max(len(left), len(right))
        if not shorter:
            continue
        edits = _edits(left, right, table) if longer - shorter < _MOST_EDITS else longer
        start = end = 0
        while start < shorter and left[start] == right[start]:
            start += 1
        while end < shorter and left[-1 - end] == right[-1 - end]:
            end += 1
        found[0, pair], found[1, pair] = 1 - min(edits, _MOST_EDITS) / _MOST_EDITS, 1 - edits / longer
        found[2, pair] = start > 0 and _consonants(left) == _consonants(right)
        found[3, pair], found[4, pair] = start / shorter, end / shorter
        if start and shorter < longer:
            side = int(len(right) < len(left))
            short, long = texts[side, :shorter], texts[1 - side, :longer]
            found[7 + side, pair] = _clips(short, long, opens[1 - side], table)
            matched = 0
            for letter in long:
                matched += matched < shorter and short[matched] == letter
            found[9 + side, pair] = matched == shorter
    return found


@compiled
def _edits(left: Ints, right: Ints, table: Ints) -> int:
    """Damerau's distance, in which two letters that change places are one edit."""
    for i in range(len(left) + 1):
        for j in range(len(right) + 1):
            best = i + j
            if i and j:
                changed = table[i - 1, j - 1] + (left[i - 1] != right[j - 1])
                best = min(table[i - 1, j] + 1, table[i, j - 1] + 1, changed)
                if i > 1 and j > 1 and left[i - 1] == right[j - 2] and left[i - 2] == right[j - 1]:
                    best = min(best, table[i - 2, j - 2] + 1)
            table[i, j] = best
    return table[len(left), len(right)]


@compiled
def _consonants(text: Ints) -> int:
    """A hash of the letters, without vowels and doubling, which is where spellings mostly differ."""
    code = last = 0
    for letter in text:
        if letter != last and letter not in (97, 101, 105, 111, 117, 121):
            code = code * 131 + letter
        last = letter
    return code


@compiled
def _clips(short: Ints, long: Ints, opens: np.ndarray, table: Ints) -> bool:
    """Whether the short text is a beginning of each of the long one's words in turn, as "sci-fi" is."""
    # table[0, k]: whether the words so far can give the first k letters. table[1] is for one more word.
    table[0, : len(short) + 1] = 0
    table[0, 0] = 1
    for start in range(len(long)):
        if opens[start]:
            table[1, : len(short) + 1] = 0
            for given in range(len(short)):
                at = start
                while table[0, given] and given + at - start < len(short) and at < len(long):
                    if long[at] != short[given + at - start] or (at > start and opens[at]):
                        break
                    at += 1
                    table[1, given + at - start] = 1
            for given in range(len(short) + 1):
                table[0, given] = table[1, given]
    return table[0, len(short)] > 0
