from peakcore._base.matrix cimport MatrixView
from peakcore._metrics.codes cimport Centring
from peakcore._simd.dispatch cimport Codes, Least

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

# The centre of least screened square so far for one row, and a bound on the distance to the others.
cdef struct Lead:
    float square, others
    int slot, group

# The rows of a block that are being assigned. Its i-th is row rows[i] of the block.
cdef struct Assignment:
    const RowBounds* bounds
    const int* rows
    int count
    float* z
    Codes codes
    float norms[MOST_ROWS]
    float errors[MOST_ROWS]
    int groups[MOST_ROWS]  # that each starts in
    int listed[MOST_ROWS]
    Least found[MOST_ROWS + 8]
    Lead leads[MOST_ROWS]


cdef class CenterScreen:
    cdef readonly Py_ssize_t n_groups, width, block_size, scratch_bytes
    cdef readonly double unit
    cdef Py_ssize_t k, d, spare_bytes
    cdef Centring centring
    # An upper bound's square is (screened square + slack * norm) * stretch. Integer codes also move
    # each bound by the row's error and the largest of its group.
    cdef float slack, stretch
    cdef float[::1] group_errors
    cdef const Py_ssize_t[::1] members, slots

    # Find the nearest centre of each listed row, and renew its bounds. If `fresh`, nothing is known
    # of the rows yet.
    cdef void assign(self, const MatrixView* X, const RowBounds* bounds, const int* rows, int count,
                     bint fresh, char* scratch) noexcept nogil
    cdef void search_own_groups(self, Assignment* batch, bint fresh, int* ends) noexcept nogil
    cdef void search_other_groups(self, Assignment* batch, bint fresh) noexcept nogil

    # Each precision defines the rest.
    # Note that one centre has moved, in the caller's array. `refresh` must follow the last.
    cdef void place(self, Py_ssize_t center, const double* point) noexcept nogil
    cdef void refresh(self) noexcept nogil
    cdef void screen(self, const MatrixView* X, Assignment* batch, char* scratch) noexcept nogil
    # In one group, for `count` of the listed rows.
    cdef void two_least(self, Assignment* batch, int group, int first, int count) noexcept nogil
    # Decide in float64 among the groups that may hold the centre of the batch's i-th row.
    cdef void settle(self, const MatrixView* X, Assignment* batch, int i,
                     double* scratch) noexcept nogil


cdef inline float rounded_down(double length) noexcept nogil:
    return min(length * (1 - 1e-6), 1e37)
