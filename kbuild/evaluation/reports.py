"""Judging a knowledge base's measures against gold files, and storing the results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from kbuild.evaluation.benchmark import Benchmark, one_class
from kbuild.evaluation.metrics import Array, linked_terms, mean_average_precision, weighted_f1
from kbuild.runtime.errors import KbuildError
from kbuild.sources.gold import Gold
from kbuild.store.connections import Connection
from kbuild.store.hybrid import inputs_of
from kbuild.store.loading import replace_rows
from kbuild.store.logit import stored_logit
from kbuild.store.macros import FUSIONS
from kbuild.store.recipe import Recipe, read_recipe

DEPTH = 10
TEXT = pa.string()
SCHEMA = pa.schema({"dataset": TEXT, "measure": TEXT, "metric": TEXT, "value": pa.float64(), "note": TEXT})

# Terms that differ in case alone count as one.
NEIGHBOURS = """
SELECT a, max_by(b, {'score': score, 'tie': -place}, $depth)
FROM (
    SELECT lower(term_a) AS a, lower(term_b) AS b, max(score) AS score
    FROM similarity WHERE measure = $measure AND a <> b GROUP BY a, b
)
JOIN (SELECT lower(term) AS b, row_number() OVER (ORDER BY b) AS place FROM term GROUP BY b) USING (b)
GROUP BY a
"""


@dataclass
class Result:
    dataset: str
    measure: str
    metrics: dict[str, float]
    note: str | None = None
    curve: tuple[Array, Array] | None = field(default=None, repr=False)


def evaluate_rows(con: Connection, gold: Gold, measures: Sequence[str]) -> list[Result]:
    """The paper's protocol: correlations for judgements, precision and recall for labels."""
    recipe = read_recipe(con) or Recipe()
    singles = [name for name in measures if name != "hybrid"]
    # A fusion must rank within the gold rows, and Logit must leave out each row's fold.
    recombined = "hybrid" in measures and recipe.method in (*FUSIONS, "logit")
    bench = Benchmark(con, gold, [*singles, *inputs_of(con, recipe)] if recombined else measures)
    results = [judged(bench, name, bench.scores[name]) for name in singles]
    if recombined:
        results.append(judge_recombined(con, bench, recipe))
    elif "hybrid" in measures and recipe.method == "learned":
        note = overlap_note(con, bench.term_a, bench.term_b)
        results += [judged(bench, "hybrid", bench.scores["hybrid"], note), *typing_results(con, gold)]
    elif "hybrid" in measures:
        results.append(judged(bench, "hybrid", bench.scores["hybrid"]))
    nothing_judged = all(set(result.metrics) == {"coverage"} for result in results)
    if nothing_judged and bench.judgements is None and bench.related is not None:
        raise KbuildError(
            f"{one_class(gold.name, bench.related)}; give both related and random ones, "
            "or judge a thesaurus with --open"
        )
    return results


def judged(
    bench: Benchmark, measure: str, scores: Array, note: str | None = None, by_rank: bool = False
) -> Result:
    metrics = bench.judge(scores, by_rank) | {"coverage": bench.coverage(measure, scores)}
    return Result(bench.name, measure, metrics, note, bench.ranking.curve(scores) if bench.ranking else None)


def judge_recombined(con: Connection, bench: Benchmark, recipe: Recipe) -> Result:
    inputs = inputs_of(con, recipe)
    if recipe.method in FUSIONS:
        return judged(
            bench, "hybrid", bench.workbench.combine(recipe.method, inputs, recipe.scale), by_rank=True
        )
    logit = stored_logit(con, with_folds=True)
    folds = logit.folds_of(bench.term_a, bench.term_b)
    scores = logit.out_of_fold(bench.workbench.features(logit.measures, recipe.scale), folds)
    return judged(bench, "hybrid", scores, "out-of-fold" if (folds >= 0).any() else None)


