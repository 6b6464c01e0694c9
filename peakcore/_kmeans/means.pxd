from peakcore._base.matrix cimport Buffer, MatrixView
from peakcore._base.team cimport Job, Team

cdef packed struct Move:
    int old
    unsigned short row  # within its block


# The rows' labels, which moves they made, and the means that follow.
cdef class Means(Job):
    cdef readonly object labels, means, sizes
    cdef object rows
    cdef MatrixView X
    cdef const double[::1] weights
    cdef bint fresh  # No row has a label yet.
    cdef Py_ssize_t k, block_size, n_blocks, n_parts, n_shares
    cdef Py_ssize_t[::1] label_of
    cdef double[:, ::1] mean_rows
    cdef double[:, :, ::1] sums
    cdef double[::1] weight_sums

    # For each block of rows: its moves since the last update, their number and their weight.
    cdef Buffer move_buffer
    cdef Move* moves
    cdef Py_ssize_t[::1] n_moves
    cdef double[::1] moved_weights

    # Log those of the listed rows of a block whose label is no longer the `old` one.
    cdef void log_moves(self, Py_ssize_t block, const int* rows, const int* old,
                        int count) noexcept nogil
    cdef double update(self, Team team) except -1
    cdef void apply_moves(self, Py_ssize_t block, int sign, Py_ssize_t part,
                          Py_ssize_t share) noexcept nogil
