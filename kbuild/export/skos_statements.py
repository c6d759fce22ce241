"""The thesaurus as RDF statements: the imported ones that still hold, and what the knowledge base adds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kbuild.sources.rdf import (
    DCTERMS,
    LOCAL,
    OWL,
    SKOS,
    TYPE,
    Statement,
    both_ways,
    deprecation,
    english,
    text_of,
)
from kbuild.store.concepts import published_holders
from kbuild.store.connections import Connection
from kbuild.thesaurus.given import Given
from kbuild.thesaurus.identifiers import replaced
from kbuild.thesaurus.membership import schemes_for
from kbuild.thesaurus.rulings import Rulings
from kbuild.thesaurus.scheme import Scheme

AXIOM = (OWL + "annotatedSource", OWL + "annotatedProperty", OWL + "annotatedTarget")
PREFERRED, ALTERNATIVE, HIDDEN = (SKOS + kind for kind in ("prefLabel", "altLabel", "hiddenLabel"))


class Edition(NamedTuple):
    statements: set[Statement]
    # The new concepts that are in no concept scheme, by name.
    homeless: list[str]


def edition_of(
    con: Connection,
    rulings: Rulings,
    whole: Scheme,
    scheme: Scheme,
    base: str,
    title: str,
    only_new: bool = False,
) -> Edition:
    """`scheme` is the part of the `whole` that the file's syntax can hold."""
    given, kept = rulings.given, _kept_statements(con, whole, base)
    added = set(_additions(scheme, given, base))
    new = scheme.labels.keys() - given.imported
    local = {concept for concept in scheme.labels if concept.startswith(LOCAL) and not only_new}
    memberships, homeless = _memberships(scheme, sorted(new | local), kept, base, title)
    added.update(memberships)

    merged = {uri_of(gone, base): uri_of(stays, base) for gone, stays in rulings.current.replaced.items()}
    added = _with_merged_labels(added, kept, merged)
    successors = {gone: {stays} for gone, stays in merged.items()}
    in_use = {uri_of(concept, base) for concept in given.imported}
    for former, heirs in replaced(published_holders(con), whole.home).items():
        if uri_of(former, base) not in in_use:
            successors[uri_of(former, base)] = {uri_of(heir, base) for heir in heirs}
    for former, heirs in successors.items():
        added.add(deprecation(former))
        added.update(Statement(former, DCTERMS + "isReplacedBy", heir) for heir in heirs)
    return Edition(added - kept if only_new else added | _without_former_tops(kept, added), homeless)


def _with_merged_labels(
    added: set[Statement], kept: set[Statement], merged: Mapping[str, str]
) -> set[Statement]:
    """The survivor of a merge also gains the other's translations, and its hidden labels stay hidden."""
    survivors = set(merged.values())
    labels = [each for each in kept if each.predicate in (PREFERRED, ALTERNATIVE, HIDDEN)] if merged else []
    has = {(each.subject, each.object, each.language) for each in labels if each.subject in survivors}
    named = {(each.subject, each.language) for each in labels if each.predicate == PREFERRED}
    moving = (each for each in labels if each.subject in merged)
    for each in sorted(
        moving, key=lambda each: (each.predicate != PREFERRED, *each[:3], each.language or "")
    ):
        survivor = merged[each.subject]
        if (survivor, each.object, each.language) in has:
            continue
        has.add((survivor, each.object, each.language))
        if term := english(each):
            if each.predicate == HIDDEN and (label := text_of(survivor, ALTERNATIVE, term)) in added:
                added = added - {label} | {label._replace(predicate=HIDDEN)}
            continue
        is_second = each.predicate == PREFERRED and (survivor, each.language) in named
        added.add(each._replace(subject=survivor, predicate=ALTERNATIVE if is_second else each.predicate))
        if each.predicate == PREFERRED:
            named.add((survivor, each.language))
    return added


def _kept_statements(con: Connection, scheme: Scheme, base: str) -> set[Statement]:
    """The imported thesaurus, less the labels and links that the concepts no longer have."""
    links = {link[:3] for link in scheme.links}
    stated_links = con.execute("SELECT statement, concept_a, concept_b, type FROM thesaurus_link").fetchall()
    withdrawn = {row[0] for row in stated_links if row[1:] not in links}
    labels = con.execute("SELECT statement, concept, term FROM thesaurus_label").fetchall()
    withdrawn.update(
        statement for statement, concept, term in labels if term not in scheme.labels.get(concept, [term])
    )
    rows = con.execute(
        f"SELECT statement, {', '.join(Statement._fields)} FROM thesaurus_statement"
    ).fetchall()
    kept = {Statement(*row[1:]) for row in rows if row[0] not in withdrawn}
    kept = _without_axioms(kept, {row[1:4] for row in rows if row[0] in withdrawn})
    return {_located(each, base) for each in kept}


