"""What the benchmarks share: where the data is, and how a command is timed."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("KBUILD_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
KBUILD = Path(sys.executable).with_name("kbuild")


@dataclass
class Cost:
    seconds: float
    peak_gib: float


def run(*command: object) -> Cost:
    """Run a command quietly, and give its wall time and peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    assert process.stderr is not None
    messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(messages.decode())
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 2**20)


VOCABULARY = DATA / "gold" / "vocabulary-12k.txt"
WIKIPEDIA = DATA / "wikipedia"
DICTIONARIES = [
    word
    for kind in ("wiktionary", "abstracts")
    for word in (f"--{kind}", DATA / "dictionaries" / f"{kind}.jsonl.zst")
]


def compile_kernels(folder: Path) -> None:
    """A first build compiles its loops, once for each installation. That is no part of a cold build."""
    small = (
        "--terms",
        DATA / "gold/thesauri/food.terms.txt",
        "--corpus",
        DATA / "domains/astronomy.jsonl.zst",
    )
    run(KBUILD, "build", folder / "first.duckdb", *small, *DICTIONARIES, "--measures", "default,bda")
