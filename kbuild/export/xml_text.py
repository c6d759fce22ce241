"""Users' text inside XML."""

import re

FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser would turn a bare tab or line break in an attribute into a space.
ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {each: f"&#{ord(each)};" for each in "'\t\n\r"}
)
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


def xml_fault(text: str) -> str | None:
    return "XML can't hold a control character" if FORBIDDEN.search(text) else None


def escaped(text: str) -> str:
    """For an element, or an attribute in double quotes."""
    return text.translate(ESCAPES)
