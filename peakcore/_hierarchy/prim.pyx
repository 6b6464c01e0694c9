"""Single linkage by Prim's method, which has no tree or matrix to build: for few, short rows."""

import numpy as np

from libc.math cimport INFINITY, NAN

from peakcore._base.matrix cimport round_up
from peakcore._base.team cimport Team
from peakcore._metrics.panels cimport Panels, pack_row
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport F64_LINE

from peakcore._base.order import sort_rows


def prim(Space space, Team team):
    """The pairs of rows that the tree joins and their distances, shortest first."""
    cdef Panels outside = Panels(space.reduced(), None, team)
    cdef Py_ssize_t i, count, place, newest = space.n - 1, width = round_up(space.n, F64_LINE)
    # For each place outside the tree: its row, its nearest inside and the distance to that.
    cdef Py_ssize_t[::1] rows = np.arange(space.n)
    cdef double[:, ::1] room = np.empty((3, width))
    cdef double* nearest = &room[0, 0]
    cdef double* least = &room[1, 0]
    cdef double* found = &room[2, 0]
    cdef Py_ssize_t[:, ::1] pairs = np.empty((space.n - 1, 2), np.intp)
    cdef double[::1] lengths = np.empty(space.n - 1)
    with nogil:
        for i in range(width):
            nearest[i], least[i] = newest, INFINITY if i < space.n - 1 else NAN
        for i in range(space.n - 1):
            count = space.n - 1 - i
            place = outside.approach(space.row(newest), count, newest, least, nearest, found)
            newest, lengths[i], count = rows[place], least[place], count - 1
            pairs[i, 0], pairs[i, 1] = <Py_ssize_t>nearest[place], newest
            rows[place], nearest[place], least[place] = rows[count], nearest[count], least[count]
            least[count] = NAN
            pack_row(outside.values, place, space.d, space.row(rows[place]))
    order = sort_rows(lengths.base[:, None], None, team)[0]
    return pairs.base.take(order, 0), space.to_distances(lengths.base.take(order))
