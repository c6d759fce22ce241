"""The tables `concept`, `label`, `concept_link` and `omission`, and the URIs that exports have published."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from kbuild.model.relation_types import CONFIDENT
from kbuild.sources.rdf import DEFAULT_BASE
from kbuild.store.connections import Connection
from kbuild.store.contexts import ENGLISH, published_base
from kbuild.store.drafting import suggested_links
from kbuild.store.loading import sync_rows, table_of
from kbuild.store.region import CHANGED, NEEDED, Region
from kbuild.store.rulings import read_rulings
from kbuild.store.selection import Selection
from kbuild.thesaurus.decisions import ACCEPTED, Side
from kbuild.thesaurus.given import Given
from kbuild.thesaurus.identifiers import Holder
from kbuild.thesaurus.pairs import Pair
from kbuild.thesaurus.rulings import Rulings
from kbuild.thesaurus.scheme import Material, Scheme, make_scheme
from kbuild.thesaurus.uri_patterns import Minter

# The tables hold what an export takes by default.
STORED = Selection(min_confidence=CONFIDENT)

# The commonest of a concept's terms is its preferred label. A named top concept comes before all, and a term
# that a decision has added comes after those that were there before it.
TERMS = """
SELECT term, CASE
    WHEN term IN (FROM top_concept) THEN 1::BIGINT << 62
    WHEN source = 'decision' THEN -epoch_us(first_decided)
    ELSE frequency
END, definition
FROM term LEFT JOIN (
    SELECT term, min(decided_at) AS first_decided
    FROM (SELECT unnest([term_a, term_b]) AS term, decided_at FROM decision_history) GROUP BY term
) USING (term)
"""
MENTIONED = """
SELECT subject AS uri FROM thesaurus_statement
UNION SELECT object FROM thesaurus_statement WHERE datatype IS NULL
"""

# Each label of an imported concept, written in SKOS or as a SKOS-XL resource.
IMPORTED_LABELS = """
SELECT
    s.subject AS concept,
    coalesce(form.object, s.object) AS text,
    coalesce(form.language, s.language, 'en') AS language,
    CASE
        WHEN ends_with(s.predicate, 'prefLabel') THEN 'preferred'
        WHEN ends_with(s.predicate, 'altLabel') THEN 'alternative'
        ELSE 'hidden'
    END AS kind,
    s.statement
FROM thesaurus_statement s
LEFT JOIN thesaurus_statement form
    ON form.subject = s.object AND form.predicate = 'http://www.w3.org/2008/05/skos-xl#literalForm'
WHERE regexp_matches(s.predicate, '^http://www.w3.org/(2004/02/skos/core|2008/05/skos-xl)#(pref|alt|hidden)Label$')
    AND coalesce(form.datatype, s.datatype) IS NOT NULL
"""


def derive_scheme(
    con: Connection,
    rulings: Rulings,
    selection: Selection = STORED,
    repair: bool = False,
    last: Sequence[Holder] | None = None,
    region: Region | None = None,
    base: str | None = None,
) -> Scheme:
    """A region's scheme has no draft links. `base` is a new one for the URIs of built concepts."""
    minter = _minter(con, rulings.given, base or published_base(con))
    if rulings.given.imported and selection.review is None:
        # Somebody curated it, so nothing goes in unreviewed unless that is asked for.
        selection = replace(selection, review="accepted")
    among, elsewhere = "true", []
    if region:
        rulings, among = rulings.within(region.needed), f"term IN {NEEDED}"
        selection = replace(selection, among=NEEDED)
        ids = "SELECT concept FROM concept UNION SELECT identifier FROM concept_uri"
        elsewhere = [each for (each,) in con.execute(f"{ids} EXCEPT {NEEDED}").fetchall()]
    terms = con.execute(f"{TERMS} WHERE {among}").fetchall()
    # A thesaurus that is built from terms gets its links from the draft.
    suggested = selection if rulings.given.imported else replace(selection, types=("synonym",))
    has_suggestions = selection.review != "accepted" and (
        rulings.given.imported or selection.takes_type("synonym")
    )
    last = last_holders(con, among) if last is None else last
    material = Material(
        rulings,
        selection.accepted(con, rulings.in_force),
        [pair for pair in suggested.pairs(con) if not pair.accepted] if has_suggestions else [],
        {term: frequency for term, frequency, _ in terms},
        {term: definition for term, _, definition in terms if definition},
        published_holders(con, among),
        [holder for holder in last if not minter or minter.allows(holder.identifier)],
        elsewhere,
        minter,
    )
    scheme = make_scheme(material, repair)
    if not region:
        scheme.links += suggested_links(con, rulings, selection, scheme.home, scheme.links)
    return scheme


def _minter(con: Connection, given: Given, base: str | None) -> Minter | None:
    def mentioned() -> list[str]:
        return con.execute(MENTIONED).to_arrow_table()["uri"].to_pylist()

    return Minter(given.labels, mentioned, None if base == DEFAULT_BASE else base) if given.imported else None


