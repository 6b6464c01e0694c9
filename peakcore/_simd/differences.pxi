# Distances by direct differences, in float64: the ones that decide.

# What a shared absence adds to Gower's denominator: enough to tell it from a gap, and no more.
cdef double TRACE = 1e-300


cdef inline void add_column(int combine, const Measure* m, const double* scale, Py_ssize_t k,
                            vf64 x, vf64 y, vf64* total, vf64* divisor,
                            bint spares_adders) noexcept nogil:
    """A square takes two additions and one product, which leaves AMD's multipliers half idle."""
    cdef vf64 step = x - y, weight
    if combine == SQUARES:
        if scale != NULL:
            step = step * scale[k]
        step = step * step
        total[0] = add_by_fma(step, total[0]) if spares_adders else total[0] + step
    elif combine == ABSOLUTE:
        total[0] = total[0] + vabs(step)
    elif combine == MAXIMUM:
        total[0] = vmax(total[0], vabs(step))
    elif combine == POWER:
        total[0] = total[0] + power(vabs(step) / divisor[0], m.p)
    elif combine == MISMATCH:
        total[0] = if_equal(x, y, total[0], total[0] + 1)
    elif combine == JACCARD:
        total[0], divisor[0] = total[0] + vabs(step), divisor[0] + vmax(x, y)
    elif combine == CANBERRA:
        total[0] = total[0] + vabs(step) / vmax(vabs(x) + vabs(y), filled(2.3e-308))
    elif combine == BRAY_CURTIS:
        total[0], divisor[0] = total[0] + vabs(step), divisor[0] + vabs(x + y)
    else:
        # Gaps are NaN. Categories are whole numbers, so the cap at 1 compares them too.
        weight = if_equal(step, step, vabs(filled(scale[k])), filled(0))
        total[0] = total[0] + vmin(vabs(step), filled(1)) * weight
        if scale[k] < 0:
            weight = if_equal(x + y, filled(0), filled(TRACE), weight)
        divisor[0] = divisor[0] + weight


cdef inline vf64 concluded(int combine, const Measure* m, vf64 total, vf64 divisor) noexcept nogil:
    if combine == POWER:
        return power(total, 1 / m.p) * divisor
    if combine == JACCARD:
        return total / vmax(divisor, filled(1))
    if combine == BRAY_CURTIS:  # Opposite rows stay a finite way apart.
        return if_equal(total, filled(0), total, total / vmax(divisor, total * 1e-16))
    if combine == GOWER:
        return if_less(divisor, filled((m.d - 0.5) * TRACE), filled(NAN), total / divisor)
    return total


cdef inline void difference_tile(int combine, const Measure* m, const double* scale,
                                 const double* rows, const vf64* panels, Py_ssize_t first,
                                 double* out, Py_ssize_t stride, int tall, int wide) noexcept nogil:
    cdef vf64[4][WIDE] total, divisor
    cdef const vf64* columns[WIDE]
    cdef vf64 x
    cdef Py_ssize_t k, d = m.d
    cdef int r, v
    for v in range(wide):
        columns[v] = panel_vector(panels, first + v, d)
        for r in range(tall):
            total[r][v], divisor[r][v] = filled(0), filled(0)
            if combine == POWER:
                # In units of the pair's widest difference, no power overflows and not all vanish.
                x = filled(TRACE)
                for k in range(d):
                    x = vmax(x, vabs(filled(rows[r * d + k]) - columns[v][k * PER_LINE]))
                divisor[r][v] = x
    for k in range(d):
        for r in range(tall):
            for v in range(wide):
                add_column(combine, m, scale, k, filled(rows[r * d + k]), columns[v][k * PER_LINE],
                           &total[r][v], &divisor[r][v], r % 2 and scale == NULL)
    for r in range(tall):
        for v in range(wide):
            store(out + r * stride + (first + v) * F64_LANES,
                  concluded(combine, m, total[r][v], divisor[r][v]))


