-- The sigmoid of the intercept plus the weighted scores. It has no rows until `logit_weight` is filled.
CREATE OR REPLACE MACRO combine_logit(measures, scale := 'fixed') AS TABLE
SELECT
    term_a,
    term_b,
    sigmoid(
        coalesce(sum(score * weight), 0)
        + (SELECT coalesce(sum(w.weight), 0) FROM logit_weight w WHERE w.measure = '(intercept)')
    ) AS score
FROM scaled_scores(measures, scale)
LEFT JOIN logit_weight USING (measure)
WHERE EXISTS (FROM logit_weight)
GROUP BY term_a, term_b;

CREATE OR REPLACE VIEW combined_logit AS FROM combine_logit(all_measures());
