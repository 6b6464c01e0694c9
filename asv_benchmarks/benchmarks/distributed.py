"""Dask's threads, on chunks in memory."""

from .datasets import blobs
from .measuring import Timed


class Dask(Timed):
    params, param_names = ([3, 16],), ("columns",)

    def setup(self, columns):
        import dask.array as da

        from peakcore import distributed

        self.methods, self.X = distributed, da.from_array(blobs(10**6, columns), (125_000, -1))

    def time_kmeans(self, columns):
        self.methods.kmeans(self.X, 20).labels.compute()

    def time_quick_mountain(self, columns):
        self.methods.quick_mountain(self.X, 0.3)

    def time_subtractive(self, columns):
        self.methods.subtractive(self.X[::20], 0.3)

    def time_potentials(self, columns):
        self.methods.potentials(self.X[::20], 0.3).compute()
