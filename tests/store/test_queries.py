import csv
import io
import json
import subprocess
import sys

import duckdb
import numpy as np
import pytest

import kbuild
from kbuild import KbuildError
from kbuild.store.macros import FUSIONS, METHODS
from kbuild.store.publish import publish


@pytest.fixture
def printed(kbuild_cli):
    def run(*arguments):
        code, out, err = kbuild_cli(*arguments, "--format", "json")
        assert code == 0, err
        return json.loads(out)

    return run


def test_neighbors(kb_path, printed, refused):
    def found(*options):
        return [(row["term_b"], row["score"]) for row in printed("neighbors", kb_path, "CAR", *options)]

    assert found() == [("automobile", (0.875 + 0.625) / 2), ("truck", (0.5 + 0.75) / 2)]
    assert found("--top", 1) == found()[:1]
    assert found("--top", 9) == [*found(), ("Vehicle", (0.625 + 0.25) / 2)]
    assert found("--measure", "texts", "--top", 1) == [("truck", 0.75)]
    assert found("--type", "synonym") == []
    assert "did you mean 'automobile'" in refused("neighbors", kb_path, "automobil")
    assert "it has words, texts, hybrid" in refused("neighbors", kb_path, "car", "--measure", "wup")
    assert "choose from synonym" in refused("neighbors", kb_path, "car", "--type", "syn")
    assert "--top must be" in refused("neighbors", kb_path, "car", "--top", 0)
    assert "does not exist" in refused("neighbors", kb_path.with_name("no.duckdb"), "car")
    assert not kb_path.with_name("no.duckdb").exists()


def test_terms_match_exactly_first_and_stay_text(tmp_path, make_publication):
    terms = ["us", "US", "Sjögren's", "a'); DROP TABLE term; --"]
    publish(tmp_path / "kb", make_publication({"m": np.arange(16).reshape(4, 4) / 16}, terms))
    with kbuild.open(tmp_path / "kb") as kb:
        asked = ["us", "US", "SJO\u0308GREN'S ", terms[3]]
        assert [kb.resolve(term) for term in asked] == terms
        assert kb.score_pairs(zip(asked, asked[::-1], strict=True))["term_a"].to_pylist() == terms
        assert (kb.score("us", terms[3]), kb.score("US", terms[3])) == (3 / 16, 7 / 16)
        assert kb.neighbors(terms[3], top=9).num_rows == 3


def test_score(kb_path, printed, refused, write_rows):
    pairs = write_rows("pairs.tsv", ("truck", "vehicle"), ("car", "banana"), ("truck", "vehicle"))
    assert [row["score"] for row in printed("score", kb_path, "--pairs", pairs)] == [0.5, 0, 0.5]
    assert printed("score", kb_path, "truck", "vehicle", "--measure", "words") == [
        {"term_a": "truck", "term_b": "Vehicle", "score": 0.75, "type": None, "confidence": None}
    ]
    assert "either two terms or --pairs" in refused("score", kb_path, "car")
    assert "--pairs" in refused("score", kb_path, "car", "bicycle")


@pytest.mark.parametrize("format, delimiter", [("csv", ","), ("tsv", "\t")])
def test_delimited_output_reads_back(kb_path, kbuild_cli, format, delimiter):
    _, out, _ = kbuild_cli("sql", kb_path, "SELECT 'a,\"b\"\tc' AS text, NULL AS n", "--format", format)
    assert list(csv.reader(io.StringIO(out), delimiter=delimiter)) == [["text", "n"], ['a,"b"\tc', ""]]


def test_a_table_is_aligned_and_cannot_steer_the_terminal(kb_path, kbuild_cli):
    _, out, _ = kbuild_cli(
        "sql", kb_path, "FROM (VALUES ('日本', 0.5::DOUBLE), (chr(27) || '[2J!', 10)) t(a, b)"
    )
    assert out.splitlines() == ["a           b", "-----  ------", "日本    0.500", " [2J!  10.000"]


