"""How many clusters there are."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.grouping import packed
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.samples import even_places
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._choice.chance import beats_chance, principal_coordinates
from peakcore._choice.stability import best_overlaps
from peakcore._choice.sweeps import FuzzySweep, KMeansSweep, MedoidSweep, Partition, Sweep
from peakcore._inputs.arguments import Seed, enough_rows, generator, one_of, whole_number
from peakcore._inputs.scales import Scale
from peakcore._kmeans.centroids import Centroids
from peakcore._kmeans.fuzzy import FuzzyCentroids
from peakcore._kmedoids.kmedoids import Medoids
from peakcore._metrics.encoding import encode
from peakcore._metrics.metrics import Metric
from peakcore._summary.dissimilarities import silhouettes

USUAL_MOST, MOST_CLUSTERS = 20, 1000
N_RESAMPLES = 5
# Clusters that come in far groups score under the groups. So a finer count wins if its clusters are
# FIRM, and its silhouette is NEARLY the best, or is STRONG and then takes a clear FALL.
FIRM, NEARLY, STRONG, FALL = 0.9, 0.95, 0.71, 0.02
LEAST_STABILITY = 0.6
CHANCE_ROWS, CHANCE_ROWS_A_CLUSTER, N_CANDIDATES = 400, 5, 3


@result
class Choice(Result):
    """A count of clusters, and the evidence for it.

    Attributes
    ----------
    ks : array of the counts tried, rising.
    cost : for each count, the inertia, the medoids' cost or the fuzzy objective, on all rows.
    silhouette : for each count, the mean over a sample; NaN for 1.
    stability : for each count, the mean over its clusters of their best Jaccard overlap with those
        of resampled rows.
    k : the count chosen.
    fit : the method's result at that count, on all rows.
    """

    ks: Indices
    cost: Floats
    silhouette: Floats
    stability: Floats
    k: int
    fit: Centroids | Medoids | FuzzyCentroids

    def __repr__(self) -> str:
        return f"Choice(k={self.k} of {len(self.ks)} counts from {self.ks[0]} to {self.ks[-1]})"

    @property
    def labels(self) -> Indices:
        """Those of the fit."""
        return self.fit.labels


@documented(WITH_METRIC)
def choose_k(
    X: object,
    ks: Iterable[int] | None = None,
    *,
    method: Literal["kmeans", "kmedoids", "fuzzy_cmeans"] = "kmeans",
    metric: Metric | None = None,
    scale: Scale | None = None,
    random_state: Seed = 0,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Choice:
    """Fit many counts of clusters, and choose the one with the best silhouette.

    The answer is 1, if that is among the counts, where rows without clusters would score as well.

    Parameters
    ----------
    ks : sequence of int
        The counts, up to 1,000. By default 1 to 20, or to a third of the distinct rows.
    method : "kmeans", "kmedoids" or "fuzzy_cmeans"
        Only "kmedoids" takes a `metric` or a mixed table.

    Returns
    -------
    Choice
        With `k`, its `fit`, and the `cost`, `silhouette` and `stability` of each of `ks`.

    References
    ----------
    Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of cluster
    analysis. Journal of Computational and Applied Mathematics 20.

    Tibshirani, Walther and Hastie (2001). Estimating the number of clusters in a data set via the
    gap statistic. Journal of the Royal Statistical Society B 63(2).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.choose_k([*range(10), *range(100, 110), *range(200, 210)]).k
    3
    """
    one_of("method", method, ("kmeans", "kmedoids", "fuzzy_cmeans"))
    if metric is not None and method != "kmedoids":
        raise ValueError(f"method={method!r} takes no metric; use method='kmedoids'")
    counts, rng = None if ks is None else _read_counts(ks), generator(random_state)
    with Team(n_threads, progress, "choose_k") as team:
        if method == "kmedoids":
            sweep: Sweep = MedoidSweep(encode(X, metric, team, None, sample_weight, scale), team)
        else:
            kind = KMeansSweep if method == "kmeans" else FuzzySweep
            sweep = kind(X, sample_weight, scale, team)
        n = len(sweep.rows)
        counts = counts or list(range(min(USUAL_MOST, max(n // 3, 2), n), 0, -1))
        enough_rows(counts[0], n, "the largest of ks")
        sweep.sample(counts[0])
        partitions, scores, costs = [], [], []
        for partition in sweep.partitions(counts, sweep.weights, rng):
            partitions.append(partition)
            scores.append(_mean_silhouette(sweep, partition.labels))
            costs.append(sweep.cost(partition))
            team.expect(0.7 * len(costs) / len(counts), np.inf)
        stabilities = _stabilities(sweep, counts, partitions, rng)
        summits = _summits(np.array(scores), stabilities)
        if counts[-1] == 1:
            summits = summits[stabilities[summits] >= LEAST_STABILITY]
        chosen = _chosen(sweep, counts, partitions, summits, rng)
        fit, costs[chosen] = sweep.finish(partitions[chosen], rng)
    rising, cost, silhouette = (np.array(each[::-1]) for each in (counts, costs, scores))
    return Choice(rising, cost, silhouette, stabilities[::-1].copy(), counts[chosen], fit)


def _read_counts(ks: object) -> list[int]:
    """Falling."""
    if not isinstance(ks, Iterable) or isinstance(ks, str):
        raise TypeError(f"ks must be a sequence of counts, such as range(1, 11), not {ks!r}")
    if not (counts := {whole_number("each of ks", k, 1, MOST_CLUSTERS) for k in ks}):
        raise ValueError("ks is empty")
    return sorted(counts, reverse=True)


def _mean_silhouette(sweep: Sweep, labels: Indices) -> float:
    if not np.ptp(labels):
        return np.nan
    scores = silhouettes(sweep.space, packed(labels), sweep.weights, sweep.team)
    return float(np.average(scores, weights=sweep.weights))


def _stabilities(
    sweep: Sweep, counts: list[int], partitions: list[Partition], rng: np.random.Generator
) -> Floats:
    """By Rubin's Bayesian bootstrap, whose weights leave no row out."""
    totals, draws = np.zeros(len(counts)), sweep.weights / sweep.weights.mean()
    for resample in range(N_RESAMPLES):
        sweep.team.expect(0.7 + 0.05 * (resample + 1), np.inf)
        again = sweep.partitions(counts, rng.gamma(draws).clip(1e-9), rng)
        for i, (k, first, other) in enumerate(zip(counts, partitions, again, strict=True)):
            totals[i] += np.nanmean(best_overlaps(first.labels, other.labels, sweep.weights, k))
    return totals / N_RESAMPLES


