"""What principal axes add to the landscape: less noise, and valleys too broad to see up close."""

import numpy as np

from peakcore._auto.profiles import best_cut
from peakcore._base.samples import thinned, without_wild_rows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._metrics.axes import principal_axes
from peakcore._metrics.projection import project

MOST_SAMPLED = 4096
SIGNIFICANT = 2.0  # standard errors
LEAST_SIDE = 10  # rows
# In a blob, the outer third's neighbours are this much farther than the inner half's, in log.
BLOB_THINNING = 0.5


def informative_axes(points: Floats, team: Team) -> tuple[Floats, Floats] | None:
    """An origin and the leading axes, if the variance along all others is as flat as pure noise."""
    if points.shape[1] < 4:
        return None
    sample = thinned(points, MOST_SAMPLED)
    origin, sample = np.median(sample, axis=0), sample[without_wild_rows(sample)]
    varies = np.ptp(sample, axis=0) > 0
    if (d := int(varies.sum())) < 4:
        return None
    spectrum = principal_axes((sample - sample.mean(axis=0))[:, varies], team)
    variances = spectrum.squares
    # The Marchenko-Pastur law gives the largest variance that noise alone would show.
    left = d - np.arange(len(variances))
    edges = variances[::-1].cumsum()[::-1] / left * (1 + np.sqrt(left / len(sample))) ** 2
    flat = np.flatnonzero((variances <= 1.3 * edges) & (left >= 3))
    if not len(flat) or not flat[0]:
        return None
    axes = np.zeros((points.shape[1], flat[0]))
    axes[varies] = spectrum.leading(flat[0])
    return origin, axes


def on_axes(points: Floats, axes: tuple[Floats, Floats] | None, team: Team) -> Floats:
    if axes is None:
        return points
    return np.ascontiguousarray(
        project(points, axes[0], np.ones(points.shape[1]), axes[1], team)[0]
    )


def thinning(points: Floats, log_radii: Floats, labels: Indices, count: int) -> Floats:
    """For each cluster, how much its rows spread out from its middle to its rim."""
    sizes = np.bincount(labels, minlength=count).clip(1)
    squares = np.zeros(len(points))
    for column in points.T:
        squares += (column - (np.bincount(labels, column, count) / sizes)[labels]) ** 2
    shares = shares_below(squares, labels, sizes)
    inner, outer = (
        np.bincount(labels, log_radii * part, count) / np.bincount(labels, part, count).clip(1)
        for part in (shares <= 1 / 2, shares >= 2 / 3)
    )
    return np.where(sizes > 1, outer - inner, 0)


def shares_below(values: Floats, labels: Indices, sizes: Indices) -> Floats:
    """Each row's rank within its cluster, from 0 to 1."""
    order = values.argsort(kind="stable")
    order = order[labels[order].astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")]
    ranks = np.empty(len(values))
    ranks[order] = np.arange(len(values))
    counts = np.bincount(labels, minlength=len(sizes))
    return (ranks - (counts.cumsum() - counts)[labels]) / (sizes - 1).clip(1)[labels]


def split_blobs(
    points: Floats, weights: Floats, log_radii: Floats, labels: Indices, least: float, team: Team
) -> Indices:
    """Cut each cluster at the valleys along its axes, if the pieces are blobs. A ring or a comb
    has such valleys too, but its pieces do not thin out towards their rims."""
    sizes, pieces = np.bincount(labels), np.empty_like(labels)
    owners: list[int] = []
    waiting = list(enumerate(np.split(labels.argsort(kind="stable"), sizes.cumsum()[:-1])))
    while waiting:
        owner, rows = waiting.pop()
        beyond = _cut(points, weights, rows, least, team)
        if beyond is None:
            pieces[rows] = len(owners)
            owners.append(owner)
        else:
            waiting += [(owner, rows[beyond]), (owner, rows[~beyond])]
    if len(owners) == len(sizes):
        return labels
    thinnings = thinning(points, log_radii, pieces, len(owners)) * np.bincount(
        pieces, None, len(owners)
    )
    are_blobs = np.bincount(owners, thinnings) > BLOB_THINNING * sizes
    return np.where(are_blobs[labels], len(sizes) + pieces, labels)


def _cut(points: Floats, weights: Floats, rows: Indices, least: float, team: Team) -> Mask | None:
    if len(rows) < 3 * LEAST_SIDE:
        return None
    centred, masses = points[rows], weights[rows]
    centred -= np.einsum("i,ij->j", masses, centred) / masses.sum()
    centred = np.ldexp(centred, -np.frexp(np.abs(centred).max())[1])
    axes = principal_axes(thinned(centred, MOST_SAMPLED), team).leading(3)
    flat = on_axes(centred, (np.zeros(len(axes)), axes), team)
    depth, beyond = best_cut(flat, masses / masses.max())
    sides = np.bincount(beyond, None, 2).min(), np.bincount(beyond, masses, 2).min()
    return beyond if depth > SIGNIFICANT and sides[0] >= LEAST_SIDE and sides[1] >= least else None
