"""Numbers clusters in order of their first row."""

import numpy as np


def by_first_row(const Py_ssize_t[:] labels):
    """For labels below some k, the k + 1 new numbers that order the clusters by their first row.

    The last is -1, so that indexing with it keeps noise. Unused labels get -1 too.
    """
    cdef Py_ssize_t i, count = 0, most = -1
    for i in range(labels.shape[0]):
        most = max(most, labels[i])
    found = np.full(most + 2, -1, np.intp)
    cdef Py_ssize_t[::1] numbers = found
    for i in range(labels.shape[0]):
        if labels[i] >= 0 and numbers[labels[i]] < 0:
            numbers[labels[i]] = count
            count += 1
    return found
