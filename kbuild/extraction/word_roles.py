"""What each word type can be in a term, by WordNet's counts and by its neighbours in the corpus."""

import numpy as np
import pyarrow as pa

from kbuild.corpus.index import Corpus
from kbuild.corpus.shard import Shard
from kbuild.corpus.tokens import NEW_PARAGRAPH
from kbuild.languages.inflections import ADJECTIVE, ADVERB, NOUN, VERB
from kbuild.languages.lemmas import fold
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.strings import is_listed, matches, positions

SAMPLED_SHARDS = 4

# A role is a set of these bits. A HEAD can end a term, and a MODIFIER can stand before it. A LABEL, such as
# "2" or "B", belongs to a term after a LABELLED word, such as "type".
HEAD, MODIFIER, VERBAL, CAPITAL, LABEL, LABELLED, POSSESSIVE, OF = (1 << bit for bit in range(8))
BEFORE_VERB, AFTER_VERB, BEFORE_NOUN, MINOR, PLURAL, GERUND, IN_ADDRESS = (1 << bit for bit in range(8, 15))

_CUES = {
    BEFORE_VERB: "can cannot could may might must should will would not don't doesn't didn't we you they it"
    " he she who which",
    AFTER_VERB: "the a an its their your his her our them us him these those this",
    BEFORE_NOUN: "the a an its their your his her our of",
    LABELLED: "type class stage grade group phase level version",
    POSSESSIVE: "'s",
    OF: "of",
    IN_ADDRESS: ". _ @ =",
}
# They point, count or judge. They don't name a kind of thing, as "red" does in "red giant".
_VAGUE = """
    one two three four five six seven eight nine ten eleven twelve twenty thirty dozen hundred thousand
    million billion trillion half first last next previous former latter following different similar various
    certain particular specific possible likely usual typical additional further important main entire whole
    new actual available numerous enough less least fewer better best worse worst good bad interesting famous
    recent present original overall exact someone something anyone anything everyone everything nothing nobody
    none today tomorrow yesterday ago now well like due able unable sure plus using including called known
    http https www com org gov edu html et al
"""
_EMPTY_NOUNS = """
    thing way kind sort lot example instance fact addition variety amount majority couple rest means figure
    percent plenty ones hundreds thousands millions billions dozens tens
"""


def word_roles(corpus: Corpus) -> Ints:
    lexicon = corpus.lexicon
    words, lemma = lexicon.words, lexicon.lemma_of_word
    folded = fold(words)
    roles = np.where(lexicon.is_content[lemma], 0, MINOR).astype(np.int16)
    for role, cues in _CUES.items():
        roles[_among(folded, cues)] |= role

    # A word that WordNet lacks is a noun, unless its ending says otherwise.
    uses = (lexicon.tags + lexicon.senses)[lemma]
    known = uses.any(axis=1)
    shares = uses / np.maximum(uses.sum(axis=1, keepdims=True), 1)
    inflected = positions(folded, lexicon.lemmas) != lemma
    is_plural = inflected & matches(folded, r"(s|men|a|ae|i|ren|eeth|feet|ice)$")
    participle = np.where(
        known, inflected & ~is_plural & (uses[:, VERB] > 0), matches(words, r"^\p{Ll}{3,}ed$")
    )
    adjective = np.where(
        known, shares[:, ADJECTIVE] > 0.6, matches(words, r"^\p{Ll}+(al|ic|ous|ive|ar|ble)$")
    )
    adjective &= ~is_plural
    adverb = np.where(known, shares[:, ADVERB] > 0.5, matches(words, r"^\p{Ll}+[^ah]ly$"))
    gerund = matches(words, r"^\pL\p{Ll}*[aeiouy]\p{Ll}*ing$") & (lexicon.tags[lemma, NOUN] < 5)
    verbal = _verb_shares(corpus, roles, np.where(gerund, 0.8, np.maximum(shares[:, VERB], 0.05)))

    is_word = matches(words, r"\pL") & ~matches(words, r"^(\pL|\d+(st|nd|rd|th|s))$|['’](s|ll|re|ve|d|t)$")
    is_vague = lexicon.is_stop[lemma] | _among(folded, _VAGUE) | _is_comparison(corpus)[lemma]
    plain = is_word & ~is_vague & ~adverb
    noun = plain & ~participle & ~adjective & (~known | (uses[:, NOUN] > 0)) & (verbal < 0.75)
    acronym = lexicon.is_acronym & is_word
    roles[
        acronym | (noun & ~_among(folded, _EMPTY_NOUNS) & ~_among(lexicon.lemmas, _EMPTY_NOUNS)[lemma])
    ] |= HEAD
    roles[acronym | noun | (plain & (participle | gerund | adjective | (uses[:, ADJECTIVE] > 0)))] |= MODIFIER
    roles[(participle | (verbal > 0.1)) & plain & ~acronym] |= VERBAL
    roles[is_plural] |= PLURAL
    roles[gerund | (participle & matches(words, "ing$"))] |= GERUND
    roles[matches(words, r"^(\p{Lu}|\d{1,2})$")] |= LABEL
    roles[matches(words, r"^\p{Lu}") & (~lexicon.is_stop[lemma] | lexicon.is_acronym)] |= CAPITAL
    return roles


def _among(words: pa.Array, listed: str) -> Bools:
    return is_listed(words, listed.split())


def _is_comparison(corpus: Corpus) -> Bools:
    """By lemma: whether it is like "brighter" or "earliest", and not like "number", "forest" or "outer"."""
    lexicon = corpus.lexicon
    possible = np.flatnonzero(matches(lexicon.lemmas, r"...(er|est)$") & (lexicon.tags[:, NOUN] < 2))
    word, stems, part = corpus.lemmatizer.possible_bases(lexicon.lemmas.take(possible), [ADJECTIVE])
    uses = corpus.lemmatizer.parts_of_speech(stems)[1]
    mostly_adjective = (uses[:, ADJECTIVE] >= 3) & (2 * uses[:, ADJECTIVE] > uses.sum(axis=1))
    found = np.zeros(len(lexicon.counts), bool)
    found[possible[word[mostly_adjective & (part == ADJECTIVE)]]] = True
    return found & ~_among(lexicon.lemmas, "outer lower")


def _verb_shares(corpus: Corpus, roles: Ints, prior: Floats) -> Floats:
    """How often each word is a verb. "Causes the" and "may cause" say it is; "the cause of" says not."""
    sampled = np.unique(np.linspace(0, len(corpus.shard_keys) - 1, SAMPLED_SHARDS).astype(int))
    verb, noun = np.sum(list(corpus.map(_cue_counts, roles, label="Finding nouns", shards=sampled)), axis=0)
    return (verb + 3 * prior) / (verb + 2 * noun + 3)


def _cue_counts(shard: Shard, roles: Ints) -> Ints:
    words, by_token = shard.words[1:-1], shard.by_token(roles[shard.word_ids])
    before, after = by_token[:-2], by_token[2:]
    has_object = (after & AFTER_VERB > 0) & (shard.gaps[2:] != NEW_PARAGRAPH)
    verb = ((before & BEFORE_VERB > 0) | has_object) & (before & BEFORE_NOUN == 0)
    noun = (before & BEFORE_NOUN > 0) & (after & MINOR > 0) & ~has_object
    return np.stack([np.bincount(words[cued], minlength=len(roles)) for cued in (verb, noun)])
