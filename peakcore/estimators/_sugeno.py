"""Sugeno fuzzy regression on subtractive clusters (Chiu, 1994)."""

from collections.abc import Hashable
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from peakcore._base.docstrings import documented
from peakcore._base.plain import plain
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix
from peakcore._inputs.arguments import one_of, real_number
from peakcore._inputs.arrays import Data, read, read_like, unshifted
from peakcore._inputs.names import per_column
from peakcore._inputs.tables import as_table
from peakcore._inputs.weights import read_weights
from peakcore._kmeans.fuzzy import fuzzy_cmeans
from peakcore._peaks.result import Peaks
from peakcore._peaks.scaling import read_bounds
from peakcore._peaks.subtractive import subtractive
from peakcore._peaks.sugeno import Kernels, Premises, fit_rules, predictive_sigma
from peakcore.estimators._common import Estimator


@documented(subtractive)
class SugenoRegressor(MultiOutputMixin, RegressorMixin, Estimator):
    """One fuzzy rule with a linear output for each peak of [X, y], as MATLAB's ``genfis`` makes.

    Values for each column cover X, then y.

    Parameters
    ----------
    radius : "auto", float or array
        A rule's reach, as a share of each column's range. "auto" takes one that predicts well.
    alpha : "auto" or float
        The penalty that draws the rules towards one linear model. "auto" chooses it from the data,
        and 0 is plain least squares.
    method, m : "subtractive" or "fuzzy_cmeans", float
        The second moves the peaks by fuzzy c-means with this exponent, and takes the width from it.

    Attributes
    ----------
    centers_, sigma_ : (rules, inputs + outputs) and (inputs + outputs,) arrays
    coef_ : (rules, inputs + 1) array, with a leading axis of outputs if y is 2-D
        Each rule's slopes, then its intercept.
    alpha_ : the penalty used

    Examples
    --------
    >>> from peakcore.estimators import SugenoRegressor
    >>> X = [[x] for x in range(-10, 11)]
    >>> SugenoRegressor().fit(X, [abs(x) for (x,) in X]).predict([[-8], [8]]).round().tolist()
    [8.0, 8.0]
    """

    def __init__(
        self,
        radius: Any = "auto",
        *,
        alpha: Any = "auto",
        sigma: Any = None,
        n_clusters: int | None = None,
        squash: float = 1.25,
        accept: float = 0.5,
        reject: float = 0.15,
        bounds: Any = None,
        polish: bool = False,
        method: Literal["subtractive", "fuzzy_cmeans"] = "subtractive",
        m: float = 2,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.radius, self.sigma, self.n_clusters, self.bounds = radius, sigma, n_clusters, bounds
        self.squash, self.accept, self.reject, self.polish = squash, accept, reject, polish
        self.method, self.m = method, m
        self.alpha, self.verbose, self.n_threads = alpha, verbose, n_threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, given_y = self._read(X, True), y
        if y is None:
            raise ValueError("SugenoRegressor requires y to be passed, but the target y is None")
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        check_consistent_length(range(len(X)), y)
        chosen = isinstance(self.alpha, str) and one_of("alpha", self.alpha, ["auto"])
        alpha = None if chosen else real_number("alpha", self.alpha)
        with Team(self.n_threads) as team:
            data = read(X, team)
            (n, d), both = data.values.shape, np.column_stack([data.values, y])
            names = data.names and (*data.names, *_output_names(given_y, both.shape[1] - d))
            shifts = data.shifts and (*data.shifts, *[0] * (both.shape[1] - d))
            weights = read_weights(sample_weight, n, team)
            weights = np.ones(n) if weights is None else weights
            both, weights = both[weights > 0], weights[weights > 0]
            options = self._peak_options(Data(both, names, shifts), team)
            if one_of("method", self.method, ("subtractive", "fuzzy_cmeans")) == "subtractive":
                peaks = self._from_peaks(both, weights, d, options, alpha is None, team)
            else:
                peaks = self._from_fuzzy_cmeans(both, weights, options)
            premises, self._coef, self.alpha_, _ = fit_rules(both, weights, d, peaks, alpha, team)
        self._shifts, self._shifted_centers = data.shifts, peaks.centers
        self._mean, self._scale, self._kernel_scale = (
            premises.mean,
            premises.scale,
            premises.kernel_scale,
        )
        self.centers_, self.sigma_ = unshifted(peaks.centers, shifts).copy(), peaks.sigma.copy()
        slopes = self._coef[:, :, :d] * self._scale
        coef = np.dstack(
            [slopes, self._coef[:, :, -1] - slopes @ unshifted(self._mean, data.shifts)]
        )
        self.coef_ = coef[0] if y.ndim == 1 else coef
        return self

    def _from_peaks(
        self,
        both: Floats,
        weights: Floats,
        d: int,
        options: dict[str, Any],
        is_free: bool,
        team: Team,
    ) -> Kernels:
        peaks = subtractive(both, sample_weight=weights, **options)
        if is_free and isinstance(self.radius, str) and self.sigma is self.n_clusters is None:

            def find(rows: Floats, shares: Floats, sigma: Floats) -> Peaks:
                quietly: dict[str, Any] = options | {"sigma": sigma, "progress": False}
                return subtractive(rows, sample_weight=shares, **quietly)

            sigma = predictive_sigma(both, weights, d, peaks.sigma, find, team)
            peaks = peaks if (sigma == peaks.sigma).all() else find(both, weights, sigma)
        return Kernels(peaks.centers, peaks.sigma)

    def _from_fuzzy_cmeans(self, both: Floats, weights: Floats, options: dict[str, Any]) -> Kernels:
        """The width is each column's deviation from the centres, weighed as the objective is."""
        start = subtractive(both, sample_weight=weights, **options)
        fit = fuzzy_cmeans(
            both,
            m=self.m,
            init=start.centers,
            scale="range",
            sample_weight=weights,
            **self._running(),
        )
        terms = fit.memberships(both, n_threads=self.n_threads).T ** fit.m * weights
        pairs = zip(terms, fit.centers, strict=True)
        squares = sum(np.einsum("i,ij->j", term, (both - center) ** 2) for term, center in pairs)
        return Kernels(fit.centers, np.maximum(np.sqrt(squares / terms.sum()), start.sigma / 100))

    def _peak_options(self, both: Data[Matrix], team: Team) -> dict[str, Any]:
        """With what is given for each column in the order and the shifted units of [X, y]."""
        options, width = self._options("alpha", "method", "m"), both.values.shape[1]
        for name in ("radius", "sigma"):
            if not isinstance(options[name], str | None):
                options[name] = per_column(name, options[name], width, both.names)
        if self.bounds is not None:
            options["bounds"] = read_bounds(self.bounds, both, team)
        return options

    def predict(self, X: Any) -> Floats:
        X = self._read(X, False)
        with Team(self.n_threads) as team:
            rows = read_like(X, len(self._mean), None, self._shifts, team)
            premises = Premises(self._shifted_centers, self._kernel_scale, self._mean, self._scale)
            shares, inputs = premises.terms(rows, team)
        outputs = np.column_stack([((shares @ coef) * inputs).sum(axis=1) for coef in self._coef])
        return outputs[:, 0] if self.coef_.ndim == 2 else outputs

    def rules(self) -> str:
        """The model as text, one rule a paragraph."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", [])
        if len(names) != len(self._mean):
            names = [f"x{j}" for j in range(len(self._mean))]
        coef = self.coef_.reshape(self._coef.shape)
        outputs = ["y"] if self.coef_.ndim == 2 else [f"y{j}" for j in range(len(coef))]
        paragraphs = []
        for rule, center in enumerate(self.centers_):
            nears = zip(names, center, self.sigma_, strict=False)
            lines = [" and ".join(f"{name} is about {x:.4g} (± {s:.3g})" for name, x, s in nears)]
            for output, (*slopes, intercept) in zip(outputs, coef[:, rule], strict=True):
                terms = (
                    f" {'-' if slope < 0 else '+'} {abs(slope):.4g} {name}"
                    for slope, name in zip(slopes, names, strict=True)
                )
                lines.append(f"  then {output} = {intercept:.4g}{''.join(terms)}")
            paragraphs.append("If " + "\n".join(lines))
        return "\n\n".join(paragraphs)


def _output_names(y: Any, count: int) -> tuple[Hashable, ...]:
    if (table := as_table(y)) is not None:
        return table.names
    if count > 1:
        return tuple(f"y{j}" for j in range(count))
    name = getattr(y, "name", None)
    return ("y" if name is None else plain(name),)