def test_sql(kb_path, printed, refused):
    assert printed("sql", kb_path, "SELECT 'nan'::DOUBLE AS x, 1.5 AS y, now() IS NULL AS z") == [
        {"x": None, "y": 1.5, "z": False}
    ]
    assert printed("sql", kb_path, "SELECT now() AS t")[0]["t"].startswith("2")
    printed("sql", kb_path, "CREATE VIEW mine AS SELECT kb_score('CAR', term, 'words') AS s FROM term")
    assert "--pairs" in refused("sql", kb_path, "FROM mine")
    printed("sql", kb_path, "DELETE FROM term WHERE term = 'car'")
    printed(
        "sql", kb_path, "CREATE OR REPLACE VIEW mine AS SELECT kb_score('car', term, 'words') s FROM term"
    )
    assert [row["s"] for row in printed("sql", kb_path, "FROM mine")] == [0.875, 0.5, 0.625, 0]
    assert "syntax error" in refused("sql", kb_path, "SELEC 1")
    assert "is empty" in refused("sql", kb_path, " ")
    assert refused("sql", kb_path, "SELECT kb_score('car', 'truck', 'no')").startswith("kbuild: no measure")


def test_a_query_larger_than_memory_spills_to_disk(kb_path):
    with kbuild.open(kb_path) as kb:
        kb.sql("SET memory_limit = '10MB'; SET threads = 1; CREATE TEMP TABLE big AS FROM range(3000000)")
        assert kb.sql("FROM duckdb_temporary_files()").num_rows > 0
    assert [path.name for path in kb_path.parent.iterdir()] == [kb_path.name]


def test_udfs_outlive_other_openings_of_the_file(kb_path):
    query = "SELECT kb_score('car', 'truck', 'texts'), kb_score(NULL, 'truck', 'texts')"
    with duckdb.connect(kb_path, read_only=True), kbuild.open(kb_path) as second:
        with kbuild.open(kb_path) as first:
            assert first.connection.execute(query).fetchall() == [(0.75, None)]
        assert second.connection.execute(query).fetchall() == [(0.75, None)]
        second.close()
        assert second.connection.execute(query).fetchall() == [(0.75, None)]


def test_info(kb_path, printed):
    facts = {(row["section"], row["name"]): row["value"] for row in printed("info", kb_path)}
    assert (facts["rows", "pair"], facts["recipe", "method"]) == ("20", "mean")
    assert facts["measure", "texts"] == "knows 80.0% of terms"
    with kbuild.open(kb_path) as kb:
        assert kb.info().num_rows == len(facts)


@pytest.mark.parametrize(
    "command", [["neighbors", "car"], ["score", "car", "truck"], ["sql", "FROM term"], ["info"]]
)
def test_queries_load_no_heavy_library(kb_path, command):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import kbuild.cli as c; c.main()"
    )
    arguments = [sys.executable, "-c", script, command[0], kb_path, *command[1:]]
    loaded = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pyarrow", "rich", "sqlalchemy", "numba", "nltk", "sklearn"} & set(loaded)


def test_import_scores(tmp_path, kbuild_cli, printed, refused, write_rows):
    path = tmp_path / "new.duckdb"
    scores = write_rows("s.tsv", ("a", "b", 1), ("b", "A", 2), ("a", "c", -3), ("b", "c", 8))
    assert kbuild_cli("import-scores", path, scores, "--measure", "m")[0] == 0
    stored = printed("sql", path, "SELECT term_a || term_b AS pair, score FROM similarity ORDER BY ALL")
    assert {row["pair"]: row["score"] for row in stored} == {"ab": 2 / 8, "ba": 2 / 8, "bc": 1, "cb": 1}
    assert [row["term_b"] for row in printed("neighbors", path, "b")] == ["c", "a"]
    assert printed("score", path, "c", "a")[0]["score"] == 0
    assert "import-scores --pairs" in refused("score", path, "a", "d")
    printed("combine", path, "--method", "mean")
    others = write_rows("pairs.tsv", ("a", "d"))
    kbuild_cli(
        "import-scores", path, write_rows("s.tsv", ("a", "c", 0.5)), "--measure", "m", "--pairs", others
    )
    assert [(row["term_b"], row["score"]) for row in printed("neighbors", path, "a")] == [("c", 0.5)]
    assert printed("score", path, "a", "d")[0]["score"] == 0


