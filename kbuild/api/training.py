"""Training and measure selection."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from kbuild.api.arguments import Data
from kbuild.api.combining import Measures, apply, named_measures, with_method
from kbuild.api.database import Database
from kbuild.api.evaluating import check_distinct, read_golds
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.progress import Progress
from kbuild.store.connections import Connection
from kbuild.store.hybrid import adopt_hybrid, check_method
from kbuild.store.recipe import Recipe, read_recipe

if TYPE_CHECKING:
    import pyarrow as pa

    from kbuild.sources.gold import Gold


class Training(Database):
    def train(
        self,
        gold: Data = (),
        method: str | None = None,
        measures: Measures = None,
        *,
        scale: str | None = None,
        decisions: bool = False,
        save: str | Path | None = None,
        encoding: str = "utf-8",
        progress: Progress | None = None,
    ) -> "pa.Table":
        """Train `logit` or `learned` on gold files or on the `decisions`, and make the result the hybrid.

        The default is `learned` if that is the present method and no measures are named.
        Logit gives its cross-validated evaluation. `learned` gives a held-out figure before and after,
        and keeps the old model if the new one is worse.
        """
        stored = read_recipe(self._sealed)
        if method is None:
            learned = stored is not None and stored.method == "learned" and not measures and not scale
            method = "learned" if learned else "logit"
        if method not in ("learned", "logit"):
            raise KbuildError(f"only learned and logit are trained; for {method!r} try `kbuild combine`")
        if save is not None:
            self._check_model_path(Path(save), method)
        golds = read_golds(gold, encoding) + ([decided_pairs(self._sealed)] if decisions else [])
        check_distinct(golds)
        recipe = stored or Recipe()
        if method == "logit":
            names = named_measures(self._sealed, measures)
            recipe = replace(recipe, method=method, measures=names, scale=scale or "fixed")
            rows = self._train_logit(golds, recipe)
        else:
            from kbuild.evaluation.held_out import train

            recipe = with_method(self._sealed, recipe, method, measures, scale)
            with self._writing() as con:
                rows = train(con, golds, progress or Progress())
                adopt_hybrid(con, recipe)
        if save is not None:
            self.save_model(save)
        return rows

    def _train_logit(self, golds: "Sequence[Gold]", recipe: Recipe) -> "pa.Table":
        from kbuild.evaluation.benchmark import Benchmark
        from kbuild.evaluation.reports import evaluate_rows, store_results
        from kbuild.evaluation.selection import train_logit
        from kbuild.store.logit import store_logit

        if unlabelled := [gold.name for gold in golds if gold.labels is None]:
            raise KbuildError(f"{unlabelled[0]} has no labels; logit needs pairs labelled random or related")
        benchmarks = [Benchmark(self._sealed, gold, recipe.measures) for gold in golds]
        logit = train_logit(benchmarks, recipe.measures, recipe.scale)
        judged = [gold for gold, bench in zip(golds, benchmarks, strict=True) if bench.has_both_classes]
        with self._writing() as con:
            store_logit(con, logit)
            apply(con, recipe)
            adopt_hybrid(con, recipe)
            return store_results(
                con, [row for gold in judged for row in evaluate_rows(con, gold, ["hybrid"])]
            )

    def save_model(self, path: str | Path) -> None:
        """Write the hybrid's model to a file, for `combine(model=path)` in another knowledge base."""
        recipe = read_recipe(self._sealed)
        if recipe is None or recipe.method not in ("learned", "logit"):
            raise KbuildError("the hybrid is not a trained model; run `kbuild train` first")
        self._check_model_path(Path(path), recipe.method)
        if recipe.method == "logit":
            from kbuild.store.logit import stored_logit

            stored_logit(self._sealed, with_folds=True).save(Path(path))
        else:
            from kbuild.model.model_file import save_model
            from kbuild.store.learned_model import stored_model

            save_model(stored_model(self._sealed), Path(path))

    def _check_model_path(self, path: Path, method: str) -> None:
        """The suffix tells `combine` the kind of model."""
        from kbuild.export.destinations import check_destination

        suffix = ".npz" if method == "learned" else ".json"
        if path.suffix != suffix:
            raise KbuildError(f"a {method} model's file must end in {suffix}; try {path.stem}{suffix}")
        check_destination(self._sealed, self.path, path)

    def select(
        self,
        gold: Data,
        strategies: str | Sequence[str] = (),
        *,
        method: str = "mean",
        criterion: str | None = None,
        measures: Measures = None,
        scale: str = "fixed",
        encoding: str = "utf-8",
        progress: Progress | None = None,
    ) -> "pa.Table":
        """Choose measures by the strategies `sets`, `stepwise` and `logit`; by default, by all that apply.

        It fills `selection` and `selection_step`, and leaves the hybrid as it is. The criterion is P(50),
        or spearman if the gold files have only scores.
        """
        import pyarrow as pa

        from kbuild.evaluation.benchmark import Benchmark
        from kbuild.evaluation.selection import CRITERIA, STRATEGIES, select_measures
        from kbuild.store.loading import append

        strategies = [strategies] if isinstance(strategies, str) else list(strategies)
        check_method(method)
        Recipe(scale=scale)
        for name, choices in [*((strategy, STRATEGIES) for strategy in strategies), (criterion, CRITERIA)]:
            if name is not None and name not in choices:
                raise KbuildError(f"unknown choice {name!r}; choose from {', '.join(choices)}")
        names = named_measures(self._sealed, measures)
        golds = read_golds(gold, encoding)
        check_distinct(golds)
        benchmarks = [Benchmark(self._sealed, one, names) for one in golds]
        criterion = criterion or ("P(50)" if any(one.labels for one in golds) else "spearman")
        found = select_measures(benchmarks, strategies, method, criterion, scale, progress or Progress())
        shared = {"method": method, "criterion": criterion, "datasets": ",".join(one.name for one in golds)}
        rows = pa.Table.from_pylist(
            [
                {"strategy": strategy, **shared, "measures": ",".join(chosen.measures), "value": chosen.value}
                for strategy, chosen in found.items()
            ]
        )
        steps = [
            {"strategy": name, **asdict(step)} for name, chosen in found.items() for step in chosen.steps
        ]
        with self._writing() as con:
            for table, new in (("selection", rows), ("selection_step", pa.Table.from_pylist(steps))):
                con.execute(f"DELETE FROM {table} WHERE list_contains(?, strategy)", [list(found)])
                append(con, table, new)
        return rows


def decided_pairs(con: Connection) -> "Gold":
    from kbuild.sources.gold import Gold

    rows = con.execute(
        """
        SELECT term_a, term_b, CASE verdict WHEN 'accepted' THEN coalesce(type, 'related') ELSE 'random' END
        FROM decision WHERE term_a <> term_b ORDER BY ALL
        """
    ).fetchall()
    if not rows:
        raise KbuildError("there are no decisions to learn from; run `kbuild review` first")
    term_a, term_b, labels = map(list, zip(*rows, strict=True))
    return Gold("decisions", term_a, term_b, labels=labels)
