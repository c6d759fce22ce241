"""Placement, suspicions and named top concepts, on real builds."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbuild
from kbuild import KbuildError

EXAMPLES = Path(__file__).parents[2] / "examples"
K = "https://example.org/kitchen/"
TEXT = """
We sell fish such as mackerel and cod. The mackerel is oily. Mackerel swim in shoals. Grill the mackerel.
The cod is white. Salted cod keeps well. Cod is sold in fillets. We buy lemons. Lemons are sour.
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("placing")
    (folder / "shop.txt").write_text(TEXT * 3)
    kbuild.build(
        folder / "kb.duckdb", terms=EXAMPLES / "kitchen.ttl", corpus=folder / "shop.txt", extract=True
    ).close()
    return folder / "kb.duckdb"


@pytest.fixture(scope="module")
def kitchen(built):
    with kbuild.open(built) as kb:
        yield kb


@pytest.fixture
def own(built, tmp_path):
    with kbuild.open(shutil.copy(built, tmp_path)) as kb:
        yield kb


def first(kb, term, **options):
    row = kb.place(term, **options).to_pylist()[0]
    return row["action"], row["label"]


def test_a_term_goes_under_a_concept_or_becomes_its_label(kitchen):
    assert first(kitchen, "tuna") == ("narrower", "fish")
    assert first(kitchen, "egg plants") == ("label", "eggplant")
    assert first(kitchen, "microwave oven", action="narrower") == ("narrower", "oven")
    assert first(kitchen, {"buddha": "A citrus fruit with fingers."}) == ("narrower", "citrus fruit")
    known, where = kitchen.place("LEMON", top=2).to_pylist()
    assert (known["concept"], known["confidence"], where["label"]) == (K + "4", 1, "citrus fruit")
    assert "grapefruit" in where["reason"]


def test_a_stranger_fits_nowhere_well(kitchen):
    assert max(kitchen.place("parliamentary democracy")["confidence"].to_pylist()) < 0.5


@settings(max_examples=10)
@given(st.lists(st.text(min_size=1, max_size=12).filter(str.strip), min_size=1, max_size=4))
def test_any_text_is_placed_and_no_term_affects_another(kitchen, texts):
    rows = kitchen.place([*texts, "tuna"], top=3).to_pylist()
    assert all(0 <= row["confidence"] <= 1 and row["reason"] for row in rows)
    assert [row["rank"] for row in rows] == [1, 2, 3] * (len(rows) // 3)
    alone = kitchen.place("tuna", top=3)["confidence"].to_pylist()
    assert [row["confidence"] for row in rows if row["term"] == "tuna"] == pytest.approx(alone, abs=0.01)


def test_the_command_prints_the_contracts_columns_and_its_trial_and_loads_no_compiler(built):
    code = "import atexit, sys; atexit.register(lambda: print('numba' in sys.modules))\n"
    code += "import kbuild.cli; kbuild.cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "place", built, "=tuna", "--top", "1", "--format", "csv"],
        capture_output=True,
        text=True,
    )
    header, row, has_numba = done.stdout.splitlines()
    assert (header, row[:8], has_numba) == (
        "term,rank,action,concept,label,confidence,reason",
        "'=tuna,1",
        "False",
    )
    assert "Of 14 concepts hidden from this thesaurus" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give terms to place"),
        (["a", "--extract"], "only one of the three"),
        ([" "], "from 1 to 1,000 characters"),
        (["a", "--as", "broader"], "choose from narrower, label"),
        (["a", "b", "--definition", "x"], "single term"),
        ([EXAMPLES / "terms.txt"], "give --terms"),
        (["--terms", "missing.txt"], "missing.txt"),
    ],
)
def test_a_faulty_request_is_refused(built, kbuild_cli, arguments, message):
    status, _, error = kbuild_cli("place", built, *arguments)
    assert status == 1 and message in error


def test_the_missing_terms_come_placed_with_the_texts_own_sentence(kitchen, kbuild_cli):
    rows = {
        row["term"]: row
        for row in json.loads(kbuild_cli("place", kitchen.path, "--extract", "--format", "json")[1])
    }
    assert rows["mackerel"]["label"] == "fish" and "fish such as mackerel" in rows["mackerel"]["reason"]
    assert rows.keys().isdisjoint({"lemon", "lemons", "fish"})


def test_a_reviewed_sheet_of_placements_becomes_concepts_that_take_part_at_once(own, kbuild_cli, tmp_path):
    (tmp_path / "new.csv").write_text("Term;Definition\ntuna;A large sea fish.\n-fry pan;\nwok;\n")
    printed = kbuild_cli("place", own.path, "--terms", tmp_path / "new.csv", "--top", 1, "--format", "csv")[1]
    rows = list(csv.DictReader(io.StringIO(printed)))
    sheet = [row | {"verdict": verdict} for row, verdict in zip(rows, "yyn", strict=True)]
    with pytest.raises(KbuildError, match=r"row \d: the verdict 'maybe'"):
        own.import_placements([sheet[0], sheet[1] | {"verdict": "maybe"}])
    assert "user" not in own.decisions()["source"].to_pylist()

    assert [own.import_placements(sheet).num_rows for _ in range(2)] == [3, 0]
    assert own.concepts("tuna").values == [(K + "23", "tuna", ["fish"], "A large sea fish.")]
    assert own.concepts("-fry pan").values[0][0] == K + "21"
    assert first(own, "bluefin tuna", action="narrower") == ("narrower", "tuna")
    assert rows[2]["concept"] not in own.place("Wok")["concept"].to_pylist()


