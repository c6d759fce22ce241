import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbuild
from kbuild import KbuildError
from kbuild.measures.registry import DEFAULT
from kbuild.model.model_file import shipped
from kbuild.model.network import Network, mirrored
from kbuild.model.objectives import Labelling, Part, batches
from kbuild.model.relation_types import CONFIDENT, INVERSE

NEVER_SYNONYMS = [
    ("increase", "decrease"), ("cat", "dog"), ("Monday", "Tuesday"), ("hot", "cold"), ("buy", "sell"),
    ("type 1 diabetes", "type 2 diabetes"), ("hyperkalemia", "hypokalemia"), ("Be stars", "Am stars"),
    ("hepatitis A", "hepatitis B"), ("upload speed", "download speed"), ("36 inch", "48 inch"),
    ("iPhone 12", "iPhone 13"), ("factor XI", "factor XIII"), ("index scan", "index-only scan"),
]  # fmt: skip


def rows(kb, query):
    return kb.connection.execute(query).fetchall()


def types_of(kb):
    return {
        (a, b): (kind, sure)
        for a, b, kind, sure in rows(kb, "SELECT term_a, term_b, type, confidence FROM pair")
    }


def test_the_shipped_model_reads_just_what_the_default_measures_give(demo):
    from kbuild.store.evidence import read_all

    evidence, _ = read_all(demo.connection, with_vectors=False)
    scored = [name.removesuffix(".score") for name in shipped().first.inputs if name.endswith(".score")]
    assert scored == list(DEFAULT)
    assert {name for name in shipped().second.inputs if name.split(".")[0] in DEFAULT} == set(
        evidence.features()
    )


def test_relations_are_typed(demo):
    found = {(a, b): kind for a, b, kind in rows(demo, "SELECT term_a, term_b, type FROM relation")}
    assert found["doctor", "physician"] == found["hypertension", "high blood pressure"] == "synonym"
    assert (found["salmon", "fish"], found["fish", "salmon"]) == ("hypernym", "hyponym")
    assert types_of(demo)["sofa", "couch"] >= ("synonym", CONFIDENT)
    assert found["eggplant", "aubergine"] == "synonym"
    assert found["salmon", "herring"] == "cohyponym"
    assert found["increase", "decrease"] == "antonym"
    assert ("increase", "rose") not in found
    assert None not in found.values()


def test_types_agree_across_directions(demo):
    types = types_of(demo)
    assert all(types[b, a] == (INVERSE.get(kind), sure) for (a, b), (kind, sure) in types.items())


@pytest.mark.parametrize("model", [None, "none"])
def test_opposites_and_siblings_are_no_synonyms(tmp_path, write, model):
    pairs = write("pairs.tsv", *map("\t".join, NEVER_SYNONYMS))
    with kbuild.build(tmp_path / "kb.duckdb", pairs=pairs, embedding_model=model) as kb:
        assert [pair for pair, (kind, _) in types_of(kb).items() if kind == "synonym"] == []


def test_terms_that_no_resource_has_get_neighbours_and_a_stranger_gets_none(tmp_path, write):
    terms = ["kubernetes cluster", "k8s clusters", "managed kubernetes cluster", "marmalade", "trombone"]
    with kbuild.build(tmp_path / "kb.duckdb", terms=write("terms.txt", *terms)) as kb:
        assert set(kb.neighbors("kubernetes cluster")["term_b"].to_pylist()) == set(terms[1:3])
        assert types_of(kb)["managed kubernetes cluster", "kubernetes cluster"][0] == "hypernym"
        assert kb.neighbors("marmalade").num_rows == 0


def test_confident_synonyms_and_hypernyms_outlive_the_cut(demo_copy):
    demo_copy.combine(top=1)
    extra = rows(demo_copy, "SELECT type, min(confidence) FROM relation WHERE rank > 1 GROUP BY type")
    assert "hypernym" in dict(extra)
    assert all(kind in ("synonym", "hypernym") and least >= np.float32(CONFIDENT) for kind, least in extra)


def test_the_file_alone_gives_the_same_hybrid_again(demo_copy):
    query = "SELECT term_a, term_b, round(score, 5), type FROM relation ORDER BY ALL"
    before = rows(demo_copy, query)
    demo_copy.combine("mean")
    assert rows(demo_copy, query) != before
    demo_copy.combine("learned")
    assert rows(demo_copy, query) == before


