"""Commands that look things up."""

from pathlib import Path
from typing import Annotated

import typer

import kbuild
from kbuild.cli.output import EncodingOption, Format, FormatOption, KbArgument, note, print_rows
from kbuild.runtime.errors import KbuildError

app = typer.Typer()

MeasureOption = Annotated[str | None, typer.Option(help="A single measure to use instead of the hybrid.")]


@app.command()
def neighbors(
    kb: KbArgument,
    term: Annotated[str, typer.Argument(help="A term of the vocabulary, or a concept's URI.")],
    measure: MeasureOption = None,
    top: Annotated[int | None, typer.Option(help="How many to show, even past the build's cut.")] = None,
    type: Annotated[str | None, typer.Option(help="Only this type, such as synonym or broader.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """Show a term's neighbours, best first.

    Example: kbuild neighbors my.duckdb salmon --top 5
    """
    with kbuild.open(kb) as base:
        rows = base.neighbor_rows(term, measure, top, type)
        if rows.values and base.is_shared_label(next(iter(rows.values))[0]):
            concepts = "; ".join(f"{concept} ({label})" for concept, label, *_ in base.concepts(term).values)
            note(f"These are the neighbours of a term that labels several concepts: {concepts}.")
    print_rows(rows, format)
    if not rows.values:
        note(f"{term} has no {type or 'neighbour'} here.")


@app.command()
def score(
    kb: KbArgument,
    a: Annotated[str | None, typer.Argument(help="Any term.")] = None,
    b: Annotated[str | None, typer.Argument(help="Another term. The type says what it is to A.")] = None,
    pairs: Annotated[Path | None, typer.Option(help="A file with pairs in its first two columns.")] = None,
    measure: MeasureOption = None,
    encoding: EncodingOption = "utf-8",
    format: FormatOption = Format.table,
) -> None:
    """Score one pair of terms, or a file of pairs.

    Example: kbuild score my.duckdb car automobile
    """
    with kbuild.open(kb) as base:
        if pairs is not None and a is None:
            rows = base.score_pairs(pairs, measure, encoding)
        elif pairs is None and a is not None and b is not None:
            rows = base.score_row(a, b, measure)
        else:
            raise KbuildError("give either two terms or --pairs FILE")
    print_rows(rows, format)


@app.command()
def sql(
    kb: KbArgument,
    query: Annotated[str, typer.Argument(help="DuckDB SQL. It may call kb_score, kb_inputs and kb_combine.")],
    format: FormatOption = Format.table,
) -> None:
    """Run SQL on the knowledge base.

    Example: kbuild sql my.duckdb "SELECT * FROM knn_top('wup', 3) WHERE term_a = 'car'"
    """
    with kbuild.open(kb) as base:
        rows = base.sql_rows(query)
    print_rows(rows, format)


@app.command()
def info(kb: KbArgument, format: FormatOption = Format.table) -> None:
    """Show what the knowledge base holds, and how it was built.

    Example: kbuild info my.duckdb
    """
    with kbuild.open(kb) as base:
        rows = base.info_rows()
    print_rows(rows, format)
