"""The builds that the shipped hybrid learns from, with much and with little to go on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from kbuild.build.pipeline import apply_measures
from kbuild.build.vocabulary import Vocabulary as Terms
from kbuild.build.vocabulary import gather_vocabulary
from kbuild.measures.embeddings import embed_terms
from kbuild.measures.kernels import DenseCosine
from kbuild.measures.parents import EmbeddingParent
from kbuild.measures.projections import Projections
from kbuild.measures.registry import choose
from kbuild.measures.resources import Resources
from kbuild.model.evidence import Evidence
from kbuild.runtime.cache import Cache
from kbuild.runtime.options import BuildOptions
from training.data import DATA, FOLDS, GOLD, WORK, Vocabulary, fold_of, vocabulary
from training.variants import varied_vocabulary

# What a build's terms are: a vocabulary's preferred labels, all its labels, its labels with made-up
# variants, or those extracted from a text.
PREFERRED, LABELS, VARIED, EXTRACTED = "preferred", "labels", "varied", "extracted"
# Lists of general words: all, with the gold sets' pairs; some with their nearest; and some drawn at
# random, few of which have a close neighbour.
GENERAL, EVERYDAY, SPARSE = "general", "everyday", "sparse"

_DICTIONARIES = {kind: DATA / "dictionaries" / f"{kind}.jsonl.zst" for kind in ("wiktionary", "abstracts")}
# The manuals come from Debian's packages, which docs/development.md names.
SUPPLIES = {
    "nothing": {},
    "definitions": {},
    "wikipedia": {"corpus": DATA / "wikipedia", **_DICTIONARIES},
    "simple": {"corpus": DATA / "wikipedia" / "simplewiki.jsonl.zst", **_DICTIONARIES},
    "glosses": {"corpus": WORK / "glosses.jsonl"},
    "astronomy": {"corpus": DATA / "domains" / "astronomy.jsonl.zst"},
    "health": {"corpus": DATA / "domains" / "health.jsonl.zst"},
    "git": {"corpus": "/usr/share/doc/git-doc/*.html"},
    "sqlite": {"corpus": "/usr/share/doc/sqlite3/*.html"},
    "apache": {"corpus": "/usr/share/doc/apache2-doc/manual/en"},
    "django": {
        "corpus": [
            f"/usr/share/doc/python-django-doc/html/{part}" for part in ("ref", "topics", "howto", "intro")
        ]
    },
    "debian": {"corpus": "/usr/share/debian-reference/*.en.html"},
}


@dataclass(frozen=True)
class Build:
    source: str
    kind: str
    supply: str = "nothing"
    # A larger vocabulary is cut down to some of its branches: more fields teach more than more terms do.
    most: int = 3_000
    language: str = "en"

    def __str__(self) -> str:
        return f"{self.source} {self.kind} {self.supply} {self.most} {self.language}"

    @property
    def fold(self) -> int | None:
        return fold_of(self.source)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if self.kind == VARIED:
            return varied_vocabulary(
                None if self.source == EVERYDAY else vocabulary(self.source).preferred().part(self.most)
            )
        whole = vocabulary(self.source, self.language)
        whole = whole.preferred() if self.kind == PREFERRED else whole
        return whole if len(whole.terms) <= self.most else whole.part(self.most, len(str(self)))

    @cached_property
    def evidence(self) -> Evidence:
        entry = Cache(WORK).read("evidence", str(self))
        assert entry is not None, f"the build {self} has not been made"

        def part(prefix: str) -> dict[str, np.ndarray]:
            return {
                key.partition(":")[2]: values for key, values in entry.items() if key.startswith(f"{prefix}:")
            }

        by_term = entry["terms"].to_pylist(), part("known"), part("term_features")
        return Evidence(
            *by_term, entry["a"], entry["b"], part("scores"), part("pair_features"), entry["proposed"]
        )

    def make(self) -> None:
        """Gathers the default measures' evidence, with projections that have not seen this source."""
        resources = Resources(BuildOptions.of(**SUPPLIES[self.supply], **self._inputs(), jobs=1))
        measure = EmbeddingParent(Projections.from_bytes(projections_file(self.fold).read_bytes()))
        measures = [measure if each.name == measure.name else each for each in choose((), resources)[0]]
        evidence = apply_measures(resources, self._terms(resources), measures).evidence
        entry = {
            "terms": pa.array(evidence.terms),
            "a": evidence.a,
            "b": evidence.b,
            "proposed": evidence.proposed,
        }
        for part in ("known", "term_features", "scores", "pair_features"):
            columns = getattr(evidence, part).items()
            entry |= {
                f"{part}:{key}": values
                for key, values in columns
                if values.ndim == 1 or self.source == GENERAL
            }
        Cache(WORK).write("evidence", str(self), entry)
        print(f"{self}: {len(evidence.terms):,} terms, {len(evidence):,} pairs", flush=True)

    def _inputs(self) -> dict:
        if self.source != GENERAL:
            return {"max_terms": self.most}
        pairs = [
            path for folder in ("judgements", "relations", "typed") for path in (GOLD / folder).glob("*.tsv")
        ]
        return {"terms": GOLD / "vocabulary-12k.txt", "pairs": sorted(pairs)}

    def _terms(self, resources: Resources) -> Terms:
        if self.source == GENERAL or self.kind == EXTRACTED:
            return gather_vocabulary(resources)
        if self.source in (EVERYDAY, SPARSE) and self.kind != VARIED:
            listed = (GOLD / "vocabulary-12k.txt").read_text().splitlines()
            drawn = (
                np.random.default_rng(self.most)
                .choice(len(listed), self.most, replace=False)
                .astype(np.int32)
            )
            if self.source == EVERYDAY:
                drawn = drawn[: self.most // 4]
                drawn = np.append(drawn, DenseCosine(embed_terms(resources, listed)).nearest(drawn, 3)[1])
            return Terms(dict.fromkeys((listed[place] for place in drawn), "terms"))
        terms = Terms(dict.fromkeys(self.vocabulary.terms, "terms"))
        for concept, labels in self.vocabulary.labels.items() if self.supply == "definitions" else ():
            # Only the preferred label has it, or synonyms would be told by their equal definitions.
            if concept in self.vocabulary.definitions:
                terms.listed_definitions[labels[0]][self.vocabulary.definitions[concept]] = None
        return terms


def projections_file(fold: int | None) -> Path:
    return WORK / f"parents-{len(FOLDS) if fold is None else fold}.npz"


_VOCABULARIES = ("uat", "reegle", "envo", "d3fend", "esco_occupations", "off_categories", "off_ingredients")
BUILDS = (
    Build(GENERAL, LABELS, "wikipedia"),
    Build("plos", PREFERRED, "wikipedia"),
    *(Build(name, kind) for name in _VOCABULARIES for kind in (PREFERRED, LABELS)),
    *(Build("plos", kind, most=6_000) for kind in (PREFERRED, LABELS)),
    Build("google_products", PREFERRED),
    Build("openactive", LABELS),
    Build("food", PREFERRED),
    Build("health", LABELS),
    *(Build(name, PREFERRED, most=500) for name in ("plos", "google_products", "uat")),
    *(Build(name, LABELS, most=500) for name in ("envo", "plos")),
    *(Build(name, PREFERRED, "definitions", 2_000) for name in ("envo", "esco_occupations", "openactive")),
    *(Build(name, LABELS, "definitions", 2_000) for name in ("d3fend", "uat")),
    *(Build(name, LABELS, "simple", 2_000) for name in ("reegle", "off_ingredients")),
    Build("uat", LABELS, "astronomy", 5_000),
    Build("health", LABELS, "health", 20_000),
    Build("google_products", PREFERRED, most=1_500, language="de"),
    Build("off_categories", LABELS, most=1_500, language="fr"),
    Build("reegle", LABELS, most=1_500, language="es"),
    Build("off_ingredients", LABELS, most=1_500, language="de"),
    *(
        Build(name, EXTRACTED, name)
        for name in ("astronomy", "health", "git", "sqlite", "apache", "django", "debian")
    ),
    *(Build(name, VARIED, most=1_000) for name in (EVERYDAY, "google_products", "plos")),
    *(
        Build(EVERYDAY, LABELS, supply, most)
        for supply, most in (("nothing", 500), ("nothing", 2_500), ("simple", 800))
    ),
    *(Build(EVERYDAY, LABELS, "glosses", most) for most in (450, 2_000)),
    Build(SPARSE, LABELS, most=1_500),
    Build(SPARSE, LABELS, "simple", 400),
)
