-- The sigmoid of the mean of (score - mean) / deviation, a missing score counting as 0.
-- A measure that never varies adds 0. Z-scores are the same on either scale.
CREATE OR REPLACE MACRO combine_mean_zscore(measures, scale := 'fixed') AS TABLE
WITH varying AS (FROM chosen_measures(measures) WHERE deviation > 0)
SELECT
    term_a,
    term_b,
    sigmoid(
        (coalesce(sum(score / deviation), 0) - (SELECT coalesce(sum(mean / deviation), 0) FROM varying))
        / len(list_distinct(measures))
    ) AS score
FROM scaled_scores(measures, 'fixed')
LEFT JOIN varying USING (measure)
GROUP BY term_a, term_b;

CREATE OR REPLACE VIEW combined_mean_zscore AS FROM combine_mean_zscore(all_measures());
