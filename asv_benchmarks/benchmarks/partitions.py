"""k-means."""

import peakcore as pc

from .datasets import load
from .peaks import Timed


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

    def peakmem_default(self, data, dtype, k):
        pc.kmeans(self.X, k)
