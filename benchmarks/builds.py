"""Cold builds of 12,000 terms on Wikipedia beside training word2vec, and rebuilds beside a cold build."""

import json
import tempfile
from pathlib import Path

import word2vec
from common import DATA, DICTIONARIES, KBUILD, VOCABULARY, WIKIPEDIA, Cost, compile_kernels, run

from kbuild.sources.documents import read_documents

ADDED_DOCUMENTS = 1400


def add_documents(folder: Path) -> Path:
    """1% more documents than Wikipedia has, and at least 1% more words."""
    documents = (
        row for batch in read_documents(DATA / "domains" / "health.jsonl.zst") for row in batch.to_pylist()
    )
    path = folder / "added.jsonl"
    path.write_text(
        "".join(json.dumps(row) + "\n" for row, _ in zip(documents, range(ADDED_DOCUMENTS), strict=False))
    )
    return path


def add_terms(folder: Path) -> Path:
    listed = VOCABULARY.read_text().splitlines()
    food = (DATA / "gold" / "thesauri" / "food.terms.txt").read_text().splitlines()
    path = folder / "terms.txt"
    path.write_text("\n".join([*listed, *sorted(set(food) - set(listed))[::10][:100]]))
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compile_kernels(folder)

        def build(kb: str, *options: object, terms: Path = VOCABULARY) -> Cost:
            inputs = ("--terms", terms, "--corpus", WIKIPEDIA, "--cache", folder / kb)
            return run(KBUILD, "build", folder / f"{kb}.duckdb", *inputs, *options)

        bda, default = build("bda", "--measures", "bda"), build("default", *DICTIONARIES)
        terms = add_terms(folder)
        rebuilds = {
            "unchanged (target: 5%)": build("default", *DICTIONARIES),
            "100 more terms (target: 40%)": build("default", *DICTIONARIES, terms=terms),
            "1% more documents (target: 40%)": build(
                "default", *DICTIONARIES, "--corpus", add_documents(folder), terms=terms
            ),
        }
        vectors, seconds = word2vec.train(folder)
    print(f"word2vec: {seconds:.0f} s")
    for label, cost in (("bda (target: 8x)", bda), ("default (target: 2x)", default)):
        print(f"{label}: {cost.seconds:.1f} s, {seconds / cost.seconds:.1f}x faster, {cost.peak_gib:.1f} GiB")
    for label, cost in rebuilds.items():
        print(f"{label}: {cost.seconds:.1f} s, {cost.seconds / default.seconds:.0%} of the cold build")
    word2vec.print_quality(vectors)


if __name__ == "__main__":
    main()
