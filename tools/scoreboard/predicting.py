"""What a result does for new rows."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import spatial, special
from sklearn import cluster, metrics, neighbors

import peakcore as pc
from peakcore import estimators
from tools.scoreboard.cells import Cell
from tools.scoreboard.density import eps_of
from tools.scoreboard.distances import nearest_peers
from tools.scoreboard.jobs import (
    LINEAR,
    SEARCH,
    Job,
    close,
    count_for,
    few_cells,
    floats,
    limits,
    mostly_equal,
    rows_of,
    text,
    training,
)
from tools.scoreboard.peaks import radius_of
from tools.scoreboard.rows import Race, Row, agree


def sklearn_with(centers: np.ndarray, X) -> cluster.KMeans:
    model = cluster.KMeans(len(centers), max_iter=1).fit(X)
    model.cluster_centers_ = centers.astype(model.cluster_centers_.dtype)
    return model


def by_centers(fit: Callable):
    def make(X, cell: Cell) -> Race:
        result = fit(some := training(X), count_for(some, cell))
        found = result.centers if hasattr(result, "centers") else floats(some)[result.indices]
        found = found.toarray() if hasattr(found, "toarray") else found
        rivals = {
            name: lambda call=call: call()[0] for name, call in nearest_peers(X, found).items()
        }
        rivals["scikit-learn"] = partial(sklearn_with(found, some).predict, X)
        return Race(partial(result.predict, X), rivals, "", partial(mostly_equal, least=0.97))

    return make


def of_kmeans(method: str, kind: str = "KMeans"):
    def make(X, cell: Cell) -> Race:
        ours = getattr(estimators, kind)(count_for(X, cell)).fit(training(X))
        theirs = sklearn_with(ours.cluster_centers_, training(X))
        ours, theirs = (partial(getattr(model, method), X) for model in (ours, theirs))
        return Race(ours, theirs, "scikit-learn", mostly_equal if method == "predict" else close)

    return make


def round_peaks(X, k: int) -> pc.Peaks:
    """With one width for all columns, so that the nearest centre is the Euclidean one."""
    return pc.subtractive(X, sigma=0.18 * np.ptp(floats(X)), n_clusters=k)


def memberships(X, cell: Cell) -> Race:
    result = pc.subtractive(training(X), radius_of(X), n_clusters=count_for(training(X), cell))

    def theirs():
        scaled = (np.asarray(rows) / result.sigma for rows in (X, result.centers))
        return special.softmax(metrics.euclidean_distances(*scaled, squared=True) / -2, axis=1)

    return Race(partial(result.memberships, X), theirs, "SciPy", close)


def fuzzy_memberships(X, cell: Cell) -> Race:
    result = pc.fuzzy_cmeans(training(X), count_for(X, cell), init="k-means++", max_iter=5)

    def theirs():
        shares = 1 / metrics.euclidean_distances(X, result.centers, squared=True).clip(1e-100)
        return shares / shares.sum(axis=1, keepdims=True)

    return Race(
        partial(result.memberships, X), theirs, "scikit-learn", partial(close, tolerance=1e-4)
    )


def by_neighbours(fit: Callable, least: float):
    """The peers find the nearest fitted row. `least` of the rows that we label must have its label:
    `cluster` also lets further neighbours vote."""

    def make(X, cell: Cell) -> Race:
        result = fit(training(X))
        kept = np.flatnonzero(getattr(result, "core", np.ones(len(result.labels), bool)))
        rows, labels = floats(training(X))[kept], result.labels[kept]
        model = neighbors.NearestNeighbors(n_neighbors=1, n_jobs=cell.threads).fit(rows)
        rivals = {"scikit-learn": lambda: model.kneighbors(X)[1][:, 0]}
        if 0 < cell.d <= 20:
            tree = spatial.cKDTree(rows)
            rivals["cKDTree"] = lambda: tree.query(X, workers=cell.threads)[1]

        def compare(ours, nearest) -> str:
            return mostly_equal(ours, np.where(ours < 0, -1, labels[nearest]), least)

        return Race(partial(result.predict, X), rivals, "", compare)

    return make


def by_cells(X, cell: Cell) -> Race:
    result = pc.grid_clusters(training(X), 8, 1)
    dense, origin = pd.MultiIndex.from_arrays(result.cells.T), floats(training(X)).min(axis=0)

    def theirs():
        corners = ((np.asarray(X) - origin) // 8).astype(int)
        return dense.get_indexer(pd.MultiIndex.from_arrays(corners.T))

    labels = np.append(result.cell_labels, -1)
    return Race(
        partial(result.predict, X), theirs, "pandas", lambda a, b: agree((a == labels[b]).all())
    )


JOBS = {
    "Peaks.predict": few_cells(by_centers(round_peaks), LINEAR),
    "Peaks.memberships": Job(memberships, LINEAR),
    "Centroids.predict": Job(by_centers(pc.kmeans), LINEAR, text(100, 10_000)),
    "Medoids.predict": few_cells(by_centers(pc.kmedoids), LINEAR, text(10_000)),
    "FuzzyCentroids.predict": few_cells(by_centers(partial(pc.fuzzy_cmeans, m=1.1)), LINEAR),
    "FuzzyCentroids.memberships": few_cells(fuzzy_memberships, LINEAR),
    "KMeans.predict": few_cells(of_kmeans("predict"), LINEAR, text(10_000)),
    "KMeans.transform": few_cells(of_kmeans("transform"), LINEAR, text(10_000)),
    "MiniBatchKMeans.predict": few_cells(of_kmeans("predict", "MiniBatchKMeans"), LINEAR),
    "Clusters.predict": Job(by_neighbours(pc.cluster, 0.7), SEARCH),
    "DensityClusters.predict": Job(
        by_neighbours(lambda X: pc.dbscan(X, eps_of(X, 10), 3), 0.99), SEARCH, text(10_000)
    ),
    "DensityTree.predict": few_cells(by_neighbours(pc.hdbscan, 0.95), SEARCH),
    "GridClusters.predict": Job(by_cells, limits(10**6, 10**5, 10_000, 1000)),
}


def rows() -> Iterator[Row]:
    return rows_of(JOBS)
