"""The metrics that take their scale from the data."""

import numpy as np

from peakcore._base.rows import gather
from peakcore._base.samples import distinct_rows
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Rows
from peakcore._inputs.scales import Scaling, fit_scaling, scaled
from peakcore._metrics.projection import gram, on_axes

SELF_SCALED = ("seuclidean", "mahalanobis")
# A column with less of its variance left than this times their number holds only rounding errors.
FLAT = 1e-13


def fit_spread(X: Rows, weights: Floats | None, has_matrix: bool, team: Team) -> Scaling:
    """By the sample's variances or covariances, with SciPy's divisor n - 1. In place of the units,
    the second gives whitening axes, which leave out the directions that do not vary."""
    rows, counts = distinct_rows(X, weights, team)
    if (total := counts.sum()) <= 1 and len(rows) > 1:
        raise ValueError(f"sample_weight sums to {total:g}, but a variance counts weights as rows")
    scaling = fit_scaling(X, weights, "zscore", team)
    assert scaling is not None
    origin, units = scaling[0], scaling[1] * np.sqrt(total / (total - 1) if total > 1 else 1)
    if not has_matrix:
        return origin, units
    standard = scaled(gather(X, rows, team), scaling, team) * np.sqrt(counts / total)[:, None]
    axes = _whitening_axes(gram(standard, team))
    return origin, axes / units[:, None] if axes.size else units


def _whitening_axes(correlations: Floats) -> Floats:
    """Each gives what is new in one column, so that the points sort as the rows do."""
    d, count = len(correlations), 0
    axes = np.zeros((d, d))
    for j in range(d):
        along = np.einsum("ki,i->k", axes[:count], correlations[j])
        axis = -np.einsum("ki,k->i", axes[:count], along)
        axis[j] += 1
        if (
            variance := np.einsum("i,i", axis, np.einsum("ij,j->i", correlations, axis))
        ) > FLAT * d:
            axes[count], count = axis / np.sqrt(variance), count + 1
    return axes[:count].T


def whitened(X: Rows, scaling: Scaling, team: Team) -> Rows:
    if scaling is not None and scaling[1].ndim == 2:
        return on_axes(dense(X), scaling, team)
    return scaled(X, scaling, team)
