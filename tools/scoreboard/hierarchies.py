"""Hierarchies against fastcluster, quitefastmst and R."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import Absent, blobs, photo
from tools.scoreboard.distances import some_rows
from tools.scoreboard.rows import Race, Row, Timed, agree, extra_megabytes, peer

SETS = ("geonames", "letter", "fashion49")
WITHOUT_MATRIX = ("single", "ward", "centroid", "median")


def same_heights(ours: np.ndarray, theirs: np.ndarray) -> str:
    """Ties may be broken differently, which moves later heights a little."""
    ratio = ours.sum() / theirs.sum()
    return agree(abs(ratio - 1) < 0.02, f"summed heights x {ratio:.5f}")


def against_fastcluster(name: str, method: str) -> Race:
    X, package = some_rows(name, 20_000), peer("fastcluster")
    rivals = [package.linkage, *[package.linkage_vector] * (method in WITHOUT_MATRIX)]
    return Race(
        lambda: pc.linkage(X, method)[:, 2],
        {f"fastcluster.{rival.__name__}": partial(rival, X, method) for rival in rivals},
        "",
        lambda ours, theirs: same_heights(ours, theirs[:, 2]),
    )


def against_quitefastmst(name: str) -> Race:
    X, tree = some_rows(name, 20_000), peer("quitefastmst").mst_euclid
    return Race(lambda: pc.linkage(X)[:, 2], lambda: tree(X)[0], "quitefastmst", same_heights)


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


def against_r(name: str) -> Race:
    X = some_rows(name, 2000)
    return Race(lambda: pc.diana(X)[:, 2], diana_in_r(X), "R", same_heights)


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


def rows() -> Iterator[Row]:
    yield Row("linkage connectivity", "Ward, 300 x 400 pixels", ward_on_pixels)
    yield Row("linkage connectivity growth", "Ward, 4 megapixels", ward_on_a_large_photo)
    for method, name in product((*WITHOUT_MATRIX, "complete", "average", "weighted"), SETS):
        race = partial(against_fastcluster, name, method)
        yield Row(f"linkage {method}", name, race, (method, name) == ("ward", "letter"))
    for name in ("geonames", "fashion49"):
        yield Row("linkage beside quitefastmst", name, partial(against_quitefastmst, name), True)
        yield Row("diana", f"{name} 2,000", partial(against_r, name))
    for method in ("single", "ward"):
        yield Row(
            "hierarchy size",
            f"{method} 1,000,000 x 2",
            lambda m=method: tenfold(m, blobs(10**6, 2)),
        )
    for method, count in (("ward", 70_000), ("diana", 20_000)):
        race = partial(lambda m, n: tenfold(m, some_rows("fashion49", n)), method, count)
        yield Row("hierarchy size", f"{method} {count:,} x 49", race)
