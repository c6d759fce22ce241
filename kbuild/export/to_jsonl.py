"""One JSON object a line."""

from kbuild.export.base import Export, Format
from kbuild.export.rows import copy_rows


def write(export: Export) -> str:
    return copy_rows(export, "FORMAT json")


FORMAT = Format(write)