def _summits(scores: Floats, stabilities: Floats) -> Indices:
    """Of the silhouettes, the best first. The counts fall."""
    scores = np.nan_to_num(scores, nan=-2)
    # A count that is not firm does not overshadow one that is.
    firm = np.where(stabilities >= FIRM, scores, -3)
    is_strong = (scores >= STRONG) & (np.diff(scores, prepend=np.inf) >= FALL)
    wins = (is_strong | (scores >= NEARLY * scores.max())) & _is_summit(firm)
    summits = np.flatnonzero(wins | _is_summit(scores))
    return summits[np.argsort(np.where(wins, -2, -scores)[summits], kind="stable")]


def _is_summit(scores: Floats) -> Mask:
    padded = np.pad(scores, 1, constant_values=-3)
    return np.asarray((scores >= padded[:-2]) & (scores > padded[2:]))


def _chosen(
    sweep: Sweep,
    counts: list[int],
    partitions: list[Partition],
    summits: Indices,
    rng: np.random.Generator,
) -> int:
    """The first summit that beats chance, and else 1."""
    if not len(summits) or counts[-1] > 1 or len(counts) == 1:
        return int(summits[0]) if len(summits) else len(counts) - 1
    size = CHANCE_ROWS + CHANCE_ROWS_A_CLUSTER * counts[summits[0]]
    rows = np.arange(sweep.space.n)
    if len(rows) > size or np.ptp(sweep.weights):
        size = int(np.clip(sweep.weights.sum(), min(len(rows), size), size))
        rows = even_places(sweep.weights, size)
    points = principal_coordinates(sweep.space.take(rows, sweep.team), sweep.team)
    for summit in summits[:N_CANDIDATES]:
        if beats_chance(points, partitions[summit].labels[rows], rng, sweep.team):
            return int(summit)
    return len(counts) - 1