cdef inline void difference_strip(int combine, const Measure* m, const double* scale,
                                  const double* rows, Py_ssize_t n_rows, const vf64* panels,
                                  Py_ssize_t first, double* out, Py_ssize_t stride,
                                  int wide) noexcept nogil:
    # Metrics with more to hold in registers take fewer rows at a time.
    cdef bint has_divisor = combine in (JACCARD, GOWER, BRAY_CURTIS)
    cdef int tall = 1 if combine == POWER else 2 if has_divisor else 4
    cdef Py_ssize_t i, whole = n_rows - n_rows % tall
    for i from 0 <= i < whole by tall:
        difference_tile(combine, m, scale, rows + i * m.d, panels, first, out + i * stride, stride,
                        tall, wide)
    for i in range(whole, n_rows):
        difference_tile(combine, m, scale, rows + i * m.d, panels, first, out + i * stride, stride,
                        1, wide)


cdef inline void differences(int combine, const Measure* m, const double* scale, const double* rows,
                             Py_ssize_t n_rows, const double* panels, Py_ssize_t n_packed,
                             double* out, Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t v, n_vectors = n_packed // F64_LANES, whole = n_vectors - n_vectors % WIDE
    for v from 0 <= v < whole by WIDE:
        difference_strip(combine, m, scale, rows, n_rows, <vf64*>panels, v, out, stride, WIDE)
    for v in range(whole, n_vectors):
        difference_strip(combine, m, scale, rows, n_rows, <vf64*>panels, v, out, stride, 1)


cdef void squares(const double* rows, Py_ssize_t n_rows, const double* panels,
                  Py_ssize_t n_packed, Py_ssize_t d, const double* scale, double* out,
                  Py_ssize_t stride) noexcept nogil:
    cdef Measure m
    m.d = d
    if scale == NULL:
        differences(SQUARES, &m, NULL, rows, n_rows, panels, n_packed, out, stride)
    else:
        differences(SQUARES, &m, scale, rows, n_rows, panels, n_packed, out, stride)


cdef inline void paired_squares_of(const real* data, Py_ssize_t count, Py_ssize_t d,
                                   const double* points, const Py_ssize_t* partners,
                                   const double* scale, double* out) noexcept nogil:
    """The squares are transposed, so that each lane adds one row's in column order."""
    cdef const real* rows[F64_LANES]
    cdef const double* others[F64_LANES]
    cdef vf64[F64_LANES] square
    cdef vf64 total, step
    cdef double rest, last
    cdef Py_ssize_t first, j, whole = d - d % F64_LANES
    cdef int i
    for first from 0 <= first < count by F64_LANES:
        total = filled(0)
        for i in range(F64_LANES):
            j = min(first + i, count - 1)
            rows[i], others[i] = data + j * d, points + partners[j] * d
        for j from 0 <= j < whole by F64_LANES:
            for i in range(F64_LANES):
                step = load_real(rows[i] + j) - load(others[i] + j)
                if scale != NULL:
                    step = step * load(scale + j)
                square[i] = step * step
            transpose(square)
            for i in range(F64_LANES):
                total = total + square[i]
        for i in range(min(F64_LANES, count - first)):
            rest = lane(&total, i)
            for j in range(whole, d):
                last = (rows[i][j] - others[i][j]) * (1 if scale == NULL else scale[j])
                rest += last * last
            out[first + i] = rest


cdef void paired_squares(const MatrixView* X, Py_ssize_t start, Py_ssize_t count,
                         const double* points, const Py_ssize_t* partners, const double* scale,
                         double* out) noexcept nogil:
    if X.single:
        paired_squares_of(<const float*>X.data + start * X.d, count, X.d, points, partners, scale,
                          out)
    else:
        paired_squares_of(<const double*>X.data + start * X.d, count, X.d, points, partners, scale,
                          out)


cdef void square_off_tags(const double* rows, Py_ssize_t n_rows, const double* panels,
                          Py_ssize_t n_packed, Py_ssize_t d, double* out,
                          Py_ssize_t stride) noexcept nogil:
    """Unit rows at a right angle have a square of 2."""
    cdef Py_ssize_t i, v
    cdef vf64 tags
    cdef double* target
    for i in range(n_rows):
        for v in range(n_packed // F64_LANES):
            tags = panel_vector(<const vf64*>panels, v, d)[(d - 1) * PER_LINE]
            target = out + i * stride + v * F64_LANES
            store(target, if_equal(tags, filled(rows[i * d + d - 1]), load(target), filled(2)))


cdef void distances(const Measure* measure, const double* rows, Py_ssize_t n_rows,
                    const double* panels, Py_ssize_t n_packed, double* out,
                    Py_ssize_t stride) noexcept nogil:
    cdef Measure m = measure[0]
    cdef Py_ssize_t i
    if m.combine == SQUARES:
        squares(rows, n_rows, panels, n_packed, m.d, m.scale, out, stride)
        if m.tagged:
            square_off_tags(rows, n_rows, panels, n_packed, m.d, out, stride)
    elif m.combine == SPARSE:
        sparse_distances(&m, rows, n_rows, panels, n_packed, out, stride)
    elif m.combine == ABSOLUTE:
        differences(ABSOLUTE, &m, NULL, rows, n_rows, panels, n_packed, out, stride)
    elif m.combine == MAXIMUM:
        differences(MAXIMUM, &m, NULL, rows, n_rows, panels, n_packed, out, stride)
    elif m.combine == POWER:
        differences(POWER, &m, NULL, rows, n_rows, panels, n_packed, out, stride)
    elif m.combine == MISMATCH:
        differences(MISMATCH, &m, NULL, rows, n_rows, panels, n_packed, out, stride)
    elif m.combine == JACCARD:
        differences(JACCARD, &m, NULL, rows, n_rows, panels, n_packed, out, stride)
    elif m.combine == CANBERRA:
        differences(CANBERRA, &m, NULL, rows, n_rows, panels, n_packed, out, stride)
    elif m.combine == BRAY_CURTIS:
        differences(BRAY_CURTIS, &m, NULL, rows, n_rows, panels, n_packed, out, stride)
    elif m.combine == GOWER:
        differences(GOWER, &m, m.scale, rows, n_rows, panels, n_packed, out, stride)
    elif m.matrix.single:
        look_up(<const float*>m.matrix.data, &m, rows, n_rows, panels, n_packed, out, stride)
    else:
        look_up(<const double*>m.matrix.data, &m, rows, n_rows, panels, n_packed, out, stride)
    if m.finish or m.per_radius:
        for i in range(n_rows):
            finish(&m, out + i * stride, n_packed)


cdef void finish(const Measure* measure, double* values, Py_ssize_t count) noexcept nogil:
    cdef Measure m = measure[0]
    cdef Py_ssize_t j
    cdef vf64 x
    for j from 0 <= j < count by F64_LANES:
        x = load(values + j)
        if m.finish == SQUARE_ROOT:
            x = vsqrt(x)
        elif m.finish == HALF:
            x = x * 0.5
        elif m.finish == ARC:
            x = arcsine(vmin(vsqrt(x) * 0.5, filled(1))) * (2 * m.p)
        elif m.finish == MEAN:
            x = x / filled(m.d)
        if m.per_radius:
            x = x * m.per_radius
            x = x * x
        store(values + j, x)


cdef void keep_least(const double* values, Py_ssize_t count, double owner, double* least,
                     double* owners) noexcept nogil:
    cdef Py_ssize_t j
    cdef vf64 new, old
    for j from 0 <= j < count by F64_LANES:
        new, old = load(values + j), load(least + j)
        store(owners + j, if_less(new, old, filled(owner), load(owners + j)))
        store(least + j, vmin(new, old))  # A NaN leaves both as they were.


cdef void within(const double* values, int count, int width, const double* limits,
                 unsigned long long* bits) noexcept nogil:
    cdef unsigned long long found
    cdef int i, j
    for i in range(count):
        found = 0
        for j from 0 <= j < width by F64_LANES:
            found |= <unsigned long long>not_above(load(values + i * width + j),
                                                   load(limits + j)) << j
        bits[i] = found


cdef Py_ssize_t least_ratio(const double* values, const double* divisors, double offset,
                            Py_ssize_t count, double* least) noexcept nogil:
    cdef Py_ssize_t i, j, found = -1
    cdef double ratio, best = least[0]
    cdef unsigned below
    for j from 0 <= j < count by F64_LANES:
        below = ((1 << F64_LANES) - 1) ^ not_above((load(divisors + j) + offset) * best,
                                                   load(values + j))
        while below:
            i = j + lowest_bit(below)
            below &= below - 1
            ratio = values[i] / (divisors[i] + offset)
            if ratio < best:
                best, found = ratio, i
    least[0] = best
    return found
