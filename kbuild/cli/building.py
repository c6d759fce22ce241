"""The commands `build` and `measures`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import kbuild
from kbuild.cli.output import Format, FormatOption, KbArgument, note, print_rows
from kbuild.cli.progress import RichProgress
from kbuild.runtime.errors import KbuildError

app = typer.Typer()

MISSING_TERMS_SHOWN = 10


def _option(panel: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


@app.command()
def build(
    kb: KbArgument,
    terms: Annotated[list[Path] | None, _option("Inputs", "A list, table or thesaurus.", "FILE")] = None,
    corpus: Annotated[list[Path] | None, _option("Inputs", "A file, folder or glob of text.")] = None,
    pairs: Annotated[list[Path] | None, _option("Inputs", "Score this file's pairs too.", "FILE")] = None,
    extract: Annotated[bool | None, _option("Inputs", "Add the corpus's own terms to those given.")] = None,
    wiktionary: Annotated[Path | None, _option("Inputs", "A kaikki.org Wiktionary extract.")] = None,
    abstracts: Annotated[Path | None, _option("Inputs", "Wikipedia abstracts by title.")] = None,
    vectors: Annotated[Path | None, _option("Inputs", "word2vec or GloVe vectors, as text.")] = None,
    project: Annotated[Path | None, _option("Inputs", "A TOML file of these options.", "FILE")] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start from the default options.", rich_help_panel="Inputs")
    ] = False,
    term_column: Annotated[
        list[str] | None, _option("Inputs", "The column of terms, by name or number.", "NAME")
    ] = None,
    text_column: Annotated[
        list[str] | None, _option("Inputs", "A column of the corpus's text.", "NAME")
    ] = None,
    encoding: Annotated[str | None, _option("Inputs", "The files' encoding, if not UTF-8.", "NAME")] = None,
    max_terms: Annotated[int | None, _option("Inputs", "Terms to find in the corpus (5000).", "N")] = None,
    measures: Annotated[str | None, _option("Measures", "Names, sets, default or all.", "A,B,C")] = None,
    exhaustive: Annotated[bool | None, _option("Measures", "Score all pairs, not only candidates.")] = None,
    wordnet: Annotated[Path | None, _option("Measures", "Where WordNet 3.0 is.")] = None,
    embedding_model: Annotated[
        str | None, _option("Measures", "A hub model, folder or none.", "NAME")
    ] = None,
    parser_model: Annotated[str | None, _option("Measures", "A spaCy model, for sda.", "NAME")] = None,
    mediawiki: Annotated[str | None, _option("Measures", "A wiki's api.php, for counts.", "URL")] = None,
    opensearch: Annotated[str | None, _option("Measures", "An OpenSearch index, for counts.", "URL")] = None,
    request_budget: Annotated[int | None, _option("Measures", "Requests allowed (10000).", "N")] = None,
    method: Annotated[str | None, _option("Relations", "How to combine the measures.", "NAME")] = None,
    top: Annotated[int | None, _option("Relations", "Neighbours to keep a term (10).", "N")] = None,
    k_percent: Annotated[float | None, _option("Relations", "Keep this share of them instead.", "K")] = None,
    min_score: Annotated[float | None, _option("Relations", "Keep none that scores less.", "S")] = None,
    top_concept: Annotated[
        list[str] | None, _option("Relations", "A term for the top of the draft hierarchy.", "TERM")
    ] = None,
    cache: Annotated[Path | None, _option("Machine", "The cache folder.", "DIR")] = None,
    jobs: Annotated[int | None, _option("Machine", "Threads to use (all cores).", "N")] = None,
    scheduler: Annotated[str | None, _option("Machine", "A Dask scheduler to work on.", "ADDRESS")] = None,
) -> None:
    """Build a knowledge base. A rebuild changes only the options that you name.

    Example: kbuild build my.duckdb --terms terms.txt --corpus docs/
    """
    options = dict(locals())
    with RichProgress() as progress:
        built = kbuild.build(options.pop("kb"), progress=progress, **options)
    with built:
        _summarize(built)
        if extract:
            _show_missing_terms(built)


def _show_missing_terms(kb: kbuild.KnowledgeBase) -> None:
    try:
        missing = kb.missing_terms(MISSING_TERMS_SHOWN).to_pylist()
    except KbuildError:
        return  # There is no thesaurus, no embedding model, or nothing that it lacks.
    note(
        "The thesaurus lacks these terms of the corpus. `kbuild place KB --extract` lists more, with reasons."
    )
    for row in missing:
        place = "under" if row["action"] == "narrower" else "a label of"
        note(f"  {row['term']}: {place} {row['label']} ({row['confidence']:.2f})")


def _summarize(kb: kbuild.KnowledgeBase) -> None:
    facts = list(kb.info_rows().values)
    for section, name, value in facts:
        if section == "measure":
            note(f"  {name:<20}{value}")
    rows = {name: int(value) for section, name, value in facts if section == "rows"}
    note(
        f"{kb.path}: {rows['term']:,} terms, {rows['pair']:,} pairs in scope, {rows['relation']:,} relations"
    )


@app.command()
def measures(format: FormatOption = Format.table) -> None:
    """List the similarity measures, and what each needs.

    Example: kbuild measures --format tsv
    """
    from kbuild.measures.registry import describe_measures

    print_rows(describe_measures(), format)
