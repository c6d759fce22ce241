"""The stages of a build, in order."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kbuild.measures.base import Measure
from kbuild.measures.registry import choose
from kbuild.plan import BuildRecord, plan_build, start_workers
from kbuild.progress import Progress
from kbuild.publication import Findings, make_publication
from kbuild.resources import Resources
from kbuild.scoring import (
    SAMPLED_PAIRS,
    SAMPLED_REMOTE_PAIRS,
    pair_codes,
    pairs_of,
    propose,
    sample_pairs,
    score,
)
from kbuild.store.publish import publish, read_previous
from kbuild.vocabulary import Vocabulary, gather_vocabulary


def run_build(path: Path, given: Mapping[str, Any], progress: Progress | None = None) -> None:
    previous = read_previous(path)
    options, recipe = plan_build(path, given, previous)
    with closing(start_workers(options, progress)) as workers:
        resources = Resources(options, workers)
        measures, skipped = choose(options.measures, resources)
        record = BuildRecord(resources, measures)
        if previous and record.repeats(previous) and recipe == previous.recipe:
            workers.progress.note(f"{path} is up to date.")
            return

        with record.stage("terms"):
            vocabulary = gather_vocabulary(resources)
        findings = apply_measures(resources, vocabulary, measures, recipe.top or 10, record)
        publish(
            path, make_publication(resources, vocabulary, findings, skipped, recipe, record), workers.progress
        )


def apply_measures(
    resources: Resources, vocabulary: Vocabulary, measures: Sequence[Measure], top: int, record: BuildRecord
) -> Findings:
    terms, resources.definitions = vocabulary.terms, vocabulary.definitions
    scorers = {}
    for measure in measures:
        with record.stage(measure.name):
            scorers[measure.name] = measure.fit(resources, terms)

    with record.stage("candidates"):
        proposed = propose(
            measures if vocabulary.is_open else [], scorers, len(terms), top, resources.workers
        )
        everything = pair_codes(*np.triu_indices(len(terms) * resources.options.exhaustive, 1))
        scope = np.unique(np.concatenate([proposed, everything, pair_codes(*vocabulary.given)]))

    with record.stage("scores"):
        samples = {}
        for measure in measures:
            sample = sample_pairs(len(terms), SAMPLED_REMOTE_PAIRS if measure.remote else SAMPLED_PAIRS)
            scorers[measure.name].prepare(*pairs_of(np.union1d(scope, sample)))
            samples[measure.name] = scorers[measure.name].pairs(*pairs_of(sample))
        evidence = score(terms, scorers, scope, resources.workers)
    return Findings(
        scorers, samples, replace(evidence, proposed=np.isin(scope, proposed, assume_unique=True))
    )
