"""The table `likely_link`: each term's likeliest parents, siblings and named top concepts."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kbuild.model.evidence import Evidence
from kbuild.model.hybrid import KIN, Predictions
from kbuild.runtime.arrays import Floats, Ints, places_in_runs
from kbuild.thesaurus.drafting import POSSIBLE

_MOST = {"parent": 5, "sibling": 8, "top": 3}


def likely_rows(terms: Sequence[str], kind: str, a: Ints, b: Ints, chances: Floats) -> pa.Table:
    kept = np.flatnonzero((chances >= POSSIBLE) & (a != b))
    kept = kept[np.lexsort((-chances[kept], a[kept]))]
    kept = kept[places_in_runs(a[kept]) < _MOST[kind]]
    names = pa.array(terms, pa.string())
    return pa.table(
        {
            "term_a": names.take(a[kept]),
            "term_b": names.take(b[kept]),
            "type": pa.repeat(kind, len(kept)),
            "probability": chances[kept].astype(np.float32),
        }
    )


def kin_rows(evidence: Evidence, predictions: Predictions) -> pa.Table:
    a, b = np.append(evidence.a, evidence.b), np.append(evidence.b, evidence.a)
    chances = dict(zip(KIN, predictions.kinship.T, strict=True))
    by_kind = {
        "parent": np.append(chances["parent_ab"], chances["parent_ba"]),
        "sibling": np.tile(chances["sibling"], 2),
    }
    return pa.concat_tables(likely_rows(evidence.terms, kind, a, b, each) for kind, each in by_kind.items())
