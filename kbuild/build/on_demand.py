"""Scores for pairs that the knowledge base does not hold, from the last build's inputs and cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kbuild.build.plan import files_by_option, hashes_of
from kbuild.build.relocation import Relocation
from kbuild.build.scoring import score
from kbuild.build.trust import not_named_here, outside_contacts, usable_options
from kbuild.build.vocabulary import PASSING_SOURCES
from kbuild.measures.registry import MEASURES, choose
from kbuild.measures.resources import Resources
from kbuild.model.evidence import Evidence
from kbuild.model.hybrid import Predictions, setting_of
from kbuild.model.model_file import shipped, shipped_digest
from kbuild.model.relation_types import TYPES
from kbuild.runtime.arrays import Bools, locate, pair_codes, pairs_of
from kbuild.runtime.errors import KbuildError
from kbuild.runtime.options import BuildOptions
from kbuild.runtime.workers import Workers
from kbuild.store import evidence as stored_evidence
from kbuild.store.connections import Connection, file_of
from kbuild.store.learned_model import stored_model
from kbuild.store.record import read_record

REMEDY = "run `kbuild build` again, with --pairs for the pairs you need"


def stored_resources(con: Connection, measures: Sequence[str] = ()) -> Resources:
    """The last build's resources. They must be as they were, or scores would not match the table's."""
    record, path = read_record(con), file_of(con)
    if "options" not in record:
        raise KbuildError(f"this knowledge base names no inputs to work from; {REMEDY}")
    relocate = Relocation(record, path)
    options = usable_options(relocate.options(record["options"]), record)
    needs = {need for name in measures if name in MEASURES for need in MEASURES[name].needs}
    for name in outside_contacts(options, record, path):
        if name in needs or (name == "embedding_model" and "encoder" in needs):
            raise not_named_here(path, name, options[name])
    resources = Resources(BuildOptions.of(**options))
    _check_inputs(resources, {relocate(name): content for name, content in record["inputs"].items()})
    if resources.lemmatizer.key != record.get("wordnet"):
        raise KbuildError(f"WordNet is not as it was in the build; {REMEDY}")
    if "encoder" in needs and resources.encoder and resources.encoder.key != record.get("encoder"):
        raise KbuildError(f"the embedding model is not the build's; {REMEDY}")
    rows = con.execute("SELECT term, definition FROM term WHERE definition IS NOT NULL").fetchall()
    resources.definitions = dict(rows)
    rows = con.execute(
        f"SELECT term FROM term WHERE source NOT IN {PASSING_SOURCES} ORDER BY rowid"
    ).fetchall()
    resources.vocabulary = [term for (term,) in rows]
    return resources


def _check_inputs(resources: Resources, built: dict[str, str]) -> None:
    """The terms and pairs are in the file, so theirs may have changed."""
    try:
        files = files_by_option(resources)
        unneeded = {str(path.absolute()) for name in ("terms", "pairs") for path in files.pop(name)}
        now = hashes_of(resources, *files.values())
    except (KbuildError, OSError) as error:
        raise KbuildError(f"this needs the build's inputs, and one has gone ({error}); {REMEDY}") from error
    for name in sorted(now.keys() | (built.keys() - unneeded)):
        if now.get(name) != built.get(name):
            change = "has gone" if name not in now else "has changed" if name in built else "is new"
            raise KbuildError(f"this needs the build's inputs, and {name} {change}; {REMEDY}")


def evidence_on_demand(
    con: Connection, term_a: Sequence[str], term_b: Sequence[str], measures: Sequence[str] | None
) -> tuple[Evidence, Bools]:
    """A row for each pair, and whether it has the terms turned round. No `measures` means the build's."""
    if measures is None:
        measures = list(stored_evidence.read_terms(con).known)
    resources = stored_resources(con, measures)
    terms = list(dict.fromkeys([*term_a, *term_b]))
    a, b = locate(terms, term_a), locate(terms, term_b)
    codes, rows = np.unique(pair_codes(a, b), return_inverse=True)
    scorers = {measure.name: measure.fit(resources, terms) for measure in choose(measures, resources)[0]}
    for scorer in scorers.values():
        scorer.prepare(*pairs_of(codes))
    return score(terms, scorers, codes, resources.workers).take(rows), a > b


def score_on_demand(
    con: Connection, term_a: Sequence[str], term_b: Sequence[str], measures: Sequence[str]
) -> dict[str, Any]:
    """By measure. For the learned `hybrid`, also the pairs' `type` and `confidence`."""
    if "hybrid" in measures:
        check_shipped_model(con)
    evidence, turned = evidence_on_demand(con, term_a, term_b, None if "hybrid" in measures else measures)
    if "hybrid" not in measures:
        return evidence.scores
    predictions = judge_elsewhere(con, evidence, Workers())
    types = np.array([*TYPES, None])[predictions.types_facing(turned)]
    return evidence.scores | {
        "hybrid": predictions.scores,
        "type": types,
        "confidence": predictions.confidence,
    }


def check_shipped_model(con: Connection) -> None:
    if stored_model(con) is shipped() and read_record(con).get("model") != shipped_digest():
        raise KbuildError(f"the shipped model has changed since the build; {REMEDY}")


def judge_elsewhere(con: Connection, evidence: Evidence, workers: Workers) -> Predictions:
    """The predictions on evidence that was gathered apart from the build."""
    model, terms = stored_model(con), stored_evidence.read_terms(con).terms
    around = stored_evidence.read_neighbourhood(con, len(terms))
    return model.judge(evidence, setting_of(model, terms, around, locate(terms, evidence.terms)), workers)
