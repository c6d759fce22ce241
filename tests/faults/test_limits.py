import gzip
import sys

import pytest

# Threads reserve memory that they never use, so a machine with many cores starts just one.
CAP = """
import os, resource
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
"""


def endless(start):
    """Unpacks to 8 GiB on one line."""
    return gzip.compress(start) + gzip.compress(b"x" * (1 << 20)) * 8192


def numbered(count):
    return gzip.compress("\n".join(f"term {number}" for number in range(count)).encode(), 1)


CASES = {
    "line of terms": ("--terms", "a.txt.gz", lambda: endless(b"cat\n"), "line 2: over the limit of 32 MiB"),
    "line of text": ("--corpus", "a.jsonl.gz", lambda: endless(b'{"text": "'), "line 1: over the limit"),
    "lines": ("--terms", "a.txt.gz", lambda: gzip.compress(b"cat\n" * (1 << 20)) * 2048, "2,000,000 lines"),
    "terms": ("--terms", "a.txt.gz", lambda: numbered(1_000_001), "1,000,000"),
    "exhaustive": (
        "--exhaustive --terms",
        "a.txt.gz",
        lambda: numbered(50_000),
        "--exhaustive takes at most",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(project, case):
    options, name, content, message = CASES[case]
    (project.folder / name).write_bytes(content())
    arguments = project.build(*options.split(), project.folder / name, "--jobs", 1, measures="ngd_passages")
    code, messages = project.run(*arguments, prelude=CAP)
    assert (code, messages.count("\n")) == (1, 1) and message in messages, messages
    assert not project.kb.exists()


def test_relations_are_the_same_whatever_the_jobs(project, succeed, small_shards):
    built = []
    for jobs in (1, 3):
        kb, cache = project.folder / f"{jobs}.duckdb", project.folder / f"cache{jobs}"
        succeed(*project.build("--jobs", jobs, "--cache", cache, kb=kb, measures=None))
        assert len(list((cache / "shard").iterdir())) > 3
        built.append((project.relations(kb), project.rows("FROM similarity", kb)))
    assert built[0] == built[1]
