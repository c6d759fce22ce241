"""Trains the learned hybrid on a user's files, and keeps the result only if held-out pairs bear it out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from kbuild.evaluation import metrics
from kbuild.model.evidence import Evidence
from kbuild.model.fine_tuning import Examples, learn, links_of
from kbuild.model.graph import Neighbourhood
from kbuild.model.hybrid import Model, both_ways, setting_of
from kbuild.model.labeller import knows_labels, likeliest_labels
from kbuild.model.labels import TYPE_NAMES, UNRELATED, type_of
from kbuild.model.model_file import shipped
from kbuild.model.overlap import hash_pairs
from kbuild.runtime.arrays import Floats
from kbuild.runtime.progress import Progress
from kbuild.runtime.workers import Workers
from kbuild.sources.gold import Gold
from kbuild.store.connections import Connection
from kbuild.store.evidence import read_all
from kbuild.store.learned_model import store_model, stored_model, write_predictions

SCHEMA = pa.schema(
    {"dataset": "string", "pairs": "int64", "learned": "string", "metric": "string"}
    | {"before": "float64", "after": "float64", "kept": "string"}
)


def train(con: Connection, golds: Sequence[Gold], progress: Progress) -> pa.Table:
    """It starts from the shipped model each time, and leaves out rows of a split named test."""
    evidence, around = read_all(con, with_vectors=True)
    files = [Examples.of(gold, evidence) for gold in golds]
    taught, held = zip(*(file.split() for file in files), strict=True)
    hidden = np.concatenate([evidence.a[:0], *(part.rows for part in held if part)])
    old, new = stored_model(con), learn(shipped(), evidence, around, taught, hidden, progress)

    # A thesaurus's links are evidence, so neither model may see those that it is judged on.
    unseen = np.concatenate([np.zeros(0, np.uint64), *(part.hashes for part in held if part)])
    blind = replace(old, links=old.links[~np.isin(hash_pairs(*old.links.T[:2]), unseen)])
    rows: list[dict[str, Any]] = []
    for file, given, part in zip(files, taught, held, strict=True):
        rows.append({"dataset": file.gold.name, "pairs": len(file.a), "learned": _gist(file)})
        if part:
            (metric, before), (_, after) = (
                _figure(each, evidence, around, given, part) for each in (blind, new)
            )
            if not np.isnan(after - before):
                rows[-1] |= {"metric": metric, "before": before, "after": after}
    changes = [row["after"] - row["before"] for row in rows if "metric" in row]
    if is_worse := sum(changes) < 0:
        progress.note("The new model did worse on the held-out pairs, so the old one stays.")
    else:
        if not changes:
            progress.note("There are too few pairs to hold some out, so the new model is not checked.")
        # A thesaurus's held-out links are evidence from now on.
        seen = np.concatenate([new.trained_pairs, *(file.hashes for file in files if file.is_thesaurus)])
        new = replace(new, links=links_of(files, evidence.terms), trained_pairs=np.unique(seen))
        store_model(con, new)
    model = old if is_worse else new
    predictions = model.judge(evidence, setting_of(model, evidence.terms, around), Workers(progress=progress))
    write_predictions(con, evidence, predictions)
    return pa.Table.from_pylist([row | {"kept": "old" if is_worse else "new"} for row in rows], SCHEMA)


def _figure(
    model: Model, evidence: Evidence, around: Neighbourhood, given: Examples, held: Examples
) -> tuple[str, float]:
    """The metric that suits the file. Its value is NaN if the held-out pairs are all alike."""
    setting, linked, scored = (
        setting_of(model, evidence.terms, around),
        held.types != UNRELATED,
        held.rows >= 0,
    )
    if held.is_thesaurus and linked[scored].all():
        is_target = np.isin(np.arange(len(evidence.terms)), [held.a, held.b])
        # A link that is in scope only for being given would be found by its being there.
        part = evidence.take(evidence.proposed & (is_target[evidence.a] | is_target[evidence.b]))
        terms = np.array(evidence.terms, object)
        links, known = (list(zip(terms[file.a], terms[file.b], strict=True)) for file in (held, given))
        return "MAP@10", open_map(part, model.judge(part, setting, Workers()).scores, links, known)
    predictions = model.judge(evidence.take(held.rows[scored]), setting, Workers())
    if held.gold.scores is not None:
        return "spearman", metrics.correlations(held.gold.scores[held.used], predictions.scores)["spearman"]
    if not (held.has_own_labels or linked[scored].all()):
        return "AUC", metrics.area_under_curve(linked[scored], predictions.scores)
    turned = (held.a > held.b)[scored]
    if model.labeller and knows_labels(model.labeller, given.labels):
        guessed = likeliest_labels(model.labeller, evidence.take(held.rows[scored]), turned)
    else:
        # A type stands for the commonest of the file's labels that mean it.
        label_of = {
            type_of(label): label for label, _ in reversed(Counter(given.labels.tolist()).most_common())
        }
        types = TYPE_NAMES[predictions.types_facing(turned)]
        guessed = [label_of.get(kind, "") for kind in types]
    return "F1", metrics.weighted_f1(held.labels[scored].tolist(), guessed)


def open_map(
    evidence: Evidence,
    scores: Floats,
    links: Sequence[tuple[str, str]],
    given: Sequence[tuple[str, str]] = (),
) -> float:
    """MAP@10 of each term's best pairs in the evidence."""
    rows, a, b, _ = both_ways(evidence, np.zeros(len(evidence), int))
    order, terms = np.lexsort((b, -scores[rows], a)), np.array(evidence.terms, object)
    lists = np.split(terms[b[order]], np.searchsorted(a[order], np.arange(1, len(terms))))
    return metrics.mean_average_precision(dict(zip(terms, map(list, lists), strict=True)), links, given)


def _gist(file: Examples) -> str:
    if file.is_thesaurus:
        return "which terms the thesaurus links, and how"
    return "its labels" if file.has_own_labels else "which pairs are close"
