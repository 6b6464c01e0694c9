# The cost of swapping medoids (FastPAM1), for many candidates at once.

cdef void swap_costs(const double* distances, const int* rows, int count, Py_ssize_t width,
                     const NearestMedoids* nearest, double* saved, double* lost) noexcept nogil:
    cdef NearestMedoids row
    cdef vf64 excess, zero = filled(0)
    cdef double* own
    cdef Py_ssize_t i, j
    for i in range(count):
        row = nearest[rows[i]]
        own = lost + row.medoid * width
        for j from 0 <= j < width by F64_LANES:
            excess = vmin(load(distances + i * width + j), filled(row.second)) - row.first
            excess = excess * row.weight
            store(saved + j, load(saved + j) - vmin(excess, zero))
            store(own + j, load(own + j) + vmax(excess, zero))
