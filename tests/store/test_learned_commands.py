"""The store's commands on a build that the shipped model combines."""

import shutil

import pytest

import kbuild
from kbuild import KbuildError
from kbuild.sources.wordnet import find_wordnet

GROUPS = [["cat", "dog", "fox", "wolf"], ["car", "bus", "truck", "van"], ["apple", "pear", "plum", "peach"]]
TERMS = [term for group in GROUPS for term in group]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if find_wordnet(None) is None:
        pytest.skip("needs WordNet")
    folder = tmp_path_factory.mktemp("learned")
    (folder / "terms.txt").write_text("\n".join(TERMS))
    options = {"measures": "wup,lin", "method": "learned", "embedding_model": "none", "exhaustive": True}
    kbuild.build(folder / "kb.duckdb", terms=folder / "terms.txt", min_score=0, **options).close()
    return folder / "kb.duckdb"


@pytest.fixture
def kb(built, tmp_path):
    with kbuild.open(shutil.copy(built, tmp_path)) as kb:
        yield kb


def test_combine_comes_back_to_the_builds_scores(kb):
    before = kb.score_pairs([("cat", "dog"), ("cat", "bus"), ("cat", "lion")])
    assert before["type"][0].is_valid and before["type"][2].is_valid
    assert kb.sql("SELECT kb_score('cat', 'lion', 'hybrid')")[0][0].as_py() == before["score"][2].as_py()
    kb.combine("mean")
    assert kb.score("cat", "dog") != before["score"][0].as_py()
    kb.combine("learned")
    after = kb.score_pairs([("cat", "dog"), ("cat", "bus"), ("cat", "lion")])
    assert after["score"].to_pylist() == pytest.approx(before["score"].to_pylist(), abs=1e-3)
    with pytest.raises(KbuildError, match="takes no --measures"):
        kb.combine("learned", "wup")


def test_a_trained_model_is_marked_in_sample_and_can_be_moved(kb, built, tmp_path, write_rows):
    rows = [
        (
            a,
            b,
            ["animals", "vehicles", "fruit"][i // 4] if i // 4 == j // 4 else "random",
            "test" if i % 4 == 0 else "train",
        )
        for i, a in enumerate(TERMS)
        for j, b in enumerate(TERMS[:i])
    ]
    # Only a long file has its own labels learned.
    gold = write_rows("typed.tsv", ("target", "relatum", "relation", "split"), *rows * 8)
    kb.train(gold, save=tmp_path / "model.npz")
    found = {row["metric"]: row for row in kb.evaluate(gold, "hybrid").to_pylist()}
    assert (found["P(50)"]["note"], found["F1"]["note"]) == ("in-sample", None)
    assert kb.evaluate(gold, "hybrid", open=True)["note"][0].as_py() == "in-sample"
    with kbuild.open(shutil.copy(built, tmp_path / "other.duckdb")) as other:
        other.combine(model=tmp_path / "model.npz")
        assert other.sql("FROM relation") == kb.sql("FROM relation")
