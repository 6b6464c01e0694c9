# Nearest rows by float32 dot products, and the bounds that spare most of them.

cdef inline Least least_of_lanes(vf32 first, vf32 second, vf32 vectors) noexcept nogil:
    cdef vf32 least = lane_min(first)
    cdef unsigned at_least = not_above(first, least)
    cdef int winner = lowest_bit(at_least)
    cdef vf32 others = lane_min[vf32](if_equal(first, least, second, first))
    cdef bint tied = at_least & (at_least - 1) != 0
    return Least(lane(&least, 0), lane(&least, 0) if tied else lane(&others, 0),
                 <int>lane(&vectors, winner) * F32_LANES + winner)


cdef inline void keep_two_least(vf32 x, Py_ssize_t vector, vf32* first, vf32* second,
                                vf32* vectors) noexcept nogil:
    vectors[0] = if_less(x, first[0], splat(x, vector), vectors[0])
    second[0] = vmin(second[0], vmax(first[0], x))
    first[0] = vmin(first[0], x)


cdef inline void two_least_tiles(const float* z, const int* listed, int count, Py_ssize_t d,
                                 const vf32* panels, const vf32* offsets, Py_ssize_t n_vectors,
                                 Least* out, int tall, int wide) noexcept nogil:
    cdef vf32 total[8 * WIDE]
    cdef vf32[8] first, second, vectors
    cdef const vf32* rows[8]
    cdef const vf32* columns[WIDE]
    cdef Py_ssize_t at
    cdef int i, r, v
    for i from 0 <= i < count by tall:
        for r in range(tall):
            rows[r] = <const vf32*>(z + listed[min(i + r, count - 1)] * d)
            first[r] = splat(offsets[0], INFINITY)
            second[r] = first[r]
            vectors[r] = splat(offsets[0], 0)
        for at from 0 <= at < n_vectors by wide:
            for v in range(wide):
                columns[v] = panel_vector(panels, at + v, d)
                for r in range(tall):
                    total[r * wide + v] = offsets[at + v]
            dot_tile(rows, 1, columns, PER_LINE * F32_LANES, d, total, tall, wide)
            for r in range(tall):
                for v in range(wide):
                    keep_two_least(total[r * wide + v], at + v, first + r, second + r, vectors + r)
        for r in range(tall):
            out[i + r] = least_of_lanes(first[r], second[r], vectors[r])


cdef void two_least(const float* z, const int* rows, int count, Py_ssize_t d, const float* panels,
                    const float* offsets, Py_ssize_t width, Least* out) noexcept nogil:
    cdef const vf32* packed = <const vf32*>panels
    cdef Py_ssize_t n_vectors = width // F32_LANES
    if n_vectors % WIDE == 0:
        two_least_tiles(z, rows, count, d, packed, <vf32*>offsets, n_vectors, out, TALL, WIDE)
    elif n_vectors == 1:
        two_least_tiles(z, rows, count, d, packed, <vf32*>offsets, 1, out, 8, 1)
    else:
        two_least_tiles(z, rows, count, d, packed, <vf32*>offsets, n_vectors, out, 8, 1)


cdef void two_least_in_lanes(const float* z, const float* offsets, Py_ssize_t k, Py_ssize_t d,
                             const float* panels, Py_ssize_t count, LaneLeads* out) noexcept nogil:
    cdef vf32 total[TALL * WIDE]
    cdef vf32[WIDE] first, second, owners
    cdef const vf32* rows[TALL]
    cdef const vf32* columns[WIDE]
    cdef Py_ssize_t at, i
    cdef int r, v
    for at from 0 <= at < count // F32_LANES by WIDE:
        for v in range(WIDE):
            columns[v] = panel_vector(<const vf32*>panels, at + v, d)
            first[v] = splat(columns[v][0], INFINITY)
            second[v] = first[v]
            owners[v] = splat(first[v], 0)
        for i from 0 <= i < k by TALL:
            for r in range(TALL):
                rows[r] = <const vf32*>(z + min(i + r, k - 1) * d)
                for v in range(WIDE):
                    total[r * WIDE + v] = splat(first[0], offsets[i + r] if i + r < k else INFINITY)
            dot_tile(rows, 1, columns, PER_LINE * F32_LANES, d, total, TALL, WIDE)
            for r in range(TALL):
                for v in range(WIDE):
                    keep_two_least(total[r * WIDE + v], i + r, first + v, second + v, owners + v)
        for v in range(WIDE):
            (<vf32*>out.first)[at + v], (<vf32*>out.second)[at + v] = first[v], second[v]
            (<vf32*>out.owners)[at + v] = owners[v]


