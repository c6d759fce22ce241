"""The RDF vocabulary that the SKOS reader and writer share."""

from typing import NamedTuple

from pyoxigraph import RdfFormat

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOSXL = "http://www.w3.org/2008/05/skos-xl#"
DCTERMS = "http://purl.org/dc/terms/"
TYPE = RDF + "type"

DEFAULT_BASE = "https://example.org/thesaurus/"
SYNTAXES = {
    **dict.fromkeys([".rdf", ".owl", ".xml"], RdfFormat.RDF_XML),
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".jsonld": RdfFormat.JSON_LD,
}


class Statement(NamedTuple):
    """The object is a literal if it has a datatype. A blank node is written `_:name`."""

    subject: str
    predicate: str
    object: str
    language: str | None = None
    datatype: str | None = None
