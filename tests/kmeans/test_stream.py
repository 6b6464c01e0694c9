import pickle

import numpy as np
import pytest
from samples import documents, patches, three_blobs
from sklearn import cluster

import peakcore as pc
from peakcore.estimators import MiniBatchKMeans, kmeans_plusplus


def streamed(X, k, size=256, **options):
    model = MiniBatchKMeans(k, random_state=0, **options)
    for start in range(0, X.shape[0], size):
        model.partial_fit(X[start : start + size])
    return model


@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_stream_comes_close_to_a_full_fit(is_sorted):
    X = np.random.default_rng(0).permutation(patches())
    model = streamed(X[X[:, 0].argsort()] if is_sorted else X, 12)
    assert -model.score(X) < 1.03 * pc.kmeans(X, 12).inertia


def test_memory_is_bounded():
    X = np.random.default_rng(0).normal(size=(400_000, 2))
    assert len(pickle.dumps(streamed(X, 4, 1000))) < 0.1 * X.nbytes


def test_labels_and_inertia_are_those_of_the_last_batch():
    X = three_blobs(600)[0]
    model = streamed(X, 3, 100)
    assert cluster.MiniBatchKMeans().get_params().keys() <= model.get_params().keys()
    for each in (pickle.loads(pickle.dumps(model)), model):
        assert each.labels_.tolist() == model.predict(X[500:]).tolist()
        assert (each.inertia_, each.n_steps_) == (-model.score(X[500:]), 6)
    assert not hasattr(streamed(X, 3, compute_labels=False), "labels_")


def test_without_reassignment_centres_are_running_means():
    X, labels = three_blobs(600)
    model = streamed(X, 3, 90, init=X[:3], reassignment_ratio=0)
    np.testing.assert_allclose(
        model.cluster_centers_, [X[labels == i].mean(axis=0) for i in range(3)]
    )


def test_a_stream_of_sparse_rows():
    X = documents(3000)[0]
    assert -streamed(X, 6, 500).score(X) < 1.03 * pc.kmeans(X, 6).inertia


def test_kmeans_plusplus_gives_rows_of_positive_weight():
    X, labels = three_blobs()
    centers, rows = kmeans_plusplus(X, 2, sample_weight=labels > 0, random_state=0)
    assert (centers.tolist(), sorted(labels[rows])) == (X[rows].tolist(), [1, 2])
