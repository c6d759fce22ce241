"""Which rows of `relation` an export takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import duckdb

from kbuild.model.relation_types import CONFIDENT, INVERSE, TYPES, relation_types
from kbuild.runtime.errors import KbuildError
from kbuild.thesaurus.decisions import ACCEPTED, Decision
from kbuild.thesaurus.pairs import Pair

REVIEW_STATES = {"any": "true", "accepted": "verdict = 'accepted'", "undecided": "verdict IS NULL"}
COLUMNS = "term_a, term_b, measure, score, rank, type, confidence, verdict"
BEST_FIRST = "verdict IS NULL, confidence DESC NULLS LAST, score DESC NULLS LAST, term_a, term_b"

STRUCTURAL = ("synonym", "hypernym", "hyponym")
# A condition on a row `own` of `relation`: its terms are no siblings, and each is the other's nearest or, if
# the type is confident, second nearest. Thesauri link such pairs twice as often as those in the top five.
CLOSELY_RELATED = f"""(
    type <> 'cohyponym' AND rank <= 2 AND EXISTS (
        FROM relation WHERE term_a = own.term_b AND term_b = own.term_a AND rank <= 2
            AND greatest(rank, own.rank) <= if(own.confidence >= {CONFIDENT}::FLOAT, 2, 1)
    )
)"""
# Siblings and loose associations are most of all relations, and a thesaurus has no use for them.
WORTH_OFFERING = f"(type IS NULL OR type IN {STRUCTURAL} OR {CLOSELY_RELATED})"


def implied(pairs: str, links: str) -> str:
    """SQL for those of some `pairs` (concept_a, concept_b, type) that `links` between concepts account for.

    Those are pairs within a concept, of linked concepts, of a concept and its ancestor, and of siblings
    that are only associated.
    """
    return f"""
        WITH RECURSIVE
            parent AS (SELECT concept_a, concept_b FROM {links} WHERE is_broader),
            ancestor AS (
                FROM parent
                UNION
                SELECT ancestor.concept_a, parent.concept_b
                FROM ancestor JOIN parent ON parent.concept_a = ancestor.concept_b
            ),
            joined AS (FROM ancestor UNION SELECT concept_a, concept_b FROM {links})
        FROM {pairs} WHERE concept_a = concept_b
        UNION ALL
        FROM {pairs}
        SEMI JOIN (FROM joined UNION ALL SELECT concept_b, concept_a FROM joined) USING (concept_a, concept_b)
        UNION ALL
        SELECT own.* FROM {pairs} own
        JOIN parent a ON a.concept_a = own.concept_a
        JOIN parent b ON b.concept_a = own.concept_b AND a.concept_b = b.concept_b
        WHERE own.concept_a <> own.concept_b AND coalesce(own.type, 'related') IN ('cohyponym', 'related')
    """


@dataclass(frozen=True)
class Selection:
    """An untyped relation counts as `related`, with confidence 0. `review` None leaves it to the format."""

    types: tuple[str, ...] = TYPES
    min_confidence: float = 0.0
    review: str | None = None
    new: bool = False
    # SQL for the terms to keep to.
    among: str | None = None
    # The user's own --min-confidence. Without one, a draft chooses its links by rules of its own.
    asked_confidence: float | None = None
    # A wordnet has a name for each type, where SKOS would call them all related.
    for_a_wordnet: bool = False

    def rows_sql(self) -> str:
        """Rows by term and rank. New suggestions come best first, and each pair of concepts only once."""
        chosen = f"FROM {self._source} WHERE {self._condition(self.types)}"
        if not self.new:
            return f"SELECT {COLUMNS} {chosen} ORDER BY term_a, rank, term_b, measure"
        return f"""
            WITH home AS (
                SELECT term, first(concept ORDER BY NOT preferred, concept) AS concept
                FROM thesaurus_label GROUP BY term
            )
            SELECT {COLUMNS} FROM ({chosen})
            LEFT JOIN home a ON a.term = term_a
            LEFT JOIN home b ON b.term = term_b
            QUALIFY 1 = row_number() OVER (
                PARTITION BY list_sort([coalesce(a.concept, term_a), coalesce(b.concept, term_b)])
                ORDER BY {BEST_FIRST}
            )
            ORDER BY {BEST_FIRST}
        """

    def pairs(self, con: duckdb.DuckDBPyConnection) -> list[Pair]:
        """Each pair once, best first. Where its two directions disagree, the more confident one counts."""
        rows = con.execute(f"""
            SELECT term_a, term_b, coalesce(type, 'related'), confidence, verdict IS NOT NULL
            FROM (
                FROM {self._source}
                QUALIFY 1 = row_number() OVER (
                    PARTITION BY least(term_a, term_b), greatest(term_a, term_b) ORDER BY {BEST_FIRST}
                )
            )
            WHERE {self._condition([*self.types, *(INVERSE[kind] for kind in self.types)])}
            ORDER BY {BEST_FIRST}
        """).fetchall()
        return [Pair(*row) for row in rows]

    def accepted(self, con: duckdb.DuckDBPyConnection, decisions: Iterable[Decision]) -> list[Decision]:
        """Those of the decisions that it takes, in the direction and order that `pairs` would give them."""
        source = replace(self, new=False)._source
        rows = con.execute(
            f"SELECT term_a, term_b, score FROM {source} WHERE verdict = 'accepted'"
        ).fetchall()
        scores = {(a, b): score for a, b, score in rows if score is not None}

        def order(decision: Decision) -> tuple[float, str, str]:
            return -scores.get(decision[:2], -1), decision.term_a, decision.term_b

        taken = (each for each in decisions if each.verdict == ACCEPTED and self.takes(each.type))
        return sorted((min(each, each.turned(), key=order) for each in taken), key=order)

    def takes(self, accepted_type: str | None) -> bool:
        """Whether it takes an accepted pair of this type, in either direction."""
        return self.review != "undecided" and self.takes_type(accepted_type or "related")

    def takes_type(self, kind: str) -> bool:
        return not {kind, INVERSE.get(kind)}.isdisjoint(self.types)

    @property
    def takes_loose_links(self) -> bool:
        return self.for_a_wordnet or self.types != TYPES

    def associations(self, con: duckdb.DuckDBPyConnection) -> list[Pair]:
        """The unreviewed pairs that SKOS would call related, the closest first."""
        types = [kind for kind in TYPES if self.takes_type(kind) and kind not in STRUCTURAL]
        chosen = self if self.takes_loose_links else replace(self, min_confidence=self.asked_confidence or 0)
        rows = con.execute(f"""
            SELECT term_a, term_b, coalesce(type, 'related'), confidence, false FROM relation own
            WHERE verdict IS NULL AND {chosen._condition(types)}
                AND {self.takes_loose_links or CLOSELY_RELATED}
            ORDER BY score DESC NULLS LAST, term_a, term_b
        """).fetchall()
        return [Pair(*row) for row in rows]

    @property
    def _source(self) -> str:
        if self.among:
            return f"(FROM relation WHERE term_a IN {self.among} AND term_b IN {self.among})"
        if not self.new:
            return "relation"
        links = "(SELECT DISTINCT concept_a, concept_b, type = 'hypernym' AS is_broader FROM thesaurus_link)"
        return f"""(
            WITH labelled AS (
                SELECT term_a, term_b, type, a.concept AS concept_a, b.concept AS concept_b FROM relation
                JOIN thesaurus_label a ON a.term = term_a JOIN thesaurus_label b ON b.term = term_b
            )
            FROM relation own ANTI JOIN ({implied("labelled", links)}) USING (term_a, term_b)
            WHERE {self.takes_loose_links} OR verdict IS NOT NULL OR {WORTH_OFFERING}
        )"""

    def _condition(self, types: Iterable[str]) -> str:
        # Confidences are single precision, in which 0.9 is a little less than 0.9.
        return f"""
            coalesce(type, 'related') IN (SELECT unnest({list(types)}::TEXT[]))
            AND coalesce(confidence, 0)::FLOAT >= {float(self.min_confidence)}::FLOAT
            AND {REVIEW_STATES[self.review or "any"]}
        """


def select(
    con: duckdb.DuckDBPyConnection,
    types: str | Sequence[str],
    min_confidence: float | None,
    review: str | None,
    new: bool,
    usual_confidence: float = 0.0,
) -> Selection:
    """A selection from a user's values, which are checked because they go into SQL."""
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise KbuildError(f"--min-confidence is {min_confidence}; give a number from 0 to 1")
    if review not in (None, *REVIEW_STATES):
        raise KbuildError(f"unknown --review {review!r}; choose from {', '.join(REVIEW_STATES)}")
    if new and not con.execute("FROM thesaurus_label LIMIT 1").fetchall():
        raise KbuildError("--new compares with an imported thesaurus; build with --terms THESAURUS.ttl first")
    least = usual_confidence if min_confidence is None else min_confidence
    return Selection(tuple(relation_types(types)) or TYPES, least, review, new, None, min_confidence)
