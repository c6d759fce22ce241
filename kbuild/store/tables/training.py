"""Trained combinations, and the steps of measure selection."""

from sqlalchemy import Boolean, Column, Double, Integer, Table, Text

from kbuild.store.tables.base import metadata
from kbuild.store.tables.core import text

model = Table(
    "model",
    metadata,
    text("model"),
    text("kind"),
    Column("inputs", Text),
    Column("trained_on", Text),
    Column("scale", Text, nullable=False, server_default="fixed"),
    comment="The combinations that kb_combine applies. `inputs` and `trained_on` are JSON lists.",
    info={"kept": True},
)

logit_weight = Table(
    "logit_weight",
    metadata,
    text("measure"),
    Column("weight", Double, nullable=False),
    comment="Logit's coefficients. The constant is the measure '(intercept)'.",
    info={"kept": True},
)

logit_fold_weight = Table(
    "logit_fold_weight",
    metadata,
    Column("fold", Integer, nullable=False),
    text("measure"),
    Column("weight", Double, nullable=False),
    comment="The coefficients learned without each fold.",
    info={"kept": True},
)

logit_example = Table(
    "logit_example",
    metadata,
    text("term_a"),
    text("term_b"),
    Column("fold", Integer, nullable=False),
    comment="The pairs that Logit was trained on, so that they are always judged out of fold.",
    info={"kept": True},
)

selection_step = Table(
    "selection_step",
    metadata,
    text("strategy"),
    Column("step", Integer, nullable=False),
    text("candidate"),
    Column("value", Double),
    Column("chosen", Boolean, nullable=False),
    comment="Every candidate that a selection strategy weighed: a set, a measure to add, or a coefficient.",
)

selection = Table(
    "selection",
    metadata,
    text("strategy"),
    text("method"),
    text("criterion"),
    text("datasets"),
    text("measures"),
    Column("value", Double),
    comment="The measures that each strategy chose. `datasets` and `measures` are separated by commas.",
)
