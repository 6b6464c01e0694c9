"""Many columns and many centres."""

import numpy as np

import peakcore as pc

from .datasets import photo
from .measuring import Timed, peak_memory


def colour_patches(n_rows: int) -> np.ndarray:
    """8 x 16 pixels in three colours: real rows of 384 columns."""
    windows = np.lib.stride_tricks.sliding_window_view(photo(), (8, 16, 3))[:, :, 0]
    chosen = np.random.default_rng(0).permutation(windows[..., 0, 0, 0].size)[:n_rows]
    return windows[np.divmod(chosen, windows.shape[1])].reshape(n_rows, -1).astype(np.float32)


class Codebook(Timed):
    params = ([256, 2048], ["k-means++", "divide"])
    param_names = ("k", "init")

    def setup(self, k, init):
        self.X = colour_patches(50_000)

    def time_kmeans(self, k, init):
        pc.kmeans(self.X, k, init=init, max_iter=5)

    @peak_memory
    def track_memory_kmeans(self, k, init):
        pc.kmeans(self.X, k, init=init, max_iter=5)


class Neighbors(Timed):
    params = ([True, False],)
    param_names = ("exact",)

    def setup(self, exact):
        self.X = colour_patches(50_000)

    def time_neighbors(self, exact):
        pc.neighbors(self.X, 16, exact=exact)
