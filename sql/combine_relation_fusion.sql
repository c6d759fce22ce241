-- The share of the measures that put term_b in the best 20% of term_a's pairs.
CREATE OR REPLACE MACRO combine_relation_fusion(measures, scale := 'fixed') AS TABLE
SELECT
    term_a,
    term_b,
    count(*) FILTER (score > 0 AND mean_rank <= percent_of(20, size)) / len(list_distinct(measures)) AS score
FROM ranked_scores(measures, scale)
GROUP BY term_a, term_b;

CREATE OR REPLACE VIEW combined_relation_fusion AS FROM combine_relation_fusion(all_measures());
