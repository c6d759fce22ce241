-- A pair's mean rank r among term_a's n pairs, turned round into the score (n + 1 - r) / n.
-- Tied scores share their mean rank, and so do a measure's missing ones.
CREATE OR REPLACE MACRO combine_rank_fusion(measures, scale := 'fixed') AS TABLE
WITH ranked AS (FROM ranked_scores(measures, scale)),
-- A measure that scores m of the n pairs leaves the others tied at rank (m + 1 + n) / 2.
totals AS (SELECT term_a, count(measure) AS scored FROM ranked GROUP BY term_a),
mean_ranks AS (
    SELECT
        term_a,
        term_b,
        size,
        (size + 1) / 2 + (
            totals.scored / 2
            + coalesce(sum(mean_rank - (ranked.scored + 1 + size) / 2) FILTER (score > 0), 0)
        ) / len(list_distinct(measures)) AS mean_rank
    FROM ranked
    JOIN totals USING (term_a)
    GROUP BY term_a, term_b, size, totals.scored
)
SELECT term_a, term_b, (size + 1 - mean_rank) / size AS score FROM mean_ranks;

CREATE OR REPLACE VIEW combined_rank_fusion AS FROM combine_rank_fusion(all_measures());
