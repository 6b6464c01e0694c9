"""One step of mean shift, for many points."""

import numpy as np

from libc.math cimport sqrt

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team

cdef double LONGEST_LEAP = 0.02  # in radii
cdef enum:
    STEP = 1024


cdef class Stepping(Job):
    cdef double[:, ::1] points, previous
    cdef const double[:, ::1] sums
    cdef const double[::1] scale
    cdef unsigned char[::1] goes_on
    cdef double arrived

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(index * STEP, min((index + 1) * STEP, self.points.shape[0])):
            self.goes_on[i] = self.step(&self.points[i, 0], &self.previous[i, 0], &self.sums[i, 0])

    cdef inline bint step(self, double* point, double* previous,
                          const double* sums) noexcept nogil:
        cdef double step, length = 0, before = 0, along = 0, leap = 1
        cdef double potential = max(sums[0], 5e-324)
        cdef Py_ssize_t j, d = self.points.shape[1]
        for j in range(d):
            step = ((point[j] + sums[1 + j] / potential) - point[j]) * self.scale[j]
            length += step * step
            before += previous[j] * previous[j]
            along += step * previous[j]
            previous[j] = step
        length, before = sqrt(length), sqrt(before)
        # On a gentle slope the steps line up and shrink by a steady ratio: take their sum at once.
        if along > 0.999 * length * before > 0:
            leap = max(min(1 / max(1 - length / before, 1e-6), LONGEST_LEAP / length), 1.0)
        for j in range(d):
            point[j] += sums[1 + j] / potential * leap
            previous[j] *= leap == 1
        # A true step never turns back (Comaniciu and Meer, 2002), so one that does is only error.
        return length > self.arrived and along >= 0


def step_uphill(points, previous, sums, scale, double arrived, Team team):
    """Move the points, and keep their steps in `previous`. Return which have yet to arrive."""
    cdef Stepping job = Stepping()
    goes_on = np.empty(len(points), np.uint8)
    job.points, job.previous, job.sums, job.scale = points, previous, sums, scale
    job.goes_on, job.arrived = goes_on, arrived
    team.run(job, ceil_div(len(points), STEP), 3 * costs.copy_rows(len(points), len(scale)))
    return goes_on.view(bool)
