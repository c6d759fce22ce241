"""From what a user calls the two sides of a pair, by term, URI or id, to the pair that is meant."""

import re

from kbuild.runtime.errors import KbuildError
from kbuild.store.connections import Connection
from kbuild.store.contexts import contexts_of, published_base
from kbuild.store.lookup import find_term, resolve_term, tidy
from kbuild.thesaurus.decisions import Decision, Side
from kbuild.thesaurus.rulings import Rulings, SharedLabel

# A term, a concept's URI or id, or a term with the concept that it stands for.
Name = str | tuple[str, str | None]

URI = re.compile(r"(https?://|urn:)\S+$")

# A built concept lasts only as long as its terms go together, so a decision rests on one of those.
CONCEPT = """
SELECT term, if(source = 'built', NULL, concept) FROM concept c JOIN label USING (concept)
WHERE concept = $1 AND (term = c.label OR source = 'built')
ORDER BY NOT takes_links, term <> c.label, term LIMIT 1
"""
MERGED_CONCEPT = """
SELECT term, concept FROM thesaurus_label WHERE concept = $1 AND preferred
UNION ALL SELECT term, concept FROM given_definition WHERE concept = $1
"""


def side_named(con: Connection, name: Name) -> Side:
    """A term that the vocabulary lacks is given back as it was spelled."""
    if not isinstance(name, str):
        return Side(*name)
    word = tidy(name)
    if not word:
        raise KbuildError("a term cannot be empty")
    uri = word.removeprefix("<").removesuffix(">")
    concepts = con.execute(CONCEPT, [uri]).fetchall() or con.execute(MERGED_CONCEPT, [uri]).fetchall()
    if not concepts and ":" in uri and (base := published_base(con)):
        concepts = con.execute(CONCEPT, [uri.removeprefix(base)]).fetchall()
    return Side(*concepts[0]) if concepts else Side(find_term(con, word) or word)


def pair_named(con: Connection, rulings: Rulings, a: Name, b: Name, may_add: bool = False) -> Decision:
    sides = side_named(con, a), side_named(con, b)
    # A decision outlives its terms, and can still be changed then.
    is_decided = rulings.index.naming(sides[0].term, sides[1].term)
    for term, concept in sides:
        if (concept and concept not in rulings.given.labels) or (
            URI.match(term) and term not in rulings.terms
        ):
            raise KbuildError(f"no concept here has the URI {concept or term}")
        if term not in rulings.terms and not (may_add or is_decided):
            resolve_term(con, term)
    try:
        return rulings.about(*(rulings.label_for(side) if side.concept else side for side in sides))
    except SharedLabel as error:
        raise KbuildError(choices(con, error)) from None


def choices(con: Connection, error: SharedLabel) -> str:
    [contexts] = contexts_of(con, [Side(error.term)]).values()
    listed = "; ".join(str(each) for each in contexts if each.concept in error.concepts)
    return f"{error}, so name the one that you mean by its URI or id: {listed}"


def decided_pair(con: Connection, rulings: Rulings, a: Name, b: Name) -> Decision:
    """As `pair_named`, but it also finds a decision whose terms or concepts have gone."""
    if isinstance(a, str) and isinstance(b, str):
        names = tidy(a), tidy(b)
        for decision in (way for each in rulings.index.decisions for way in (each, each.turned())):
            is_named = all(name in side for name, side in zip(names, decision.sides, strict=True))
            if is_named and rulings.obstacle(decision):
                return Decision.on(*decision.sides)
    return pair_named(con, rulings, a, b)
