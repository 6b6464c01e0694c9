# Ranks by counting, which has no branch to mispredict.

cdef enum:
    KEYS_AT_ONCE = 16
    COLUMNS_AT_ONCE = 32


cdef Py_ssize_t count_sides(const double* keys, Py_ssize_t count, double pivot,
                            Py_ssize_t* n_above) noexcept nogil:
    cdef Py_ssize_t i, below = 0, above = 0
    for i in range(count):
        below += keys[i] < pivot
        above += keys[i] > pivot
    n_above[0] = above
    return below


cdef double select_among_few(const double* keys, Py_ssize_t count, Py_ssize_t rank,
                             Py_ssize_t* n_less) noexcept nogil:
    """It is the greatest key that no more than `rank` are below."""
    cdef vf64[2 * PER_LINE] own, below
    cdef vf64 zero = filled(0), bar = filled(rank + 0.5), found = filled(INFINITY), n_found = zero
    cdef double[KEYS_AT_ONCE] some
    cdef Py_ssize_t first, j
    cdef int v
    for first from 0 <= first < count by KEYS_AT_ONCE:
        for j in range(KEYS_AT_ONCE):
            some[j] = keys[min(first + j, count - 1)]
        for v in range(2 * PER_LINE):
            own[v], below[v] = load(some + v * F64_LANES), zero
        for j in range(count):
            for v in range(2 * PER_LINE):
                below[v] = below[v] + if_less(filled(keys[j]), own[v], filled(1), zero)
        for v in range(2 * PER_LINE):
            found = vmin(found, if_less(below[v], bar, -own[v], found))
            n_found = vmin(n_found, if_less(below[v], bar, -below[v], zero))
    found, n_found = lane_min(found), lane_min(n_found)
    n_less[0] -= <Py_ssize_t>lane(&n_found, 0)
    return -lane(&found, 0)


cdef bint rank_columns(const int* columns, Py_ssize_t count, int* ranks) noexcept nogil:
    cdef vi32[2 * PER_LINE] own, below
    cdef Py_ssize_t first, j
    cdef int v, total = 0
    for first from 0 <= first < count by COLUMNS_AT_ONCE:
        for v in range(2 * PER_LINE):
            own[v], below[v] = (<const vi32*>(columns + first))[v], spread_int(0)
        for j in range(count):
            for v in range(2 * PER_LINE):
                below[v] = below[v] - is_less(spread_int(columns[j]), own[v])
        for v in range(2 * PER_LINE):
            (<vi32*>(ranks + first))[v] = below[v]
    for j in range(count):
        total += ranks[j]
    return 2 * total == count * (count - 1)
