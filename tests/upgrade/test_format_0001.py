import csv
import hashlib
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import kbuild
from kbuild import KbuildError
from kbuild.store.connections import FORMAT_VERSION

EXAMPLES = Path(__file__).parents[2] / "examples"

SHARED_LABELS = """
k:30 a skos:Concept ; skos:prefLabel "bass"@en ; skos:broader k:1 .
k:31 a skos:Concept ; skos:prefLabel "bass"@en ; skos:altLabel "bass guitar"@en .
"""
OLD_WORK = """
import kbuild

options = dict(measures="spelling,head_words,wup", method="learned", embedding_model="none")
with kbuild.build("list.duckdb", terms="terms.tsv", pairs="relations.tsv", **options) as kb:
    kb.export("first.nt", "skos", base_uri="https://example.com/food/")
    kb.accept("doctor", "physician", "synonym")
    kb.accept("salmon", "fish", "hypernym")
    kb.accept("fish", "trout", "hyponym")
    kb.reject("salmon", "trout")
    kb.import_scores("scores.tsv", "mine")
    kb.train("relations.tsv", "logit", "wup,spelling")
    kb.train("relations.tsv", "learned", save="saved.npz")
    kb.sql('''
        CREATE TABLE notes AS SELECT 'mine' AS note;
        CREATE VIEW my_decisions AS FROM decision;
        CREATE TABLE concept (id INT PRIMARY KEY, name TEXT, size AS (length(name)));
        CREATE TABLE label (id INT REFERENCES concept (id), text TEXT);
        CREATE INDEX by_text ON label (text);
        INSERT INTO concept VALUES (1, 'one');
        INSERT INTO label VALUES (1, 'uno');
        CREATE VIEW named AS SELECT concept.name, l.text FROM concept JOIN label l USING (id)
    ''')
    kb.export("list.nt", "skos")

with kbuild.build("kitchen.duckdb", terms="kitchen.ttl", **options) as kb:
    kb.accept("lemon", "citrus", "hypernym")
    kb.accept("skillet", "frying pan", "hypernym")
    kb.accept("salmon", "trout", "synonym")
    kb.accept("bass", "oven", "related")
    kb.reject("brinjal", "eggplant")
    kb.reject("oven", "bread")
    kb.reject("bass", "food")
    kb.reject("aubergine", "vegetable")
    kb.export("kitchen.nt", "skos")
    kb.export_decisions("sheet.csv", 5)
"""


