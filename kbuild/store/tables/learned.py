"""What the learned hybrid is, and what it reads besides the scores."""

from sqlalchemy import BigInteger, Column, Float, Integer, LargeBinary, Table, Text

from kbuild.store.tables.base import metadata
from kbuild.store.tables.core import text

term_context = Table(
    "term_context",
    metadata,
    text("term"),
    text("context"),
    Column("weight", Float, nullable=False),
    comment="The words that most mark a term's surroundings in the corpus.",
    info={"private": True},
)

term_example = Table(
    "term_example",
    metadata,
    text("term"),
    Column("document", Text, info={"private": True}),
    Column("sentence", Text, info={"private": True}),
    comment="The corpus's most telling sentences on a term, the best first.",
)

learned_evidence = Table(
    "learned_evidence",
    metadata,
    text("part"),
    Column("start", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("version", Integer, comment="Which features these are. A model reads those of its own version"),
    comment="The learned hybrid's inputs as Arrow streams, so that it can be trained from the file alone.",
)

learned_model = Table(
    "learned_model",
    metadata,
    Column("data", LargeBinary, nullable=False),
    comment="The model that `train` made, as an .npz file. With no row, the shipped model is used.",
    info={"kept": True},
)


placement_model = Table(
    "placement_model",
    metadata,
    Column("data", LargeBinary, nullable=False),
    text("shipped"),
    Column(
        "links", Integer, nullable=False, comment="How many settled links and labels there were to learn from"
    ),
    comment="What `place` has learned of this thesaurus, and the digest of the ranker that it began with.",
)
