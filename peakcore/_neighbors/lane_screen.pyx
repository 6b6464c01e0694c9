"""The float32 screen for short rows and few centres. Each lane holds a row, so that no step works
across lanes."""

import numpy as np

from peakcore._base.matrix cimport MatrixView, round_up, view_of
from peakcore._metrics.codes cimport Centring
from peakcore._metrics.screening cimport (
    is_wild, screen_panels, screen_rows, slack_of, stretch_of, upper_square,
)
from peakcore._simd.dispatch cimport GRAIN, MAX_LEAF, LaneLeads, kernels


cdef class LaneScreen:
    def __init__(self, centers, scale):
        cdef MatrixView view = view_of(centers)
        cdef const int[::1] rows = np.arange(view.n, dtype=np.intc)
        self.centring = Centring(centers, scale)
        self.z, self.norms = np.empty(centers.shape, np.float32), np.empty(view.n, np.float32)
        screen_rows(&self.centring.screen, &view, 0, &rows[0], view.n, &self.z[0, 0],
                    &self.norms[0])

    cdef Py_ssize_t assign(self, const double* panels, Py_ssize_t count, float* room,
                           Py_ssize_t* labels, Py_ssize_t* doubtful) noexcept nogil:
        cdef LaneLeads leads
        cdef float[MAX_LEAF] norms
        cdef int[MAX_LEAF] is_close
        cdef Py_ssize_t i, d = self.z.shape[1], padded = round_up(count, GRAIN), n_close = 0
        cdef float square, upper, slack = slack_of(d), stretch = stretch_of(d)
        cdef int any_close = False
        screen_panels(&self.centring.screen, panels, padded, room, norms)
        kernels.two_least_in_lanes(&self.z[0, 0], &self.norms[0], self.z.shape[0], d, room, padded,
                                   &leads)
        for i in range(count):
            square, labels[i] = leads.first[i] + norms[i], <int>leads.owners[i]
            upper = upper_square(square, norms[i], slack, stretch)
            is_close[i] = (leads.second[i] + norms[i] <= upper) | is_wild(square, norms[i])
            any_close |= is_close[i]
        for i in range(count if any_close else 0):
            doubtful[n_close] = i
            n_close += is_close[i]
        return n_close
