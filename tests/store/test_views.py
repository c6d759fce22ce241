"""Each view and macro, in plain DuckDB, against a few lines of NumPy."""

import subprocess
import sys

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit
from scipy.stats import rankdata

from kbuild.store.macros import METHODS
from kbuild.store.publish import publish

SIZE = 9
TERMS = [f"t{n}" for n in range(SIZE)]
NAMES = ["x", "y", "z", "w"]
WEIGHTS, INTERCEPT = np.array([2.0, -1.0, 0.5, 3.0]), -1.5
# Few values, so that ties and missing scores are common.
VALUES = st.sampled_from([[0, 0, 0.125, 0.25, 0.5, 1], [0.25, 0.5, 0.75]]).map(st.sampled_from)
SCORES = VALUES.flatmap(lambda values: arrays(float, (4, SIZE, SIZE), elements=values, fill=st.nothing()))
SCOPES = arrays(bool, (SIZE, SIZE)).map(lambda out: ~(out & out.T) & ~np.eye(SIZE, dtype=bool))


def mirrored(scores):
    return np.triu(scores) + np.triu(scores, 1).swapaxes(-1, -2)


def expected(method, s, z):
    """`s` and `z` are one term's scores and z-scores, a row a measure."""
    n, ranks = s.shape[1], rankdata(-s, axis=1)
    return {
        "mean": s.mean(axis=0),
        "mean_nnz": s.sum(axis=0) / np.maximum((s > 0).sum(axis=0), 1),
        "mean_zscore": expit(z.mean(axis=0)),
        "median": np.median(s, axis=0),
        "max": s.max(axis=0),
        "rank_fusion": (n + 1 - ranks.mean(axis=0)) / n,
        "relation_fusion": ((ranks <= (20 * n + 50) // 100) & (s > 0)).mean(axis=0),
        "logit": expit(INTERCEPT + WEIGHTS[: len(s)] @ s),
    }[method]


@pytest.fixture(scope="module")
def stored(tmp_path_factory, make_publication):
    path = tmp_path_factory.mktemp("views") / "kb.duckdb"

    def store(scores, scope):
        publish(path, make_publication(dict(zip(NAMES, scores, strict=True)), TERMS, scope=scope))
        con = duckdb.connect(path)
        con.execute("DELETE FROM logit_weight")
        rows = [*zip(NAMES, WEIGHTS.tolist(), strict=True), ("(intercept)", INTERCEPT)]
        con.executemany("INSERT INTO logit_weight VALUES (?, ?)", rows)
        return con

    return store


@settings(max_examples=8)
@given(SCORES, SCOPES.filter(np.any))
def test_combinations_equal_numpy(stored, scores, scope):
    full = mirrored(scores)
    mean, deviation = (f(full, axis=(1, 2), keepdims=True) for f in (np.mean, np.std))
    z = np.divide(full - mean, deviation, out=np.zeros_like(full), where=deviation > 0)
    low, high = (f(full[:, scope], axis=1)[:, None, None] for f in (np.min, np.max))
    minmax = np.divide(full - low, high - low, out=full.copy(), where=high > low)
    with stored(scores, scope) as con:
        for method in METHODS:
            for source, s in [
                (f"combined_{method}", full),
                (f"combine_{method}(['x', 'y', 'z', 'x'], scale := 'minmax')", minmax[:3]),
            ]:
                rows = [
                    expected(method, s[:, a, scope[a]], z[: len(s), a, scope[a]])
                    for a in np.flatnonzero(scope.any(axis=1))
                ]
                found = con.execute(f"SELECT score FROM {source} ORDER BY term_a, term_b").fetchnumpy()
                np.testing.assert_allclose(found["score"], np.concatenate(rows), atol=1e-6, err_msg=source)


@settings(max_examples=8)
@given(SCORES, SCOPES, st.integers(1, 5), st.integers(1, 100))
def test_knn_equals_numpy(stored, scores, scope, n, k):
    top, percent = [], []
    for a, row in enumerate(mirrored(scores[0])):
        others = np.flatnonzero(scope[a])
        mean_ranks = dict(zip(others, rankdata(-row[others]), strict=True))
        for rank, b in enumerate(sorted(others[row[others] > 0], key=lambda b: -row[b]), 1):
            found = [(TERMS[a], TERMS[b], row[b], rank)]
            top += found * (rank <= n)
            percent += found * int(mean_ranks[b] <= (k * len(others) + 50) // 100)
    with stored(scores, scope | np.eye(SIZE, dtype=bool)) as con:
        assert con.execute(f"FROM knn_top('x', {n}) ORDER BY term_a, rank").fetchall() == top
        assert con.execute(f"FROM knn_percent('x', {k}) ORDER BY term_a, rank").fetchall() == percent


def test_views_need_none_of_our_code(kb_path):
    script = """
import duckdb, sys
con = duckdb.connect(sys.argv[1], read_only=True)
for (view,) in con.execute("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall():
    print(view, len(con.execute(f"FROM {view}").fetchall()))
"""
    out = subprocess.run([sys.executable, "-c", script, kb_path], capture_output=True, text=True, check=True)
    counts = dict(line.split() for line in out.stdout.splitlines())
    assert [counts[f"combined_{method}"] for method in METHODS] == ["20"] * 7 + ["0"]


def test_a_misspelt_measure_or_scale_is_an_error(kb_path):
    with duckdb.connect(kb_path, read_only=True) as con:
        for method in set(METHODS) - {"logit"}:
            with pytest.raises(duckdb.Error, match="no measure named wrods"):
                con.execute(f"FROM combine_{method}(['texts', 'wrods'])").fetchall()
        with pytest.raises(duckdb.Error, match="fixed or minmax"):
            con.execute("FROM combine_mean(['texts'], scale := 'min-max')").fetchall()
