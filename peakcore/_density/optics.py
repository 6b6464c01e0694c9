"""OPTICS (Ankerst, Breunig, Kriegel and Sander, 1999)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._base.numbering import by_first_row
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._density.dbscan import checked_radius, dbscan
from peakcore._density.optics_order import optics_order
from peakcore._density.steep_areas import valleys
from peakcore._inputs.arguments import real_number
from peakcore._inputs.scales import Scale
from peakcore._inputs.weights import require_positive
from peakcore._metrics.encoding import encode
from peakcore._metrics.metrics import Metric
from peakcore._neighbors.core_distances import reduced_cores
from peakcore._neighbors.index import Index

# At the end of the walk, rows are far if reaching them takes this many times a valley's highest
# step.
FAR = 2.0


@result
class Reachability(Result):
    """The rows in an order that shows the clusters at every `eps`, as in scikit-learn.

    Attributes
    ----------
    ordering : (n,) array of rows.
    reachability, core_distances : (n,) arrays, by row; infinite where there is none.
    predecessor : (n,) array of the row from which each was reached, or -1.
    metric : the metric used, with Gower's kinds filled in.
    """

    ordering: Indices
    reachability: Floats
    core_distances: Floats
    predecessor: Indices
    metric: Metric
    _min_samples: float
    _max_eps: float
    _far: float = FAR

    def __repr__(self) -> str:
        return f"Reachability({len(self.ordering)} rows, metric={self.metric!r})"

    def cut(
        self,
        eps: float | None = None,
        *,
        xi: float | None = None,
        min_cluster_size: float | None = None,
    ) -> Indices:
        """Label the rows as DBSCAN would at `eps`, or by the valleys whose sides are steeper than
        `xi` and which hold `min_cluster_size` rows, by default `min_samples`."""
        if (eps is None) == (xi is None):
            raise ValueError("give either eps or xi")
        if eps is None:
            labels = innermost(self, steep_valleys(self, xi, min_cluster_size))
        else:
            eps = checked_radius("eps", real_number("eps", eps, 0, self._max_eps), self.metric)
            labels = below_level(self, eps)
        return by_first_row(labels)[labels]


def below_level(fit: Reachability, eps: float) -> Indices:
    unreached, core = fit.reachability > eps, fit.core_distances <= eps
    labels = np.empty(len(core), np.intp)
    labels[fit.ordering] = (unreached & core)[fit.ordering].cumsum() - 1
    return np.where(unreached & ~core, -1, labels)


def steep_valleys(
    fit: Reachability, xi: object, least: float | None, correct: bool = True
) -> Indices:
    xi, steps = min(real_number("xi", xi, 0, 1), 1 - 1e-15), fit.ordering.argsort()
    least = fit._min_samples if least is None else real_number("min_cluster_size", least, 1)
    before = np.append(steps, -1)[fit.predecessor[fit.ordering]]
    plot = np.append(fit.reachability[fit.ordering], np.inf)
    spans = valleys(plot, before, xi, fit._min_samples, max(least, 2), correct)
    return _without_far_end(spans, plot, max(least, 2), fit._far)


def _without_far_end(spans: Indices, plot: Floats, least: float, far: float) -> Indices:
    """Any other far row is followed by a lower step, which ends the rise before it. The last rows
    of the walk are followed by nothing, so the rise would take them in."""
    lowest_ahead = np.minimum.accumulate(plot[::-1])[::-1]
    lowest_ahead[: spans[:, 0].max(initial=0) + 1] = 0  # The end begins within the last valley.
    with np.errstate(invalid="ignore"):
        jumps = (lowest_ahead[1:] > far * plot[:-1]).nonzero()[0]
        places = jumps.searchsorted(spans)
        if not len(crossing := (places[:, 1] > places[:, 0]).nonzero()[0]):
            return spans
        for i in crossing:
            first, last = spans[i]
            highest = np.maximum.accumulate(plot[first + 1 : last])
            ends = first + 1 + np.flatnonzero(lowest_ahead[first + 2 : last + 1] > far * highest)
            spans[i, 1] = next(iter(ends[ends - first + 1 >= least]), last)
    return np.array(list(dict.fromkeys(map(tuple, spans.tolist()))), np.intp)


def innermost(fit: Reachability, spans: Indices) -> Indices:
    """Labels for the valleys that overlap none before them."""
    in_order, count, taken_until = np.full(len(fit.ordering), -1, np.intp), 0, -1
    for first, last in spans.tolist():
        if first > taken_until or (in_order[first : last + 1] < 0).all():
            in_order[first : last + 1] = count
            count, taken_until = count + 1, max(taken_until, last)
    labels = np.empty_like(in_order)
    labels[fit.ordering] = in_order
    return labels


@documented(dbscan)
def optics(
    X: object,
    min_samples: float = 5,
    *,
    max_eps: float = math.inf,
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Reachability:
    """Order the rows by reachability, from which clusters of any density can be cut.

    The walk starts from the lexicographically smallest row, and breaks ties the same way.

    Parameters
    ----------
    max_eps : float
        Rows farther apart are never neighbours.
    sample_weight : (n,) array of positive numbers
        A whole number acts as that many copies of the row.

    Returns
    -------
    Reachability
        With `ordering`, `reachability`, `core_distances`, `predecessor`, and `cut` for labels.

    References
    ----------
    Ankerst, Breunig, Kriegel and Sander (1999). OPTICS: ordering points to identify the clustering
    structure. SIGMOD.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.optics([[0], [1], [2], [10], [11], [12]], min_samples=2).cut(eps=1.5).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    with Team(n_threads, progress, "optics") as team:
        return reachability_of(
            X, min_samples, max_eps, metric, sample_weight, team, as_given=False, scale=scale
        )


