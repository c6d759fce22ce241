"""Small knowledge bases, and the real programs that read the exports."""

import json
import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from rdflib import SKOS, Graph

import kbuild
from kbuild.build.vocabulary import Vocabulary
from kbuild.model.relation_types import INVERSE, TYPES
from kbuild.runtime.arrays import locate
from kbuild.sources.skos import read_skos
from kbuild.sources.terms import TermList
from kbuild.store.loading import table_of
from kbuild.store.publish import PairBlock, Publication, publish

CONSUMERS = Path(__file__).with_name("consumers")

AWKWARD = [
    "salt, coarse",
    "cause => effect",
    "left=>right",
    "#hashtag",
    "C#",
    "C++",
    "either|or",
    'so-called "quark"',
    "O'Brien",
    "Crohn's disease",
    "back\\slash",
    "trailing\\",
    "the",
    "IT",
    "cancer of the lung",
    "vitamin A",
    "Down syndrome",
    "+++",
    "?",
    "café crème",
    "日本酒",
    "维生素A",
    "İzmir ΟΔΟΣ",
    "<script>alert(1)</script>",
    "=SUM(A1)",
    "ratio 1:2",
    "R&D",
    "COVID-19",
    "x-ray follow-up",
    "bell\x07",
    "two\nlines",
]


def publish_rows(path, rows, frequencies=None, thesaurus=None):
    """Build from rows (a, b, what b is to a, confidence), as if the model had given them."""
    frequencies, vocabulary = frequencies or {}, Vocabulary()
    if thesaurus:
        vocabulary.add_thesaurus(read_skos(thesaurus))
    vocabulary.add_list(TermList([*(term for row in rows for term in row[:2]), *frequencies]))
    terms = vocabulary.terms
    both = [*rows, *((b, a, kind and INVERSE[kind], confidence) for a, b, kind, confidence in rows)]
    block = PairBlock(
        *(locate(terms, [row[side] for row in both]) for side in (0, 1)),
        {"hybrid": np.full(len(both), 0.5, np.float32)},
        np.array([TYPES.index(row[2]) if row[2] else -1 for row in both], np.int8),
        np.array([row[3] or 0 for row in both], np.float32),
    )
    columns = {
        "term": terms,
        "frequency": [frequencies.get(term, 0) for term in terms],
        "definition": pa.array(map(vocabulary.definitions.get, terms), pa.string()),
        "source": list(vocabulary.sources.values()),
    }
    kinds = {"hypernym": "parent", "cohyponym": "sibling"}
    likely = [(a, b, kinds[kind], confidence) for a, b, kind, confidence in both if kind in kinds]
    tables = {"likely_link": table_of(likely, "term_a", "term_b", "type", probability="float32")}
    publish(path, Publication(pa.table(columns), [], {}, [block], vocabulary.tables | tables))
    return path


@pytest.fixture
def rebuild():
    def fill(kb, *arguments, **options):
        publish_rows(kb.path, *arguments, **options)
        return kb

    return fill


@pytest.fixture
def make_kb(tmp_path):
    opened, numbers = [], count()

    def make(*arguments, **options):
        opened.append(
            kbuild.open(publish_rows(tmp_path / f"kb{next(numbers)}.duckdb", *arguments, **options))
        )
        return opened[-1]

    yield make
    for kb in opened:
        kb.close()


@pytest.fixture
def partners():
    """Each awkward term with a plain synonym of its own."""
    return {
        term: f"plain{chr(97 + number // 26)}{chr(97 + number % 26)}x" for number, term in enumerate(AWKWARD)
    }


@pytest.fixture
def awkward_kb(make_kb, partners):
    rows = [(term, plain, "synonym", 0.9) for term, plain in partners.items()]
    return make_kb(rows, dict.fromkeys(partners, 5))


@pytest.fixture
def left_out():
    return lambda result: {item for items in result.left_out.values() for item in items}


SKOS_HEADER = f"@prefix skos: <{SKOS}> . @prefix : <urn:x:> .\n"
METALS = """
:planet skos:prefLabel "Planets"@en, "Planeten"@de . :metal skos:prefLabel "Metals"@en .
:inner skos:prefLabel "Inner planets"@en ; skos:broader :planet .
:hg skos:prefLabel "Quicksilver"@en ; skos:altLabel "Mercury"@en ; skos:hiddenLabel "Mercurey"@en ;
    skos:broader :metal ; skos:definition "A liquid metal."@en .
:me skos:prefLabel "Mercury (planet)"@en ; skos:altLabel "Mercury"@en ; skos:broader :planet .
:al skos:prefLabel "aluminum"@en-US, "aluminium"@en-GB ; skos:broader :metal .
"""


@pytest.fixture
def edition(tmp_path):
    def write(text=METALS):
        (tmp_path / "source.ttl").write_text(SKOS_HEADER + text)
        return tmp_path / "source.ttl"

    return write


