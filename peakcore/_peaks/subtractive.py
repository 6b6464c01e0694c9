"""Subtractive clustering (Chiu, 1994) and the potentials that it rests on."""

from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._inputs.arguments import real_number
from peakcore._inputs.scales import Scale
from peakcore._metrics.metrics import Metric
from peakcore._peaks.driver import find_peaks
from peakcore._peaks.picking import USUAL_RULES, checked_rules
from peakcore._peaks.problems import peak_problem
from peakcore._peaks.result import Peaks
from peakcore._peaks.scaling import Radius


@documented()
def subtractive(
    X: object,
    radius: Radius = "auto",
    *,
    sigma: ArrayLike | None = None,
    n_clusters: int | None = None,
    squash: float = 1.25,
    accept: float = 0.5,
    reject: float = 0.15,
    bounds: ArrayLike | None = None,
    polish: bool = False,
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Peaks:
    """Find the rows that are peaks of density, exactly as MATLAB's ``subclust`` defines them.

    Parameters
    ----------
    X : array, sparse matrix or table, (n, d), or a matrix of dissimilarities
    radius : "auto", float or (d,) array
        A cluster's reach, as a share of each column's range. "auto" takes the one whose centres
        separate a sample of the rows best.
    sigma : float or (d,) array
        The width of the Gaussian in the data's units, instead of `radius`.
    n_clusters : int
        Pick exactly this many centres, whatever `accept` and `reject` say.
    squash : float
        Each centre lowers the potentials within this many radii.
    accept, reject : float
        Shares of the first centre's potential. A row above `accept` is always taken, one at or
        below `reject` never, and one between only if it is far from the centres so far.
    bounds : (2, d) array
        Lows, then highs, to use instead of the data's. Rows are clipped to them for picking.
    polish : bool
        Move each centre uphill to its summit, and merge those that meet.
    metric : str, Minkowski, Haversine or Gower
        Any that `distances` takes. Then `sigma` is one number in its units, and `radius` a share of
        the distance between two farthest rows. None scales each column, or means Gower for a mixed
        table.

    Returns
    -------
    Peaks
        With `centers`, their `indices` and `heights`, `labels`, `predict` and `memberships`.

    References
    ----------
    Chiu (1994). Fuzzy model identification based on cluster estimation. Journal of Intelligent and
    Fuzzy Systems 2(3).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.subtractive([0, 1, 2, 10, 11, 12], radius=0.5).labels.tolist()
    [0, 0, 0, 1, 1, 1]
    """
    rules = checked_rules(n_clusters, squash, accept, reject, polish)
    with Team(n_threads, progress, "subtractive") as team:
        problem = peak_problem(
            X,
            radius=radius,
            sigma=sigma,
            bounds=bounds,
            metric=metric,
            scale=scale,
            sample_weight=sample_weight,
            rules=rules,
            team=team,
        )
        return find_peaks(problem, rules, problem.select_exactly)


@documented(subtractive)
def potentials(
    X: object,
    radius: Radius = "auto",
    *,
    sigma: ArrayLike | None = None,
    bounds: ArrayLike | None = None,
    at: object = None,
    rtol: float = 1e-9,
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """Sum the Gaussians that stand on the rows of X.

    Parameters
    ----------
    at : array or table of numbers, (m, d)
        Where to take the sums; by default at the rows.
    rtol : float
        Each sum is within this share of the true one.

    Returns
    -------
    (n,) or (m,) array

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.potentials([0, 0, 1], sigma=1).round(3).tolist()
    [2.607, 2.607, 2.213]
    """
    rtol = real_number("rtol", rtol, 0, 1)
    with Team(n_threads, progress, "potentials") as team:
        problem = peak_problem(
            X,
            radius=radius,
            sigma=sigma,
            bounds=bounds,
            metric=metric,
            scale=scale,
            sample_weight=sample_weight,
            rules=USUAL_RULES,
            team=team,
        )
        return problem.potentials(rtol) if at is None else problem.potentials_at(at, rtol)
