"""Sparse rows: the TF-IDF of WordNet's glosses, and of three labelled sets of short texts."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import data_file, glosses_tfidf
from tools.scoreboard.rows import N_THREADS, Race, Row, agree, peer

N_SEARCHED = 30_000


def kmeans(k: int, seed: int) -> Race:
    X, model = glosses_tfidf(), peer("sklearn.cluster").KMeans(k, random_state=seed)
    return Race(
        partial(pc.kmeans, X, k, random_state=seed),
        partial(model.fit, X),
        "scikit-learn",
        lambda ours, theirs: f"inertia x {ours.inertia / theirs.inertia_:.4f}",
    )


def neighbours() -> Race:
    X = glosses_tfidf()[:N_SEARCHED]
    model = peer("sklearn.neighbors").NearestNeighbors(metric="cosine", n_jobs=N_THREADS)
    return Race(
        partial(pc.neighbors, X, 16, metric="cosine"),
        lambda: model.fit(X).kneighbors(n_neighbors=16),
        "scikit-learn",
        lambda ours, theirs: agree(np.allclose(ours[1], theirs[0], atol=1e-12)),
    )


def dbscan(eps: float) -> Race:
    X = glosses_tfidf()[:N_SEARCHED]
    model = peer("sklearn.cluster").DBSCAN(eps, metric="cosine", n_jobs=N_THREADS)
    return Race(
        partial(pc.dbscan, X, eps, metric="cosine"),
        partial(model.fit, X),
        "scikit-learn",
        lambda ours, theirs: agree(np.array_equal(ours.labels < 0, theirs.labels_ < 0)),
    )


def automatic(name: str) -> Race:
    X = peer("scipy.sparse").load_npz(data_file(f"sparse/{name}.npz"))
    truth, graphs = np.load(data_file(f"real/{name}.npz")), peer("sklearn.neighbors")
    truth = next(truth[key] for key in truth if key != "X")
    score = partial(peer("sklearn.metrics").adjusted_rand_score, truth)

    def leiden() -> list[int]:
        edges = graphs.kneighbors_graph(X, 15, metric="cosine", n_jobs=N_THREADS).nonzero()
        graph = peer("igraph").Graph(X.shape[0], np.column_stack(edges)).simplify()
        return graph.community_leiden("modularity").membership

    return Race(
        partial(pc.cluster, X),
        leiden,
        "Leiden",
        lambda ours, theirs: f"ARI {score(theirs):.3f}; ours {score(ours.labels):.3f}",
    )


def rows() -> Iterator[Row]:
    for seed in range(5):
        yield Row("sparse kmeans, k=20", f"seed {seed}", partial(kmeans, 20, seed))
    yield Row("sparse kmeans, k=500", "seed 0", partial(kmeans, 500, 0))
    yield Row("sparse neighbors", "cosine", neighbours)
    for eps in (0.3, 0.6):
        yield Row("sparse dbscan", f"eps={eps}", partial(dbscan, eps))
    for name in ("tweets", "banking77", "clinc150"):
        yield Row("sparse cluster", name, partial(automatic, name))