@pytest.fixture
def metals():
    return METALS


@pytest.fixture
def skos(tmp_path):
    def export(kb):
        result = kb.export(tmp_path / "out.nt", "skos")
        graph = Graph().parse(result.paths[0])
        graph.left_out = {item for items in result.left_out.values() for item in items}
        return graph

    return export


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}; run .ci/install-consumers")


def run(*command, text="", **options):
    done = subprocess.run(
        [str(word) for word in command], input=text, capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def lucene(tmp_path_factory):
    """Loads a synonym file, and gives for each text those of the texts that a search for it finds."""
    jars = [
        jar
        for part in ("core", "analyzers-common")
        for jar in Path("/usr/share/java").glob(f"lucene-{part}-8*.jar")
    ]
    need(jars and shutil.which("javac"), "Lucene 8 and a JDK")
    folder = tmp_path_factory.mktemp("lucene")
    classes = os.pathsep.join(map(str, [folder, *jars]))
    run("javac", "-J-XX:TieredStopAtLevel=1", "-cp", classes, "-d", folder, CONSUMERS / "Synonyms.java")

    def search(path, texts, analyzer="english"):
        output = run(
            "java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            classes,
            "Synonyms",
            path,
            analyzer,
            text="\n".join(texts),
        )
        hits = map(json.loads, output.splitlines())
        return {text: {texts[hit] for hit in found} for text, found in zip(texts, hits, strict=True)}

    return search


@pytest.fixture(scope="session")
def mythes(tmp_path_factory):
    need(Path("/usr/include/mythes.hxx").exists() and shutil.which("g++"), "libmythes-dev and g++")
    program = tmp_path_factory.mktemp("mythes") / "lookup"
    run("g++", CONSUMERS / "lookup.cpp", "-o", program, "-lmythes-1.2")

    def lookup(path, terms):
        output = run(
            program, path.with_suffix(".idx"), path, text="".join(f"{term.lower()}\n" for term in terms)
        )
        return {term: line.split("\t")[1:] for term, line in zip(terms, output.splitlines(), strict=True)}

    return lookup


class Postgres:
    """A server on a Unix socket, run from a copy of the installation so that it can have our dictionaries."""

    def __init__(self, installed, folder):
        self.folder = folder
        self.bin = folder / installed.relative_to("/")
        self.user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        share = Path(run(installed / "pg_config", "--sharedir").strip())
        self.dictionaries = folder / share.relative_to("/") / "tsearch_data"
        shutil.copytree(installed, self.bin)
        shutil.copytree(share, self.dictionaries.parent, ignore_dangling_symlinks=True)
        self.bin.with_name("lib").symlink_to(installed.with_name("lib"))
        if self.user:
            shutil.chown(folder, "nobody")
        self.run(
            "initdb",
            "-D",
            folder / "data",
            "-U",
            "tests",
            "-A",
            "trust",
            "-N",
            "-E",
            "UTF8",
            "--locale=C.UTF-8",
        )

    def run(self, program, *arguments, text=""):
        return run(self.bin / program, *arguments, text=text, **self.user)

    def control(self, action):
        options = f"-k {self.folder} -c listen_addresses= -c fsync=off"
        self.run("pg_ctl", action, "-w", "-D", self.folder / "data", "-l", self.folder / "log", "-o", options)

    def sql(self, statements):
        options = ["-h", self.folder, "-U", "tests", "-d", "postgres", "-XAtq", "-v", "ON_ERROR_STOP=1"]
        return self.run("psql", *options, text=f"SET client_encoding = UTF8; BEGIN; {statements}; ROLLBACK")

    def each(self, texts, expression, setup=""):
        """The JSON value of an expression over `text`, for each of the `texts`."""
        output = self.sql(f"""
            {setup};
            WITH texts AS (SELECT json_array_elements_text($texts${json.dumps(texts)}$texts$) AS text)
            SELECT json_object_agg(text, ({expression})) FROM texts AS asked
        """)
        return json.loads(output)

    def search(self, path, texts, setup=None):
        """Sets a dictionary up as its header says, and gives the texts that a search for each one finds."""
        shutil.copyfile(path, self.dictionaries / path.name)
        (self.dictionaries / path.name).chmod(0o644)
        header = [line[2:] for line in path.read_text().splitlines() if line.startswith("# ")]
        match = f"to_tsvector('{path.stem}', texts.text) @@ plainto_tsquery('{path.stem}', asked.text)"
        found = self.each(
            texts, f"SELECT json_agg(text) FROM texts WHERE {match}", setup or "\n".join(header[1:])
        )
        return {text: set(hits or []) for text, hits in found.items()}


@pytest.fixture(scope="session")
def postgres():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    need(installed, "PostgreSQL")
    # The server does not run as root, and pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(installed[-1].parent, Path(folder))
        server.control("start")
        yield server
        server.control("stop")
