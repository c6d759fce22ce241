"""Trains the hybrid's networks on the lessons of many builds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import autograd.numpy as anp
import numpy as np

from kbuild.model.evidence import Evidence, matrix
from kbuild.model.hybrid import OUTPUTS, PAIRS_A_BLOCK, context, neighbourhood_of, opinions
from kbuild.model.network import Loss, Network, in_order
from kbuild.model.objectives import Objective, Part, View, batches
from kbuild.model.thesaurus_objectives import hardness_of
from kbuild.runtime.arrays import Floats, Ints
from training.builds import EVERYDAY, EXTRACTED, GENERAL, LABELS, PREFERRED, SPARSE
from training.examples import Teacher

FAMILIES = {
    "embeddings": ("embedding", "embedding_defined", "embedding_words", "embedding_parent"),
    "wordnet": ("wup", "lin", "wordnet_walk", "gloss_tfidf"),
    "definitions": ("definition_tfidf", "embedding_defined"),
    "contexts": ("ngd_passages", "ngd_documents", "ppmi_svd", "positional", "lsa"),
    "patterns": ("patterns", "aliases"),
    "spelling": ("spelling", "head_words", "acronyms"),
}
# What is left in another language is spelling, the corpus's contexts, and an embedding.
ENGLISH_ONLY = (*FAMILIES["wordnet"], *FAMILIES["patterns"], "definition_tfidf", "embedding_parent")
NO_CORPUS = (*FAMILIES["contexts"], *FAMILIES["patterns"])
# The measures that a batch goes without, and how often. This lets the model do without a resource.
GAPS = dict.fromkeys(FAMILIES.values(), 0.01) | {
    (): 0.7,
    ENGLISH_ONLY: 0.08,
    FAMILIES["embeddings"]: 0.06,
    FAMILIES["wordnet"]: 0.03,
    ("embedding_parent",): 0.02,
    NO_CORPUS: 0.06,
}


@dataclass(frozen=True)
class Settings:
    widths: tuple[int, ...] = (128, 48)
    steps: tuple[int, int] = (1500, 1400)
    rate: float = 2e-3
    decay: float = 2e-4
    dropout: float = 0.15


def without(evidence: Evidence, measures: Sequence[str]) -> Evidence:
    parts = {
        part: {
            name: values
            for name, values in getattr(evidence, part).items()
            if name.split(".")[0] not in measures
        }
        for part in ("term_features", "scores", "pair_features")
    }
    return replace(evidence, **parts)


def _blocks(size: int) -> list[slice]:
    return [slice(start, start + PAIRS_A_BLOCK) for start in range(0, size, PAIRS_A_BLOCK)]


class Table:
    """A build's features, a row a pair."""

    def __init__(self, teacher: Teacher, names: Sequence[str]) -> None:
        self.teacher, self.build, self.names = teacher, teacher.build, names
        evidence = self.build.evidence
        self.values = np.empty((len(evidence), len(names)), np.float16)
        for rows in _blocks(len(evidence)):
            block = evidence.take(rows)
            self.values[rows] = matrix(block.features(), names, len(block))


@dataclass
class Sight:
    """A build as the next network sees it: with one gap in its evidence, and the last network's view."""

    table: Table
    gap: tuple[str, ...] = ()
    outputs: Floats | None = None
    context_names: list[str] = field(default_factory=list)
    context: Floats | None = None

    @property
    def names(self) -> list[str]:
        return [*self.table.names, *self.context_names]

    def reader(self, inputs: Sequence[str]) -> Callable[..., Floats]:
        """A function from rows, and a gap, to a network's inputs."""
        places = {name: place for place, name in enumerate(self.names)}
        columns = np.array([places[name] for name in inputs])
        measures, blank = np.array([name.split(".")[0] for name in inputs]), matrix({}, inputs, 1)[0]
        missing = {gap: np.flatnonzero(np.isin(measures, gap)) for gap in GAPS}

        def read(rows: Ints | slice, gap: tuple[str, ...] = self.gap) -> Floats:
            parts = (self.table.values,) if self.context is None else (self.table.values, self.context)
            features = np.hstack([part[rows] for part in parts]).take(columns, axis=1).astype(np.float32)
            features[:, missing[gap]] = blank[missing[gap]]
            return features

        return read

    def through(self, network: Network) -> "Sight":
        """With the network's outputs added. After the first, also with what the second reads of them."""
        evidence, read = self.table.build.evidence, self.reader(network.inputs)
        outputs = np.vstack([network(read(rows)) for rows in _blocks(len(evidence))])
        if self.outputs is not None:
            return Sight(self.table, self.gap, self.outputs + outputs)
        around, parts = neighbourhood_of(evidence, outputs), []
        for rows in _blocks(len(evidence)):
            features = context(around, evidence.a[rows], evidence.b[rows], outputs[rows]) | opinions(
                outputs[rows]
            )
            parts.append(np.array(list(features.values()), np.float16).T)
        return Sight(self.table, self.gap, outputs, list(features), np.ascontiguousarray(np.vstack(parts)))

    @cached_property
    def hardness(self) -> Floats:
        if self.outputs is not None:
            return hardness_of(self.outputs)
        scores = self.table.build.evidence.scores
        return (
            0.05
            + np.max(
                [
                    scores[name]
                    for name in ("embedding", "spelling", "acronyms", "aliases", "wordnet_walk")
                    if name in scores
                ],
                axis=0,
            )
            ** 4
        )


