"""`kbuild train` for the learned method: the shipped model learns from the user's own gold files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kbuild.model.evidence import Evidence, matrix
from kbuild.model.graph import Neighbourhood
from kbuild.model.hybrid import OUTPUTS, PAIRS_A_BLOCK, Model, Setting, opinions
from kbuild.model.labeller import train_labeller
from kbuild.model.labels import UNRELATED, labels_of, type_of
from kbuild.model.links import Links
from kbuild.model.network import Network, in_order
from kbuild.model.objectives import Labelling, Objective, Part, Ranking, Rating, batches
from kbuild.model.overlap import hash_pairs
from kbuild.model.thesaurus_objectives import Concepts, Lessons, hardness_of
from kbuild.runtime.arrays import Bools, Floats, Ints, locate
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.progress import Progress
from kbuild.sources.gold import Gold

# With fewer links, a file says too little about the pairs that it leaves out.
FEWEST_LINKS = 50
FEWEST_FOR_OWN_LABELS = 300
FEWEST_TO_HOLD_OUT, HELD_OUT_EVERY = 50, 5
VALIDATION = ("val", "valid", "validation", "dev")
# Each link is learned while the links of the other folds are known, as all will be afterwards.
FOLDS = 8
MOST_STEPS = 800
MOST_PAIRS = 400_000
WIDTHS = (96, 32)
RATE, DECAY, DROPOUT = 1.5e-3, 2e-3, 0.2


@dataclass(frozen=True)
class Examples:
    """A gold file's training rows, as places in the vocabulary and rows of the evidence (-1 if absent)."""

    gold: Gold
    used: Bools
    a: Ints
    b: Ints
    rows: Ints
    labels: np.ndarray
    types: np.ndarray
    is_thesaurus: bool
    has_own_labels: bool

    @classmethod
    def of(cls, gold: Gold, evidence: Evidence) -> "Examples":
        labels = np.array(gold.labels or [""] * len(gold.term_a))
        a, b = locate(evidence.terms, gold.term_a), locate(evidence.terms, gold.term_b)
        used = (labels != "?") & (np.char.lower(gold.splits or [""] * len(a)) != "test")
        types = np.array([type_of(label) for label in labels])
        rows = np.where(np.minimum(a, b) >= 0, evidence.find(a, b), -1)
        links = np.sum(types != UNRELATED) if gold.labels and not gold.splits else 0
        is_thesaurus = bool(evidence.proposed.any() and links >= max(FEWEST_LINKS, 0.75 * len(a)))
        # A thesaurus's links beyond the candidates still tell of the others. Decisions outlive their terms.
        if not is_thesaurus and gold.name != "decisions" and (outside := used & (rows < 0)).any():
            first = outside.argmax()
            raise KbuildError(
                f"{outside.sum():,} pairs of {gold.name}, such as {gold.term_a[first]!r} / "
                f"{gold.term_b[first]!r}, are out of the scope; rebuild with the file as --pairs"
            )
        used &= np.minimum(a, b) >= 0 if is_thesaurus else rows >= 0
        if not used.any():
            raise KbuildError(f"no pair of {gold.name} is in the scope; rebuild with the file as --pairs")
        own = bool(not is_thesaurus and used.sum() >= FEWEST_FOR_OWN_LABELS and len(set(labels[used])) > 2)
        return cls(gold, used, a[used], b[used], rows[used], labels[used], types[used], is_thesaurus, own)

    def split(self) -> tuple["Examples", "Examples | None"]:
        """The rows to learn from, and those to judge by, if there are enough: the file's validation split, or
        else a fifth. That goes by the pair, so a later training on a longer file holds the same ones out."""
        held = np.isin(np.char.lower(self.gold.splits or [""] * len(self.used)), VALIDATION)[self.used]
        if not held.any():
            held = self.hashes % np.uint64(HELD_OUT_EVERY) == 0
        if len(np.unique(self.hashes)) < FEWEST_TO_HOLD_OUT or held.all() or not held.any():
            return self, None
        return self._only(~held), self._only(held)

    def _only(self, kept: Bools) -> "Examples":
        used = self.used.copy()
        used[used] = kept
        columns = {name: getattr(self, name)[kept] for name in ("a", "b", "rows", "labels", "types")}
        return replace(self, used=used, **columns)

    @property
    def hashes(self) -> Ints:
        return hash_pairs(self.gold.term_a, self.gold.term_b)[self.used]

    def rejection_objectives(self) -> list[Objective]:
        """A thesaurus's rejected pairs are few beside its links, so each batch has as many of both."""
        rejected, linked = (
            np.flatnonzero((self.rows >= 0) & ((self.types == UNRELATED) == wanted))
            for wanted in (True, False)
        )
        if not len(rejected):
            return []
        chosen = np.append(np.resize(rejected, max(len(rejected), len(linked))), linked)
        rows, types = self.rows[chosen], self.types[chosen]
        labels = labels_of(types.tolist(), (self.a > self.b)[chosen])
        return [Rating(rows, np.where(types == UNRELATED, 0.15, 0.85)), Labelling(rows, labels)]

    def explicit_objectives(self) -> list[Objective]:
        """From the rows alone, with nothing assumed of other pairs."""
        if self.gold.scores is not None:
            ratings = self.gold.scores[self.used]
            if not np.ptp(ratings):
                raise KbuildError(
                    f"all scores in {self.gold.name} are the same, so there is nothing to learn"
                )
            return [Rating(self.rows, (ratings - ratings.min()) / np.ptp(ratings))]
        linked, rows = self.types != UNRELATED, self.rows
        objectives: list[Objective] = []
        if 0 < linked.sum() < len(rows):
            ranking = Ranking(self.a, rows, linked, 3, 3.0)
            objectives += [Rating(rows, np.where(linked, 0.85, 0.15)), *[ranking] * bool(len(ranking))]
        if len(set(self.types[linked])) > 1 or self.gold.name == "decisions":
            objectives.append(Labelling(rows, labels_of(self.types.tolist(), self.a > self.b)))
        if not objectives:
            raise KbuildError(
                f"{self.gold.name} has one class only ({self.labels[0]}); give both related and random "
                f"pairs, or at least {FEWEST_LINKS} links among the --terms"
            )
        return objectives


