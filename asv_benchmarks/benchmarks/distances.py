"""Distances, nearest rows and silhouettes."""

import numpy as np

import peakcore as pc

from .datasets import image_patches, mixed_table
from .measuring import Timed


class Distances(Timed):
    params = (["euclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard", "gower"],)
    param_names = ("metric",)

    def setup(self, metric):
        self.X = mixed_table(8000) if metric == "gower" else image_patches(n_rows=8000) + 1

    def time_condensed(self, metric):
        pc.distances(self.X, metric=metric, condensed=True)

    def time_nearest(self, metric):
        pc.nearest(self.X, self.X[:1000], metric=metric)

    def time_neighbors(self, metric):
        pc.neighbors(self.X, 15, metric=metric)

    def time_silhouette(self, metric):
        pc.silhouette(self.X, np.arange(8000) % 10, metric=metric)


class Standardize(Timed):
    def setup(self):
        self.X = image_patches()

    def time_zscore(self):
        pc.standardize(self.X)

    def time_describe(self):
        pc.describe(self.X, np.arange(len(self.X)) % 10)