def test_a_thesaurus_teaches_its_kind_of_link(demo_copy, write, tmp_path):
    """This one links each term to those of its own kind, and never to a broader term."""
    links = rows(
        demo_copy,
        "SELECT term_a, term_b FROM pair WHERE type = 'cohyponym' AND confidence > 0.8 "
        "AND term_a < term_b ORDER BY hash(term_a, term_b)",
    )
    given_, hidden = (
        write(f"{name}.tsv", "target\trelatum\trelation", *(f"{a}\t{b}\trelated" for a, b in links[start::2]))
        for start, name in enumerate(["given", "hidden"])
    )

    def quality(kb):
        return next(
            row
            for row in kb.evaluate(hidden, "hybrid", open=True, given=given_).to_pylist()
            if row["metric"] == "MAP@10"
        )["value"]

    before = quality(demo_copy)
    [trained] = demo_copy.train(given_, save=tmp_path / "model.npz").to_pylist()
    assert (trained["metric"], trained["kept"]) == ("MAP@10", "new") and trained["after"] > trained["before"]
    after = quality(demo_copy)
    assert after > 1.3 * before
    with kbuild.build(demo_copy.path, min_score=0.1) as rebuilt:
        assert quality(rebuilt) == pytest.approx(after, abs=1e-3)
        assert rebuilt.evaluate(given_, "hybrid", open=True)["note"][0].as_py() == "in-sample"


def test_a_typed_file_teaches_its_own_labels(demo_copy, write):
    names = {"hypernym": "IsA", "cohyponym": "coord", "related": "SeeAlso"}
    typed = rows(
        demo_copy,
        f"SELECT term_a, term_b, type FROM pair WHERE type IN {tuple(names)} AND confidence > 0.6 "
        "AND (type = 'hypernym' OR term_a < term_b) "
        "QUALIFY row_number() OVER (PARTITION BY type ORDER BY hash(term_a, term_b)) <= 200",
    )
    lines = [
        f"{a}\t{b}\t{names[kind]}\t{'train' if at % 5 else 'test'}" for at, (a, b, kind) in enumerate(typed)
    ]
    # No type tells these from the other related pairs.
    far = rows(demo_copy, "SELECT term_a, term_b FROM pair WHERE type IS NULL AND term_a < term_b LIMIT 200")
    lines += [f"{a}\t{b}\tFarOff\t{'train' if at % 5 else 'test'}" for at, (a, b) in enumerate(far)]
    gold = write("typed.tsv", "target\trelatum\trelation\tsplit", *lines)
    demo_copy.train(gold)
    [f1] = [row for row in demo_copy.evaluate(gold, "hybrid").to_pylist() if row["metric"] == "F1"]
    assert f1["value"] > 0.8
    assert f1["note"] is None
    a, b, _ = next(row for row in typed[1:] if row[2] == "hypernym")
    assert types_of(demo_copy)[b, a][0] == "hyponym"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["salmon\ttrout\tsyn", "cat\tdog\tsyn"], "has one class only"),
        (["salmon\ttrout\tsyn", "salmon\tquark\trandom"], "rebuild with the file as --pairs"),
    ],
)
def test_a_file_that_cannot_teach_is_refused(demo_copy, write, lines, cause):
    with pytest.raises(KbuildError, match=cause):
        demo_copy.train(write("gold.tsv", "target\trelatum\trelation", *lines))


def test_a_foreign_model_file_is_refused(demo_copy, write):
    with pytest.raises(KbuildError, match=r"model\.npz is not a model"):
        demo_copy.combine(model=write("model.npz", "hello"))


@given(st.integers(0, 1000))
def test_a_network_answers_alike_in_both_directions(seed):
    network = shipped().first
    features = np.random.default_rng(seed).random((3, len(network.inputs)), np.float32)
    turned = network(features[:, mirrored(network.inputs)])
    assert turned[:, mirrored(network.outputs)] == pytest.approx(network(features), abs=1e-3)


def test_a_network_learns_a_direction():
    features = np.random.default_rng(0).random((400, 2), np.float32)
    larger = features[:, 0] > features[:, 1]
    objective = Labelling(np.arange(400), np.stack([larger, ~larger], axis=1))
    start = Network.start(["size_ab", "size_ba"], ["closeness", "larger_ab", "larger_ba"], features, [8])
    network = start.fit(batches([Part(objective, lambda rows, _: (features[rows], 0), 32, 1)]), 300, 0.02, 0)
    assert np.mean((network(features)[:, 1:].argmax(axis=1) == 0) == larger) > 0.97


def test_fragments_and_near_misses_are_no_confident_synonyms(tmp_path, write, shared):
    wrong = [("DMD gene", "Duchenne muscular dystrophy"), ("dysautonomia", "familial dysautonomia")]
    wrong += [("mucolipidosis II alpha", "mucolipidosis III alpha"), ("dystrophy", "muscular dystrophy")]
    right = [("SLE", "systemic lupus erythematosus"), ("hypertension", "high blood pressure")]
    pairs = write("pairs.tsv", *map("\t".join, wrong + right))
    with kbuild.build(
        tmp_path / "kb.duckdb", pairs=pairs, corpus=shared / "domains" / "health.jsonl.zst"
    ) as kb:
        types = types_of(kb)
    assert [pair for pair in wrong if types[pair][0] == "synonym" and types[pair][1] >= CONFIDENT] == []
    assert [types[pair][0] for pair in right] == ["synonym", "synonym"]


