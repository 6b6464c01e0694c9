"""Checks of distance matrices."""

import math

import numpy as np

from peakcore._base.arguments import Floats, Matrix
from peakcore._base.inputs import require_finite, unchecked
from peakcore._base.team import Team
from peakcore._simd.dispatch import Combine, Finish
from peakcore._space.space import Space
from peakcore._space.symmetry import asymmetry


def _rounding(D: Matrix, largest: float) -> float:
    """Generous enough for distances that came from dot products."""
    return largest * (1e-5 if D.dtype == np.float32 else 2e-7)


def is_distance_matrix(D: Matrix, team: Team) -> bool:
    n = len(D)
    if D.shape != (n, n) or n < 4 or np.abs(D.diagonal()).max() > 1e-3 * D[0].max():
        return False
    apart, _, largest = asymmetry(D, team)
    close = max(apart, np.abs(D.diagonal()).max()) <= _rounding(D, largest)
    return bool(close and all((np.delete(row, i) > 0).all() for i, row in enumerate(D)))


def stored_space(X: object, team: Team) -> Space:
    D, names = unchecked(X)
    n, combine = len(D), Combine.SQUARE_MATRIX
    if np.ndim(X) == 1:  # type: ignore[arg-type]
        n, combine = (1 + math.isqrt(1 + 8 * len(D))) // 2, Combine.CONDENSED
        if n * (n - 1) // 2 != len(D):
            raise ValueError(f"X has {len(D)} values, but a condensed matrix has n (n - 1) / 2")
        require_nonnegative(require_finite(D, names, "X", team))
    elif D.shape != (n, n):
        raise ValueError(f"a precomputed X must be square or condensed, not {D.shape}")
    else:
        apart, least, largest = asymmetry(D, team)
        if not apart + largest < 1e150:
            require_finite(D, names, "X", team)
        if least < -_rounding(D, largest):
            require_nonnegative(D)
        _require_symmetric(D, apart, _rounding(D, largest))
    return Space(row_numbers(n), combine, Finish.NOTHING, False, n, None, D)


def row_numbers(n: int) -> Floats:
    return np.arange(n, dtype=np.float64)[:, None]


def require_nonnegative(D: Matrix) -> Matrix:
    if D.min() < -(allowed := _rounding(D, float(D.max()))):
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
    for i in range(len(D) if apart > allowed else 0):
        if (differs := np.abs(D[i].astype(np.float64) - D[:, i]) > allowed).any():
            j = differs.argmax()
            raise ValueError(
                f"a precomputed X must be symmetric, but row {i}, column {j} has {D[i, j]} and its"
                f" mirror image {D[j, i]}"
            )
