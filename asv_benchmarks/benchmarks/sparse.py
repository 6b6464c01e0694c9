"""Sparse rows."""

import numpy as np

import peakcore as pc

from .datasets import documents
from .measuring import Timed, peak_memory

JOBS = {
    "kmeans": lambda X: pc.kmeans(X, 100, max_iter=20),
    "neighbors": lambda X: pc.neighbors(X, 16, metric="cosine"),
    "dbscan": lambda X: pc.dbscan(X, 0.6, metric="cosine"),
    "cluster": pc.cluster,
    "nearest": lambda X: pc.nearest(X, X[:20]),
    "silhouette": lambda X: pc.silhouette(X[:10_000], np.arange(10_000) % 10),
    "linkage": lambda X: pc.linkage(X[:5000], "average"),
}


class Documents(Timed):
    params = (list(JOBS),)
    param_names = ("job",)

    def setup(self, job):
        self.X = documents(50_000)

    def time_job(self, job):
        JOBS[job](self.X)

    @peak_memory
    def track_memory_job(self, job):
        JOBS[job](self.X)
