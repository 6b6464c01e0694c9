"""Hierarchies."""

import peakcore as pc

from .datasets import blobs, image_patches, load
from .measuring import Timed, peak_memory

METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward", "medoid"]


class Trees(Timed):
    params, param_names = ([*METHODS, "diana"], [3, 56]), ("method", "columns")

    def setup(self, method, columns):
        self.X = image_patches(n_rows=5000)[:, :columns].copy()

    def build(self, method):
        return pc.diana(self.X) if method == "diana" else pc.linkage(self.X, method)

    def time_build_and_cut(self, method, columns):
        pc.cut(self.build(method), 10)

    @peak_memory
    def track_memory_build(self, method, columns):
        self.build(method)


class SingleLinkage(Timed):
    params, param_names = ([100, 1000, 100_000],), ("rows",)
    number = 0  # asv chooses, since the small ones take microseconds

    def setup(self, rows):
        self.X = blobs(rows, 2)

    def time_two_columns(self, rows):
        pc.linkage(self.X)


class Connectivity(Timed):
    params = (["ward", "single"],)
    param_names = ("method",)

    def setup(self, method):
        from sklearn.feature_extraction.image import grid_to_graph

        self.X, self.graph = load("pixels"), grid_to_graph(427, 640)

    def time_pixels(self, method):
        pc.linkage(self.X, method, connectivity=self.graph)

    @peak_memory
    def track_memory_pixels(self, method):
        pc.linkage(self.X, method, connectivity=self.graph)
