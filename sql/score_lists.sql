-- Each pair's scores as a list in the order of `measures`, with 0 for a missing one: kb_combine's input.
CREATE OR REPLACE MACRO score_lists(measures, scale := 'fixed') AS TABLE
SELECT
    term_a,
    term_b,
    list_transform(measures, lambda name: coalesce(found[list_position(names, name)], 0)) AS scores
FROM (
    SELECT term_a, term_b, list(measure) AS names, list(score) AS found
    FROM scaled_scores(measures, scale)
    GROUP BY term_a, term_b
);
