"""The table `relation`: the hybrid's nearest neighbours, as amended by decisions."""

from collections.abc import Sequence

from kbuild.relation_types import CONFIDENT, INVERSE
from kbuild.store.connections import Connection
from kbuild.store.recipe import Recipe, read_recipe

INVERSE_TYPE = "CASE type " + " ".join(f"WHEN '{a}' THEN '{b}'" for a, b in INVERSE.items()) + " END"

FILL = """
INSERT INTO relation
WITH ruling AS (
    FROM (
        SELECT term_a, term_b, verdict, type FROM decision
        UNION ALL
        SELECT term_b, term_a, verdict, {inverse_type} FROM decision
    )
    WHERE term_a IN (SELECT term FROM term) AND term_b IN (SELECT term FROM term)
),
hybrid AS NOT MATERIALIZED (SELECT term_a, term_b, score FROM similarity WHERE measure = 'hybrid' AND {wanted}),
kept AS (
    SELECT term_a, term_b FROM {knn} WHERE score >= $min_score::FLOAT AND {wanted}
    UNION
    SELECT term_a, term_b
    FROM pair JOIN hybrid USING (term_a, term_b)
    WHERE type IN ('synonym', 'hypernym') AND confidence >= $confident::FLOAT AND score >= $min_score::FLOAT
    UNION
    SELECT term_a, term_b FROM ruling WHERE verdict = 'accepted' AND {wanted}
)
SELECT
    term_a,
    term_b,
    'hybrid',
    -- An accepted pair that is out of scope has no score.
    coalesce(hybrid.score, CASE WHEN NOT pair.imported THEN 0 END) AS best,
    row_number() OVER (PARTITION BY term_a ORDER BY best DESC NULLS LAST, term_b) AS rank,
    coalesce(ruling.type, pair.type),
    CASE WHEN verdict = 'accepted' THEN 1 ELSE pair.confidence END,
    verdict
FROM kept
LEFT JOIN hybrid USING (term_a, term_b)
LEFT JOIN pair USING (term_a, term_b)
LEFT JOIN ruling USING (term_a, term_b)
WHERE term_a <> term_b AND verdict IS DISTINCT FROM 'rejected'
ORDER BY term_a, rank
"""


def refresh_relation(con: Connection, terms: Sequence[str] | None = None) -> None:
    """Refill `relation`, for all terms or for some.

    A confident synonym or hypernym outlives the cut. Nothing moves up into the place of a rejected pair.
    """
    recipe = read_recipe(con) or Recipe()
    wanted = "true" if terms is None else "list_contains($terms::TEXT[], term_a)"
    named = {} if terms is None else {"terms": list(terms)}
    knn = "knn_percent('hybrid', $cut)" if recipe.k_percent else "knn_top('hybrid', $cut)"
    cut = recipe.k_percent or recipe.top or Recipe.top
    con.execute(f"DELETE FROM relation WHERE {wanted}", named)
    con.execute(
        FILL.format(inverse_type=INVERSE_TYPE, wanted=wanted, knn=knn),
        {**named, "cut": cut, "min_score": recipe.min_score, "confident": CONFIDENT},
    )
