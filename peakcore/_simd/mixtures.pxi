# The steps of EM for Gaussian mixtures.

cdef inline void whiten_rows(const double* panels, Py_ssize_t count, Py_ssize_t d,
                             const double* mean, const double* whitener, double* lengths,
                             double* coordinates, double* scratch) noexcept nogil:
    cdef vf64 total[TALL * WIDE]
    cdef vf64[WIDE] squares
    cdef const vf64* rows[TALL]
    cdef const vf64* columns[WIDE]
    cdef vf64* centred = <vf64*>scratch
    cdef vf64* target
    cdef Py_ssize_t first, i, j
    cdef int r, v
    for first from 0 <= first < count // F64_LANES by WIDE:
        for v in range(WIDE):
            columns[v], squares[v] = centred + v, filled(0)
            for j in range(d):
                centred[j * WIDE + v] = (
                    panel_vector(<const vf64*>panels, first + v, d)[j * PER_LINE] - mean[j])
        for i from 0 <= i < d by TALL:
            for r in range(TALL):
                rows[r] = <const vf64*>(whitener + min(i + r, d - 1) * d)
                for v in range(WIDE):
                    total[r * WIDE + v] = filled(0)
            dot_tile(rows, 1, columns, WIDE * F64_LANES, min(i + TALL, d), total, TALL, WIDE)
            for r in range(TALL):
                if i + r < d:
                    for v in range(WIDE):
                        squares[v] = fma(total[r * WIDE + v], total[r * WIDE + v], squares[v])
                        if coordinates != NULL:
                            target = <vf64*>panel_vector(<const vf64*>coordinates, first + v, d)
                            target[(i + r) * PER_LINE] = total[r * WIDE + v]
        if lengths != NULL:
            for v in range(WIDE):
                store(lengths + (first + v) * F64_LANES, squares[v])


cdef void whitened(const double* panels, Py_ssize_t count, Py_ssize_t d, const double* mean,
                   const double* whitener, double* out, double* scratch) noexcept nogil:
    whiten_rows(panels, count, d, mean, whitener, out, NULL, scratch)


cdef void whitened_panels(const double* panels, Py_ssize_t count, Py_ssize_t d, const double* mean,
                          const double* whitener, double* out, double* scratch) noexcept nogil:
    whiten_rows(panels, count, d, mean, whitener, NULL, out, scratch)


cdef inline void diagonal_tile(const vf64* panels, Py_ssize_t first, Py_ssize_t count,
                               Py_ssize_t d, const double* means, const double* whiteners,
                               double* out, int tall) noexcept nogil:
    cdef vf64 total[4][WIDE]
    cdef vf64 step
    cdef Py_ssize_t j
    cdef int r, v
    for r in range(tall):
        for v in range(WIDE):
            total[r][v] = filled(0)
    for j in range(d):
        for r in range(tall):
            for v in range(WIDE):
                step = panel_vector(panels, first + v, d)[j * PER_LINE] - means[r * d + j]
                step = step * whiteners[r * d + j]
                total[r][v] = fma(step, step, total[r][v])
    for r in range(tall):
        for v in range(WIDE):
            store(out + r * count + (first + v) * F64_LANES, total[r][v])


cdef void standardised(const double* panels, Py_ssize_t count, Py_ssize_t d, const double* means,
                       const double* whiteners, Py_ssize_t k, double* out) noexcept nogil:
    cdef Py_ssize_t first, i, whole = k - k % 3
    for first from 0 <= first < count // F64_LANES by WIDE:
        for i from 0 <= i < whole by 3:
            diagonal_tile(<const vf64*>panels, first, count, d, means + i * d, whiteners + i * d,
                          out + i * count, 3)
        for i in range(whole, k):
            diagonal_tile(<const vf64*>panels, first, count, d, means + i * d, whiteners + i * d,
                          out + i * count, 1)


