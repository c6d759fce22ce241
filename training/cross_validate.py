"""Judges each fold's model on what it left out: python -m training.cross_validate [PART...]

These are the figures by which settings are chosen. Run `training.train` first.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np

from kbuild.evaluation import metrics
from kbuild.evaluation.held_out import open_map
from kbuild.model.evidence import Evidence
from kbuild.model.fine_tuning import Examples, learn
from kbuild.model.hybrid import INVERSE_PLACES, Model, Predictions, both_ways, setting_of
from kbuild.model.labeller import likeliest_labels, train_labeller
from kbuild.model.labels import TYPE_NAMES, type_of
from kbuild.model.model_file import from_bytes, shipped
from kbuild.model.overlap import hash_pairs
from kbuild.model.relation_types import CONFIDENT, GOOD_NEIGHBOUR, TYPES
from kbuild.model.thesaurus_objectives import Concepts
from kbuild.runtime.arrays import Bools, Floats, places_in_runs
from kbuild.runtime.progress import Progress
from kbuild.runtime.workers import Workers
from kbuild.sources.gold import Gold
from training.builds import BUILDS, EXTRACTED, LABELS, PREFERRED, Build
from training.cross_validate_placing import placing, suspicions
from training.data import FOLDS, gold, gold_pairs, lemma_hashes, model_path
from training.examples import (
    JUDGEMENTS,
    LABELLED,
    NEVER_TRAINED_ON,
    RELATIONS,
    TYPED,
    labelled_pairs,
    located,
)
from training.figures import Figures, Relations, broader_figures, means, show, synonym_figures
from training.networks import ENGLISH_ONLY, FAMILIES, without
from training.train import in_fold

WORKERS = Workers()
WORD_SETS = (*NEVER_TRAINED_ON, *JUDGEMENTS, *RELATIONS)
LEFT_OUT = [build for build in BUILDS if build.fold is not None and build.kind in (PREFERRED, LABELS)]
# Those of bare English labels, as the protocols have them.
PLAIN = [
    build for build in LEFT_OUT if (build.supply, build.language) == ("nothing", "en") and build.most > 500
]


@cache
def fold_model(fold: int) -> Model:
    return from_bytes(model_path(fold).read_bytes(), str(model_path(fold)))


def judge(model: Model, evidence: Evidence) -> Predictions:
    around, first = model.survey(evidence, WORKERS)
    return model.judge(evidence, setting_of(model, evidence.terms, around), WORKERS, first)


def relations_of(evidence: Evidence, predictions: Predictions) -> Relations:
    """The default cut."""
    rows, a, b, types = both_ways(evidence, predictions.types)
    order = np.lexsort((-predictions.scores[rows], a))
    rows, a, b, names = rows[order], a[order], b[order], TYPE_NAMES[types[order]]
    outlives = np.isin(names, ("synonym", "hypernym")) & (predictions.confidence[rows] >= CONFIDENT)
    kept = ((places_in_runs(a) < 10) | outlives) & (predictions.scores[rows] >= GOOD_NEIGHBOUR)
    return Relations(
        a[kept], b[kept], names[kept], predictions.confidence[rows[kept]], predictions.direct[rows[kept]]
    )


def figures_of(build: Build, withheld: tuple[str, ...] = ()) -> Figures:
    evidence, vocabulary = build.evidence, build.vocabulary
    predictions = judge(fold_model(build.fold), without(evidence, withheld))
    relations, links = relations_of(evidence, predictions), vocabulary.links()
    if build.kind == PREFERRED:
        ours, minilm = (
            open_map(evidence, s, [link[:2] for link in links])
            for s in (predictions.scores, evidence.scores["embedding"])
        )
        return {"MAP_ratio": ours / minilm} | broader_figures(vocabulary, relations)
    return synonym_figures(vocabulary, relations) if sum(link[2] == "synonym" for link in links) > 100 else {}


def vocabularies() -> None:
    found = {build: figures_of(build) for build in LEFT_OUT}
    for build, figures in found.items():
        show(str(build), figures)
    show("mean, on bare labels", means(found[build] for build in PLAIN))


def health() -> None:
    """Two labels of one title are synonyms, and recall is of the file's own links."""
    build = next(build for build in BUILDS if (build.supply, build.kind) == ("health", LABELS))
    evidence = build.evidence
    a, b, rows = located(evidence, gold("thesauri/health"))
    same = Concepts.of_links(len(evidence.terms), a, b, np.full(len(a), "synonym")).same(
        evidence.a, evidence.b
    )
    predictions = judge(fold_model(build.fold), evidence)
    order = np.flatnonzero(predictions.types == TYPES.index("synonym"))
    order = order[np.argsort(-predictions.confidence[order])]
    precision, recall = (
        np.cumsum(same[order]) / np.arange(1, len(order) + 1),
        np.cumsum(np.isin(order, rows)) / len(rows),
    )
    last = np.sum(predictions.confidence[order] >= CONFIDENT) - 1
    show(
        "health with its corpus",
        {
            "precision": precision[last],
            "recall": recall[last],
            "recall_at_0.95": recall[precision >= 0.95].max(initial=0),
        },
    )


