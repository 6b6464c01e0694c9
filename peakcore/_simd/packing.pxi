# From rows to panels.

cdef inline void transpose_blocks(vf64* square, int size) noexcept nogil:
    """One of the log₂(lanes) rounds that transpose a square of vectors."""
    cdef vf64 upper
    cdef int pair, i
    if size >= F64_LANES:
        return
    for pair in range(F64_LANES // 2):
        i = pair // size * 2 * size + pair % size
        upper = square[i]
        square[i] = interleave(upper, square[i + size], size, False)
        square[i + size] = interleave(upper, square[i + size], size, True)


cdef inline void transpose(vf64* square) noexcept nogil:
    transpose_blocks(square, 1)
    transpose_blocks(square, 2)
    transpose_blocks(square, 4)


cdef inline void pack_from(const real* data, Py_ssize_t d, const Py_ssize_t* rows, Py_ssize_t start,
                           Py_ssize_t count, Py_ssize_t padded, double* panels) noexcept nogil:
    cdef const real* sources[F64_LANES]
    cdef const real* coming[F64_LANES]
    cdef vf64[F64_LANES] square
    cdef vf64* out
    cdef Py_ssize_t v, j, row, column
    cdef int i
    for v in range(padded // F64_LANES):
        out = <vf64*>panel_vector(<const vf64*>panels, v, d)
        for i in range(F64_LANES):
            row = start + min(v * F64_LANES + i, count - 1)
            sources[i] = data + (row if rows == NULL else rows[row]) * d
        if d < F64_LANES:
            for j in range(d):
                for i in range(F64_LANES):
                    (<double*>&out[j * PER_LINE])[i] = sources[i][j]
            continue
        for i in range(F64_LANES):
            row = start + min((v + 2) * F64_LANES + i, count - 1)
            coming[i] = sources[i] + 2 * F64_LANES * d if rows == NULL else data + rows[row] * d
        for j from 0 <= j < d by F64_LANES:
            column = min(j, d - F64_LANES)  # The last square overlaps the one before.
            for i in range(F64_LANES):
                prefetch(coming[i] + column)
                square[i] = load_real(sources[i] + column)
            transpose(square)
            for i in range(F64_LANES):
                out[(column + i) * PER_LINE] = square[i]


cdef void pack(const MatrixView* X, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
               Py_ssize_t padded, double* panels) noexcept nogil:
    if X.single:
        pack_from(<const float*>X.data, X.d, rows, start, count, padded, panels)
    else:
        pack_from(<const double*>X.data, X.d, rows, start, count, padded, panels)
