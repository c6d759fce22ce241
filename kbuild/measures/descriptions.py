"""One short text that says what each term means."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from kbuild.corpus.mentions import DEFINING
from kbuild.dictionaries.definitions import ABSTRACTS, OWN, SOURCES, WIKTIONARY, WORDNET
from kbuild.languages.openings import first_sentences
from kbuild.measures.senses import STRONGEST_FIT, weighed_glosses
from kbuild.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    from kbuild.measures.resources import Resources

# Where their likeliest senses fit alike, the sources come in this order.
_TRUST = {OWN: 1e6, WORDNET: 1.0, ABSTRACTS: 0.6, WIKTIONARY: 0.4}
# A sense that fits no better than this is not what the user means.
FOREIGN = -0.6


class Source(IntEnum):
    NONE = 0
    DEFINITION = 1
    DEFINING_SENTENCE = 2
    SENTENCE = 3


def describe(resources: "Resources", terms: Sequence[str]) -> tuple[list[str | None], Ints, Floats]:
    """Each term's description, its `Source`, and how well its likeliest definition fits."""
    glosses = weighed_glosses(resources, terms)
    term, source, weight = (glosses.rows[name].to_numpy() for name in ("term", "source", "weight"))
    merit = np.log(np.array([_TRUST[name] for name in SOURCES])[source]) + glosses.fit / 2
    order = np.lexsort((-merit, -weight, term))
    best = order[np.unique(term[order], return_index=True)[1]]
    fit = np.zeros(len(terms), np.float32)
    fit[term[best]] = glosses.fit[best]
    best = best[glosses.fit[best] > FOREIGN]
    openings = first_sentences(glosses.rows["text"].take(best))
    texts: list[str | None] = [None] * len(terms)
    for place, text in zip(term[best].tolist(), openings.to_pylist(), strict=True):
        texts[place] = text
    sources = np.array([Source.DEFINITION if text else Source.NONE for text in texts], np.int8)
    if resources.has("corpus"):
        examples = resources.mentions(terms).examples.select(["term", "merit", "sentence"])
        for place, rating, sentence in zip(*examples.to_pydict().values(), strict=True):
            if not texts[place]:
                texts[place] = sentence
                sources[place] = Source.DEFINING_SENTENCE if rating >= DEFINING else Source.SENTENCE
    return texts, sources, fit / STRONGEST_FIT
