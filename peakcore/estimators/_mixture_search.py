"""The estimator for the search among mixtures."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from peakcore._base.docstrings import documented
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import flag
from peakcore._inputs.tables import Table
from peakcore._mixture.mixture import Covariance, mixture
from peakcore.estimators._common import Clusterer, enough_samples, weights_for


@documented(mixture)
class MixtureClustering(Clusterer):
    """The mixture of lowest BIC, for a table with columns of any type and gaps.

    Parameters
    ----------
    join : bool
        Give one label to the components that no valley separates.

    Attributes
    ----------
    labels_ : (n,) array of each row's component, or with `join` its group; -1 for the noise
    n_components_, covariance_, bic_, n_iter_ : of the model chosen
    weights_, means_ : (k,) and (k, d) arrays, for the d columns of numbers
    covariances_ : (k, d, d), (d, d), (k, d) or (k,) array
    probabilities_ : for each categorical column's name, its levels and a (k, levels) array
    result_ : Mixture

    Examples
    --------
    >>> from peakcore.estimators import MixtureClustering
    >>> MixtureClustering().fit([[0], [1], [2], [20], [21], [22]]).n_components_
    2
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        covariance: Covariance = "auto",
        noise: bool = False,
        join: bool = False,
        n_init: int = 1,
        max_iter: int = 1000,
        tol: float = 1e-7,
        random_state: Any = 0,
        n_threads: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components, self.covariance, self.noise = n_components, covariance, noise
        self.join, self.n_init, self.max_iter, self.tol = join, n_init, max_iter, tol
        self.random_state, self.n_threads, self.verbose = random_state, n_threads, verbose

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        X, join = self._read(X, True), flag("join", self.join)
        enough_samples(len(X), self.n_components, "n_components")
        fit = mixture(X, sample_weight=weights_for(sample_weight, X), **self._options("join"))
        self.result_, self.labels_ = fit, (fit.groups if join else fit.labels).copy()
        self.n_components_, self.covariance_ = len(fit.weights), fit.covariance
        self.weights_, self.means_, self.covariances_ = map(
            np.array, (fit.weights, fit.means, fit.covariances)
        )
        self.probabilities_, self.bic_, self.n_iter_ = fit.probabilities, fit.bic, fit.n_iter
        return self

    def predict(self, X: Any) -> Indices:
        X = self._read(X, False)
        label = self.result_.predict_groups if self.join else self.result_.predict
        return label(X, n_threads=self.n_threads)

    def predict_proba(self, X: Any) -> Floats:
        """A column for each label, and a last one for the noise if it was fitted."""
        X = self._read(X, False)
        shares = self.result_.predict_proba(X, n_threads=self.n_threads)
        if not self.join:
            return shares
        groups = self.result_.component_groups
        owners = np.append(groups, groups.max() + 1)[: shares.shape[1]]
        return np.column_stack(
            [shares[:, owners == each].sum(axis=1) for each in np.unique(owners)]
        )

    def score_samples(self, X: Any) -> Floats:
        X = self._read(X, False)
        return self.result_.score_samples(X, n_threads=self.n_threads)

    def score(self, X: Any, y: object = None) -> float:
        """The mean log-likelihood."""
        return float(self.score_samples(X).mean())

    def _takes_any_column(self, table: Table | None) -> bool:
        return table is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
