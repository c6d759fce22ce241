"""Finds a field's terms in its text."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbuild.corpus.index import Corpus
from kbuild.corpus.lexicon import Lexicon
from kbuild.corpus.shard import Shard
from kbuild.extraction.term_spans import find_spans
from kbuild.extraction.term_spellings import usual_spellings
from kbuild.extraction.word_roles import CAPITAL, OF, POSSESSIVE, word_roles
from kbuild.languages.inflections import NOUN
from kbuild.languages.lemmas import fold
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.cache import digest
from kbuild.runtime.strings import matches, positions
from kbuild.sources.wordnet import WordNet

# Raise this when the same text would give other terms.
VERSION = 4
# The rarest candidates are forgotten when there are more than this, which bounds the memory.
MAX_CANDIDATES = 1_500_000
# This many times the limit are spelled out and looked up in WordNet.
SHORTLIST = 4
SEMCOR_WORDS = 250_000
# In content words.
SMALL_CORPUS = 2_000
# What a phrase's score gains if WordNet has it, and the least score that is a term's.
LISTED_BONUS = 1.3
WEAKEST = 1.5
# One everyday noun is taken for this many terms by score.
EVERYDAY_EVERY = 3
SUMMED = ("count", "whole", "documents", "named")
Candidates = dict[str, np.ndarray]


def extract_terms(corpus: Corpus, wordnet: WordNet | None, limit: int) -> list[str]:
    """Up to `limit` terms, the best first, each in its usual spelling."""
    key = digest(VERSION, corpus.key, limit)
    return corpus.cache.get("terms", key, lambda: {"terms": _extract(corpus, wordnet, limit)})[
        "terms"
    ].to_pylist()


def _extract(corpus: Corpus, wordnet: WordNet | None, limit: int) -> pa.Array:
    roles = word_roles(corpus)
    counted = corpus.map(_count, roles, label="Finding terms")
    candidates = _total(counted, max(MAX_CANDIDATES, 2 * SHORTLIST * limit))
    scores = _scores(candidates, corpus.lexicon)
    everyday = _everyday(candidates, corpus.lexicon)[:limit]
    shortlist = np.union1d(_best(scores, -1e9)[: SHORTLIST * limit], everyday)
    dictionary = wordnet.words["written"] if wordnet else pa.array([], pa.string())
    spellings = usual_spellings(corpus, roles, candidates["key"][shortlist], dictionary)
    scores = scores[shortlist]
    if wordnet:
        is_listed = positions(fold(spellings), wordnet.lemmas) >= 0
        is_listed &= (candidates["length"][shortlist] > 1) & np.isfinite(scores)
        scores[is_listed] = np.maximum(scores[is_listed] + LISTED_BONUS, WEAKEST)

    # The two rankings take turns.
    topical, everyday = _best(scores, WEAKEST), np.searchsorted(shortlist, everyday)
    turns = np.concatenate([np.arange(len(topical)), np.arange(len(everyday)) * EVERYDAY_EVERY + 0.5])
    merged = np.concatenate([topical, everyday])[np.argsort(turns, kind="stable")]
    return spellings.take(pc.unique(pa.array(merged))[:limit])


def _best(scores: Floats, least: float) -> Ints:
    passed = np.flatnonzero(scores >= least)
    return passed[np.argsort(-scores[passed], kind="stable")]


def _count(shard: Shard, roles: Ints) -> Candidates:
    spans = find_spans(shard, roles)
    order = np.argsort(spans.keys, kind="stable")
    keys, starts, stops = spans.keys[order], spans.starts[order], spans.stops[order]
    documents = shard.unit_of("documents", starts)
    is_new = np.diff(keys, prepend=keys[:1] - 1) != 0
    first = np.flatnonzero(is_new)
    by_token = shard.by_token(roles[shard.word_ids])
    by_span = {
        "count": np.ones(len(keys), bool),
        "whole": spans.is_whole[order],
        "documents": is_new | (np.diff(documents, prepend=0) != 0),
        "named": by_token[stops - 1] & CAPITAL > 0,
    }
    starts, stops = starts[first], stops[first]

    def holds(role: int) -> Bools:
        so_far = np.cumsum(by_token & role > 0, dtype=np.int32)
        return so_far[stops - 1] > so_far[starts]

    return {
        "key": keys[first],
        "rest": spans.rests[order[first]],
        "first": shard.lemmas[starts],
        "head": shard.lemmas[stops - 1],
        "length": (stops - starts).astype(np.int8),
        "has_of": holds(OF),
        "has_owner": holds(POSSESSIVE),
        **{name: np.add.reduceat(values, first, dtype=np.int32) for name, values in by_span.items()},
    }


def _total(parts: Iterable[Candidates], capacity: int) -> Candidates:
    """The shards' counts added up, in the order of their keys."""
    total: Candidates = {}
    for part in parts:
        both = {name: np.concatenate([total.get(name, column[:0]), column]) for name, column in part.items()}
        order = np.argsort(both["key"], kind="stable")
        keys = both["key"][order]
        first = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
        total = {
            name: np.add.reduceat(column[order], first, dtype=np.int32)
            if name in SUMMED
            else column[order[first]]
            for name, column in both.items()
        }
        if len(first) > capacity:
            kept = np.flatnonzero(total["count"] > np.partition(total["count"], -capacity)[-capacity])
            total = {name: column[kept] for name, column in total.items()}
    return total