@pytest.fixture(scope="module")
def written(released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_0001")
    shutil.copy(EXAMPLES / "relations.tsv", folder)
    terms = (EXAMPLES / "terms.txt").read_text()
    (folder / "terms.tsv").write_text(f"Turkey\tA country.\nturkey\tA bird.\n{terms}")
    (folder / "kitchen.ttl").write_text((EXAMPLES / "kitchen.ttl").read_text() + SHARED_LABELS)
    (folder / "scores.tsv").write_text("salmon\tsockeye\t0.5\n")
    released(folder, OLD_WORK)
    return folder


@pytest.fixture
def folder(written, tmp_path):
    """Beside the inputs, which the old files name by their full paths."""
    for file in written.iterdir():
        shutil.copy(file, tmp_path)
    return tmp_path


def contents(path, columns=None):
    """Each table's rows, in the given columns or else in all."""
    with duckdb.connect(path, read_only=True) as con:
        listed = "SELECT table_name, list(column_name) FROM duckdb_columns() SEMI JOIN duckdb_tables() "
        columns = columns or dict(con.execute(listed + "USING (table_oid) GROUP BY ALL").fetchall())
        return columns, {
            table: con.execute(f"SELECT COLUMNS({names}) FROM {table} ORDER BY ALL").fetchall()
            for table, names in columns.items()
        }


def format_of(path):
    return contents(path, {"kbuild_version": ["version_num"]})[1]["kbuild_version"][0][0]


@pytest.mark.parametrize("name", ["list", "kitchen"])
def test_it_gives_the_same_rows_and_statements(folder, name):
    path = folder / f"{name}.duckdb"
    path.chmod(0o600)
    columns, before = contents(path)
    with kbuild.open(path) as kb:
        kb.export(folder / "new.nt", "skos")
    new, old = (set((folder / file).read_text().splitlines()) for file in ("new.nt", f"{name}.nt"))
    # A draft has fewer unreviewed links than the release exported, and notes on them.
    drafted = re.compile("#(editorialNote|related|broader|narrower|topConceptOf|hasTopConcept)>")
    assert [line for line in new ^ old if name == "kitchen" or not drafted.search(line)] == []
    broader = [{line for line in each if "#broader>" in line} for each in (new, old)]
    assert len(broader[0] & broader[1]) > 0.8 * len(broader[1])
    assert (format_of(path), path.stat().st_mode & 0o777) == (FORMAT_VERSION, 0o600)
    renamed = {"concept": "my_concept", "label": "my_label"}
    after = contents(path, {renamed.get(table, table): names for table, names in columns.items()})[1]
    assert set(before.pop("build")) < set(after["build"])
    assert before.pop("kbuild_version") == [("0001",)]
    assert {table: after[renamed.get(table, table)] for table in before} == before


def test_the_users_own_names_give_way_and_their_views_follow(folder, caplog):
    with kbuild.open(folder / "list.duckdb") as kb:
        assert kb.sql("FROM named").to_pylist() == [{"name": "one", "text": "uno"}]
        assert kb.sql("FROM my_decisions").num_rows == 4
        assert kb.sql("FROM concept").num_rows > 300
    assert "what you had named so is now my_label" in caplog.text


def test_its_scores_models_and_uris_outlive_a_rebuild(folder):
    path = folder / "list.duckdb"
    with kbuild.open(path) as kb:
        imported, trained = kb.score("salmon", "sockeye", "mine"), kb.sql("FROM learned_model")
        assert 0 < kb.score("salmon", "trout") < 1 and trained.num_rows == 1
        with pytest.raises(KbuildError, match="run `kbuild build` again"):
            kb.score("salmon", "zebra fish")
        ids = kb.sql("SELECT concept FROM concept WHERE label IN ('doctor', 'salmon') ORDER BY ALL")
    with kbuild.build(path) as kb:
        assert (kb.score("salmon", "sockeye", "mine"), kb.sql("FROM learned_model")) == (imported, trained)
        assert 0 < kb.score("salmon", "zebra fish") < 1
        assert kb.sql("SELECT concept FROM concept WHERE label IN ('doctor', 'salmon') ORDER BY ALL") == ids
        assert kb.concepts("turkey").values[0][1:] == ("turkey", [], "A bird.")
        assert kb.sql("FROM named").num_rows == 1
        kb.combine("logit")
        with pytest.raises(KbuildError, match=r"of another release.*run `kbuild train` again on relations"):
            kb.combine(model=folder / "saved.npz")
        assert kb.train(folder / "relations.tsv", "learned")["metric"].to_pylist() == ["AUC"]


def test_its_decisions_attach_to_concepts(folder):
    with kbuild.open(folder / "kitchen.duckdb") as kb:
        query = "SELECT concept_a, concept_b FROM decision WHERE term_a = 'bass' AND verdict = 'rejected'"
        assert [uri[-2:] for uri in kb.sql(query).to_pylist()[0].values()] == ["30", "/1"]
        # The released export passed over a rejection through another label. It is now named, and can be made.
        result = kb.export(folder / "new.nt", "skos")
        assert "aubergine → vegetable (rejected)" in [
            item for items in result.left_out.values() for item in items
        ]
        kb.reject("aubergine", "vegetable")
        assert kb.concepts("aubergine").values[0][2] == []


def test_its_sheet_brings_back_no_link_of_an_older_edition(folder):
    with (folder / "sheet.csv").open(encoding="utf-8-sig") as file:
        assert {"term_a": "trout", "term_b": "food"}.items() <= next(
            row for row in csv.DictReader(file) if row["term_a"] == "trout" and row["verdict"]
        ).items()
    edition = folder / "kitchen.ttl"
    edition.write_text("\n".join(line for line in edition.read_text().splitlines() if '"trout"' not in line))
    with kbuild.build(folder / "kitchen.duckdb", terms=edition) as kb:
        assert kb.import_decisions(folder / "sheet.csv").num_rows == 0


def test_a_read_only_one_is_queried_and_left_as_it_is(folder, kbuild_cli):
    path = folder / "kitchen.duckdb"
    path.chmod(0o444)
    before = hashlib.sha256(path.read_bytes()).digest(), sorted(folder.iterdir())
    assert "citrus" in kbuild_cli("neighbors", path, "lemon")[1]
    assert "lemon" in kbuild_cli("sql", path, "FROM concept")[1]
    with kbuild.open(path) as kb, pytest.raises(KbuildError, match="it is read-only"):
        kb.reject("lemon", "citrus")
    assert (hashlib.sha256(path.read_bytes()).digest(), sorted(folder.iterdir())) == before
    assert kbuild_cli("export", path, "--to", "skos", "-o", folder / "new.nt")[0] == 0
    assert (folder / "new.nt").read_text() == (folder / "kitchen.nt").read_text()


def test_a_killed_writers_log_is_part_of_it(folder):
    path = folder / "kitchen.duckdb"
    script = (
        "import duckdb, os, sys; con = duckdb.connect(sys.argv[1]); con.sql('CREATE TABLE late AS SELECT 1')"
    )
    subprocess.run([sys.executable, "-c", f"{script}; os._exit(0)", path], check=True)
    assert path.with_name(f"{path.name}.wal").exists()
    with kbuild.open(path) as kb:
        assert kb.sql("FROM late").num_rows == 1
    assert not path.with_name(f"{path.name}.wal").exists()


def open_and_die(path, calls):
    """Gives the exit code of a process that is killed at that call in the store, if it gets there."""
    left = iter(range(calls, -sys.maxsize, -1))

    def count_down(frame, event, _):
        name = frame.f_code.co_filename
        if event == "c_call" and ("/store/" in name or "/migrations/" in name) and next(left) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        try:
            signal.alarm(120)
            sys.setprofile(count_down)
            kbuild.open(path).close()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_moment_leaves_the_old_file_or_the_new(folder):
    old, path, calls = folder / "kitchen.duckdb", folder / "killed.duckdb", 1
    kbuild.open(shutil.copy(old, path)).close()
    columns, upgraded = contents(path)
    chance = random.Random(0)
    while True:
        code = open_and_die(shutil.copy(old, path), calls)
        assert code in (0, -signal.SIGKILL)
        assert path.read_bytes() == old.read_bytes() or contents(path, columns)[1] == upgraded
        if code == 0:
            break
        calls += chance.randrange(20, 120)
    assert calls > 300 and format_of(path) == FORMAT_VERSION
    assert not list(folder.glob(".*"))


def test_two_programs_may_open_it_at_once(folder):
    script = "import kbuild, sys; print(kbuild.open(sys.argv[1]).neighbors('lemon').num_rows)"
    command = [sys.executable, "-c", script, folder / "kitchen.duckdb"]
    programs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (program.communicate(timeout=300)[0] for program in programs)
    assert int(first) == int(second) > 0


def test_an_earlier_models_scores_are_explained_and_judged_with_what_can_be_said(folder):
    with kbuild.open(folder / "list.duckdb") as kb:
        explained = kb.explain("salmon", "fish")
        assert explained.score > 0 and explained.measures["share"].null_count == explained.measures.num_rows
        assert set(kb.evaluate(folder / "relations.tsv", "hybrid")["note"].to_pylist()) == {
            "may be in-sample"
        }


def test_format_0002_gains_columns_and_keeps_its_rows(tmp_path):
    path = tmp_path / "kb.duckdb"
    translated = '<http://example.org/cod> a skos:Concept; skos:prefLabel "cod"@en, "Kabeljau"@de .'
    (tmp_path / "kitchen.ttl").write_text((EXAMPLES / "kitchen.ttl").read_text() + translated)
    kbuild.build(path, terms=tmp_path / "kitchen.ttl", measures="spelling").close()
    current = contents(path)
    with duckdb.connect(path) as con:
        con.execute("ALTER TABLE pair DROP direct; ALTER TABLE relation DROP direct")
        con.execute("ALTER TABLE decision DROP merged; ALTER TABLE decision_history DROP merged")
        con.execute("DROP TABLE likely_link; DROP TABLE top_concept; DROP TABLE placement_model")
        con.execute("UPDATE kbuild_version SET version_num = '0002'")
    kbuild.open(path).close()
    assert contents(path) == current