def test_bad_imports_leave_the_file_alone(kb_path, refused, write_rows):
    before, scores = kb_path.read_bytes(), write_rows("s.tsv", ("a", "b", 1))
    for name, message in [("words", "the build has"), ("hybrid", "cannot name"), ("a,b", "cannot name")]:
        assert message in refused("import-scores", kb_path, scores, "--measure", name)
    for file in (write_rows("empty.tsv"), kb_path.with_name("missing.tsv")):
        assert file.name in refused("import-scores", kb_path, file, "--measure", "m")
    assert kb_path.read_bytes() == before


def test_a_pair_that_only_an_import_scored_is_not_a_zero_for_built_measures(kb_path, write_rows):
    with kbuild.open(kb_path) as kb:
        kb.import_scores(write_rows("s.tsv", ("car", "bus", 1), ("car", "truck", 0.25)), "mine")
        kb.combine("mean", "words,mine")
        assert kb.score("car", "truck") == (0.5 + 0.25) / 2
        assert "bus" not in kb.neighbors("car", top=9)["term_b"].to_pylist()
        for measure in ("words", "hybrid"):
            with pytest.raises(KbuildError, match="out of the scope"):
                kb.score("car", "bus", measure)


def test_combine(kb_path, printed, refused):
    def found():
        return [(row["term_b"], row["score"]) for row in printed("neighbors", kb_path, "car")]

    printed("combine", kb_path, "--method", "max", "--top", 3)
    assert found() == [("automobile", 0.875), ("truck", 0.75), ("Vehicle", 0.625)]
    printed("combine", kb_path, "--min-score", 0.75)
    assert found() == [("automobile", 0.875), ("truck", 0.75)]
    printed("combine", kb_path, "--measures", "texts", "--k-percent", 25)
    assert found() == [("truck", 0.75)]
    for options, message in [
        (["--method", "avg"], "mean, mean_nnz, mean_zscore"),
        (["--method", "mean", "--measures", "E5"], "no measure 'res'"),
        (["--method", "logit"], "kbuild train"),
        (["--top", 1, "--k-percent", 5], "not both"),
        (["--scale", "log"], "unknown scale"),
    ]:
        assert message in refused("combine", kb_path, *options)
    assert found() == [("truck", 0.75)]


def test_a_users_combination_feeds_the_same_knn(kb_path):
    with kbuild.open(kb_path) as kb:
        kb.register_combination(
            "gap", lambda scores: np.maximum(scores[:, 0] - scores[:, 1], 0), "texts,words"
        )
        kb.combine("gap")
        assert kb.neighbors("car")["term_b"].to_pylist() == ["truck"]
        assert kb.sql("SELECT kb_combine('gap', [0.75, 0.25])")[0].to_pylist() == [0.5]
        kb.register_combination("wild", lambda scores: scores.sum(axis=1))
        with pytest.raises(KbuildError, match="from 0 to 1"):
            kb.combine("wild")
        with pytest.raises(KbuildError, match="no model named"):
            kb.sql("SELECT kb_combine('other', [1])")
        assert kb.score("car", "truck") == 0.25


def test_a_pair_scores_the_same_in_scope_and_on_demand(tmp_path, write_rows):
    text = write_rows(
        "corpus.txt", *[("The red cat chased a red dog. A fox chased the dog and the hen.",)] * 5
    )
    pairs = [("cat", "dog"), ("dog", "fox"), ("fox", "hen"), ("cat", "hen")]
    options = {"corpus": text, "measures": "ngd_sentences,bda", "method": "mean", "embedding_model": "none"}
    with kbuild.build(tmp_path / "kb", pairs=write_rows("pairs.tsv", *pairs), **options) as kb:
        kb.sql("INSERT INTO logit_weight VALUES ('bda', 2), ('ngd_sentences', 1), ('(intercept)', -1)")
        stored = {}
        for method in METHODS:
            kb.combine(method)
            stored[method] = kb.score("dog", "fox")
        kb.sql("DELETE FROM pair WHERE term_a = 'dog'; DELETE FROM similarity WHERE term_a = 'dog'")
        for method in METHODS:
            kb.combine(method)
            if method in FUSIONS:
                with pytest.raises(KbuildError, match="ranks only pairs in scope"):
                    kb.score("dog", "fox")
            else:
                assert 0 < kb.score("dog", "fox") == pytest.approx(stored[method])
