"""A rebuild changes only what is named, and loses nothing of the user's."""

import shutil
from statistics import fmean

import duckdb
import pytest

import kbuild
from kbuild import KbuildError
from kbuild.build import on_demand, plan
from kbuild.progress import Progress

CHEAP = {"measures": "spelling,head_words", "method": "learned", "embedding_model": "none"}
TERMS = ["doctor", "nurse", "car", "bus", "fish", "river fish"]


class Notes(Progress):
    def __init__(self):
        self.lines = []

    def note(self, message):
        self.lines.append(message)


@pytest.fixture
def build(tmp_path):
    """Gives the terms, in order, and what the build said."""

    def run(path=tmp_path / "kb.duckdb", **options):
        progress = Notes()
        with kbuild.build(path, progress=progress, **options) as kb:
            return kb.sql("SELECT term FROM term")["term"].to_pylist(), " ".join(progress.lines)

    return run


@pytest.fixture
def kb(build, write, tmp_path):
    build(terms=write("terms.txt", *TERMS), **CHEAP)
    with kbuild.open(tmp_path / "kb.duckdb") as opened:
        yield opened


def text_on(*terms):
    return [f"We saw the {term} there." for term in terms for _ in range(4)]


def accepted(kb):
    return {(row["term_a"], row["term_b"]) for row in kb.relations(review="accepted").to_pylist()}


def test_pairs_and_a_corpus_add_to_the_terms(kb, build, write):
    assert build(pairs=write("p.tsv", "car\ttruck"))[0] == [*TERMS, "truck"]
    assert build(corpus=write("text.txt", *text_on("bus", "tram")))[0] == [*TERMS, "truck"]
    assert kb.sql("SELECT frequency FROM term WHERE term = 'bus'")[0].to_pylist() == [4]
    assert build(extract=True)[0] == [*TERMS, "tram", "truck"]
    assert build(pairs=write("q.tsv", "car\tvan"), extract=False)[0] == [*TERMS, "van"]


def test_pairs_add_to_extracted_terms(build, write):
    found = build(corpus=write("text.txt", *text_on("bus", "tram", "ferry")), **CHEAP)[0]
    assert build(pairs=write("p.tsv", "car\ttruck"))[0] == [*found, "car", "truck"]
    assert "up to date" in build()[1]


def test_several_term_files_make_one_vocabulary(kbuild_cli, tmp_path, write, example_terms):
    files = (
        write("a.txt", "car", "lemon"),
        write("b.txt", "bus", "car"),
        example_terms.with_name("kitchen.ttl"),
    )
    terms = [word for file in files for word in ("--terms", file)]
    assert kbuild_cli("build", tmp_path / "kb.duckdb", *terms, "--measures", "spelling")[0] == 0
    with kbuild.open(tmp_path / "kb.duckdb") as kb:
        rows = kb.sql("SELECT term, source FROM term WHERE term IN ('car', 'bus', 'lemon') ORDER BY ALL")
    assert rows["source"].to_pylist() == ["terms", "terms", "thesaurus"]


def test_it_stops_before_it_drops_most_terms(kb, build, write):
    kb.reject("car", "bus")
    other = write("other.txt", "car", "bus", "tram")
    with pytest.raises(KbuildError, match=r"drop 4 of the 6 terms.*'doctor'.*--fresh"):
        build(terms=other)
    assert build(terms=write("upper.txt", *map(str.title, TERMS)))[0][0] == "Doctor"
    assert build(terms=other, measures="spelling", fresh=True)[0] == ["car", "bus", "tram"]
    assert kb.sql("SELECT method FROM recipe")[0].to_pylist() == ["mean"]
    assert kb.decisions()["term_a"].to_pylist() == ["car"]


def test_it_stops_before_it_drops_a_thesaurus(build, write, example_terms):
    terms = build(terms=example_terms.with_name("kitchen.ttl"), **CHEAP)[0]
    with pytest.raises(KbuildError, match="would drop a thesaurus"):
        build(terms=write("terms.txt", *terms))
    assert build(corpus=write("text.txt", "A lemon."))[0] == terms


def test_it_stops_before_it_drops_the_embeddings(build, write, monkeypatch):
    build(terms=write("terms.txt", *TERMS))

    def offline(*_):
        raise KbuildError("Cannot fetch the embedding model.")

    monkeypatch.setattr("kbuild.measures.resources.fetch_encoder", offline)
    with pytest.raises(KbuildError, match=r"would lose the measure embedding .*kbuild fetch embeddings"):
        build()
    assert build(embedding_model="none")[0] == TERMS


def test_an_edit_to_the_project_file_counts(build, write, tmp_path):
    lines = 'terms = "terms.txt"', 'measures = "spelling"'
    write("terms.txt", *TERMS)
    write("more.txt", *TERMS, "tram")

    def top():
        with kbuild.open(tmp_path / "kb.duckdb") as kb:
            return kb.sql("SELECT top FROM recipe")[0][0].as_py()

    build(project=write("kbuild.toml", *lines, "top = 2"), top=1)
    assert ("up to date" in build()[1], top()) == (True, 1)
    write("kbuild.toml", 'terms = "more.txt"', lines[1], "top = 2")
    assert (build()[0][-1], top()) == ("tram", 1)
    write("kbuild.toml", *lines, "top = 3")
    assert (build()[0], top()) == (TERMS, 3)
    write("kbuild.toml", *lines)
    assert ("up to date" in build()[1], top()) == (False, 10)


