"""Commands that search the corpus and cluster terms."""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

import kbuild
from kbuild.api.mining import FULLY_SCORED_TERMS
from kbuild.cli.output import EncodingOption, Format, FormatOption, KbArgument, note, print_rows
from kbuild.cli.querying import MeasureOption

app = typer.Typer()


@app.command()
def search(
    kb: KbArgument,
    query: Annotated[str, typer.Argument(help="The words to look for.")],
    top: Annotated[int, typer.Option(help="How many documents to show.")] = 10,
    expand: Annotated[bool, typer.Option("--expand", help="Also look for related terms.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """Rank the corpus's documents by TF-IDF cosine, with a snippet of each.

    Example: kbuild search my.duckdb "black holes" --expand
    """
    with kbuild.open(kb) as base:
        found = base.search(query, top, expand)
    if expand:
        added = found.schema.metadata[b"expansions"].decode().replace("\n", ", ")
        note(f"Also looking for: {added}" if added else "The thesaurus adds nothing to this query.")
    print_rows(found, format)
    if not len(found):
        note("No document has these words. Stop words, such as 'the', are not searched for.")


@app.command()
def cluster(
    kb: KbArgument,
    clusters: Annotated[int, typer.Option(help="How many communities to make.", show_default=False)],
    terms: Annotated[Path | None, typer.Option(help="The terms to group, if not all.")] = None,
    measure: MeasureOption = None,
    labels: Annotated[Path | None, typer.Option(help="A file of term and label, to score against.")] = None,
    encoding: EncodingOption = "utf-8",
    format: FormatOption = Format.table,
) -> None:
    """Group terms into communities, and store them in the table `community`.

    Example: kbuild cluster my.duckdb --clusters 5 --labels people.tsv
    """
    with kbuild.open(kb) as base:
        rows = base.cluster(clusters, terms, measure, labels, encoding)
    print_rows(rows, format)
    if len(rows) > FULLY_SCORED_TERMS:
        note(f"With more than {FULLY_SCORED_TERMS:,} terms, only the pairs in scope count.")
    if labels:
        precision, recall, f = (fmean(rows[name].to_pylist()) for name in ("precision", "recall", "f"))
        note(f"B-cubed precision {precision:.3f}, recall {recall:.3f}, F {f:.3f}")
