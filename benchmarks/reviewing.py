"""Times what a reviewer waits for, and the report in Chromium.

    python benchmarks/reviewing.py KB

The commands are set beside Python's start-up with DuckDB and Typer, and the page beside an empty one.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import KBUILD, run
from playwright.sync_api import sync_playwright

import kbuild

KEYS = 10
# The longest wait, in milliseconds, from a keystroke to the finished layout.
SLOWEST_KEYSTROKE = """() => {
    const box = document.getElementById("search");
    return Math.max(...["s", "st", "sta", "star", "e", ""].map((query) => {
        const start = performance.now();
        box.value = query;
        box.dispatchEvent(new Event("input"));
        document.body.offsetHeight;
        return performance.now() - start;
    }));
}"""


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main(folder: Path) -> None:
    path, page, empty = shutil.copy(sys.argv[1], folder), folder / "report.html", folder / "empty.html"
    with kbuild.open(path) as kb:
        pairs = [(row["term_a"], row["term_b"]) for row in kb.undecided(KEYS).to_pylist()]
        key = timed(lambda: [(kb.explain(*pair), kb.accept(*pair), kb.close()) for pair in pairs]) / KEYS
    print(f"review, one key   {key:6.2f} s")
    baseline = run(sys.executable, "-c", "import duckdb, typer").seconds
    commands = {
        "explain": pairs[0],
        "reject": pairs[0],
        "undecided": [],
        "diff": [path],
        "report": ["-o", page],
    }
    for command, arguments in commands.items():
        seconds = run(KBUILD, command, path, *arguments).seconds
        print(f"{command:17} {seconds:6.2f} s {seconds / baseline:5.1f} x start-up")
    empty.write_text("<p>")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        baseline, seconds = timed(lambda: tab.goto(empty.as_uri())), timed(lambda: tab.goto(page.as_uri()))
        print(f"opening the page  {seconds:6.2f} s {seconds / baseline:5.1f} x an empty page")
        print(f"slowest keystroke {tab.evaluate(SLOWEST_KEYSTROKE) / 1000:6.2f} s")
        print(f"{tab.inner_text('#totals')}, {page.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
