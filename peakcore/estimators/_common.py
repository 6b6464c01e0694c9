"""What the estimators share."""

import warnings
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted, validate_data

from peakcore._base.resources import require_memory
from peakcore._base.stored import PubliclyNamed, State, from_stored, to_stored
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import TooFewRows
from peakcore._inputs.arrays import Shifts, unchecked, unshifted
from peakcore._inputs.sparse import may_be_sparse
from peakcore._inputs.tables import Table, as_table, is_mixed, require_cells
from peakcore._inputs.text import reads_as_number
from peakcore._metrics.metrics import METRIC_NAMES, Gower, Metric, Minkowski

METRIC_ALIASES: dict[str, Any] = {"l1": "manhattan", "l2": "euclidean", "minkowski": "euclidean"}


class Estimator(PubliclyNamed, BaseEstimator):
    n_threads: int | None
    verbose: int = 0
    _takes_sparse = False

    def __getstate__(self) -> State:
        return to_stored(super().__getstate__())

    def __setstate__(self, stored: State) -> None:
        super().__setstate__(from_stored(type(self), stored))

    def _read(self, X: Any, fitting: bool, least_rows: int = 1) -> Any:
        """A table or an array, in its own dtypes. The functions check the values themselves, on
        threads, and name the bad cell."""
        if self._is_plain(X) and X.shape[0] >= least_rows:
            if fitting:
                self.n_features_in_ = X.shape[1]
                self.__dict__.pop("feature_names_in_", None)
            if fitting or self._is_as_fitted(X):
                return X
        if not fitting:
            check_is_fitted(self)
        if (table := as_table(X)) is not None:
            if not fitting and self._has_fitted_names(table) and not table.is_mixed and len(table):
                return table
            X = table.frame.to_native()
        if self._takes_any_column(table) or not (table is None or _is_numbers_in_disguise(table)):
            validate_data(self, X, reset=fitting, skip_check_array=True)
            return X if table is None else table
        checks = {"ensure_all_finite": False, "ensure_min_samples": least_rows}
        return validate_data(self, X, reset=fitting, accept_sparse=self._takes_sparse, **checks)

    def _is_plain(self, X: Any) -> bool:
        """It would pass scikit-learn's checks, which take longer than a small batch."""
        is_taken = type(X) is np.ndarray or (
            self._takes_sparse and issparse(X) and X.format == "csr"
        )
        return is_taken and X.dtype.kind == "f" and X.ndim == 2 and X.shape[1] > 0

    def _is_as_fitted(self, X: Any) -> bool:
        state = vars(self)
        return (
            X.shape[1] == state.get("n_features_in_")
            and "feature_names_in_" not in state
            and not state.keys().isdisjoint(("cluster_centers_", "means_", "result_"))
        )

    def _has_fitted_names(self, table: Table) -> bool:
        fitted = getattr(self, "feature_names_in_", None)
        return fitted is not None and fitted.tolist() == table.labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        return tags

    def _measured(self, X: Any, fitting: bool) -> Any:
        return X

    def _takes_any_column(self, table: Table | None) -> bool:
        return False

    def _running(self) -> dict[str, Any]:
        return {"n_threads": self.n_threads, "progress": bool(self.verbose)}

    def _options(self, *left_out: str) -> dict[str, Any]:
        """The parameters, for a function that takes them under the same names."""
        options = self.get_params(deep=False) | self._running()
        return {key: value for key, value in options.items() if key not in ("verbose", *left_out)}


def _is_numbers_in_disguise(table: Table) -> bool:
    """scikit-learn takes categories and text as numbers, if they all read as such."""
    require_cells("X", *table.shape)
    if not table.is_mixed:
        return False
    others = [each for each in table.columns if each.categorical or each.form == "text"]
    return bool(others) and all(all(map(reads_as_number, each.values)) for each in others)


class Clusterer(ClusterMixin, Estimator):
    pass


class ResultPredictor(Clusterer):
    """Labels new rows as the function's result does."""

    result_: Any

    def predict(self, X: Any) -> Indices:
        X = self._measured(self._read(X, False), False)
        labels: Indices = self.result_.predict(X, n_threads=self.n_threads)
        return labels


