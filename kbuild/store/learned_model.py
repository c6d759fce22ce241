"""The learned hybrid in a knowledge base: the trained model, and its scores and types."""

from contextlib import suppress

import pyarrow as pa

from kbuild.model.evidence import Evidence
from kbuild.model.hybrid import Model, Predictions, both_ways
from kbuild.model.model_file import OtherVersion, from_bytes, shipped, to_bytes
from kbuild.model.relation_types import TYPES
from kbuild.store.connections import Connection
from kbuild.store.hybrid import clear_hybrid
from kbuild.store.likely_links import kin_rows
from kbuild.store.loading import append


def stored_model(con: Connection) -> Model:
    """A build has passed over a model of another version, and said so."""
    for (data,) in con.execute("SELECT data FROM learned_model").fetchall():
        with suppress(OtherVersion):
            return from_bytes(data, "the table learned_model")
    return shipped()


def store_model(con: Connection, model: Model) -> None:
    con.execute("DELETE FROM learned_model")
    con.execute("INSERT INTO learned_model VALUES (?)", [to_bytes(model)])


def write_predictions(con: Connection, evidence: Evidence, predictions: Predictions) -> None:
    rows, a, b, types = both_ways(evidence, predictions.types)
    terms = pa.array(evidence.terms, pa.string())
    pairs = pa.table({"term_a": terms.take(a), "term_b": terms.take(b)})
    clear_hybrid(con)
    scored = pairs.append_column("score", [predictions.scores[rows]]).filter(predictions.scores[rows] > 0)
    append(con, "similarity", scored.append_column("measure", pa.repeat("hybrid", len(scored))))
    con.execute("DELETE FROM pair WHERE NOT imported")
    typed = pairs.append_column("type", pa.array(TYPES).take(pa.array(types, mask=types < 0)))
    for name in ("confidence", "direct"):
        typed = typed.append_column(name, pa.array(getattr(predictions, name)[rows], from_pandas=True))
    append(con, "pair", typed)
    con.execute("DELETE FROM likely_link WHERE type <> 'top'")
    append(con, "likely_link", kin_rows(evidence, predictions))
