"""What a build is to do, given its options and the last build; and the record of what it did."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from kbuild.build.losses import check_resources
from kbuild.build.request import Request
from kbuild.build.trust import is_own, not_named_here, signature, unknown_files
from kbuild.measures.registry import DEFAULT, choose
from kbuild.measures.resources import Resources
from kbuild.model.hybrid import Model
from kbuild.model.model_file import OtherVersion, from_bytes, shipped, shipped_digest
from kbuild.placement.placer import ranker_digest
from kbuild.runtime.cache import CACHE_VERSION, digest
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.options import RECIPE_OPTIONS, RUN_OPTIONS
from kbuild.store.access import Reader
from kbuild.store.hybrid import check_method
from kbuild.store.logit import stored_logit
from kbuild.store.macros import METHODS
from kbuild.store.previous import Choice, Previous
from kbuild.store.recipe import Recipe
from kbuild.store.record import Record


def files_by_option(resources: Resources) -> dict[str, list[Path]]:
    options = resources.options
    single = {name: getattr(options, name) for name in ("wiktionary", "abstracts", "vectors")}
    several = {"terms": [*options.terms], "pairs": [*options.pairs], "corpus": resources.corpus_files}
    return {name: [path] for name, path in single.items() if path} | several


def hashes_of(resources: Resources, *files: list[Path]) -> dict[str, str]:
    """The content hash of each of the user's files. It fails on one that is missing."""
    return {str(path.absolute()): resources.digest(path) for paths in files for path in paths}


class Plan:
    """The measures, the recipe and the model of a build, and its `record`: the rows of the table `build`."""

    def __init__(self, path: Path, request: Request, resources: Resources, previous: Previous | None) -> None:
        self.path, self.request, self.resources = path, request, resources
        self.measures, self.skipped = choose(request.options.measures, resources)
        if previous and not request.fresh:
            check_resources(resources, self.skipped, previous)
            self._check_files(previous.build)
        self._seconds: dict[str, float] = {}
        self.record: Record = self._describe() | {"seconds": self._seconds}
        self.settle_hybrid(previous)
        self.changes_nothing = previous is not None and self._repeats(previous)

    def settle_hybrid(self, previous: Previous | None) -> None:
        """Choose the recipe and the model, by the options and by what `combine` and `train` have stored."""
        self.choice = previous.choice if previous else Choice()
        names = {measure.name for measure in self.measures}
        has_all_inputs = names | self.skipped.keys() >= set(DEFAULT)
        self.record["default_method"] = "learned" if has_all_inputs else "mean"
        self.recipe = self._recipe(previous)
        if self.recipe.method == "logit":
            self.recipe = _with_trained_measures(self.recipe, self.path)
        _check_recipe(self.recipe, names | set(previous.imported if previous else ()))
        self.model = self._model() if has_all_inputs or self.recipe.method == "learned" else None
        if self.request.options.top_concept and not self.model:
            raise KbuildError("a draft hierarchy needs the default measures; give --top-concept '' for none")

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[name] = round(time.perf_counter() - start, 2)

    def _check_files(self, record: Record) -> None:
        for option, files in {} if is_own(record) else files_by_option(self.resources).items():
            if option not in self.request.named:
                for file in unknown_files(hashes_of(self.resources, files), record, self.path):
                    raise not_named_here(self.path, option, file)

    def _repeats(self, previous: Previous) -> bool:
        legacy = previous.legacy
        added = {term for term, source in legacy.sources.items() if source == "decision"}
        return (
            all(
                self.record.get(key) == previous.build.get(key)
                for key in ("fingerprint", "options", "project")
            )
            and self.recipe == previous.choice.recipe
            and not any(measure.remote for measure in self.measures)
            # The terms that `accept` has added are scored, and none waits to be added or removed.
            and sorted(added) == previous.build.get("accepted_terms", [])
            and added <= legacy.held_terms(bool(self.request.options.terms)) <= legacy.sources.keys()
        )

    def _recipe(self, previous: Previous | None) -> Recipe:
        """What `train` or `combine` chose stays. A method that was only the default follows the measures."""
        options, withdrawn, default = (
            self.request.options,
            self.request.withdrawn,
            self.record["default_method"],
        )
        stored = self.choice.recipe
        if previous is None or stored is None or self.request.fresh:
            recipe = Recipe(default)
        else:
            was_default = stored.method == previous.build.get("default_method") and not stored.measures
            recipe = stored
            if (was_default and stored.method != default) or "method" in withdrawn:
                recipe = replace(recipe, method=default, measures=(), scale="fixed")
            if withdrawn & {"top", "k_percent"}:
                recipe = replace(recipe, top=Recipe.top, k_percent=None)
            if "min_score" in withdrawn:
                recipe = replace(recipe, min_score=None)
        if options.method:
            check_method(options.method, ["learned"])
            recipe = replace(recipe, method=options.method, measures=(), scale="fixed")
        return recipe.cut(options.top, options.k_percent, options.min_score)

    def _model(self) -> Model:
        try:
            if self.choice.trained_model:
                return from_bytes(self.choice.trained_model, f"The model that was trained in {self.path}")
        except OtherVersion as error:
            self.resources.progress.note(
                f"{error}. It stays in the file, and this build uses the shipped one."
            )
        return shipped()

    def _describe(self) -> Record:
        resources = self.resources
        options = json.loads(resources.options.to_json())
        for name in (*RECIPE_OPTIONS, *RUN_OPTIONS):
            del options[name]
        embeds = any("encoder" in measure.needs for measure in self.measures)
        described = {
            "inputs": hashes_of(resources, *files_by_option(resources).values()),
            "wordnet": resources.lemmatizer.key,
            "encoder": resources.encoder.key if embeds and resources.encoder else None,
            "model": shipped_digest(),
            "ranker": ranker_digest(),
            "measures": {measure.name: measure.parameters for measure in self.measures},
            "versions": {name: version(name) for name in ("kbuild", "duckdb", "numpy", "scipy", "numba")},
        }
        record = described | {
            "file": str(self.path.resolve()),
            "options": options,
            **({"project": self.request.project} if self.request.project else {}),
            "fingerprint": digest(described, options | {"cache": None}, CACHE_VERSION),
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        return record | {"signature": signature(record)}


def _with_trained_measures(recipe: Recipe, path: Path) -> Recipe:
    """Logit's weights hold only for the measures and the scale that they were trained on."""
    if not path.exists():
        raise KbuildError(
            "logit has no weights yet; build without --method, then run `kbuild train --method logit`"
        )
    with closing(Reader(path)) as reader:
        logit = stored_logit(reader.connection())
    return replace(recipe, measures=logit.measures, scale=logit.scale)


def _check_recipe(recipe: Recipe, measures: set[str]) -> None:
    if recipe.method not in (*METHODS, "learned"):
        raise KbuildError(
            f"the hybrid is your own combination {recipe.method}, which a build cannot run; give --method"
        )
    if missing := set(recipe.measures) - measures:
        raise KbuildError(
            f"the stored {recipe.method} combines {min(missing)}, which this build lacks; "
            "add it to --measures, or give another --method"
        )
    if recipe.method == "learned" and measures.isdisjoint(DEFAULT):
        raise KbuildError("the learned method reads none of these measures; give another --method")
