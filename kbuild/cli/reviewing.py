"""Commands that explain, decide on and compare relations."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kbuild
from kbuild.cli.destination import destination, named
from kbuild.cli.output import EncodingOption, Format, FormatOption, KbArgument, as_json, note, print_rows
from kbuild.model.relation_types import OTHER_NAMES, TYPES
from kbuild.runtime.errors import KbuildError

if TYPE_CHECKING:
    import pyarrow as pa

    from kbuild.store.outcomes import Outcome

app = typer.Typer()

TermA = Annotated[str, typer.Argument(metavar="A", help="A term, or a concept's URI.", show_default=False)]
TermB = Annotated[str, typer.Argument(metavar="B", help="Another one.", show_default=False)]
TypesOption = Annotated[
    list[str] | None, typer.Option("--type", help="Only relations of this type. May be repeated.")
]
TermOption = Annotated[str | None, typer.Option(help="Only this term's relations.")]


@app.command()
def explain(
    kb: KbArgument,
    term_a: TermA,
    term_b: TermB,
    sentences: Annotated[
        int,
        typer.Option(min=0, max=1000, help="Also search the corpus for so many sentences with both terms."),
    ] = 0,
    format: FormatOption = Format.table,
) -> None:
    """Show why two terms score as they do: each measure's share, and the evidence.

    Example: kbuild explain my.duckdb salmon trout
    """
    with kbuild.open(kb) as base:
        explanation = base.explain(term_a, term_b, sentences=sentences)
    if format is Format.table:
        from kbuild.cli.explanation_view import print_explanation

        print_explanation(explanation)
    elif format is Format.json:
        print(as_json(vars(explanation), lambda table: table.to_pylist()))
    else:
        print_rows(explanation.measures, format)


@app.command()
def review(kb: KbArgument, types: TypesOption = None, term: TermOption = None) -> None:
    """Step through the most useful undecided relations, one key a decision. Each is saved at once.

    Example: kbuild review my.duckdb --type synonym
    """
    from kbuild.cli.review_screen import Review

    with kbuild.open(kb) as base:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise KbuildError("review needs a terminal; in a script use accept, reject or import-decisions")
        Review(base, base.undecided(types=types or (), term=term)).run()


@app.command()
def accept(
    kb: KbArgument,
    term_a: TermA,
    term_b: TermB,
    type: Annotated[
        str | None,
        typer.Option(
            help=f"What B is to A: {', '.join((*TYPES, *OTHER_NAMES))}.", show_default="its present type"
        ),
    ] = None,
    definition: Annotated[str | None, typer.Option(help="The definition of a new concept.")] = None,
) -> None:
    """Put a pair in the thesaurus, through every rebuild. A term that it lacks is added.

    Example: kbuild accept my.duckdb salmon fish --type hypernym
    """
    with kbuild.open(kb) as base:
        confirm(base.accept(term_a, term_b, type, definition))


@app.command()
def merge(kb: KbArgument, term_a: TermA, term_b: TermB) -> None:
    """Merge concept A into concept B, which takes its labels and links. A is exported as deprecated.

    Example: kbuild merge my.duckdb aubergine eggplant
    """
    with kbuild.open(kb) as base:
        confirm(base.merge(term_a, term_b))


@app.command()
def reject(kb: KbArgument, term_a: TermA, term_b: TermB) -> None:
    """Keep a pair out of the thesaurus, through every rebuild.

    Example: kbuild reject my.duckdb salmon pink
    """
    with kbuild.open(kb) as base:
        confirm(base.reject(term_a, term_b))


@app.command()
def undecide(kb: KbArgument, term_a: TermA, term_b: TermB) -> None:
    """Withdraw the decision on a pair.

    Example: kbuild undecide my.duckdb salmon pink
    """
    with kbuild.open(kb) as base:
        confirm(base.undecide(term_a, term_b))


def confirm(decision: "Outcome") -> None:
    from kbuild.cli.explanation_view import outcome

    for line in (outcome(decision).plain, *decision.notes):
        note(line)


@app.command()
def decisions(kb: KbArgument, format: FormatOption = Format.table) -> None:
    """List the accepted and rejected pairs.

    Example: kbuild decisions my.duckdb
    """
    with kbuild.open(kb) as base:
        print_rows(base.decisions(), format)


@app.command()
def undecided(
    kb: KbArgument,
    types: TypesOption = None,
    term: TermOption = None,
    top: Annotated[int, typer.Option(min=1, max=2**31, help="How many to list.")] = 20,
    format: FormatOption = Format.table,
) -> None:
    """List the relations that a decision would change something about, the most useful first.

    Example: kbuild undecided my.duckdb --type synonym --top 50
    """
    with kbuild.open(kb) as base:
        print_rows(base.undecided(top, types=types or (), term=term), format)


@app.command("export-decisions")
def export_decisions(
    kb: KbArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The .xlsx or .csv file, or - to print CSV.")
    ],
    undecided: Annotated[
        int, typer.Option(min=0, max=2**31, help="How many undecided relations to add.")
    ] = 200,
    types: TypesOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a spreadsheet of the most useful undecided relations and your decisions, for someone to fill in.

    Example: kbuild export-decisions my.duckdb -o review.xlsx
    """
    with destination(output, ".csv") as path, kbuild.open(kb) as base:
        count = base.export_decisions(path, undecided, types=types or (), overwrite=overwrite)
    note(f"Wrote {count:,} pairs to {named(output)}. Fill in `verdict`, then run `kbuild import-decisions`.")


@app.command("import-decisions")
def import_decisions(
    kb: KbArgument,
    file: Annotated[Path, typer.Argument(help="A spreadsheet with term_a, term_b, verdict and maybe type.")],
    force: Annotated[
        bool, typer.Option("--force", help="Also apply the rows on pairs that were decided otherwise since.")
    ] = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Apply a spreadsheet's verdicts: accepted, rejected or undecided. An empty verdict changes nothing.

    Example: kbuild import-decisions my.duckdb review.xlsx
    """
    with kbuild.open(kb) as base:
        changes = base.import_decisions(file, encoding, force=force)
    for line in (tally(changes, "verdict"), *changes.schema.metadata[b"passed_over"].decode().splitlines()):
        note(line)


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier knowledge base.", show_default=False)],
    new: Annotated[Path, typer.Argument(help="The later one.", show_default=False)],
    types: TypesOption = None,
    score_change: Annotated[
        float | None, typer.Option(min=0, max=1, help="Also list scores that moved by more than this.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the relations that changed from one knowledge base to another.

    Example: kbuild diff march.duckdb april.duckdb --type synonym
    """
    with kbuild.open(old) as base:
        changes = base.diff(new, types=types or (), score_change=score_change)
    if changes.num_rows or format is not Format.table:
        print_rows(changes, format)
    note(tally(changes, "change"))


def tally(changes: "pa.Table", column: str) -> str:
    counts = Counter(changes[column].to_pylist()).most_common()
    return ", ".join(f"{count:,} {kind or 'withdrawn'}" for kind, count in counts) or "No changes."


@app.command()
def report(
    kb: KbArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file, or - for standard output.")],
    sentences: Annotated[
        bool, typer.Option("--sentences", help="Include example sentences from the corpus.")
    ] = False,
) -> None:
    """Write one self-contained web page: terms and their neighbours, coverage and evaluation.

    Example: kbuild report my.duckdb -o report.html
    """
    with destination(output, ".html") as path, kbuild.open(kb) as base:
        base.report(path, sentences=sentences)
    note(f"Wrote {named(output)}.")
