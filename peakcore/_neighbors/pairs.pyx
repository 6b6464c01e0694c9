"""The search for close pairs of rows, behind every neighbour query."""

from libc.math cimport INFINITY

from peakcore._base.matrix cimport lowest_bit, round_up
from peakcore._base.team cimport Team
from peakcore._metrics.codes cimport code_hits, codes_in, encode_row, length_above, square_limit
from peakcore._metrics.space cimport BOUND, EXACT, STRIP, squared_error
from peakcore._neighbors.adjacency cimport Adjacent
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.traversal cimport Traversal, level_of
from peakcore._simd.dispatch cimport GRAIN, SQUARES, kernels

cdef enum:
    # Among fewer targets, most screened rows would have to be measured again.
    LEAST_SCREENED = 4 * GRAIN + 1
    NODES_A_POLL = 1024
    # In more, a query seldom misses a box that its leaf reaches.
    FEW_COLUMNS = 7


cdef class PairSearch(Traversal):
    """Takes each leaf of queries through the targets, nearest nodes first."""

    cdef int run(self, Index queries, Index targets, double n_kept, Team team) except -1:
        self.queries, self.targets, self.tree, self.team = queries, targets, targets.tree, team
        self.first_leaf = self.tree.first_leaf
        self.scratch_bytes = targets.space.probe_bytes(GRAIN) + targets.scratch_bytes
        self.coded, self.adjacency = targets.codes_for(queries, team), targets.adjacency()
        if self.adjacency is not None:
            self.scratch_bytes = self.adjacency.scratch_bytes
        if self.coded is not None:
            self.scratch_bytes += self.coded.scratch_bytes + 64 + 4 * GRAIN * (
                self.coded.codes.depth + 4)
        self.scratch_bytes += self.own_bytes
        self.tests_each_query = (targets.boxed and targets.space.measure.combine == SQUARES
                                 and targets.space.scale is None and self.tree.d <= FEW_COLUMNS)
        return team.run(self, queries.tree.first_leaf + 1,
                        targets.search_cost(n_kept) * queries.n / targets.n)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef QueryLeaf queries
        cdef Py_ssize_t i, leaf = self.queries.tree.first_leaf + index
        queries.own, scratch = scratch, scratch + self.own_bytes
        if self.adjacency is not None:
            self.meet_adjacent(leaf, scratch)
            return
        queries.leaf, queries.first, queries.reach = leaf, self.queries.tree.start[leaf], -1
        queries.count = self.queries.tree.stop[leaf] - queries.first
        for i in range(GRAIN):
            queries.limits[i] = self.limit(queries.first + i) if i < queries.count else -1
            queries.reach = max(queries.reach, queries.limits[i])
        queries.lo, queries.hi = &self.queries.tree.lo[leaf, 0], &self.queries.tree.hi[leaf, 0]
        queries.scratch = <double*>(scratch + self.targets.space.probe_bytes(GRAIN))
        queries.probe.count, queries.probe.out = 0, <double*>scratch
        # Its own leaf first, which usually brings the limits close to their final values.
        if (self.queries is self.targets and queries.reach >= 0
                and not self.prune_node(&queries, leaf)):
            self.base_case(&queries, leaf)
        queries.bounds[0][0] = 0
        self.traverse(&queries, 0)

    cdef void meet_adjacent(self, Py_ssize_t leaf, char* scratch) noexcept nogil:
        cdef Py_ssize_t query
        cdef Adjacent found
        cdef const double* point
        cdef double limit
        found.places = NULL
        for query in range(self.queries.tree.start[leaf], self.queries.tree.stop[leaf]):
            limit, point = self.limit(query), self.queries.space.row(query)
            if limit < 0:
                continue
            if found.places == NULL:
                found = self.adjacency.begin(scratch)
            self.adjacency.list_adjacent(&found, point)
            limit = self.offer(query, &found, limit)
            if self.adjacency.reaches_others(point, limit):
                self.adjacency.list_others(&found, point, limit)
                self.offer(query, &found, limit)

    cdef double offer(self, Py_ssize_t query, const Adjacent* found, double limit) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(found.count):
            if found.distances[i] <= limit:
                limit = self.pair_base_case(query, found.places[i], found.distances[i])
        return limit

    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef QueryLeaf* queries = <QueryLeaf*>query
        cdef double bound = queries.bounds[level_of(node)][node & 1]
        if bound > queries.reach or bound == INFINITY:
            return True
        if node == queries.leaf and self.queries is self.targets:
            return True
        if node % NODES_A_POLL == NODES_A_POLL - 1 and self.team.stopped():
            return True
        # A few far queries give their leaf a wide box and a long reach.
        if self.tests_each_query and queries.probe.count and not kernels.reaches_box(
                queries.probe.panels, queries.probe.width, self.tree.d, queries.limits,
                &self.tree.lo[node, 0], &self.tree.hi[node, 0]):
            return True
        return self.prune_node(queries, node)

    cdef bint right_first(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef QueryLeaf* queries = <QueryLeaf*>query
        cdef double* bounds = queries.bounds[level_of(node) + 1]
        cdef double left, right
        left = self.targets.lower_bound(queries.lo, queries.hi, 2 * node + 1, queries.scratch)
        right = self.targets.lower_bound(queries.lo, queries.hi, 2 * node + 2, queries.scratch)
        bounds[1], bounds[0] = left, right  # Left children have odd numbers.
        if left != right:
            return right < left
        return self.queries is self.targets and queries.first >= self.tree.start[2 * node + 2]

    cdef void base_case(self, void* query, Py_ssize_t leaf) noexcept nogil:
        cdef QueryLeaf* queries = <QueryLeaf*>query
        cdef unsigned long long[STRIP] hits
        cdef Py_ssize_t start, stop = self.tree.stop[leaf]
        cdef int i, count
        if not queries.probe.count:
            self.aim(queries)
        for start from self.tree.start[leaf] <= start < stop by STRIP:
            count = min(STRIP, stop - start)
            if self.coded is not None:
                self.screen_codes(queries, start, count, hits)
            else:
                self.targets.space.strip(&queries.probe, NULL, start, count)
                kernels.within(queries.probe.out, count, queries.probe.width, queries.limits, hits)
            if self.coded is not None or queries.probe.precision != EXACT:
                self.confirm(queries, start, count, hits)
            self.strip_base_case(queries, start, count, hits)
        queries.reach = -1
        for i in range(queries.count):
            queries.reach = max(queries.reach, queries.limits[i])

    cdef void aim(self, QueryLeaf* queries) noexcept nogil:
        cdef bint bounds = self.targets.n >= LEAST_SCREENED and self.coded is None
        queries.probe = self.queries.space.probe(
            NULL, queries.first, queries.count, BOUND if bounds else EXACT,
            <char*>queries.probe.out)
        if self.coded is None:
            return
        cdef Py_ssize_t i, d = self.targets.space.d
        queries.codes = codes_in(<char*>queries.scratch + round_up(self.targets.scratch_bytes, 64),
                                 GRAIN, d, True, True)
        for i in range(GRAIN):
            encode_row(&self.coded.centring.screen, &self.queries.space.X,
                       queries.first + min(i, queries.count - 1), &queries.codes, i,
                       queries.codes.words + GRAIN * queries.codes.depth)

    cdef void screen_codes(self, QueryLeaf* queries, Py_ssize_t start, int count,
                           unsigned long long* hits) noexcept nogil:
        """Leave hits only for the rows that are within some query's limit, but for rounding."""
        cdef int[STRIP] rows
        cdef float[STRIP] no_limits
        cdef float[GRAIN] limits
        cdef float[STRIP * GRAIN] squares
        cdef float error = self.coded.largest_error(start, count)
        cdef int i, j
        for i in range(count):
            rows[i], no_limits[i] = start + i, -INFINITY
        for j in range(GRAIN):
            limits[j] = -INFINITY if queries.limits[j] < 0 else square_limit(
                length_above(queries.limits[j], self.coded.centring.unit),
                error + queries.codes.errors[j])
        code_hits(&self.coded.codes, rows, count, &queries.codes, 0, GRAIN, no_limits, limits,
                  squares, hits)
        for i in range(count):
            while hits[i]:
                j = lowest_bit(hits[i])
                if (1 - 1e-10) * squared_error(&self.queries.space.X, queries.first + j,
                                               self.targets.space.row(start + i)
                                               ) <= queries.limits[j]:
                    break
                hits[i] &= hits[i] - 1

    cdef void confirm(self, QueryLeaf* queries, Py_ssize_t start, int count,
                      unsigned long long* hits) noexcept nogil:
        """Replace the hits of lower bounds by those of exact distances."""
        cdef int i, width = queries.probe.width
        for i in range(count):
            if hits[i] and self.prune_row(queries, start + i):
                hits[i] = 0
            elif hits[i]:
                self.targets.space.make_exact(&queries.probe, start + i, i)
                kernels.within(queries.probe.out + i * width, 1, width, queries.limits, &hits[i])

    cdef void strip_base_case(self, QueryLeaf* queries, Py_ssize_t start, int count,
                              const unsigned long long* hits) noexcept nogil:
        cdef unsigned long long bits
        cdef double distance
        cdef int i, j
        for i in range(count):
            bits = hits[i]
            while bits:
                j = lowest_bit(bits)
                bits &= bits - 1
                distance = queries.probe.out[i * queries.probe.width + j]
                if distance <= queries.limits[j]:
                    queries.limits[j] = self.pair_base_case(queries.first + j, start + i, distance)

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return INFINITY

    cdef bint prune_node(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil:
        return False

    cdef bint prune_row(self, QueryLeaf* queries, Py_ssize_t row) noexcept nogil:
        return False

    cdef double pair_base_case(self, Py_ssize_t query, Py_ssize_t row,
                               double distance) noexcept nogil:
        return -1
