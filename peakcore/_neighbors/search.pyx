"""Each row's nearest among other rows; the first wins a tie."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.atomics cimport Flag, raise_flag
from peakcore._base.matrix cimport ceil_div, copy_row, round_up
from peakcore._base.sparse cimport SparseRows
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport Space, paired_squares
from peakcore._neighbors.centers cimport MOST_ROWS, CenterScreen, RowBounds
from peakcore._neighbors.lane_screen cimport LaneScreen
from peakcore._neighbors.traversal cimport Traversal
from peakcore._neighbors.tree cimport Tree
from peakcore._simd.dispatch cimport F32_LINE, F64_LINE, GRAIN, MAX_LEAF, SQUARES, kernels

from peakcore._base.order import sort_rows
from peakcore._base.slices import take
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.centers import FloatCenters
from peakcore._neighbors.coded_centers import CodedCenters, integers_pay
from peakcore._neighbors.sparse_centers import nearest_sparse
from peakcore._neighbors.tree import search_tree

cdef enum:
    BATCH = 8
    TARGETS_A_POLL = 4096
    MOST_LANE_TARGETS = 256  # A close call measures them all.
    MOST_SCREENED_COLUMNS = 100_000  # Beyond them the margin is too wide to help.

# Only a row that is not finite, or nearly so, ends up this far from all targets.
cdef double IMPLAUSIBLE = 1e300


cdef class Nearest:
    """Queries and targets in one metric, by reduced distances, and what a search finds."""
    cdef Space queries, targets
    cdef Py_ssize_t[::1] rows
    cdef double[::1] distances  # or None
    cdef Flag suspicious

    cdef inline void record(self, Py_ssize_t query, Py_ssize_t row, double distance) noexcept nogil:
        self.rows[query] = row
        if self.distances is not None:
            self.distances[query] = distance
        if not distance < IMPLAUSIBLE:
            raise_flag(&self.suspicious)

    cdef void measure_found(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        """A screen gives only the rows."""
        if self.distances is not None:
            paired_squares(&self.queries.X, start, count, self.targets.row(0), &self.rows[start],
                           self.targets.measure.scale, &self.distances[start])

    cdef column_scale(self):
        return np.ones(self.targets.d) if self.targets.scale is None else self.targets.scale


cdef class Scan(Job):
    """Packs a block of queries, and measures them against every target."""
    cdef Nearest nearest
    cdef Team team
    cdef Py_ssize_t step

    cdef run(self, Nearest nearest, double cost, Team team):
        self.nearest, self.team = nearest, team
        self.size_blocks(nearest.queries.n, nearest.queries.d)
        team.run(self, ceil_div(nearest.queries.n, self.step), cost)

    cdef void size_blocks(self, Py_ssize_t n, Py_ssize_t d) noexcept:
        self.step = min(MAX_LEAF, round_up(ceil_div(2048, d), 32))
        self.scratch_bytes = min(self.step, round_up(n, F64_LINE)) * d * sizeof(double)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[MAX_LEAF] least, owners
        cdef Py_ssize_t i, start = index * self.step
        cdef Py_ssize_t count = min(self.step, self.nearest.queries.n - start)
        cdef Py_ssize_t* rows = &self.nearest.rows[start]
        cdef bint implausible = False
        self.measure(NULL, start, count, <double*>scratch, least, owners)
        for i in range(count):
            rows[i] = <int>owners[i]
            implausible |= not least[i] < IMPLAUSIBLE
        if implausible:
            raise_flag(&self.nearest.suspicious)
        if self.nearest.distances is not None:
            memcpy(&self.nearest.distances[start], least, count * sizeof(double))

    cdef void measure(self, const Py_ssize_t* listed, Py_ssize_t start, Py_ssize_t count,
                      double* panels, double* least, double* owners) noexcept nogil:
        cdef double[BATCH * MAX_LEAF] found
        cdef Py_ssize_t i, first, batch, padded = round_up(count, F64_LINE)
        cdef Py_ssize_t k = self.nearest.targets.n if count else 0
        self.nearest.queries.pack(listed, start, count, padded, panels)
        for i in range(padded):
            least[i], owners[i] = INFINITY, 0
        for first from 0 <= first < k by BATCH:
            batch = min(BATCH, k - first)
            self.nearest.targets.distances(self.nearest.targets.row(first), batch, panels, padded,
                                           found, padded)
            for i in range(batch):
                kernels.keep_least(found + i * padded, padded, first + i, least, owners)
            if (first + BATCH) % TARGETS_A_POLL == 0 and self.team.stopped():
                return


cdef class ScreenedScan(Scan):
    """Measures only the queries that a screen leaves in doubt."""
    cdef LaneScreen screen

    def __init__(self, Space targets):
        self.screen = LaneScreen(targets.points, targets.scale)

    cdef void size_blocks(self, Py_ssize_t n, Py_ssize_t d) noexcept:
        self.step = min(MAX_LEAF, round_up(ceil_div(2048, d), GRAIN))
        self.scratch_bytes = self.step * d * (sizeof(double) + sizeof(float))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[MAX_LEAF] least, owners
        cdef Py_ssize_t[MAX_LEAF] doubtful
        cdef Py_ssize_t i, start = index * self.step
        cdef Py_ssize_t count = min(self.step, self.nearest.queries.n - start)
        cdef double* panels = <double*>scratch
        self.nearest.queries.pack(NULL, start, count, round_up(count, GRAIN), panels)
        cdef Py_ssize_t n_doubtful = self.screen.assign(
            panels, count, <float*>(panels + self.step * self.nearest.queries.d),
            &self.nearest.rows[start], doubtful)
        self.nearest.measure_found(start, count)
        for i in range(n_doubtful):
            doubtful[i] += start
        self.measure(doubtful, 0, n_doubtful, panels, least, owners)
        for i in range(n_doubtful):
            self.nearest.record(doubtful[i], <int>owners[i], least[i])


cdef struct PointQuery:
    const double* point
    double least
    Py_ssize_t nearest
    Py_ssize_t own_side  # the child that was last chosen to go first


cdef class Descent(Traversal):
    """Takes each query down a tree on the targets."""
    cdef Nearest nearest
    cdef Tree tree
    cdef Panels panels

    cdef run(self, Nearest nearest, double cost, Team team):
        self.nearest, self.scratch_bytes = nearest, nearest.queries.d * sizeof(double)
        self.tree = search_tree(nearest.targets.points, nearest.column_scale(), F64_LINE, team)
        self.panels = Panels(nearest.targets, self.tree.order, team)
        self.first_leaf = self.tree.first_leaf
        team.run(self, ceil_div(nearest.queries.n, MAX_LEAF), cost)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row
        cdef PointQuery query
        for row in range(index * MAX_LEAF, min((index + 1) * MAX_LEAF, self.nearest.queries.n)):
            copy_row(&self.nearest.queries.X, row, <double*>scratch)
            query = PointQuery(point=<double*>scratch, least=INFINITY, nearest=0, own_side=0)
            self.traverse(&query, 0)
            self.nearest.record(row, query.nearest, query.least)

    cdef bint right_first(self, void* state, Py_ssize_t node) noexcept nogil:
        cdef PointQuery* query = <PointQuery*>state
        cdef bint right = query.point[self.tree.split_dims[node]] > self.tree.split_values[node]
        query.own_side = 2 * node + 1 + right
        return right

    cdef bint prune(self, void* state, Py_ssize_t node) noexcept nogil:
        cdef PointQuery* query = <PointQuery*>state
        if node == query.own_side:
            return False
        cdef Py_ssize_t parent = (node - 1) >> 1, column = self.tree.split_dims[parent]
        cdef double to_split = (query.point[column] - self.tree.split_values[parent]
                                ) * self.tree.scale[column]
        # Gaps are rounded differently from the distances, and must not hide a tie.
        cdef double reach = query.least * (1 + 1e-12)
        return to_split * to_split > reach or not self.tree.gap_to(node, query.point) <= reach

    cdef void base_case(self, void* state, Py_ssize_t leaf) noexcept nogil:
        cdef PointQuery* query = <PointQuery*>state
        cdef double[4 * F64_LINE] found
        cdef Py_ssize_t row, start = self.tree.start[leaf], count = self.tree.stop[leaf] - start
        cdef Py_ssize_t place, padded = round_up(count, F64_LINE)
        self.panels.distances(query.point, 1, start, count, found, 0)
        for place in range(count, padded):
            found[place] = INFINITY
        # A leaf's rows rise, so its first is the one that would win a tie.
        place = kernels.first_least(found, padded)
        cdef double least = found[place]
        if least <= query.least and least < INFINITY:
            row = self.tree.order[start + place]
            if least < query.least or row < query.nearest:
                query.nearest, query.least = row, least


cdef class Screening(Job):
    cdef Nearest nearest
    cdef CenterScreen screen

    cdef run(self, Nearest nearest, double cost, Team team):
        cdef Py_ssize_t n = nearest.queries.n, k = nearest.targets.n, d = nearest.targets.d
        # A group of targets fills at most 256 kB, and a close call measures all of it.
        is_coded = nearest.targets.scale is None and integers_pay(n, k, d, True)
        width = min(round_up(k, F32_LINE if k <= 48 and not is_coded else 64),
                    round_up(ceil_div(1 << 16, d), 64), 64 if is_coded else 256)
        points, order = nearest.targets.points, np.arange(k)
        if k > 2 * width and n > 500:  # Close calls then fall within few groups.
            order = np.asarray(search_tree(points, nearest.column_scale(), F32_LINE, team).order)
        self.nearest = nearest
        if is_coded:
            self.screen = CodedCenters(nearest.queries.points, points, order, width, team)
        else:
            self.screen = FloatCenters(points, nearest.targets.scale, order, width)
        self.scratch_bytes = (self.screen.scratch_bytes
                              + self.screen.block_size * self.screen.n_groups * sizeof(float))
        team.run(self, ceil_div(n, self.screen.block_size), cost)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef int[MOST_ROWS] rows
        cdef float[MOST_ROWS] upper
        cdef Py_ssize_t i, size = self.screen.block_size, start = index * size
        cdef Py_ssize_t count = min(size, self.nearest.queries.n - start)
        cdef RowBounds bounds = RowBounds(
            start=start, size=size, labels=&self.nearest.rows[start], upper=&upper[0],
            lower=<float*>(scratch + self.screen.scratch_bytes))
        for i in range(MOST_ROWS):
            rows[i] = i
        self.screen.assign(&self.nearest.queries.X, &bounds, rows, count, True, scratch)
        for i in range(count):
            if not upper[i] < 1e13:
                raise_flag(&self.nearest.suspicious)
        self.nearest.measure_found(start, count)


cdef search(X, Space targets, distances, check, Team team):
    cdef Py_ssize_t n = len(X), k = targets.n, d = targets.d
    cdef double by_scan = costs.nearest_by_scan(n, k, d)
    if targets.source is not None:
        by_scan = n * k * targets.source.pair_cost
    cdef double by_screen = costs.nearest_by_screen(n, round_up(k, F32_LINE), d)
    cdef double in_lanes = costs.nearest_in_lanes(n, k, d), by_tree = costs.nearest_by_tree(n, d)
    cdef bint squared = targets.measure.combine == SQUARES and not targets.measure.tagged
    # Wider vectors speed up the screens more than the tree.
    cdef bint descends = squared and costs.prefers(
        "nearest_by_tree", d < 12 and min(k, n) > 56 * kernels.lanes * 1.6 ** d)
    cdef bint screens = squared and not descends and d < MOST_SCREENED_COLUMNS
    # Equal targets would make every call a close one, and leave a tree nothing to prune.
    if (descends and by_tree > costs.sort(k)) or (
            screens and min(by_scan, by_screen, in_lanes) > 8 * costs.sort(k + 200)):
        order, is_first = sort_rows(targets.points, None, team)
        if not is_first.all():
            kept = np.sort(order[is_first])
            return take(kept, search(X, targets.take(kept, team), distances, check, team), team)
    cdef Nearest nearest = Nearest()
    nearest.queries, nearest.targets, nearest.distances = targets.on(X), targets, distances
    nearest.rows = rows = np.empty(n, np.intp)
    if descends:
        Descent().run(nearest, by_tree, team)
    elif screens and costs.prefers("nearest_in_lanes", k <= MOST_LANE_TARGETS and in_lanes < min(
            by_scan, by_screen) and not integers_pay(n, k, d, True)):
        ScreenedScan(targets).run(nearest, in_lanes, team)
    elif screens and costs.prefers("nearest_by_screen", by_screen < by_scan):
        Screening().run(nearest, by_screen, team)
    else:
        Scan().run(nearest, by_scan, team)
    if nearest.suspicious and check is not None:
        check()
    return rows


def nearest_labels(X, Y, scale, Team team, check=None):
    """For each row of X, the nearest row of float64 Y, by scaled Euclidean distance.

    X need not have been checked, which saves a pass: `check` is called if a row may not be finite.
    """
    if isinstance(X, SparseRows) or isinstance(Y, SparseRows):
        return nearest_sparse(X, Y, scale, team)
    return search(X, Space(Y, SQUARED, scale), None, check, team)


def nearest_rows(X, Y, scale, Team team):
    """The same, and the squared distances to them."""
    squares = np.empty(len(X))
    if isinstance(X, SparseRows) or isinstance(Y, SparseRows):
        return nearest_sparse(X, Y, scale, team, squares), squares
    return search(X, Space(Y, SQUARED, scale), squares, None, team), squares


def nearest_in(X, Space space, Team team):
    """For each encoded row of X, the nearest row of the space and the distance to it."""
    found = np.empty(len(X))
    return search(X, space.reduced(), found, None, team), space.to_distances(found, team)
