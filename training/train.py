"""Trains the shipped models, and writes them into the package: python -m training.train [STEP...]

The steps are `parents`, `builds`, `networks`, `lessons` and `ranker`. Each leaves its result for the next,
and all run by default.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from kbuild.measures import projections
from kbuild.model import model_file
from kbuild.model.hybrid import Model
from kbuild.model.network import Network
from kbuild.model.overlap import hash_pairs, pair_hashes
from kbuild.placement import placer
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.workers import available_cores
from kbuild.sources.wordnet import write_gloss_corpus
from training import parents
from training.builds import BUILDS, LABELS, PREFERRED, SUPPLIES, Build, projections_file
from training.calibration import train_calibration
from training.data import (
    FOLDS,
    WORK,
    gold,
    gold_pairs,
    lemma_hashes,
    model_path,
    plain_resources,
    ranker_path,
    vocabulary,
)
from training.examples import JUDGEMENTS, NEVER_TRAINED_ON, RELATIONS, TRAINED_ON, Teacher, always_withheld
from training.networks import Settings, Table, outputs_of, train_networks
from training.placing import COURSES, Course, train_ranker

# The fold after the last leaves out nothing.
WHOLE = len(FOLDS)


def in_fold(name: str, fold: int) -> Bools:
    """A rating set is split by the hash of the lemmatised pair, and a ranking set by that of the target."""
    hashes = lemma_hashes(gold(name).term_a) if name in RELATIONS else gold_pairs(name)
    return hashes % np.uint64(len(FOLDS)) == fold


def withheld_from(fold: int) -> Ints:
    held = [gold_pairs(name)[in_fold(name, fold)] for name in (*NEVER_TRAINED_ON, *JUDGEMENTS, *RELATIONS)]
    return np.concatenate([always_withheld(), *held])


def side_by_side(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """The processes are forked, so they share what has been loaded."""
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool(min(available_cores(), 4)) as pool:
        return pool.map(function, items, chunksize=1)


hierarchies = cache(parents.sources)


@cache
def tables() -> list[Table]:
    names = list(BUILDS[0].evidence.take(slice(1)).features())
    return [Table(Teacher(build), names) for build in BUILDS]


def train_parents() -> None:
    hierarchies()
    side_by_side(_train_projections, range(WHOLE + 1))
    Path(str(projections.SHIPPED)).write_bytes(projections_file(None).read_bytes())


def _train_projections(fold: int) -> None:
    projections_file(fold).write_bytes(parents.train_without(fold, hierarchies()).to_bytes())


def make_builds() -> None:
    write_gloss_corpus(plain_resources().wordnet, SUPPLIES["glosses"]["corpus"])
    side_by_side(Build.make, BUILDS)


def _train_fold(fold: int) -> tuple[Sequence[Network], dict[int, list[Floats]]]:
    """The networks, and their outputs by the place of each build that they have not seen."""
    networks = train_networks(
        [table for table in tables() if table.build.fold != fold], withheld_from(fold), Settings()
    )
    # The first fold also answers for the builds that are in every run, which alone have parts and opposites.
    unseen = (place for place, build in enumerate(BUILDS) if (build.fold or 0) == fold)
    return networks, {place: outputs_of(networks, tables()[place]) for place in unseen}


def trained_pairs() -> tuple[list[str], Ints]:
    """The gold sets' names, and the hashes by which `evaluate` tells a figure that is in-sample."""
    listed = [build for build in BUILDS if build.kind in (PREFERRED, LABELS) and build.fold is not None]
    sources = sorted({build.source for build in listed})
    # The projections learned from whole hierarchies.
    vocabularies = [
        *(build.vocabulary for build in listed),
        *(vocabulary(name).preferred() for name in sources),
    ]
    pairs = {link[:2] for each in vocabularies for link in each.links()}
    pairs.update(
        pair for name in TRAINED_ON for pair in zip(gold(name).term_a, gold(name).term_b, strict=True)
    )
    term_a, term_b = map(list, zip(*pairs, strict=True))
    is_withheld = np.isin(pair_hashes(lemma_hashes(term_a), lemma_hashes(term_b)), always_withheld())
    names = [*TRAINED_ON, *(f"vocabularies/{name}" for name in sources)]
    return names, np.unique(hash_pairs(term_a, term_b)[~is_withheld])


def train_hybrid() -> None:
    tables()
    # The longest run starts first.
    results = side_by_side(_train_fold, range(WHOLE, -1, -1))[::-1]
    seen = {place: stages for _, outputs in results for place, stages in outputs.items()}
    names, pairs = trained_pairs()
    for fold, (networks, _) in enumerate(results):
        others = [(tables()[place], stages) for place, stages in seen.items() if BUILDS[place].fold != fold]
        model = Model(*networks, train_calibration(others, always_withheld()), np.array(names), pairs)
        model_file.save_model(model, model_path(fold))
    model_file.save_model(model, Path(str(model_file.SHIPPED)))


def make_lessons() -> None:
    side_by_side(Course.make, COURSES)


def train_rankers() -> None:
    side_by_side(_train_ranker, range(WHOLE + 1))
    Path(str(placer.SHIPPED)).write_bytes(ranker_path(WHOLE).read_bytes())


def _train_ranker(fold: int) -> None:
    placer.save_ranker(train_ranker([course for course in COURSES if course.fold != fold]), ranker_path(fold))


STEPS = {
    "parents": train_parents,
    "builds": make_builds,
    "networks": train_hybrid,
    "lessons": make_lessons,
    "ranker": train_rankers,
}

if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or STEPS:
        start = time.perf_counter()
        STEPS[name]()
        print(f"{name}: {time.perf_counter() - start:.0f} s", flush=True)
