"""Corpora with one record a document: JSON Lines, CSV and Parquet."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from kbuild.errors import KbuildError
from kbuild.sources.text import Block, read_blocks

SCHEMA = pa.schema([pa.field(name, pa.string(), nullable=False) for name in ("id", "title", "text")])
TEXT_NAMES = ("text", "content", "contents", "body", "abstract", "document", "sentence")


def read_json_lines(path: Path, text_column: str | None, encoding: str) -> Iterator[pa.RecordBatch]:
    count, names = 0, None
    for block in read_blocks(path, encoding):
        if names is None:
            sample = {
                key: value for _, row in islice(_objects(path, block), 20) for key, value in row.items()
            }
            if block.data.isspace():
                continue
            names = _choose_columns(path, list(sample), text_column)
            schema = pa.schema(
                (name, pa.int64() if role != "text" and type(sample[name]) is int else pa.string())
                for role, name in names.items()
            )
        table = _parse_json(path, block, schema, names["text"])
        yield from _documents(path, table, names, count)
        count += len(table)


def _parse_json(path: Path, block: Block, schema: pa.Schema, text_name: str) -> pa.Table:
    try:
        return pyarrow.json.read_json(
            pa.BufferReader(block.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        # Arrow names no line, and refuses valid JSON whose values change type.
        rows = []
        for line, row in _objects(path, block):
            text = row.get(text_name)
            if not isinstance(text, str | None) and not (
                isinstance(text, list) and all(type(p) is str for p in text)
            ):
                raise KbuildError(
                    f"{path}, line {line}: {text_name!r} is not text. See --text-column."
                ) from None
            rows.append({name: _as_text(row.get(name)) for name in schema.names})
        return pa.Table.from_pylist(rows, pa.schema((name, pa.string()) for name in schema.names))


def _as_text(value: Any) -> str | None:
    text = "\n".join(map(str, value)) if isinstance(value, list) else None if value is None else str(value)
    # JSON can spell half of a surrogate pair, which UTF-8 can't hold.
    return text and text.encode(errors="replace").decode()


def _objects(path: Path, block: Block) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in enumerate(block.data.split(b"\n"), block.line):
        if not text.strip():
            continue
        try:
            row = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise KbuildError(
                f"{path}, line {line}: not valid JSON ({cause}). Each line must be one whole object."
            ) from None
        if not isinstance(row, dict):
            raise KbuildError(
                f'{path}, line {line}: not a JSON object. Each line must be like {{"text": "..."}}.'
            )
        yield line, row


def _choose_columns(path: Path, present: Sequence[str], text_column: str | None) -> dict[str, str]:
    """The file's names for text and, where it has them, id and title."""
    names = {name.strip().lower(): name for name in reversed(present)}
    candidates: Iterable[str] = [text_column.strip().lower()] if text_column else TEXT_NAMES
    text = text_column if text_column in present else next((names[n] for n in candidates if n in names), None)
    if text is None:
        raise KbuildError(
            f"{path} has no column {text_column or 'text'!r}. Name one of its columns with --text-column: "
            f"{', '.join(repr(name[:40]) for name in present[:20])}."
        )
    return {"text": text} | {role: names[role] for role in ("id", "title") if names.get(role, text) != text}


def _documents(path: Path, table: pa.Table, names: dict[str, str], before: int) -> list[pa.RecordBatch]:
    """The records that have text. One with no id gets its file's name and its number there."""
    columns = {role: table[name].cast(pa.string()) for role, name in names.items()}
    numbers = pa.array(range(before + 1, before + len(table) + 1), pa.int64()).cast(pa.string())
    ids = pc.binary_join_element_wise(printable(path.name), numbers, ":")
    documents = pa.table(
        [
            pc.coalesce(columns["id"], ids) if "id" in columns else ids,
            columns["title"].fill_null("") if "title" in columns else pa.repeat("", len(table)),
            columns["text"].fill_null(""),
        ],
        schema=SCHEMA,
    )
    has_text = pc.not_equal(documents["text"], "")
    return (documents if pc.all(has_text).as_py() else documents.filter(has_text)).to_batches()


def printable(name: str) -> str:
    """A file's name as UTF-8, which on Linux it need not be."""
    return name.encode(errors="replace").decode()