def test_a_rare_sense_or_a_remote_ancestor_gives_no_confident_link(tmp_path):
    pairs = [
        ("cheese", "stop"),
        ("car", "container"),
        ("bank", "loan"),
        ("kale", "lettuce"),
        ("cheese", "food"),
    ]
    with kbuild.build(tmp_path / "kb.duckdb", pairs=pairs) as kb:
        types = types_of(kb)
    particular = [pair for pair in pairs if types[pair][0] not in (None, "related", "cohyponym")]
    assert [pair for pair in particular if types[pair][1] >= CONFIDENT] in ([], [("cheese", "food")])
    assert (types["cheese", "food"][0], types["bank", "loan"][0]) == ("hypernym", "related")


def test_a_direct_parent_is_told_from_a_remote_one(demo):
    query = "SELECT term_b, confidence, direct FROM pair WHERE term_a = 'cheddar' AND type = 'hypernym'"
    found = {parent: figures for parent, *figures in rows(demo, query)}
    assert found["cheese"][1] > 0.6 > 0.3 > found["food"][1]
    query = "SELECT DISTINCT direct <= confidence + 1e-6 FROM relation WHERE type IN ('hypernym', 'hyponym')"
    assert rows(demo, query) == [(True,)]
    assert rows(demo, "FROM pair WHERE direct IS NOT NULL AND type NOT IN ('hypernym', 'hyponym')") == []


def test_variants_are_synonyms(tmp_path):
    variants = [
        ("chandalier", "chandelier"), ("48 in", "48 inch"), ("postgres", "PostgreSQL"),
        ("regex", "regular expression"), ("data base", "database"), ("cancer, lung", "lung cancer"),
        ("colour", "color"), ("10kg", "10 kilograms"), ("type II diabetes", "type 2 diabetes"),
    ]  # fmt: skip
    others = ["36 inch", "47 inch", "12kg", "lamp", "ceiling light", "MySQL", "expression", "skin cancer"]
    with kbuild.build(
        tmp_path / "kb.duckdb", terms=[*(term for pair in variants for term in pair), *others]
    ) as kb:
        found = rows(kb, "SELECT term_a, term_b FROM relation WHERE type = 'synonym'")
    assert set(map(frozenset, found)) == set(map(frozenset, variants))


@pytest.mark.parametrize("trained", [False, True])
def test_sql_has_the_hybrid_itself(demo_copy, trained):
    if trained:
        demo_copy.train(rows(demo_copy, "SELECT term_a, term_b, 'related' FROM relation WHERE rank = 3"))
        assert demo_copy.sql("FROM learned_model").num_rows == 1
    query = """
        SELECT count(*), max(abs(score - kb_combine('learned', kb_inputs(term_a, term_b))))
        FROM similarity WHERE measure = 'hybrid' AND term_a < 'c'
    """
    [(count, gap)] = rows(demo_copy, query)
    assert count > 3000 and gap < 1e-4
    outside = (
        "kb_combine('learned', kb_inputs('sockeye', 'salmon')) - kb_score('sockeye', 'salmon', 'hybrid')"
    )
    assert rows(demo_copy, f"SELECT {outside}")[0][0] == pytest.approx(0, abs=1e-4)


def test_the_inputs_have_names_and_directions(demo):
    [(names, up, down)] = rows(
        demo, "SELECT kb_input_names(), kb_inputs('salmon', 'fish'), kb_inputs('fish', 'salmon')"
    )
    up, down = dict(zip(names, up, strict=True)), dict(zip(names, down, strict=True))
    assert up["wordnet_walk.hypernym_ab"] == down["wordnet_walk.hypernym_ba"] > up["wordnet_walk.hypernym_ba"]
    assert up["embedding.score"] == pytest.approx(demo.score("salmon", "fish", "embedding"), abs=1e-3)
    with pytest.raises(KbuildError, match=r"not 2 scores; write kb_combine\('learned', kb_inputs"):
        demo.sql("SELECT kb_combine('learned', [0.5, 0.5])")


def test_a_model_that_does_worse_on_held_out_pairs_is_not_kept(demo_copy, write):
    """The training split says the opposite of the validation split."""
    scores = rows(
        demo_copy,
        "SELECT term_a, term_b, score FROM similarity WHERE measure = 'hybrid' AND term_a < term_b LIMIT 600",
    )
    lines = [
        f"{a}\t{b}\t{1 - score}\ttrain" if at % 4 else f"{a}\t{b}\t{score}\tval"
        for at, (a, b, score) in enumerate(scores)
    ]
    query = "SELECT term_a, term_b, round(score, 4), type FROM relation ORDER BY ALL"
    before = rows(demo_copy, query)
    [trained] = demo_copy.train(write("gold.tsv", "term_a\tterm_b\tscore\tsplit", *lines)).to_pylist()
    assert (trained["metric"], trained["kept"]) == ("spearman", "old")
    assert trained["after"] < trained["before"] == pytest.approx(1, abs=1e-3)
    assert demo_copy.sql("FROM learned_model").num_rows == 0
    assert rows(demo_copy, query) == before
