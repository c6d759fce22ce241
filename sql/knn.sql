-- kNN thresholding. A term is never its own neighbour, and a pair that scores 0 is never kept.

-- How many of n rows are k percent, rounding halves up.
CREATE OR REPLACE MACRO percent_of(k, n) AS floor((k * n + 50) / 100);

-- Every candidate, best first. Tied scores are ordered by term_b in `rank`, and share `mean_rank`.
CREATE OR REPLACE MACRO knn_ranked(measure_name) AS TABLE
SELECT
    s.term_a,
    s.term_b,
    s.score,
    row_number() OVER (PARTITION BY s.term_a ORDER BY s.score DESC, s.term_b) AS rank,
    (rank() OVER by_score + count(*) OVER by_score) / 2 AS mean_rank
FROM similarity s
WHERE s.measure = measure_name AND s.term_a <> s.term_b AND s.score > 0
WINDOW by_score AS (PARTITION BY s.term_a ORDER BY s.score DESC);

CREATE OR REPLACE MACRO knn_top(measure, n) AS TABLE
SELECT r.term_a, r.term_b, r.score, r.rank FROM knn_ranked(measure) r WHERE r.rank <= n;

-- The best k percent of each term's pairs in scope. Tied pairs stay or go together.
CREATE OR REPLACE MACRO knn_percent(measure, k) AS TABLE
SELECT r.term_a, r.term_b, r.score, r.rank
FROM knn_ranked(measure) r
JOIN (SELECT p.term_a, count(*) AS size FROM pair p WHERE p.term_a <> p.term_b GROUP BY ALL) scope USING (term_a)
WHERE r.mean_rank <= percent_of(k, scope.size);
