"""Judges each fold's placement ranker on the vocabularies that it left out."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression

from kbuild.placement.lessons import LABEL, NARROWER
from kbuild.placement.placements import placements
from kbuild.placement.placer import Placer, learn
from kbuild.placement.ranker import Ranker
from kbuild.placement.suspicions import LEAST_CONFIDENCE, Inspection, confidence_of
from kbuild.placement.taxonomy import Taxonomy
from kbuild.runtime.workers import Workers
from training import trials
from training.data import Vocabulary, fold_of, ranker_path
from training.figures import Figures, excesses, means, show
from training.placing import SOURCES, Course
from training.taxonomies import taxonomy_of
from training.train import side_by_side

FEWEST_LABELS = 200
WORKERS = Workers(1)


def _learned(source: str, changed: Vocabulary) -> tuple[Taxonomy, Placer]:
    taxonomy = taxonomy_of(changed, fold_of(source), defined=False)
    general = Ranker.from_arrays(np.load(ranker_path(fold_of(source))))
    return taxonomy, learn(general, taxonomy, taxonomy.with_parents, taxonomy.other_labels, WORKERS)


def _has_labels(vocabulary: Vocabulary) -> bool:
    return sum(len(terms) - 1 for terms in vocabulary.labels.values()) >= FEWEST_LABELS


def _placing(source: str) -> Figures:
    whole, figures = Course(source).vocabulary, {}
    tasks = {"placement": (trials.without_leaves, NARROWER), "labels": (trials.without_labels, LABEL)}
    for name, (hide, action) in list(tasks.items())[: 1 + _has_labels(whole)]:
        changed, asked = hide(whole)
        (taxonomy, placer), ids = _learned(source, changed), list(changed.labels)
        terms = taxonomy.means.terms([term for term, *_ in asked], [None] * len(asked))
        for stage, each in (("_untuned", Placer(placer.general)), ("", placer)):
            found, ranked = (
                list(placements(taxonomy, each, terms, [action], 5, (), WORKERS)),
                defaultdict(list),
            )
            for placement in found:
                ranked[placement.term].append(ids[placement.concept])
            figures[f"{name}{stage}@1"], figures[f"{name}{stage}@5"] = trials.hits(
                list(ranked.values()), asked
            )
        right = np.array([ids[each.concept] in asked[each.term][2] for each in found])
        figures |= excesses(name, np.array([each.confidence for each in found]), right)
        trial = placer.trials[("narrower", "label")[action]]
        figures[f"{name}_claimed"] = trial.first / trial.asked
    show(source, figures)
    return figures


def placing() -> None:
    show("mean", means(side_by_side(_placing, SOURCES)))


FAULTS: dict[str, Callable[[Vocabulary], tuple[Vocabulary, set[str]]]] = {
    "misplaced": trials.with_misplaced,
    "too-high": trials.with_too_high,
    "duplicate": trials.with_duplicates,
    "misnamed": trials.with_misnamed,
}


def _suspected(task: tuple[str, str]) -> tuple[np.ndarray, np.ndarray, int]:
    """Each finding's ratio and whether it is a made-up fault, the highest first, and the number of those."""
    check, source = task
    changed, faulty = FAULTS[check](Course(source).vocabulary)
    taxonomy, placer = _learned(source, changed)
    inspection = Inspection(taxonomy, list(changed.labels), placer, WORKERS)
    found = (
        inspection.of_labels(taxonomy.other_labels)
        if check == "misnamed"
        else inspection.of_concepts(taxonomy.with_parents)
    )
    found = sorted((each for each in found if each.check == check), key=lambda each: -each.confidence)
    right = [each.concept in faulty and (check != "duplicate" or each.other in faulty) for each in found]
    return (
        np.array([each.confidence for each in found]),
        np.array(right),
        len(faulty) // (1 + (check == "duplicate")),
    )


def suspicions() -> None:
    for check in FAULTS:
        sources = [
            each
            for each in SOURCES
            if check in ("misplaced", "too-high") or _has_labels(Course(each).vocabulary)
        ]
        results = side_by_side(_suspected, [(check, source) for source in sources])
        ratios, right = (np.concatenate([each[part] for each in results]) for part in (0, 1))
        line = LogisticRegression().fit(np.log(ratios[ratios > 0.5, None]), right[ratios > 0.5])
        confidence = np.array([confidence_of(check, ratio) for ratio in ratios])
        listed = confidence >= LEAST_CONFIDENCE
        figures = {
            "found_in_as_many": np.mean([own[:count].sum() / count for _, own, count in results]),
            "listed_recall": right[listed].sum() / sum(count for *_, count in results),
            "listed_precision": right[listed].mean(),
            "slope": line.coef_[0, 0],
            "intercept": line.intercept_[0],
        }
        show(check, figures | excesses("excess", confidence, right))
