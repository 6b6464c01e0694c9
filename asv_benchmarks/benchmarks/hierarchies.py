"""Hierarchies."""

import peakcore as pc

from .datasets import image_patches, load
from .peaks import Timed

METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward", "medoid"]


class Trees(Timed):
    params, param_names = ([*METHODS, "diana"], [3, 56]), ("method", "columns")

    def setup(self, method, columns):
        self.X = image_patches(n_rows=5000)[:, :columns].copy()

    def build(self, method):
        return pc.diana(self.X) if method == "diana" else pc.linkage(self.X, method)

    def time_build_and_cut(self, method, columns):
        pc.cut(self.build(method), 10)

    def peakmem_build(self, method, columns):
        self.build(method)


class Connectivity(Timed):
    params = (["ward", "single"],)
    param_names = ("method",)

    def setup(self, method):
        from sklearn.feature_extraction.image import grid_to_graph

        self.X, self.graph = load("pixels"), grid_to_graph(427, 640)

    def time_pixels(self, method):
        pc.linkage(self.X, method, connectivity=self.graph)

    def peakmem_pixels(self, method):
        pc.linkage(self.X, method, connectivity=self.graph)
