"""k-means and k-medoids."""

import numpy as np

import peakcore as pc

from .datasets import image_patches, load, mixed_table
from .measuring import Timed, peak_memory


class KMeans(Timed):
    params = (["pixels", "patches"], ["float32", "float64"], [8, 64, 512])
    param_names = ("data", "dtype", "k")

    def setup(self, data, dtype, k):
        self.X = load(data).astype(dtype)
        self.start = pc.kmeans(self.X[::20], k, max_iter=1)

    def time_default(self, data, dtype, k):
        pc.kmeans(self.X, k)

    def time_from_centers(self, data, dtype, k):
        pc.kmeans(self.X, k, init=self.start.centers)

    def time_from_peaks(self, data, dtype, k):
        pc.kmeans(self.X, k, init="peaks")

    def time_predict(self, data, dtype, k):
        self.start.predict(self.X)

    @peak_memory
    def track_memory_default(self, data, dtype, k):
        pc.kmeans(self.X, k)


class KMedoids(Timed):
    params = (["numbers", "mixed"], ["fasterpam", "pam", "clara"], [10, 100])
    param_names = ("data", "method", "k")

    def setup(self, data, method, k):
        n_rows = {"fasterpam": 10_000, "pam": 2000, "clara": 200_000}[method]
        self.X = mixed_table(n_rows) if data == "mixed" else image_patches(n_rows=n_rows)

    def time_fit(self, data, method, k):
        pc.kmedoids(self.X, k, method=method)

    @peak_memory
    def track_memory_fit(self, data, method, k):
        pc.kmedoids(self.X, k, method=method)


class Constrained(Timed):
    params, param_names = ([10, 100],), ("k",)

    def setup(self, k):
        self.X = image_patches(n_rows=10_000)
        self.pairs = np.arange(10_000).reshape(-1, 2)

    def time_equal_sizes(self, k):
        pc.constrained_kmeans(self.X, k, max_size=10_000 // k)

    def time_pairs(self, k):
        pc.constrained_kmeans(self.X, k, must_link=self.pairs[:500], cannot_link=self.pairs[500:])
