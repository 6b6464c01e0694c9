"""The occupied cells of a grid, in a hash table."""

import numpy as np

from libc.math cimport floor
from libc.stdint cimport uint64_t

from peakcore._base cimport costs
from peakcore._base.lookup cimport mixed
from peakcore._base.matrix cimport MatrixView, ceil_div, prefetch, view_of, value
from peakcore._base.team cimport Job, Team

from peakcore._base.slices import computed, places_of

cdef enum:
    BATCH = 64
    STEP = 64 * BATCH


cdef class Cells(Job):
    """Numbers cells in the order in which they are added. Its job looks rows up."""
    cdef double[:, ::1] cells
    cdef Py_ssize_t[::1] slots
    cdef readonly Py_ssize_t count
    # The rows at hand, and their grid.
    cdef MatrixView X
    cdef const double[::1] origin, size
    cdef Py_ssize_t[::1] owners

    def __init__(self, Py_ssize_t d):
        self.cells, self.slots = np.empty((BATCH, d)), np.full(4 * BATCH, -1, np.intp)
        self.scratch_bytes = BATCH * d * sizeof(double)

    def coordinates(self):
        return np.asarray(self.cells[:self.count])

    cdef inline Py_ssize_t home(self, const double* cell) noexcept nogil:
        cdef uint64_t bits = 0
        cdef Py_ssize_t j
        for j in range(self.cells.shape[1]):
            bits = mixed(bits, cell[j])
        return bits & (self.slots.shape[0] - 1)

    cdef inline Py_ssize_t slot_of(self, const double* cell, Py_ssize_t slot) noexcept nogil:
        """The cell's slot, or the free one where it belongs, searching from its home."""
        cdef Py_ssize_t j
        while self.slots[slot] >= 0:
            for j in range(self.cells.shape[1]):
                if self.cells[self.slots[slot], j] != cell[j]:
                    break
            else:
                break
            slot = (slot + 1) & (self.slots.shape[0] - 1)
        return slot

    cdef void grow(self):
        cdef Py_ssize_t i
        self.cells = np.concatenate([self.cells, self.cells])
        self.slots = np.full(2 * self.slots.shape[0], -1, np.intp)
        for i in range(self.count):
            self.slots[self.slot_of(&self.cells[i, 0], self.home(&self.cells[i, 0]))] = i

    cdef inline void locate(self, const Py_ssize_t* rows, Py_ssize_t count, double* cells,
                            Py_ssize_t* homes) noexcept nogil:
        cdef Py_ssize_t i, j, d = self.X.d
        for i in range(count):
            for j in range(d):
                cells[i * d + j] = floor((value(&self.X, rows[i], j) - self.origin[j])
                                         / self.size[j])
            homes[i] = self.home(cells + i * d)
            prefetch(&self.slots[homes[i]])

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t[BATCH] rows, homes
        cdef Py_ssize_t start, i, count, stop = min((index + 1) * STEP, self.X.n)
        cdef double* cells = <double*>scratch
        for start from index * STEP <= start < stop by BATCH:
            count = min(BATCH, stop - start)
            for i in range(count):
                rows[i] = start + i
            self.locate(rows, count, cells, homes)
            for i in range(count):
                prefetch(&self.cells[max(self.slots[homes[i]], 0), 0])
            for i in range(count):
                self.owners[start + i] = self.slots[self.slot_of(cells + i * self.X.d, homes[i])]

    def find(self, X, origin, size, Team team, out=None):
        """The number of each row's cell, or -1."""
        self.X, self.origin, self.size = view_of(X), origin, size
        self.owners = out = np.empty(len(X), np.intp) if out is None else out
        team.run(self, ceil_div(len(X), STEP), costs.scattered_rows(len(X), 2 * self.X.d))
        return out

    def add(self, X, origin, size, Team team):
        """The number of each row's cell. Threads look up a run of rows among the cells so far, and
        only those that they miss are left to one."""
        owners, start, finds_most = np.empty(len(X), np.intp), 0, False
        while start < len(X):
            run = slice(start, start + max(start // 4, STEP))
            before, found, start = self.count, owners[run], run.stop
            if finds_most:
                self.find(X[run], origin, size, team, found)
                missed = places_of(computed(lambda part: found[part] < 0, len(found), bool, team),
                                   team)
            else:
                self.X, self.origin, self.size, self.owners = view_of(X[run]), origin, size, found
                missed = np.arange(len(found))
            self.insert(missed, team)
            finds_most = 2 * (len(missed) if finds_most else self.count - before) < len(found)
        return owners

    cdef insert(self, const Py_ssize_t[::1] rows, Team team):
        cdef double[:, ::1] batch = np.empty((BATCH, self.X.d))
        cdef Py_ssize_t[BATCH] homes
        cdef Py_ssize_t start, i, j, slot, count
        with nogil:
            for start from 0 <= start < rows.shape[0] by BATCH:
                if start % STEP == 0 and team.stopped():
                    break
                if self.count + BATCH > self.cells.shape[0]:
                    with gil:
                        self.grow()
                count = min(BATCH, rows.shape[0] - start)
                self.locate(&rows[start], count, &batch[0, 0], homes)
                for i in range(count):
                    slot = self.slot_of(&batch[i, 0], homes[i])
                    if self.slots[slot] < 0:
                        self.slots[slot] = self.count
                        for j in range(self.X.d):
                            self.cells[self.count, j] = batch[i, j]
                        self.count += 1
                    self.owners[rows[start + i]] = self.slots[slot]
        team.check()
