"""Where each group lies in a sorted column."""

import numpy as np

from peakcore._base.matrix cimport Buffer


def rank_groups(const Py_ssize_t[::1] order, differs, const Py_ssize_t[::1] groups, Py_ssize_t k):
    """For each group, the cell that is its lower median (-1 if it has none), and how much more
    often a member is above an outsider than below one.

    `order` sorts the cells, and `differs` says which of those differ from the next.
    """
    cdef const unsigned char[::1] ends_a_run = differs.view(np.uint8)
    found = np.full(k, -1, np.intp), np.zeros(k)
    cdef Py_ssize_t[::1] medians = found[0]
    cdef double[::1] contrasts = found[1]
    cdef Buffer counts = Buffer(2 * k * sizeof(Py_ssize_t))
    cdef Py_ssize_t* sizes = <Py_ssize_t*>counts.data
    cdef Py_ssize_t* seen = sizes + k
    cdef Py_ssize_t i, j, group, start = 0, n = order.shape[0]
    with nogil:
        for i in range(k):
            sizes[i] = seen[i] = 0
        for i in range(n):
            sizes[groups[i]] += 1
        for i in range(n):
            if i == n - 1 or ends_a_run[i]:
                for j in range(start, i + 1):
                    group = groups[order[j]]
                    contrasts[group] += start - (n - 1 - i)
                    seen[group] += 1
                    if seen[group] == (sizes[group] + 1) >> 1:
                        medians[group] = order[j]
                start = i + 1
        for i in range(k):
            contrasts[i] /= max(<double>sizes[i] * (n - sizes[i]), 1.0)
    return found
