# Distances from a stored matrix. Negative rounding errors come out as 0.

cdef inline void look_up(const real* matrix, const Measure* m, const double* rows,
                         Py_ssize_t n_rows, const double* columns, Py_ssize_t count, double* out,
                         Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t i, j, a, b, n = m.matrix.n, run = 0, first = <Py_ssize_t>columns[0]
    cdef const real* line
    if m.combine == CONDENSED:
        for i in range(n_rows):
            for j in range(count):
                a = min(<Py_ssize_t>rows[i], <Py_ssize_t>columns[j])
                b = max(<Py_ssize_t>rows[i], <Py_ssize_t>columns[j])
                out[i * stride + j] = 0 if a == b else max(
                    matrix[(a * (2 * n - a - 3) >> 1) + b - 1], 0)
        return
    while run + F64_LANES <= count and not_above(
            vabs(load(columns + run) - load(COUNTING) - <double>(first + run)), filled(0)
    ) == (1 << F64_LANES) - 1:
        run += F64_LANES
    for i in range(n_rows):
        line = matrix + <Py_ssize_t>rows[i] * n + first
        a = <Py_ssize_t>(rows[min(i + 4, n_rows - 1)] - rows[i]) * n
        for j from 0 <= j < run by F64_LANES:
            prefetch(line + a + j)
            store(out + i * stride + j, vmax(load_real(line + j), filled(0)))
    # Scattered columns are read as rows, by symmetry, unless that would cost more cache lines.
    a, b = 1 if n_rows > 1 else n, n if n_rows > 1 else 1
    for j in range(run, count):
        line = matrix + <Py_ssize_t>columns[j] * b
        for i in range(n_rows):
            out[i * stride + j] = max(line[<Py_ssize_t>rows[i] * a], 0)


cdef inline void mirror_in(const real* D, Py_ssize_t n, Py_ssize_t top, Py_ssize_t bottom,
                           Py_ssize_t left, Py_ssize_t right, double* found) noexcept nogil:
    cdef vf64[F64_LANES] square
    cdef vf64 x, apart = filled(0), least = filled(0), most = filled(0), finite = filled(0)
    cdef Py_ssize_t i, j, row, column
    cdef int r
    for i from top <= i < bottom by F64_LANES:
        for j from left <= j < right by F64_LANES:
            row, column = min(i, n - F64_LANES), min(j, n - F64_LANES)
            for r in range(F64_LANES):
                prefetch(D + (column + r) * n + row + 2 * F64_LANES)
                square[r] = load_real(D + (column + r) * n + row)
            transpose(square)
            for r in range(F64_LANES):
                x = load_real(D + (row + r) * n + column)
                apart, finite = vmax(apart, vabs(x - square[r])), finite + (x - square[r]) * 0
                least, most = vmin(least, x), vmax(most, x)
    for r in range(F64_LANES):
        found[0] = max(found[0], lane(&apart, r)) + lane(&finite, r) + 0 * found[0]
        found[1], found[2] = min(found[1], lane(&least, r)), max(found[2], lane(&most, r))


cdef void mirror(const MatrixView* D, Py_ssize_t top, Py_ssize_t bottom, Py_ssize_t left,
                 Py_ssize_t right, double* found) noexcept nogil:
    if D.single:
        mirror_in(<const float*>D.data, D.n, top, bottom, left, right, found)
    else:
        mirror_in(<const double*>D.data, D.n, top, bottom, left, right, found)
