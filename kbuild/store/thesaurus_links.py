"""The links of an imported thesaurus count as accepted."""

from typing import TYPE_CHECKING

import duckdb

if TYPE_CHECKING:
    import pyarrow as pa


def accept_links(con: duckdb.DuckDBPyConnection, links: "pa.Table | None") -> None:
    """Make `links` (term_a, term_b, type; a pair once) the decisions whose source is 'thesaurus'.

    A pair that the user has decided keeps that decision. None withdraws the links of an earlier import.
    """
    con.execute("DELETE FROM decision WHERE source = 'thesaurus'")
    if links is None:
        return
    con.register("thesaurus_links", links)
    con.execute("""
        INSERT INTO decision (term_a, term_b, verdict, type, source, decided_at)
        SELECT term_a, term_b, 'accepted', type, 'thesaurus', make_timestamp(epoch_us(now()))
        FROM thesaurus_links AS link
        ANTI JOIN decision
            ON least(link.term_a, link.term_b) = least(decision.term_a, decision.term_b)
            AND greatest(link.term_a, link.term_b) = greatest(decision.term_a, decision.term_b)
    """)
    con.unregister("thesaurus_links")
