"""The learned hybrid: networks that score and type pairs from all the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kbuild.model.evidence import Evidence, matrix
from kbuild.model.graph import Neighbourhood
from kbuild.model.labeller import label_probabilities, type_probabilities
from kbuild.model.labels import LABELS, TYPES_OF_LABELS, any_of
from kbuild.model.links import Links
from kbuild.model.network import Network, sigmoid, softmax
from kbuild.model.relation_types import GOOD_NEIGHBOUR, INVERSE, TYPES
from kbuild.runtime.arrays import Bools, Floats, Ints, locate
from kbuild.runtime.workers import Workers

OUTPUTS = ("closeness", *LABELS)
# The second network learned on hundreds of terms or more. Among fewer, being a term's nearest says little.
FEWEST_TERMS_IN_CONTEXT = 300
PAIRS_A_BLOCK = 8_192
INVERSE_PLACES = np.array([*(TYPES.index(INVERSE[kind]) for kind in TYPES), -1], np.int8)
# A pair gets the type of the highest probability times worth. Missing a synonym costs most.
WORTH = np.array([1.75 if kind == "synonym" else 1.0 for kind in TYPES], np.float32)
# Inputs that are 1 where the second network applies, where both terms are in the vocabulary, and for a term
# with itself.
IN_CONTEXT, PLACED, SAME = "pair.in_context", "pair.placed", "pair.same_term"

KIN = ("parent_ab", "parent_ba", "sibling")

Features = dict[str, Floats]


class Predictions(NamedTuple):
    scores: Floats
    # Positions in TYPES, or -1 for a pair that is not related.
    types: Ints
    confidence: Floats
    # For a hypernym or hyponym: the probability that no term of the vocabulary lies between the two.
    direct: Floats
    # [pair, one of KIN]: its probability, whatever the pair's type.
    kinship: Floats

    def types_facing(self, turned: Bools) -> Ints:
        """The types, inverted for the pairs that were asked for the other way round."""
        return np.where(turned, INVERSE_PLACES[self.types], self.types)


class Setting(NamedTuple):
    """The vocabulary around the pairs."""

    around: Neighbourhood
    links: Links | None = None
    # By term of the evidence: its place in the vocabulary, or -1. None if the terms are the vocabulary.
    places: Ints | None = None


@dataclass(frozen=True)
class Model:
    """Each network adds to the outputs of the one before."""

    # Judges a pair on its own.
    first: Network
    # Judges it among its terms' other neighbours.
    second: Network
    # Corrects the probabilities, by how often they came true in vocabularies that the others had not seen.
    calibration: Network
    # The names of the gold sets, and the hashes of their pairs, that it was trained on.
    trained_on: np.ndarray
    trained_pairs: Ints
    # What `kbuild train` adds: one more network, a thesaurus's links as rows of term, term and type, and a
    # network for a typed file's own labels.
    tuning: Network | None = None
    links: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), str))
    labeller: Network | None = None
    labelled_pairs: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))

    @property
    def inputs(self) -> list[str]:
        """All that a pair's score depends on."""
        networks = (self.first, self.second, *([self.tuning] if self.tuning else []))
        names = (name for network in networks for name in network.inputs if not name.startswith("so_far."))
        return list(dict.fromkeys([*names, IN_CONTEXT, PLACED, SAME]))

    def survey(self, evidence: Evidence, workers: Workers) -> tuple[Neighbourhood, Floats]:
        """The neighbourhood, and the first network's outputs, from which `judge` can go on."""
        blocks, by_term = evidence.blocks(PAIRS_A_BLOCK), evidence.take(slice(0))
        first = np.vstack(
            list(workers.map(_first_outputs, blocks, self.first, by_term, label="Ranking candidates"))
        )
        return neighbourhood_of(evidence, first), first

    def judge(
        self, evidence: Evidence, setting: Setting, workers: Workers, first: Floats | None = None
    ) -> Predictions:
        blocks = [
            (block, None if first is None else first[at * PAIRS_A_BLOCK : (at + 1) * PAIRS_A_BLOCK])
            for at, block in enumerate(evidence.blocks(PAIRS_A_BLOCK))
        ]
        predictions = workers.map(
            _judge, blocks, self, evidence.take(slice(0)), setting, label="Scoring and typing"
        )
        return Predictions(*map(np.concatenate, zip(*predictions, strict=True)))

    def assess(
        self, evidence: Evidence, setting: Setting, first: Floats | None = None
    ) -> tuple[Features, Floats]:
        """All inputs by name, and the last outputs."""
        features, around = evidence.features(), setting.around
        first = _applied(self.first, features, len(evidence)) if first is None else first
        a, b = (side if setting.places is None else setting.places[side] for side in (evidence.a, evidence.b))
        placed = (a >= 0) & (b >= 0) & bool(len(around.a))
        flags = {
            PLACED: placed,
            IN_CONTEXT: placed & (around.size >= FEWEST_TERMS_IN_CONTEXT),
            SAME: evidence.a == evidence.b,
        }
        features |= {name: flag.astype(np.float32) for name, flag in flags.items()}
        if placed.any():
            # A term from outside takes the first one's place, and what that gives is not used.
            features |= context(around, a.clip(0), b.clip(0), first)
            features |= setting.links.features(around, a.clip(0), b.clip(0)) if setting.links else {}
        return features, self.outputs(features, first)

    def outputs(self, features: Features, first: Floats | None = None) -> Floats:
        """From the `inputs` by name."""
        size = len(features[SAME])
        outputs = _applied(self.first, features, size) if first is None else first
        if features[IN_CONTEXT].any():
            outputs = (
                outputs
                + _applied(self.second, features | opinions(outputs), size) * features[IN_CONTEXT][:, None]
            )
        outputs = outputs + _applied(self.calibration, features | opinions(outputs), size)
        if self.tuning:
            in_context = any(name.startswith("around.") for name in self.tuning.inputs)
            applies = features[PLACED][:, None] if in_context else 1
            outputs = outputs + _applied(self.tuning, features | opinions(outputs), size) * applies
        return outputs


