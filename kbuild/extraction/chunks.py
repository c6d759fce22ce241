"""Cuts sentences into short phrases and the cues between them, in one pass and without a parser."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbuild.corpus.lexicon import Lexicon
from kbuild.corpus.matcher import Matcher
from kbuild.corpus.shard import Shard
from kbuild.corpus.tokens import HYPHENATED
from kbuild.extraction.word_classes import (
    ACRONYM,
    BREAKS,
    CAPITAL,
    CLOSING,
    DETERMINER,
    HEAD,
    INFLECTED,
    MODIFIER,
    NUMBER,
    OPENING,
    PLURAL,
    POSSESSIVE,
    QUOTE,
    SIGN,
    WORD,
)
from kbuild.runtime.arrays import Ints, compiled
from kbuild.runtime.strings import positions

# Every grammar has these cues, and numbers its own from FIRST_CUE.
NO_CUE, COMMA, AND, OR, OF, PREPOSITION, FIRST_CUE = range(7)
_COMMON_CUES = {
    COMMA: [","],
    AND: ["[,] and|&", "[,] as well as"],
    OR: ["[,] or", "[,] and / or"],
    OF: ["of"],
    PREPOSITION: ["in|on|at|for|from|by|with|within|among|during|under|after|before|around|into|through|to"],
}
# Bits of a phrase's flags.
NOMINAL, MANY, DETERMINED, FIRST, CLOSED = (1 << bit for bit in range(5))
_LONGEST_PHRASE = 12
_STARTS_COMPOUND, _IN_COMPOUND = 1, 2
# The one bit that word classes leave free: the unit begins a sentence.
_BEGINS = 1 << 15


class Chunks(NamedTuple):
    """A shard's phrases in order. A verb or an adjective outside a noun phrase is a phrase of its own."""

    # Tokens: the first after any determiner, the first after any modifiers, and the one after the head.
    starts: Ints
    cores: Ints
    stops: Ints
    # The cue before the phrase, and the phrase that stands right before that cue, or -1. A closed
    # parenthesis does not come between them.
    cues: Ints
    anchors: Ints
    # The last phrase that has this one as its anchor, or -1.
    followers: Ints
    # NOMINAL: it has a noun. MANY: that is a plural. DETERMINED: it has a determiner. FIRST: the phrase or
    # its cue begins the sentence. CLOSED: a sign or the sentence's end follows.
    flags: Ints


class Chunker:
    """A cue is written as slots: `a|b` is either word, `[a]` may be absent, and `*` is a noun of no cue.

    The longest cue wins.
    """

    def __init__(
        self, cues: Mapping[int, Sequence[str]], lexicon: Lexicon, classes: Ints, compounds: Matcher | None
    ) -> None:
        words, self._moves, self._accepts = _automaton(
            tuple(
                (kind, cue) for kind, spellings in (*cues.items(), *_COMMON_CUES.items()) for cue in spellings
            )
        )
        symbols = positions(pc.utf8_lower(lexicon.words), pa.array(words)) + 1
        if "*" in words:
            symbols[(symbols == 0) & (classes & HEAD > 0)] = words.index("*") + 1
        # "OR" and "AS" are names.
        self._symbols = np.where((classes & ACRONYM > 0) & (classes & WORD > 0), 0, symbols).astype(np.int16)
        self._classes, self._compounds = classes, compounds

    def chunks(self, shard: Shard) -> tuple[Chunks, Ints]:
        """The shard's phrases, and each token's classes."""
        classes = shard.by_token(self._classes[shard.word_ids])
        compounds = np.zeros(len(shard) + 1, np.uint8)
        if self._compounds is not None:
            _mark(compounds, classes, *self._compounds.find(shard)[:2])
        units = _units(
            classes, shard.by_token(self._symbols[shard.word_ids]),
            shard.gaps, compounds, shard.starts("sentences"), self._moves, self._accepts,
        )  # fmt: skip
        return Chunks(*_phrases(*units)), classes


@cache
def _automaton(cues: tuple[tuple[int, str], ...]) -> tuple[list[str], Ints, Ints]:
    """The cues' words; by state and word (from 1), the next state or 0; and by state, the cue it ends."""
    slots = [spelling.split() for _, spelling in cues]
    words = sorted({word for cue in slots for slot in cue for word in slot.strip("[]").split("|")})

    def places_from(cue: int, place: int) -> list[tuple[int, int]]:
        may_skip = place < len(slots[cue]) and slots[cue][place].startswith("[")
        return [(cue, place), *(places_from(cue, place + 1) if may_skip else [])]

    states = [frozenset(place for cue in range(len(slots)) for place in places_from(cue, 0))]
    moves, accepts = [], []
    for state in states:
        following: dict[str, set[tuple[int, int]]] = {}
        for cue, place in sorted(state):
            for word in slots[cue][place].strip("[]").split("|") if place < len(slots[cue]) else ():
                following.setdefault(word, set()).update(places_from(cue, place + 1))
        states += [new for new in dict.fromkeys(map(frozenset, following.values())) if new not in states]
        moves.append([0, *(states.index(frozenset(following[w])) if w in following else 0 for w in words)])
        ended = [cue for cue, place in state if place == len(slots[cue])]
        accepts.append(cues[min(ended)][0] if ended else NO_CUE)
    return words, np.array(moves, np.int16), np.array(accepts, np.int16)


@compiled
def _mark(compounds: Ints, classes: Ints, starts: Ints, stops: Ints) -> None:
    for found in range(len(starts)):
        if classes[stops[found] - 2] & PLURAL and classes[stops[found] - 1] & BREAKS:
            continue  # "cats sleep" has the lemmas of a compound.
        compounds[starts[found]] |= _STARTS_COMPOUND
        for token in range(starts[found] + 1, stops[found]):
            compounds[token] |= _IN_COMPOUND


