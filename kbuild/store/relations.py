"""The table `relation`: the hybrid's nearest neighbours, as amended by decisions."""

from collections.abc import Sequence
from typing import Any

from kbuild.model.relation_types import CONFIDENT
from kbuild.store.connections import Connection
from kbuild.store.recipe import Recipe, read_recipe

RELATIONS = """
WITH hybrid AS NOT MATERIALIZED (
    SELECT term_a, term_b, score FROM similarity WHERE measure = 'hybrid' AND {wanted}
),
kept AS (
    SELECT term_a, term_b FROM {knn} WHERE score >= $min_score::FLOAT AND {wanted}
    UNION
    SELECT term_a, term_b
    FROM pair JOIN hybrid USING (term_a, term_b)
    WHERE type IN ('synonym', 'hypernym') AND confidence >= $confident::FLOAT AND score >= $min_score::FLOAT
    UNION
    SELECT term_a, term_b FROM pair_verdict WHERE verdict = 'accepted' AND {wanted}
)
SELECT
    term_a,
    term_b,
    'hybrid' AS measure,
    -- An accepted pair that is out of scope has no score.
    coalesce(hybrid.score, CASE WHEN NOT pair.imported THEN 0 END) AS score,
    row_number() OVER (PARTITION BY term_a ORDER BY coalesce(hybrid.score, 0) DESC, term_b) AS rank,
    coalesce(pair_verdict.type, pair.type) AS type,
    CASE WHEN verdict = 'accepted' THEN 1 ELSE pair.confidence END AS confidence,
    verdict,
    CASE WHEN verdict IS NULL THEN pair.direct END AS direct
FROM kept
LEFT JOIN hybrid USING (term_a, term_b)
LEFT JOIN pair USING (term_a, term_b)
LEFT JOIN pair_verdict USING (term_a, term_b)
WHERE term_a <> term_b AND verdict IS DISTINCT FROM 'rejected'
ORDER BY term_a, rank
"""


def of_terms(terms: Sequence[str] | None) -> tuple[str, dict[str, Any]]:
    """A condition on term_a and its parameters. Unlike a list, IN lets DuckDB skip most of a table."""
    if terms is None:
        return "true", {}
    named = {f"term{at}": term for at, term in enumerate(terms)}
    return f"term_a IN ({', '.join(f'${name}' for name in named) or 'NULL'})", named


def relations_query(recipe: Recipe, terms: Sequence[str] | None) -> tuple[str, dict[str, Any]]:
    """The SQL and parameters that give the rows of `relation` under a recipe's cut.

    A confident synonym or hypernym outlives the cut. Nothing moves up into the place of a rejected pair.
    """
    wanted, named = of_terms(terms)
    knn = "knn_percent('hybrid', $cut)" if recipe.k_percent else "knn_top('hybrid', $cut)"
    cut = recipe.k_percent or recipe.top or Recipe.top
    query = RELATIONS.format(wanted=wanted, knn=knn)
    return query, {**named, "cut": cut, "min_score": recipe.floor, "confident": CONFIDENT}


def refresh_relation(con: Connection, terms: Sequence[str] | None = None) -> None:
    """Refill `relation`, for all terms or for some."""
    wanted, named = of_terms(terms)
    con.execute(f"DELETE FROM relation WHERE {wanted}", named)
    query, parameters = relations_query(read_recipe(con) or Recipe(), terms)
    con.execute(f"INSERT INTO relation BY NAME {query}", parameters)
