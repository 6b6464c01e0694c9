"""Checks of distance matrices."""

import math

import numpy as np

from peakcore._base.samples import thinned
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix
from peakcore._inputs.arrays import require_finite, unchecked
from peakcore._metrics.space import Space
from peakcore._metrics.symmetry import asymmetry
from peakcore._metrics.traits import CONDENSED_MATRIX, SQUARE_MATRIX


def _rounding(D: Matrix, largest: float) -> float:
    """Generous enough for distances that came from dot products, in the precision that a few of
    them show. One minus a similarity keeps the error that it had near 1, however small it is."""
    some = thinned(D.reshape(-1), 64).astype(np.float64)
    with np.errstate(over="ignore"):
        allowed = largest * (1e-5 if (some.astype(np.float32) == some).all() else 2e-7)
    for unit in (2.0**-24, 2.0**-53):
        if largest <= 2.001 and not (some % unit).any():
            return max(allowed, 128 * unit)
    return allowed


def is_distance_matrix(D: Matrix, team: Team) -> bool:
    n = len(D)
    if D.shape != (n, n) or n < 4 or np.abs(D.diagonal()).max() > 1e-3 * D[0].max():
        return False
    apart, _, largest = asymmetry(D, team)
    close = max(apart, float(np.abs(D.diagonal()).max())) <= _rounding(D, largest)
    return bool(close and all((np.delete(row, i) > 0).all() for i, row in enumerate(D)))


def stored_space(X: object, team: Team) -> Space:
    D, names = unchecked(X)
    n, traits = len(D), SQUARE_MATRIX
    if np.ndim(X) == 1:  # type: ignore[arg-type]
        n, traits = (1 + math.isqrt(1 + 8 * len(D))) // 2, CONDENSED_MATRIX
        if n * (n - 1) // 2 != len(D):
            raise ValueError(f"X has {len(D)} values, but a condensed matrix has n (n - 1) / 2")
        require_nonnegative(require_finite(D, names, "X", team))
    elif D.shape != (n, n):
        raise ValueError(f"a precomputed X must be square or condensed, not {D.shape}")
    else:
        apart, least, largest = asymmetry(D, team)
        if not apart + largest < 1e150:
            require_finite(D, names, "X", team)
        if least < 0:
            require_nonnegative(D)
        if apart or D.diagonal().any():
            _require_symmetric(D, apart, _rounding(D, largest))
    return Space(row_numbers(n), traits, matrix=D, matrix_rows=n)


def row_numbers(n: int) -> Floats:
    return np.arange(n, dtype=np.float64)[:, None]


def require_nonnegative(D: Matrix) -> Matrix:
    if (least := D.min()) < 0 and least < -(allowed := _rounding(D, float(D.max()))):
        row, column = np.unravel_index(np.argmax(-allowed > D), D.shape)
        raise ValueError(
            f"X has a negative distance in row {row}, column {column}: {D[row, column]}"
        )
    return D


def _require_symmetric(D: Matrix, apart: float, allowed: float) -> None:
    if (diagonal := np.abs(D.diagonal()) > allowed).any():
        i = int(diagonal.argmax())
        raise ValueError(
            f"a precomputed X must be zero on the diagonal, but row {i} has {D[i, i]};"
            " does it hold similarities?"
        )
    if apart <= allowed:
        return
    for i in range(len(D)):
        if (differs := np.abs(D[i].astype(np.float64) - D[:, i]) > allowed).any():
            j = differs.argmax()
            raise ValueError(
                f"a precomputed X must be symmetric, but row {i}, column {j} has {D[i, j]} and its"
                f" mirror image {D[j, i]}"
            )
