from peakcore._base.rows cimport Rows

cdef enum:
    MOST_ROWS = 1024

# What is known about a block of rows, in the screen's unit of length. `upper` bounds the distance
# to the row's centre, and lower[g * size] that to every other centre of group g.
cdef struct Block:
    Py_ssize_t start
    int size  # a multiple of GRAIN; places past the last row have upper = -inf
    Py_ssize_t* labels
    float* upper
    float* lower


cdef class Screen:
    cdef readonly Py_ssize_t n_groups, width, block_size, scratch_bytes
    cdef readonly double unit
    cdef Py_ssize_t k, d
    cdef float margin
    cdef const double* scale
    cdef object scale_array
    cdef const double[::1] origin, factors
    cdef const Py_ssize_t[::1] members, slots
    cdef float[::1] panels, offsets
    cdef double[::1] exact_panels

    # Store or replace one centre.
    cdef void place(self, Py_ssize_t center, const double* point) noexcept nogil
    # Find the nearest centre of each listed row, and renew its bounds. If `fresh`, nothing is known
    # of the rows yet.
    cdef void assign(self, const Rows* X, const Block* block, const int* rows, int count,
                     bint fresh, char* scratch) noexcept nogil
    cdef void settle(self, const Rows* X, const Block* block, int row,
                     double* scratch) noexcept nogil
