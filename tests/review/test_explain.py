import json

import pytest

import kbuild
from kbuild.store.macros import FUSIONS


def shares(explanation):
    return {row["measure"]: row["share"] for row in explanation.measures.to_pylist()}


def lines(explanation, kind):
    return [(row["text"], row["source"]) for row in explanation.evidence.to_pylist() if row["kind"] == kind]


# car and vehicle score 0.6, 0.3 and 0. Among car's five pairs, they rank 2nd, 4th and joint last.
@pytest.mark.parametrize(
    ("method", "scale", "parts"),
    [
        ("mean", "fixed", [0.6, 0.3, 0]),
        ("mean", "minmax", [(0.6 - 0.1) / (0.9 - 0.1), 0.3 / 0.8, 0]),
        ("mean_nnz", "fixed", [0.6, 0.3, 0]),
        ("mean_zscore", "fixed", [0.4 / 0.1, 0.1 / 0.2, -0.2 / 0.3]),
        ("max", "fixed", [1, 0, 0]),
        ("median", "fixed", [0, 1, 0]),
        ("rank_fusion", "fixed", [6 - 2, 6 - 4, 6 - 4.5]),
        ("logit", "fixed", [0.6 * 2, 0.3 * -1, 0]),
    ],
)
def test_shares_follow_the_method(kb, method, scale, parts):
    kb.sql("INSERT INTO logit_weight VALUES ('one', 2), ('two', -1), ('three', 5), ('(intercept)', -1)")
    kb.combine(method, scale=scale)
    explanation = kb.explain("car", "vehicle")
    expected = [part / sum(map(abs, parts)) for part in parts]
    assert [shares(explanation)[name] for name in ("one", "two", "three")] == pytest.approx(
        expected, abs=1e-6
    )
    assert (explanation.method, explanation.score) == (method, kb.score("car", "vehicle"))


def test_relation_fusion_credits_the_measures_that_vote_for_the_pair(kb):
    kb.combine(FUSIONS[1])
    assert shares(kb.explain("car", "automobile")) == pytest.approx(
        {"one": 1 / 3, "two": 1 / 3, "three": 1 / 3}
    )
    assert set(shares(kb.explain("car", "wheel")).values()) == {0}


def test_a_measure_outside_the_recipe_has_no_share_and_one_with_no_evidence_says_so(kb):
    kb.combine("mean", ["one"])
    assert kb.explain("car", "banana").measures.to_pylist()[::-1] == [
        {"measure": "two", "score": 0, "share": None, "unknown": []},
        {"measure": "three", "score": 0, "share": None, "unknown": ["banana"]},
        {"measure": "one", "score": pytest.approx(0.1), "share": 1, "unknown": []},
    ]


@pytest.mark.parametrize(
    ("a", "b", "steps"),
    [
        ("car", "truck", "car → motor vehicle ← truck"),
        ("car", "vehicle", "car → motor vehicle → vehicle"),
        ("vehicle", "car", "vehicle ← motor vehicle ← car"),
        ("car", "automobile", "one synset: car, automobile"),
    ],
)
def test_the_wordnet_path(kb, a, b, steps):
    assert lines(kb.explain(a, b), "wordnet") == [(steps, None)]


def test_the_evidence_names_its_documents(kb):
    assert lines(kb.explain("car", "truck"), "contexts") == [("road, drive", None)]
    assert lines(kb.explain("car", "vehicle"), "stated") == [
        ("SECRET vehicles such as cars.", "Manual; “such as”: hypernym ×3")
    ]
    assert lines(kb.explain("car", "automobile"), "stated")[0][1] == "Guide; alias ×2"
    explanation = kb.explain("car", "wheel")
    assert lines(explanation, "example") == [("SECRET: the car is parked.", "Memo")]
    assert lines(explanation, "definition") == [
        ("car: it has four wheels", "WordNet"),
        ("wheel: a <i>round</i> thing", None),
    ]


def test_the_decision_shows_from_either_side(kb):
    kb.accept("car", "truck", "hypernym")
    explanation = kb.explain("truck", "car")
    assert (explanation.verdict, explanation.type, explanation.confidence) == ("accepted", "hyponym", 1)


def test_the_terminal_gets_text_and_never_markup_or_escape_codes(kbuild_cli, path, awkward):
    for term in (term for term in awkward if term[0] in "[:\x1b<東"):
        code, output, _ = kbuild_cli("explain", path, "odd", term)
        assert code == 0
        assert term.replace("\x1b", " ").replace("\x07", " ") + " is related to odd" in output
        assert "[2J[bold]<b>odd</b>  ([link=x]Memo)" in output
        assert "\x1b" not in output


def test_scripts_get_json_or_the_measures(kbuild_cli, path):
    found = json.loads(kbuild_cli("explain", path, "car", "vehicle", "--format", "json")[1])
    assert (found["type"], found["measures"][0]["measure"], found["evidence"][0]["kind"]) == (
        "hypernym",
        "one",
        "definition",
    )
    assert kbuild_cli("explain", path, "car", "vehicle", "--format", "tsv")[1].startswith(
        "measure\tscore\tshare"
    )


def test_with_no_inputs_a_pair_out_of_scope_gives_the_remedy(kbuild_cli, path):
    assert "--pairs" in kbuild_cli("explain", path, "wheel", "banana")[2]
    assert "did you mean 'wheel'" in kbuild_cli("explain", path, "car", "whel")[2]


def test_a_term_outside_the_vocabulary_is_scored_on_demand(tmp_path):
    (tmp_path / "terms.txt").write_text("colour\ncolours\nshape\n")
    options = {"terms": tmp_path / "terms.txt", "measures": "spelling", "method": "mean"}
    with kbuild.build(tmp_path / "kb.duckdb", **options) as kb:
        explanation = kb.explain("colour", "color")
        assert explanation.score == kb.score("colour", "color") > 0
    assert shares(explanation) == {"spelling": 1}
    assert "'color' is not in the vocabulary" in lines(explanation, "note")[0][0]


def test_on_request_it_finds_the_sentences_that_hold_both_terms(tmp_path):
    (tmp_path / "terms.txt").write_text("hole\nblack hole\nstar\n")
    (tmp_path / "notes.txt").write_text("A black hole is dark. Black holes are not holes. A star shines.\n")
    inputs = {"terms": tmp_path / "terms.txt", "corpus": tmp_path / "notes.txt"}
    with kbuild.build(tmp_path / "kb.duckdb", **inputs, measures="spelling", method="mean") as kb:
        [(sentence, document)] = lines(kb.explain("hole", "black hole", sentences=5), "together")
        assert (sentence, document[:5]) == ("Black holes are not holes.", "notes")
        assert "no sentence" in lines(kb.explain("hole", "star", sentences=5), "note")[0][0]


def test_the_learned_method_is_explained_from_the_file_alone(tmp_path):
    (tmp_path / "terms.txt").write_text("red giant star\nred giant stars\nmilk\n")
    (tmp_path / "notes.txt").write_text("Red giant stars are not made of milk.\n")
    inputs = {"terms": tmp_path / "terms.txt", "corpus": tmp_path / "notes.txt"}
    with kbuild.build(
        tmp_path / "kb.duckdb", **inputs, measures="spelling,head_words", method="learned"
    ) as kb:
        (tmp_path / "notes.txt").unlink()
        explanation = kb.explain("red giant star", "red giant stars")
        assert explanation.score == kb.score("red giant star", "red giant stars")
    assert sum(map(abs, shares(explanation).values())) == pytest.approx(1)
    assert sum(shares(explanation).values()) > 0
