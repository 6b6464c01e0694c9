"""Gaussian mixtures, with the number and the shape of the components chosen by BIC."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.results import Result, result
from peakcore._base.rows import gather
from peakcore._base.samples import distinct_rows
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
from peakcore._inputs.arrays import Data, Shifts, read, read_like, unshifted
from peakcore._inputs.names import Names
from peakcore._inputs.weights import read_summable_weights
from peakcore._kmeans.kmeans import kmeans
from peakcore._mixture.em import EM, FULL_COVARIANCE, SHAPES, EMRun, Model, require_room
from peakcore._mixture.frame import Frame, frame_of
from peakcore._neighbors.search import nearest_labels

RELATIVE_FLOOR = 1e-6
PATIENCE = 3  # counts in a row without a lower BIC
MOST_COMPONENTS = 200  # in a search


@result
class Mixture(Result):
    """A fitted Gaussian mixture.

    Attributes
    ----------
    weights : (k,) array. With a noise component, its weight is what these leave of 1.
    means : (k, d) array.
    covariances : (k, d, d), (d, d), (k, d) or (k,) array, as in scikit-learn.
    covariance : "full", "tied", "diag" or "spherical".
    labels : (n,) array of each row's likeliest component, -1 for the noise.
    log_likelihood : summed over the rows.
    bic : lower is better.
    tried : the BIC of each (n_components, covariance); infinite if a component collapsed.
    n_iter, converged : of the run that gave this result.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    covariance: str
    labels: Indices
    log_likelihood: float
    bic: float
    tried: dict[tuple[int, str], float]
    n_iter: int
    converged: bool
    _names: Names
    _shifts: Shifts
    _frame: tuple[Indices, Floats, Floats]
    _terms: tuple[Floats, Floats, Floats]

    def __repr__(self) -> str:
        k, n = len(self.means), len(self.labels)
        return f"Mixture({k} {self.covariance} components, {n} rows, BIC {self.bic:.6g})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with its likeliest component, or -1 for the noise."""
        return self._evaluate(X, "winners", n_threads)

    def predict_proba(self, X: object, *, n_threads: int | None = None) -> Floats:
        """Each component's probability for each row. The noise, if fitted, is the last column."""
        return self._evaluate(X, "shares", n_threads)

    def score_samples(self, X: object, *, n_threads: int | None = None) -> Floats:
        """The log density at each row."""
        return self._evaluate(X, "log_densities", n_threads)

    def _evaluate(self, X: object, what: str, n_threads: int | None) -> Any:
        with Team(n_threads) as team:
            rows = read_like(X, self.means.shape[1], self._names, self._shifts, team)
            return evaluate(rows, Frame(*self._frame), self._terms, what, team)


def evaluate(
    X: Matrix, frame: Frame, terms: tuple[Floats, Floats, Floats], what: str, team: Team
) -> Any:
    shape = (len(X), len(terms[2])) if what == "shares" else (len(X),)
    require_memory(8 * math.prod(shape), "the probabilities", "predict would fit")
    out: Any = np.empty(shape, np.intp if what == "winners" else np.float64)
    frame.steps(X, None, team).evaluate(terms[0], terms[1], terms[2], **{what: out})
    return out - frame.log_volume if what == "log_densities" else out


class Scored(NamedTuple):
    bic: float
    log_likelihood: float
    fit: EMRun


