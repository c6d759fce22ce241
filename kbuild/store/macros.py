"""The views and macros in `sql/`, which every knowledge base carries."""

from importlib.resources import files

from kbuild.store.connections import Connection

FUSIONS = ("rank_fusion", "relation_fusion")
METHODS = ("mean", "mean_nnz", "mean_zscore", "median", "max", *FUSIONS, "logit")

# Each file may use those before it.
FILES = ("scaled_scores", "ranked_scores", "knn", "score_lists", *(f"combine_{method}" for method in METHODS))


def install_macros(con: Connection) -> None:
    for name in FILES:
        con.execute(files("kbuild.sql").joinpath(f"{name}.sql").read_text("utf-8"))
