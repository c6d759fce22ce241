"""The evaluation protocols, as functions of plain scores and labels."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

RANKING_METRICS = ("P(10)", "P(20)", "M(20)", "P(50)", "M(50)", "R(50)")
CORRELATIONS = ("spearman", "pearson")


def correlations(judgements: Array, scores: Array) -> dict[str, float]:
    """Over all pairs: one that the measure does not know has scored 0. NaN where either side never varies."""
    # SciPy's statistics and scikit-learn are slow to load, and most gold files need only one or neither.
    from scipy.stats import pearsonr, spearmanr

    if not (np.ptp(judgements) and np.ptp(scores)):
        return dict.fromkeys(CORRELATIONS, float("nan"))
    sides = np.array([judgements, scores], np.float64)
    return {"spearman": float(spearmanr(*sides).statistic), "pearson": float(pearsonr(*sides).statistic)}


class Ranking:
    """The protocol of Panchenko & Morozova (2012), as in the authors' evaluation script.

    Each target's rows are ordered by score, and ties by relatum. At k percent its first (k·n + 50) // 100
    rows are extracted if they score above 0; the very first always is. Counts are pooled over the targets.
    """

    def __init__(self, targets: Sequence[str], relata: Sequence[str], related: Array) -> None:
        _, self.targets, sizes = np.unique(targets, return_inverse=True, return_counts=True)
        self.relata = np.unique(relata, return_inverse=True)[1]
        self.related = related
        place = np.arange(len(related)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.is_first = place == 0
        # The least k at which each place in the order is extracted.
        self.least_k = np.where(self.is_first, 0, -(-(100 * place + 50) // np.repeat(sizes, sizes)))

    def curve(self, scores: Array) -> tuple[Array, Array]:
        """Precision and recall at k = 0, 1, … 100."""
        order = np.lexsort((self.relata, -scores, self.targets))
        eligible = self.is_first | (scores[order] > 0)
        extracted = np.bincount(self.least_k, eligible, 101).cumsum()
        correct = np.bincount(self.least_k, eligible & self.related[order], 101).cumsum()
        return correct / extracted, correct / self.related.sum()

    def metrics(self, scores: Array) -> dict[str, float]:
        """M(k) is the mean of P(0) … P(k − 1)."""
        p, r = self.curve(scores)
        values = (p[10], p[20], p[:20].mean(), p[50], p[:50].mean(), r[50])
        return dict(zip(RANKING_METRICS, map(float, values), strict=True))


def linked_terms(links: Iterable[tuple[str, str]]) -> defaultdict[str, set[str]]:
    linked = defaultdict(set)
    for a, b in ((a.lower(), b.lower()) for a, b in links):
        if a != b:
            linked[a].add(b)
            linked[b].add(a)
    return linked


def mean_average_precision(
    neighbours: Mapping[str, Sequence[str]],
    links: Iterable[tuple[str, str]],
    given: Iterable[tuple[str, str]] = (),
    depth: int = 10,
) -> float:
    """MAP@depth of each term's neighbours, best first, over the terms with a link.

    A link counts in both directions, and case is ignored. The `given` links, which a system learned from,
    are taken out of both its rankings and the links to find.
    """
    ranked = {term.lower(): others for term, others in neighbours.items()}
    seen = linked_terms(given)
    precisions = []
    for term, linked in linked_terms(links).items():
        if wanted := linked - seen[term]:
            others = dict.fromkeys(other.lower() for other in ranked.get(term, ()))
            best = islice((other for other in others if other != term and other not in seen[term]), depth)
            hits = [rank for rank, other in enumerate(best, 1) if other in wanted]
            precisions.append(sum(n / rank for n, rank in enumerate(hits, 1)) / min(depth, len(wanted)))
    return float(np.mean(precisions)) if precisions else float("nan")


def weighted_f1(truth: Sequence[str], predicted: Sequence[str]) -> float:
    """Each label's F1, weighted by its share of the truth."""
    from sklearn.metrics import f1_score

    return float(f1_score(truth, predicted, average="weighted", zero_division=0))


def area_under_curve(related: Array, scores: Array) -> float:
    """The chance that a related pair scores above an unrelated one. NaN unless there are both."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(related, scores)) if 0 < related.sum() < len(related) else float("nan")
