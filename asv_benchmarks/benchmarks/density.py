"""Methods that find clusters of any shape."""

import peakcore as pc

from .datasets import blobs, mixed_table
from .measuring import Timed, peak_memory


class Automatic(Timed):
    params, param_names = ([(100_000, 2), (20_000, 49)],), ("shape",)

    def setup(self, shape):
        self.X = blobs(*shape)

    def time_cluster(self, shape):
        pc.cluster(self.X)

    @peak_memory
    def track_memory_cluster(self, shape):
        pc.cluster(self.X)

    def time_subtractive(self, shape):
        pc.subtractive(self.X)


class AutomaticOnTables(Timed):
    def setup(self):
        self.table = mixed_table(20_000)
        self.fit = pc.cluster(self.table)

    def time_cluster(self):
        pc.cluster(self.table)

    def time_predict(self):
        self.fit.predict(self.table)


class Density(Timed):
    params, param_names = ([(500_000, 2, 0.05), (20_000, 20, 4.0)],), ("rows, columns, eps",)

    def setup(self, case):
        self.X = blobs(*case[:2])

    def time_dbscan(self, case):
        pc.dbscan(self.X, case[2])

    @peak_memory
    def track_memory_dbscan(self, case):
        pc.dbscan(self.X, 20 * case[2])

    def time_optics(self, case):
        pc.optics(self.X, max_eps=case[2]).cut(xi=0.05)

    def time_grid_clusters(self, case):
        pc.grid_clusters(self.X, case[2], 2)


class MixtureSearch(Timed):
    params, param_names = ([2_000, 100_000], ["numbers", "mixed"]), ("rows", "columns")

    def setup(self, rows, columns):
        self.X = mixed_table(rows) if columns == "mixed" else blobs(rows, 6)

    def time_search(self, rows, columns):
        pc.mixture(self.X)


class Mixtures(Timed):
    params = (["full", "tied", "tied_correlation", "diag", "spherical"], [2, 49])
    param_names = ("covariance", "columns")

    def setup(self, covariance, columns):
        self.X = blobs(50_000, columns)

    def time_ten_iterations(self, covariance, columns):
        pc.mixture(self.X, covariance=covariance, init=self.X[:10], max_iter=10, tol=0)