def sights_of(tables: Sequence[Table]) -> list[Sight]:
    """The second network sees each build whole, and some also without the embeddings or what is English."""
    sights = [Sight(table) for table in tables]
    small = [
        table
        for table in tables
        if len(table.values) < 170_000
        and table.build.kind in (PREFERRED, LABELS)
        and table.build.fold is not None
    ]
    sights += [Sight(table, ENGLISH_ONLY) for table in small[::6]]
    return sights + [Sight(table, FAMILIES["embeddings"]) for table in small[3::8]]


class Steadiness(Objective):
    """The second network should move a score only for a reason.

    It learns on vocabularies whose terms all have close neighbours, and would find any term's nearest close.
    """

    def __init__(self, size: int) -> None:
        self._size = size

    def draw(self, count: int, random: np.random.Generator) -> tuple[Ints, Loss]:
        return random.integers(self._size, size=count), lambda outputs: anp.mean(outputs[:, 0] ** 2) / 2


def parts_of(sight: Sight, inputs: Sequence[str], withheld: Ints) -> Iterator[Part]:
    read, gaps, chances = sight.reader(inputs), list(GAPS), np.cumsum(list(GAPS.values()))

    def alone(rows: Ints, random: np.random.Generator) -> tuple[Floats, Floats]:
        gap = (
            gaps[np.searchsorted(chances, random.random() * chances[-1])]
            if sight.outputs is None
            else sight.gap
        )
        return read(rows, gap), np.float32(0)

    def added(rows: Ints, random: np.random.Generator) -> tuple[Floats, Floats]:
        return read(rows), sight.outputs[rows]

    view: View = alone if sight.outputs is None else added
    share = 0.5 if sight.gap else 1
    for objective, count, weight, chance in sight.table.teacher.lessons(withheld, sight.hardness):
        yield Part(objective, view, count, weight * share, chance * share)
    if sight.outputs is not None:
        weight = {SPARSE: 1.0, GENERAL: 0.06, EVERYDAY: 0.1}.get(
            sight.table.build.source, 0.1 if sight.table.build.kind == EXTRACTED else 0.01
        )
        yield Part(Steadiness(len(sight.outputs)), alone, 64, weight, min(2 * weight, 1))


def train_network(sights: Sequence[Sight], withheld: Ints, steps: int, settings: Settings) -> Network:
    # What the whole vocabulary says of a word is for the network that judges a pair within it.
    names = [name for name in sights[0].names if sights[0].outputs is not None or ".usage_" not in name]
    inputs = in_order(names)
    draw = batches([part for sight in sights for part in parts_of(sight, inputs, withheld)])
    random = np.random.default_rng(0)
    start = Network.start(inputs, OUTPUTS, np.vstack([draw(random)[0] for _ in range(10)]), settings.widths)
    return start.fit(draw, steps, settings.rate, settings.decay, settings.dropout)


def train_networks(tables: Sequence[Table], withheld: Ints, settings: Settings) -> tuple[Network, Network]:
    first = train_network([Sight(table) for table in tables], withheld, settings.steps[0], settings)
    sights = [sight.through(first) for sight in sights_of(tables)]
    return first, train_network(sights, withheld, settings.steps[1], settings)


def outputs_of(networks: Sequence[Network], table: Table) -> list[Floats]:
    """After the first network, and after the second."""
    alone = Sight(table).through(networks[0])
    return [alone.outputs, alone.through(networks[1]).outputs]