def refresh_concepts(
    con: Connection,
    rulings: Rulings | None = None,
    last: Sequence[Holder] | None = None,
    region: Region | None = None,
) -> None:
    """Bring the tables, or a region of them, up to date with `relation` and the decisions."""
    rulings = rulings or read_rulings(con)
    scheme = derive_scheme(con, rulings, last=last, region=region)
    of_concept = of_link = of_pair = "true"
    if region:
        scheme = scheme.about(region.changed)
        of_concept = f"concept IN {CHANGED}"
        of_link, of_pair = (f"({x}_a IN {CHANGED} OR {x}_b IN {CHANGED})" for x in ("concept", "term"))
    concepts = _concept_rows(scheme, rulings.given, region)
    labels = _label_rows(con, scheme, of_concept)
    omissions = {(*pair[:3], reason) for pair, reason in scheme.omissions}
    sync_rows(con, "concept", table_of(concepts, "concept", "label", "definition", "source"), of_concept)
    columns = ("concept", "term", "language", "kind")
    rows = table_of(labels, *columns, confidence="float32", takes_links="bool")
    sync_rows(con, "label", rows, f"{ENGLISH} AND {of_concept}")
    _sync_links(con, scheme.links, f"{of_link} AND verdict IS NOT NULL" if region else "true")
    if region and not rulings.given.imported:
        home = dict(con.execute("SELECT term, concept FROM label WHERE takes_links").fetchall())
        settled = _read_links(con, "verdict IS NOT NULL")
        _sync_links(con, suggested_links(con, rulings, STORED, home, settled), "verdict IS NULL")
    sync_rows(con, "omission", table_of(omissions, "term_a", "term_b", "type", "reason"), of_pair)


def _sync_links(con: Connection, links: Sequence[Pair], among: str) -> None:
    rows = (
        (a, b, "broader" if kind == "hypernym" else "related", ACCEPTED if accepted else None, kind, sure)
        for a, b, kind, sure, accepted in links
    )
    columns = "concept_a", "concept_b", "type", "verdict", "relation_type"
    sync_rows(con, "concept_link", table_of(rows, *columns, confidence="float32"), among)


def _read_links(con: Connection, among: str = "true") -> list[Pair]:
    links = "SELECT concept_a, concept_b, relation_type, confidence, verdict IS NOT NULL FROM concept_link"
    return [Pair(*row) for row in con.execute(f"{links} WHERE {among} ORDER BY ALL").fetchall()]


def _concept_rows(scheme: Scheme, given: Given, region: Region | None) -> Iterator[tuple[Any, ...]]:
    for concept, terms in scheme.labels.items():
        source = "thesaurus" if concept in given.imported else "sense" if concept in given.labels else "built"
        yield concept, terms[0], scheme.definitions.get(concept), source
    for unnamed in {end for link in given.links for end in link[:2]} - given.labels.keys():
        if region is None or unnamed in region.changed:
            yield unnamed, None, None, "thesaurus"


def _label_rows(con: Connection, scheme: Scheme, among: str) -> Iterator[tuple[Any, ...]]:
    rows = con.execute(
        f"""
        SELECT own.concept, term, language, kind
        FROM (FROM thesaurus_label WHERE {among}) own JOIN ({IMPORTED_LABELS}) USING (statement)
        ORDER BY kind = 'preferred', language = 'en', kind DESC, language
        """
    ).fetchall()
    stated = {(term, concept): (language, kind) for concept, term, language, kind in rows}
    for concept, terms in scheme.labels.items():
        for term in terms:
            language, kind = stated.get((term, concept), ("en", "alternative"))
            kind = "preferred" if term == terms[0] else kind
            sure = scheme.confidence.get(Side(term, concept), 1.0) if len(terms) > 1 else 1.0
            yield concept, term, language, kind, sure, scheme.home.get(term) == concept


def add_translations(con: Connection) -> None:
    """The imported concepts' labels in other languages, which no decision changes."""
    con.execute(f"DELETE FROM label WHERE NOT {ENGLISH}")
    con.execute(
        f"""
        INSERT INTO label
        SELECT DISTINCT concept, text, language, kind, 1, false FROM ({IMPORTED_LABELS})
        WHERE NOT {ENGLISH} AND concept IN (SELECT concept FROM thesaurus_label) ORDER BY ALL
        """
    )


def read_scheme(con: Connection) -> Scheme:
    scheme = Scheme()
    for concept, term, takes_links in con.execute(
        f"""
        SELECT concept, term, takes_links FROM label JOIN concept c USING (concept)
        WHERE {ENGLISH} ORDER BY concept, term <> c.label, term
        """
    ).fetchall():
        scheme.labels.setdefault(concept, []).append(term)
        if takes_links:
            scheme.home[term] = concept
    definitions = con.execute("SELECT concept, definition FROM concept WHERE definition IS NOT NULL")
    scheme.definitions = dict(definitions.fetchall())
    scheme.links = _read_links(con)
    omissions = con.execute(
        "SELECT term_a, term_b, type, reason FROM omission ORDER BY reason, term_a, term_b"
    )
    scheme.omissions = [(Pair(a, b, kind), reason) for a, b, kind, reason in omissions.fetchall()]
    return scheme


def last_holders(con: Connection, among: str = "true") -> list[Holder]:
    query = (
        "SELECT term, concept FROM label JOIN concept USING (concept) WHERE takes_links AND source = 'built'"
    )
    return [Holder(*row) for row in con.execute(f"{query} AND {among}").fetchall()]


def published_holders(con: Connection, among: str = "true") -> list[Holder]:
    return [
        Holder(*row)
        for row in con.execute(f"SELECT term, identifier, latest FROM concept_uri WHERE {among}").fetchall()
    ]


def publish_holders(con: Connection, holders: set[Holder], base: str) -> None:
    rows = ((base, *holder) for holder in holders)
    sync_rows(con, "concept_uri", table_of(rows, "base", "term", "identifier", latest="bool"))
    if any(holder not in holders for holder in last_holders(con)):
        refresh_concepts(con)  # The export had other filters, and so other concepts.
