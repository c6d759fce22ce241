"""The part of a definition that is embedded with its term."""

import pyarrow as pa
import pyarrow.compute as pc

_AFTER_OPENING = r"(?s)([\p{Ll})]{2}\.)\s+\p{Lu}.*|\n.*"


def first_sentences(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, _AFTER_OPENING, r"\1")


def with_description(term: str, description: str | None) -> str:
    return f"{term}: {description}"