def extracted() -> None:
    """Against the model-labelled pairs. One that has no label counts as wrong."""
    for build in (build for build in BUILDS if build.kind == EXTRACTED):
        pairs, predictions = labelled_pairs(build.source), judge(fold_model(build.fold), build.evidence)
        rows, labels = located(build.evidence, pairs)[2], np.array(pairs.labels)
        confident = np.flatnonzero(
            (predictions.types == TYPES.index("synonym")) & (predictions.confidence >= CONFIDENT)
        )
        right, unsure = (np.isin(confident, rows[labels == label]).sum() for label in ("synonym", "unsure"))
        show(
            str(build),
            {
                "confident": len(confident),
                "precision": right / max(len(confident) - unsure, 1),
                "recall": right / np.sum(labels == "synonym"),
            },
        )
        if (LABELLED / f"{build.source}-broader.tsv").exists():
            pairs = labelled_pairs(f"{build.source}-broader")
            a, b, rows = located(build.evidence, pairs)
            types = np.where(a > b, INVERSE_PLACES[predictions.types[rows]], predictions.types[rows])
            confident = (
                (rows >= 0) & (TYPE_NAMES[types] == "hypernym") & (predictions.confidence[rows] >= CONFIDENT)
            )
            show(
                "  of its sample of broader terms",
                {
                    "confident": confident.sum(),
                    "precision": np.mean(np.array(pairs.labels)[confident] == "hypernym"),
                },
            )


def word_figure(name: str, scores: Floats, kept: Bools) -> float:
    pairs = gold(name)
    if pairs.scores is not None:
        return metrics.correlations(pairs.scores[kept], scores[kept])["spearman"]
    a, b, labels = map(np.array, (pairs.term_a, pairs.term_b, pairs.labels))
    kept = kept & (labels != "?")
    return metrics.Ranking(a[kept], b[kept], labels[kept] != "random").metrics(scores[kept])["P(50)"]


def show_word_sets(label: str, evidence: Evidence, halves: tuple[str, ...] = ("",)) -> None:
    """Every row is scored by the run that left it out. Settings are chosen on the even half."""
    by_fold = [judge(fold_model(fold), evidence).scores for fold in range(len(FOLDS))]
    for half in halves:
        figures = {}
        for name in WORD_SETS:
            rows = located(evidence, gold(name))[2]
            scores = np.select(
                [in_fold(name, fold) for fold in range(len(FOLDS))], [each[rows] for each in by_fold]
            )
            is_odd = (lemma_hashes(gold(name).term_a) if name in RELATIONS else gold_pairs(name)) % np.uint64(
                2
            ) == 1
            kept = {"": is_odd | True, "odd": is_odd, "even": ~is_odd}[half]
            figures[name.partition("/")[2]] = word_figure(name, scores, kept)
        show(f"{label} {half}", figures)


