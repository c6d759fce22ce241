"""Commands that bring scores in and combine them."""

from pathlib import Path
from typing import Annotated

import typer

import kbuild
from kbuild.api import combining
from kbuild.cli.output import EncodingOption, Format, FormatOption, KbArgument, note, print_rows
from kbuild.store.macros import METHODS

app = typer.Typer()

MeasuresOption = Annotated[
    str | None, typer.Option(help="Measures as a,b,c, or a set such as E15. Default: all.")
]
ScaleOption = Annotated[str | None, typer.Option(help="fixed (the default), or the paper's minmax.")]


@app.command("import-scores")
def import_scores(
    kb: KbArgument,
    file: Annotated[Path, typer.Argument(help="A table of term_a, term_b and score.")],
    measure: Annotated[str, typer.Option(help="The name to store the scores under.")],
    pairs: Annotated[
        list[Path] | None, typer.Option(help="A file of pairs that score 0 unless FILE has them. Repeatable.")
    ] = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Store scores made elsewhere as a measure. It makes KB if there is none.

    Example: kbuild import-scores my.duckdb scores.tsv --measure mine
    """
    combining.import_scores(kb, file, measure, pairs or (), encoding)
    note(f"Stored {file} in {kb} as the measure {measure}.")


@app.command()
def combine(
    kb: KbArgument,
    method: Annotated[
        str | None, typer.Option(help=f"One of learned, {', '.join(METHODS)}. Default: the present one.")
    ] = None,
    measures: MeasuresOption = None,
    scale: ScaleOption = None,
    model: Annotated[Path | None, typer.Option(help="A model from `kbuild train --save`.")] = None,
    top: Annotated[int | None, typer.Option(help="How many neighbours a term keeps.")] = None,
    k_percent: Annotated[
        float | None, typer.Option(help="Keep this percent of a term's pairs instead.")
    ] = None,
    min_score: Annotated[float | None, typer.Option(help="Keep no neighbour below this score.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """Combine stored measures into the hybrid, and choose the neighbours anew.

    Example: kbuild combine my.duckdb --method mean_zscore --measures wup,bda,lsa
    """
    with kbuild.open(kb) as base:
        rows = base.combine(
            method, measures, scale=scale, model=model, top=top, k_percent=k_percent, min_score=min_score
        )
    print_rows(rows, format)
