"""What `kbuild check` can find."""

from typing import NamedTuple

# The gravest first. An error breaks SKOS's rules or a browser's hierarchy. A suspicion is a model's guess.
_BY_SEVERITY = {
    "error": (
        "cycle", "self-link", "redundant-link", "relation-clash", "mapping-clash", "top-with-parent",
        "dangling-link", "orphan", "missing-label", "empty-label", "preferred-labels", "label-clash",
        "same-preferred-label", "undefined-skos",
    ),
    "warning": (
        "shared-label", "unprintable-label", "only-transitive", "no-top-concepts", "disconnected",
        "mapping-in-scheme", "shared-notation", "no-common-language",
    ),
    "suspicion": ("misplaced", "too-high", "duplicate", "misnamed"),
    "note": ("related-siblings", "one-way-link", "no-language-tag", "untranslated", "undocumented"),
}  # fmt: skip
SEVERITIES = tuple(_BY_SEVERITY)
CHECKS = {name: severity for severity, names in _BY_SEVERITY.items() for name in names}


class Finding(NamedTuple):
    check: str
    concept: str
    message: str
    # The other concept that it is about. For a misplaced concept, that is the likelier parent.
    other: str | None = None
    confidence: float = 1.0