class MetricClusterer(Clusterer):
    """Takes every metric, and so tables of any column types too."""

    metric: Any
    _takes_sparse = True

    def _parameters_of_metric(self) -> dict[str, Any]:
        params = dict(getattr(self, "metric_params", None) or {})
        if self.metric == "minkowski" and (p := getattr(self, "p", None)) is not None:
            params.setdefault("p", p)
        return params

    def _is_foreign(self) -> bool:
        """Whether only scikit-learn can measure it."""
        if set(self._parameters_of_metric()) - {"p"} or callable(self.metric):
            return True
        known = (*METRIC_NAMES, *METRIC_ALIASES)
        return isinstance(self.metric, str) and self.metric not in known

    def _metric(self) -> Metric | None:
        """For what `_measured` gives."""
        if self._is_foreign():
            return "precomputed"
        if self.metric == "minkowski":
            return (
                Minkowski(p)
                if (p := self._parameters_of_metric().get("p")) is not None
                else "euclidean"
            )
        return (
            METRIC_ALIASES.get(self.metric, self.metric)
            if isinstance(self.metric, str)
            else self.metric
        )

    def _measured(self, X: Any, fitting: bool) -> Any:
        """X itself or, in a foreign metric, its distances to the training rows."""
        if not self._is_foreign():
            return X
        rows = (unchecked(X)[0] if isinstance(X, Table) else X).copy()
        if fitting:
            self._training_rows = rows
        n_pairs = n_rows(rows) * n_rows(self._training_rows)
        require_memory(
            8 * n_pairs, f"metric={self.metric!r}", "the built-in metrics hold no matrix"
        )
        found = pairwise_distances(
            rows,
            None if fitting else self._training_rows,
            metric=self.metric,
            **self._parameters_of_metric(),
        )
        if fitting:
            np.fill_diagonal(found, 0)
        return found

    def _takes_any_column(self, table: Table | None) -> bool:
        return self._is_gower() or (self.metric is None and is_mixed(table))

    def _takes_graph(self) -> bool:
        return False

    def _is_gower(self) -> bool:
        return isinstance(self.metric, Gower) or self.metric == "gower"

    def _take_rows(self, X: Any, rows: Indices) -> Any:
        """As a table if the metric took any column, and else as an array."""
        if hasattr(X, "tocsr"):
            return X.tocsr()[rows]
        if may_be_sparse(X):
            return X.frame.to_native().iloc[rows].sparse.to_coo().tocsr()
        if not isinstance(X, Table):
            return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)
        if self._takes_any_column(X):
            return X.frame[rows].to_native()
        whole = X.whole()
        return (unchecked(X)[0] if whole is None else whole)[rows]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed" or self._takes_graph()
        tags.input_tags.allow_nan = tags.input_tags.string = self._is_gower()
        return tags


def n_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def float_dtype(X: Any) -> type[np.floating[Any]]:
    """scikit-learn answers float32 in float32, and all else in float64."""
    if not isinstance(X, Table):
        return np.float32 if X.dtype == np.float32 else np.float64
    names = {str(each).lower() for each in X.plain_dtypes or X.dtypes}
    return np.float32 if names == {"float32"} else np.float64


def unrounded(shown: Any, exact: Floats | None, shifts: Shifts) -> tuple[Floats, Shifts]:
    """The exact, shifted centres behind an attribute, unless the user has replaced that."""
    shown = np.asarray(shown)
    if exact is None or (shifts is None and shown.dtype == np.float64):  # Nothing was rounded.
        return np.ascontiguousarray(shown, np.float64), None
    if np.array_equal(unshifted(exact, shifts).astype(shown.dtype), shown):
        return exact, shifts
    return np.ascontiguousarray(shown, np.float64), None


def weights_for(sample_weight: Any, X: Any) -> Any:
    """scikit-learn also takes one number for all rows."""
    return np.full(n_rows(X), sample_weight) if np.isscalar(sample_weight) else sample_weight


def enough_samples(n_samples: int, n_clusters: object, name: str = "n_clusters") -> None:
    if isinstance(n_clusters, int | np.integer) and n_samples < n_clusters:
        raise ValueError(f"n_samples={n_samples} should be >= {name}={n_clusters}.")


def warn_of_few_rows(error: TooFewRows, n_clusters: int) -> int:
    """The namesakes go on with as many clusters as there are distinct rows."""
    warnings.warn(
        f"Number of distinct clusters ({error.n_distinct}) found smaller than n_clusters"
        f" ({n_clusters}). Possibly due to duplicate points in X.",
        ConvergenceWarning,
        stacklevel=3,
    )
    return error.n_distinct