def setting_of(
    model: Model, terms: Sequence[str], around: Neighbourhood, places: Ints | None = None
) -> Setting:
    if not len(model.links):
        return Setting(around, None, places)
    a, b = (locate(terms, side.tolist()) for side in model.links.T[:2])
    present = (a >= 0) & (b >= 0)
    return Setting(around, Links(len(terms), a[present], b[present], model.links[present, 2]), places)


def named(outputs: Floats) -> Features:
    """A network's closeness, and the probability of each label."""
    return {"closeness": outputs[:, 0]} | dict(zip(LABELS, softmax(outputs[:, 1:]).T, strict=True))


def opinions(outputs: Floats) -> Features:
    """One network's outputs as inputs of the next."""
    view = named(outputs)
    logs = {f"log_{label}": np.log(view[label] + np.float32(1e-3)) for label in LABELS}
    return {f"so_far.{name}": values for name, values in (view | logs).items()}


def neighbourhood_of(evidence: Evidence, outputs: Floats) -> Neighbourhood:
    """From the proposed pairs alone, so that no given pair changes another's score."""
    rows = evidence.proposed
    return Neighbourhood.of(len(evidence.terms), evidence.a[rows], evidence.b[rows], named(outputs[rows]))


def context(around: Neighbourhood, a: Ints, b: Ints, first: Floats) -> Features:
    return {f"around.{name}": values for name, values in around.features(a, b, named(first)).items()}


def scores_of(features: Features, outputs: Floats) -> Floats:
    return np.where(features[SAME] > 0, np.float32(1), sigmoid(outputs[:, 0]))


def predictions_of(scores: Floats, by_label: Floats, by_type: Floats) -> Predictions:
    """A type that is less likely than no particular one gives way to `related`."""
    merits = by_type[:, :-1] * WORTH
    merits[:, TYPES.index("related")] += by_type[:, -1]
    best = merits.argmax(axis=1)
    confidence = by_type[np.arange(len(best)), best]
    unrelated = (by_type[:, -1] > confidence) & (scores < GOOD_NEIGHBOUR)
    direct = np.full(len(best), np.nan, np.float32)
    for label in ("parent_ab", "parent_ba"):
        typed = (best == TYPES.index(LABELS[label])) & ~unrelated
        share = by_label[typed] @ any_of(label) / (by_label[typed] @ any_of(LABELS[label]) + 1e-12)
        direct[typed] = confidence[typed] * share
    return Predictions(
        scores,
        np.where(unrelated, -1, best).astype(np.int8),
        np.where(unrelated, np.nan, confidence),
        direct,
        by_label[:, [list(LABELS).index(label) for label in KIN]].astype(np.float16),
    )


def _applied(network: Network, features: Features, size: int) -> Floats:
    return network(matrix(features, network.inputs, size))


def _first_outputs(block: Evidence, first: Network, by_term: Evidence) -> Floats:
    return _applied(first, block.about(by_term).features(), len(block))


def _judge(
    block: tuple[Evidence, Floats | None], model: Model, by_term: Evidence, setting: Setting
) -> Predictions:
    evidence = block[0].about(by_term)
    features, outputs = model.assess(evidence, setting, block[1])
    by_label = softmax(outputs[:, 1:])
    by_type = by_label @ TYPES_OF_LABELS.astype(np.float32)
    if model.labeller:
        by_type = type_probabilities(model.labeller, label_probabilities(model.labeller, evidence))
    by_type[evidence.a == evidence.b] = TYPES_OF_LABELS[0]
    return predictions_of(scores_of(features, outputs), by_label, by_type)


def both_ways(evidence: Evidence, types: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Each pair in both directions, in the order of its first term: its row, its terms, and its type."""
    distinct = np.flatnonzero(evidence.a != evidence.b).astype(np.int32)
    rows = np.append(distinct, np.arange(len(evidence), dtype=np.int32))
    a, b = np.append(evidence.b[distinct], evidence.a), np.append(evidence.a[distinct], evidence.b)
    order = np.argsort(a, kind="stable")
    return rows[order], a[order], b[order], np.append(INVERSE_PLACES[types[distinct]], types)[order]
