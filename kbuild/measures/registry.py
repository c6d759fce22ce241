"""All measures, and the choice of those that a build runs."""

from collections.abc import Sequence
from difflib import get_close_matches

import pyarrow as pa

from kbuild.measures import (
    aliases,
    counts,
    definitions,
    distributional,
    embeddings,
    glosses,
    lesk,
    lsa,
    parents,
    patterns,
    sda,
    snippets,
    spelling,
    taxonomy,
    tfidf,
    vectors,
    wordnet_walk,
)
from kbuild.measures.base import Measure
from kbuild.measures.resources import REMEDIES, Resources
from kbuild.measures.sets import SETS
from kbuild.runtime.errors import KbuildError

# Each of these modules ends with its `MEASURES`.
_MODULES = (
    taxonomy,
    wordnet_walk,
    glosses,
    lesk,
    definitions,
    counts,
    distributional,
    lsa,
    sda,
    tfidf,
    patterns,
    aliases,
    snippets,
    embeddings,
    parents,
    vectors,
    spelling,
)
MEASURES = {measure.name: measure for module in _MODULES for measure in module.MEASURES}

DEFAULT = (
    "wup",
    "lin",
    "wordnet_walk",
    "gloss_tfidf",
    "definition_tfidf",
    "ngd_passages",
    "ngd_documents",
    "ppmi_svd",
    "positional",
    "lsa",
    "patterns",
    "aliases",
    "embedding",
    "embedding_defined",
    "embedding_words",
    "embedding_parent",
    "spelling",
    "head_words",
    "acronyms",
)


def choose(names: Sequence[str], resources: Resources) -> tuple[list[Measure], dict[str, str]]:
    """The measures to run, and why each of the others is skipped. One asked for by name never is."""
    groups = {
        "default": (*DEFAULT, "word_vectors") if resources.has("vectors") else DEFAULT,
        "all": tuple(name for name, measure in MEASURES.items() if not measure.remote),
    }
    optional = [name for group in names or ["default"] for name in groups.get(group.lower(), ())]
    required = [name for given in names if given.lower() not in groups for name in _expand(given)]
    chosen, skipped = [], {}
    for name in dict.fromkeys([*optional, *required]):
        missing = next((need for need in MEASURES[name].needs if not resources.has(need)), None)
        if missing is None:
            chosen.append(MEASURES[name])
        elif name in required:
            raise KbuildError(f"the measure {name} has no {missing} to work on; {REMEDIES[missing]}")
        else:
            skipped[name] = f"no {missing}; {REMEDIES[missing]}"
    return chosen, skipped


def _expand(given: str) -> Sequence[str]:
    groups = {name.lower(): members for name, members in SETS.items()} | {name: (name,) for name in MEASURES}
    if given.lower() in groups:
        return groups[given.lower()]
    close = get_close_matches(given.lower(), MEASURES, 3)
    remedy = f"did you mean {' or '.join(close)}?" if close else "`kbuild measures` lists them"
    raise KbuildError(f"unknown measure {given!r}; {remedy}")


def describe_measures() -> pa.Table:
    return pa.Table.from_pylist(
        [
            {
                "measure": name,
                "family": measure.family,
                "default": name in DEFAULT,
                "needs": ", ".join(measure.needs),
                "summary": measure.summary,
                "scale": measure.scale,
            }
            for name, measure in MEASURES.items()
        ]
    )
