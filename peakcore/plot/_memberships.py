"""Membership functions of fuzzy models."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from peakcore._base.docstrings import documented
from peakcore._base.types import Floats
from peakcore._kmeans.fuzzy import FuzzyCentroids
from peakcore.plot._style import PLOT, axes, colours, column_titles, label_axes, legend

STEPS = 400


@documented(PLOT)
def memberships(model: Any, column: Hashable = 0, *, ax: Axes | None = None) -> Axes:
    """Draw the membership function of each rule or cluster along one column.

    A rule's is a Gaussian. A cluster's is taken on the line through its own centre, so the curves
    sum to 1 only if the fit has no other column.

    Parameters
    ----------
    model : SugenoRegressor or FuzzyCentroids
    column : int or name
        One of the columns of X that the model was fitted on.

    References
    ----------
    Chiu (1994). Fuzzy model identification based on cluster estimation. Journal of Intelligent and
    Fuzzy Systems 2(3).

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> len(plot.memberships(pc.fuzzy_cmeans([0, 1, 2, 10, 11, 12], 2)).lines)
    2
    """
    if isinstance(model, FuzzyCentroids):
        names, n_columns, curves_of, kind = model._names, model.centers.shape[1], _shares, "cluster"
    # Known by its parts, since importing the class would need scikit-learn.
    elif hasattr(model, "rules") and hasattr(model, "centers_"):
        names, n_columns = getattr(model, "feature_names_in_", None), model.n_features_in_
        curves_of, kind = _bells, "rule"
    else:
        raise TypeError(
            "model must be a fitted SugenoRegressor or a result of fuzzy_cmeans,"
            f" not {type(model).__name__}" + " before fit" * hasattr(model, "rules")
        )
    place = _place_of(column, () if names is None else tuple(names), n_columns)
    steps, curves = curves_of(model, place)

    ax = axes(ax)
    for curve, colour in zip(curves, colours(np.arange(len(curves))), strict=True):
        ax.plot(steps, curve, color=tuple(colour))
    ax.set(xlim=(steps[0], steps[-1]), ylim=(0, 1.05))
    label_axes(ax, [column_titles(names, n_columns)[place], "membership"])
    legend(ax, range(len(curves)), False, kind)
    return ax


def _place_of(column: Hashable, names: Sequence[Hashable], n_columns: int) -> int:
    if column in names:
        return names.index(column)
    if isinstance(column, Integral) and -n_columns <= int(column) < n_columns:
        return int(column) % n_columns
    by_name = f" or one of {list(names)}" if names else ""
    raise ValueError(f"column must be a number below {n_columns}{by_name}, not {column!r}")


def _steps(centers: Floats, margin: float) -> Floats:
    """They include the centres, so that no narrow curve loses its top."""
    return np.union1d(np.linspace(centers.min() - margin, centers.max() + margin, STEPS), centers)


def _bells(model: Any, column: int) -> tuple[Floats, list[Floats]]:
    centers, sigma = model.centers_[:, column], model.sigma_[column]
    steps = _steps(centers, 3 * sigma)
    return steps, [np.exp(-0.5 * ((steps - center) / sigma) ** 2) for center in centers]


def _shares(model: Any, column: int) -> tuple[Floats, list[Floats]]:
    centers = model.centers[:, column]
    steps, curves = _steps(centers, np.ptp(centers) / 2 or 1), []
    for cluster, center in enumerate(model.centers):
        line = np.tile(center, (len(steps), 1))
        line[:, column] = steps
        curves.append(model.memberships(line)[:, cluster])
    return steps, curves