cdef void softmax(double* squares, Py_ssize_t k, Py_ssize_t count, const double* offsets,
                  double log_negligible, double* log_densities) noexcept nogil:
    cdef vf64 highest, total, x
    cdef Py_ssize_t i, j
    for j from 0 <= j < count by F64_LANES:
        highest, total = filled(-INFINITY), filled(0)
        for i in range(k):
            x = offsets[i] - vmin(load(squares + i * count + j), filled(1e300)) * 0.5
            store(squares + i * count + j, x)
            highest = vmax(highest, x)
        for i in range(k):
            x = load(squares + i * count + j) - highest
            if not_above(filled(log_negligible), x):
                x = exp2[vf64](x * 1.4426950408889634)
                total = total + x
            else:
                x = filled(0)
            store(squares + i * count + j, x)
        store(log_densities + j, highest + log2(total) * 0.6931471805599453)
        total = filled(1) / total
        for i in range(k):
            store(squares + i * count + j, load(squares + i * count + j) * total)


cdef double sum_of(const double* values, Py_ssize_t count) noexcept nogil:
    cdef vf64 sums = filled(0)
    cdef Py_ssize_t i
    for i from 0 <= i < count by F64_LANES:
        sums = sums + load(values + i)
    return lane_sum(sums)


cdef void moments(const double* panels, Py_ssize_t count, Py_ssize_t d, const double* mean,
                  const double* responsibilities, double* firsts, double* seconds) noexcept nogil:
    cdef const vf64* packed = <const vf64*>panels
    cdef const vf64* weights = <const vf64*>responsibilities
    cdef Py_ssize_t i, j, v, n_vectors = count // F64_LANES
    cdef vf64 step, first, second
    for j in range(d):
        for i in range(j + 1):
            first, second = filled(0), filled(0)
            for v in range(n_vectors):
                step = (panel_vector(packed, v, d)[j * PER_LINE] - mean[j]) * weights[v]
                first = first + step
                second = fma(step, panel_vector(packed, v, d)[i * PER_LINE] - mean[i], second)
            seconds[j * round_up(d, F64_LINE) + i] += lane_sum(second)
        firsts[j] += lane_sum(first)