def overlap_note(
    con: Connection, term_a: Sequence[str], term_b: Sequence[str], labels: bool = False
) -> str | None:
    from kbuild.query.inspection import training_overlap
    from kbuild.store.evidence import is_outdated

    if is_outdated(con):
        return "may be in-sample"
    return "in-sample" if training_overlap(con, term_a, term_b, labels) > 0 else None


def typing_results(con: Connection, gold: Gold) -> list[Result]:
    """Weighted F1 of the learned types on the test split, if there is one."""
    from kbuild.query.inspection import predict_labels

    test = [row for row, split in enumerate(gold.splits or ()) if split.lower() == "test"]
    if not test or gold.labels is None or (predicted := predict_labels(con, gold)) is None:
        return []
    a, b, truth, guesses = (
        [side[row] for row in test] for side in (gold.term_a, gold.term_b, gold.labels, predicted)
    )
    return [
        Result(gold.name, "hybrid", {"F1": weighted_f1(truth, guesses)}, overlap_note(con, a, b, labels=True))
    ]


def evaluate_open(
    con: Connection, gold: Gold, measures: Sequence[str], given: Sequence[tuple[str, str]] = ()
) -> list[Result]:
    """MAP@10 of each term's nearest neighbours in the whole vocabulary. Decisions play no part."""
    if gold.labels is None:
        raise KbuildError(f"{gold.name} has scores but no links; leave --open out")
    rows = zip(gold.term_a, gold.term_b, gold.labels, strict=True)
    seen = linked_terms(given)
    links = [
        (a, b)
        for a, b, label in rows
        if label.lower() not in ("random", "?") and b.lower() not in seen[a.lower()]
    ]
    if not (terms := linked_terms(links).keys()):
        raise KbuildError(f"{gold.name} has no links to find; it needs related pairs that are not --given")
    vocabulary = {term.lower() for (term,) in con.execute("SELECT term FROM term").fetchall()}
    if not terms & vocabulary:
        raise KbuildError(f"no term of {gold.name} is in the vocabulary; build with its terms as --terms")
    depth = DEPTH + max(map(len, seen.values()), default=0)
    results = []
    for measure in measures:
        neighbours = dict(con.execute(NEIGHBOURS, {"measure": measure, "depth": depth}).fetchall())
        metrics = {
            "MAP@10": mean_average_precision(neighbours, links, given, DEPTH),
            "term_coverage": len(terms & neighbours.keys()) / len(terms),
        }
        results.append(
            Result(gold.name, measure, metrics, open_note(con, links) if measure == "hybrid" else None)
        )
    return results


def open_note(con: Connection, links: Sequence[tuple[str, str]]) -> str | None:
    term_a, term_b = [a for a, _ in links], [b for _, b in links]
    method = (read_recipe(con) or Recipe()).method
    if method == "logit":
        folds = stored_logit(con, with_folds=True).folds_of(term_a, term_b)
        return "in-sample" if (folds >= 0).any() else None
    return overlap_note(con, term_a, term_b) if method == "learned" else None


def store_results(con: Connection, results: Sequence[Result]) -> pa.Table:
    """Replace earlier rows for the same data set, measure and metric, and give the new ones."""
    records = [
        (result.dataset, result.measure, metric, None if math.isnan(value) else value, result.note)
        for result in results
        for metric, value in result.metrics.items()
    ]
    rows = pa.Table.from_pylist([dict(zip(SCHEMA.names, record, strict=True)) for record in records], SCHEMA)
    curves = [
        pa.table(
            {
                "dataset": [result.dataset] * 101,
                "measure": [result.measure] * 101,
                "k": np.arange(101),
                "precision": result.curve[0],
                "recall": result.curve[1],
            }
        )
        for result in results
        if result.curve
    ]
    replace_rows(con, "evaluation", rows, ["dataset", "measure", "metric"])
    if curves:
        replace_rows(con, "evaluation_curve", pa.concat_tables(curves), ["dataset", "measure"])
    return rows
