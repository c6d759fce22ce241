"""Everything that a build can be told."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

PATH_OPTIONS = ("wiktionary", "abstracts", "vectors", "wordnet", "cache")
PATH_LIST_OPTIONS = ("terms", "corpus", "pairs")
NAME_LIST_OPTIONS = ("term_column", "text_column", "top_concept")
# The recipe holds these, and `train` and `combine` may change it.
RECIPE_OPTIONS = ("method", "top", "k_percent", "min_score")
# These hold for one run only.
RUN_OPTIONS = ("jobs", "scheduler")
SCALES = ("fixed", "minmax")


@dataclass(frozen=True)
class BuildOptions:
    """The options of `kbuild build`, under the same names. `docs/commands.md` describes each."""

    terms: tuple[Path, ...] = ()
    corpus: tuple[Path, ...] = ()
    term_column: tuple[str, ...] = ()
    text_column: tuple[str, ...] = ()
    encoding: str = "utf-8"
    wiktionary: Path | None = None
    abstracts: Path | None = None
    vectors: Path | None = None
    wordnet: Path | None = None
    embedding_model: str | None = None
    parser_model: str | None = None
    mediawiki: str | None = None
    opensearch: str | None = None
    request_budget: int = 10_000
    pairs: tuple[Path, ...] = ()
    extract: bool = False
    top_concept: tuple[str, ...] = ()
    exhaustive: bool = False
    max_terms: int = 5_000
    measures: tuple[str, ...] = ()
    method: str | None = None
    top: int | None = None
    k_percent: float | None = None
    min_score: float | None = None
    cache: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None

    @classmethod
    def of(cls, **given: Any) -> "BuildOptions":
        """Options from loose values: paths as text, one item for a list, measures as "a,b,c"."""
        values = {name: value for name, value in given.items() if value is not None}
        for name in values.keys() & PATH_OPTIONS:
            values[name] = Path(values[name]).expanduser()
        for name in values.keys() & PATH_LIST_OPTIONS:
            paths = [values[name]] if isinstance(values[name], str | Path) else values[name]
            values[name] = tuple(Path(path).expanduser() for path in paths)
        for name in values.keys() & NAME_LIST_OPTIONS:
            columns = [values[name]] if isinstance(values[name], str | int) else values[name]
            values[name] = tuple(str(column) for column in columns if column != "")
        measures = values.get("measures", ())
        names = measures.split(",") if isinstance(measures, str) else measures
        values["measures"] = tuple(name.strip() for name in names if name.strip())
        return cls(**values)

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    def to_json(self) -> str:
        """Paths become absolute, so that the build can be repeated from any folder."""
        return json.dumps(asdict(self), default=lambda path: str(path.absolute()))
