"""The commands that place terms, print the hierarchy and check it."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import kbuild
from kbuild.api.taxonomy import names_a_file
from kbuild.cli.output import EncodingOption, Format, FormatOption, KbArgument, note, print_rows, shown
from kbuild.cli.progress import RichProgress
from kbuild.cli.reviewing import tally
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.wording import counted
from kbuild.store.rows import Rows
from kbuild.thesaurus.findings import SEVERITIES

app = typer.Typer()

# Not 1, which says that the check could not be made.
FAULTS_FOUND = 3


class Threshold(StrEnum):
    error = "error"
    warning = "warning"
    suspicion = "suspicion"
    never = "never"


@app.command()
def place(
    kb: KbArgument,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="TERM...", help="Terms to place.", show_default=False)
    ] = None,
    terms: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A list or table of terms, and maybe their definitions."),
    ] = None,
    extract: Annotated[
        bool, typer.Option("--extract", help="Place the corpus's terms that the thesaurus lacks.")
    ] = False,
    action: Annotated[
        str | None, typer.Option("--as", metavar="ACTION", help="Only narrower, or only label.")
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, help="Places to list for a term.", show_default="10; 1 with --extract"),
    ] = None,
    definition: Annotated[str | None, typer.Option(help="The definition of a single TERM.")] = None,
    max_terms: Annotated[int, typer.Option(min=1, help="With --extract: how many terms to list.")] = 100,
    term_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --terms: the column of terms.")
    ] = None,
    encoding: EncodingOption = "utf-8",
    format: FormatOption = Format.table,
) -> None:
    """Rank the concepts that a term goes under, and those that it may be another name of.

    Example: kbuild place my.duckdb "key lime" --top 3
    """
    if sum(map(bool, (words, terms, extract))) != 1:
        raise KbuildError("give terms to place, or --terms FILE, or --extract, and only one of the three")
    for word in filter(names_a_file, words or ()):
        raise KbuildError(f"{word} is a file; to place its terms, give --terms {word}")
    if definition and len(words or ()) != 1:
        raise KbuildError(
            "--definition goes with a single term; for more, give --terms a file with definitions"
        )
    with kbuild.open(kb) as base, RichProgress() as progress:
        if extract:
            rows = base.missing_terms(max_terms, action, top or 1, progress=progress)
        else:
            given = {"term": words, "definition": [definition]} if definition else words or terms
            assert given is not None
            rows = base.place(
                given, action, top or 10, encoding=encoding, term_column=term_column, progress=progress
            )
    print_rows(
        rows.drop_columns(["definition"])
        if format is Format.table and "definition" in rows.column_names
        else rows,
        format,
    )
    if trial := rows.schema.metadata[b"trial"].decode():
        note(trial)


@app.command("import-placements")
def import_placements(
    kb: KbArgument,
    file: Annotated[Path, typer.Argument(help="Rows of `kbuild place`, with a column verdict added.")],
    encoding: EncodingOption = "utf-8",
) -> None:
    """Apply the verdicts on many placements: y creates the concept or label, and n rules the place out.

    Example: kbuild import-placements my.duckdb placements.csv
    """
    with kbuild.open(kb) as base:
        note(tally(base.import_placements(file, encoding), "verdict"))


@app.command()
def tree(
    kb: KbArgument,
    concept: Annotated[
        str | None, typer.Argument(help="A label or URI. By default, all top concepts.", show_default=False)
    ] = None,
    depth: Annotated[int | None, typer.Option(min=0, help="How many levels to go down.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """Print the hierarchy. An unreviewed link has a question mark and its confidence.

    Example: kbuild tree my.duckdb fish --depth 2
    """
    with kbuild.open(kb) as base:
        rows = base.tree(concept, depth)
    if format is Format.table:
        print_outline(rows)
    else:
        print_rows(rows, format)


def print_outline(rows: Rows) -> None:
    lines = list(rows.values)
    for (depth, _, label, parent, confidence, verdict, narrower), following in zip(
        lines, [*lines[1:], (0,)], strict=False
    ):
        doubt = f"  ? {confidence or 0:.2f}" if parent and not verdict else ""
        more = f"  (+{narrower:,})" if narrower and following[0] <= depth else ""
        print(f"{'  ' * depth}{shown(label)}{doubt}{more}")


@app.command()
def check(
    kb: KbArgument,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Only this check, or this severity. May be repeated.",
            show_default="all but notes",
        ),
    ] = None,
    fail_on: Annotated[
        Threshold, typer.Option(help=f"Exit with {FAULTS_FOUND} if a finding is this grave.")
    ] = Threshold.error,
    format: FormatOption = Format.table,
) -> None:
    """List a thesaurus's faults, and the concepts that look misplaced, duplicate or wrongly named.

    Example: kbuild check my.duckdb --fail-on warning
    """
    with kbuild.open(kb) as base, RichProgress() as progress:
        findings = base.check(only or (), progress=progress)
    if format is not Format.table:
        print_rows(findings, format)
    elif findings.num_rows:
        print_rows(findings.select(["severity", "check", "confidence", "concept", "label", "message"]))
    counts = Counter(findings["severity"].to_pylist())
    note(f"Found {', '.join(counted(count, name) for name, count in counts.items()) or 'nothing'}.")
    for line in findings.schema.metadata[b"notes"].decode().splitlines():
        note(line)
    if fail_on is not Threshold.never and not counts.keys().isdisjoint(
        SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    ):
        raise typer.Exit(FAULTS_FOUND)
