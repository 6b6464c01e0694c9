"""Clustering by dense cells of a grid."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.numbering import by_first_row
from peakcore._base.order import sort_rows
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.samples import present_rows
from peakcore._base.slices import take, tally
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._density.cells import Cells
from peakcore._density.cores import connect
from peakcore._inputs.arguments import real_number
from peakcore._inputs.arrays import Shifts, read, read_like
from peakcore._inputs.names import Names, per_column
from peakcore._inputs.weights import read_weights
from peakcore._metrics.space import Space
from peakcore._metrics.traits import CHEBYSHEV
from peakcore._neighbors.extent import extent
from peakcore._neighbors.index import Index

MOST_CELLS_A_COLUMN = 2**52


@result
class GridClusters(Result):
    """Clusters of dense cells that touch.

    Attributes
    ----------
    labels : (n,) array, -1 for rows outside the dense cells.
    cells : (m, d) array of the dense cells' integer coordinates, sorted.
    cell_labels : (m,) array.
    """

    labels: Indices
    cells: NDArray[np.int64]
    cell_labels: Indices
    _names: Names
    _shifts: Shifts
    _origin: Floats
    _cell_size: Floats

    def __repr__(self) -> str:
        k, n = self.labels.max() + 1, len(self.labels)
        return f"GridClusters({k} clusters, {n} rows, {len(self.cells)} dense cells)"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Give each row its cell's cluster, or -1 if that cell is not dense."""
        with Team(n_threads) as team:
            rows = read_like(X, len(self._origin), self._names, self._shifts, team)
            table = Cells(len(self._origin))
            table.add(self.cells.astype(np.float64), 0 * self._origin, self._cell_size**0, team)
            owners = table.find(rows, self._origin, self._cell_size, team)
            return take(np.append(self.cell_labels, -1), owners, team)


@documented()
def grid_clusters(
    X: object,
    cell_size: ArrayLike,
    min_count: float,
    *,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> GridClusters:
    """Join the dense cells of a grid that touch, even at a corner.

    Time and memory follow the occupied cells.

    Parameters
    ----------
    cell_size : float or (d,) array
        Cells are laid from each column's minimum.
    min_count : float
        The least weight of a dense cell.

    Returns
    -------
    GridClusters
        With `labels` (-1 outside the dense cells), `cells`, `cell_labels` and `predict`.

    References
    ----------
    Agrawal, Gehrke, Gunopulos and Raghavan (1998). Automatic subspace clustering of high
    dimensional data for data mining applications. SIGMOD.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.grid_clusters([0, 0.5, 1, 1.5, 5, 9, 9.5], cell_size=1, min_count=2).labels.tolist()
    [0, 0, 0, 0, -1, 1, 1]
    """
    min_count = real_number("min_count", min_count, strict=True)
    with Team(n_threads, progress, "grid_clusters") as team:
        data = read(X, team)
        size = per_column("cell_size", cell_size, data.values.shape[1], data.names)
        weights = read_weights(sample_weight, len(data.values), team)
        origin, far_corner = extent(data.values, present_rows(weights), team)
        if (too_fine := far_corner - origin > size * MOST_CELLS_A_COLUMN).any():
            raise ValueError(f"cell_size gives over 2^52 cells along column {too_fine.argmax()}")
        occupied = Cells(len(size))
        team.expect(0.3, costs.copy_rows(*data.values.shape))
        owners = occupied.add(data.values, origin, size, team)
        dense = np.flatnonzero(
            tally(owners, weights, occupied.count, team) >= min_count * (1 - 1e-12)
        )
        cells, roots = occupied.coordinates(), np.full(occupied.count, -1, np.intp)
        if len(dense):
            team.expect(0.5, costs.sort(len(dense)))
            dense = sort_rows(cells, dense, team)[0]
            # Cells touch if no coordinate differs by more than 1.
            index = Index(Space(cells[dense], CHEBYSHEV), team)
            team.expect(1, 3 * index.search_cost(1))
            roots[dense[index.order]] = connect(index, np.ones(len(dense), bool), 1, team)
        # Cells are numbered in order of their first row, so their clusters can be as well.
        roots = by_first_row(roots)[roots]
        labels = take(roots, owners, team)
    return GridClusters(
        labels,
        cells[dense].astype(np.int64),
        roots[dense],
        data.names,
        data.shifts,
        origin,
        size,
    )
