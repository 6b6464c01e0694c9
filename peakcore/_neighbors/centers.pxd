from peakcore._base.matrix cimport Buffer, MatrixView
from peakcore._simd.dispatch cimport Least, Screen

cdef enum:
    MOST_ROWS = 1024

# What is known about a block of rows, in the screen's unit of length. `upper` bounds the distance
# to the row's centre, and lower[g * size] that to every other centre of group g.
cdef struct RowBounds:
    Py_ssize_t start
    int size  # a multiple of GRAIN; places past the last row have upper = -inf
    Py_ssize_t* labels
    float* upper
    float* lower

# The two least lower bounds so far for one row, and where the first is.
cdef struct Lead:
    float first, second
    int slot, group

# The rows of a block that are being assigned. Its i-th is row rows[i] of the block.
cdef struct Assignment:
    const RowBounds* bounds
    const int* rows
    int count
    float* z
    float norms[MOST_ROWS]
    int groups[MOST_ROWS]  # that each starts in
    int listed[MOST_ROWS]
    Least found[MOST_ROWS + 8]
    Lead leads[MOST_ROWS]


cdef class CenterScreen:
    cdef readonly Py_ssize_t n_groups, width, block_size, scratch_bytes
    cdef readonly double unit
    cdef Py_ssize_t k, d
    cdef Screen screen
    cdef float slack, stretch
    cdef const double[::1] origin, factors, scale
    cdef const Py_ssize_t[::1] members, slots
    cdef Buffer buffer
    cdef double* panels
    cdef float* screened
    cdef float* norms

    # Store or replace one centre. Once all that moved are placed, `refresh` must follow.
    cdef void place(self, Py_ssize_t center, const double* point) noexcept nogil
    cdef void refresh(self) noexcept nogil
    # Find the nearest centre of each listed row, and renew its bounds. If `fresh`, nothing is known
    # of the rows yet.
    cdef void assign(self, const MatrixView* X, const RowBounds* bounds, const int* rows, int count,
                     bint fresh, char* scratch) noexcept nogil

    cdef void search_own_groups(self, Assignment* batch, bint fresh, int* ends) noexcept nogil
    cdef void search_other_groups(self, Assignment* batch, bint fresh) noexcept nogil
    cdef void two_least(self, Assignment* batch, int group, int first, int count) noexcept nogil
    cdef void settle(self, const MatrixView* X, const RowBounds* bounds, int row,
                     double* scratch) noexcept nogil
