"""Turns a build's arrays into the rows that the store publishes."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbuild.arrays import Floats
from kbuild.hybrid.evidence import Evidence
from kbuild.measures.base import Scorer
from kbuild.measures.registry import MEASURES
from kbuild.plan import BuildRecord
from kbuild.progress import Progress
from kbuild.resources import Resources
from kbuild.store.publish import MeasureRow, PairBlock, Publication
from kbuild.store.recipe import Recipe
from kbuild.vocabulary import Vocabulary

_PAIRS_A_BLOCK = 250_000


class Findings(NamedTuple):
    scorers: Mapping[str, Scorer]
    # Each measure's scores on a sample of all pairs.
    samples: Mapping[str, Floats]
    evidence: Evidence


def make_publication(
    resources: Resources,
    vocabulary: Vocabulary,
    findings: Findings,
    skipped: Mapping[str, str],
    recipe: Recipe,
    record: BuildRecord,
) -> Publication:
    scorers, samples, evidence = findings
    names = pa.array(vocabulary.terms, pa.string())
    definitions = pa.array([vocabulary.definitions.get(term) for term in vocabulary.terms], pa.string())
    terms = {"term": names, "definition": definitions}
    tables = [dict(vocabulary.tables), *(scorer.evidence(names) for scorer in scorers.values())]
    if resources.has("corpus"):
        mentions = resources.mentions(vocabulary.terms)
        terms["frequency"] = mentions.counts
        examples = mentions.examples.select(["document", "sentence"])
        tables.append({"term_example": examples.append_column("term", names.take(mentions.examples["term"]))})
    rows = [_measure_row(name, evidence, sample) for name, sample in samples.items()]
    rows += [MeasureRow(name, MEASURES[name].family, skipped=reason) for name, reason in skipped.items()]
    joined = {
        name: pa.concat_tables([part[name] for part in tables if name in part], promote_options="permissive")
        for name in dict.fromkeys(name for part in tables for name in part)
    }
    blocks = _blocks(evidence, resources.progress)
    return Publication(
        pa.table(terms), rows, evidence.known, blocks, joined, record.rows, recipe, vocabulary.links
    )


def _measure_row(name: str, evidence: Evidence, sample: Floats) -> MeasureRow:
    measure, coverage = MEASURES[name], float(evidence.known[name].mean())
    mean, deviation = (
        (float(sample.mean(dtype=float)), float(sample.std(dtype=float))) if len(sample) else (0, 0)
    )
    return MeasureRow(
        name, measure.family, json.dumps(measure.parameters), measure.scale, coverage, mean, deviation
    )


def _blocks(evidence: Evidence, progress: Progress) -> Iterator[PairBlock]:
    """Each pair was scored once. It goes out in both directions, in the order of its first term."""
    rows = np.concatenate([np.flatnonzero(evidence.a != evidence.b), np.arange(len(evidence))]).astype(
        np.int32
    )
    turned = np.arange(len(rows)) < len(rows) - len(evidence)
    a = np.where(turned, evidence.b[rows], evidence.a[rows])
    b = np.where(turned, evidence.a[rows], evidence.b[rows])
    parts = np.array_split(np.argsort(a, kind="stable"), len(rows) // _PAIRS_A_BLOCK + 1)
    for part in progress.track(parts, "Writing the knowledge base", len(parts)):
        yield PairBlock(
            a[part], b[part], {name: scores[rows[part]] for name, scores in evidence.scores.items()}
        )
