"""Sparse rows."""

import peakcore as pc

from .datasets import documents
from .peaks import Timed

JOBS = {
    "kmeans": lambda X: pc.kmeans(X, 100, max_iter=20),
    "neighbors": lambda X: pc.neighbors(X, 16, metric="cosine"),
    "dbscan": lambda X: pc.dbscan(X, 0.6, metric="cosine"),
    "cluster": pc.cluster,
}


class Documents(Timed):
    params = (list(JOBS),)
    param_names = ("job",)

    def setup(self, job):
        self.X = documents(50_000)

    def time_job(self, job):
        JOBS[job](self.X)

    def peakmem_job(self, job):
        JOBS[job](self.X)