@cache
def pairs_alone() -> Evidence:
    evidence = BUILDS[0].evidence
    rows = np.unique(np.concatenate([located(evidence, gold(name))[2] for name in WORD_SETS]))
    return replace(evidence, proposed=np.zeros(len(evidence), bool)).take(rows)


def words(halves: tuple[str, ...] = ("", "odd")) -> None:
    show_word_sets("among 14,000 terms", BUILDS[0].evidence, halves)
    show_word_sets("pairs alone", pairs_alone(), halves)


def ablations() -> None:
    for name, measures in (
        FAMILIES | {"projections": ("embedding_parent",), "English": ENGLISH_ONLY}
    ).items():
        found = means(figures_of(build, measures) for build in PLAIN)
        show(f"without {name}", {key: found[key] for key in ("MAP_ratio", "F1")})
        show_word_sets(f"without {name}", without(pairs_alone(), measures))


def typing(splits: tuple[str, ...] = ("test",)) -> None:
    """A file's own labels, learned from its training split; then the shipped model's types."""
    evidence, truths, guesses = BUILDS[0].evidence, [], []
    predictions = judge(shipped(), evidence)
    for name in TYPED:
        (a, b, rows), labels = located(evidence, gold(name)), np.array(gold(name).labels)
        judged = np.isin(gold(name).splits, splits)
        # A pair may stand in both splits, the other way round.
        trained = (np.array(gold(name).splits) == "train") & ~np.isin(rows, rows[judged])
        scores = {}
        for setting, measures in (
            (("F1", ()), ("without_wordnet", FAMILIES["wordnet"])) if judged.any() else ()
        ):
            part = without(evidence, measures)
            labeller = train_labeller(
                part.take(rows[trained]), labels[trained].tolist(), (a > b)[trained], Progress()
            )
            guessed = likeliest_labels(labeller, part.take(rows[judged]), (a > b)[judged])
            scores[setting] = metrics.weighted_f1(labels[judged].tolist(), guessed)
        show(name, scores)
        types = np.where(a > b, INVERSE_PLACES[predictions.types[rows]], predictions.types[rows])
        guesses += np.where(predictions.confidence[rows] >= CONFIDENT, TYPE_NAMES[types], "")[
            judged & (a != b)
        ].tolist()
        truths += map(type_of, labels[judged & (a != b)])
    truth, guess = np.array(truths), np.array(guesses)
    for kind in ("synonym", "hypernym", "cohyponym", "antonym", "meronym"):
        right = (truth == kind) & (guess == kind)
        show(
            f"confident {kind}",
            {"pairs": np.sum(guess == kind), "precision": right.sum() / max(np.sum(guess == kind), 1)},
        )


def given_half() -> None:
    """`kbuild train` on half of a vocabulary's links, judged on the other half."""
    for build in (
        build for build in PLAIN if build.kind == PREFERRED and build.source in ("uat", "reegle", "d3fend")
    ):
        evidence, model, links = (
            build.evidence,
            fold_model(build.fold),
            np.array(build.vocabulary.links(), object),
        )
        is_given = hash_pairs(*links.T[:2]) % np.uint64(2) == 0
        file = Examples.of(
            Gold(build.source, *links[is_given].T[:2].tolist(), labels=links[is_given, 2].tolist()), evidence
        )
        trained = learn(
            model, evidence, model.survey(evidence, WORKERS)[0], [file], evidence.a[:0], Progress()
        )
        scores = {
            "MiniLM": evidence.scores["embedding"],
            "before": judge(model, evidence).scores,
            "after": judge(trained, evidence).scores,
        }
        hidden, given = (links[side, :2].tolist() for side in (~is_given, is_given))
        show(
            f"{build.source}, given half",
            {name: open_map(evidence, each, hidden, given) for name, each in scores.items()},
        )


PARTS = {
    part.__name__: part
    for part in (vocabularies, health, extracted, words, ablations, typing, given_half, placing, suspicions)
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
