"""How long a cold build takes to stop after Ctrl-C, at seeded moments. The target is two seconds.

python benchmarks/interrupt.py [TERMS CORPUS]
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import DATA, KBUILD, run

MOMENTS = 5


def build(folder: Path, name: str) -> list[object]:
    defaults = (DATA / "gold/thesauri/food.terms.txt", DATA / "domains/health.jsonl.zst")
    terms, corpus = sys.argv[1:] or defaults
    return [
        KBUILD,
        "build",
        folder / f"{name}.duckdb",
        "--terms",
        terms,
        "--corpus",
        corpus,
        "--cache",
        folder / name,
    ]


def stopping_time(command: list[object], moment: float) -> str:
    process = subprocess.Popen(
        list(map(str, command)),
        stderr=subprocess.PIPE,
        # A shell's background jobs ignore Ctrl-C, and their children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    time.sleep(moment)
    if process.poll() is not None:
        return "had ended"
    start = time.perf_counter()
    process.send_signal(signal.SIGINT)
    messages = process.communicate()[1]
    fault = " with a traceback" if b"Traceback" in messages else ""
    return f"stopped after {time.perf_counter() - start:.2f} s, exit code {process.returncode}{fault}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        whole = run(*build(Path(scratch), "whole")).seconds
        print(f"The whole build takes {whole:.1f} s.")
        chance = random.Random(0)
        for part in range(MOMENTS):
            moment = whole * (part + chance.random()) / MOMENTS
            print(f"Ctrl-C at {moment:5.1f} s: {stopping_time(build(Path(scratch), str(part)), moment)}")
