"""How many clusters, how sure, and limits by weight."""

import numpy as np

import peakcore as pc

from .datasets import blobs
from .measuring import Timed


class Counts(Timed):
    params = (["kmeans", "kmedoids", "fuzzy_cmeans"],)
    param_names = ("method",)

    def setup(self, method):
        self.X = blobs(20_000, 4)

    def time_choose_k(self, method):
        pc.choose_k(self.X, method=method)


class Towns(Timed):
    def setup(self):
        self.X = blobs(50_000, 2)
        self.people = np.random.default_rng(0).lognormal(size=len(self.X))

    def time_stability(self):
        pc.stability(self.X, lambda rows: pc.kmeans(rows, 10))

    def time_limits_by_weight(self):
        most = 1.02 * self.people.sum() / 20
        pc.constrained_kmeans(self.X, 20, max_weight=most, sample_weight=self.people)
