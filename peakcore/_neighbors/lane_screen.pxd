from peakcore._metrics.codes cimport Centring


cdef class LaneScreen:
    cdef Centring centring
    cdef float[:, ::1] z
    cdef float[::1] norms

    # Label `count` packed rows, padded to a multiple of GRAIN, and list the close calls among them.
    # `room` holds a float32 for each of their values.
    cdef Py_ssize_t assign(self, const double* panels, Py_ssize_t count, float* room,
                           Py_ssize_t* labels, Py_ssize_t* doubtful) noexcept nogil
