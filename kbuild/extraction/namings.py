"""Finds the places where a text gives another name for something, among a shard's phrases."""

import numpy as np

from kbuild.extraction.chunks import (
    AND,
    CLOSED,
    COMMA,
    DETERMINED,
    FIRST,
    FIRST_CUE,
    NO_CUE,
    NOMINAL,
    OF,
    OR,
    PREPOSITION,
    Chunks,
)
from kbuild.extraction.word_classes import ACRONYM, BREAKS, CLOSING, INFLECTED, NUMBER, OPENING, QUOTE
from kbuild.runtime.arrays import Bools, Ints, compiled

KINDS = ("stated", "or", "parenthesis", "acronym", "shared")
STATED, APPOSED, BRACKETED, ABBREVIATED, SHARED = range(5)

(
    ALIAS, SIMPLY, STANDS_FOR, IS_ALIAS, IT_IS_ALIAS, BRACKET, BRACKET_OR, CALLED, IS, THIS, WITH,
) = range(FIRST_CUE, FIRST_CUE + 11)  # fmt: skip

_OFTEN = (
    "also|sometimes|often|commonly|formerly|previously|originally|otherwise|alternatively|better|now|simply|"
    "popularly|colloquially|informally|officially|formally|usually|generally|frequently|widely|occasionally|"
    "historically|traditionally|locally|technically|variously|once"
)
_NAMED = [
    "called|termed|named|spelled|spelt|dubbed",
    "known|written|styled [simply] as",
    "referred to [simply] as",
]
_OFTEN_NAMED = [f"[more|less|most] {_OFTEN} [be] [more|less|most] [{_OFTEN}] {named}" for named in _NAMED]
_SHORT = ["short for", "abbreviated [as|to]", "shortened to", "[an] abbreviation|acronym|initialism for|of"]
_BE = "is|are|was|were|may|can"
_ASIDE = ",|(|;|—"
CUES = {
    ALIAS: [
        *(f"{_ASIDE} [which|who] [{_BE}] {named}" for named in _OFTEN_NAMED),
        *(f"[{_ASIDE}] or|and {named}" for named in _OFTEN_NAMED),
        *(f"also {named}" for named in _NAMED),
        *(f"{_ASIDE} [{_OFTEN}] {short}" for short in _SHORT),
        f"[{_ASIDE}] or [more] formerly|commonly|colloquially|informally",
        f"[{_ASIDE}] aka|alias",
        f"[{_ASIDE}] a . k . a [.]",
        "(|; abbreviation|abbreviations|synonym|synonyms|abbr|syn :|.",
    ],
    SIMPLY: [f"[{_ASIDE}] or [more] simply|just", ", formerly"],
    STANDS_FOR: [f"[{_ASIDE}] [which] stands for"],
    IS_ALIAS: [
        *(f"{_BE} {named}" for named in _OFTEN_NAMED),
        *(f"is|are [{_OFTEN}] {short}" for short in _SHORT),
        "is another|an|a [old|older|common|former|alternative] name|term|word|synonym for",
    ],
    IT_IS_ALIAS: [
        *(f"it|they|he|she {_BE} {named}" for named in _OFTEN_NAMED),
        *(f"[,] and {_BE} {named}" for named in _OFTEN_NAMED),
        *(
            f"[its] other|another|alternative [common] name|names|term|terms {which} is|are|include [:]"
            for which in ("", "for it|them", "for this *")
        ),
    ],
    CALLED: [f"[,] [{_BE}] {named}" for named in _NAMED],
    BRACKET: ["(", *(f"( {named}" for named in _NAMED)],
    BRACKET_OR: ["( or [sometimes] [,]", "( also|formerly|officially|formally"],
    IS: ["[,] is|are|was|were|means|occurs", "[,] refers to", ":"],
    THIS: ["this|these|that|those|such|each"],
    WITH: ["with|without", "due to"],
}

# A sentence that starts with one of these is still about the subject of the one before.
REFERRING_WORDS = ("it", "its", "they", "their", "he", "she", "this", "these", "other", "another")

_LONGEST_LIST = 12
# A pronoun is taken to mean a subject that is at most this many sentences back.
_PRONOUN_REACH = 2
_NEAREST_MEANT, _TOPIC_MEANT, _NEITHER_MEANT = range(3)


