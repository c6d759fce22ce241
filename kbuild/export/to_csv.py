"""Comma-separated rows with a header."""

from kbuild.export.base import Export, Format
from kbuild.export.rows import copy_delimited


def write(export: Export, verbatim: bool = False) -> str:
    return copy_delimited(export, ",", verbatim)


FORMAT = Format(write)
