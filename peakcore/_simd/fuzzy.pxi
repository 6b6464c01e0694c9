# The memberships of fuzzy c-means.

cdef double fuzzify(double* squares, Py_ssize_t k, Py_ssize_t count, double m,
                    const double* weights) noexcept nogil:
    """With r = (least square / square)^(1 / (m - 1)), a membership is u = r / Σ r. Then
    u^m = u (least / square) (Σ r)^(1 - m), and Σ u^m square = least (Σ r)^(1 - m)."""
    cdef Py_ssize_t i, j
    cdef vf64 least, ratio, share, total, factor, objective = filled(0)
    cdef double* place
    for j from 0 <= j < count by F64_LANES:
        least, total = filled(INFINITY), filled(0)
        for i in range(k):
            least = vmin(least, load(squares + i * count + j))
        for i in range(k):
            place = squares + i * count + j
            ratio = if_equal(load(place), least, filled(1), least / load(place))
            share = ratio if m == 2 else power(ratio, 1 / (m - 1))
            store(place, share if weights == NULL else share * ratio)
            total = total + share
        factor = 1 / total
        if weights != NULL:
            share = (factor if m == 2 else power(factor, m - 1)) * load(weights + j)
            objective, factor = fma(least, share, objective), factor * share
        for i in range(k):
            store(squares + i * count + j, load(squares + i * count + j) * factor)
    return lane_sum(objective)