def _scores(candidates: Candidates, lexicon: Lexicon) -> Floats:
    """Higher for a likelier term, and minus infinity for a candidate with too little evidence."""
    count, whole, documents, named = (candidates[name] for name in SUMMED)
    head, first, is_phrase = candidates["head"], candidates["first"], candidates["length"] > 1
    special = 0.4 * _keyness(lexicon) + 1 - np.minimum(np.log1p(lexicon.tags.sum(axis=1)) / 5, 1)
    # Occurrences inside longer phrases count for little: "Way Galaxy" has no others.
    support = whole + np.where(is_phrase, 0.1, 0.3) * (count - whole)
    # A topic recurs within the documents that have it.
    burstiness = np.minimum(np.log(count / documents), 2)
    spread = np.log(support * documents / count)
    scores = 0.7 * spread + 1.2 * burstiness + special[head] - np.where(is_phrase, 0.8, 1.3) * named / count

    # The words of a term keep each other's company. Those of "huge telescope" only meet.
    rests = count[positions(pa.array(candidates["rest"]), pa.array(candidates["key"]))]
    cohesion = count / np.minimum(lexicon.counts[first], np.maximum(rests, count))
    is_loose = (special[first] < 0.5) & (cohesion < 0.05)
    scores += is_phrase * (0.6 * special[first] - 0.9 - is_loose)
    scores -= candidates["has_of"] * np.where(cohesion < 0.3, 2, 0.7)
    # Much of what is said of Crohn is "Crohn's disease". Little of what is said of the Sun is "Sun's mass".
    scores -= 3 * (candidates["has_owner"] & (count < 0.1 * lexicon.counts[first]))

    is_unknown_word = ~is_phrase & ~lexicon.senses[head].any(axis=1)
    is_label = ~is_phrase & matches(lexicon.lemmas, r"^(.|[ivx]+|\d+)$")[head]
    return np.where((support >= 2 + is_unknown_word) & ~is_label, scores, -np.inf)


def _everyday(candidates: Candidates, lexicon: Lexicon) -> Ints:
    """The common nouns that the text uses most, but for those that any text uses as much."""
    count, whole, documents, named = (candidates[name] for name in SUMMED)
    head = candidates["head"]
    keyness = _keyness(lexicon)[head]
    # In a few pages, a noun that the dictionary knows need not recur.
    is_short = lexicon.counts[lexicon.is_content].sum() < SMALL_CORPUS
    attested = (whole >= 5) & (keyness > -1) | is_short & (whole + (lexicon.senses[head, NOUN] > 0) > 1)
    is_common = (candidates["length"] == 1) & ((2 * named < count) | is_short)
    return _best(np.where(attested & is_common, np.log(count) + np.log(documents) + keyness, -np.inf), -1)


def _keyness(lexicon: Lexicon) -> Floats:
    """By lemma: the log of how much commoner it is here than in SemCor, which stands for English at large."""
    rates = lexicon.counts / max(lexicon.counts[lexicon.is_content].sum(), 1)
    return np.clip(np.log(rates * SEMCOR_WORDS / (lexicon.tags.sum(axis=1) + 1)), -1, 2.5)
