"""The shipped model on the five vocabularies that nothing was trained or tuned on, through real builds.

Run it from the project's root: python -m benchmarks.vocabularies
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import kbuild
from kbuild.evaluation.metrics import mean_average_precision
from kbuild.runtime.arrays import locate
from training.data import GOLD, Vocabulary
from training.figures import Figures, Relations, broader_figures, means, show, synonym_figures

FEWEST_SYNONYMS = 100
OTHER_LANGUAGES = (("unesco", "fr"), ("unesco", "es"), ("iptc", "de"), ("iptc", "fr"))


def relations_in(kb: kbuild.KnowledgeBase, vocabulary: Vocabulary) -> Relations:
    rows = kb.sql("SELECT term_a, term_b, type, confidence, direct FROM relation")
    a, b = (locate(vocabulary.terms, rows[side].to_pylist()) for side in ("term_a", "term_b"))
    kept = np.minimum(a, b) >= 0
    return Relations(
        a[kept], b[kept], *(rows[name].to_numpy()[kept] for name in ("type", "confidence", "direct"))
    )


def neighbours(vocabulary: Vocabulary, path: Path) -> Figures:
    links = [link[:2] for link in vocabulary.links()]
    with kbuild.build(path, terms=vocabulary.terms) as kb:

        def precision(rows: str) -> float:
            lists = kb.connection.execute(
                f"SELECT term_a, list(term_b ORDER BY score DESC, term_b) FROM {rows} GROUP BY 1"
            )
            return mean_average_precision(dict(lists.fetchall()), links)

        ours, minilm = precision("relation"), precision("knn_top('embedding', 10)")
        return {"MAP@10": ours, "MiniLM": minilm, "ratio": ours / minilm} | broader_figures(
            vocabulary, relations_in(kb, vocabulary)
        )


def synonyms(vocabulary: Vocabulary, path: Path) -> Figures:
    if sum(kind == "synonym" for *_, kind in vocabulary.links()) < FEWEST_SYNONYMS:
        return {}
    with kbuild.build(path, terms=vocabulary.terms) as kb:
        return synonym_figures(vocabulary, relations_in(kb, vocabulary))


def main() -> None:
    files = {path.name.split(".")[0]: path for path in sorted((GOLD / "vocabularies" / "test").iterdir())}
    with TemporaryDirectory() as folder:
        found = []
        for name, file in files.items():
            vocabulary = Vocabulary.read(file)
            found.append(neighbours(vocabulary.preferred(), Path(folder, f"{name}.duckdb")))
            found[-1] |= synonyms(vocabulary, Path(folder, f"{name}-labels.duckdb"))
            show(name, found[-1])
        show("mean", means(found))
        for name, language in OTHER_LANGUAGES:
            vocabulary = Vocabulary.read(files[name], language).preferred()
            show(f"{name} in {language}", neighbours(vocabulary, Path(folder, f"{name}-{language}.duckdb")))


if __name__ == "__main__":
    main()
