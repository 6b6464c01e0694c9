"""Every function, estimator and `predict`, over many cells, beside the fastest of its peers."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, spatial, special, stats
from scipy.cluster import hierarchy, vq
from sklearn import cluster, metrics, mixture, neighbors, preprocessing

import peakcore as pc
from peakcore import estimators as es
from tools.scoreboard.cells import Cell, cells
from tools.scoreboard.hierarchies import diana_in_r
from tools.scoreboard.peaks import blas_potentials
from tools.scoreboard.rows import Race, Row, peer

K = 10


class Job(NamedTuple):
    """`make(X, cell)` gives our call and the peers'. `product` is the (rows, columns) of the one
    matrix product that takes most of their time in 200 columns and more."""

    make: Callable
    largest: Callable[[int], int]
    product: Callable[[int], tuple[int, int]] | None = None
    every_cell: bool = True


def limits(*rows: int) -> Callable[[int], int]:
    """The most rows that the peers finish in seconds, in up to 3, 20, 200 and 2,000 columns."""
    return lambda d: rows[np.searchsorted([3, 20, 200], d)]


LINEAR = limits(10**6, 10**6, 10**5, 10_000)
PAIRS = limits(40_000, 30_000, 10_000, 5000)
MATRIX = limits(10_000, 10_000, 5000, 2000)
SLOW = limits(3000, 3000, 1000, 300)


def radius(X) -> float:
    return max(0.3, 0.1 * np.sqrt(X.shape[1]))


def floats(X) -> np.ndarray:
    return np.ascontiguousarray(X, float)


def centers(X) -> np.ndarray:
    return pc.kmeans(X, min(K, len(X) // 50), max_iter=1).centers


def eps(X) -> float:
    """The typical distance to the tenth distinct neighbour."""
    apart = (np.unique(row) for row in pc.distances(X[:20], X, metric="euclidean"))
    return 1.0001 * float(np.median([row[min(10, len(row) // 8)] for row in apart]))


def peaks(function, **options):
    def make(X, cell):
        sums = partial(blas_potentials, X, radius(X), n_threads=cell.threads)
        return partial(function, X, radius(X), **options), {"NumPy potentials": sums}

    return make


def ptree(X, cell):
    depth = (len(X) // 16).bit_length() - 1
    theirs = partial(spatial.cKDTree, X, -(-len(X) >> depth) + 1)
    return partial(pc.ptree, X, depth), {"cKDTree": theirs}


def automatic(X, cell, ours=pc.cluster):
    rivals = {}
    if len(X) <= 100 or cell.d > 20 or cell.threads == 1:
        rivals["scikit-learn"] = partial(cluster.HDBSCAN(n_jobs=cell.threads, copy=True).fit, X)
    if cell.d <= 20 and cell.threads > 1:
        rivals["fast_hdbscan"] = partial(peer("fast_hdbscan").HDBSCAN().fit, floats(X))
        peer("fast_hdbscan").HDBSCAN().fit(floats(X)[:100])  # Compiles it.
    return partial(ours, X), rivals


def distances(X, cell):
    Y = X[::-1].copy()
    rivals = {"scikit-learn": partial(metrics.pairwise_distances, X, Y)}
    if cell.d <= 20 or len(X) <= 100:
        rivals["cdist"] = partial(spatial.distance.cdist, X, Y)
    return partial(pc.distances, X, Y), rivals


def nearest_peers(X, Y) -> dict:
    same = X.dtypes.iloc[0] if isinstance(X, pd.DataFrame) else np.result_type(X, np.float32)
    Y = Y.astype(same)
    return {
        "argmin_min": partial(metrics.pairwise_distances_argmin_min, X, Y),
        "vq": lambda: vq.vq(np.asarray(X, same), Y),
    }


def nearest(X, cell):
    Y = floats(X[:: max(1, len(X) // 100)]) + 0.25
    return partial(pc.nearest, X, Y), nearest_peers(X, Y)


def standardize(X, cell):
    rivals = {"scikit-learn": partial(preprocessing.scale, X), "SciPy": partial(stats.zscore, X)}
    return partial(pc.standardize, X), rivals


def silhouette(X, cell):
    labels = pc.nearest(X, centers(X))[0]
    theirs = partial(metrics.silhouette_samples, X, labels)
    return partial(pc.silhouette, X, labels), {"scikit-learn": theirs}


def kmeans(X, cell):
    start = centers(X)
    theirs = partial(cluster.KMeans(len(start), init=start, n_init=1).fit, X)
    return partial(pc.kmeans, X, len(start), init=start), {"scikit-learn": theirs}


def kmedoids(X, cell, ours=lambda X: pc.kmedoids(X, K)):
    solve = partial(peer("kmedoids").fasterpam, medoids=K, random_state=0, n_cpu=cell.threads)
    return partial(ours, X), {"kmedoids": lambda: solve(metrics.pairwise_distances(X))}


def constrained(X, cell, ours=lambda X, most: pc.constrained_kmeans(X, K, max_size=most)):
    most = len(X) * 3 // (2 * K)
    model = peer("k_means_constrained").KMeansConstrained(K, 0, most, n_init=1, random_state=0)
    return partial(ours, X, most), {"k-means-constrained": partial(model.fit, X)}


def linkage(method: str):
    def make(X, cell):
        package, rivals = peer("fastcluster"), {}
        if method == "single" and cell.d > 1:
            rivals["quitefastmst"] = lambda: peer("quitefastmst").mst_euclid(floats(X))
        if method != "average" and (not rivals or len(X) <= 100):
            rivals["linkage_vector"] = partial(package.linkage_vector, X, method)
        if method == "average" or len(X) <= 100:
            rivals["fastcluster"] = partial(package.linkage, X, method)
        return partial(pc.linkage, X, method), rivals

    return make


def diana(X, cell, ours=pc.diana):
    return partial(ours, X), {"R": diana_in_r(X)}


def cut(X, cell):
    Z = pc.linkage(X)
    return partial(pc.cut, Z, K), {"SciPy": partial(hierarchy.fcluster, Z, K, "maxclust")}


def dbscan(X, cell):
    reach, rivals = eps(X), {}
    if cell.d == 3 and cell.threads > 1:
        rivals["Wang"] = lambda: peer("dbscan").DBSCAN(floats(X), reach, 5)
    if not rivals or len(X) <= 100:
        rivals["scikit-learn"] = partial(cluster.DBSCAN(reach, n_jobs=cell.threads).fit, X)
    return partial(pc.dbscan, X, reach), rivals


def optics(X, cell):
    return lambda: pc.optics(X).cut(xi=0.05), {"scikit-learn": partial(cluster.OPTICS().fit, X)}


def cells_in_scipy(X, size: float) -> np.ndarray:
    corners = (np.asarray(X) - np.min(np.asarray(X), axis=0)) // size
    occupied, owners = np.unique(corners, axis=0, return_inverse=True)
    pairs = spatial.cKDTree(occupied).query_pairs(1, np.inf, output_type="ndarray").T
    touching = sparse.coo_array((np.ones(pairs.shape[1]), pairs), (len(occupied),) * 2)
    return sparse.csgraph.connected_components(touching, False)[1][owners]


def grid(X, cell, ours=lambda X, size: pc.grid_clusters(X, size, 1)):
    return partial(ours, X, 8), {"SciPy": partial(cells_in_scipy, X, 8)}


def gaussians(package, X):
    """Ten iterations on both sides, since each would stop elsewhere."""
    shape, k = "full" if X.shape[1] <= 200 else "diag", min(K, len(X) // 50)
    options = {"covariance_type": shape, "max_iter": 10, "tol": 0, "reg_covar": 0.01}
    return package.GaussianMixture(k, random_state=0, **options)


def mixtures(X, cell):
    model = gaussians(mixture, X)
    ours = partial(pc.mixture, X, model.n_components, covariance=model.covariance_type)
    return partial(ours, max_iter=10, tol=0), {"scikit-learn": partial(model.fit, X)}


def describe(X, cell):
    labels = pc.nearest(X, centers(X))[0]

    def theirs():
        table = pd.DataFrame(X)
        return table.groupby(labels).median(), table.rank().groupby(labels).mean()

    return partial(pc.describe, X, labels), {"pandas": theirs}


def training(X):
    return X[:: max(1, len(X) // 2000)]


def by_centers(fit: Callable):
    def make(X, cell):
        result = fit(training(X), len(centers(training(X))))
        found = (
            result.centers if hasattr(result, "centers") else floats(training(X))[result.indices]
        )
        model = cluster.KMeans(len(found), max_iter=1).fit(training(X))
        model.cluster_centers_ = found.astype(model.cluster_centers_.dtype)
        rivals = nearest_peers(X, found) | {"scikit-learn": partial(model.predict, X)}
        return partial(result.predict, X), rivals

    return make


def memberships(X, cell):
    result = pc.subtractive(training(X), radius(X), n_clusters=len(centers(training(X))))

    def theirs():
        scaled = (np.asarray(rows) / result.sigma for rows in (X, result.centers))
        return special.softmax(metrics.euclidean_distances(*scaled, squared=True) / -2, axis=1)

    return partial(result.memberships, X), {"SciPy": theirs}


def by_neighbours(fit: Callable):
    def make(X, cell):
        result = fit(training(X))
        kept = getattr(result, "core", np.ones(len(result.labels), bool))
        rows = floats(training(X))[kept if kept.any() else [0]]
        model = neighbors.NearestNeighbors(n_neighbors=1, n_jobs=cell.threads).fit(rows)
        rivals = {"scikit-learn": partial(model.kneighbors, X)}
        if cell.d <= 20:
            rivals["cKDTree"] = partial(spatial.cKDTree(rows).query, X, workers=cell.threads)
        return partial(result.predict, X), rivals

    return make


def grid_predict(X, cell):
    result = pc.grid_clusters(training(X), 8, 1)
    dense, origin = pd.MultiIndex.from_arrays(result.cells.T), floats(training(X)).min(axis=0)

    def theirs():
        corners = ((np.asarray(X) - origin) // 8).astype(int)
        return dense.get_indexer(pd.MultiIndex.from_arrays(corners.T))

    return partial(result.predict, X), {"pandas": theirs}


def mixture_method(name: str):
    def make(X, cell):
        model = gaussians(mixture, training(X)).fit(training(X))
        result = pc.mixture(training(X), model.n_components, covariance=model.covariance_type)
        return partial(getattr(result, name), X), {"scikit-learn": partial(getattr(model, name), X)}

    return make


def namesake(make_model: Callable, method: str = "fit"):
    def make(X, cell):
        ours, theirs = make_model(es, X), make_model(None, X)
        for model in (ours, theirs) * (method != "fit"):
            model.fit(training(X))
        call = partial(getattr(theirs, method), X)
        return partial(getattr(ours, method), X), {"scikit-learn": call}

    return make


def peak_model(model):
    return peaks(lambda X, radius: model(radius).fit(X))


def own_kmeans(package, X):
    return (package or cluster).KMeans(len(centers(X)), random_state=0)


def own_mixture(package, X):
    return gaussians(package or mixture, X)


def all_pairs(n: int) -> tuple[int, int]:
    return n // 2, n


JOBS = {
    "subtractive": Job(peaks(pc.subtractive), PAIRS, all_pairs),
    "quick_mountain": Job(peaks(pc.quick_mountain), PAIRS, all_pairs),
    "mountain": Job(peaks(pc.mountain), limits(40_000, 0, 0, 0)),
    "potentials": Job(peaks(pc.potentials), PAIRS, all_pairs),
    "ptree": Job(ptree, LINEAR),
    "cluster": Job(automatic, limits(100_000, 10_000, 3000, 1000)),
    "distances": Job(distances, MATRIX, lambda n: (n, n)),
    "nearest": Job(nearest, LINEAR, lambda n: (n, 100)),
    "standardize": Job(standardize, LINEAR),
    "silhouette": Job(silhouette, limits(15_000, 15_000, 10_000, 5000), lambda n: (n, n)),
    "kmeans": Job(kmeans, LINEAR),
    "kmedoids": Job(kmedoids, MATRIX),
    "constrained_kmeans": Job(constrained, SLOW),
    "linkage single": Job(
        linkage("single"), lambda d: limits(100_000, 10_000, 5000, 2000)(d) // (3 if d == 1 else 1)
    ),
    "linkage average": Job(linkage("average"), MATRIX),
    "linkage ward": Job(linkage("ward"), MATRIX),
    "diana": Job(diana, limits(700, 700, 700, 300)),
    "cut": Job(cut, limits(100_000, 0, 0, 0)),
    "dbscan": Job(dbscan, limits(10_000, 30_000, 10_000, 5000), lambda n: (n, n)),
    "optics": Job(optics, SLOW),
    "grid_clusters": Job(grid, limits(10**6, 10_000, 3000, 1000)),
    "mixture": Job(mixtures, limits(200_000, 30_000, 3000, 3000)),
    "describe": Job(describe, limits(10**6, 10**5, 10_000, 3000)),
    "Peaks.predict": Job(by_centers(lambda X, k: pc.subtractive(X, 0.5, n_clusters=k)), LINEAR),
    "Peaks.memberships": Job(memberships, LINEAR),
    "Centroids.predict": Job(by_centers(pc.kmeans), LINEAR),
    "Medoids.predict": Job(by_centers(pc.kmedoids), LINEAR),
    "Clusters.predict": Job(by_neighbours(pc.cluster), limits(10**6, 10**5, 10_000, 10_000)),
    "DensityClusters.predict": Job(
        by_neighbours(lambda X: pc.dbscan(X, eps(X))), limits(10**6, 10**5, 10_000, 10_000)
    ),
    "GridClusters.predict": Job(grid_predict, limits(10**6, 10**5, 10_000, 1000)),
    "Mixture.predict": Job(mixture_method("predict"), limits(10**6, 10**5, 10_000, 10_000)),
    "Mixture.predict_proba": Job(mixture_method("predict_proba"), LINEAR, every_cell=False),
    "Mixture.score_samples": Job(mixture_method("score_samples"), LINEAR, every_cell=False),
}
ESTIMATORS = {
    "SubtractiveClustering": (peak_model(es.SubtractiveClustering), PAIRS),
    "QuickMountainClustering": (peak_model(es.QuickMountainClustering), PAIRS),
    "MountainClustering": (peak_model(es.MountainClustering), limits(10_000, 0, 0, 0)),
    "SugenoRegressor": (peaks(lambda X, r: es.SugenoRegressor(r).fit(X, floats(X)[:, 0])), PAIRS),
    "PeakClustering": (partial(automatic, ours=es.PeakClustering().fit), MATRIX),
    "KMeans": (namesake(own_kmeans), LINEAR),
    "KMeans.predict": (namesake(own_kmeans, "predict"), LINEAR),
    "KMeans.transform": (namesake(own_kmeans, "transform"), LINEAR),
    "KMedoids": (partial(kmedoids, ours=es.KMedoids(K).fit), MATRIX),
    "ConstrainedKMeans": (
        partial(constrained, ours=lambda X, most: es.ConstrainedKMeans(K, max_size=most).fit(X)),
        SLOW,
    ),
    "AgglomerativeClustering": (
        namesake(lambda p, X: (p or cluster).AgglomerativeClustering(K)),
        SLOW,
    ),
    "DivisiveClustering": (partial(diana, ours=es.DivisiveClustering(K).fit), lambda d: 700),
    "DBSCAN": (namesake(lambda package, X: (package or cluster).DBSCAN(eps(X))), MATRIX),
    "OPTICS": (namesake(lambda package, X: (package or cluster).OPTICS()), SLOW),
    "GridClustering": (
        partial(grid, ours=lambda X, size: es.GridClustering(size, 1).fit(X)),
        MATRIX,
    ),
    "GaussianMixture": (namesake(own_mixture), MATRIX),
    "GaussianMixture.predict": (namesake(own_mixture, "predict"), MATRIX),
}
JOBS |= {name: Job(*job, every_cell=False) for name, job in ESTIMATORS.items()}


def race(job: Job, cell: Cell, beside_product: bool) -> Iterator[Race]:
    with cell.settings(), warnings.catch_warnings(action="ignore"):
        ours, rivals = job.make(cell.data(), cell)
        if beside_product:
            A, B = (np.ones((size, cell.d)) for size in job.product(cell.n))
            # Fresh pages are slow, so the product gets them only where we need them too.
            out = None if job.make is distances else A @ B.T
            rivals = {"float64 product": lambda: np.matmul(A, B.T, out=out)}
        yield Race(ours, rivals, "", lambda *_: "", traced=False, seconds=0.1)


def rows() -> Iterator[Row]:
    for name, job in JOBS.items():
        for cell in cells(job.largest, job.every_cell):
            beside_product = bool(job.product and cell.d >= 200 and cell.n > 100)
            group = f"wide {name}{' beside a product' * beside_product}"
            yield Row(group, str(cell), partial(race, job, cell, beside_product))
