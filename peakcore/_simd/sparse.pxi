# Distances between sparse rows, and along a graph. `overlaps.pxd` has the definitions.

cdef enum:
    TABLED_ROWS = 16  # two cache lines
    MOST_LINES = 1024
    MOST_BUCKETS = 16 * MOST_LINES
    AHEAD = 12

# A few rows, with a line of their values for each column in which any has one. Line 0 holds zeros,
# stands for all other columns, and ends each bucket's chain.
cdef struct LineTable:
    double lines[MOST_LINES][TABLED_ROWS]
    int columns[MOST_LINES]
    unsigned short following[MOST_LINES]
    unsigned short heads[MOST_BUCKETS]
    int n_lines, mask


cdef inline double merged_by(int combine, const Measure* m, Py_ssize_t a, Py_ssize_t b,
                             double unit) noexcept nogil:
    cdef Merge merge = merge_of(&m.sparse, a, &m.sparse, b)
    cdef vf64 total = filled(0), divisor = filled(unit)
    while advance(&merge):
        add_column(combine, m, NULL, 0, filled(merge.x), filled(merge.y), &total, &divisor,
                   False)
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


cdef inline Py_ssize_t line_of(const LineTable* table, int column) noexcept nogil:
    """The one test fails for a hit and a miss alike, so only a collision is mispredicted."""
    cdef Py_ssize_t line = table.heads[column & table.mask]
    while (table.columns[line] ^ column) * line:
        line = table.following[line]
    return line


cdef inline void clear_table(LineTable* table) noexcept nogil:
    memset(table.heads, 0, (table.mask + 1) * sizeof(short))
    memset(table.lines[0], 0, sizeof(table.lines[0]))
    table.columns[0], table.n_lines = 0, 1


cdef inline void enter(LineTable* table, int row, int column, double value) noexcept nogil:
    cdef Py_ssize_t v, line = line_of(table, column)
    if not line:
        line, table.n_lines = table.n_lines, table.n_lines + 1
        table.columns[line], table.following[line] = column, table.heads[column & table.mask]
        table.heads[column & table.mask] = line
        for v from 0 <= v < TABLED_ROWS by F64_LANES:
            store(&table.lines[line][v], filled(0))
    table.lines[line][row] = value


cdef inline void add_overlaps(int term, const LineTable* table, const SparseView* view,
                              const double* others, Py_ssize_t count, double* sums) noexcept nogil:
    """Of each of the others, with the table's rows. A column that is not shared adds 0."""
    cdef vf64[2 * PER_LINE] totals
    cdef vf64 x, y
    cdef const double* line
    cdef Py_ssize_t j, at, v
    for j in range(count):
        for v in range(2 * PER_LINE):
            totals[v] = load(sums + j * TABLED_ROWS + v * F64_LANES)
        for at in range(view.starts[<Py_ssize_t>others[j]], view.stops[<Py_ssize_t>others[j]]):
            line, x = table.lines[line_of(table, view.columns[at])], filled(2 * view.values[at])
            for v in range(2 * PER_LINE):
                y = load(line + v * F64_LANES)
                totals[v] = totals[v] + (x * y if term == SQUARES else (
                    vmax(vmin(x, y + y), filled(0)) - vmin(vmax(x, y + y), filled(0))))
        for v in range(2 * PER_LINE):
            store(sums + j * TABLED_ROWS + v * F64_LANES, totals[v])


cdef inline void sum_overlaps(int term, const SparseView* view, const double* rows,
                              Py_ssize_t n_rows, const double* others, Py_ssize_t count,
                              double* out, Py_ssize_t down, Py_ssize_t across) noexcept nogil:
    """The rows go in a table, a few at a time, and at most MAX_LEAF others look their columns up.
    A full table is used and cleared, which keeps each pair's sum in order of column."""
    cdef LineTable table
    cdef double[MAX_LEAF * TABLED_ROWS] sums
    cdef Py_ssize_t first, i, j, at, row, height, n_entries
    for first from 0 <= first < n_rows by TABLED_ROWS:
        height, n_entries, table.mask = min(TABLED_ROWS, n_rows - first), 0, 255
        for i in range(height):
            row = <Py_ssize_t>rows[first + i]
            n_entries += view.stops[row] - view.starts[row]
        while table.mask < min(16 * n_entries, MOST_BUCKETS) - 1:
            table.mask += table.mask + 1
        clear_table(&table)
        memset(sums, 0, count * TABLED_ROWS * sizeof(double))
        for i in range(height):
            row = <Py_ssize_t>rows[first + i]
            for at in range(view.starts[row], view.stops[row]):
                if table.n_lines == MOST_LINES:
                    add_overlaps(term, &table, view, others, count, sums)
                    clear_table(&table)
                enter(&table, i, view.columns[at], view.values[at])
        add_overlaps(term, &table, view, others, count, sums)
        for i in range(height):
            for j in range(count):
                out[(first + i) * down + j * across] = sums[j * TABLED_ROWS + i]


cdef inline void overlap_tile(int term, const Measure* m, const double* rows, Py_ssize_t n_rows,
                              const double* others, Py_ssize_t count, double* out,
                              Py_ssize_t stride) noexcept nogil:
    """Against at most MAX_LEAF others."""
    cdef double[MAX_LEAF] totals
    cdef double* line
    cdef double own, row
    cdef Py_ssize_t i, j, n_cancelled
    cdef bint swaps = count < n_rows <= MAX_LEAF  # An entry costs more to enter than to look up.
    sum_overlaps(term, &m.sparse, others if swaps else rows, count if swaps else n_rows,
                 rows if swaps else others, n_rows if swaps else count, out,
                 1 if swaps else stride, stride if swaps else 1)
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
    cdef const double* coming
    cdef Py_ssize_t at
    cdef int v
    for v in range(wide):
        sums[v] = filled(0)
    for at in range(rows.starts[row], rows.stops[row]):
        line = centers.lines + centers.line_of[rows.columns[at]] * centers.width + first
        coming = centers.lines + centers.width * centers.line_of[
            rows.columns[min(at + AHEAD, centers.last_entry)]]
        for v from 0 <= v < wide by PER_LINE:
            prefetch(coming + first + v * F64_LANES)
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
    if centers.has_lists:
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
