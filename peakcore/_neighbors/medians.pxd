from peakcore._base.matrix cimport MatrixView
from peakcore._base.team cimport Team

# Halving order[start:stop]: the `n_left` least in a column go first, equal ones in the order given.
cdef struct Cut:
    Py_ssize_t start, stop, n_left, column
    double median  # the greatest key that goes left

# The rows to halve, and room for a key and a row at each place.
cdef struct Workspace:
    MatrixView X
    Py_ssize_t* order
    double* keys
    double* spare

cdef enum:
    CHUNK = 8192

cdef void halve(const Workspace* work, Cut* cut) noexcept nogil
# The same for cuts of many chunks each, on threads.
cdef int halve_all(const Workspace* work, Cut* cuts, Py_ssize_t n_cuts, Team team) except -1
