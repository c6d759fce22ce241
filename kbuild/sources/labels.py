"""Terms with the class of each, to score a clustering against."""

from pathlib import Path

from kbuild.sources.tables import Columns, read_table
from kbuild.sources.terms import COLUMNS as TERM_COLUMNS

COLUMNS = Columns(
    {
        "term": (*TERM_COLUMNS.required["term"], "word", "name"),
        "label": ("class", "category", "group", "cluster", "community", "profession"),
    }
)


def read_labels(path: Path, encoding: str = "utf-8") -> dict[str, str]:
    table = read_table(path, COLUMNS, encoding)
    labels: dict[str, str] = {}
    terms, classes = (table.columns[name].to_pylist() for name in ("term", "label"))
    for row, (term, label) in enumerate(zip(terms, classes, strict=True)):
        if labels.setdefault(term, label) != label:
            raise table.error(row, f"{term!r} is also labelled {labels[term]!r}. Keep one of the two rows.")
    return labels