@compiled
def find_namings(chunks: Chunks, classes: Ints, words: Ints, sentence_starts: Ints, refers: Bools) -> Ints:
    """A column a naming: its kind, and the first and last phrase of what is named and of the other name.

    `refers` tells by sentence whether it starts with one of the REFERRING_WORDS.
    """
    starts, cues, anchors = chunks.starts, chunks.cues, chunks.anchors
    found, count = np.empty((5, 2 * len(cues) + _LONGEST_LIST), np.int32), 0
    # By the last phrase of an alias: the column that it is in, so that a further alias finds the same name.
    columns = np.full(len(cues), -1, np.int32)
    names = np.empty(_LONGEST_LIST, np.int32)
    # The last sentence that does not refer back, and its first phrase.
    sentence, topic_sentence, opener = -1, 0, 0
    for phrase in range(len(cues)):
        if sentence_starts[sentence + 1] <= starts[phrase]:
            while sentence_starts[sentence + 1] <= starts[phrase]:
                sentence += 1
            if not refers[sentence]:
                opener, topic_sentence = phrase, sentence
        cue, anchor = cues[phrase], anchors[phrase]
        if cue != OR and not ALIAS <= cue <= BRACKET_OR:
            continue
        if cue == ALIAS:
            anchor = _before_parenthesis(phrase, chunks, classes, sentence_starts[sentence], anchor)
        first, last = _first_of_name(anchor, chunks, classes, cue == ALIAS), anchor
        if anchor >= 0 and columns[anchor] >= 0 and cue != IS_ALIAS and cue != BRACKET:
            if cue == OR:  # It is in a list that has been read.
                continue
            first, last = found[1, columns[anchor]], found[2, columns[anchor]]

        if cue in (ALIAS, IS_ALIAS, IT_IS_ALIAS):
            kind, length = STATED, _list_of_names(phrase, chunks, classes, names)
            definition = words[sentence_starts[topic_sentence] : sentence_starts[topic_sentence + 1]]
            meant = _what_is_named(cue, first, last, chunks, words, definition)
            topic = _defined_subject(opener, chunks)
            if meant == _TOPIC_MEANT and topic >= 0 and sentence - topic_sentence <= _PRONOUN_REACH:
                first, last = topic, _last_of_name(topic, chunks)
            elif meant != _NEAREST_MEANT:
                # What they name is unknown, but the names in "A or B" are still each other's aliases.
                first, last = phrase, _last_of_name(phrase, chunks)
                length *= length > 0 and cues[names[length - 1]] == OR
        else:
            kind = _kind_of_aside(first, last, phrase, chunks, classes, words) if first >= 0 else -1
            names[0], length = phrase, int(kind >= 0)
        for name in names[:length]:
            if name != first:
                found[0, count], found[1, count], found[2, count] = kind, first, last
                found[3, count], found[4, count] = name, _last_of_name(name, chunks)
                columns[found[4, count]] = count if kind == STATED else -1
                count += 1
    return found[:, :count]


@compiled
def _what_is_named(cue: int, first: int, last: int, chunks: Chunks, words: Ints, definition: Ints) -> int:
    """Whether "also called" is about the name before it, the subject that was last defined, or neither."""
    if cue == IT_IS_ALIAS:
        return _TOPIC_MEANT
    if first < 0:
        return _NEITHER_MEANT
    flags, before = chunks.flags[first], chunks.cues[first]
    if before == THIS:  # "This test is also called" means the subject that was said to be a test.
        is_defined = cue == IS_ALIAS and np.sum(definition == words[chunks.stops[last] - 1]) > 0
        return _TOPIC_MEANT if is_defined and flags & FIRST else _NEITHER_MEANT
    if cue == IS_ALIAS:  # Only a clause's subject: not radio in "people who use radio are also called".
        return _NEAREST_MEANT if flags & FIRST or before in (COMMA, BRACKET) else _NEITHER_MEANT
    if flags & (DETERMINED | FIRST) != DETERMINED:
        return _NEAREST_MEANT
    if before == IS:  # "X is a disease also called Y"
        return _TOPIC_MEANT
    return _NEAREST_MEANT if chunks.flags[last] & CLOSED else _NEITHER_MEANT


@compiled
def _defined_subject(phrase: int, chunks: Chunks) -> int:
    """The subject of a sentence like "X is" or "In physics, X (Y) is" that starts at a phrase; or -1."""
    if not chunks.flags[phrase] & FIRST:
        return -1
    if chunks.cues[phrase] == PREPOSITION:
        phrase = chunks.followers[_last_of_name(phrase, chunks)]
        if phrase < 0 or chunks.cues[phrase] != COMMA:
            return -1
    elif chunks.cues[phrase] != NO_CUE:
        return -1
    following = _cue_after(_last_of_name(phrase, chunks), chunks)
    return phrase if following in (IS, ALIAS, SIMPLY, IS_ALIAS, OR) else -1


@compiled
def _cue_after(phrase: int, chunks: Chunks) -> int:
    return chunks.cues[chunks.followers[phrase]] if chunks.followers[phrase] >= 0 else NO_CUE


@compiled
def _last_of_name(phrase: int, chunks: Chunks) -> int:
    """A name runs on over "of" and "with", and over words that nothing sets apart from it."""
    while phrase + 1 < len(chunks.cues) and not chunks.flags[phrase + 1] & FIRST:
        is_attached = chunks.anchors[phrase + 1] == phrase and chunks.cues[phrase + 1] in (OF, WITH)
        if not is_attached and chunks.stops[phrase] != chunks.starts[phrase + 1]:
            break
        phrase += 1
    return phrase


