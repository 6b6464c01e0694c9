"""Principal axes."""

from typing import NamedTuple

import numpy as np

from peakcore._base import costs
from peakcore._base.samples import typical_row
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Rows
from peakcore._inputs.sparse import is_like_documents
from peakcore._metrics.projection import gram

POWER_STEPS = 3
# A row counts as if it lay at most this many times the usual distance from the middle.
FARTHEST = 2


class PrincipalAxes(NamedTuple):
    """From the smaller of a sample's two Gram matrices."""

    centred: Floats
    squares: Floats  # along each axis, falling
    vectors: Floats

    def leading(self, count: int) -> Floats:
        """The first axes, as columns."""
        if len(self.vectors) == self.centred.shape[1]:
            return self.vectors[:, :count]
        return self.centred.T @ self.vectors[:, :count] / np.sqrt(self.squares[:count].clip(1e-30))


def principal_axes(centred: Floats, team: Team) -> PrincipalAxes:
    """The squares are in units of about the largest value, so that they cannot overflow."""
    centred = np.ldexp(centred, -np.frexp(np.abs(centred).max())[1])
    products = gram(centred.T if centred.shape[1] > len(centred) else centred, team)
    cost = costs.decomposition(*products.shape)
    squares, vectors = team.wait_for(lambda: np.linalg.eigh(products), cost)
    return PrincipalAxes(centred, squares[::-1].clip(0), vectors[:, ::-1])


def leading_coordinates(points: Rows, weights: Floats, count: int, team: Team) -> Floats:
    """On about the first principal axes, by subspace iteration (Halko, Martinsson and Tropp,
    2011). Its time grows with the entries, where a Gram matrix's would with their square."""
    rows: Rows
    columns: Rows
    if is_like_documents(points):
        rows = SparseRows.of(points).without_empty_columns()[0]
        columns, squares = rows.transposed(), rows.norms()
    else:
        rows = (points := dense(points)) - typical_row(points)
        columns, squares = rows.T, np.einsum("ij,ij->i", rows, rows)
    shares = weights / weights.sum() / squares.clip(FARTHEST**2 * np.median(squares) + 1e-300)
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], count))

    def turned() -> Floats:
        return np.ascontiguousarray(np.linalg.qr(columns @ (shares[:, None] * (rows @ axes)))[0])

    for _ in range(POWER_STEPS):
        axes = team.wait_for(turned, costs.product(2 * points.size, 1, 4 * count))
    return rows @ axes
