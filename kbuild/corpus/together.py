"""Sentences that hold both terms of a pair."""

import numpy as np
import pyarrow as pa

from kbuild.corpus.index import Corpus
from kbuild.corpus.matcher import Matcher
from kbuild.corpus.shard import Shard

# In tokens. Much shorter sentences are headings, and much longer ones are lists.
READABLE_LENGTH = 20


def sentences_with_both(corpus: Corpus, matcher: Matcher, count: int) -> pa.Table:
    """At most `count` sentences with the matcher's two terms, the most readable first: sentence, document."""
    found = pa.concat_tables(corpus.map(_in_shard, matcher, count, label="Finding sentences"))
    distinct = found.group_by(["sentence", "cost"], use_threads=False).aggregate([("document", "first")])
    best = distinct.sort_by([("cost", "ascending"), ("sentence", "ascending")]).slice(0, count)
    return pa.table({"sentence": best["sentence"], "document": best["document_first"]})


def _in_shard(shard: Shard, matcher: Matcher, count: int) -> pa.Table:
    starts, stops, terms = matcher.find(shard)
    bounds, sentences = shard.starts("sentences"), shard.unit_of("sentences", starts)
    first_stop = np.full((2, len(bounds) - 1), len(shard) + 1)
    last_start = np.full_like(first_stop, -1)
    np.minimum.at(first_stop, (terms, sentences), stops)
    np.maximum.at(last_start, (terms, sentences), starts)
    # One must end before the other starts: "black hole" alone is no sentence with "hole" too.
    chosen = np.flatnonzero((first_stop <= last_start[::-1]).any(axis=0))
    costs = np.abs(np.diff(bounds)[chosen] - READABLE_LENGTH)
    best = np.argsort(costs, kind="stable")[:count]
    starts, stops = bounds[chosen[best]], bounds[chosen[best] + 1]
    return pa.table(
        {
            "sentence": shard.texts(starts, stops),
            "document": shard.document_names(starts),
            "cost": costs[best],
        }
    )
