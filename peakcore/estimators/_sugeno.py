"""Sugeno fuzzy regression on subtractive clusters (Chiu, 1994)."""

from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from peakcore._base.arguments import Floats
from peakcore._base.inputs import read, read_weights
from peakcore._base.resources import require_memory
from peakcore._base.team import Team
from peakcore._peaks.memberships import memberships
from peakcore._peaks.subtractive import subtractive
from peakcore.estimators._common import Estimator


class SugenoRegressor(MultiOutputMixin, RegressorMixin, Estimator):
    """One fuzzy rule with a linear output for each peak of [X, y], as MATLAB's ``genfis`` makes.

    The parameters are those of `peakcore.subtractive`; values per column cover X, then y.

    Attributes
    ----------
    centers_, sigma_ : (rules, inputs + outputs) and (inputs + outputs,) arrays
    coef_ : (rules, inputs + 1) array, with a leading axis of outputs if y is 2-D
        Each rule's slopes, then its intercept.
    """

    def __init__(
        self, radius: Any = 0.5, *, sigma: Any = None, n_clusters: int | None = None,
        squash: float = 1.25, accept: float = 0.5, reject: float = 0.15, bounds: Any = None,
        polish: bool = False, verbose: int = 0, n_threads: int | None = None,
    ) -> None:  # fmt: skip
        self.radius, self.sigma, self.n_clusters, self.bounds = radius, sigma, n_clusters, bounds
        self.squash, self.accept, self.reject, self.polish = squash, accept, reject, polish
        self.verbose, self.n_threads = verbose, n_threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        options, (n, d) = self._options(), X.shape
        if self.sigma is not None and np.array_equal(self.radius, 0.5):
            del options["radius"]
        both = np.column_stack([X, y])
        peaks = subtractive(both, sample_weight=sample_weight, **options)
        self.centers_, self.sigma_ = peaks.centers, peaks.sigma

        weights = read_weights(sample_weight, n, Team(1))
        weights = np.ones(n) if weights is None else weights
        varies = np.ptp(both[weights > 0], axis=0) > 0
        mean = np.average(both, axis=0, weights=weights)
        spread = np.sqrt(np.average((both - mean) ** 2, axis=0, weights=weights))
        self._mean, self._scale = mean[:d], varies[:d] / np.where(varies, spread, 1)[:d]
        self._bell_scale = varies[:d] / (np.sqrt(8) * self.sigma_[:d])
        n_rules = len(self.centers_)
        require_memory(24 * n * n_rules * (d + 1), f"fitting {n_rules} rules", "use a wider radius")
        shares, inputs = self._terms(X)
        roots = np.sqrt(weights)[:, None]
        design = ((shares * roots)[:, :, None] * inputs[:, None]).reshape(n, -1)
        # A fixed cut-off, so that weights and repeated rows give the same solution.
        solution = np.linalg.lstsq(design, (both - mean)[:, d:] * roots, rcond=1e-10)[0]
        self._coef = solution.T.reshape(-1, n_rules, d + 1)
        self._coef[:, :, -1] += mean[d:, None]
        slopes = self._coef[:, :, :d] * self._scale
        coef = np.dstack([slopes, self._coef[:, :, -1] - slopes @ self._mean])
        self.coef_ = coef[0] if y.ndim == 1 else coef
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        shares, inputs = self._terms(validate_data(self, X, reset=False, dtype=np.float64))
        outputs = np.column_stack([((shares @ coef) * inputs).sum(axis=1) for coef in self._coef])
        return outputs[:, 0] if self.coef_.ndim == 2 else outputs

    def rules(self) -> str:
        """The model as text, one rule a paragraph."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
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

    def _terms(self, X: Floats) -> tuple[Floats, Floats]:
        """Each rule's share of each row, and the standardised inputs with a column of ones."""
        centers = np.ascontiguousarray(self.centers_[:, : X.shape[1]])
        with Team(self.n_threads) as team:
            shares = memberships(read(X, team).values, centers, self._bell_scale, team)
        return shares, np.column_stack([(X - self._mean) * self._scale, np.ones(len(X))])
