"""The methods that read the same density as the peaks, and streams."""

import numpy as np

import peakcore as pc
from peakcore import estimators

from .datasets import blobs, photo
from .measuring import Timed


class Blobs(Timed):
    params = ([2, 10],)
    param_names = ("columns",)

    def setup(self, columns):
        self.X = blobs(100_000, columns)

    def time_fuzzy_cmeans(self, columns):
        pc.fuzzy_cmeans(self.X, 20, m=1.5, max_iter=50)

    def time_hdbscan(self, columns):
        pc.hdbscan(self.X, 15)

    def time_stream(self, columns):
        model = estimators.MiniBatchKMeans(20, random_state=0)
        for batch in np.array_split(self.X, 100):
            model.partial_fit(batch)


class Pixels(Timed):
    def setup(self):
        self.X = photo().reshape(-1, 3)

    def time_mean_shift(self):
        pc.mean_shift(self.X, 0.2)

    def time_flat_mean_shift(self):
        estimators.MeanShift(bandwidth=30, bin_seeding=True).fit(self.X)


class Places(Timed):
    def setup(self):
        self.X = blobs(200_000, 2) * [4, 9]

    def time_subtractive(self):
        pc.subtractive(self.X, sigma=300, metric=pc.Haversine())
