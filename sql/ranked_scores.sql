-- scaled_scores, with each score's rank among term_a's (ties share their mean rank),
-- the number of term_a's pairs that its measure scored, and the number in scope.
CREATE OR REPLACE MACRO ranked_scores(measures, scale) AS TABLE
WITH scores AS (FROM scaled_scores(measures, scale)),
sizes AS (SELECT term_a, count(*) AS size FROM scores WHERE measure IS NULL GROUP BY term_a)
SELECT
    *,
    (rank() OVER by_score + count(*) OVER by_score) / 2 AS mean_rank,
    count(*) OVER (PARTITION BY term_a, measure) AS scored
FROM scores
JOIN sizes USING (term_a)
WINDOW by_score AS (PARTITION BY term_a, measure ORDER BY score DESC);
