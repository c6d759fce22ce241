"""The recipe of `make model`, on a made-up vocabulary and in a few steps."""

import numpy as np
import pytest

from kbuild.evaluation.held_out import open_map
from kbuild.measures.projections import SHIPPED, Projections
from kbuild.model.evidence import matrix
from kbuild.model.hybrid import IN_CONTEXT, Model, Setting, opinions
from kbuild.model.model_file import from_bytes, to_bytes
from kbuild.model.network import softmax
from kbuild.placement.lessons import inputs_of
from kbuild.placement.placer import shipped_ranker
from kbuild.runtime.workers import Workers
from training import builds, placing, trials
from training.calibration import train_calibration
from training.data import Vocabulary
from training.examples import Teacher
from training.networks import ENGLISH_ONLY, Settings, Sight, Table, outputs_of, train_networks
from training.parents import Hierarchy, train_projections

_THINGS = "soup bread cheese sauce juice pie salad tea jam cake stew roll tart curry butter syrup dip"
_KINDS = "apple onion ginger lemon almond honey garlic mint plum cherry maple walnut olive fig lime pear rye"
THINGS, KINDS = _THINGS.split(), _KINDS.split()
NOTHING = np.zeros(0, np.uint64)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    labels = {f"{kind} {thing}": [f"{kind} {thing}"] for kind in KINDS for thing in THINGS}
    broader = {concept: [concept.split()[1]] for concept in labels}
    build = builds.Build("food", builds.PREFERRED)
    vars(build)["vocabulary"] = Vocabulary(labels | {thing: [thing] for thing in THINGS}, {}, broader, {})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builds, "WORK", tmp_path_factory.mktemp("training"))
        builds.projections_file(build.fold).write_bytes(SHIPPED.read_bytes())
        build.make()
        evidence = build.evidence
    missing = ["ngd_passages.knows_both"]
    return Table(Teacher(build), [*evidence.take(slice(1)).features(), *missing])


def test_the_trained_networks_find_the_links_and_run_in_the_product(table):
    evidence, links = table.build.evidence, [link[:2] for link in table.build.vocabulary.links()]
    networks = train_networks([table], NOTHING, Settings(widths=(16,), steps=(120, 40), rate=5e-3))
    stages = outputs_of(networks, table)
    assert (
        open_map(evidence, stages[1][:, 0], links)
        > 0.9
        > 0.6
        > open_map(evidence, evidence.scores["embedding"], links)
    )

    calibration = train_calibration([(table, stages)], NOTHING, steps=5)
    model = from_bytes(to_bytes(Model(*networks, calibration, np.array(["food"]), NOTHING)), "the test")
    outputs = model.assess(evidence, Setting(model.survey(evidence, Workers())[0]))[1]
    assert outputs[:, 0] == pytest.approx(stages[1][:, 0], abs=0.1)


def test_calibration_brings_a_false_confidence_down_to_how_often_it_is_right(table):
    allowed = table.teacher.of_vocabulary.allowed
    parents, siblings = np.flatnonzero(allowed[:, 1]), np.flatnonzero(allowed[:, 5])
    claimed = np.append(parents, siblings[: len(parents)])
    outputs = np.zeros((len(table.values), 12), np.float32)
    outputs[claimed, 2] = 8
    network = train_calibration([(table, [outputs, outputs])], NOTHING, steps=400)
    features = {name: table.values[claimed, place] for place, name in enumerate(table.names)}
    inputs = matrix(features | opinions(outputs[claimed]) | {IN_CONTEXT: 1}, network.inputs, len(claimed))
    assert softmax((outputs[claimed] + network(inputs))[:, 1:])[:, 1].mean() == pytest.approx(0.5, abs=0.1)


def test_a_withheld_pair_is_never_drawn(table):
    withheld, random = table.teacher.hashes[::2], np.random.default_rng(0)
    lessons = list(table.teacher.lessons(withheld, np.ones(len(table.values))))
    drawn = np.concatenate([lesson.objective.draw(2000, random)[0] for lesson in lessons])
    assert len(drawn) == 3 * 2000 and not np.isin(table.teacher.hashes[drawn], withheld).any()


def test_what_is_english_can_be_withheld(table):
    names = [
        "wordnet_walk.score",
        "wordnet_walk.knows_neither",
        "embedding_parent.under_ab",
        "embedding.score",
    ]
    read = Sight(table).reader(names)
    assert read(slice(None), ENGLISH_ONLY).max(axis=0)[:3].tolist() == [0, 1, 0]
    assert (read(slice(None), ENGLISH_ONLY)[:, 3] == read(slice(None))[:, 3]).all()


def test_the_projections_learn_to_point_at_parents_that_they_have_not_seen():
    """A parent is its children's mean, turned by a fixed rotation."""
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.standard_normal((16, 16)))[0]

    def hierarchy():
        centres = random.standard_normal((60, 16))
        vectors = np.vstack(
            [centres @ rotation, np.repeat(centres, 5, axis=0) + random.normal(0, 0.2, (300, 16))]
        )
        vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
        return Hierarchy.of(vectors, np.arange(60, 360), np.arange(300) // 5)

    trained = Projections(
        *train_projections([hierarchy() for _ in range(10)], np.ones(10), steps=200), "made up"
    )
    projections, (vectors, children, parents, _) = Projections.from_bytes(trained.to_bytes()), hierarchy()
    guesses = (projections.child(vectors[children])[0] @ projections.parent(vectors[:60])[0].T).argmax(axis=1)
    assert (
        np.mean(guesses == parents)
        > 0.8
        > 0.2
        > np.mean((vectors[children] @ vectors[:60].T).argmax(axis=1) == parents)
    )


def test_a_trained_ranker_finds_the_parents_from_the_features_that_the_shipped_one_reads(
    table, monkeypatch, tmp_path
):
    for module in (builds, placing):
        monkeypatch.setattr(module, "WORK", tmp_path)
    monkeypatch.setattr(placing, "vocabulary", lambda name: table.build.vocabulary)
    monkeypatch.setattr(placing, "GOLD", tmp_path)
    (tmp_path / "vocabulary-12k.txt").write_text("\n".join(f"engine {number}" for number in range(40)))
    course = placing.Course("food")
    builds.projections_file(course.fold).write_bytes(SHIPPED.read_bytes())
    course.make()
    ranker, (lists, _, right, _) = placing.train_ranker([course], steps=25), course.lessons
    first = np.take_along_axis(right, ranker(inputs_of(lists)).places[..., :1].argmax(axis=1), 1)
    assert first[right.any(axis=1)].mean() > 0.9
    assert ranker.inputs == shipped_ranker().inputs


def test_the_trials_hide_a_fifth_and_move_a_fiftieth_to_a_parents_sibling(table):
    whole = table.build.vocabulary
    rest, asked = trials.without_leaves(whole)
    assert len(asked) == round(len(THINGS) * len(KINDS) / 5) == len(whole.labels) - len(rest.labels)
    assert all(term not in rest.labels and right == {term.split()[1]} for term, _, right in asked)
    changed, moved = trials.with_misplaced(whole)
    assert {each for each, above in whole.broader.items() if changed.broader[each] != above} == moved
    assert len(moved) == 7 and all(changed.broader[each][0] in THINGS for each in moved)
