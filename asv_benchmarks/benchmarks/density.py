"""Methods that find clusters of any shape."""

import peakcore as pc

from .datasets import blobs
from .peaks import Timed


class Automatic(Timed):
    params, param_names = ([(100_000, 2), (20_000, 49)],), ("shape",)

    def setup(self, shape):
        self.X = blobs(*shape)

    def time_cluster(self, shape):
        pc.cluster(self.X)

    def peakmem_cluster(self, shape):
        pc.cluster(self.X)

    def time_subtractive(self, shape):
        pc.subtractive(self.X)
