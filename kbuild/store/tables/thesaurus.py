"""An imported SKOS thesaurus, and the URIs that exports have given to built concepts."""

from sqlalchemy import Boolean, Column, Integer, Table, Text

from kbuild.store.tables.base import metadata

thesaurus_statement = Table(
    "thesaurus_statement",
    metadata,
    Column("statement", Integer, nullable=False, comment="Its place in the file, from 0"),
    Column("subject", Text, nullable=False, comment="A URI, or _:name for a blank node"),
    Column("predicate", Text, nullable=False),
    Column("object", Text, nullable=False, comment="A URI, _:name, or a literal's text"),
    Column("language", Text),
    Column("datatype", Text, comment="NULL unless the object is a literal"),
    comment="Every RDF statement of the imported thesaurus, so that an export loses none",
)

thesaurus_label = Table(
    "thesaurus_label",
    metadata,
    Column("concept", Text, nullable=False, comment="The concept's URI"),
    Column("term", Text, nullable=False),
    Column("preferred", Boolean, nullable=False, comment="Whether this term stands for the concept in links"),
    Column("statement", Integer, nullable=False),
    comment="The English labels of the imported thesaurus",
)

thesaurus_link = Table(
    "thesaurus_link",
    metadata,
    Column("concept_a", Text, nullable=False),
    Column("concept_b", Text, nullable=False),
    Column("type", Text, nullable=False, comment="What b is to a: hypernym or related"),
    Column("statement", Integer, nullable=False),
    comment="The broader, narrower and related statements of the imported thesaurus",
)

concept_uri = Table(
    "concept_uri",
    metadata,
    Column("term", Text, nullable=False),
    Column("base", Text, nullable=False, comment="The URI is this followed by the identifier"),
    Column("identifier", Text, nullable=False),
    Column("latest", Boolean, nullable=False, comment="False if the term has since moved to another concept"),
    comment="The concept that each term had in SKOS exports, so that URIs outlive rebuilds",
    info={"kept": True},
)
