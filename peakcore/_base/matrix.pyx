"""Matrices as the compiled code reads them."""

import numpy as np

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_GetBuffer


cdef MatrixView view_of(object array) except *:
    """A typed memoryview, but for either of two dtypes."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    try:
        if view.ndim != 2 or view.format[view.format[1] != 0] not in b"fd":
            raise TypeError("a matrix of float32 or float64 is needed")
        return MatrixView(view.buf, view.shape[0], view.shape[1], view.itemsize == 4)
    finally:
        PyBuffer_Release(&view)


cdef class Buffer:
    def __cinit__(self, Py_ssize_t n_bytes):
        cdef Py_buffer view
        self.array = np.empty(n_bytes + 64, np.uint8)
        PyObject_GetBuffer(self.array, &view, PyBUF_C_CONTIGUOUS)
        self.data = <char*>view.buf + -<size_t>view.buf % 64
        PyBuffer_Release(&view)
