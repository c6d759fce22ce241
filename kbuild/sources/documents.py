"""Finds a corpus's files, and reads each with the reader of its format."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from kbuild.errors import KbuildError
from kbuild.progress import Progress
from kbuild.sources.records import SCHEMA, read_json_lines
from kbuild.sources.text import format_suffix, read_blocks


def find_corpus_files(patterns: Sequence[Path], progress: Progress | None = None) -> list[Path]:
    files: set[Path] = set()
    for pattern in map(Path, patterns):
        matches = [pattern] if pattern.exists() else map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207
        found = [
            p for match in matches for p in (match.rglob("*") if match.is_dir() else [match]) if p.is_file()
        ]
        if not found:
            raise KbuildError(f"No corpus file at {pattern}.")
        files.update(found)
    return sorted(files)


def read_documents(
    path: Path, text_column: str | None = None, encoding: str = "utf-8"
) -> Iterator[pa.RecordBatch]:
    if format_suffix(path) in (".jsonl", ".ndjson", ".json"):
        yield from read_json_lines(path, text_column, encoding)
        return
    for block in read_blocks(path, encoding):
        yield pa.record_batch([[f"{path.name}:{block.line}"], [""], [block.data.decode()]], schema=SCHEMA)
