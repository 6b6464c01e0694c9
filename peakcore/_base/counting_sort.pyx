"""The order of rows by label."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.team cimport Job, Team

cdef enum:
    LEAST_PART = 1 << 14
    MOST_PARTS = 256


cdef class Placing(Job):
    """A block counts one part's labels and, once those counts are places, places its rows."""
    cdef const Py_ssize_t[::1] labels
    cdef Py_ssize_t[:, ::1] counts
    cdef Py_ssize_t[::1] order

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, n = self.labels.shape[0], n_parts = self.counts.shape[0]
        cdef Py_ssize_t* counts = &self.counts[part, 0]
        cdef const Py_ssize_t* labels = &self.labels[0]
        cdef Py_ssize_t* order = NULL if self.order is None else &self.order[0]
        for i in range(part * n // n_parts, (part + 1) * n // n_parts):
            if order != NULL:
                order[counts[labels[i]]] = i
            counts[labels[i]] += 1


def sorted_by(labels, Team team):
    """The rows by rising label, each label's as given, and where each label's begin and end. No
    label may be negative."""
    cdef Placing job = Placing()
    cdef Py_ssize_t label, part, n = len(labels), k = labels.max() + 1, start = 0
    cdef Py_ssize_t n_parts = max(1, min(n // max(LEAST_PART, 16 * k), MOST_PARTS))
    cdef Py_ssize_t[::1] edges = np.zeros(k + 1, np.intp)
    job.labels, job.order = np.ascontiguousarray(labels, np.intp), None
    job.counts = np.zeros((n_parts, k + 8), np.intp)  # No two parts share a cache line.
    team.run(job, n_parts, costs.copy_rows(n, 0))
    for label in range(k):
        for part in range(n_parts):
            job.counts[part, label], start = start, start + job.counts[part, label]
        edges[label + 1] = start
    job.order = np.empty(n, np.intp)
    team.run(job, n_parts, costs.copy_rows(n, 0))
    return job.order.base, edges.base
