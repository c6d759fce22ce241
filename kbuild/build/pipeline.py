"""The stages of a build, in order."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kbuild.build.losses import check_vocabulary
from kbuild.build.plan import Plan
from kbuild.build.publication import Findings, Judgement, make_publication
from kbuild.build.request import make_request
from kbuild.build.scoring import (
    SAMPLED_PAIRS,
    SAMPLED_REMOTE_PAIRS,
    propose,
    sample_pairs,
    score,
)
from kbuild.build.vocabulary import Vocabulary, gather_vocabulary
from kbuild.measures.base import Measure
from kbuild.measures.resources import Resources
from kbuild.model.evidence import Evidence
from kbuild.model.hybrid import Model, setting_of
from kbuild.runtime.arrays import pair_codes, pairs_of, union
from kbuild.runtime.cache_claims import claiming
from kbuild.runtime.options import BuildOptions
from kbuild.runtime.progress import Progress
from kbuild.runtime.workers import Workers
from kbuild.store.previous import read_previous
from kbuild.store.publish import Overtaken, publish


def run_build(path: Path, given: Mapping[str, Any], progress: Progress | None = None) -> None:
    previous = read_previous(path)
    request = make_request(path, given, previous.build if previous else {})
    with closing(start_workers(request.options, progress)) as workers:
        resources = Resources(request.options, workers)
        with claiming(resources.cache, path) as begin:
            plan = Plan(path, request, resources, previous)
            begin(plan.record["fingerprint"])
            if plan.changes_nothing:
                workers.progress.note(f"{path} is up to date.")
                return
            with plan.stage("terms"):
                vocabulary = gather_vocabulary(resources, previous.legacy if previous else None)
            plan.record["thesauri"] = vocabulary.thesaurus_files
            if previous and not request.fresh:
                check_vocabulary(path, request, vocabulary, previous)
            del previous
            findings = apply_measures(resources, vocabulary, plan.measures, plan.recipe.top or 10, plan.stage)
            resources.release()
            combine_and_publish(resources, vocabulary, findings, plan)


def start_workers(options: BuildOptions, progress: Progress | None) -> Workers:
    if options.scheduler is None:
        return Workers(options.jobs, progress)
    from kbuild.runtime.cluster import ClusterWorkers

    return ClusterWorkers(options.scheduler, progress or Progress())


def combine_and_publish(resources: Resources, vocabulary: Vocabulary, findings: Findings, plan: Plan) -> None:
    while True:
        with plan.stage("hybrid"):
            judgement = apply_model(plan.model, findings.evidence, resources.workers) if plan.model else None
        try:
            publication = make_publication(resources, vocabulary, findings, judgement, plan)
            return publish(plan.path, publication, resources.progress)
        except Overtaken:
            plan.settle_hybrid(read_previous(plan.path))


def apply_measures(
    resources: Resources,
    vocabulary: Vocabulary,
    measures: Sequence[Measure],
    top: int = 10,
    stage: Callable[[str], AbstractContextManager[Any]] = nullcontext,
) -> Findings:
    terms, workers = vocabulary.terms, resources.workers
    resources.definitions, resources.vocabulary = vocabulary.definitions, vocabulary.own_terms
    scorers = {}
    for measure in measures:
        with stage(measure.name):
            scorers[measure.name] = measure.fit(resources, terms)

    with stage("candidates"):
        proposers = measures if vocabulary.is_open else []
        proposed = propose(proposers, scorers, len(terms), top, workers)
        everything = pair_codes(*np.triu_indices(len(terms) * resources.options.exhaustive, 1))
        scope = union(proposed, everything, pair_codes(*vocabulary.given))

    with stage("scores"):
        samples = {}
        for remote, count in ((False, SAMPLED_PAIRS), (True, SAMPLED_REMOTE_PAIRS)):
            sample = sample_pairs(len(terms), count)
            asked = pairs_of(union(scope, sample))
            for name in (measure.name for measure in measures if measure.remote == remote):
                scorers[name].prepare(*asked)
                samples[name] = scorers[name].pairs(*pairs_of(sample))
        evidence = score(terms, scorers, scope, workers)
    evidence = replace(evidence, proposed=np.isin(scope, proposed, assume_unique=True))
    names = pa.array(terms, pa.string())
    return Findings([scorer.evidence(names) for scorer in scorers.values()], samples, evidence)


def apply_model(model: Model, evidence: Evidence, workers: Workers) -> Judgement:
    around, first = model.survey(evidence, workers)
    return Judgement(around, model.judge(evidence, setting_of(model, evidence.terms, around), workers, first))
