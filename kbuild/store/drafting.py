"""The unreviewed links of a thesaurus that was built from terms: its draft hierarchy, and a few `related`."""

from collections.abc import Mapping, Sequence

from kbuild.store.connections import Connection
from kbuild.store.loading import given, text_table
from kbuild.store.selection import Selection
from kbuild.thesaurus.decisions import ACCEPTED
from kbuild.thesaurus.drafting import Draft, Prospects
from kbuild.thesaurus.pairs import Pair
from kbuild.thesaurus.rulings import Rulings

_CHANCES = "SELECT term_a, term_b, probability FROM likely_link WHERE type = ?"


def suggested_links(
    con: Connection, rulings: Rulings, selection: Selection, home: Mapping[str, str], settled: Sequence[Pair]
) -> list[Pair]:
    if rulings.given.imported or selection.review == "accepted":
        return []
    decisions = [each.redirected(rulings.current.replaced) for each in rulings.in_force]
    reviewed = {term for each in decisions if each.verdict == ACCEPTED for term in each.terms}
    concepts = {home[term] for term in reviewed if term in home}
    with given(con, text_table(term=[term for term, concept in home.items() if concept in concepts])):
        siblings = con.execute(f"{_CHANCES} AND term_b IN (FROM given)", ["sibling"]).fetchall()
    parents, branches = (con.execute(_CHANCES, [kind]).fetchall() for kind in ("parent", "top"))
    tops = [term for (term,) in con.execute("FROM top_concept").fetchall()]
    draft = Draft(home, settled, decisions)
    links = draft.parents(Prospects(parents, siblings, tops, branches), selection.asked_confidence)
    links = links if selection.takes_type("hypernym") else []
    return [*links, *draft.associations(selection.associations(con), selection.takes_loose_links)]
