"""What the estimators share."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted, validate_data

from peakcore._base.arguments import Indices, TooFewRows
from peakcore._base.tables import is_mixed
from peakcore._space.metrics import Gower, Metric, Minkowski

FLOATS = [np.float64, np.float32]
METRIC_ALIASES = {"l1": "manhattan", "l2": "euclidean", "minkowski": "euclidean"}


class Estimator(BaseEstimator):
    n_threads: int | None
    verbose: int = 0

    def _read(self, X: Any, fitting: bool, dtype: Any = "numeric", **checks: Any) -> Any:
        """The functions check the values themselves, on threads, and name the bad cell."""
        if not fitting:
            check_is_fitted(self)
        return validate_data(self, X, reset=fitting, dtype=dtype, ensure_all_finite=False, **checks)

    def _running(self) -> dict[str, Any]:
        return {"n_threads": self.n_threads, "progress": bool(self.verbose)}

    def _options(self, *left_out: str) -> dict[str, Any]:
        """The parameters, for a function that takes them under the same names."""
        options = self.get_params(deep=False) | self._running()
        return {key: value for key, value in options.items() if key not in ("verbose", *left_out)}


class Clusterer(ClusterMixin, Estimator):
    pass


class ResultPredictor(Clusterer):
    """Labels new rows as the function's result does."""

    result_: Any

    def predict(self, X: Any) -> Indices:
        X = self._read(X, False)
        labels: Indices = self.result_.predict(X, n_threads=self.n_threads)
        return labels


class MetricClusterer(Clusterer):
    """Takes every metric, and so tables of any column types too."""

    metric: Any

    def _metric(
        self, p: float | None = None, params: dict[str, Any] | None = None
    ) -> Metric | None:
        params = dict(params or {})
        p = params.pop("p", p)
        if callable(self.metric) or params:
            raise ValueError("a callable metric, and metric_params other than p, are not supported")
        if self.metric == "minkowski" and p is not None:
            return Minkowski(p)
        return (
            METRIC_ALIASES.get(self.metric, self.metric)
            if isinstance(self.metric, str)
            else self.metric
        )

    def _read(self, X: Any, fitting: bool, dtype: Any = "numeric", **checks: Any) -> Any:
        if not (self._is_gower() or (self.metric is None and is_mixed(X))):
            return super()._read(X, fitting, dtype, **checks)
        return super()._read(X, fitting, skip_check_array=True)

    def _is_gower(self) -> bool:
        return isinstance(self.metric, Gower) or self.metric == "gower"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = tags.input_tags.string = self._is_gower()
        return tags


def weights_for(sample_weight: Any, X: Any) -> Any:
    """scikit-learn also takes one number for all rows."""
    return np.full(len(X), sample_weight) if np.isscalar(sample_weight) else sample_weight


def take_rows(X: Any, rows: Indices) -> Any:
    return X.take(rows) if hasattr(X, "num_rows") else _safe_indexing(X, rows)


def enough_samples(n_samples: int, n_clusters: object) -> None:
    if isinstance(n_clusters, int | np.integer) and n_samples < n_clusters:
        raise ValueError(f"n_samples={n_samples} should be >= n_clusters={n_clusters}.")


def warn_of_few_rows(error: TooFewRows, n_clusters: int) -> int:
    """The namesakes go on with as many clusters as there are distinct rows."""
    warnings.warn(
        f"Number of distinct clusters ({error.n_distinct}) found smaller than n_clusters"
        f" ({n_clusters}). Possibly due to duplicate points in X.",
        ConvergenceWarning,
        stacklevel=3,
    )
    return error.n_distinct
