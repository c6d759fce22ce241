"""Terms, scores and relations. Large tables have no keys, which would slow their loading fourfold."""

from sqlalchemy import REAL, BigInteger, Boolean, Column, Double, Integer, Table, Text, false

from kbuild.store.tables.base import metadata


def text(name: str, **info: str) -> Column[str]:
    return Column(name, Text, nullable=False, info=info)


term = Table(
    "term",
    metadata,
    text("term"),
    Column("frequency", BigInteger),
    Column("definition", Text),
    Column("source", Text, comment="thesaurus, terms, corpus, pairs, decision or scores"),
    comment="The vocabulary, as the user spelled it.",
)

measure = Table(
    "measure",
    metadata,
    text("measure"),
    text("family"),
    Column("parameters", Text),
    Column("scale", Text),
    Column("coverage", Double),
    Column("mean", Double),
    Column("deviation", Double),
    Column("skipped", Text),
    comment="The measures. One that could not be computed has the reason in `skipped`.",
)

known = Table(
    "known",
    metadata,
    text("term"),
    text("measure"),
    comment="The terms that a measure has evidence for.",
)

pair = Table(
    "pair",
    metadata,
    text("term_a"),
    text("term_b"),
    Column("type", Text),
    Column("confidence", REAL),
    Column("imported", Boolean, nullable=False, server_default=false()),
    Column("direct", REAL),
    comment="The pairs in scope, in both directions. Where `imported`, no built measure has scored the pair.",
)

imported_pair = Table(
    "imported_pair",
    metadata,
    text("term_a"),
    text("term_b"),
    text("measure"),
    comment="The pairs that came with each imported measure, so that a rebuild keeps them in scope.",
    info={"kept": True},
)

similarity = Table(
    "similarity",
    metadata,
    text("term_a", compression="dict_fsst"),
    text("term_b", compression="dict_fsst"),
    text("measure", compression="dict_fsst"),
    Column("score", REAL, nullable=False, info={"compression": "uncompressed"}),
    comment="Scores in (0, 1]. A pair in scope that has no row scores 0.",
)

relation = Table(
    "relation",
    metadata,
    text("term_a"),
    text("term_b"),
    text("measure"),
    Column("score", REAL),
    Column("rank", Integer, nullable=False),
    Column("type", Text),
    Column("confidence", REAL),
    Column("verdict", Text),
    Column("direct", REAL),
    comment="The thesaurus: each term's neighbours. `type` says what term_b is to term_a.",
)

evaluation = Table(
    "evaluation",
    metadata,
    text("dataset"),
    text("measure"),
    text("metric"),
    Column("value", Double),
    Column("note", Text),
    comment="Results against gold files. A row is deleted when its measure's scores change.",
)

build = Table(
    "build",
    metadata,
    text("key"),
    text("value"),
    comment="The last build's inputs with hashes, parameters, versions and stage times, as JSON.",
)

recipe = Table(
    "recipe",
    metadata,
    text("method"),
    text("measures"),
    text("scale"),
    Column("top", Integer),
    Column("k_percent", Double),
    Column("min_score", Double),
    comment="One row: how `hybrid` is made and cut. `measures` is a JSON list; [] means the build's.",
)

evaluation_curve = Table(
    "evaluation_curve",
    metadata,
    text("dataset"),
    text("measure"),
    Column("k", Integer, nullable=False),
    Column("precision", Double),
    Column("recall", Double),
    comment="Precision and recall at each k percent from 0 to 100, for the rows of `evaluation`.",
)