@pytest.mark.parametrize("place", ["kb.duckdb", "out/kb.duckdb"])
def test_a_copied_project_reads_its_own_inputs(build, tmp_path, place):
    old, new = tmp_path / "old", tmp_path / "new"
    for name in ("out", "docs"):
        (old / name).mkdir(parents=True)
    (old / "terms.txt").write_text("\n".join(TERMS))
    (old / "docs" / "a.txt").write_text("A bus.")
    (old / "kbuild.toml").write_text('terms = "terms.txt"\ncorpus = "docs/*.txt"\nmeasures = "spelling"')
    build(old / place, project=old / "kbuild.toml")
    shutil.copytree(old, new)
    (new / "terms.txt").write_text("\n".join([*TERMS, "tram"]))
    (new / "docs" / "b.txt").write_text("A tram.")
    assert build(new / place)[0][-1] == "tram"
    with kbuild.open(new / place) as kb:
        assert kb.sql("SELECT sum(frequency) FROM term")[0][0].as_py() == 2
    assert "up to date" in build(old / place)[1]
    assert build(shutil.copy(old / place, tmp_path / "alone.duckdb"))[0] == TERMS


def test_a_new_shipped_model_is_no_repeat(kb, build, monkeypatch):
    for module in (plan, on_demand):
        monkeypatch.setattr(module, "shipped_digest", lambda: "another")
    with pytest.raises(KbuildError, match="shipped model has changed"):
        kb.score("car", "tram")
    assert "up to date" not in build()[1]
    assert kb.score("car", "tram") > 0


def test_a_training_of_another_version_is_kept_and_said(kb, build, monkeypatch):
    kb.reject("fish", "river fish")
    kb.train(decisions=True)
    for module in ("model.model_file", "store.evidence"):
        monkeypatch.setattr(f"kbuild.{module}.FEATURES_VERSION", 0)
    with pytest.raises(KbuildError, match="evidence is of another release"):
        kb.train(decisions=True)
    assert "run `kbuild train` again on decisions. It stays in the file" in build(top=3)[1]
    assert kb.sql("FROM learned_model").num_rows == 1
    kb.train(decisions=True)
    assert "kbuild train" not in build(top=4)[1]


def test_a_deleted_corpus_file_stops_scoring_on_demand(build, write, tmp_path):
    (tmp_path / "docs").mkdir()
    gone, _ = write("docs/a.txt", "The cat drinks milk."), write("docs/b.txt", "The dog drinks water.")
    build(pairs=write("p.tsv", "cat\tdog"), corpus=tmp_path / "docs", measures="bda")
    gone.unlink()
    with kbuild.open(tmp_path / "kb.duckdb") as kb, pytest.raises(KbuildError, match=r"a\.txt has gone"):
        kb.score("cat", "milk")


@pytest.mark.parametrize("meanwhile", ["combine", "train", "accept"])
def test_what_is_done_during_a_rebuild_stays(kb, meanwhile):
    kbuild.build(kb.path, exhaustive=True, min_score=0).close()
    for pair in (("fish", "bus"), ("fish", "river fish"), ("car", "nurse")):
        kb.reject(*pair)
    kb.accept("car", "bus")
    steps = {
        "combine": lambda: kb.combine("max", "spelling", top=2),
        "train": lambda: kb.train(decisions=True),
        "accept": lambda: kb.accept("doctor", "physician", "synonym"),
    }
    query = "SELECT term_a, term_b, round(score, 3), method FROM relation, recipe ORDER BY ALL"
    before, results = kb.sql(query).to_pylist(), []

    class Interrupting(Progress):
        def track(self, items, label, total=None):
            if label == "Scoring pairs":
                steps[meanwhile]()
                results.append(kb.sql(query).to_pylist())
            return iter(items)

    kbuild.build(kb.path, max_terms=99, progress=Interrupting()).close()
    assert [kb.sql(query).to_pylist()] == results != [before]


def test_an_accepted_new_term_stays_and_is_scored(kb, build):
    outcome = kb.accept("doctor", "doctr", "synonym")
    assert "did you mean 'doctor'?" in outcome.notes[0]
    kb.undecide("doctor", "doctr")
    assert "up to date" in build()[1]
    kb.accept("sea fish", "fish", "broader")
    assert build()[0] == [*TERMS, "sea fish"]
    assert kb.sql("FROM pair WHERE term_a = 'sea fish'").num_rows > 1
    assert "up to date" in build()[1]
    kb.undecide("sea fish", "fish")
    assert build()[0] == TERMS


