-- What every combination method starts from.

CREATE OR REPLACE MACRO sigmoid(z) AS 1 / (1 + exp(least(-z, 700)));

CREATE OR REPLACE VIEW single_measure AS
SELECT * FROM measure m WHERE m.skipped IS NULL AND m.family <> 'hybrid';

CREATE OR REPLACE MACRO all_measures() AS (SELECT list(m.measure) FROM single_measure m);

-- The rows of `measure` for a list of names. A misspelt name must not count as a measure that scores 0.
CREATE OR REPLACE MACRO chosen_measures(measures) AS TABLE
SELECT m.*
FROM (SELECT DISTINCT unnest(measures) AS name) given
LEFT JOIN single_measure m ON m.measure = given.name
WHERE CASE WHEN m.measure IS NULL THEN error('no measure named ' || given.name) ELSE true END;

-- Each measure's bounds over the pairs in scope, where a missing row is a 0.
CREATE OR REPLACE VIEW score_range AS
SELECT
    s.measure,
    CASE
        WHEN count(*) < (
            SELECT count(*) FROM pair p
            WHERE p.term_a <> p.term_b AND (m.family = 'imported' OR NOT p.imported)
        ) THEN 0
        ELSE min(s.score)
    END::DOUBLE AS lowest,
    max(s.score)::DOUBLE AS highest
FROM similarity s
JOIN single_measure m USING (measure)
WHERE s.term_a <> s.term_b
GROUP BY s.measure, m.family;

-- The scores above 0, as stored (scale 'fixed') or as (s - min) / (max - min) (scale 'minmax').
-- Each pair in scope also has one row with no measure and no score, so that grouping by pair loses none.
CREATE OR REPLACE MACRO scaled_scores(measures, scale) AS TABLE
WITH chosen AS (FROM chosen_measures(measures)),
-- A pair that came with imported scores is out of scope for the built measures.
unscored AS (
    SELECT p.term_a, p.term_b FROM pair p
    WHERE p.imported AND EXISTS (FROM chosen c WHERE c.family <> 'imported')
),
bounds AS (
    SELECT c.measure, coalesce(r.lowest, 0) AS lowest, coalesce(r.highest - r.lowest, 1) AS width
    FROM chosen c
    LEFT JOIN (
        FROM score_range
        WHERE highest > lowest AND CASE scale
            WHEN 'minmax' THEN true WHEN 'fixed' THEN false ELSE error('the scale is fixed or minmax')
        END
    ) r USING (measure)
)
FROM (
    SELECT s.term_a, s.term_b, s.measure, least((s.score - b.lowest) / b.width, 1) AS score
    FROM similarity s
    JOIN bounds b USING (measure)
    WHERE s.score > b.lowest
    UNION ALL
    SELECT p.term_a, p.term_b, NULL, NULL FROM pair p
)
ANTI JOIN unscored USING (term_a, term_b);
