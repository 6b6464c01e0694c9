"""The estimator for one Gaussian mixture, as in scikit-learn."""

import math
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from peakcore._base.docstrings import documented
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arguments import (
    TooFewRows,
    generator,
    one_of,
    real_number,
    whole_limit,
    whole_number,
)
from peakcore._inputs.arrays import Data, Shifts, read, read_like, unshifted
from peakcore._inputs.weights import read_summable_weights
from peakcore._kmeans.kmeans import kmeans
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._mixture.mixture import mixture
from peakcore._mixture.plain import Gaussians, Measure, PlainEM, evaluate
from peakcore._mixture.shapes import MATRIX_SHAPES, count_parameters
from peakcore._neighbors.search import nearest_labels
from peakcore._neighbors.seeding import plus_plus
from peakcore.estimators._common import (
    Estimator,
    enough_samples,
    float_dtype,
    unrounded,
    warn_of_few_rows,
    weights_for,
)

SHAPES = ("full", "tied", "diag", "spherical")
STARTS = ("kmeans", "k-means++", "random", "random_from_data")


@documented(mixture)
class GaussianMixture(DensityMixin, Estimator):
    """A Gaussian mixture, as a replacement for scikit-learn's GaussianMixture.

    As there, constant columns take part and the start is in the data's own units.

    Parameters
    ----------
    n_components : int
    covariance_type : "full", "tied", "diag" or "spherical"
    tol : float
        Stop once an iteration changes the mean log-likelihood by less.
    reg_covar : float
        Added to every variance.
    max_iter : int
        The most iterations of each start.
    n_init : int
        Keep the best of this many starts.
    init_params : "kmeans", "k-means++", "random" or "random_from_data"
    weights_init, means_init, precisions_init : arrays
        Parts of the start, in the shapes of the attributes.
    random_state : int, RandomState or None
        None follows ``np.random.seed``.
    warm_start : bool
        Go on from the last fit.
    verbose_interval : int
        It changes nothing.

    Attributes
    ----------
    weights_, means_ : (k,) and (k, d) arrays
    covariances_, precisions_, precisions_cholesky_ : (k, d, d), (d, d), (k, d) or (k,) arrays
    converged_, n_iter_ : of the best start
    lower_bound_, lower_bounds_ : its mean log-likelihood, at the last and at every iteration

    Examples
    --------
    >>> from peakcore.estimators import GaussianMixture
    >>> GaussianMixture(2, means_init=[[0], [9]]).fit([[0], [2], [10], [12]]).means_.round()
    array([[ 1.],
           [11.]])
    """

    lower_bound_: float
    # What `means_` has rounded, for integers too large for float64.
    _means: Floats | None = None
    _shifts: Shifts = None

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: Any = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
        n_threads: int | None = None,
    ) -> None:
        self.n_components, self.covariance_type, self.tol = n_components, covariance_type, tol
        self.reg_covar, self.max_iter, self.n_init = reg_covar, max_iter, n_init
        self.init_params, self.weights_init, self.means_init = init_params, weights_init, means_init
        self.precisions_init, self.random_state = precisions_init, random_state
        self.warm_start, self.verbose, self.verbose_interval = warm_start, verbose, verbose_interval
        self.n_threads = n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        X, k = self._read(X, True, least_rows=2), whole_number("n_components", self.n_components)
        one_of("covariance_type", self.covariance_type, SHAPES)
        enough_samples(len(X), k, "n_components")
        limits = whole_limit("max_iter", self.max_iter, 0), real_number("tol", self.tol)
        rng = generator(check_random_state(self.random_state))
        with Team(self.n_threads, bool(self.verbose), "mixture") as team:
            data = read(X, team)
            weights = read_summable_weights(weights_for(sample_weight, X), data.values, team)
            ridge = real_number("reg_covar", self.reg_covar)
            em = PlainEM(data.values, weights, self.covariance_type, k, ridge, team)
            try:
                if self.warm_start and hasattr(self, "converged_"):
                    runs = [em.run(self._model(data.shifts), *limits, self.lower_bound_)]
                else:
                    runs = [
                        em.run(self._start(data, weights, em, rng, team), *limits)
                        for _ in range(whole_number("n_init", self.n_init))
                    ]
                model, history, converged = max(runs, key=lambda run: run.history[-1:])
                self._keep(model, data.shifts, float_dtype(X))
            except np.linalg.LinAlgError:
                raise ValueError(
                    "a component has an ill-defined empirical covariance; use fewer components or a"
                    " larger reg_covar"
                ) from None
        self.lower_bounds_ = history
        self.lower_bound_ = self.lower_bounds_[-1] if history else -math.inf
        self.n_iter_, self.converged_ = len(history), converged
        if self.max_iter and not converged:
            message = "Best performing initialization did not converge; raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _start(
        self,
        data: Data[Matrix],
        row_weights: Floats | None,
        em: PlainEM,
        rng: np.random.Generator,
        team: Team,
    ) -> Gaussians:
        d, k, shape = data.values.shape[1], self.n_components, self.covariance_type
        sizes = {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}
        weights = _given("weights", self.weights_init, (k,))
        means = _given("means", self.means_init, (k, d))
        if means is not None:
            means = read_like(self.means_init, d, data.names, data.shifts, team, "means_init")
        precisions = _given("precisions", self.precisions_init, sizes[shape])
        if weights is not None and (
            weights.min() < 0 or not math.isclose(weights.sum(), 1, rel_tol=1e-6)
        ):
            raise ValueError("weights_init must be positive and sum to 1")
        spreads = None if precisions is None else _inverse(precisions, shape)
        if weights is None or means is None or spreads is None:
            found = em.from_labels(*self._first_partition(data.values, row_weights, rng, team))
            weights, means, spreads = (
                own if given is None else given
                for given, own in zip((weights, means, spreads), found, strict=True)
            )
        return Gaussians(weights, means, spreads)

    def _first_partition(
        self, X: Any, weights: Floats | None, rng: np.random.Generator, team: Team
    ) -> tuple[Floats, Indices]:
        k, how = self.n_components, one_of("init_params", self.init_params, STARTS)
        if how == "random":
            return np.tile(X.mean(axis=0, dtype=float), (k, 1)), rng.permutation(len(X)) % k
        if how == "kmeans":
            try:
                fit = kmeans(
                    X,
                    k,
                    random_state=rng,
                    sample_weight=weights,
                    n_threads=self.n_threads,
                    progress=False,
                )
                return fit.centers, fit.labels
            except TooFewRows as error:
                warn_of_few_rows(error, k)
        if how == "random_from_data":
            shares = None if weights is None else weights / weights.sum()
            centers = X[rng.choice(len(X), k, replace=False, p=shares)].astype(float)
        else:
            centers = X[plus_plus(Space(X, SQUARED), weights, k, rng, team)].astype(float)
        return centers, nearest_labels(X, centers, None, team)

    def _keep(self, model: Gaussians, shifts: Shifts, dtype: Any) -> None:
        _, means, spreads = model
        if self.covariance_type in MATRIX_SHAPES:
            roots = np.swapaxes(np.tril(np.linalg.inv(np.linalg.cholesky(spreads))), -1, -2)
            precisions = roots @ np.swapaxes(roots, -1, -2)
        else:
            roots, precisions = spreads**-0.5, 1 / spreads
        self._means, self._shifts = None if shifts is None else means, shifts
        self.weights_, self.means_ = (
            model.weights.astype(dtype),
            unshifted(means, shifts).astype(dtype),
        )
        self.covariances_, self.precisions_ = spreads.astype(dtype), precisions.astype(dtype)
        self.precisions_cholesky_ = roots.astype(dtype)

    def _model(self, shifts: Shifts = None) -> Gaussians:
        """From the public attributes, for rows with these shifts."""
        means, own = unrounded(self.means_, self._means, self._shifts)
        pairs = zip(own or [0] * means.shape[1], shifts or [0] * means.shape[1], strict=True)
        means = unshifted(means, tuple(old - new for old, new in pairs))
        return Gaussians(
            np.asarray(self.weights_, float), means, np.asarray(self.covariances_, float)
        )

    def _evaluate(self, X: Any, measure: Measure) -> Any:
        """From the public attributes, which users may have set."""
        X = self._read(X, False)
        means, shifts = unrounded(self.means_, self._means, self._shifts)
        (k, d), roots = means.shape, np.asarray(self.precisions_cholesky_, np.float64)
        if self.covariance_type in MATRIX_SHAPES:
            roots = np.broadcast_to(roots, (k, d, d))
        else:
            roots = np.broadcast_to(roots.reshape(k, 1, -1), (k, 1, d))
        with Team(self.n_threads) as team:
            rows, weights = read_like(X, d, None, shifts, team), np.asarray(self.weights_, float)
            found = evaluate(rows, weights, means, roots, measure, team)
        return found.astype(float_dtype(X), copy=False) if found.dtype.kind == "f" else found

    def fit_predict(self, X: Any, y: object = None, sample_weight: Any = None) -> Indices:
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def predict(self, X: Any) -> Indices:
        return self._evaluate(X, "winners")

    def predict_proba(self, X: Any) -> Floats:
        return self._evaluate(X, "probabilities")

    def score_samples(self, X: Any) -> Floats:
        return self._evaluate(X, "log_densities")

    def score(self, X: Any, y: object = None) -> float:
        return float(self.score_samples(X).mean(dtype=np.float64))

    def bic(self, X: Any) -> float:
        return self._penalised(X, math.log(len(X)))

    def aic(self, X: Any) -> float:
        return self._penalised(X, 2)

    def _penalised(self, X: Any, price: float) -> float:
        fit = -2 * self.score(X) * len(X)
        return fit + price * count_parameters(self.covariance_type, *np.shape(self.means_))

    def sample(self, n_samples: int = 1) -> tuple[Floats, Indices]:
        """Rows drawn from the mixture, in order of component, and their components."""
        check_is_fitted(self)
        state, (weights, means, spreads) = check_random_state(self.random_state), self._model()
        k, d = means.shape
        if self.covariance_type not in MATRIX_SHAPES:
            spreads = spreads.reshape(k, 1, -1) * np.eye(d)
        counts = state.multinomial(whole_number("n_samples", n_samples), weights / weights.sum())
        rows = map(
            state.multivariate_normal,
            means,
            np.broadcast_to(spreads, (k, d, d)),
            counts,
            strict=True,
        )
        return np.vstack(list(rows)).astype(self.means_.dtype), np.arange(k).repeat(counts)


def _inverse(precisions: Floats, shape: str) -> Floats:
    if shape not in MATRIX_SHAPES:
        if precisions.min() <= 0:
            raise ValueError(f"'{shape} precision' should be positive")
        return 1 / precisions
    symmetric = np.allclose(precisions, np.swapaxes(precisions, -1, -2))
    if not symmetric or np.linalg.eigvalsh(precisions).min() <= 0:
        raise ValueError(f"'{shape} precision' should be symmetric, positive-definite")
    return np.asarray(np.linalg.inv(precisions), np.float64)


def _given(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    if value is None:
        return None
    array = check_array(value, dtype=np.float64, ensure_2d=False, allow_nd=True, input_name=name)
    if array.shape != shape:
        raise ValueError(
            f"The parameter '{name}' should have the shape of {shape}, but got {array.shape}"
        )
    return array