def reachability_of(
    X: object,
    min_samples: float,
    max_eps: float,
    metric: Metric | None,
    sample_weight: object,
    team: Team,
    *,
    as_given: bool,
    scale: Scale | None = None,
) -> Reachability:
    """The start and all ties go to the first row: in sorted order, or `as_given`."""
    min_samples = real_number("min_samples", min_samples, strict=True)
    if max_eps != math.inf:
        max_eps = checked_radius("max_eps", real_number("max_eps", max_eps), metric)
    encoded = encode(X, metric, team, sample_weight=sample_weight, scale=scale, takes_graph=True)
    space = encoded.space
    require_positive(encoded.given_weights)
    encoded.require_comparable(team)
    distinct, weights, twins = encoded.distinct(team)
    order = (twins >= 0).nonzero()[0]
    if not as_given:
        order = (
            distinct if len(distinct) == len(order) else order[twins[order].argsort(kind="stable")]
        )
    index, reach = Index(space.take(order, team), team), space.to_reduced(max_eps)
    rows, places = order[index.order], np.empty(len(distinct), np.intp)
    # Equal rows count as one with their weight, or each would search through all the others.
    has_copies = len(distinct) < len(order)
    merged = Index(space.take(distinct, team), team) if has_copies else index
    numbers = merged.order if has_copies else twins[rows]
    places[numbers] = np.arange(len(distinct))
    cores = reduced_cores(merged, weights[numbers], min_samples, reach, team)[places[twins[rows]]]
    if (informative := encoded.informative()) is not None:
        cores[~informative[rows]] = np.inf
    visited, reachability, predecessors = optics_order(index, cores, twins[rows], reach, team)

    reduced = np.full((2, space.n), np.inf)
    reduced[0, rows], reduced[1, rows] = reachability, cores
    distances = np.where(reduced < np.inf, space.to_distances(reduced.copy()), np.inf)
    predecessor = np.full(space.n, -1, np.intp)
    predecessor[rows] = np.append(rows, -1)[predecessors]
    return Reachability(
        ordering=np.append(rows[visited], encoded.empty),
        reachability=distances[0],
        core_distances=distances[1],
        predecessor=predecessor,
        metric=encoded.metric,
        _min_samples=min_samples,
        _max_eps=max_eps,
    )
