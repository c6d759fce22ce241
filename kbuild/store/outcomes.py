"""Making one decision, and telling the user all that came of it."""

from collections.abc import Iterator
from typing import NamedTuple

from kbuild.runtime.errors import KbuildError
from kbuild.store.connections import Connection
from kbuild.store.contexts import contexts_of
from kbuild.store.decisions import is_new_definition, record
from kbuild.store.lookup import suggestion, tidy
from kbuild.store.naming import Name, decided_pair, pair_named
from kbuild.store.rulings import read_rulings
from kbuild.thesaurus.decisions import ACCEPTED, Decision, Side
from kbuild.thesaurus.rulings import Rulings


class _OnTerms(NamedTuple):
    term_a: str
    term_b: str
    verdict: str | None = None
    type: str | None = None


class Outcome(_OnTerms):
    """How a pair stands after a decision. Beside the tuple are its concepts, and notes for the user."""

    concept_a: str | None = None
    concept_b: str | None = None
    is_merge: bool = False
    notes: tuple[str, ...] = ()


def decide(
    con: Connection, a: Name, b: Name, verdict: str | None, type: str | None, definition: str | None = None
) -> Outcome:
    before = read_rulings(con)
    pair = pair_named(con, before, a, b, verdict == ACCEPTED) if verdict else decided_pair(con, before, a, b)
    definitions = {}
    if definition and is_new_definition(con, term := _new_term(con, pair), definition):
        definitions[term] = tidy(definition)
    after = record(con, before, [pair._replace(verdict=verdict, type=type)], definitions=definitions)
    standing = after.standing(pair)
    outcome = Outcome(*standing[:4])
    outcome.concept_a, outcome.concept_b = standing.concept_a, standing.concept_b
    outcome.is_merge = after.current.replaced.keys() > before.current.replaced.keys()
    if verdict:
        outcome.notes = (*_notes(con, before, standing), *_merges(before, after))
    elif standing.verdict:
        outcome.notes = ("The imported thesaurus says so. Reject the pair to be rid of it.",)
    return outcome


def merge(con: Connection, gone: Name, survivor: Name) -> Outcome:
    """A built concept is only its terms, so all of those are accepted as synonyms of the other's."""
    rulings = read_rulings(con)
    pair = pair_named(con, rulings, gone, survivor)
    a, b = ([side] if side.concept else _fellow_labels(con, side) for side in pair.sides)
    others = [Decision.on(x, y, ACCEPTED, "synonym") for x in a for y in b if x.key != y.key]
    record(con, rulings, list({each.key: each for each in others if each.key != pair.key}.values()))
    return decide(con, gone, survivor, ACCEPTED, "synonym")


def _fellow_labels(con: Connection, side: Side) -> list[Side]:
    query = """
        SELECT other.term FROM label own JOIN label other USING (concept) JOIN concept USING (concept)
        WHERE own.term = ? AND own.takes_links AND source = 'built' ORDER BY ALL
    """
    return [Side(term) for (term,) in con.execute(query, [side.term]).fetchall()] or [side]


def _new_term(con: Connection, pair: Decision) -> str:
    """The one that a definition is for."""
    bare = [term for term, concept in pair.sides if not concept]
    if len(bare) == 2:
        bare = [term for term in bare if not con.execute("FROM label WHERE term = ?", [term]).fetchall()]
    if len(bare) != 1:
        raise KbuildError("--definition is for a new concept; name one concept and one term that has none")
    return bare[0]


def _merges(before: Rulings, after: Rulings) -> Iterator[str]:
    for gone in after.current.replaced.keys() - before.current.replaced.keys():
        a, b = (f"{each} ({after.given.labels[each][0]})" for each in (gone, after.current.replaced[gone]))
        yield f"Merged {a} into {b}, which takes its labels and links. `kbuild undecide` parts them again."


def _notes(con: Connection, before: Rulings, decision: Decision) -> Iterator[str]:
    contexts = contexts_of(con, [Side(term) for term in decision.terms])
    for term, concept in decision.sides:
        found = contexts[Side(term)]
        if term not in before.terms and decision.verdict == ACCEPTED:
            close = suggestion(con, term)
            yield f"Added {term!r} to the vocabulary" + (
                f"; {close} `kbuild undecide` takes it out." if close else "."
            )
        if term not in before.terms or (before.given.imported and not concept):
            yield from (f"{term!r} is {each}." for each in found if before.given.imported)
        elif len(found) > 1 and not concept:
            yield f"{term!r} is a label of {'; '.join(map(str, found))}."
        else:
            yield from (
                f"{term!r} is {each}." for each in found if each.concept == concept and each.label != term
            )
    query = "SELECT DISTINCT reason FROM omission WHERE (term_a, term_b) IN (($1, $2), ($2, $1))"
    for (reason,) in con.execute(query, decision.terms).fetchall():
        yield f"The concepts do not show this, because {reason}."