cdef void loosen(float* bounds, float drift, float* least, int count) noexcept nogil:
    cdef int v
    cdef vf32 x
    for v in range(count // F32_LANES):
        x = (<vf32*>bounds)[v] * <float>(1 - 2.0 ** -22) - drift
        (<vf32*>bounds)[v] = x
        (<vf32*>least)[v] = vmin((<vf32*>least)[v], x)


cdef int overlaps(const float* lower, const float* upper, int count, int* out) noexcept nogil:
    cdef unsigned long long bits
    cdef int start, v, found = 0
    for start from 0 <= start < count by GRAIN:
        bits = 0
        for v in range(GRAIN // F32_LANES):
            bits |= <unsigned long long>not_above(
                (<const vf32*>(lower + start))[v], (<const vf32*>(upper + start))[v]
            ) << v * F32_LANES
        while bits:
            out[found] = start + lowest_bit(bits)
            found += 1
            bits &= bits - 1
    return found


cdef inline void insert_lanes(vf64 x, vf64 name, double* distances, double* names,
                              Py_ssize_t k) noexcept nogil:
    """Each rank that x precedes takes the entry above it, or else x. A NaN precedes none."""
    cdef vf64 old, old_name, order, carried = x, carried_name = name, zero = filled(0)
    cdef Py_ssize_t at
    for at from 0 <= at < k * GRAIN by GRAIN:
        old, old_name = load(distances + at), load(names + at)
        order = if_equal(x, old, name - old_name, x - old)
        store(distances + at, if_less(order, zero, carried, old))
        store(names + at, if_less(order, zero, carried_name, old_name))
        carried, carried_name = if_less(order, zero, old, x), if_less(order, zero, old_name, name)


cdef void keep_nearest(const double* values, int count, int width, const unsigned long long* bits,
                       const int* names, const NearestLists* lists, double* limits) noexcept nogil:
    cdef int[GRAIN] listed
    cdef vf64 name, x, limit
    cdef int i, j, n_listed
    cdef unsigned long long any_bits = 0
    for i in range(count):
        any_bits |= bits[i]
    while any_bits:
        j, n_listed = lowest_bit(any_bits) // F64_LANES * F64_LANES, 0
        any_bits &= ~((1ull << F64_LANES) - 1 << j)
        for i in range(count):
            listed[n_listed] = i
            n_listed += bits[i] >> j & (1 << F64_LANES) - 1 != 0
        for i in range(n_listed):
            name, x = filled(names[listed[i]]), load(values + listed[i] * width + j)
            insert_lanes(if_equal(name, load(lists.own_names + j), filled(NAN), x), name,
                         lists.distances + j, lists.names + j, lists.k)
        limit = load(lists.distances + (lists.k - 1) * GRAIN + j)
        store(limits + j, vmin(limit, load(limits + j)))


cdef Py_ssize_t first_within(const double* values, Py_ssize_t count, double limit) noexcept nogil:
    cdef unsigned long long bits = 0
    cdef Py_ssize_t j, first
    for first from 0 <= first < count by GRAIN:
        for j from 0 <= j < min(GRAIN, count - first) by F64_LANES:
            bits |= <unsigned long long>not_above(load(values + first + j), filled(limit)) << j
        if bits:
            break
    return first + lowest_bit(bits)


cdef inline double approach_by_squares(const double* point, const vf64* panels, Py_ssize_t count,
                                       Py_ssize_t d, double owner, double* least,
                                       double* owners) noexcept nogil:
    cdef vf64[PER_LINE] total, lowest
    cdef vf64 step, old
    cdef Py_ssize_t j, k, at
    cdef int v
    for v in range(PER_LINE):
        lowest[v] = filled(INFINITY)
    for j from 0 <= j < count by F64_LINE:
        for k in range(d):
            for v in range(PER_LINE):
                step = filled(point[k]) - panels[k * PER_LINE + v]
                total[v] = total[v] + step * step if k else step * step
        for v in range(PER_LINE):
            at = j + v * F64_LANES
            old = load(least + at)
            store(owners + at, if_less(total[v], old, filled(owner), load(owners + at)))
            old = vmin(total[v], old)
            store(least + at, old)
            lowest[v] = vmin(old, lowest[v])
        panels += d * PER_LINE
    for v in range(1, PER_LINE):
        lowest[0] = vmin(lowest[0], lowest[v])
    lowest[0] = lane_min(lowest[0])
    return lane(lowest, 0)


cdef Py_ssize_t approach(const Measure* m, const double* point, const double* panels,
                         Py_ssize_t count, double owner, double* least, double* owners,
                         double* room) noexcept nogil:
    cdef double lowest
    if m.combine != SQUARES or m.scale != NULL or m.tagged or m.finish or m.d > 8:
        distances(m, point, 1, panels, count, room, 0)
        keep_least(room, count, owner, least, owners)
        return first_least(least, count)
    if m.d == 2:
        lowest = approach_by_squares(point, <vf64*>panels, count, 2, owner, least, owners)
    else:
        lowest = approach_by_squares(point, <vf64*>panels, count, m.d, owner, least, owners)
    return first_within(least, count, lowest)


cdef Py_ssize_t first_least(const double* values, Py_ssize_t count) noexcept nogil:
    cdef vf64[PER_LINE] least
    cdef Py_ssize_t j, v
    for v in range(PER_LINE):
        least[v] = filled(INFINITY)
    for j from 0 <= j < count by F64_LINE:
        for v in range(PER_LINE):
            least[v] = vmin(load(values + j + v * F64_LANES), least[v])
    for v in range(1, PER_LINE):
        least[0] = vmin(least[0], least[v])
    least[0] = lane_min(least[0])
    return first_within(values, count, lane(least, 0))
