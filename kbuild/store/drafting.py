"""The unreviewed links of a thesaurus that was built from terms: its draft hierarchy, and a few `related`."""

from collections.abc import Mapping, Sequence

from kbuild.store.connections import Connection
from kbuild.store.loading import given, text_table
from kbuild.store.selection import Selection
from kbuild.thesaurus.drafting import LIKELY, POSSIBLE, Draft, Prospects
from kbuild.thesaurus.pairs import Pair
from kbuild.thesaurus.rulings import Rulings

_CHANCES = "SELECT term_a, term_b, probability FROM likely_link"
_SIBLINGS = f"{_CHANCES} WHERE type = 'sibling' AND term_b IN (FROM given)"
# A less likely parent can only come in through a sibling whose parent is accepted.
_PARENTS = (
    f"{_CHANCES} WHERE type = 'parent' AND (probability >= ? OR term_a IN (SELECT term_a FROM ({_SIBLINGS})))"
)
_BRANCHES = f"{_CHANCES} WHERE type = 'top'"


def suggested_links(
    con: Connection, rulings: Rulings, selection: Selection, home: Mapping[str, str], settled: Sequence[Pair]
) -> list[Pair]:
    if rulings.given.imported or selection.review == "accepted":
        return []
    decisions = [each.redirected(rulings.current.replaced) for each in rulings.in_force]
    reviewed = {term for each in decisions if each.type in ("hypernym", "hyponym") for term in each.terms}
    concepts = {home[term] for term in reviewed if term in home}
    tops = [term for (term,) in con.execute("FROM top_concept").fetchall()]
    least = (
        (POSSIBLE if tops else LIKELY) if selection.asked_confidence is None else selection.asked_confidence
    )
    with given(con, text_table(term=[term for term, concept in home.items() if concept in concepts])):
        siblings = con.execute(_SIBLINGS).fetchall()
        parents = con.execute(_PARENTS, [least]).fetchall()
    draft = Draft(home, settled, decisions)
    links = draft.parents(Prospects(parents, siblings, tops, con.execute(_BRANCHES).fetchall()), least)
    links = links if selection.takes_type("hypernym") else []
    return [*links, *draft.associations(selection.associations(con), selection.takes_loose_links)]
