"""Times the commands and their API calls on a knowledge base, and leaves it as it was.

python benchmarks/commands.py KB
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import KBUILD, run

import kbuild
from kbuild import KnowledgeBase

Case = tuple[tuple[object, ...], Callable[[KnowledgeBase], object]]


def cases(path: Path, folder: Path) -> dict[str, Case]:
    with kbuild.open(path) as kb:
        sample = kb.connection.execute(
            "SELECT term_a, term_b, score FROM relation ORDER BY hash(term_a) LIMIT 300"
        ).fetchall()
    (a, b, _), gold, terms, out = sample[0], folder / "gold.tsv", folder / "terms.txt", folder / "out"
    gold.write_text("".join(f"{x}\t{y}\t{score:.1f}\n" for x, y, score in sample))
    terms.write_text("\n".join({term for row in sample[:50] for term in row[:2]}))
    query = "SELECT type, count(*) FROM relation GROUP BY type"
    return {
        "neighbors": (("neighbors", a), lambda kb: kb.neighbors(a)),
        "score": (("score", a, b), lambda kb: kb.score(a, b)),
        "score --pairs": (("score", "--pairs", gold), lambda kb: kb.score_pairs(gold)),
        "score, new term": (("score", a, "quiddity test"), lambda kb: kb.score(a, "trial of quiddity")),
        "explain": (("explain", a, b), lambda kb: kb.explain(a, b)),
        "sql": (("sql", query), lambda kb: kb.sql(query)),
        "info": (("info",), lambda kb: kb.info()),
        "undecided": (("undecided",), lambda kb: kb.undecided()),
        "accept": (("accept", a, b), lambda kb: kb.accept(a, b)),
        "diff": (("diff", path), lambda kb: kb.diff(path)),
        "search": (("search", a, "--expand"), lambda kb: kb.search(a, expand=True)),
        "cluster": (
            ("cluster", "--clusters", 2, "--terms", terms, "--measure", "spelling"),
            lambda kb: kb.cluster(2, terms, "spelling"),
        ),
        "export --to solr": (("export", "--to", "solr", "-o", out), lambda kb: kb.export(out, "solr")),
        "export --to skos": (
            ("export", "--to", "skos", "-o", f"{out}.ttl"),
            lambda kb: kb.export(f"{out}.ttl", "skos"),
        ),
        "report": (("report", "-o", f"{out}.html"), lambda kb: kb.report(f"{out}.html")),
        "evaluate": (("evaluate", gold), lambda kb: kb.evaluate(gold)),
        "select": (("select", gold, "--strategy", "stepwise"), lambda kb: kb.select(gold, "stepwise")),
        "combine --top": (("combine", "--top", 5), lambda kb: kb.combine(top=10)),
        "train": (("train", gold), lambda kb: kb.train(gold)),
        "combine --method": (("combine", "--method", "mean"), lambda kb: kb.combine("max")),
    }


def main(original: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        path = Path(shutil.copy(original, Path(name) / "copy.duckdb"))
        print(f"{'seconds':20} command      API")
        for label, ((command, *arguments), call) in cases(original, Path(name)).items():
            cost = run(KBUILD, command, path, *arguments)
            with kbuild.open(path) as kb:
                start = time.perf_counter()
                call(kb)
                print(f"{label:20} {cost.seconds:7.2f} {time.perf_counter() - start:8.2f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
