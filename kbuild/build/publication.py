"""Turns a build's arrays into the rows that the store publishes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbuild.build.placement_means import means_of
from kbuild.build.plan import Plan
from kbuild.build.vocabulary import Vocabulary
from kbuild.measures.registry import MEASURES
from kbuild.measures.resources import Resources
from kbuild.model.evidence import Evidence
from kbuild.model.graph import Neighbourhood
from kbuild.model.hybrid import Predictions, both_ways
from kbuild.placement.branches import branch_shares
from kbuild.runtime.arrays import Floats, locate
from kbuild.runtime.progress import Progress
from kbuild.runtime.workers import Workers
from kbuild.store.evidence import evidence_rows
from kbuild.store.likely_links import kin_rows, likely_rows
from kbuild.store.placement import learn_placement
from kbuild.store.publish import MeasureRow, PairBlock, Publication
from kbuild.thesaurus.drafting import POSSIBLE

_PAIRS_A_BLOCK = 250_000


class Findings(NamedTuple):
    # Rows for the evidence tables, from each measure.
    tables: Sequence[Mapping[str, pa.Table]]
    # Each measure's scores on a sample of all pairs.
    samples: Mapping[str, Floats]
    evidence: Evidence


class Judgement(NamedTuple):
    around: Neighbourhood
    predictions: Predictions


def make_publication(
    resources: Resources, vocabulary: Vocabulary, findings: Findings, judgement: Judgement | None, plan: Plan
) -> Publication:
    found, samples, evidence = findings
    names = pa.array(vocabulary.terms, pa.string())
    definitions = pa.array([vocabulary.definitions.get(term) for term in vocabulary.terms], pa.string())
    terms = {"term": names, "definition": definitions, "source": list(vocabulary.sources.values())}
    tables = [dict(vocabulary.tables), *found]
    if resources.has("corpus"):
        mentions = resources.mentions(vocabulary.terms)
        terms["frequency"] = mentions.counts
        examples = mentions.examples.select(["document", "sentence"])
        tables.append({"term_example": examples.append_column("term", names.take(mentions.examples["term"]))})
    if judgement:
        tables.append({"learned_evidence": evidence_rows(evidence, judgement.around)})
        tables.append({"likely_link": kin_rows(evidence, judgement.predictions)})
        if vocabulary.tops:
            tables.append({"likely_link": _branch_rows(vocabulary.tops, evidence, judgement.around)})
    rows = [_measure_row(name, evidence, sample) for name, sample in samples.items()]
    rows += [MeasureRow(name, MEASURES[name].family, skipped=reason) for name, reason in plan.skipped.items()]
    joined = {
        name: pa.concat_tables([part[name] for part in tables if name in part], promote_options="permissive")
        for name in dict.fromkeys(name for part in tables for name in part)
    }
    blocks = _blocks(evidence, judgement, plan.recipe.method == "learned", resources.progress)
    accepted = sorted(term for term, source in vocabulary.sources.items() if source == "decision")
    record = plan.record | {"accepted_terms": accepted}
    encoder = resources.encoder if plan.record["encoder"] else None
    means = means_of(resources, encoder.key, lambda: encoder) if encoder else None
    return Publication(
        pa.table(terms),
        rows,
        evidence.known,
        blocks,
        joined,
        record,
        plan.recipe,
        plan.choice,
        partial(learn_placement, means=means, workers=Workers(resources.options.jobs, resources.progress))
        if means
        else None,
    )


def _branch_rows(names: Sequence[str], evidence: Evidence, around: Neighbourhood) -> pa.Table:
    tops = locate(evidence.terms, names)
    shares = branch_shares(tops, evidence.term_features.get("embedding.vector"), around)
    term, top = (shares >= POSSIBLE).nonzero()
    return likely_rows(evidence.terms, "top", term, tops[top], shares[term, top])


def _measure_row(name: str, evidence: Evidence, sample: Floats) -> MeasureRow:
    measure, coverage = MEASURES[name], float(evidence.known[name].mean())
    mean, deviation = (
        (float(sample.mean(dtype=float)), float(sample.std(dtype=float))) if len(sample) else (0, 0)
    )
    return MeasureRow(
        name, measure.family, json.dumps(measure.parameters), measure.scale, coverage, mean, deviation
    )


def _blocks(
    evidence: Evidence, judgement: Judgement | None, is_hybrid: bool, progress: Progress
) -> Iterator[PairBlock]:
    """The learned model types the pairs, whether or not its scores are the hybrid."""
    predictions = judgement.predictions if judgement else None
    scores = evidence.scores | ({"hybrid": predictions.scores} if predictions and is_hybrid else {})
    rows, a, b, types = both_ways(
        evidence, predictions.types if predictions else np.full(len(evidence), -1, np.int8)
    )
    starts = range(0, len(rows), _PAIRS_A_BLOCK)
    for start in progress.track(starts, "Writing the knowledge base", len(starts)):
        part = slice(start, start + _PAIRS_A_BLOCK)
        typing = (
            (types[part], predictions.confidence[rows[part]], predictions.direct[rows[part]])
            if predictions
            else ()
        )
        yield PairBlock(
            a[part], b[part], {name: values[rows[part]] for name, values in scores.items()}, *typing
        )
