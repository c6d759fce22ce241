"""The command that gets public resources."""

from pathlib import Path
from typing import Annotated

import typer

from kbuild.cli.output import note

app = typer.Typer()

BUILD_OPTIONS = {"simplewiki": "--corpus", "wiktionary": "--wiktionary"}


@app.command()
def fetch(
    resource: Annotated[str, typer.Argument(help="wordnet, embeddings, simplewiki or wiktionary.")],
    source: Annotated[
        str | None,
        typer.Option("--url", "--model", help="Another address for a dump, or another model for embeddings."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file or folder that a dump goes to.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a dump that is there already.")] = False,
) -> None:
    """Get a public resource, unless it is here already, and print its path.

    Example: kbuild fetch wordnet
    """
    from kbuild.cli.progress import RichProgress
    from kbuild.sources import fetch as resources

    with RichProgress() as progress:
        path = resources.fetch(resource, source, output, force, progress)
    print(path)
    if resource in BUILD_OPTIONS:
        note(f"Give this path to `kbuild build` as {BUILD_OPTIONS[resource]}.")
