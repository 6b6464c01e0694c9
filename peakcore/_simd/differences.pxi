# Distances by direct differences, in float64: the ones that decide.

cdef inline void difference_tile(const double* rows, const vf64* panels, Py_ssize_t first,
                                 Py_ssize_t d, const double* scale, double* out,
                                 Py_ssize_t stride, int tall, int wide) noexcept nogil:
    cdef vf64 total[4][WIDE]
    cdef const vf64* columns[WIDE]
    cdef vf64 step
    cdef Py_ssize_t k
    cdef int r, v
    for v in range(wide):
        columns[v] = panel_vector(panels, first + v, d)
        for r in range(tall):
            total[r][v] = filled(0)
    for k in range(d):
        for r in range(tall):
            for v in range(wide):
                step = filled(rows[r * d + k]) - columns[v][k * PER_LINE]
                if scale != NULL:
                    step = step * scale[k]
                total[r][v] = total[r][v] + step * step
    for r in range(tall):
        for v in range(wide):
            store(out + r * stride + (first + v) * F64_LANES, total[r][v])


cdef inline void difference_strip(const double* rows, Py_ssize_t n_rows, const vf64* panels,
                                  Py_ssize_t first, Py_ssize_t d, const double* scale,
                                  double* out, Py_ssize_t stride, int wide) noexcept nogil:
    cdef Py_ssize_t i, whole = n_rows - n_rows % 4
    for i in range(0, whole, 4):
        difference_tile(rows + i * d, panels, first, d, scale, out + i * stride, stride, 4, wide)
    for i in range(whole, n_rows):
        difference_tile(rows + i * d, panels, first, d, scale, out + i * stride, stride, 1, wide)


cdef inline void differences(const double* rows, Py_ssize_t n_rows, const double* panels,
                             Py_ssize_t n_packed, Py_ssize_t d, const double* scale, double* out,
                             Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t v, n_vectors = n_packed // F64_LANES, whole = n_vectors - n_vectors % WIDE
    for v from 0 <= v < whole by WIDE:
        difference_strip(rows, n_rows, <const vf64*>panels, v, d, scale, out, stride, WIDE)
    for v in range(whole, n_vectors):
        difference_strip(rows, n_rows, <const vf64*>panels, v, d, scale, out, stride, 1)


cdef void squares(const double* rows, Py_ssize_t n_rows, const double* panels,
                  Py_ssize_t n_packed, Py_ssize_t d, const double* scale, double* out,
                  Py_ssize_t stride) noexcept nogil:
    if scale == NULL:
        differences(rows, n_rows, panels, n_packed, d, NULL, out, stride)
    else:
        differences(rows, n_rows, panels, n_packed, d, scale, out, stride)


cdef void keep_least(const double* values, Py_ssize_t count, double owner, double* least,
                     double* owners) noexcept nogil:
    cdef Py_ssize_t j
    cdef vf64 new, old
    for j from 0 <= j < count by F64_LANES:
        new, old = load(values + j), load(least + j)
        store(owners + j, if_less(new, old, filled(owner), load(owners + j)))
        store(least + j, vmin(new, old))  # A NaN leaves both as they were.
