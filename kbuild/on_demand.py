"""Scores for pairs that the knowledge base does not hold, from the last build's inputs and cache."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from kbuild.errors import KbuildError
from kbuild.measures.registry import choose
from kbuild.options import BuildOptions
from kbuild.plan import input_hashes
from kbuild.resources import Resources
from kbuild.scoring import pair_codes, pairs_of, score
from kbuild.store.connections import Connection


def stored_resources(con: Connection) -> Resources:
    """The last build's resources. Its inputs must be as they were, or scores would not match the table's."""
    build = {key: json.loads(value) for key, value in con.execute("SELECT key, value FROM build").fetchall()}
    remedy = "run `kbuild build` again, with --pairs for the pairs you need"
    if "options" not in build:
        raise KbuildError(f"this knowledge base has only imported scores; {remedy}")
    resources = Resources(BuildOptions.of(**build["options"] | {"terms": None, "pairs": None}))
    try:
        changed = [path for path, now in input_hashes(resources).items() if build["inputs"].get(path) != now]
    except (KbuildError, OSError) as error:
        raise KbuildError(f"this needs the build's inputs, and one has gone ({error}); {remedy}") from error
    if changed:
        raise KbuildError(f"this needs the build's inputs, and {changed[0]} has changed; {remedy}")
    rows = con.execute("SELECT term, definition FROM term WHERE definition IS NOT NULL").fetchall()
    resources.definitions = dict(rows)
    return resources


def score_on_demand(
    con: Connection, term_a: Sequence[str], term_b: Sequence[str], measures: Sequence[str]
) -> dict[str, Any]:
    resources = stored_resources(con)
    terms = list(dict.fromkeys([*term_a, *term_b]))
    place = {term: at for at, term in enumerate(terms)}
    a, b = (np.array([place[term] for term in side], np.int32) for side in (term_a, term_b))
    codes, rows = np.unique(pair_codes(a, b), return_inverse=True)
    scorers = {measure.name: measure.fit(resources, terms) for measure in choose(measures, resources)[0]}
    for scorer in scorers.values():
        scorer.prepare(*pairs_of(codes))
    evidence = score(terms, scorers, codes, resources.workers)
    return {name: scores[rows] for name, scores in evidence.scores.items()}
