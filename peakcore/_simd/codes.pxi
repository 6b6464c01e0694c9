# Rows rounded to integers, and their squared distances. `_metrics/codes.pxd` has the margin.

cdef enum:
    # Two rows of shorts of this length have a product under 2³¹, whatever rounding adds.
    LONGEST_SHORTS = 46000


cdef float[GRAIN] NO_LIMITS
NO_LIMITS[:] = [-INFINITY] * 64


cdef inline float step_for(const float* z, Py_ssize_t d, const Codes* codes,
                           float* length) noexcept nogil:
    cdef Py_ssize_t j, whole = d - d % F32_LANES
    cdef vf32 x, lowest = splat((<const vf32*>z)[0], 0), squares = lowest
    for j from 0 <= j < whole by F32_LANES:
        x = (<const vf32*>(z + j))[0]
        lowest = vmin(lowest, -vabs(x))
        squares = fma(x, x, squares)
    lowest = lane_min(lowest)
    cdef float largest = -lane(&lowest, 0), square = lane_sum(squares)
    for j in range(whole, d):
        largest, square = max(largest, abs(z[j])), square + z[j] * z[j]
    length[0] = sqrtf(square)
    if codes.bytes:
        return largest / (63 if codes.packed and not table.vnni else 127)
    return max(largest / 32000, length[0] / LONGEST_SHORTS)


cdef inline float round_to_steps(float* z, Py_ssize_t d, float step) noexcept nogil:
    """In place. Return the length of what that rounds off."""
    cdef Py_ssize_t j, whole = d - d % F32_LANES
    cdef float code, rest, inverse = 1 / step, magic = 12582912
    cdef vf32 x, rounded, squares = splat((<const vf32*>z)[0], 0)
    for j from 0 <= j < whole by F32_LANES:
        x = (<vf32*>(z + j))[0]
        rounded = (x * inverse + magic) - magic
        x = x - rounded * step
        (<vf32*>(z + j))[0] = rounded
        squares = fma(x, x, squares)
    rest = lane_sum(squares)
    for j in range(whole, d):
        code = (z[j] * inverse + magic) - magic
        z[j], rest = code, rest + (z[j] - code * step) * (z[j] - code * step)
    return sqrtf(rest)


cdef void encode(float* z, Py_ssize_t d, const Codes* codes, Py_ssize_t place) noexcept nogil:
    cdef float length, step = max(step_for(z, d, codes, &length), <float>1e-18)
    cdef float error = round_to_steps(z, d, step)
    cdef Py_ssize_t j, depth = codes.depth
    cdef int code, total = 0, squares = 0, raised = 0 if codes.packed else 128
    # Panels get their words by way of the room behind the row.
    cdef int* words = <int*>z + d if codes.packed else codes.words + place * depth
    words[depth - 1] = 0
    if codes.bytes:
        for j in range(d):
            code = <int>z[j]
            (<unsigned char*>words)[j] = code + raised
            total, squares = total + code, squares + code * code
    else:
        for j in range(d):
            code = <int>z[j]
            (<short*>words)[j], squares = code, squares + code * code
    if codes.packed:
        codes.offsets[place] = -128 * total
        for j in range(depth):
            codes.words[(place - place % F32_LINE) * depth + place % F32_LINE + j * F32_LINE] = (
                words[j])
    codes.steps[place], codes.norms[place] = step, <double>step * step * squares * (1 - 2.0 ** -20)
    codes.errors[place] = (
        error * (1 + (d + 8) * 2.0 ** -24) + length * 2.0 ** -21 + 1e-17 if length < 1e15
        else INFINITY)


cdef inline void code_tile(const Codes* a, const int* listed, const Codes* b, Py_ssize_t at,
                           vf32* out, int tall, int wide, Product product) noexcept nogil:
    """The squares to `wide` vectors of b from `at`, without the norms of a's rows."""
    cdef vi32 total[CODES_TALL * WIDE]
    cdef const int* rows[CODES_TALL]
    cdef const vi32* columns[WIDE]
    cdef vf32 step
    cdef int r, v
    for v in range(wide):
        columns[v] = <const vi32*>panel_vector(<const vf32*>b.words, at + v, b.depth)
        for r in range(tall):
            rows[r] = a.words + listed[r] * b.depth
            total[r * wide + v] = (<const vi32*>b.offsets)[at + v]
    integer_tile(rows, 1, columns, b.depth, total, tall, wide, product)
    for r in range(tall):
        step = splat(out[0], a.steps[listed[r]] * <float>-2)
        for v in range(wide):
            out[r * wide + v] = fma(to_floats(total[r * wide + v]) * (<vf32*>b.steps)[at + v], step,
                                    (<vf32*>b.norms)[at + v])


