"""What a build is to do, given its options and the last build; and the record of what it did."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from kbuild.cache import CACHE_VERSION, digest
from kbuild.engines.addresses import check_engine_urls
from kbuild.errors import KbuildError
from kbuild.measures.base import Measure
from kbuild.options import BuildOptions
from kbuild.progress import Progress
from kbuild.resources import Resources
from kbuild.store.hybrid import check_method
from kbuild.store.publish import Previous
from kbuild.store.recipe import Recipe
from kbuild.workers import Workers

# These say where and how the work is done, and never change its result.
_MACHINE_OPTIONS = ("cache", "jobs", "scheduler")
# The recipe holds these, and `train` and `combine` may have changed it since.
_RECIPE_OPTIONS = ("method", "top", "k_percent", "min_score")


def plan_build(
    path: Path, given: Mapping[str, Any], previous: Previous | None
) -> tuple[BuildOptions, Recipe]:
    """Given no terms, corpus or pairs, a build repeats the last one, with whatever else is given."""
    given = {name: value for name, value in given.items() if value not in (None, (), [])}
    if project := given.pop("project", None):
        from kbuild.sources.project import read_project

        given = read_project(Path(project)) | given
    if unknown := given.keys() - set(BuildOptions.names()):
        raise KbuildError(f"unknown build option {min(unknown)!r}")
    if not given.keys() & {"terms", "corpus", "pairs"}:
        if previous is None or "options" not in previous.build:
            raise KbuildError(f"{path} has no build to repeat; give --terms, --corpus or --pairs")
        given = previous.build["options"] | given
    options = BuildOptions.of(**given)
    check_engine_urls(options)
    for name in ("jobs", "max_terms"):
        if given.get(name, 1) < 1:
            raise KbuildError(f"--{name.replace('_', '-')} must be at least 1, not {given[name]}")

    recipe = (previous and previous.recipe) or Recipe("mean_zscore")
    if options.method:
        check_method(options.method, ["learned"])
        recipe = replace(recipe, method=options.method, measures=(), scale="fixed")
    return options, recipe.cut(options.top, options.k_percent, options.min_score)


def start_workers(options: BuildOptions, progress: Progress | None) -> Workers:
    if options.scheduler is None:
        return Workers(options.jobs, progress)
    from kbuild.cluster_workers import ClusterWorkers

    return ClusterWorkers(options.scheduler, progress or Progress())


def input_hashes(resources: Resources) -> dict[str, str]:
    """The content hash of each of the user's files. It fails on one that is missing."""
    options = resources.options
    single = (options.terms, options.wiktionary, options.abstracts, options.vectors)
    paths = [*filter(None, single), *options.pairs, *resources.corpus_files]
    return {str(path.absolute()): resources.digest(path) for path in paths}


class BuildRecord:
    """The rows of the table `build`."""

    def __init__(self, resources: Resources, measures: Sequence[Measure]) -> None:
        options = json.loads(resources.options.to_json())
        for name in (*_RECIPE_OPTIONS, "jobs", "scheduler"):
            del options[name]
        needs = {need for measure in measures for need in measure.needs}
        described = {
            "inputs": input_hashes(resources),
            "wordnet": resources.lemmatizer.key,
            "encoder": resources.encoder.key if "encoder" in needs and resources.encoder else None,
            "measures": {measure.name: measure.parameters for measure in measures},
            "versions": {name: version(name) for name in ("kbuild", "duckdb", "numpy", "scipy", "numba")},
        }
        decisive = {name: value for name, value in options.items() if name not in _MACHINE_OPTIONS}
        self.seconds: dict[str, float] = {}
        self.rows: dict[str, Any] = described | {
            "options": options,
            "fingerprint": digest(described, decisive, CACHE_VERSION),
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": self.seconds,
        }

    def repeats(self, previous: Previous) -> bool:
        return self.rows["fingerprint"] == previous.build.get("fingerprint")

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - start, 2)
