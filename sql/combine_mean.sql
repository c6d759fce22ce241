-- The mean of the measures' scores, a missing one counting as 0.
CREATE OR REPLACE MACRO combine_mean(measures, scale := 'fixed') AS TABLE
SELECT term_a, term_b, coalesce(sum(score), 0) / len(list_distinct(measures)) AS score
FROM scaled_scores(measures, scale)
GROUP BY term_a, term_b;

CREATE OR REPLACE VIEW combined_mean AS FROM combine_mean(all_measures());
