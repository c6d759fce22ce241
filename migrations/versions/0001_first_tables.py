"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "term",
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("frequency", sa.BigInteger()),
        sa.Column("definition", sa.Text()),
    )
    op.create_table(
        "measure",
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("parameters", sa.Text()),
        sa.Column("scale", sa.Text()),
        sa.Column("coverage", sa.Double()),
        sa.Column("mean", sa.Double()),
        sa.Column("deviation", sa.Double()),
        sa.Column("skipped", sa.Text()),
    )
    op.create_table(
        "known",
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
    )
    op.create_table(
        "pair",
        sa.Column("term_a", sa.Text(), nullable=False),
        sa.Column("term_b", sa.Text(), nullable=False),
        sa.Column("type", sa.Text()),
        sa.Column("confidence", sa.REAL()),
        sa.Column("imported", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.create_table(
        "imported_pair",
        sa.Column("term_a", sa.Text(), nullable=False),
        sa.Column("term_b", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
    )
    op.create_table(
        "similarity",
        sa.Column("term_a", sa.Text(), nullable=False, info={"compression": "dict_fsst"}),
        sa.Column("term_b", sa.Text(), nullable=False, info={"compression": "dict_fsst"}),
        sa.Column("measure", sa.Text(), nullable=False, info={"compression": "dict_fsst"}),
        sa.Column("score", sa.REAL(), nullable=False, info={"compression": "uncompressed"}),
    )
    op.create_table(
        "relation",
        sa.Column("term_a", sa.Text(), nullable=False),
        sa.Column("term_b", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("score", sa.REAL()),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("type", sa.Text()),
        sa.Column("confidence", sa.REAL()),
        sa.Column("verdict", sa.Text()),
    )
    op.create_table(
        "decision",
        sa.Column("term_a", sa.Text(), nullable=False),
        sa.Column("term_b", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("type", sa.Text()),
        sa.Column("source", sa.Text(), server_default="user", nullable=False),
        sa.Column("decided_at", sa.DateTime()),
    )
    op.create_table(
        "evaluation",
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("value", sa.Double()),
        sa.Column("note", sa.Text()),
    )
    op.create_table(
        "build",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
    )
    op.create_table(
        "recipe",
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("measures", sa.Text(), nullable=False),
        sa.Column("scale", sa.Text(), nullable=False),
        sa.Column("top", sa.Integer()),
        sa.Column("k_percent", sa.Double()),
        sa.Column("min_score", sa.Double()),
    )
    op.create_table(
        "evaluation_curve",
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("k", sa.Integer(), nullable=False),
        sa.Column("precision", sa.Double()),
        sa.Column("recall", sa.Double()),
    )
    op.create_table(
        "term_sense",
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("synset", sa.Integer(), nullable=False),
        sa.Column("share", sa.REAL(), nullable=False),
    )
    op.create_table(
        "synset",
        sa.Column("synset", sa.Integer(), nullable=False),
        sa.Column("pos", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("gloss", sa.Text(), nullable=False),
    )
    op.create_table(
        "synset_link",
        sa.Column("synset", sa.Integer(), nullable=False),
        sa.Column("hypernym", sa.Integer(), nullable=False),
    )
    op.create_table(
        "term_context",
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("context", sa.Text(), nullable=False),
        sa.Column("weight", sa.Float(), nullable=False),
    )
    op.create_table(
        "term_example",
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("document", sa.Text()),
        sa.Column("sentence", sa.Text()),
    )
    op.create_table(
        "learned_evidence",
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "learned_model",
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "pattern_match",
        sa.Column("term_a", sa.Text(), nullable=False),
        sa.Column("term_b", sa.Text(), nullable=False),
        sa.Column("pattern", sa.Text(), nullable=False),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("example", sa.Integer(), nullable=False),
    )
    op.create_table(
        "pattern_example",
        sa.Column("example", sa.Integer(), nullable=False),
        sa.Column("sentence", sa.Text()),
        sa.Column("document", sa.Text()),
    )
    op.create_table(
        "alias",
        sa.Column("term_a", sa.Text(), nullable=False),
        sa.Column("term_b", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("sentence", sa.Text()),
        sa.Column("document", sa.Text()),
    )
    op.create_table(
        "svm",
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("intercept", sa.Double(), nullable=False),
        sa.Column("slope", sa.Double(), nullable=False),
        sa.Column("shift", sa.Double(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("accuracy", sa.Double(), nullable=False),
        sa.Column("synonyms", sa.Integer(), nullable=False),
        sa.Column("others", sa.Integer(), nullable=False),
    )
    op.create_table(
        "svm_feature",
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("chi_square", sa.Double()),
        sa.Column("weight", sa.Double(), nullable=False),
    )
    op.create_table(
        "snippet_pattern",
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("pattern", sa.Text(), nullable=False),
        sa.Column("frequency", sa.BigInteger(), nullable=False),
        sa.Column("chi_square", sa.Double(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("share", sa.REAL(), nullable=False),
    )
    op.create_table(
        "svm_input",
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("term_a", sa.Text(), nullable=False),
        sa.Column("term_b", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("value", sa.REAL(), nullable=False),
    )
    op.create_table(
        "community",
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("community", sa.Integer(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
    )
    op.create_table(
        "thesaurus_statement",
        sa.Column("statement", sa.Integer(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("predicate", sa.Text(), nullable=False),
        sa.Column("object", sa.Text(), nullable=False),
        sa.Column("language", sa.Text()),
        sa.Column("datatype", sa.Text()),
    )
    op.create_table(
        "thesaurus_label",
        sa.Column("concept", sa.Text(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column(
            "preferred",
            sa.Boolean(),
            nullable=False,
        ),
        sa.Column("statement", sa.Integer(), nullable=False),
    )
    op.create_table(
        "thesaurus_link",
        sa.Column("concept_a", sa.Text(), nullable=False),
        sa.Column("concept_b", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("statement", sa.Integer(), nullable=False),
    )
    op.create_table(
        "concept_uri",
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("base", sa.Text(), nullable=False),
        sa.Column("identifier", sa.Text(), nullable=False),
        sa.Column(
            "latest",
            sa.Boolean(),
            nullable=False,
        ),
    )
    op.create_table(
        "model",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("inputs", sa.Text()),
        sa.Column("trained_on", sa.Text()),
        sa.Column("scale", sa.Text(), server_default="fixed", nullable=False),
    )
    op.create_table(
        "logit_weight",
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
    )
    op.create_table(
        "logit_fold_weight",
        sa.Column("fold", sa.Integer(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
    )
    op.create_table(
        "logit_example",
        sa.Column("term_a", sa.Text(), nullable=False),
        sa.Column("term_b", sa.Text(), nullable=False),
        sa.Column("fold", sa.Integer(), nullable=False),
    )
    op.create_table(
        "selection_step",
        sa.Column("strategy", sa.Text(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("candidate", sa.Text(), nullable=False),
        sa.Column("value", sa.Double()),
        sa.Column("chosen", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "selection",
        sa.Column("strategy", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("criterion", sa.Text(), nullable=False),
        sa.Column("datasets", sa.Text(), nullable=False),
        sa.Column("measures", sa.Text(), nullable=False),
        sa.Column("value", sa.Double()),
    )
