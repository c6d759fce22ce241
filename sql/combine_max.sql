-- The highest of the measures' scores.
CREATE OR REPLACE MACRO combine_max(measures, scale := 'fixed') AS TABLE
SELECT term_a, term_b, coalesce(max(score), 0) AS score
FROM scaled_scores(measures, scale)
GROUP BY term_a, term_b;

CREATE OR REPLACE VIEW combined_max AS FROM combine_max(all_measures());