def _without_axioms(kept: set[Statement], withdrawn: set[tuple[str, ...]]) -> set[Statement]:
    """OWL's note on a statement spells it out again, and would bring it back."""
    parts = {each[:2]: each.object for each in kept if each.predicate in AXIOM}
    gone = {node for node, _ in parts if tuple(parts.get((node, part)) for part in AXIOM) in withdrawn}
    return {each for each in kept if each.subject not in gone}


def _located(each: Statement, base: str) -> Statement:
    if each.subject.startswith(LOCAL):
        each = each._replace(subject=uri_of(each.subject, base))
    if each.object.startswith(LOCAL) and not each.datatype:
        each = each._replace(object=uri_of(each.object, base))
    return each


def uri_of(concept: str, base: str) -> str:
    name = concept.removeprefix(LOCAL)
    return name if ":" in name else base + name


def _additions(scheme: Scheme, given: Given, base: str) -> Iterator[Statement]:
    """What the knowledge base adds to the imported thesaurus, or all of it if there is none."""
    for concept, terms in scheme.labels.items():
        subject, known = uri_of(concept, base), given.labels[concept] if concept in given.imported else ()
        for term in terms:
            if term not in known:
                yield text_of(subject, SKOS + ("prefLabel" if term == terms[0] else "altLabel"), term)
        if not known:
            yield Statement(subject, TYPE, SKOS + "Concept")
            if concept in scheme.definitions:
                yield text_of(subject, SKOS + "definition", scheme.definitions[concept])

    imported = {link[:3] for link in given.links}
    for link in scheme.links:
        if link[:3] not in imported:
            kind = "broader" if link.type == "hypernym" else "related"
            yield from both_ways(uri_of(link.a, base), uri_of(link.b, base), kind)
            if not link.accepted:
                note = (
                    f"Suggested {kind} concept: {scheme.name(link.b)} (confidence {link.confidence or 0:.2f})"
                )
                yield text_of(uri_of(link.a, base), SKOS + "editorialNote", note)


def _memberships(
    scheme: Scheme, new: list[str], kept: set[Statement], base: str, title: str
) -> tuple[list[Statement], list[str]]:
    """Puts the new concepts into the thesaurus's concept schemes, or into a new one if it has none.

    Also gives the names of those that fit none.
    """
    stated, found = defaultdict(set), []
    for subject, predicate, value, *_ in kept if new else ():
        if predicate in (SKOS + "inScheme", SKOS + "topConceptOf"):
            stated[subject].add(value)
        elif predicate == SKOS + "hasTopConcept":
            stated[value].add(subject)
    schemes = {each.subject for each in kept if each[1:3] == (TYPE, SKOS + "ConceptScheme")}
    if new and not schemes:
        schemes = {base}
        found += [Statement(base, TYPE, SKOS + "ConceptScheme"), text_of(base, SKOS + "prefLabel", title)]
    chosen = schemes_for(new, stated, scheme.links) if len(schemes) > 1 else dict.fromkeys(new, schemes)
    has_parent = {link.a for link in scheme.links if link.type == "hypernym"}
    for concept in new:
        for uri in chosen[concept]:
            found.append(Statement(uri_of(concept, base), SKOS + "inScheme", uri))
            if concept not in has_parent:
                found.append(Statement(uri_of(concept, base), SKOS + "topConceptOf", uri))
                found.append(Statement(uri, SKOS + "hasTopConcept", uri_of(concept, base)))
    return found, [scheme.name(concept) for concept in new if not chosen[concept]]


def _without_former_tops(kept: set[Statement], added: set[Statement]) -> set[Statement]:
    """A top concept that has been given a parent, or merged into another, is no longer one."""
    moved = {each.subject for each in added if each.predicate in (SKOS + "broader", OWL + "deprecated")}
    return {
        each
        for each in kept
        if not (each.predicate == SKOS + "topConceptOf" and each.subject in moved)
        and not (each.predicate == SKOS + "hasTopConcept" and each.object in moved)
    }
