import numpy as np
import pyarrow as pa
import pytest

from kbuild.store.publish import MeasureRow, PairBlock, Publication, publish
from kbuild.store.recipe import Recipe

TERMS = ["car", "automobile", "truck", "Vehicle", "banana"]
#                 car  auto truck vehicle banana
WORDS = np.array([[1, 0.875, 0.5, 0.625, 0], [0, 1, 0.375, 0.5, 0], [0, 0, 1, 0.75, 0.125], [0] * 5, [0] * 5])
TEXTS = np.array([[1, 0.625, 0.75, 0.25, 0], [0, 1, 0.5, 0, 0], [0, 0, 1, 0.25, 0], [0] * 5, [0] * 5])


def publication(matrices=None, terms=TERMS, recipe=None, scope=None, **block):
    """A build of the upper triangles of some matrices, by default over all pairs of different terms."""
    matrices = {"words": WORDS, "texts": TEXTS} if matrices is None else matrices
    matrices = {name: np.triu(m) + np.triu(m, 1).T for name, m in matrices.items()}
    a, b = np.nonzero(~np.eye(len(terms), dtype=bool) if scope is None else scope)
    scores = {name: matrix[a, b].astype(np.float32) for name, matrix in matrices.items()}
    singles = {name: matrix for name, matrix in matrices.items() if name != "hybrid"}
    return Publication(
        pa.table({"term": terms}),
        [
            MeasureRow(name, "test", coverage=m.any(axis=1).mean(), mean=m.mean(), deviation=m.std())
            for name, m in singles.items()
        ],
        {name: matrix.any(axis=1) for name, matrix in singles.items()},
        [PairBlock(a, b, scores, **{name: values[a, b] for name, values in block.items()})],
        build={"versions": {"kbuild": "0"}},
        recipe=recipe or Recipe("mean", top=2),
    )


@pytest.fixture(scope="session")
def make_publication():
    return publication


@pytest.fixture
def kb_path(tmp_path):
    path = tmp_path / "cars.duckdb"
    publish(path, publication())
    return path


@pytest.fixture
def write_rows(tmp_path):
    def write(name, *rows):
        path = tmp_path / name
        path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
        return path

    return write


@pytest.fixture
def refused(kbuild_cli):
    """Run a command that must fail with one line, and give that line."""

    def run(*arguments):
        code, out, err = kbuild_cli(*arguments)
        assert (code, out, err.count("\n")) == (1, "", 1), err
        return err

    return run
