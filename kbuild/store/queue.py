"""The undecided relations that a decision would change something about, the most useful first."""

from typing import TYPE_CHECKING

from kbuild.model.relation_types import CONFIDENT
from kbuild.sources.rdf import RULE
from kbuild.store.connections import Connection
from kbuild.store.contexts import ENGLISH
from kbuild.store.selection import WORTH_OFFERING, implied
from kbuild.thesaurus.decisions import Side

if TYPE_CHECKING:
    import pyarrow as pa

DECIDED = """
SELECT list_sort([coalesce(concept_a, ' ' || term_a), coalesce(concept_b, ' ' || term_b)]) AS sides
FROM decision
"""

# The links of the draft hierarchy, in both directions, between terms that stand for their concepts.
DRAFTED = """
WITH named AS (
    SELECT concept, first(term ORDER BY term <> c.label, term) AS term
    FROM label JOIN concept c USING (concept) WHERE takes_links GROUP BY concept
)
SELECT unnest([a.term, b.term]) AS term_a, unnest([b.term, a.term]) AS term_b,
    unnest(['hypernym', 'hyponym']) AS type, confidence
FROM concept_link JOIN named a ON a.concept = concept_a JOIN named b ON b.concept = concept_b
WHERE type = 'broader' AND verdict IS NULL
"""

_HAS_THESAURUS = "EXISTS (FROM thesaurus_label)"
_LINKS = "(SELECT concept_a, concept_b, type = 'broader' AS is_broader FROM concept_link)"

# A label of several given concepts is offered once for each, and a pair of concepts by its best terms.
_OPEN_PAIRS = f"""
WITH sense AS (
    SELECT term, concept, source <> 'built' AS is_given,
        source = 'thesaurus' AND NOT starts_with(concept, '{RULE}') AS is_curated
    FROM label JOIN concept USING (concept) WHERE (source <> 'built' OR takes_links) AND {ENGLISH}
),
offered AS (
    SELECT term_a, term_b, type, confidence, score, direct, false AS is_drafted FROM relation own
    WHERE verdict IS NULL
        AND (len($types) > 0 OR $term IS NOT NULL OR NOT {_HAS_THESAURUS} OR {WORTH_OFFERING})
    UNION ALL
    SELECT term_a, term_b, d.type, d.confidence, r.score, NULL, true
    FROM ({DRAFTED}) d LEFT JOIN relation r USING (term_a, term_b)
),
placed AS MATERIALIZED (
    SELECT
        offered.*, x.concept AS concept_a, y.concept AS concept_b,
        if(x.is_given, x.concept, NULL) AS given_a, if(y.is_given, y.concept, NULL) AS given_b,
        list_sort([coalesce(given_a, ' ' || term_a), coalesce(given_b, ' ' || term_b)]) AS sides,
        coalesce(x.is_curated AND y.is_curated, false) AS is_curated
    FROM offered LEFT JOIN sense x ON x.term = term_a LEFT JOIN sense y ON y.term = term_b
    WHERE coalesce(term_a = $term, true) AND (len($types) = 0 OR type IN $types)
)
FROM placed ANTI JOIN ({DECIDED}) USING (sides)
LEFT JOIN (SELECT DISTINCT concept_a, concept_b, type, true AS is_implied FROM ({implied("placed", _LINKS)}))
    USING (concept_a, concept_b, type)
WHERE sides[1] <> sides[2] AND CASE
    WHEN is_drafted THEN true
    -- A curated thesaurus has few duplicates, so only a confident synonym is offered as a merge.
    WHEN type = 'synonym' THEN NOT is_curated OR confidence >= {CONFIDENT}::FLOAT AND is_implied IS NULL
    ELSE is_implied IS NULL OR (concept_a, concept_b) IN (
        SELECT (unnest([concept_a, concept_b]), unnest([concept_b, concept_a])) FROM concept_link
        WHERE verdict IS NULL AND type = 'related'
    )
END
"""

# Were the confidences exact, `doubt` would be the chance that a decision changes what is exported.
UNDECIDED = f"""
SELECT term_a, term_b, type, confidence, score, usefulness, given_a AS concept_a, given_b AS concept_b
FROM (
    SELECT
        pairs.*,
        CASE
            WHEN is_drafted THEN least(confidence, 1 - confidence)
            WHEN direct IS NOT NULL THEN direct / 2
            WHEN confidence >= {CONFIDENT}::FLOAT THEN 1 - confidence
            ELSE coalesce(confidence, 1)
        END AS doubt,
        CASE WHEN type = 'synonym' THEN 9 WHEN type IN ('hypernym', 'hyponym') THEN 3 ELSE 1 END AS stake,
        ln(10 + least(coalesce(a.frequency, 0), coalesce(b.frequency, 0))) AS reach,
        -- Beside a thesaurus, a pair of two other terms matters to a synonym file at most.
        if(coalesce(given_a, given_b) IS NULL AND {_HAS_THESAURUS}, 0.1, 1)
            * doubt * stake * reach * coalesce(score, 0.5) AS usefulness,
        (SELECT count(*) FROM concept_link WHERE concept_b = given_b AND pairs.type = 'synonym') AS links_to_b
    FROM ({_OPEN_PAIRS}) pairs JOIN term a ON a.term = term_a JOIN term b ON b.term = term_b
)
-- Accepting a synonym merges the first concept into the second, which should be the better established.
QUALIFY 1 = row_number() OVER (
    PARTITION BY sides
    ORDER BY type IS DISTINCT FROM 'synonym', NOT is_drafted, type IN ('hyponym', 'meronym'), links_to_b DESC,
        score DESC, term_a, term_b, given_a
)
ORDER BY usefulness DESC, term_a, term_b, given_a, given_b
LIMIT $limit
"""


def undecided(con: Connection, types: list[str], term: str | None, limit: int | None) -> "pa.Table":
    """One row an unordered pair, the most useful first."""
    return con.execute(UNDECIDED, {"types": types, "term": term, "limit": limit}).to_arrow_table()


def is_undecided(con: Connection, a: Side, b: Side) -> bool:
    query = f"""
        FROM (
            SELECT term_a, term_b FROM relation WHERE verdict IS NULL
            UNION ALL SELECT term_a, term_b FROM ({DRAFTED})
        )
        WHERE term_a = ? AND term_b = ?
            AND NOT EXISTS (FROM ({DECIDED}) WHERE sides = list_sort([?::TEXT, ?::TEXT]))
    """
    return bool(con.execute(query, [a.term, b.term, a.key, b.key]).fetchall())
