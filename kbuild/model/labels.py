"""What the labels of gold files and thesauri mean as relation types."""

from collections.abc import Sequence

import numpy as np

from kbuild.model.relation_types import INVERSE, TYPES
from kbuild.runtime.arrays import Bools

UNRELATED = "unrelated"
# What the networks tell apart, each with the type that it is one case of. With "_ab", b is that to a.
LABELS = {
    "synonym": "synonym",
    "parent_ab": "hypernym",
    "parent_ba": "hyponym",
    "ancestor_ab": "hypernym",
    "ancestor_ba": "hyponym",
    "sibling": "cohyponym",
    "antonym": "antonym",
    "part_ab": "meronym",
    "part_ba": "holonym",
    "related": "related",
    UNRELATED: UNRELATED,
}
# By position, so -1 is "unrelated".
TYPE_NAMES = np.array([*TYPES, UNRELATED])
# [label, type]
TYPES_OF_LABELS = np.array([*LABELS.values()])[:, None] == TYPE_NAMES

# The type says what the second term is to the first.
_NAMES = {
    "synonym": "syn altlabel hiddenlabel alt uf usedfor use exactmatch",
    "hypernym": "hyper broader isa bt",
    "hyponym": "hypo narrower nt",
    "cohyponym": "coord cohypo sibling",
    "antonym": "ant opposite",
    "meronym": "mero hasa haspart madeof",
    "holonym": "holo partof",
    "related": "rt",
    UNRELATED: "random none",
}
_TYPE_OF = {name: kind for kind, names in _NAMES.items() for name in (kind, *names.split())}


def known_type(label: str) -> str | None:
    """The type that a label such as `broader`, `skos:altLabel` or `PART_OF` names, if it names one."""
    return _TYPE_OF.get("".join(filter(str.isalpha, label.rpartition(":")[2].lower())))


def type_of(label: str) -> str:
    return known_type(label) or "related"


def labels_of(types: Sequence[str], turned: Bools) -> Bools:
    """A row for each type, true at the labels that it leaves open. A `turned` pair has the inverse type."""
    facing = [INVERSE.get(kind, kind) if turn else kind for kind, turn in zip(types, turned, strict=True)]
    return np.array(facing, str)[:, None] == np.array([*LABELS.values()])


def any_of(*names: str) -> Bools:
    """By label: whether it, or its type, is named."""
    return np.array([label in names or kind in names for label, kind in LABELS.items()])
