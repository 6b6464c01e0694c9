"""Hierarchies against fastcluster, quitefastmst and R."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import squareform
from sklearn import cluster
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics import adjusted_rand_score, pairwise_distances

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import Absent, blobs, photo
from peakcore import estimators
from tools.scoreboard.cells import Cell, on_sets, some_rows
from tools.scoreboard.distances import gower_matrix
from tools.scoreboard.jobs import (
    MATRIX,
    SLOW,
    Job,
    few_cells,
    floats,
    limits,
    mixed,
    rows_of,
    text,
)
from tools.scoreboard.rows import Race, Row, Timed, agree, extra_megabytes, peer

SETS = on_sets(dict.fromkeys(("geonames", "letter", "fashion49"), 20_000))
WITHOUT_MATRIX = ("single", "ward", "centroid", "median")


def same_heights(ours: np.ndarray, theirs: np.ndarray) -> str:
    """Ties may be broken differently, which moves later heights: most among the whole numbers of
    one column."""
    ratio = ours.sum() / theirs.sum()
    return agree(abs(ratio - 1) < 0.03, f"summed heights x {ratio:.5f}")


def linkage(method: str):
    def make(X, cell: Cell) -> Race:
        package, rivals, is_small = peer("fastcluster"), {}, cell.n <= 100
        if cell.kind in ("sparse", "mixed"):
            measure = gower_matrix if cell.kind == "mixed" else pairwise_distances
            rivals["fastcluster"] = lambda: package.linkage(
                squareform(measure(X), checks=False), method
            )[:, 2]
        else:
            if method == "single" and cell.d != 1:
                rivals["quitefastmst"] = lambda: peer("quitefastmst").mst_euclid(floats(X))[0]
            if method in WITHOUT_MATRIX and (is_small or not rivals):
                rivals["linkage_vector"] = lambda: package.linkage_vector(X, method)[:, 2]
            if method not in WITHOUT_MATRIX or is_small or (method != "single" and cell.d > 20):
                rivals["fastcluster"] = lambda: package.linkage(X, method)[:, 2]
        return Race(lambda: pc.linkage(X, method)[:, 2], rivals, "", same_heights)

    return make


def agglomerative(X, cell: Cell) -> Race:
    ours, theirs = (
        module.AgglomerativeClustering(cell.k, compute_distances=True).fit
        for module in (estimators, cluster)
    )
    return Race(
        lambda: ours(X).distances_, lambda: theirs(X).distances_, "scikit-learn", same_heights
    )


def cut(X, cell: Cell) -> Race:
    Z = pc.linkage(X, "ward")
    return Race(
        partial(pc.cut, Z, cell.k),
        partial(fcluster, Z, cell.k, "maxclust"),
        "SciPy",
        lambda ours, theirs: agree(adjusted_rand_score(ours, theirs) > 0.9),
    )


def diana_in_r(X) -> Callable[[], Timed]:
    if not shutil.which("Rscript"):
        raise Absent("R is not installed")
    script = (
        "X <- as.matrix(read.table(commandArgs(TRUE)));"
        "f <- cluster::diana; t <- Sys.time(); h <- f(X)$height;"
        "cat(as.numeric(Sys.time() - t, units = 'secs'), h)"
    )

    def in_r() -> Timed:
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(path := f"{folder}/X.txt", X)
            seconds, *heights = subprocess.check_output(["Rscript", "-e", script, path]).split()
        return Timed(float(seconds), np.array(heights, float))

    return in_r


def diana(ours):
    return lambda X, cell: Race(lambda: ours(X)[:, 2], diana_in_r(X), "R", same_heights)


def tenfold(method: str, X: np.ndarray) -> Race:
    build = pc.diana if method == "diana" else partial(pc.linkage, method=method)
    return Race(
        lambda: build(X), lambda: build(X[: len(X) // 10]), "a tenth of the rows", lambda *_: ""
    )


def on_a_grid(height: int, width: int) -> tuple[np.ndarray, object]:
    """A photo, enlarged to that size, and the graph of its pixels."""
    image = peer("PIL.Image").fromarray(photo()).resize((width, height))
    return np.asarray(image, float).reshape(-1, 3), grid_to_graph(height, width)


def ward_on_pixels() -> Race:
    X, graph = on_a_grid(300, 400)
    X += np.random.default_rng(0).normal(0, 0.01, X.shape)  # So that no ties part the trees.
    return Race(
        lambda: pc.linkage(X, "ward", connectivity=graph)[:, 2],
        lambda: ward_tree(X, connectivity=graph, return_distance=True)[-1],
        "scikit-learn",
        lambda ours, theirs: agree(np.allclose(ours, theirs)),
    )


def ward_on_a_large_photo() -> Race:
    large, small = (
        partial(pc.linkage, X, "ward", connectivity=graph)
        for X, graph in (on_a_grid(1632, 2448), on_a_grid(516, 774))
    )
    return Race(large, small, "a tenth", lambda *_: f"{extra_megabytes(small):.0f} MB")


def single_limit(d: int) -> int:
    return limits(100_000, 10_000, 5000, 2000)(d) // (3 if d == 1 else 1)


JOBS = {
    "linkage single": Job(
        linkage("single"),
        single_limit,
        [*text(5000), *mixed(3000), *SETS, *(Cell(n, 2, "uniform") for n in (1000, 30_000, 10**6))],
    ),
    "linkage average": Job(linkage("average"), MATRIX, text(5000) + mixed(3000) + SETS),
    "linkage ward": Job(linkage("ward"), MATRIX, text(5000) + SETS),
    **{
        f"linkage {method}": few_cells(linkage(method), limits(5000, 5000, 2000, 0), SETS)
        for method in ("complete", "weighted", "centroid", "median")
    },
    "diana": Job(
        diana(pc.diana), limits(700, 700, 700, 300), on_sets({"geonames": 2000, "fashion49": 2000})
    ),
    "cut": Job(cut, limits(100_000, 0, 0, 0)),
    "AgglomerativeClustering": few_cells(agglomerative, SLOW),
    "DivisiveClustering": few_cells(
        diana(lambda X: estimators.DivisiveClustering(10).fit(X).linkage_matrix_), lambda d: 700
    ),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    yield Row("linkage connectivity", "Ward, 300 x 400 pixels", ward_on_pixels)
    yield Row("linkage connectivity growth", "Ward, 4 megapixels", ward_on_a_large_photo)
    for method in ("single", "ward"):
        yield Row(
            "hierarchy size",
            f"{method} 1,000,000 x 2",
            lambda m=method: tenfold(m, blobs(10**6, 2)),
        )
    for method, count in (("ward", 70_000), ("diana", 20_000)):
        race = partial(lambda m, n: tenfold(m, some_rows("fashion49", n)), method, count)
        yield Row("hierarchy size", f"{method} {count:,} x 49", race)
