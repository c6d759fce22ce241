"""What one term can be to another."""

from collections.abc import Sequence

from kbuild.runtime.errors import KbuildError

INVERSE = {
    "synonym": "synonym",
    "hypernym": "hyponym",
    "hyponym": "hypernym",
    "cohyponym": "cohyponym",
    "antonym": "antonym",
    "meronym": "holonym",
    "holonym": "meronym",
    "related": "related",
}
TYPES = tuple(INVERSE)

# From this confidence on, a type is exported by default, and a synonym or hypernym outlives the top-n cut.
CONFIDENT = 0.8

# The learned hybrid's scores follow people's ratings. Below this one, a term is no neighbour by default.
GOOD_NEIGHBOUR = 0.45

# The taxonomist's words for the two directions of a hierarchy, and for another name of a concept.
OTHER_NAMES = {"broader": "hypernym", "narrower": "hyponym", "label": "synonym"}


def relation_type(name: str) -> str:
    """The type that a user's word names."""
    word = name.strip().lower()
    if word not in (*TYPES, *OTHER_NAMES):
        raise KbuildError(f"unknown relation type {name!r}; choose from {', '.join((*TYPES, *OTHER_NAMES))}")
    return OTHER_NAMES.get(word, word)


def relation_types(names: str | Sequence[str]) -> list[str]:
    """From a list, or from names with commas between them."""
    listed = [names] if isinstance(names, str) else names
    return [relation_type(name) for given in listed for name in given.split(",")]
