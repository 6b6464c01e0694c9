"""Where each group lies in a sorted column."""

import numpy as np

from peakcore._base.rows cimport address


def rank_groups(order, differs, groups, Py_ssize_t k):
    """For each group, the cell that is its lower median (-1 if it has none), and how much more
    often a member is above an outsider than below one.

    `order` sorts the cells, and `differs` says which of those differ from the next.
    """
    cdef const Py_ssize_t* cells = <const Py_ssize_t*>address(order)
    cdef const char* ends = <const char*>address(differs)
    cdef const Py_ssize_t* group_of = <const Py_ssize_t*>address(groups)
    counts, contrasts = np.zeros((3, k), np.intp), np.zeros(k)
    cdef Py_ssize_t* medians = <Py_ssize_t*>address(counts)
    cdef Py_ssize_t* sizes = medians + k
    cdef Py_ssize_t* seen = sizes + k
    cdef double* sums = <double*>address(contrasts)
    cdef Py_ssize_t i, j, group, start = 0, n = len(order)
    with nogil:
        for i in range(n):
            sizes[group_of[i]] += 1
        for i in range(n):
            if i == n - 1 or ends[i]:
                for j in range(start, i + 1):
                    group = group_of[cells[j]]
                    sums[group] += start - (n - 1 - i)
                    seen[group] += 1
                    if seen[group] == (sizes[group] + 1) >> 1:
                        medians[group] = cells[j]
                start = i + 1
        for i in range(k):
            sums[i] /= max(<double>sizes[i] * (n - sizes[i]), 1.0)
            medians[i] -= not sizes[i]
    return counts[0], contrasts
