"""The concepts that exports write, made from the inputs, the confident relations and the decisions."""

from sqlalchemy import REAL, Boolean, Column, Table, Text

from kbuild.store.tables.base import metadata
from kbuild.store.tables.core import text

concept = Table(
    "concept",
    metadata,
    text("concept"),
    Column("label", Text),
    Column("definition", Text),
    text("source"),
    comment="Each concept, by its imported URI or a lasting id. `source` is thesaurus, sense or built.",
)

label = Table(
    "label",
    metadata,
    text("concept"),
    text("term"),
    text("language"),
    text("kind"),
    Column("confidence", REAL),
    Column("takes_links", Boolean, nullable=False, comment="Whether the term's relations link this concept"),
    comment="The concepts' labels. `kind` is preferred, alternative or hidden.",
)

concept_link = Table(
    "concept_link",
    metadata,
    text("concept_a"),
    text("concept_b"),
    text("type"),
    Column("confidence", REAL),
    Column("verdict", Text),
    Column("relation_type", Text, nullable=False, comment="What b is to a, as in `relation`"),
    comment="Links between concepts, each once. `type` is broader (b is broader than a) or related.",
)

omission = Table(
    "omission",
    metadata,
    text("term_a"),
    text("term_b"),
    text("type"),
    text("reason"),
    comment="The relations and decisions that the concepts could not take in.",
)

given_definition = Table(
    "given_definition",
    metadata,
    text("term"),
    text("definition"),
    Column("concept", Text),
    comment="The inputs' definitions: of an imported concept, of one of a term's senses, or of the term.",
)


likely_link = Table(
    "likely_link",
    metadata,
    text("term_a"),
    text("term_b"),
    text("type"),
    Column("probability", REAL, nullable=False),
    comment="What the draft hierarchy is made from. `type` says what b may be to a: parent, sibling or top.",
)

top_concept = Table(
    "top_concept",
    metadata,
    text("term"),
    comment="The terms that --top-concept has put at the top of the draft.",
)
