"""Wording that messages share."""

from collections.abc import Sequence

SHOWN_TERMS = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(terms: Sequence[str]) -> str:
    return ", ".join(repr(term[:60]) for term in terms[:SHOWN_TERMS]) + ", ..." * (len(terms) > SHOWN_TERMS)
