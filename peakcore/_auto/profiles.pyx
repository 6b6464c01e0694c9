"""Valleys in the profile of a cluster along a line."""

import numpy as np

from libc.math cimport fabs, sqrt

cdef enum:
    BINS = 128
    TAIL = 16  # bins on each side of a smoothing kernel
    MOST_AXES = 3

# The bins span four standard deviations each way, and are smoothed by 0.15 and by 0.3 of one.
cdef double SPAN = 4
cdef const double[:, ::1] BELLS = np.exp(
    -0.5 * (np.arange(-TAIL, TAIL + 1) / (np.array([[0.15], [0.3]]) * BINS / (2 * SPAN))) ** 2)

cdef struct Valley:
    double depth, place


cdef Valley deepest(const double[::1] along, const double[::1] weights) noexcept nogil:
    """The depth, in standard errors, and place of the best valley among centred values."""
    cdef double[BINS + 2 * TAIL] mass, noise
    cdef double[BINS] heights, variances
    cdef Py_ssize_t[BINS] left
    cdef Py_ssize_t i, j, scale, right, top
    cdef double depth, position, spread = 0, total = 0
    cdef Valley best = Valley(0, 0)
    for i in range(along.shape[0]):
        spread, total = spread + weights[i] * fabs(along[i]), total + weights[i]
    if not spread > 0:
        return best
    cdef double per_unit = BINS / (2 * SPAN * 1.25 * spread / total)
    for i in range(BINS + 2 * TAIL):
        mass[i] = noise[i] = 0
    for i in range(along.shape[0]):
        position = along[i] * per_unit + BINS // 2
        if 0 <= position < BINS:
            mass[TAIL + <int>position] += weights[i]
            noise[TAIL + <int>position] += weights[i] * weights[i]
    for scale in range(2):
        for i in range(BINS):
            heights[i] = variances[i] = 0
        for j in range(2 * TAIL + 1):
            for i in range(BINS):
                heights[i] += BELLS[scale, j] * mass[i + j]
                variances[i] += BELLS[scale, j] * BELLS[scale, j] * noise[i + j]
        for i in range(BINS):
            left[i] = left[i - 1] if i and heights[left[i - 1]] > heights[i] else i
        right = BINS - 1
        for i in range(BINS - 1, -1, -1):
            right = i if heights[i] > heights[right] else right
            top = left[i] if heights[left[i]] < heights[right] else right
            depth = (heights[top] - heights[i]) / sqrt(variances[top] + variances[i] + 1e-300)
            if depth > best.depth:
                best = Valley(depth, (i + 0.5 - BINS // 2) / per_unit)
    return best


def best_cut(const double[:, ::1] coordinates, const double[::1] weights):
    """The depth of the best valley across centred rows, and which rows lie beyond it.

    `coordinates` has up to three principal axes. Each is tried, and again after turning it three
    times towards the line between the means of its two halves.
    """
    cdef Py_ssize_t i, j, axis, turn, n = coordinates.shape[0], d = coordinates.shape[1]
    cdef double[::1] along = np.empty(n)
    cdef unsigned char[::1] beyond = np.zeros(n, np.uint8)
    cdef double[MOST_AXES] line
    cdef double weight, total = np.sum(weights), middle, upper, upper_sum, depth = 0
    cdef Valley found
    with nogil:
        for axis in range(d):
            for j in range(d):
                line[j] = j == axis
            for turn in range(4 if d > 1 else 1):
                upper = upper_sum = 0
                for i in range(n):
                    along[i] = 0
                    for j in range(d):
                        along[i] += coordinates[i, j] * line[j]
                    weight = weights[i] * (along[i] > 0)
                    upper, upper_sum = upper + weight, upper_sum + weight * along[i]
                if turn == 0 or turn == 3:
                    found = deepest(along, weights)
                    for i in range(n if found.depth > depth else 0):
                        beyond[i] = along[i] > found.place
                    depth = max(depth, found.depth)
                if not 0 < upper < total:
                    break
                middle = (upper_sum / upper - upper_sum / (total - upper)) / 2
                for j in range(d):
                    weight = 0
                    for i in range(n):
                        weight += weights[i] * (along[i] > middle) * coordinates[i, j]
                    line[j] = weight / total
    return depth, np.asarray(beyond).view(bool)