@compiled
def _first_of_name(phrase: int, chunks: Chunks, classes: Ints, is_stated: bool) -> int:
    """Going back, a name is all that a cue could mean: "fat under the skin", "head and neck cancer"."""
    starts, _, stops, cues, anchors, _, flags = chunks
    while phrase > 0 and not flags[phrase] & FIRST:
        cue, before = cues[phrase], phrase - 1
        is_attached = anchors[phrase] == before and not flags[before] & CLOSED
        if not (is_attached and cue in (OF, WITH, PREPOSITION, AND)) and stops[before] != starts[phrase]:
            break
        is_verb = classes[stops[before] - 1] & BREAKS and not flags[before] & (FIRST | DETERMINED)
        # Not so after an adjective, nor in "risks for heart disease, also called".
        is_object = not flags[before] & NOMINAL or (is_stated and not flags[phrase] & DETERMINED)
        if (is_verb and cue != OF) or (cue == PREPOSITION and is_object):
            break
        phrase = before
    return phrase


@compiled
def _before_parenthesis(phrase: int, chunks: Chunks, classes: Ints, sentence_start: int, anchor: int) -> int:
    """The phrase before the parenthesis that this one is in, as X in "X (1901; also called Y)"."""
    depth = 0
    for token in range(chunks.starts[phrase] - 1, max(sentence_start, chunks.starts[phrase] - 40), -1):
        depth += (classes[token] & CLOSING > 0) - (classes[token] & OPENING > 0)
        if depth < 0:
            before = np.searchsorted(chunks.stops, token, side="right") - 1
            touches = before >= 0 and token - chunks.stops[before] <= (classes[token - 1] & QUOTE > 0)
            return int(before) if touches else -1
    return anchor


@compiled
def _kind_of_aside(first: int, last: int, phrase: int, chunks: Chunks, classes: Ints, words: Ints) -> int:
    """The kind of alias that a phrase after "or" or "(" is for the name before; or -1 if it is none."""
    starts, _, stops, cues, _, followers, flags = chunks
    cue, end = cues[phrase], _last_of_name(phrase, chunks)
    following, is_closed = _cue_after(end, chunks), flags[end] & CLOSED > 0
    if cue == STANDS_FOR:  # Not "green stands for hope".
        return STATED if classes[starts[first]] & ACRONYM and following not in (COMMA, AND) else -1
    if cue == SIMPLY:
        is_shortened = np.sum(words[starts[first] : stops[last]] == words[starts[phrase]]) > 0
        if following == IS or (is_closed and is_shortened):
            return STATED
        fits = is_closed and cues[first] != COMMA
    elif cue != OR:
        # "(a gas)" describes, and "(tin, lead)" lists. An acronym counts only if its letters fit.
        fits = following in (OR, ALIAS) or (is_closed and following not in (COMMA, AND, IS))
        fits &= not (classes[starts[phrase]] & NUMBER or flags[phrase] & DETERMINED)
        for start, stop in ((starts[first], stops[last]), (starts[phrase], stops[end])):
            fits &= not (cue == BRACKET and stop - start == 1 and classes[start] & ACRONYM)
    elif cues[first] == CALLED:
        fits = is_closed or following == IS
    elif flags[first] & FIRST and cues[first] == NO_CUE:  # "X or Y is a"
        fits = following == ALIAS or (following == IS and flags[followers[end]] & DETERMINED > 0)
    else:  # "the X, or Y, has"
        fits = is_closed and following in (COMMA, IS) and not flags[phrase] & DETERMINED
        fits &= flags[last] & CLOSED > 0 and cues[first] not in (COMMA, AND, OR)
    return -1 if not fits else BRACKETED if cue == BRACKET else APPOSED


@compiled
def _list_of_names(phrase: int, chunks: Chunks, classes: Ints, names: Ints) -> int:
    """Writes the first phrases of the names that are listed from this one on, and gives their number."""
    starts, _, stops, cues, _, followers, flags = chunks
    names[0] = phrase
    length = certain = 1
    last = _last_of_name(phrase, chunks)
    while length < len(names) and _cue_after(last, chunks) in (COMMA, AND, OR):
        phrase, is_after_comma = followers[last], flags[last] & CLOSED > 0
        if classes[starts[phrase]] & (BREAKS | INFLECTED) == BREAKS | INFLECTED:
            return certain
        # In "X, also called Y, and Z", Z is another thing.
        if cues[phrase] == AND and is_after_comma and length == certain:
            return certain
        last = _last_of_name(phrase, chunks)
        names[length], length = phrase, length + 1
        if cues[phrase] != COMMA:
            if not flags[last] & CLOSED and _cue_after(last, chunks) not in (IS, OR, ALIAS, SIMPLY):
                # Two may be one name, as in "also called the salt and pepper look by some".
                return 0 if length == 2 and not is_after_comma else certain
            certain = length
            if _cue_after(last, chunks) != OR:
                break
    ends_parenthesis = stops[last] < len(classes) and classes[stops[last]] & CLOSING > 0
    return length if ends_parenthesis else certain
