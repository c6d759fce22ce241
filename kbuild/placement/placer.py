"""The shipped ranker, and what it has learned of one thesaurus by placing hidden parts of it."""

import io
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from kbuild.model.network import sigmoid, softmax
from kbuild.placement.lessons import ACTIONS, Lessons, hiding, inputs_of, trained
from kbuild.placement.logistic import logistic_weights
from kbuild.placement.ranker import Logits, Ranker
from kbuild.placement.shortlist import Shortlists
from kbuild.placement.taxonomy import Taxonomy
from kbuild.runtime.arrays import Bools, Floats, Ints
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.workers import Workers

SHIPPED = files("kbuild.placement") / "ranker.npz"
MOST_CONCEPTS_HIDDEN, MOST_LABELS_HIDDEN = 2_400, 1_000
# With fewer questions on an action, all of them test the shipped ranker.
FEWEST_TO_LEARN_FROM = 150
_STEPS, _RATE, _PULL = 90, 2e-3, 0.04
_TESTED_EVERY = 4


class Trial(NamedTuple):
    """How a placer did on hidden concepts or labels that it had not learned from."""

    asked: int = 0
    first: int = 0
    among_five: int = 0


@dataclass(frozen=True)
class Placer:
    general: Ranker
    # For the actions that the thesaurus had enough questions on.
    tuned: dict[str, Ranker] = field(default_factory=dict)
    # By action: the slope and the intercept that correct a probability's log odds.
    calibration: dict[str, Floats] = field(default_factory=dict)
    trials: dict[str, Trial] = field(default_factory=dict)

    def chances(self, lists: Shortlists) -> tuple[Floats, Floats]:
        """[term, place, action] if that action is the right one, and [term, action] that it is."""
        inputs = inputs_of(lists)
        general = self.general(inputs)
        chances = []
        for number, action in enumerate(ACTIONS):
            own = _within(self.tuned[action](inputs) if action in self.tuned else general, number)
            slope, intercept = self.calibration.get(action, (1, 0))
            chances.append(sigmoid(slope * _log_odds(own) + intercept) * lists.listed)
        totals = np.logaddexp(np.logaddexp.reduce(general.places, axis=1), general.none[:, None])
        return np.stack(chances, axis=2), softmax(totals)

    def to_bytes(self) -> bytes:
        arrays = {f"trial.{action}": np.array(trial) for action, trial in self.trials.items()}
        arrays |= {f"calibration.{action}": line for action, line in self.calibration.items()}
        for action, ranker in self.tuned.items():
            arrays |= {f"{action}.{name}": part for name, part in ranker.to_arrays().items()}
        np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Placer":
        parts: dict[str, dict[str, np.ndarray]] = {"trial": {}, "calibration": {}}
        try:
            for key, array in np.load(io.BytesIO(data)).items():
                group, _, name = key.partition(".")
                parts.setdefault(group, {})[name] = array
            tuned = {action: Ranker.from_arrays(parts[action]) for action in ACTIONS if action in parts}
            trials = {action: Trial(*counts.tolist()) for action, counts in parts["trial"].items()}
        except Exception as error:  # Foreign bytes can fail in zipfile, zlib or NumPy, or lack a part.
            raise KbuildError("the table placement_model is damaged; delete its row") from error
        return cls(shipped_ranker(), tuned, parts["calibration"], trials)


@cache
def shipped_ranker() -> Ranker:
    return Ranker.from_arrays(np.load(io.BytesIO(SHIPPED.read_bytes())))


def ranker_digest() -> str:
    return xxhash.xxh3_128_hexdigest(SHIPPED.read_bytes())


def save_ranker(ranker: Ranker, path: Path) -> None:
    np.savez_compressed(path, **ranker.to_arrays())


def learn(general: Ranker, taxonomy: Taxonomy, concepts: Ints, labels: Ints, workers: Workers) -> Placer:
    """From some of these concepts and labels, whose places a person has settled."""
    random = np.random.default_rng(0)
    concepts, labels = random.permutation(concepts), random.permutation(labels)
    questions = hiding(taxonomy, concepts[:MOST_CONCEPTS_HIDDEN], labels[:MOST_LABELS_HIDDEN], random)
    placer = Placer(general)
    if not len(questions):
        return placer
    lessons = Lessons.of(taxonomy, questions, workers)
    is_learned = np.bincount(lessons.actions, minlength=len(ACTIONS)) >= FEWEST_TO_LEARN_FROM
    is_tested = ~is_learned[lessons.actions] | (np.arange(len(questions)) % _TESTED_EVERY == 0)
    tuned = trained(general, lessons.take(~is_tested), _STEPS, _RATE, _PULL) if is_learned.any() else general
    for number, action in enumerate(ACTIONS):
        tested = lessons.take(is_tested & (lessons.actions == number))
        if is_learned[number]:
            placer.tuned[action] = tuned
        if len(tested.actions):
            chances = _within(placer.tuned.get(action, general)(inputs_of(tested.lists)), number)
            best = np.argsort(-chances, axis=1)[:, :5]
            right, listed = (
                np.take_along_axis(each, best, 1) for each in (tested.right, tested.lists.listed)
            )
            placer.trials[action] = Trial(len(right), int(right[:, 0].sum()), int(right.any(axis=1).sum()))
            placer.calibration[action] = _fitted_line(
                np.take_along_axis(chances, best, 1)[listed], right[listed]
            )
    return placer


def _within(logits: Logits, action: int) -> Floats:
    return softmax(np.hstack([logits.places[..., action], logits.none[:, None]]))[:, :-1]


def _log_odds(chances: Floats) -> Floats:
    chances = chances.clip(1e-7, 1 - 1e-4)
    return np.log(chances / (1 - chances))


def _fitted_line(chances: Floats, right: Bools) -> Floats:
    """Platt's scaling."""
    inputs = np.c_[_log_odds(chances), np.ones(len(chances))]
    return logistic_weights(inputs, right, expected=np.array([1.0, 0]), firmness=np.array([40, 10]))
