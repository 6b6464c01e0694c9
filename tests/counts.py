"""Data whose number of clusters is plain to see, drawn anew for each seed."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_moons


def blobs(rng, size=100):
    return rng.normal(size=(3 * size, 2)) + 9 * np.eye(3, 2).repeat(size, axis=0)


def with_unrelated_text(rng, X):
    text = {name: rng.choice(list("abcd")[:n], len(X)) for n, name in enumerate("uvw", 2)}
    return pd.DataFrame(X, columns=["x", "y"]).assign(**text)


def grid(rng):
    return rng.normal(size=(3200, 2)) + 10 * np.indices((8, 8)).reshape(2, -1).T.repeat(50, axis=0)


def cigars(rng):
    X = rng.normal(size=(400, 2)) * [15, 1] + np.repeat([[0, 0], [0, 8]], 200, axis=0)
    return X @ [[0.8, 0.6], [-0.6, 0.8]]


def pile(rng, times=1):
    return np.append(np.zeros(150 * times), rng.normal(6, 1, 50 * times))[:, None]


def beside_a_plain_column(rng, column):
    return np.column_stack([column, rng.normal(size=len(column))])


COUNTS = {
    "many groups": (64, grid),
    "parallel and long": (2, cigars),
    "a pile": (2, pile),
    "a large pile": (2, lambda rng: pile(rng, 10)),
    "ratings": (1, lambda rng: beside_a_plain_column(rng, rng.normal(size=1000).round())),
    "unrelated text": (1, lambda rng: with_unrelated_text(rng, rng.normal(size=(600, 2)))),
    "blobs and text": (3, lambda rng: with_unrelated_text(rng, blobs(rng, 200))),
    "units": (3, lambda rng: pd.DataFrame(blobs(rng) * [1, 1000])),
    "one blob": (1, lambda rng: rng.normal(size=(1000, 2))),
    "one blob in 20": (1, lambda rng: rng.normal(size=(1000, 20))),
}


def rings(rng):
    angles = rng.uniform(0, 2 * np.pi, 1000)
    X = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    X[500:] = X[500:, [0, 2, 1]] + np.array([1, 0, 0])
    return X + rng.normal(0, 0.06, X.shape)


def curves(rng):
    x = rng.uniform(0, 4 * np.pi, 5000)
    return np.column_stack([x, np.sin(x) + np.repeat([0, 2], 2500)]) + rng.normal(0, 0.1, (5000, 2))


def balls(rng):
    X = rng.normal(size=(400, 3))
    X *= rng.random((400, 1)) ** (1 / 3) / np.linalg.norm(X, axis=1, keepdims=True)
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(8)
    return X + 2.05 * corners.repeat(100, axis=0)


def near_copies(rng):
    return (blobs(rng, 30) + 20 * np.eye(3, 2).repeat(30, 0)).repeat(10, 0) + rng.normal(
        0, 1e-9, (900, 2)
    )


def numbered(rng):
    return pd.DataFrame(rng.permutation(blobs(rng)) * [1, 1000]).assign(id=range(300))


COUNTS_OF_CLUSTER = COUNTS | {
    "counts": (1, lambda rng: beside_a_plain_column(rng, rng.poisson(3, 1000))),
    "numbered": (3, numbered),
    "near copies": (3, near_copies),
    "moons": (2, lambda rng: make_moons(1000, noise=0.06, random_state=rng.integers(2**31))[0]),
    "rings": (2, rings),
    "curves": (2, curves),
    "balls": (4, balls),
    "squares": (2, lambda rng: rng.random((800, 2)) + np.repeat([0, 1], 400)[:, None]),
    "one blob in 384": (1, lambda rng: rng.normal(size=(1000, 384))),
    "a tilted blob": (1, lambda rng: rng.normal(size=(1000, 12)) @ rng.normal(size=(12, 12))),
    **{f"uniform in {d}": (1, lambda rng, d=d: rng.random((1000, d))) for d in (2, 5, 20, 384)},
}


def assert_counts(count_of, expected, draw):
    found = [count_of(draw(np.random.default_rng(seed))) for seed in range(20)]
    assert found.count(expected) >= 19, found
