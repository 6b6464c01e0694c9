# Distances between sparse rows, and along a graph. `overlaps.pxd` has the definitions.

cdef enum:
    MOST_HASHED = 2048

cdef struct Hashed:
    int column
    short row, next
    double value


cdef inline double merged_by(int combine, const Measure* m, Py_ssize_t a, Py_ssize_t b,
                             double unit) noexcept nogil:
    cdef Merge merge = merge_of(&m.sparse, a, &m.sparse, b)
    cdef vf64 total = filled(0), divisor = filled(unit)
    while advance(&merge):
        add_column(combine, m, NULL, 0, filled(merge.x), filled(merge.y), &total, &divisor)
    total = concluded(combine, m, total, divisor)
    return lane(&total, 0)


cdef double merged(const Measure* m, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    if a == b:
        return 0
    if m.term == POWER:
        return merged_by(POWER, m, a, b, max(merged_by(MAXIMUM, m, a, b, 0), TRACE))
    if m.offsets == NULL:
        return merged_by(m.term, m, a, b, 0)
    return max(merged_by(SQUARES, m, a, b, 0) - (m.offsets[a] - m.offsets[b]) ** 2, 0.0)


cdef inline void add_overlaps(int term, const SparseView* view, const double* rows, int n_rows,
                              Py_ssize_t n_entries, const double* others, Py_ssize_t count,
                              double* out, Py_ssize_t stride) noexcept nogil:
    """The rows' entries go in a hash table, and those of the others look their columns up."""
    cdef Hashed[MOST_HASHED + 1] entries
    cdef short[8 * MOST_HASHED] heads
    cdef Py_ssize_t i, j, at, place = 0, mask = 255
    cdef int column
    while mask < 8 * n_entries - 1:
        mask += mask + 1
    memset(heads, 0, (mask + 1) * sizeof(short))
    for i in range(n_rows):
        for at in range(view.starts[<Py_ssize_t>rows[i]], view.stops[<Py_ssize_t>rows[i]]):
            column, place = view.columns[at], place + 1
            entries[place] = Hashed(column, i, heads[column & mask], view.values[at])
            heads[column & mask] = place
    for j in range(count):
        for at in range(view.starts[<Py_ssize_t>others[j]], view.stops[<Py_ssize_t>others[j]]):
            column = view.columns[at]
            place = heads[column & mask]
            while place:
                if entries[place].column == column:
                    out[entries[place].row * stride + j] += overlap(term, entries[place].value,
                                                                    view.values[at])
                place = entries[place].next


cdef inline void sum_overlaps(int term, const SparseView* view, const double* rows,
                              Py_ssize_t n_rows, const double* others, Py_ssize_t count,
                              double* out, Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t j, row, size, n_entries, first = 0, stop = 0
    cdef Merge merge
    while first < n_rows:
        n_entries = 0
        while stop < min(n_rows, first + MOST_HASHED):
            memset(out + stop * stride, 0, count * sizeof(double))
            row = <Py_ssize_t>rows[stop]
            size = view.stops[row] - view.starts[row]
            if n_entries + size > MOST_HASHED:
                break
            n_entries, stop = n_entries + size, stop + 1
        if stop > first:
            add_overlaps(term, view, rows + first, stop - first, n_entries, others, count,
                         out + first * stride, stride)
        else:  # One row is too long for the table.
            for j in range(count):
                merge = merge_of(view, <Py_ssize_t>rows[first], view, <Py_ssize_t>others[j])
                while advance(&merge):
                    out[first * stride + j] += overlap(term, merge.x, merge.y)
            stop += 1
        first = stop


cdef inline void overlap_tile(int term, const Measure* m, const double* rows, Py_ssize_t n_rows,
                              const double* others, Py_ssize_t count, double* out,
                              Py_ssize_t stride) noexcept nogil:
    """Against at most MAX_LEAF others."""
    cdef double[MAX_LEAF] totals
    cdef double* line
    cdef double own, row
    cdef Py_ssize_t i, j, n_cancelled
    sum_overlaps(term, &m.sparse, rows, n_rows, others, count, out, stride)
    for j in range(count):
        totals[j] = m.totals[<Py_ssize_t>others[j]]
    for i in range(n_rows):
        line, row, n_cancelled = out + i * stride, rows[i], 0
        own = m.totals[<Py_ssize_t>row]
        if m.offsets != NULL:
            for j in range(count):
                line[j] -= 2 * m.offsets[<Py_ssize_t>row] * m.offsets[<Py_ssize_t>others[j]]
        for j in range(count):
            n_cancelled += cancels(own + totals[j], line[j]) | (others[j] == row)
        if n_cancelled:
            for j in range(count):
                line[j] = (merged(m, <Py_ssize_t>row, <Py_ssize_t>others[j])
                           if cancels(own + totals[j], line[j]) or others[j] == row
                           else from_overlap(term, own + totals[j], line[j]))
        else:
            for j in range(count):
                line[j] = from_overlap(term, own + totals[j], line[j])


cdef inline double edge_length(const SparseView* graph, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Py_ssize_t middle, low = graph.starts[a], high = graph.stops[a]
    while low < high:
        middle = (low + high) // 2
        if graph.columns[middle] == b:
            return graph.values[middle]
        low, high = (middle + 1, high) if graph.columns[middle] < b else (low, middle)
    return 0 if a == b else INFINITY


cdef void sparse_distances(const Measure* m, const double* rows, Py_ssize_t n_rows,
                           const double* others, Py_ssize_t count, double* out,
                           Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t i, j, size
    if m.totals == NULL:
        for i in range(n_rows):
            for j in range(count):
                out[i * stride + j] = (
                    edge_length(&m.sparse, <Py_ssize_t>rows[i], <Py_ssize_t>others[j])
                    if m.term == GRAPH else merged(m, <Py_ssize_t>rows[i], <Py_ssize_t>others[j]))
        return
    for j from 0 <= j < count by MAX_LEAF:
        size = min(MAX_LEAF, count - j)
        if m.term == SQUARES:
            overlap_tile(SQUARES, m, rows, n_rows, others + j, size, out + j, stride)
        else:
            overlap_tile(m.term, m, rows, n_rows, others + j, size, out + j, stride)


cdef inline void add_lines(const CenterColumns* centers, const SparseView* rows, Py_ssize_t row,
                           Py_ssize_t first, double* out, int wide) noexcept nogil:
    """Where each column has a line, no branch keeps their loads from overlapping."""
    cdef vf64[4] sums
    cdef const double* line
    cdef Py_ssize_t at
    cdef int v
    for v in range(wide):
        sums[v] = filled(0)
    for at in range(rows.starts[row], rows.stops[row]):
        line = centers.lines + rows.columns[at] * centers.width + first
        for v in range(wide):
            sums[v] = sums[v] + load(line + v * F64_LANES) * (2 * rows.values[at])
    for v in range(wide):
        store(out + first + v * F64_LANES, sums[v])


cdef inline void add_lists(const CenterColumns* centers, const SparseView* rows, Py_ssize_t row,
                           double* out) noexcept nogil:
    cdef Py_ssize_t at, j, column, width = centers.width
    cdef const double* line
    cdef double x
    memset(out, 0, width * sizeof(double))
    for at in range(rows.starts[row], rows.stops[row]):
        column, x = rows.columns[at], 2 * rows.values[at]
        if centers.line_of[column] < 0:
            for j in range(centers.lists.starts[column], centers.lists.stops[column]):
                out[centers.lists.columns[j]] += x * centers.lists.values[j]
            continue
        line = centers.lines + centers.line_of[column] * width
        for j from 0 <= j < width by F64_LANES:
            store(out + j, load(out + j) + load(line + j) * x)


cdef double center_squares(const CenterColumns* centers, const SparseView* rows, Py_ssize_t row,
                           double norm, double* out) noexcept nogil:
    cdef Py_ssize_t j, width = centers.width
    cdef vf64 square, least = filled(INFINITY)
    if centers.line_of != NULL:
        add_lists(centers, rows, row, out)
    else:
        for j from 0 <= j < width by 4 * F64_LANES:
            if width - j >= 4 * F64_LANES:
                add_lines(centers, rows, row, j, out, 4)
            elif width - j == 3 * F64_LANES:
                add_lines(centers, rows, row, j, out, 3)
            elif width - j == 2 * F64_LANES:
                add_lines(centers, rows, row, j, out, 2)
            else:
                add_lines(centers, rows, row, j, out, 1)
    for j from 0 <= j < width by F64_LANES:
        square = (load(centers.norms + j) + norm) - load(out + j)
        store(out + j, square)
        least = vmin(least, square)
    least = lane_min(least)
    return lane(&least, 0)


cdef Py_ssize_t first_within(const double* values, Py_ssize_t count, double limit) noexcept nogil:
    cdef unsigned long long bits = 0
    cdef Py_ssize_t j, first
    for first from 0 <= first < count by GRAIN:
        for j from 0 <= j < min(GRAIN, count - first) by F64_LANES:
            bits |= <unsigned long long>not_above(load(values + first + j), filled(limit)) << j
        if bits:
            break
    return first + lowest_bit(bits)
