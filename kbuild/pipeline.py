"""The stages of a build, in order."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from kbuild.measures.registry import choose
from kbuild.plan import BuildRecord, plan_build, start_workers
from kbuild.progress import Progress
from kbuild.publication import make_publication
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
from kbuild.vocabulary import gather_vocabulary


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
            terms, resources.definitions = vocabulary.terms, vocabulary.definitions
        scorers = {}
        for measure in measures:
            with record.stage(measure.name):
                scorers[measure.name] = measure.fit(resources, terms)

        with record.stage("candidates"):
            proposed = np.zeros(0, np.int64)
            if vocabulary.is_open:
                proposed = propose(measures, scorers, len(terms), recipe.top or 10, workers)
            everything = pair_codes(*np.triu_indices(len(terms) * options.exhaustive, 1))
            scope = np.unique(np.concatenate([proposed, everything, pair_codes(*vocabulary.given)]))

        with record.stage("scores"):
            samples = {}
            for measure in measures:
                sample = sample_pairs(len(terms), SAMPLED_REMOTE_PAIRS if measure.remote else SAMPLED_PAIRS)
                scorers[measure.name].prepare(*pairs_of(np.union1d(scope, sample)))
                samples[measure.name] = scorers[measure.name].pairs(*pairs_of(sample))
            evidence = score(terms, scorers, scope, workers)

        publication = make_publication(
            resources, vocabulary, scorers, samples, skipped, evidence, recipe, record
        )
        publish(path, publication, workers.progress)
