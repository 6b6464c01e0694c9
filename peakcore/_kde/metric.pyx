"""A kernel density estimate in a metric that no tree bounds, summed over all pairs."""

import numpy as np

from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._kde.sites cimport Sites, kernel_rate
from peakcore._metrics.space cimport BOUND, CLOSE, EXACT, STRIP, Precision, Probe, Space
from peakcore._simd.dispatch cimport GRAIN, MAX_LEAF, kernels

cdef enum:
    MOST_PARTS = 256


cdef class MetricKDE(Sites):
    """The space measures in squared radii. Site i is its point i."""
    cdef readonly object points, weights, order
    cdef readonly double total_weight
    cdef const double[::1] padded_weights

    def __init__(self, Space space, weights, Team team):
        self.points, self.weights, self.order = space.points, weights, np.arange(space.n)
        self.total_weight, self.padded_weights = weights.sum(), np.append(weights, np.zeros(GRAIN))
        Sites.__init__(self, space, self.order, team)

    def among(self, rows, weights, Team team):
        return MetricKDE(self.space.take(rows, team), weights, team)

    def pair_cost(self):
        return 0.3 + self.space.bound_cost

    def potentials(self, targets, Team team):
        """Their bits do not depend on the other targets."""
        return StripSums().run(self, targets, EXACT, team)

    def close_sums(self, targets, Team team):
        """Each within about 1e-10."""
        return StripSums().run(self, targets, CLOSE, team)

    def at(self, targets, Team team):
        """Upper bounds."""
        return StripSums().run(self, targets, BOUND, team) * (1 + 1e-11 * self.space.screens)


cdef class StripSums(Job):
    """A block is a run of targets against a part of the sites."""
    cdef MetricKDE kde
    cdef Space targets
    cdef Team team
    cdef Precision precision
    cdef double[:, ::1] sums
    cdef Py_ssize_t part_size

    cdef run(self, MetricKDE kde, targets, Precision precision, Team team):
        self.kde, self.team = kde, team
        self.precision, self.part_size = precision, round_up(ceil_div(kde.n, MOST_PARTS), MAX_LEAF)
        self.scratch_bytes, totals = kde.space.probe_bytes(MAX_LEAF), np.empty(len(targets))
        for first in range(0, len(targets), 16 * MAX_LEAF):
            self.targets = kde.space.on(targets[first:first + 16 * MAX_LEAF])
            self.sums = sums = np.zeros((self.targets.n, ceil_div(kde.n, self.part_size)))
            team.run(self, ceil_div(self.targets.n, MAX_LEAF) * self.sums.shape[1],
                     self.targets.n * kde.n * kde.pair_cost())
            totals[first:first + self.targets.n] = sums.sum(axis=1)
        return totals

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t part = index % self.sums.shape[1]
        cdef Py_ssize_t top = index // self.sums.shape[1] * MAX_LEAF
        cdef Py_ssize_t i, row, first, bottom = min(top + MAX_LEAF, self.targets.n)
        cdef Py_ssize_t stop = min((part + 1) * self.part_size, self.kde.n)
        cdef Probe probe
        for first from part * self.part_size <= first < stop by MAX_LEAF:
            probe = self.kde.space.probe(NULL, first, min(MAX_LEAF, stop - first), self.precision,
                                         scratch)
            for row from top <= row < bottom by STRIP:
                self.targets.strip(&probe, NULL, row, min(STRIP, bottom - row))
                for i in range(min(STRIP, bottom - row)):
                    self.sums[row + i, part] += kernels.gaussian(
                        probe.out + i * probe.width, &self.kde.padded_weights[first], probe.width,
                        kernel_rate())
            if self.team.stopped():
                return