@compiled
def _units(
    classes: Ints, symbols: Ints, gaps: Ints, compounds: Ints, sentence_starts: Ints,
    moves: Ints, accepts: Ints,
) -> tuple[Ints, Ints, Ints]:  # fmt: skip
    """The first token, classes and cue of each unit: a cue, a compound, hyphenated words or one token."""
    starts = np.empty(len(classes) + 1, np.int32)
    kinds, cues = np.empty(len(classes) + 2, np.uint16), np.empty(len(classes), np.uint8)
    count = 0
    for sentence in range(len(sentence_starts) - 1):
        begin, end = np.int64(sentence_starts[sentence]), np.int64(sentence_starts[sentence + 1])
        at = begin
        while at < end:
            after, cue = at + 1, NO_CUE
            while after < end and (gaps[after] == HYPHENATED or compounds[after] & _IN_COMPOUND):
                after += 1
            kind = np.int64(classes[after - 1])
            capital = classes[at] & CAPITAL if at > begin else 0
            if after > at + 1:
                if compounds[at] & _STARTS_COMPOUND and compounds[after - 1] & _IN_COMPOUND:
                    kind = WORD | HEAD | (kind | classes[at]) & PLURAL
                else:
                    kind = WORD | kind & (HEAD | MODIFIER | PLURAL) | (0 if kind & MODIFIER else HEAD)
            elif capital and (kind & WORD or (kind & ACRONYM and kinds[count - 1] & WORD)):
                # A name, or the letter in "vitamin A".
                kind = WORD | HEAD | kind & (MODIFIER | PLURAL)
            else:
                if at > begin and kind & WORD and kinds[count - 1] & (WORD | BREAKS) == BREAKS:
                    kind = WORD | BREAKS | kind & INFLECTED
                state, probe = moves[0, symbols[at]], at + 1
                while state:
                    if accepts[state] and (probe == end or gaps[probe] != HYPHENATED):
                        cue, after, kind = accepts[state], probe, kind & (OPENING | SIGN)
                    state, probe = moves[state, symbols[probe]] if probe < end else 0, probe + 1
            starts[count], cues[count] = at, cue
            kinds[count] = kind & ~CAPITAL | capital | (_BEGINS if at == begin else 0)
            at, count = after, count + 1
    starts[count], kinds[count : count + 2] = len(classes), _BEGINS
    return starts[: count + 1], kinds[: count + 2], cues[:count]


@compiled
def _continues(word: int, following: int) -> bool:
    """Whether a phrase goes on from a word of these classes to the next."""
    if following & (WORD | _BEGINS) != WORD:
        return False
    if word & following & CAPITAL:
        return True
    if word & PLURAL:
        return False
    if word & MODIFIER and not word & NUMBER:
        return following & (BREAKS | HEAD | MODIFIER) != BREAKS
    # A bare verb does not follow a singular noun, so "dog show" is a compound, and "dog shows" is not.
    return not following & BREAKS or following & (HEAD | INFLECTED) == HEAD


@compiled
def _phrases(starts: Ints, kinds: Ints, cues: Ints) -> Ints:
    found, count = np.empty((7, len(cues)), np.int32), 0
    # `latest` is the phrase that ends right here, and `outer` the one before an open parenthesis.
    unit, cue, anchor, latest, outer, flags = 0, NO_CUE, -1, -1, -1, 0
    while unit < len(cues):
        kind = kinds[unit]
        if kind & _BEGINS:
            cue, latest, outer, flags = NO_CUE, -1, -1, FIRST
        if not kind & WORD:
            outer = latest if kind & OPENING else outer
            if cues[unit]:
                cue, anchor, latest, flags = cues[unit], latest, -1, FIRST if kind & _BEGINS else 0
            elif kind & CLOSING:
                cue, latest, outer, flags = NO_CUE, outer, -1, 0
            elif kind & DETERMINER:
                latest, flags = -1, flags | DETERMINED
            elif not (kind & QUOTE or (kind & SIGN and kind & _BEGINS)):
                cue, latest, flags = NO_CUE, -1, 0
            unit += 1
            continue
        core = head = probe = unit
        # A word that is mostly a verb opens a noun phrase only where one is due.
        while (flags or cue > OR or not kind & BREAKS) and probe - unit < _LONGEST_PHRASE:
            if kinds[probe + 1] & POSSESSIVE and kinds[probe + 2] & (WORD | _BEGINS) == WORD:
                probe += 1
            elif not _continues(kinds[probe], kinds[probe + 1]):
                break
            probe += 1
            head = probe if kinds[probe] & HEAD else head
        while core < head and kinds[core] & MODIFIER and kinds[core + 1] & WORD:
            if kinds[core] & kinds[head] & CAPITAL:
                break
            core += 1
        following = kinds[head + 2] if kinds[head + 1] & QUOTE else kinds[head + 1]
        is_noun = kinds[head] & HEAD > 0 and not following & POSSESSIVE
        flags |= NOMINAL * is_noun | MANY * (kinds[head] & PLURAL > 0)
        flags |= CLOSED * (following & (SIGN | _BEGINS) > 0)
        found[0, count], found[1, count], found[2, count] = starts[unit], starts[core], starts[head + 1]
        found[3, count], found[4, count], found[5, count], found[6, count] = cue, -1, -1, flags
        if cue and anchor >= 0:
            found[4, count], found[5, anchor] = anchor, count
        unit, cue, latest, flags, count = head + 1, NO_CUE, count, 0, count + 1
    return found[:, :count]