def learn(
    base: Model,
    evidence: Evidence,
    around: Neighbourhood,
    files: Sequence[Examples],
    hidden: Ints,
    progress: Progress,
) -> Model:
    """The `hidden` rows of the evidence are held out, and so are not taken for unlinked pairs."""
    model = replace(
        base,
        links=links_of(files, evidence.terms),
        tuning=_tune(base, evidence, around, files, hidden, progress),
        trained_on=np.append(base.trained_on, [file.gold.name for file in files]),
        trained_pairs=np.unique(np.concatenate([base.trained_pairs, *(file.hashes for file in files)])),
    )
    if typed := [file for file in files if file.has_own_labels]:
        rows, labels, turned, hashes = (
            np.concatenate(parts)
            for parts in zip(*((f.rows, f.labels, f.a > f.b, f.hashes) for f in typed), strict=True)
        )
        labeller = train_labeller(evidence.take(rows), labels.tolist(), turned, progress)
        model = replace(model, labeller=labeller, labelled_pairs=np.unique(hashes))
    return model


def links_of(files: Sequence[Examples], terms: Sequence[str]) -> np.ndarray:
    (a, b, types), names = _links(files), np.array(terms, object)
    return np.array([names[a], names[b], types], str).T


def _links(files: Sequence[Examples]) -> list[np.ndarray]:
    """The thesauri's links together: a, b and type."""
    none = (np.zeros(0, int),) * 2 + (np.zeros(0, str),)
    parts = [none, *((file.a, file.b, file.types) for file in files if file.is_thesaurus)]
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return [column[(columns[2] != UNRELATED) & (columns[0] != columns[1])] for column in columns]


def _tune(
    base: Model,
    evidence: Evidence,
    around: Neighbourhood,
    files: Sequence[Examples],
    hidden: Ints,
    progress: Progress,
) -> Network:
    a, b, types = _links(files)
    random = np.random.default_rng(0)
    # Only the candidates of terms with links are rivals: nobody has looked at the other terms yet.
    covered = np.isin(np.arange(len(evidence.terms)), [a, b])
    pool = evidence.proposed & (covered[evidence.a] | covered[evidence.b])
    pool &= random.random(len(pool)) * pool.sum() < MOST_PAIRS
    pool[hidden[hidden >= 0]] = False
    pool[np.concatenate([file.rows[file.rows >= 0] for file in files])] = True
    rows = np.flatnonzero(pool)
    # A pair's fold follows from its terms, so a link that is listed twice is hidden twice.
    keys = random.integers(1 << 30, size=len(covered))
    folds, link_folds = (keys[evidence.a[rows]] + keys[evidence.b[rows]]) % FOLDS, (keys[a] + keys[b]) % FOLDS

    table, outputs, names = None, np.empty((len(rows), len(OUTPUTS)), np.float32), []
    for fold in progress.track(np.unique(folds), "Gathering the evidence", FOLDS):
        others = link_folds != fold
        links = Links(len(covered), a[others], b[others], types[others]) if len(a) else None
        members = np.flatnonzero(folds == fold)
        for part in np.array_split(members, len(members) // PAIRS_A_BLOCK + 1):
            block = evidence.take(rows[part])
            features, outputs[part] = base.assess(block, Setting(around, links))
            features |= opinions(outputs[part])
            if table is None:
                names = in_order([name for name in features if not name.startswith("pair.")])
                table = np.empty((len(rows), len(names)), np.float16)
            table[part] = matrix(features, names, len(part))
    assert table is not None
    places = np.cumsum(pool) - 1

    def view(chosen: Ints, _: np.random.Generator) -> tuple[Floats, Floats]:
        return table[places[chosen]], outputs[places[chosen]]

    parts = [
        Part(objective, view, 128, 1)
        for file in files
        for objective in (file.rejection_objectives() if file.is_thesaurus else file.explicit_objectives())
    ]
    if len(a):
        lessons = Lessons.of(evidence, Concepts.of_links(len(covered), a, b, types), a, b, types, pool)
        hardness = hardness_of(outputs)[places]
        if len(ranking := lessons.ranking(hardness)):
            parts += [Part(ranking, view, 512, 1), Part(lessons.keeping(), view, 64, 0.3)]
        parts += [Part(lessons.labelling(hardness), view, 192, 1)] if len(lessons.rows) else []
    if not parts:
        raise KbuildError(f"{files[0].gold.name} links no two different terms, so there is nothing to learn")
    # A few examples get a few steps, and so only nudge the model.
    steps = min(20 + sum(len(file.a) for file in files) // 4, MOST_STEPS)
    start = Network.start(names, OUTPUTS, table[:: len(table) // 5000 + 1].astype(np.float32), WIDTHS)
    return start.fit(batches(parts), steps, RATE, DECAY, DROPOUT, progress=progress)
