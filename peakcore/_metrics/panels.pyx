"""Packs rows in the layout that the kernels read."""

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport GRAIN, MAX_LEAF


cdef class Packing(Job):
    cdef Panels panels
    cdef const Py_ssize_t[::1] rows

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * MAX_LEAF, count = min(self.panels.n - start, MAX_LEAF)
        cdef const Py_ssize_t* rows = NULL
        if self.rows is not None:
            rows = &self.rows[0]
        self.panels.space.pack(rows, start, count,
                               round_up(count, GRAIN), self.panels.starting_at(start))


cdef class Panels:
    """The listed rows, or all for None, in float64 and padded to a multiple of GRAIN."""

    def __init__(self, Space space, rows, Team team):
        cdef Packing job = Packing()
        self.space, self.n, self.d = space, space.n if rows is None else len(rows), space.d
        self.buffer = Buffer(round_up(self.n, GRAIN) * self.d * sizeof(double))
        self.values = <double*>self.buffer.data
        job.panels, job.rows = self, rows
        team.run(job, ceil_div(self.n, MAX_LEAF), costs.copy_rows(self.n, self.d))
