"""How long the query commands take, beside the import of the libraries that they cannot do without.

python benchmarks/startup.py [KB TERM]
"""

import sys
import tempfile
from pathlib import Path

from common import KBUILD, run

import kbuild

REPEATS = 7


def small_knowledge_base(folder: Path) -> tuple[Path, str]:
    scores = folder / "scores.tsv"
    scores.write_text("".join(f"t{a}\tt{b}\t{a * b % 97}\n" for a in range(300) for b in range(a)))
    run(KBUILD, "import-scores", folder / "kb.duckdb", scores, "--measure", "made_up")
    run(KBUILD, "combine", folder / "kb.duckdb", "--method", "mean")
    return folder / "kb.duckdb", "t7"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, term = sys.argv[1:] or small_knowledge_base(Path(folder))
        with kbuild.open(path) as kb:
            neighbour = kb.neighbors(term, top=1)["term_b"][0].as_py()
        commands = {
            "import duckdb, typer": (sys.executable, "-c", "import duckdb, typer"),
            "neighbors (target: 2)": (KBUILD, "neighbors", path, term),
            "neighbors --top 20": (KBUILD, "neighbors", path, term, "--top", 20),
            "score": (KBUILD, "score", path, term, neighbour),
            "sql": (KBUILD, "sql", path, "SELECT count(*) FROM relation"),
            "info": (KBUILD, "info", path),
        }
        # The commands take turns, so that a busy moment does not fall on one of them alone.
        rounds = [[run(*command).seconds for command in commands.values()] for _ in range(REPEATS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(commands, best, strict=True):
        print(f"{name:24} {seconds * 1000:5.0f} ms  {seconds / best[0]:.2f}x")


if __name__ == "__main__":
    main()
