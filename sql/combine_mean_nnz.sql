-- The mean of the scores above 0.
CREATE OR REPLACE MACRO combine_mean_nnz(measures, scale := 'fixed') AS TABLE
SELECT term_a, term_b, coalesce(avg(score), 0) AS score
FROM scaled_scores(measures, scale)
GROUP BY term_a, term_b;

CREATE OR REPLACE VIEW combined_mean_nnz AS FROM combine_mean_nnz(all_measures());
