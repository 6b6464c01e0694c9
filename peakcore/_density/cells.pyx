"""The occupied cells of a grid, in a hash table."""

import numpy as np

from libc.math cimport floor
from libc.stdint cimport uint64_t

from peakcore._base.lookup cimport mixed
from peakcore._base.matrix cimport MatrixView, prefetch, view_of, value
from peakcore._base.team cimport Team

cdef enum:
    BATCH = 64


cdef class Cells:
    """Numbers cells in the order in which they are added."""
    cdef double[:, ::1] cells
    cdef Py_ssize_t[::1] slots
    cdef readonly Py_ssize_t count

    def __init__(self, Py_ssize_t d):
        self.cells, self.slots = np.empty((BATCH, d)), np.full(4 * BATCH, -1, np.intp)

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

    def add(self, X, const double[::1] origin, const double[::1] size, Team team):
        """The number of each row's cell."""
        cdef MatrixView rows = view_of(X)
        cdef Py_ssize_t[::1] owners = np.empty(rows.n, np.intp)
        cdef double[:, ::1] batch = np.empty((BATCH, rows.d))
        cdef Py_ssize_t[BATCH] homes
        cdef Py_ssize_t start, i, j, slot
        with nogil:
            for start from 0 <= start < rows.n by BATCH:
                if team.stopped():
                    break
                if self.count + BATCH > self.cells.shape[0]:
                    with gil:
                        self.grow()
                for i in range(min(BATCH, rows.n - start)):
                    for j in range(rows.d):
                        batch[i, j] = floor((value(&rows, start + i, j) - origin[j]) / size[j])
                    homes[i] = self.home(&batch[i, 0])
                    prefetch(&self.slots[homes[i]])
                for i in range(min(BATCH, rows.n - start)):
                    slot = self.slot_of(&batch[i, 0], homes[i])
                    if self.slots[slot] < 0:
                        self.slots[slot] = self.count
                        self.cells[self.count, :] = batch[i, :]
                        self.count += 1
                    owners[start + i] = self.slots[slot]
        team.check()
        return np.asarray(owners)
