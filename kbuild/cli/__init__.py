"""The `kbuild` command. Each module holds a group of commands that parse, call the API and print."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import duckdb
import typer

from kbuild.cli.output import note
from kbuild.runtime.errors import KbuildError
from kbuild.store.connections import first_line

# The commonest commands come first, since a command loads only the groups up to its own.
GROUPS = (
    "querying",
    "building",
    "reviewing",
    "taxonomy",
    "exporting",
    "combining",
    "evaluating",
    "training",
    "mining",
    "fetching",
    "caching",
)


def make_app(command: str | None = None) -> typer.Typer:
    """The application with all commands, or with just the group that has `command`."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(describe)
    groups = []
    for name in GROUPS:
        group = import_module(f"kbuild.cli.{name}").app
        if command in {info.name or info.callback.__name__ for info in group.registered_commands}:
            groups = [group]
            break
        groups.append(group)
    for group in groups:
        app.add_typer(group)
    return app


def describe() -> None:
    """Build a thesaurus from terms and text, in one DuckDB file.

    Example: kbuild build my.duckdb --terms terms.txt --corpus docs/
    """


def main(argv: Sequence[str] | None = None) -> NoReturn:
    arguments = list(sys.argv[1:] if argv is None else argv)
    # A last search for garbage would only delay the exit.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe or a file would get the system's code page on Windows, which lacks most letters.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        make_app(arguments[0] if arguments else None)(arguments, prog_name="kbuild")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    except duckdb.PermissionException as error:
        fail(f"a view or macro reaches outside the file, which only `kbuild sql` may ({first_line(error)})")
    except (KbuildError, duckdb.Error) as error:
        fail(first_line(error))
    except MemoryError:
        fail("out of memory; use fewer terms, measures or --jobs")
    except RuntimeError as error:
        # This is how DuckDB reports Ctrl-C.
        if str(error) != "Query interrupted":
            raise
        sys.exit(130)
    sys.exit(0)


def fail(message: str) -> NoReturn:
    note(f"kbuild: {message}")
    sys.exit(1)
