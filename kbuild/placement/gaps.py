"""Which of a corpus's terms a thesaurus lacks, and which of those are of the kind that it takes in."""

import numpy as np
import pyarrow as pa

from kbuild.placement.logistic import logistic_weights
from kbuild.placement.taxonomy import Taxonomy, Terms
from kbuild.placement.wording import Wording
from kbuild.runtime.arrays import Floats, Ints
from kbuild.runtime.strings import positions

# The weights of `_traits` where a thesaurus has too few labels in the corpus to tell its own.
_EXPECTED = np.array([-0.5, 0.5, -0.3, 1.0, 0])
_FIRMNESS = np.array([20, 20, 20, 20, 0.01])
# Added to a term's place in the extracted list, so that the first few places do not outweigh its traits.
_HEAD_START = 100
_NEAREST, _ROWS_A_BLOCK, _MOST_EXAMPLES = 5, 256, 2_000


def gaps(taxonomy: Taxonomy, extracted: Terms, attested: Ints) -> Ints:
    """Places in `extracted`, the likeliest additions first. `attested` are the labels that the corpus uses.

    Another inflection or spacing of a label is no gap.
    """
    wording = Wording(extracted.texts.tolist(), taxonomy.means.lexis)
    lacking = np.flatnonzero(positions(wording.spellings, taxonomy.index.wording.spellings) < 0)
    if not len(lacking):
        return lacking
    attested = np.random.default_rng(0).permutation(attested)[:_MOST_EXAMPLES]
    terms = Terms.joined([extracted.take(lacking), taxonomy.labels.take(attested)])
    own = np.append(np.full(len(lacking), -1), taxonomy.concept_of[attested])
    traits = _traits(taxonomy, terms, own)
    fit = traits @ logistic_weights(traits, own >= 0, _EXPECTED, _FIRMNESS)
    return lacking[np.argsort(np.log(lacking + _HEAD_START) - fit[: len(lacking)], kind="stable")]


def _traits(taxonomy: Taxonomy, terms: Terms, own: Ints) -> Floats:
    """How everyday each is, whether it is a phrase, how many labels hold it, and how near they are."""
    lexis = taxonomy.means.lexis
    wording = Wording(terms.texts.tolist(), lexis)
    uses = lexis.lemmatizer.parts_of_speech(pa.array(wording.heads, pa.string()))[1].sum(axis=1)
    shares, bags = taxonomy.index.likenesses(wording, [None] * len(terms))["term_in_label"]
    holders, nearness = [], []
    for start in range(0, len(terms), _ROWS_A_BLOCK):
        rows = slice(start, start + _ROWS_A_BLOCK)
        is_other = own[rows, None] != taxonomy.concept_of
        holders.append((((shares[rows] @ bags).toarray() > 0.999) & is_other).sum(axis=1))
        cosines = (terms.vectors[rows] @ taxonomy.labels.vectors.T) * is_other
        count = min(_NEAREST, cosines.shape[1])
        nearness.append(np.partition(cosines, -count, axis=1)[:, -count:].mean(axis=1))
    is_phrase = wording.lengths > 1
    columns = (
        np.log1p(uses) * ~is_phrase,
        is_phrase,
        np.log1p(np.concatenate(holders)),
        10 * np.concatenate(nearness) - 5,
    )
    return np.column_stack([*columns, np.ones(len(terms))])
