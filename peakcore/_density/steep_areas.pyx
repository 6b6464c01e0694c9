"""The valleys of a reachability plot."""

import numpy as np

from libc.math cimport INFINITY


cdef Py_ssize_t area_end(const double[::1] ratios, Py_ssize_t start, double steep, int direction,
                         double patience) noexcept:
    """The last steep point of the area from `start`, which falls for direction 1 and else rises."""
    cdef Py_ssize_t i, end = start
    for i in range(start, ratios.shape[0]):
        if direction * ratios[i] >= direction * steep:
            end = i
        elif direction * ratios[i] < direction or i - end > patience:
            break
    return end


def valleys(const double[::1] plot, const Py_ssize_t[::1] before, double xi, double min_samples,
            double least_size, bint correct):
    """The ξ-clusters (Ankerst et al., 1999) as (first, last) steps, inner ones first.

    `plot` ends with an extra infinity, and `before` has the step of each step's predecessor, for
    the correction of Schubert and Gertz (2018).
    """
    with np.errstate(all="ignore"):
        quotients = np.divide(plot[:plot.shape[0] - 1], plot[1:])
    cdef const double[::1] ratios = quotients
    cdef Py_ssize_t step = 0, rise_end, fall_start, fall_end, first, last
    cdef double keep = 1 - xi, highest = 0, after
    cdef list falls = [], found = []
    while step < ratios.shape[0]:
        highest = max(highest, plot[step])
        if not (ratios[step] >= 1 / keep or ratios[step] <= keep):
            step += 1
            continue
        # A fall stays open while everything since has been well below its top.
        falls = [(start, end, max(between, highest)) for start, end, between in falls
                 if highest <= plot[<Py_ssize_t>start] * keep and highest < INFINITY]
        if ratios[step] >= 1 / keep:
            fall_end = area_end(ratios, step, 1 / keep, 1, min_samples)
            falls.append((step, fall_end, 0.0))
            step, highest = fall_end + 1, 0
            continue
        rise_end = area_end(ratios, step, keep, -1, min_samples)
        after = plot[rise_end + 1]
        for fall_start, fall_end, between in reversed(falls):
            first, last = fall_start, rise_end
            if plot[fall_start] * keep >= after:
                while first < fall_end and plot[first + 1] > after:
                    first += 1
            elif after * keep >= plot[fall_start]:
                while last > step and plot[last - 1] > plot[fall_start]:
                    last -= 1
            while correct and first < last and not (plot[first] > plot[last]
                                                    or first <= before[last] < last):
                last -= 1
            if not after * keep < between and last >= step and last - first + 1 >= least_size:
                found.append((first, last))
        step, highest = rise_end + 1, 0
    return np.array(found, np.intp).reshape(-1, 2)
