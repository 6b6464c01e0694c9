"""Data whose number of clusters is plain to see, drawn anew for each seed."""

import numpy as np
import pandas as pd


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


def assert_counts(count_of, expected, draw):
    found = [count_of(draw(np.random.default_rng(seed))) for seed in range(20)]
    assert found.count(expected) >= 19, found