def test_a_definition_that_is_edited_in_an_imported_row_is_kept(own):
    row = {"term": "tuna", "action": "narrower", "concept": "fish", "verdict": "y"}
    for definition in ("A fish.", "A large sea fish."):
        sheet = [row | {"definition": definition}]
        assert [own.import_placements(sheet).num_rows for _ in range(2)] == [1, 0]
        assert [each[1:] for each in own.concepts("tuna").values] == [("tuna", ["fish"], definition)]


@pytest.mark.parametrize(
    "decide",
    [
        lambda kb: kb.reject("tuna", "fish"),
        lambda kb: kb.accept("fish", "tuna", "synonym"),
        lambda kb: kb.accept("fish", "tuna", "narrower", definition="A large sea fish."),
    ],
)
def test_placements_that_are_imported_again_undo_no_later_decision(own, tmp_path, decide):
    sheet = tmp_path / "placed.csv"
    sheet.write_text("term,action,concept,definition,verdict\ntuna,narrower,fish,A fish.,y\n")
    own.import_placements(sheet)
    decide(own)
    before = own.decisions()
    with pytest.raises(KbuildError, match=r"placed.csv.*2: this row was imported before"):
        own.import_placements(sheet)
    assert own.decisions() == before


def test_a_definition_that_cannot_be_kept_is_refused(tmp_path):
    (tmp_path / "terms.csv").write_text("term,definition\nfish,\ntuna,A sea fish.\nlemon,\n")
    with kbuild.build(tmp_path / "kb.duckdb", terms=tmp_path / "terms.csv") as kb:
        row = {"term": "tuna", "action": "narrower", "concept": "fish", "verdict": "y"}
        with pytest.raises(KbuildError, match=r"row \d: 'tuna' has another definition"):
            kb.import_placements([row | {"definition": "Tinned."}])
        assert not kb.decisions().num_rows
        assert kb.import_placements([row | {"definition": "A sea fish."}]).num_rows == 1


def test_check_suspects_a_misplaced_concept_until_its_place_is_confirmed(own):
    def suspects():
        return {(row["check"], row["label"], row["other"]) for row in own.check("suspicion").to_pylist()}

    assert ("too-high", "lemon", K + "3") in suspects()
    own.accept("lemon", "fruit")
    assert "lemon" not in {label for _, label, _ in suspects()}


def test_it_learns_from_a_real_thesaurus_and_finds_the_faults_made_in_it(shared, tmp_path):
    rows = [
        json.loads(line)
        for line in pa.input_stream(shared / "gold/vocabularies/train/openactive.jsonl.zst")
        .read()
        .splitlines()
    ]
    names = {row["id"]: row["labels"]["en"][0] for row in rows}
    parent = {names[row["id"]]: names[row["broader"][0]] if row["broader"] else "" for row in rows}
    leaves = [term for term, above in parent.items() if above and term not in parent.values()]
    hidden, wrong = (
        leaves[::5],
        {"Hatha Yoga": "Swimming", "Junior Gymnsatics": "Gymnastics", "Water-Polo": "Swimming"},
    )
    kept = {
        term: above for term, above in parent.items() if term not in hidden or term == "Water Polo"
    } | wrong
    with kbuild.build(
        tmp_path / "kb.duckdb",
        terms={"term": list(kept), "parent": list(kept.values())},
        measures="embedding",
    ) as kb:
        placed = kb.place(hidden, "narrower", 1)
        right = [parent[row["term"]] == row["label"] for row in placed.to_pylist()]
        claimed = (
            int(re.search(r"(\d+)% got a parent first", placed.schema.metadata[b"trial"].decode())[1]) / 100
        )
        assert mean(right) > 0.4
        assert [claimed, mean(placed["confidence"].to_pylist())] == pytest.approx([mean(right)] * 2, abs=0.2)
        found = kb.check("suspicion").to_pylist()
    assert "Hatha Yoga" in [row["label"] for row in found[:3]]
    assert "gymnsatics may be a misspelling of gymnastics" in [row["message"] for row in found]
    assert any(row["check"] == "duplicate" and "Polo" in row["label"] for row in found)


def test_named_top_concepts_are_the_only_ones(tmp_path):
    terms, tops = (
        ["salmon", "trout", "fish", "dog", "cat", "car", "truck", "bicycle", "wheel"],
        ["animal", "Vehicle"],
    )
    with kbuild.build(tmp_path / "kb.duckdb", terms=terms, top_concept=tops) as kb:
        assert [line.label for line in kb.tree(depth=0).values] == tops
        assert {"dog", "salmon"} < {line.label for line in kb.tree("animal").values}
        assert "untested here" in kb.place("tuna").schema.metadata[b"trial"].decode()
    with pytest.raises(KbuildError, match="has its own top concepts"):
        kbuild.build(tmp_path / "kb.duckdb", terms=EXAMPLES / "kitchen.ttl", fresh=True, top_concept="food")


def test_without_an_embedding_model_place_says_so_and_check_goes_on(tmp_path):
    with kbuild.build(
        tmp_path / "kb.duckdb", terms=EXAMPLES / "kitchen.ttl", measures="spelling", embedding_model="none"
    ) as kb:
        with pytest.raises(KbuildError, match="no embedding model"):
            kb.place("tuna")
        assert "Only the structure was checked" in kb.check().schema.metadata[b"notes"].decode()
