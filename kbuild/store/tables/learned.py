"""What the learned hybrid is, and what it reads besides the scores."""

from sqlalchemy import Column, Float, Table, Text

from kbuild.store.tables.base import metadata
from kbuild.store.tables.core import text

term_context = Table(
    "term_context",
    metadata,
    text("term"),
    text("context"),
    Column("weight", Float, nullable=False),
    comment="The words that most mark a term's surroundings in the corpus.",
)

term_example = Table(
    "term_example",
    metadata,
    text("term"),
    Column("document", Text, info={"corpus_text": True}),
    Column("sentence", Text, info={"corpus_text": True}),
    comment="The corpus's most telling sentences on a term, the best first.",
)
