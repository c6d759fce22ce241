"""The vocabulary's part of WordNet, from which a pair's path can be shown without WordNet at hand."""

from sqlalchemy import REAL, Column, Integer, Table, Text

from kbuild.store.tables.base import metadata

term_sense = Table(
    "term_sense",
    metadata,
    Column("term", Text, nullable=False),
    Column("synset", Integer, nullable=False),
    Column("share", REAL, nullable=False, comment="The sense's share of the term's uses."),
    comment="The WordNet senses of each term.",
)

synset = Table(
    "synset",
    metadata,
    Column("synset", Integer, nullable=False),
    Column("pos", Text, nullable=False, comment="noun, verb, adj or adv"),
    Column("words", Text, nullable=False),
    Column("gloss", Text, nullable=False),
    comment="The terms' WordNet synsets, and all their ancestors.",
)

synset_link = Table(
    "synset_link",
    metadata,
    Column("synset", Integer, nullable=False),
    Column("hypernym", Integer, nullable=False),
    comment="Each synset's direct hypernyms.",
)
