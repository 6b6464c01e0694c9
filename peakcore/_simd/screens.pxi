# Rows as a screen holds them. `_metrics/screening.pxd` has the definitions and the margin.

ctypedef fused stored:
    float
    double


cdef inline void store_as(stored* values, vf64 x) noexcept nogil:
    if stored is float:
        store_narrowed(values, x)
    else:
        store(values, x)


cdef inline void screen_rows_as(const Screen* screen, const real* data, const int* rows, int count,
                                stored* z, stored* norms) noexcept nogil:
    cdef Py_ssize_t j, d = screen.d, whole = d - d % F64_LANES, ahead = 1 + 128 // d
    cdef const double* origin = screen.origin
    cdef const double* scale = screen.scale
    cdef const real* row
    cdef const real* coming
    cdef vf64 x, total
    cdef double rest, norm, shrink = screen.shrink, floor = screen.floor, limit = screen.limit
    cdef int i
    for i in range(count):
        row, coming = data + rows[i] * d, data + rows[min(i + ahead, count - 1)] * d
        total, norm = filled(0), 0
        for j from 0 <= j < whole by F64_LANES:
            prefetch(coming + j)
            x = (load_real(row + j) - load(origin + j)) * load(scale + j)
            store_as(z + i * d + j, x)
            total = fma(x, x, total)
        for j in range(whole, d):
            rest = (row[j] - origin[j]) * scale[j]
            z[i * d + j] = rest
            norm += rest * rest
        if whole:
            norm += lane_sum(total)
        if not norm < limit * limit:
            norm = 0
            for j in range(d):
                rest = (row[j] - origin[j]) * scale[j]
                rest = max(rest, -limit) if rest < limit else limit  # A NaN lands at the limit.
                z[i * d + j] = rest
                norm += rest * rest
        norms[i] = norm * shrink - floor


cdef void screen_rows(const Screen* screen, const MatrixView* X, Py_ssize_t start, const int* rows,
                      int count, void* z, void* norms) noexcept nogil:
    cdef const float* narrow = <const float*>X.data + start * X.d
    cdef const double* wide = <const double*>X.data + start * X.d
    if X.single and screen.single:
        screen_rows_as(screen, narrow, rows, count, <float*>z, <float*>norms)
    elif screen.single:
        screen_rows_as(screen, wide, rows, count, <float*>z, <float*>norms)
    elif X.single:
        screen_rows_as(screen, narrow, rows, count, <double*>z, <double*>norms)
    else:
        screen_rows_as(screen, wide, rows, count, <double*>z, <double*>norms)


cdef inline double screen_panels_as(const Screen* screen, const double* panels, Py_ssize_t count,
                                    stored* out, stored* norms) noexcept nogil:
    cdef Py_ssize_t first, j, d = screen.d, line = 64 // sizeof(stored)
    cdef const vf64* source
    cdef stored* target
    cdef vf64 z, norm, longest = filled(0)
    cdef vf64 highest = filled(screen.limit), lowest = filled(-screen.limit)
    for first from 0 <= first < count by F64_LANES:
        source = panel_vector(<const vf64*>panels, first // F64_LANES, d)
        target, norm = out + first // line * line * d + first % line, filled(0)
        for j in range(d):
            z = (source[j * PER_LINE] - screen.origin[j]) * screen.scale[j]
            z = vmax(vmin(z, highest), lowest)
            store_as(target + j * line, z * -2)
            norm = fma(z, z, norm)
        store_as(norms + first, norm * screen.shrink - screen.floor)
        longest = vmax(longest, norm)
    longest = lane_min[vf64](longest * -1)
    return -lane(&longest, 0)


cdef double screen_panels(const Screen* screen, const double* panels, Py_ssize_t count, void* out,
                          void* norms) noexcept nogil:
    cdef Screen local = screen[0]
    if local.single:
        return screen_panels_as(&local, panels, count, <float*>out, <float*>norms)
    return screen_panels_as(&local, panels, count, <double*>out, <double*>norms)