cdef struct CodeSearch:
    Codes a, b
    const int* rows
    int count
    Py_ssize_t first, stop  # vectors of b
    Least* least  # or NULL, for hits
    const float* a_limits
    const float* b_limits
    float* squares
    unsigned long long* hits


cdef inline void least_strip(const CodeSearch* search, int i, int tall, int wide,
                             Product product) noexcept nogil:
    cdef aligned_vf32 squares[CODES_TALL * WIDE]
    cdef aligned_vf32[CODES_TALL] first, second, vectors
    cdef Py_ssize_t at
    cdef int r, v
    for r in range(tall):
        first[r] = splat(squares[0], INFINITY)
        vectors[r] = splat(squares[0], 0)
        second[r] = first[r]
    for at from search.first <= at < search.stop by wide:
        code_tile(&search.a, search.rows + i, &search.b, at, squares, tall, wide, product)
        for r in range(tall):
            for v in range(wide):
                keep_two_least(squares[r * wide + v], at - search.first + v, first + r, second + r,
                               vectors + r)
    for r in range(tall):
        search.least[i + r] = least_of_lanes(first[r], second[r], vectors[r])


cdef inline void hits_strip(const CodeSearch* search, int i, int tall, int wide,
                            Product product) noexcept nogil:
    cdef aligned_vf32 squares[CODES_TALL * WIDE]
    cdef vf32 square, limit
    cdef unsigned long long bits
    cdef Py_ssize_t at
    cdef int r, v
    for at from 0 <= at < search.stop - search.first by wide:
        code_tile(&search.a, search.rows + i, &search.b, search.first + at, squares, tall, wide,
                  product)
        for r in range(tall):
            bits = search.hits[i + r] if at else 0
            for v in range(wide):
                square = squares[r * wide + v] + search.a.norms[search.rows[i + r]]
                limit = vmax(splat(square, search.a_limits[i + r]),
                             (<const vf32*>search.b_limits)[at + v])
                (<vf32*>(search.squares + (i + r) * GRAIN))[at + v] = square
                bits |= <unsigned long long>not_above(square, limit) << (at + v) * F32_LANES
            search.hits[i + r] = bits


cdef inline void code_strip(const CodeSearch* search, int i, int tall, int wide,
                            Product product) noexcept nogil:
    if search.least != NULL:
        least_strip(search, i, tall, wide, product)
    else:
        hits_strip(search, i, tall, wide, product)


cdef inline void code_strips(const CodeSearch* search, int wide, Product product) noexcept nogil:
    cdef int i, whole = search.count - search.count % CODES_TALL
    cdef Py_ssize_t j, k, depth = search.a.depth
    for i from 0 <= i < whole by CODES_TALL:
        for j in range(i + CODES_TALL, min(i + 2 * CODES_TALL, search.count)):
            for k from 0 <= k < depth by F32_LINE:
                prefetch(search.a.words + search.rows[j] * depth + k)
        code_strip(search, i, CODES_TALL, wide, product)
    if CODES_TALL > 4 and search.count - whole >= 4:
        code_strip(search, whole, 4, wide, product)
    elif search.count - whole >= 2:
        code_strip(search, whole, 2, wide, product)
    if search.count % 2:
        code_strip(search, search.count - 1, 1, wide, product)


cdef inline void code_widths(const CodeSearch* search, Product product) noexcept nogil:
    if WIDE == 2 or (search.stop - search.first) % WIDE:
        code_strips(search, 2, product)
    else:
        code_strips(search, WIDE, product)


cdef void search_codes(CodeSearch search) noexcept nogil:
    if FAST_BYTES and table.vnni and search.a.bytes:
        code_widths(&search, VNNI_BYTES)
    elif FAST_BYTES and table.vnni:
        code_widths(&search, VNNI_SHORTS)
    elif search.a.bytes:
        code_widths(&search, BYTES)
    else:
        code_widths(&search, SHORTS)


cdef void two_least_codes(const Codes* a, const int* rows, int count, const Codes* b,
                          Py_ssize_t first, Py_ssize_t width, Least* out) noexcept nogil:
    search_codes(CodeSearch(a=a[0], b=b[0], rows=rows, count=count, first=first // F32_LANES,
                            stop=(first + width) // F32_LANES, least=out, a_limits=NULL,
                            b_limits=NULL, squares=NULL, hits=NULL))


cdef void code_hits(const Codes* a, const int* rows, int count, const Codes* b, Py_ssize_t first,
                    int width, const float* a_limits, const float* b_limits, float* out,
                    unsigned long long* hits) noexcept nogil:
    if b_limits == NULL:
        b_limits = NO_LIMITS
    search_codes(CodeSearch(a=a[0], b=b[0], rows=rows, count=count, first=first // F32_LANES,
                            stop=(first + width) // F32_LANES, least=NULL, a_limits=a_limits,
                            b_limits=b_limits, squares=out, hits=hits))