def test_decisions_and_scores_follow_a_respelling_but_not_a_homograph(kb, build, write):
    build(terms=write("terms.txt", *TERMS, "Turkey", "turkey"))
    kb.accept("doctor", "nurse")
    kb.accept("turkey", "fish")
    kb.import_scores(write("s.tsv", "doctor\tcar\t0.5"), "mine")
    terms, said = build(terms=write("terms.txt", "Doctor", *TERMS[1:], "Turkey"))
    assert (terms.count("doctor"), kb.score("Doctor", "car", "mine")) == (0, 0.5)
    assert accepted(kb) == {("Doctor", "nurse"), ("nurse", "Doctor")}
    assert "turkey / fish is accepted, but waits" in said
    left_out = kb.export(kb.path.with_name("rows.csv"), "csv").left_out
    assert [item.partition(" (")[0] for items in left_out.values() for item in items] == ["turkey → fish"]


def test_a_corrected_import_takes_its_mistyped_terms_away(kb, write):
    kb.import_scores(write("s.tsv", "car\ttrukc\t0.5", "bus\tcoach\t0.5"), "mine")
    kb.accept("bus", "coach", "synonym")
    kb.import_scores(write("s.tsv", "car\ttruck\t0.5"), "mine")
    assert kb.sql("SELECT term FROM term")["term"].to_pylist() == [*TERMS, "coach", "truck"]
    assert kb.sql("FROM label WHERE term = 'trukc'").num_rows == 0


def test_each_definition_of_a_term_is_a_concept(build, write, tmp_path):
    lines = [
        "Windows\tA system for PCs.",
        "window\tAn opening.",
        "crane\tA bird.",
        "crane\tA machine.",
        "heron",
    ]
    build(terms=write("terms.tsv", *lines))
    with kbuild.open(tmp_path / "kb.duckdb") as kb:
        assert kb.relations(types="synonym", min_confidence=0.8).num_rows == 2
        assert kb.export(tmp_path / "rules.txt", "solr").summary.startswith("0 rules")
        assert kb.export(tmp_path / "out.ttl", "skos").summary.startswith("5 concepts")
        with pytest.raises(KbuildError, match="'crane' is a label of 2 concepts"):
            kb.accept("crane", "heron")
        [machine] = [concept for concept, _, _, text in kb.concepts("crane").values if text == "A machine."]
        kb.accept(machine, "window", "related")
        kb.accept("Windows", "window", "synonym")
        assert kb.export(tmp_path / "rules.txt", "solr").summary.startswith("1 rule")
        links = "SELECT count(*) FROM concept_link WHERE verdict = 'accepted'"
        for kept, count in ((lines[2], 0), (lines[3], 1)):
            build(terms=write("terms.tsv", *lines[:2], kept, "heron"))
            assert kb.sql(links)[0][0].as_py() == count


def test_rejections_count_among_many_accepted_pairs(demo_copy, write):
    def best(kind, count):
        query = (
            "FROM relation SELECT term_a, term_b WHERE type = ? AND term_a < term_b ORDER BY -score LIMIT ?"
        )
        return [tuple(row.values()) for row in demo_copy.sql(query, [kind, count]).to_pylist()]

    def mean_score(pairs):
        return fmean(demo_copy.score_pairs(pairs)["score"].to_pylist())

    kept, rejected = best("cohyponym", 300), best("hypernym", 15)
    lines = [f"{a}\t{b}\t{'n' if (a, b) in rejected else 'y'}" for a, b in kept + rejected]
    demo_copy.import_decisions(write("sheet.tsv", *lines))
    assert mean_score(rejected) > mean_score(kept)
    demo_copy.train(decisions=True)
    assert mean_score(rejected) < 0.45 < 0.7 < mean_score(kept)


def test_the_users_tables_of_every_kind_stay(kb, build):
    kb.sql("""
        CREATE SCHEMA mine; CREATE SEQUENCE ids; CREATE TYPE mood AS ENUM ('good');
        CREATE TABLE mine.relation (id INT PRIMARY KEY DEFAULT nextval('ids'), mood mood);
        CREATE TABLE mine.child (id INT REFERENCES mine.relation (id), twice AS (id * 2));
        CREATE TABLE tree (id INT PRIMARY KEY, parent INT REFERENCES tree (id));
        INSERT INTO mine.relation (mood) VALUES ('good'); INSERT INTO mine.child VALUES (1);
        INSERT INTO tree VALUES (1, NULL); INSERT INTO tree VALUES (2, 1);
        CREATE VIEW scored AS SELECT kb_score('car', 'bus', 'hybrid') > 0 AS ok;
        CREATE INDEX by_term ON term (term); COMMENT ON TABLE tree IS 'mine'
    """)
    kb.path.chmod(0o640)
    build(top=3)
    query = (
        "SELECT twice, ok, (SELECT count(*) FROM tree) AS n, nextval('ids') AS next FROM mine.child, scored"
    )
    assert kb.sql(query).to_pylist() == [{"twice": 2, "ok": True, "n": 2, "next": 2}]
    assert kb.path.stat().st_mode & 0o777 == 0o640
    with pytest.raises(duckdb.ConstraintException):
        kb.sql("INSERT INTO mine.child VALUES (7)")
