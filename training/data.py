"""The gold sets and vocabularies, read in place."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kbuild.corpus.shard import analyse
from kbuild.measures.resources import Resources
from kbuild.model.overlap import pair_hashes, term_hashes
from kbuild.model.thesaurus_objectives import Concepts, graph
from kbuild.runtime.arrays import Ints
from kbuild.runtime.options import BuildOptions
from kbuild.sources.gold import Gold, read_gold

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("KBUILD_DATA") or ROOT.parent / "shared" / "data")
GOLD = DATA / "gold"
# What one step of the training leaves for the next.
WORK = Path(os.environ.get("KBUILD_TRAINING") or ROOT / "out" / "training")

# Each fold is left out in turn. Sources on one subject share a fold, as they share terms.
FOLDS = (
    ("uat", "astronomy", "off_categories", "off_ingredients", "food", "openactive", "git"),
    ("plos", "d3fend", "esco_occupations", "sqlite", "apache"),
    ("envo", "reegle", "google_products", "health", "django", "debian"),
)


def model_path(fold: int | None) -> Path:
    return WORK / f"model-{fold}.npz"


def ranker_path(fold: int | None) -> Path:
    return WORK / f"ranker-{fold}.npz"


def fold_of(source: str) -> int | None:
    return next((fold for fold, sources in enumerate(FOLDS) if source in sources), None)


@cache
def gold(name: str) -> Gold:
    return read_gold(GOLD / f"{name}.tsv")


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in pa.input_stream(path).read().splitlines()]


@cache
def plain_resources() -> Resources:
    return Resources(BuildOptions())


def lemma_hashes(terms: Sequence[str]) -> Ints:
    """The same for "Cars" and "car", so that a pair falls on one side of a split in every set that has it."""
    spelled = analyse(terms, plain_resources().lemmatizer)
    lemmas = spelled.lexicon.lemmas.take(spelled.lemmas).to_pylist()
    bounds = spelled.starts("documents")
    return term_hashes(" ".join(lemmas[start:stop]) for start, stop in pairwise(bounds))


@cache
def gold_pairs(name: str) -> Ints:
    return pair_hashes(lemma_hashes(gold(name).term_a), lemma_hashes(gold(name).term_b))


@dataclass(frozen=True)
class Vocabulary:
    """By concept: its labels, the preferred one first, its definition, and the concepts that it links to."""

    labels: dict[str, list[str]]
    definitions: dict[str, str]
    broader: dict[str, list[str]]
    related: dict[str, list[str]]

    @classmethod
    def read(cls, path: Path, language: str = "en") -> "Vocabulary":
        rows = [row for row in read_lines(path) if row["labels"].get(language)]
        return cls(
            {row["id"]: row["labels"][language] for row in rows},
            {row["id"]: row["definition"] for row in rows if row["definition"]},
            *({row["id"]: row[kind] for row in rows} for kind in ("broader", "related")),
        )

    @classmethod
    def of_links(cls, links: Gold) -> "Vocabulary":
        """From a file of targets with their synonyms, or with their broader terms."""
        labels: dict[str, list[str]] = {}
        broader = defaultdict(list)
        for target, relatum, label in zip(links.term_a, links.term_b, links.labels, strict=True):
            labels.setdefault(target, [target])
            if label == "altLabel":
                labels[target].append(relatum)
            else:
                labels.setdefault(relatum, [relatum])
                broader[target].append(relatum)
        return cls(labels if broader else _merged(labels), {}, dict(broader), {})

    def preferred(self) -> "Vocabulary":
        return replace(self, labels={concept: labels[:1] for concept, labels in self.labels.items()})

    def part(self, most: int, seed: int = 0) -> "Vocabulary":
        """Whole branches, and all that is above them, up to about this many labels."""
        children = defaultdict(list)
        for concept in self.labels:
            parents = [parent for parent in self.broader.get(concept, ()) if parent in self.labels]
            children[parents[0] if parents else None].append(concept)
        random, kept, size, waiting = np.random.default_rng(seed), set(), 0, [(None, 0)]
        queue = []
        # Branches of the second level take turns, so that the part has several subjects.
        while waiting:
            concept, depth = waiting.pop()
            below = [(child, depth + 1) for child in children[concept]]
            (queue if depth == 1 else waiting).extend(below)
        queue += [(top, 1) for top in children[None] if not children[top]]
        waiting = [queue[at] for at in random.permutation(len(queue))]
        while waiting and size < most:
            concept, _ = waiting.pop()
            waiting += [(child, 0) for child in children[concept]]
            rising = [concept]
            while rising:
                if (each := rising.pop()) in self.labels and each not in kept:
                    kept.add(each)
                    size += len(self.labels[each])
                    rising += self.broader.get(each, ())
        return replace(
            self, labels={concept: labels for concept, labels in self.labels.items() if concept in kept}
        )

    @cached_property
    def terms(self) -> list[str]:
        """Its labels as a flat list, which has no two that differ in case alone."""
        spellings = {
            label.lower(): label for labels in reversed(self.labels.values()) for label in reversed(labels)
        }
        return sorted(spellings.values(), key=str.lower)

    def links(self) -> list[tuple[str, str, str]]:
        """Each two labels of a concept, and the preferred labels of linked concepts, with the type."""
        links = [(a, b, "synonym") for labels in self.labels.values() for a, b in combinations(labels, 2)]
        for kind, targets in (("hypernym", self.broader), ("related", self.related)):
            for concept, labels in self.labels.items():
                others = (other for other in targets.get(concept, ()) if other in self.labels)
                links += [(labels[0], self.labels[other][0], kind) for other in others]
        return [link for link in links if link[0].lower() != link[1].lower()]

    def located_links(self, terms: Sequence[str]) -> tuple[Ints, Ints, np.ndarray]:
        places = {term.lower(): place for place, term in enumerate(terms)}
        rows = [(places.get(a.lower(), -1), places.get(b.lower(), -1), kind) for a, b, kind in self.links()]
        rows = [row for row in rows if min(row[:2]) >= 0]
        return *(np.array([row[side] for row in rows], np.int32) for side in (0, 1)), np.array(
            [row[2] for row in rows], str
        )

    def concepts(self, terms: Sequence[str]) -> Concepts:
        places = {term.lower(): place for place, term in enumerate(terms)}
        numbers = {concept: number for number, concept in enumerate(self.labels)}
        labelling = [
            (places[label.lower()], numbers[concept])
            for concept, labels in self.labels.items()
            for label in labels
            if label.lower() in places
        ]
        return Concepts(
            graph(*np.array(labelling, int).reshape(-1, 2).T, len(terms), len(numbers)), self.parents
        )

    @cached_property
    def parents(self) -> sparse.csr_array:
        """[concept, parent], in the order of `labels`."""
        numbers = {concept: number for number, concept in enumerate(self.labels)}
        links = [(numbers[c], numbers[p]) for c in numbers for p in self.broader.get(c, ()) if p in numbers]
        return graph(*np.array(links, int).reshape(-1, 2).T, len(numbers))


def _merged(labels: dict[str, list[str]]) -> dict[str, list[str]]:
    """A file may list one concept under several targets. Those that share a name of several words are one."""
    names: dict[str, int] = {}
    cells = [
        (concept, names.setdefault(" ".join(sorted(words)), len(names)))
        for concept, listed in enumerate(labels.values())
        for words in (re.findall(r"\w+", label.lower().replace("'s", "")) for label in listed)
        if len(words) > 1
    ]
    named = graph(*np.array(cells).T, len(labels), len(names))
    merged = defaultdict(dict)
    for group, listed in zip(connected_components(named @ named.T)[1], labels.values(), strict=True):
        merged[str(group)] |= dict.fromkeys(listed)
    return {group: list(listed) for group, listed in merged.items()}


@cache
def vocabulary(name: str, language: str = "en") -> Vocabulary:
    """One of those that may be trained on."""
    if name in ("food", "health"):
        return Vocabulary.of_links(gold(f"thesauri/{name}"))
    return Vocabulary.read(GOLD / "vocabularies" / "train" / f"{name}.jsonl.zst", language)
