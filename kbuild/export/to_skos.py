"""SKOS as Turtle, RDF/XML, JSON-LD or N-Triples, by the file's ending."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from pyoxigraph import NamedNode, RdfFormat

from kbuild.export.base import Export, Fault, Format
from kbuild.export.concepts import scheme_of
from kbuild.export.rdf_text import serialized
from kbuild.export.skos_statements import edition_of, uri_of
from kbuild.export.xml_text import xml_fault
from kbuild.model.relation_types import CONFIDENT
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.wording import counted, first_few
from kbuild.sources.rdf import (
    DEFAULT_BASE,
    LOCAL,
    SYNTAXES,
)
from kbuild.store.concepts import publish_holders, published_holders
from kbuild.store.contexts import published_base
from kbuild.thesaurus.hierarchy import faulty_links
from kbuild.thesaurus.identifiers import Holder, republished
from kbuild.thesaurus.scheme import Scheme

# The concept scheme's own URI is the bare base. Its row keeps the base where no built concept's row would.
SCHEME_HOLDER = Holder(DEFAULT_BASE, "")


def write(export: Export, base_uri: str | None = None, title: str | None = None, repair: bool = False) -> str:
    syntax = SYNTAXES.get(export.path.suffix.lower())
    if syntax is None:
        raise KbuildError(f"the ending of {export.path} names no RDF syntax; use {', '.join(SYNTAXES)}")
    if export.selection.new and export.path.exists() and not export.overwrite:
        _refuse_to_replace_an_edition(export)
    con, given, notes = export.con, export.rulings.given, export.result.notes
    former_base = published_base(con)
    base = _checked(base_uri or former_base or DEFAULT_BASE)
    whole = scheme_of(
        export, repair, base if given.imported and base != (former_base or DEFAULT_BASE) else None
    )
    fault = xml_fault if syntax == RdfFormat.RDF_XML else lambda text: None
    scheme = _fitted(whole, export, fault)
    local = {concept for concept in given.imported if concept.startswith(LOCAL)}
    if base == DEFAULT_BASE and (local or any(":" not in concept for concept in scheme.labels)):
        notes.append(f"New concepts have URIs under {base}. Give your own with --base-uri.")
    if not repair and (faults := faulty_links(list(export.rulings.unmerged.links))):
        notes.append(
            f"The imported thesaurus has {counted(len(faults), 'link')} that SKOS checkers flag. "
            "They are kept; --repair drops and lists them."
        )

    edition = edition_of(
        con, export.rulings, whole, scheme, base, title or export.source.stem, export.selection.new
    )
    statements = edition.statements
    if edition.homeless:
        notes.append(
            f"In no concept scheme, as none of their links leads to one: {', '.join(edition.homeless)}."
        )
    if merged := sorted(given.labels[concept][0] for concept in export.rulings.current.replaced):
        notes.append(f"Merged into other concepts, and so deprecated: {first_few(merged)}")
    if suggested := sum(link.type == "hypernym" and not link.accepted for link in scheme.links):
        notes.append(f"Of the broader links, {suggested:,} are unreviewed. An editorial note marks each one.")

    unfit = {each for each in statements if each.datatype and fault(each.object)}
    for each in sorted(unfit, key=lambda each: each[:3]):
        export.leave_out(each.object, str(fault(each.object)))
    export.draft(export.path).write_bytes(serialized(statements - unfit, syntax))
    published = published_holders(con)
    identifiers = {term: concept for term, concept in whole.home.items() if concept not in given.labels}
    holders = republished(published, identifiers) | ({SCHEME_HOLDER} if local else set())
    if holders and (holders, base) != (set(published), former_base):
        export.remember = partial(publish_holders, holders=holders, base=base)
    if export.selection.new:
        return counted(len(statements), "new statement")
    return f"{counted(len(scheme.labels), 'concept')} and {counted(len(scheme.links), 'link')}"


def _refuse_to_replace_an_edition(export: Export) -> None:
    """An earlier file of additions may go, but not a copy of the thesaurus."""
    from kbuild.sources.skos import read_statements

    with suppress(KbuildError):
        statements = read_statements(export.path)
        named = {each.subject for each in statements if each.predicate.endswith("#prefLabel")}
        base = published_base(export.con) or DEFAULT_BASE
        if named.isdisjoint(uri_of(concept, base) for concept in export.rulings.given.imported):
            return
    raise KbuildError(
        f"{export.path} is no earlier file of additions, and --new writes only those; "
        "name another file, or give --overwrite"
    )


def _checked(base: str) -> str:
    try:
        NamedNode(base)
    except ValueError as error:
        raise KbuildError(f"--base-uri {base!r} is no URI ({error}); give one like {DEFAULT_BASE}") from error
    return base if base.endswith(("/", "#", ":")) else base + "/"


def _fitted(scheme: Scheme, export: Export, fault: Fault) -> Scheme:
    """Without the new labels that the syntax can't hold, and the concepts that have no other."""
    new = {
        concept: terms
        for concept, terms in scheme.labels.items()
        if concept not in export.rulings.given.imported
    }
    held = export.held((term for terms in new.values() for term in terms), fault)
    labels = scheme.labels | {
        concept: [term for term in terms if term in held] for concept, terms in new.items()
    }
    gone = {concept for concept, terms in labels.items() if not terms}
    return replace(
        scheme,
        labels={concept: terms for concept, terms in labels.items() if terms},
        links=[link for link in scheme.links if link.a not in gone and link.b not in gone],
    )


FORMAT = Format(write, min_confidence=CONFIDENT, stream_suffix=".ttl")
