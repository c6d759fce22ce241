-- The median of the measures' scores, a missing one counting as 0.
CREATE OR REPLACE MACRO combine_median(measures, scale := 'fixed') AS TABLE
SELECT term_a, term_b, list_median(list_resize(scores, len(list_distinct(measures)), 0)) AS score
FROM (
    SELECT term_a, term_b, coalesce(list(score) FILTER (score > 0), []) AS scores
    FROM scaled_scores(measures, scale)
    GROUP BY term_a, term_b
);

CREATE OR REPLACE VIEW combined_median AS FROM combine_median(all_measures());
