"""What reviewers have decided."""

from sqlalchemy import Column, DateTime, Table, Text

from kbuild.store.tables.base import metadata
from kbuild.store.tables.core import text

decision = Table(
    "decision",
    metadata,
    text("term_a"),
    text("term_b"),
    text("verdict"),
    Column("type", Text),
    Column("source", Text, nullable=False, server_default="user"),
    Column("decided_at", DateTime),
    Column("concept_a", Text),
    Column("concept_b", Text),
    Column("merged", Text, comment="a or b: the side whose concept is merged into the other's"),
    comment="Accepted and rejected pairs. One row rules both directions. A side with no concept is its term.",
    info={"kept": True},
)

decision_history = Table(
    "decision_history",
    metadata,
    text("term_a"),
    text("term_b"),
    Column("verdict", Text, comment="NULL where a decision was withdrawn"),
    Column("type", Text),
    Column("sheet", Text, info={"corpus_text": True}),
    Column("decided_at", DateTime),
    Column("concept_a", Text),
    Column("concept_b", Text),
    Column("merged", Text, comment="a or b: the side whose concept is merged into the other's"),
    comment="Every decision that a user has made or withdrawn, with the sheet that it came from.",
    info={"kept": True},
)

pair_verdict = Table(
    "pair_verdict",
    metadata,
    text("term_a"),
    text("term_b"),
    text("verdict"),
    Column("type", Text),
    comment="What the decisions come to for pairs of terms, in both directions.",
)

homograph = Table(
    "homograph",
    metadata,
    text("term"),
    comment="Terms that have been listed beside another spelling, and so are never taken for a respelling.",
    info={"kept": True},
)