@documented()
def mixture(
    X: object,
    n_components: int | None = None,
    *,
    covariance: str = "auto",
    noise: bool = False,
    init: ArrayLike | Mixture | None = None,
    n_init: int = 1,
    max_iter: int = 100,
    tol: float = 1e-3,
    random_state: Seed = 0,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Mixture:
    """Fit a mixture of Gaussians by EM.

    Parameters
    ----------
    n_components : int
    covariance : "auto", "full", "tied", "diag" or "spherical"
    noise : bool
    init : (k, d) array of means, or a Mixture
    n_init, max_iter : int
    tol : float

    Returns
    -------
    Mixture

    References
    ----------
    Fraley and Raftery (2002).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.mixture([0, 1, 2, 10, 11, 12], 2, init=[0, 9]).means.round(6).tolist()
    [[1.0], [11.0]]
    """
    k = None if n_components is None else whole_number("n_components", n_components)
    shapes = (
        SHAPES if one_of("covariance", covariance, ("auto", *SHAPES)) == "auto" else (covariance,)
    )
    n_init, max_iter = whole_number("n_init", n_init), whole_limit("max_iter", max_iter, 0)
    noise, tol, rng = flag("noise", noise), real_number("tol", tol), generator(random_state)
    with Team(n_threads, progress, "mixture") as team:
        data = read(X, team)
        # Sorted distinct rows give the same bits in any order, and for weights as for copies.
        rows, weights = distinct_rows(
            data.values, read_summable_weights(sample_weight, data.values, team), team
        )
        values, total = gather(data.values, rows, team), float(weights.sum())
        frame, log_box = frame_of(values, weights, team, keep_constant=False)
        floor = np.full(len(frame.columns), RELATIVE_FLOOR)
        steps = frame.steps(values, weights, team)
        problem = EM(steps, total, frame.units, floor, -log_box if noise else None, max_iter, tol)
        means = None if init is None else _read_means(init, k, data, team)
        k = k if means is None else len(means)
        if isinstance(init, Mixture) and covariance == "auto":
            shapes = (init.covariance,)
        if sample_weight is not None and total <= 1 + 1e-9 and (k is None or len(shapes) > 1):
            raise ValueError(
                f"sample_weight sums to {total:g}, but BIC counts weights as rows; scale them"
                " up, or give both n_components and covariance"
            )
        most = len(rows)
        enough_rows(k or 1, most, "n_components")

        def starts(count: int, shapes: list[str]) -> Iterator[Model]:
            for _ in range(n_init if means is None and count > 1 else 1):
                if means is None:
                    start = kmeans(
                        steps.points,
                        count,
                        random_state=rng,
                        sample_weight=weights,
                        n_threads=n_threads,
                        progress=False,
                    )
                    centers, labels = start.centers, start.labels
                else:
                    centers = frame.inward(means)
                    labels = nearest_labels(steps.points, centers, None, team)
                for shape in shapes:
                    model = problem.from_labels(shape, centers, labels)
                    if isinstance(init, Mixture) and init.covariance == shape and means is not None:
                        model = _resumed(init, means, frame, model)
                    yield model

        counts = range(1, min(most, MOST_COMPONENTS) + 1) if k is None else [k]
        best, tried = _search(problem, frame, counts, shapes, starts, team)
        model = best.fit.model
        labels = evaluate(data.values, frame, model.terms, "winners", team)
    centers, spreads = frame.outward(model)
    return Mixture(
        model.weights[: len(centers)],
        unshifted(centers, data.shifts),
        spreads,
        model.shape,
        labels,
        best.log_likelihood,
        best.bic,
        tried,
        len(best.fit.history),
        best.fit.converged,
        data.names,
        data.shifts,
        (frame.columns, frame.origin, frame.units),
        model.terms,
    )


def _search(
    problem: EM,
    frame: Frame,
    counts: Sequence[int],
    shapes: Sequence[str],
    starts: Callable[[int, list[str]], Iterator[Model]],
    team: Team,
) -> tuple[Scored, dict[tuple[int, str], float]]:
    """The model of least BIC. One that collapsed where the data does not is a last resort."""
    points, total = problem.steps.points, problem.total_weight
    n, d = points.shape
    if len(shapes) > 1 and d >= n:  # Too few distinct rows for any covariance matrix.
        shapes = [shape for shape in shapes if shape not in FULL_COVARIANCE]
    whole = np.zeros((1, d)), np.zeros(n, np.intp)
    flat: dict[str, int] = {}
    best: tuple[bool, Scored] | None = None
    tried: dict[tuple[int, str], float] = {}
    for count in counts:
        require_room(shapes, count, d)
        team.expect(
            1 - 0.8**count if len(counts) > 1 else 1,
            20 * len(shapes) * n * count * (1 + 0.01 * d * d),
        )
        for start in starts(count, list(shapes)):
            fit, shape = problem.solve(start), start.shape
            likelihood = problem.steps.evaluate(*fit.model.terms) - total * frame.log_volume
            bic = -2 * likelihood + fit.model.n_parameters * math.log(total)
            collapsed = bool(directions := problem.flat_directions(fit.model))
            if collapsed:
                if shape not in flat:
                    flat[shape] = problem.flat_directions(problem.from_labels(shape, *whole))
                collapsed = directions > flat[shape]
            tried[count, shape] = min(
                tried.get((count, shape), math.inf), math.inf if collapsed else bic
            )
            # Shapes that coincide, as with one column, must not be told apart by rounding.
            if best is None or (collapsed, bic + 1e-9 * total) < (best[0], best[1].bic):
                best = collapsed, Scored(bic, likelihood, fit)
        assert best is not None
        if count - len(best[1].fit.model.means) >= PATIENCE:
            break
    assert best is not None
    return best[1], tried


def _read_means(init: object, k: int | None, data: Data, team: Team) -> Matrix:
    given = init.means if isinstance(init, Mixture) else init
    means = read_like(given, data.values.shape[1], data.names, data.shifts, team, "init")
    if k not in (None, len(means)):
        raise ValueError(f"init has {len(means)} components, but n_components is {k}")
    return means


def _resumed(fit: Mixture, means: Matrix, frame: Frame, fresh: Model) -> Model:
    """An earlier fit as a start, unless it left out a column that varies now."""
    if not set(frame.columns) <= set(fit._frame[0]):
        return fresh
    noise, weights = fresh.noise_log_density, fit.weights / fit.weights.sum()
    if noise is not None:
        share = 1 - fit.weights.sum() if len(fit._terms[2]) > len(means) else fresh.weights[-1]
        weights = np.append(weights * (1 - share), share)
    return frame.model(fit.covariance, weights, means, fit.covariances, noise)
