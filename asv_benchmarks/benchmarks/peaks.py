"""The peak methods. Photo patches stand in for the paper's table unless PEAKCORE_KDD98 is set."""

import os

import numpy as np

import peakcore as pc

from .datasets import PAPER_COLUMNS, blobs, image_patches, paper_table
from .measuring import Timed, peak_memory

SOURCE = "KDD Cup 1998" if os.environ.get("PEAKCORE_KDD98") else "stand-in: photo patches"


def titled(method):
    method.pretty_name = f"Paper's experiment ({SOURCE}): {method.__name__}"
    return method


class Paper:
    """The paper's experiment: 95,413 rows, fewer and fewer columns, radius 1, ten runs each."""

    params, param_names = (PAPER_COLUMNS,), ("columns",)
    number, rounds, repeat, warmup_time = 1, 1, 10, 0

    def setup(self, columns):
        self.X = np.ascontiguousarray(paper_table()[:, :columns])
        pc.ptree(self.X, 7)

    @titled
    def time_ptree(self, columns):
        pc.ptree(self.X, 7)

    @titled
    def time_quick_mountain_as_printed(self, columns):
        pc.quick_mountain(self.X, 1.0, refine=False)

    @titled
    def time_quick_mountain(self, columns):
        pc.quick_mountain(self.X, 1.0)

    @titled
    def time_subtractive(self, columns):
        pc.subtractive(self.X, 1.0)

    time_subtractive.repeat = 3

    @titled
    @peak_memory
    def track_memory_ptree(self, columns):
        pc.ptree(self.X, 7)

    @titled
    @peak_memory
    def track_memory_quick_mountain_as_printed(self, columns):
        pc.quick_mountain(self.X, 1.0, refine=False)

    @titled
    @peak_memory
    def track_memory_subtractive(self, columns):
        pc.subtractive(self.X, 1.0)

    @titled
    def track_candidates(self, columns):
        return len(pc.quick_mountain(self.X, 1.0, refine=False).candidates)

    track_candidates.unit = "rows"


class PatchRows(Timed):
    params, param_names = ([2_500, 25_000, 250_000],), ("rows",)

    def setup(self, rows):
        self.X = image_patches(n_rows=rows)

    def time_subtractive(self, rows):
        pc.subtractive(self.X, 0.5)

    def time_quick_mountain(self, rows):
        pc.quick_mountain(self.X, 0.5)

    def time_quick_mountain_as_printed(self, rows):
        pc.quick_mountain(self.X, 1.0, refine=False)


class FewColumns(Timed):
    params, param_names = ([10_000, 100_000, 1_000_000], [1, 2, 3, 4]), ("rows", "columns")

    def setup(self, rows, columns):
        self.X = blobs(rows, columns)

    def time_subtractive(self, rows, columns):
        pc.subtractive(self.X, 0.3)

    def time_potentials(self, rows, columns):
        pc.potentials(self.X, 0.3, rtol=1e-6)

    time_potentials.repeat = 1  # A million rows in 4 columns take half a minute.

    def time_mountain(self, rows, columns):
        pc.mountain(self.X, 0.3, grid=16)


class Depth(Timed):
    params, param_names = ([3, 5, 7, 9, 11, 13],), ("depth",)

    def setup(self, depth):
        self.X = paper_table()

    def time_ptree(self, depth):
        pc.ptree(self.X, depth)

    def time_quick_mountain(self, depth):
        pc.quick_mountain(self.X, 1.0, depth=depth)

    def time_quick_mountain_as_printed(self, depth):
        pc.quick_mountain(self.X, 1.0, depth=depth, refine=False)
