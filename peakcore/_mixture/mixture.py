"""Mixtures of Gaussians and categories, with their number and shape chosen by BIC."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.results import Result, result
from peakcore._base.samples import merge_equal, present_rows
from peakcore._base.slices import take
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arguments import (
    Seed,
    enough_rows,
    flag,
    generator,
    one_of,
    real_number,
    whole_limit,
    whole_number,
)
from peakcore._inputs.arrays import read_like, unshifted
from peakcore._metrics.encoding import Layout, sort_points
from peakcore._metrics.records import Records, read_records, records_like
from peakcore._mixture.density import Density
from peakcore._mixture.em import FIRST_NOISE_SHARE, Fit, from_labels, require_room
from peakcore._mixture.frame import Frame, frame_of, level_starts, variance_floor
from peakcore._mixture.groups import join_components
from peakcore._mixture.model import Family, Model
from peakcore._mixture.passes import Observations
from peakcore._mixture.search import Search
from peakcore._mixture.shapes import MATRIX_SHAPES, SHAPES
from peakcore._mixture.stages import find_count, fit_count
from peakcore._neighbors.search import nearest_labels

type Covariance = Literal["auto", "full", "tied", "tied_correlation", "diag", "spherical"]


@result
class Mixture(Result):
    """A fitted mixture. Its d columns of numbers are in the data's order, with times in seconds.

    Attributes
    ----------
    weights : (k,) array. With a noise component, its weight is what these leave of 1.
    means : (k, d) array.
    covariances : (k, d, d), (d, d), (k, d) or (k,) array, as in scikit-learn.
    covariance : "full", "tied", "tied_correlation", "diag" or "spherical".
    probabilities : for each categorical column's name, its levels and a (k, levels) array.
    labels : (n,) array of each row's likeliest component, -1 for the noise.
    groups : (n,) array of `labels`, after joining the components that no valley separates.
    component_groups : (k,) array of each component's group.
    log_likelihood : summed over the rows.
    bic : lower is better.
    tried : the BIC of each (n_components, covariance) that was fitted.
    n_iter, converged : of the run that gave this result.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    covariance: str
    probabilities: dict[Hashable, tuple[list[Hashable], Floats]]
    labels: Indices
    groups: Indices
    component_groups: Indices
    log_likelihood: float
    bic: float
    tried: dict[tuple[int, str], float]
    n_iter: int
    converged: bool
    _layout: Layout
    _frame: tuple[Indices, Floats, Floats]
    _terms: tuple[Any, ...]  # of a Density

    def __repr__(self) -> str:
        k, n = len(self.means), len(self.labels)
        return f"Mixture({k} {self.covariance} components, {n} rows, BIC {self.bic:.6g})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with its likeliest component, or -1 for the noise and an empty row."""
        with Team(n_threads) as team:
            records = records_like(X, self._layout, team)
            return _labels(records, Frame(*self._frame), Density(*self._terms), team)

    def predict_groups(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with the group of its likeliest component, or -1 for the noise."""
        return np.append(self.component_groups, -1)[self.predict(X, n_threads=n_threads)]

    def predict_proba(self, X: object, *, n_threads: int | None = None) -> Floats:
        """Each component's probability for each row. The noise, if fitted, is the last column."""
        with Team(n_threads) as team:
            return probabilities_of(self._observations(X, team), Density(*self._terms))

    def score_samples(self, X: object, *, n_threads: int | None = None) -> Floats:
        """The log density of the values that each row has."""
        with Team(n_threads) as team:
            data = self._observations(X, team)
            return data.log_densities(Density(*self._terms)) - Frame(*self._frame).log_volumes(data)

    def _observations(self, X: object, team: Team) -> Observations:
        return Frame(*self._frame).observations(records_like(X, self._layout, team), None, team)


def _labels(records: Records, frame: Frame, density: Density, team: Team) -> Indices:
    labels = frame.observations(records, None, team).winners(density)
    labels[(labels == density.k) | records.is_empty] = -1
    return labels


def probabilities_of(data: Observations, density: Density) -> Floats:
    require_memory(8 * data.n * density.n_components, "the probabilities", "predict would fit")
    return data.responsibilities(density)


@documented()
def mixture(
    X: object,
    n_components: int | None = None,
    *,
    covariance: Covariance = "auto",
    noise: bool = False,
    init: ArrayLike | Mixture | None = None,
    n_init: int = 1,
    max_iter: int = 1000,
    tol: float = 1e-7,
    random_state: Seed = 0,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Mixture:
    """Fit a mixture by EM, and search for the count and shape of lowest BIC.

    Within a component, numbers and times are Gaussian, and text, categorical and boolean columns
    are independent. Gaps are integrated out.

    Parameters
    ----------
    X : array or table, (n, d), with columns of any type and gaps
    n_components : int
        By default the count of lowest BIC, up to 200.
    covariance : "auto", "full", "tied", "tied_correlation", "diag" or "spherical"
        What the components' covariances share. "auto" takes the shape of lowest BIC.
    noise : bool
        Add a uniform component over the bounding box, whose rows get -1.
    init : (k, d) array of means, or a Mixture
        Run EM from there, and search no further than among the shapes.
    n_init : int
        The starts from k-means for each count.
    max_iter : int
        The most iterations of one run of EM.
    tol : float
        Stop once three iterations, one of them a leap, change the mean log-likelihood by less.

    Returns
    -------
    Mixture
        With `labels`, `groups`, the model, `bic`, `predict`, `predict_proba` and `score_samples`.

    References
    ----------
    Fraley and Raftery (2002). Model-based clustering, discriminant analysis, and density
    estimation. JASA 97(458).

    Hennig (2010). Methods for merging Gaussian mixture components. ADAC 4(1).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.mixture([0, 1, 2, 10, 11, 12], 2, init=[0, 9]).means.round(6).tolist()
    [[1.0], [11.0]]
    """
    k = None if n_components is None else whole_number("n_components", n_components)
    one_of("covariance", covariance, ("auto", *SHAPES))
    n_init, max_iter = whole_number("n_init", n_init), whole_limit("max_iter", max_iter, 0)
    noise, tol, rng = flag("noise", noise), real_number("tol", tol), generator(random_state)
    with Team(n_threads, progress, "mixture") as team:
        records, given_weights = read_records(X, sample_weight, team)
        # Sorted distinct rows give the same bits in any order, and for weights as for copies.
        order, is_first = sort_points(records.values, present_rows(given_weights), team)
        rows, weights = merge_equal(order, is_first, given_weights, team)
        distinct = replace(records, values=take(records.values, rows, team))
        frame, log_widths = frame_of(distinct, weights, team, keep_constant=False)
        data = frame.observations(distinct, weights, team)
        means = None if init is None else _read_means(init, k, records, team)
        k = k if means is None else len(means)
        enough_rows(k or 1, data.n, "n_components")
        is_resumed = isinstance(init, Mixture) and covariance == "auto"
        shape = getattr(init, "covariance", "") if is_resumed else covariance
        compares = k is None or shape == "auto"
        if compares and sample_weight is not None and data.total_weight <= 1 + 1e-9:
            raise ValueError(
                f"sample_weight sums to {data.total_weight:g}, but BIC counts weights as rows;"
                " scale them up, or give both n_components and covariance"
            )
        shapes = _possible_shapes(data, k or 1) if shape == "auto" else [shape]
        require_room(shapes, k or 1, data.d)
        columns: dict[str, Any] = {
            "floor": variance_floor(data),
            "level_starts": level_starts(records),
            "log_widths": log_widths if noise else None,
        }
        families = [Family(shape, frame.units, team, **columns) for shape in shapes]
        found = Search(data, families, k, max_iter, tol, rng)
        if means is None:
            found = fit_count(found, n_init) if k else find_count(found, n_init)
        else:
            for family in families:
                found.fit(_given_start(init, means, records, data, frame, family), None)
        fit = found.finish()
        labels = _labels(records, frame, fit.model.density, team)
        component_groups = join_components(found.data, fit.model)
    return _result(fit, found, frame, records, labels, component_groups)


def _possible_shapes(data: Observations, k: int) -> list[str]:
    if data.d <= 1:
        return list(SHAPES[: 1 + data.d])
    has_rows_for_matrices = data.n - k >= data.d
    return [shape for shape in SHAPES if has_rows_for_matrices or shape not in MATRIX_SHAPES]


def _read_means(init: object, k: int | None, records: Records, team: Team) -> Matrix:
    layout, d = records.layout, int((~records.is_categorical).sum())
    means: Matrix
    if isinstance(init, Mixture) and init.means.shape[1] == d:
        means = init.means - unshifted(np.zeros(d), layout["shifts"])
    else:
        names = layout["names"]
        if names is not None and (codings := layout["codings"]) is not None:
            names = tuple(
                n for n, each in zip(names, codings, strict=True) if each["codes"] is None
            )
        given = init.means if isinstance(init, Mixture) else init
        means = read_like(given, d, names, layout["shifts"], team, "init")
    if k not in (None, len(means)):
        raise ValueError(f"init has {len(means)} components, but n_components is {k}")
    return means


def _given_start(
    init: object, means: Matrix, records: Records, data: Observations, frame: Frame, family: Family
) -> Model:
    """An earlier fit as it is, if it has this shape and every column. Else the means' clusters."""
    if not isinstance(init, Mixture) or not (
        init.covariance == family.shape and set(frame.columns) <= set(init._frame[0])
    ):
        centers = np.nan_to_num(frame.inward(means))
        labels = np.arange(data.n) % len(means)
        if data.d:
            labels = nearest_labels(
                np.nan_to_num(data.numbers) if data.has_gaps else data.numbers,
                centers,
                None,
                data.team,
            )
        return from_labels(data, family, centers, labels)
    weights = init.weights / init.weights.sum()
    if family.has_noise:
        had_noise = len(init._terms[2]) > len(means)
        share = 1 - init.weights.sum() if had_noise else FIRST_NOISE_SHARE
        weights = np.append(weights * (1 - share), share)
    probabilities = np.full((data.n_levels, len(means)), 1 / max(data.total_weight, 2))
    for (name, levels), start in zip(records.levels.items(), level_starts(records), strict=False):
        if name in init.probabilities:
            known = dict(
                zip(init.probabilities[name][0], init.probabilities[name][1].T, strict=True)
            )
            for place, level in enumerate(levels, start):
                probabilities[place] = known.get(level, probabilities[place])
    return frame.model(family, weights, means, init.covariances, probabilities.T)


def _result(
    fit: Fit,
    found: Search,
    frame: Frame,
    records: Records,
    labels: Indices,
    component_groups: Indices,
) -> Mixture:
    model, data = fit.model, found.data
    log_volume = float((frame.log_volumes(data) * data.weights).sum())
    means, covariances = frame.outward(model)
    tables = (model.probabilities[:, a:b].copy() for a, b in pairwise(level_starts(records)))
    return Mixture(
        weights=model.weights[: model.k].copy(),
        means=unshifted(means, records.layout["shifts"]),
        covariances=covariances,
        covariance=model.family.shape,
        probabilities={
            name: (levels, table)
            for (name, levels), table in zip(records.levels.items(), tables, strict=True)
        },
        labels=labels,
        groups=np.append(component_groups, -1)[labels],
        component_groups=component_groups,
        log_likelihood=fit.log_likelihood - log_volume,
        bic=found.bic(fit) + 2 * log_volume,
        tried={key: found.bic(found.fits[key]) + 2 * log_volume for key in sorted(found.fits)},
        n_iter=fit.n_iter,
        converged=fit.converged,
        _layout=records.layout,
        _frame=(frame.columns, frame.origin, frame.units),
        _terms=model.density.arrays,
    )
