# A mixture's density, in the form that a pass evaluates.
cdef class Density:
    cdef readonly tuple arrays
    # The Gaussians, all components with the noise if there is any, and the columns of numbers.
    cdef readonly Py_ssize_t k, n_components, d
    cdef bint has_matrices
    cdef const double[:, ::1] means
    # (k, d, d) lower triangles or (k, 1, d) diagonals, which make a component's variances 1.
    cdef const double[:, :, ::1] whiteners
    # The log of each component's weight times its height.
    cdef const double[::1] offsets
    # A row for each level and a last one of zeros, for gaps; a column for each component.
    cdef const double[:, ::1] log_probabilities
    # Of the box that the noise fills.
    cdef const double[::1] log_widths
    # For gaps: the precision matrices, or the log of each variance.
    cdef const double[:, :, ::1] gap_terms

    # If all components share a matrix, the rows are whitened once, about the tallest one's mean.
    cdef bint is_tied
    cdef Py_ssize_t tallest
    cdef double[:, ::1] whitened_means

    cdef whiten_means(self)
    cdef prepare_for_gaps(self)
    cdef double impute(self, Py_ssize_t component, double* row, const int* gaps, Py_ssize_t n_gaps,
                       double* covariance, double* scratch) noexcept nogil
