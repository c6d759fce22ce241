"""Questions to the learned hybrid: its inputs, each measure's share, its training pairs and its labels."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kbuild.model.evidence import Evidence, matrix
from kbuild.model.hybrid import Model, Setting, setting_of
from kbuild.model.labeller import knows_labels, likeliest_labels
from kbuild.model.network import mirrored
from kbuild.model.overlap import hash_pairs
from kbuild.runtime.arrays import Bools, Floats, Ints, pair_codes, places_among
from kbuild.runtime.caseless import Spellings
from kbuild.store import evidence as stored_evidence
from kbuild.store.connections import Connection
from kbuild.store.learned_model import stored_model

if TYPE_CHECKING:
    from kbuild.sources.gold import Gold

_ORDERS_SAMPLED = 64


class StoredEvidence:
    """Reads a file's evidence for any pairs. What is by term is read once."""

    def __init__(self, con: Connection, with_vectors: bool = False) -> None:
        self._con, self._by_term = con, stored_evidence.read_terms(con, with_vectors)
        self._spellings = Spellings(self._by_term.terms)

    def on(self, term_a: Sequence[str], term_b: Sequence[str]) -> tuple[Evidence, Bools]:
        """A row for each pair, from the file if it can be, and whether it has the terms turned round."""
        a, b = self._places(term_a), self._places(term_b)
        if min(a.min(), b.min()) >= 0:
            evidence = stored_evidence.read_pairs(self._con, self._by_term, pair_codes(a, b))
            if (rows := evidence.find(a, b)).min() >= 0:
                return evidence.take(rows), a > b
        from kbuild.build.on_demand import check_shipped_model, evidence_on_demand

        check_shipped_model(self._con)
        return evidence_on_demand(self._con, term_a, term_b, None)

    def inputs(self, term_a: Sequence[str], term_b: Sequence[str]) -> Floats:
        """[pair, input]: all that the model reads, the vocabulary around the pair included."""
        (evidence, turned), (model, setting) = self.on(term_a, term_b), self._setting
        if evidence.terms is not self._by_term.terms:
            setting = setting._replace(places=self._places(evidence.terms))
        inputs = matrix(model.assess(evidence, setting)[0], model.inputs, len(evidence))
        return np.where(turned[:, None], inputs[:, mirrored(model.inputs)], inputs)

    @cached_property
    def _setting(self) -> tuple[Model, Setting]:
        model, terms = stored_model(self._con), self._by_term.terms
        return model, setting_of(model, terms, stored_evidence.read_neighbourhood(self._con, len(terms)))

    def _places(self, terms: Sequence[str]) -> Ints:
        return places_among(self._spellings, terms)


def shares(con: Connection, a: str, b: str) -> dict[str, float]:
    """What each measure's findings add to the pair's closeness: Shapley values, from sampled orders."""
    if stored_evidence.is_outdated(con):
        return {}
    network, (evidence, _) = stored_model(con).first, StoredEvidence(con).on([a], [b])
    measures = list(evidence.scores)
    findings = {
        *evidence.pair_features,
        *(f"{measure}.{kind}" for measure in measures for kind in ("score", "root")),
    }
    owners = np.array([name.split(".")[0] if name in findings else "" for name in network.inputs])
    random = np.random.default_rng(0)
    turns = np.array([random.permutation(len(measures)) for _ in range(_ORDERS_SAMPLED)])
    # [order, step, measure]: whether the measure has yet to speak.
    silent = turns[:, None, :] >= np.arange(len(measures) + 1)[:, None]
    hidden = silent.reshape(-1, len(measures)) @ (np.array(measures)[:, None] == owners)
    closeness = network(matrix(evidence.features(), network.inputs, 1) * ~hidden)[:, 0]
    gains = np.diff(closeness.reshape(_ORDERS_SAMPLED, -1), axis=1)
    return dict(zip(measures, np.take_along_axis(gains, turns, 1).mean(axis=0).tolist(), strict=True))


def training_overlap(
    con: Connection, term_a: Sequence[str], term_b: Sequence[str], labels: bool = False
) -> float:
    """The share of the pairs that the model, or else its `labels`, were trained on."""
    model = stored_model(con)
    return float(
        np.isin(hash_pairs(term_a, term_b), model.labelled_pairs if labels else model.trained_pairs).mean()
    )


def predict_labels(con: Connection, gold: "Gold") -> list[str] | None:
    """None unless the model has learned this file's labels."""
    labeller = stored_model(con).labeller
    if labeller is None or not knows_labels(labeller, gold.labels or ()):
        return None
    return likeliest_labels(labeller, *StoredEvidence(con, with_vectors=True).on(gold.term_a, gold.term_b))