cdef inline void column_tile(const vf64* column, Py_ssize_t count, Py_ssize_t d,
                             const double* means, const double* responsibilities, double* firsts,
                             double* seconds, Py_ssize_t stride, int tall) noexcept nogil:
    cdef vf64[4] first, second
    cdef vf64 step, weighted
    cdef Py_ssize_t v
    cdef int r
    for r in range(tall):
        first[r], second[r] = filled(0), filled(0)
    for v in range(count // F64_LANES):
        for r in range(tall):
            step = panel_vector(column, v, d)[0] - means[r * d]
            weighted = step * load(responsibilities + r * count + v * F64_LANES)
            first[r], second[r] = first[r] + weighted, fma(weighted, step, second[r])
    for r in range(tall):
        # One reduction serves both sums, in even and odd lanes.
        step = interleave(first[r], second[r], 1, False) + interleave(first[r], second[r], 1, True)
        for v in range(1, 3):
            if 1 << v < F64_LANES:
                step = step + swap(step, 1 << v)
        firsts[r * stride] += lane(&step, 0)
        seconds[r * stride] += lane(&step, 1)


cdef void column_moments(const double* panels, Py_ssize_t count, Py_ssize_t d, const double* means,
                         const double* responsibilities, Py_ssize_t k, double* firsts,
                         double* seconds, Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t i, j, whole = k - k % 4
    cdef const vf64* column
    for j in range(d):
        column = <const vf64*>panels + j * PER_LINE
        for i from 0 <= i < whole by 4:
            column_tile(column, count, d, means + i * d + j, responsibilities + i * count,
                        firsts + i * stride + j, seconds + i * stride + j, stride, 4)
        for i in range(whole, k):
            column_tile(column, count, d, means + i * d + j, responsibilities + i * count,
                        firsts + i * stride + j, seconds + i * stride + j, stride, 1)


cdef void outer_moments(const double* rows, const int* listed, int count, Py_ssize_t d,
                        const double* mean, const double* responsibilities, double* firsts,
                        double* seconds, double* scratch) noexcept nogil:
    cdef Py_ssize_t i, j, width = round_up(d, F64_LINE)
    cdef double* origin = scratch
    cdef double* centred = origin + width
    cdef double* weighted = centred + count * width
    cdef const double* row
    cdef double responsibility
    for j in range(width):
        origin[j] = mean[j] if j < d else 0
    for i in range(count):
        row, responsibility = rows + listed[i] * d, responsibilities[listed[i]]
        for j from 0 <= j < width by F64_LANES:
            # Reading past the row is safe, and those columns of the result are ignored.
            store(centred + i * width + j, load(row + j) - load(origin + j))
            store(weighted + i * width + j, load(centred + i * width + j) * responsibility)
            store(firsts + j, load(firsts + j) + load(weighted + i * width + j))
    for j from 0 <= j < width by WIDE * F64_LANES:
        multiply(Strided(weighted + j, 1, width), Strided(centred + j, width, 1), d - j, count,
                 min(WIDE * F64_LANES, width - j), seconds + j * width + j, width)


cdef double whiten(double* covariance, const double* floor, Py_ssize_t d,
                   double* out) noexcept nogil:
    # Row j of the Cholesky factor fills the upper triangle while its inverse fills the lower.
    cdef Py_ssize_t i, j, m
    cdef double factor, product = 1, log_determinant = 0
    cdef double* row
    cdef const double* earlier
    for j in range(d):
        row = out + j * d
        for m in range(d):
            row[m] = covariance[j * d + m] if m >= j else 0
        for i in range(j):
            earlier = out + i * d
            factor = earlier[j]
            for m in range(i + 1):
                row[m] -= factor * earlier[m]
            for m in range(j, d):
                row[m] -= factor * earlier[m]
        if floor != NULL and row[j] < floor[j]:
            covariance[j * d + j] += floor[j] - row[j]
            row[j] = floor[j]
        if not row[j] > 0:
            return NAN
        factor = 1 / sqrt(row[j])
        for m in range(d):
            row[m] *= factor
        row[j] = factor
        product *= factor
        if not 1e-100 < product < 1e100:
            log_determinant, product = log_determinant + log(product), 1
    for j in range(d):
        memset(out + j * d + j + 1, 0, (d - j - 1) * sizeof(double))
    return log_determinant + log(product)


cdef void add_levels(const int* codes, Py_ssize_t count, Py_ssize_t n_columns,
                     const double* log_probabilities, Py_ssize_t k, double* squares,
                     Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t i, j, first, width = round_up(k, F64_LINE)
    cdef vf64 total
    for first from 0 <= first < k by F64_LANES:
        for i in range(count):
            total = filled(0)
            for j in range(n_columns):
                total = total + load(log_probabilities + codes[i * n_columns + j] * width + first)
            for j in range(min(<Py_ssize_t>F64_LANES, k - first)):
                squares[(first + j) * stride + i] -= 2 * lane(&total, j)


cdef void count_levels(const int* codes, Py_ssize_t count, Py_ssize_t n_columns,
                       const double* responsibilities, Py_ssize_t k, Py_ssize_t stride,
                       double* counts) noexcept nogil:
    cdef Py_ssize_t i, j, first, width = round_up(k, F64_LINE)
    cdef double[F64_LINE] gathered
    cdef double* target
    cdef vf64 shares
    for first from 0 <= first < k by F64_LANES:
        store(gathered, filled(0))
        for i in range(count):
            for j in range(min(<Py_ssize_t>F64_LANES, k - first)):
                gathered[j] = responsibilities[(first + j) * stride + i]
            shares = load(gathered)
            for j in range(n_columns):
                target = counts + codes[i * n_columns + j] * width + first
                store(target, load(target) + shares)
