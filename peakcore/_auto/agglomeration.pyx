"""Joins clusters that touch, across the busiest border first."""

import numpy as np

from libc.math cimport INFINITY, log, pow, sqrt

from peakcore._auto.profiles cimport LEAST_SIDE, MOST_PROFILED, Cut, Point, Profiles
from peakcore._base cimport costs
from peakcore._base.heap cimport Heap, HeapEntry, heap_pop, heap_push
from peakcore._base.team cimport Job, Team
from peakcore._base.union_find cimport find_root

from peakcore._auto import tuning

# One side's record of a border, in a list of them. It is current if neither side has since grown.
cdef struct Border:
    Py_ssize_t owner, other, next, time
    double edges, flow, gap, clearance, priority

cdef struct Cluster:
    Py_ssize_t first_border, last_border, next_atom, last_atom, time
    Py_ssize_t batch  # the last that it was in
    Py_ssize_t queued  # the best of its borders, which stands for all in the heap
    double size, weight
    double height  # the mean reciprocal radius
    double section  # the flow across it

cdef enum Verdict:
    UNJUDGED, JOIN, KEEP_APART

cdef enum:
    NONE = -1
    BATCH = 256
    RECUTS = 3

# Of the k² edges that could cross a line of rows, about this share does.
cdef double LINE_BREADTH = 0.2
cdef double BROAD = 1.5  # times a line


cdef class Agglomeration(Job):
    """Atoms with sizes, weights and heights, and `landscape.borders` between them. A border's
    priority is its flow over the product of its sides' sizes and their mean height.

    The next few borders are judged ahead, on threads. A verdict stands unless a side has grown."""
    cdef Team team
    cdef list buffers
    cdef Cluster* clusters
    cdef Border* borders
    cdef Py_ssize_t[::1] parents, slots
    cdef Py_ssize_t[:, ::1] merges
    cdef Py_ssize_t n_merges
    cdef Heap heap
    cdef double least_weight, size_power
    cdef HeapEntry[BATCH] batch
    cdef Verdict[BATCH] verdicts
    cdef Py_ssize_t[BATCH] judged

    def __init__(self, const Py_ssize_t[:, ::1] pairs, const double[:, ::1] sums,
                 const double[::1] sizes, const double[::1] weights, const double[::1] heights,
                 Team team):
        cdef Py_ssize_t a, i, n = sizes.shape[0], n_borders = 2 * pairs.shape[0]
        self.team, self.buffers, self.size_power = team, [], 1
        self.parents, self.slots = np.arange(n), np.full(n, NONE, np.intp)
        self.merges = np.empty((n, 2), np.intp)
        self.clusters = <Cluster*>self.allocate(n * sizeof(Cluster))
        self.borders = <Border*>self.allocate(n_borders * sizeof(Border))
        self.heap = Heap(<HeapEntry*>self.allocate(2 * n * sizeof(HeapEntry)), 0)
        for a in range(n):
            self.clusters[a] = Cluster(NONE, NONE, NONE, a, 0, 0, NONE, sizes[a], weights[a],
                                       heights[a], 0)
        for i in range(n_borders):
            a = pairs[i // 2, i % 2]
            self.borders[i] = Border(a, pairs[i // 2, 1 - i % 2], self.clusters[a].first_border, 0,
                                     sums[i // 2, 0], sums[i // 2, 1], sums[i // 2, 2],
                                     sums[i // 2, 3], -1)
            self.clusters[a].first_border = i

    cdef void* allocate(self, Py_ssize_t n_bytes) except NULL:
        cdef char[::1] room = np.empty(n_bytes + 8, np.byte)
        self.buffers.append(room)
        return &room[0]

    def run(self, double least_weight):
        """Join each two clusters of which one weighs less, unless they are kept apart. Return each
        atom's root, and the merges in order."""
        cdef Py_ssize_t a, n_batches = 0, n = self.parents.shape[0]
        self.least_weight = least_weight
        with nogil:
            for a in range(n):
                self.renew(a)
            while self.heap.size:
                n_batches += 1
                self.settle_batch(self.judge_batch(n_batches))
            for a in range(n):
                self.parents[a] = find_root(&self.parents[0], a)
        self.team.check()
        return np.asarray(self.parents), np.asarray(self.merges[:self.n_merges])

    cdef Py_ssize_t judge_batch(self, Py_ssize_t number) except -1 nogil:
        """Of two borders of one cluster, only the first is judged: it will usually be crossed."""
        cdef Py_ssize_t count = 0, n_judged = 0
        cdef double n_rows = 0
        cdef Cluster* a
        cdef Cluster* b
        while self.heap.size and count < BATCH:
            self.batch[count], self.verdicts[count] = self.pop(), UNJUDGED
            if self.batch[count].item == NONE:
                continue
            a = self.clusters + self.borders[self.batch[count].item].owner
            b = self.clusters + self.borders[self.batch[count].item].other
            if a.batch != number != b.batch:
                self.judged[n_judged], n_judged = count, n_judged + 1
                n_rows += min(a.size + b.size, MOST_PROFILED)
            a.batch = b.batch = number
            count += 1
        self.team.parallel_for(self, n_judged, costs.profiled_rows(n_rows))
        return count

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef const Border* border = self.borders + self.batch[self.judged[index]].item
        self.verdicts[self.judged[index]] = (KEEP_APART if self.keeps_apart(border, <Point*>scratch)
                                             else JOIN)

    cdef void settle_batch(self, Py_ssize_t count) noexcept nogil:
        """In order of priority, among the borders that its own merges bring up."""
        cdef Py_ssize_t i, time = self.n_merges
        cdef const Border* border
        for i in range(count):
            while self.heap.size and self.heap.entries[0].key < self.batch[i].key:
                self.settle(self.pop(), UNJUDGED)
            border = self.borders + self.batch[i].item
            if max(self.clusters[border.owner].time, self.clusters[border.other].time) > time:
                self.verdicts[i] = UNJUDGED
            self.settle(self.batch[i], self.verdicts[i])

    cdef void settle(self, HeapEntry entry, Verdict verdict) noexcept nogil:
        if entry.item == NONE or self.team.stopped():
            return
        cdef Border* border = self.borders + entry.item
        if border.priority == -entry.key and self.is_unchanged(border):
            border.priority = -1
            if verdict == JOIN or (verdict == UNJUDGED and not self.keeps_apart(border, NULL)):
                self.join(border)
        if self.clusters[border.owner].queued in (NONE, entry.item):
            self.queue(border.owner)

    cdef HeapEntry pop(self) noexcept nogil:
        """The first border and its key, or NONE if that is out of date."""
        cdef HeapEntry entry = heap_pop(&self.heap)
        cdef Py_ssize_t i = self.clusters[entry.item].queued
        if i == NONE or self.borders[i].priority != -entry.key:
            return HeapEntry(entry.key, NONE)
        self.clusters[entry.item].queued = NONE
        if not self.is_unchanged(self.borders + i):
            self.queue(entry.item)
            return HeapEntry(entry.key, NONE)
        return HeapEntry(entry.key, i)

    cdef bint keeps_apart(self, const Border* border, Point* room) noexcept nogil:
        """The caller's thread may pass NULL for the room."""
        return min(self.clusters[border.owner].weight,
                   self.clusters[border.other].weight) >= self.least_weight

    cdef inline bint is_unchanged(self, const Border* border) noexcept nogil:
        return border.time >= max(self.clusters[border.owner].time,
                                  self.clusters[border.other].time)

    cdef void join(self, const Border* border) noexcept nogil:
        cdef Py_ssize_t kept = border.owner, gone = border.other
        cdef Cluster* a = self.clusters + kept
        cdef Cluster* b = self.clusters + gone
        cdef double share = b.size / (a.size + b.size)
        a.section = max(a.section + share * (b.section - a.section), border.flow)
        a.height += share * (b.height - a.height)
        a.size, a.weight = a.size + b.size, a.weight + b.weight
        self.clusters[a.last_atom].next_atom, a.last_atom = gone, b.last_atom
        self.borders[a.last_border].next = b.first_border
        self.merges[self.n_merges, 0], self.merges[self.n_merges, 1] = kept, gone
        self.parents[gone], self.n_merges = kept, self.n_merges + 1
        a.time = b.time = self.n_merges
        b.first_border = b.queued = NONE
        self.renew(kept)

    cdef void renew(self, Py_ssize_t owner) noexcept nogil:
        """Leave a cluster one record for each neighbour, and queue the best."""
        cdef Cluster* a = self.clusters + owner
        cdef Py_ssize_t i = a.first_border, following
        cdef Border* border
        cdef Border* kept
        cdef const Cluster* b
        a.first_border = a.last_border = NONE
        while i != NONE:
            border = self.borders + i
            following, border.priority = border.next, -1
            border.other = find_root(&self.parents[0], border.other)
            if self.slots[border.other] != NONE:
                kept = self.borders + self.slots[border.other]
                kept.edges, kept.flow = kept.edges + border.edges, kept.flow + border.flow
                kept.gap = min(kept.gap, border.gap)
                kept.clearance = min(kept.clearance, border.clearance)
            elif border.other != owner:
                self.slots[border.other], border.next, a.first_border = i, a.first_border, i
                a.last_border = i if a.last_border == NONE else a.last_border
            i = following
        i = a.first_border
        while i != NONE:
            border = self.borders + i
            self.slots[border.other], border.owner, border.time = NONE, owner, self.n_merges
            if self.n_merges or owner < border.other:
                b = self.clusters + border.other
                border.priority = border.flow / (
                    sqrt(a.height * b.height) * pow(a.size * b.size, self.size_power))
            i = border.next
        self.queue(owner)

    cdef void queue(self, Py_ssize_t owner) noexcept nogil:
        cdef Py_ssize_t best = NONE, i = self.clusters[owner].first_border
        cdef double highest = -1
        while i != NONE:
            if self.borders[i].priority > highest and self.is_unchanged(self.borders + i):
                best, highest = i, self.borders[i].priority
            i = self.borders[i].next
        self.clusters[owner].queued = best
        if best != NONE:
            heap_push(&self.heap, -highest, owner)


cdef class ShapeAgglomeration(Agglomeration):
    """Keeps two clusters apart at a gap, a neck or a cliff, or at a valley in their profile."""
    cdef Profiles profiles
    cdef const Py_ssize_t[::1] starts
    cdef double k, least_size, least_void, neck, thin_neck, breadth_power, sparseness_power
    cdef double sparse_border, least_sparseness, clearance, contrast

    def judge_by(self, Profiles profiles, starts, Py_ssize_t k, double rows_in_radius,
                 double dimension):
        """The rows of `profiles`, if any, are in order of atom, and `starts` says where each is."""
        cdef Py_ssize_t a
        cdef double across
        self.profiles, self.starts, self.k, self.least_size = profiles, starts, k, (k + 1) // 2
        self.scratch_bytes = 0 if profiles is None else len(profiles.buffer)
        # Along a line, a radius holds half of its rows on each side.
        self.least_void = tuning.GAP_ROWS * log(self.starts[self.starts.shape[0] - 1]) / (
            (rows_in_radius + 0.5) / 2)
        # Along a line, chance leaves such clearances in every tail.
        self.clearance = tuning.CLIFF_CLEARANCE if dimension > 1 else INFINITY
        self.contrast = tuning.CLIFF_CONTRAST
        self.neck, self.thin_neck = tuning.NECK, tuning.THIN_NECK
        self.breadth_power, self.sparseness_power = tuning.BREADTH_POWER, tuning.SPARSENESS_POWER
        self.sparse_border, self.size_power = tuning.SPARSE_BORDER, tuning.SIZE_POWER
        self.least_sparseness = min(tuning.CHANCE_SPARSENESS, tuning.SPARSENESS_GROWTH * log(
            self.starts[self.starts.shape[0] - 1] / 1000.0))
        for a in range(self.parents.shape[0]):  # An atom is taken for a ball.
            across = self.clusters[a].size / k
            self.clusters[a].section = (k * k / 4.0 * pow(across, 1 - 1 / dimension)
                                        * min(1.0, across / 2) * self.clusters[a].height)

    cdef bint keeps_apart(self, const Border* border, Point* room) noexcept nogil:
        cdef const Cluster* a = self.clusters + border.owner
        cdef const Cluster* b = self.clusters + border.other
        cdef Cut cut
        if min(a.size, b.size) < self.least_size:
            return False
        # A void grows with the square of its length, unless the shapes are mere lines.
        cdef double gap = border.gap * sqrt(a.height * b.height)
        if pow(gap, max(1.0, min(self.breadth(a, b), 2.0))) > self.least_void:
            return True
        if min(a.weight, b.weight) < self.least_weight:
            return False
        return (self.is_neck(border) or self.is_cliff(border)
                or self.has_valley(border, &cut, 1, room))

    cdef inline double breadth(self, const Cluster* a, const Cluster* b) noexcept nogil:
        """Of the narrower, where a line has 1."""
        cdef const Cluster* narrower = a if a.section < b.section else b
        return narrower.section / narrower.height / (LINE_BREADTH * self.k * self.k)

    cdef bint is_neck(self, const Border* border) noexcept nogil:
        cdef const Cluster* a = self.clusters + border.owner
        cdef const Cluster* b = self.clusters + border.other
        cdef double breadth = self.breadth(a, b)
        # Even within a cluster an edge takes the larger of two radii, and is a tenth sparser.
        cdef double height = 1.1 * border.flow / border.edges
        cdef double sparseness = min(1.0, height / min(a.height, b.height))
        if breadth > BROAD and -log(sparseness) > max(
                self.sparse_border * self.k / sqrt(border.edges), self.least_sparseness):
            return True
        return (border.flow / min(a.section, b.section) * pow(sparseness, self.sparseness_power)
                < min(self.neck, self.thin_neck * pow(breadth, self.breadth_power)))

    cdef bint is_cliff(self, const Border* border) noexcept nogil:
        """Whether a dense cluster ends short of a sparse one, whose long edges reach across."""
        cdef const Cluster* a = self.clusters + border.owner
        cdef const Cluster* b = self.clusters + border.other
        return (border.clearance > self.clearance and min(a.size, b.size) >= 2 * self.k
                and max(a.height / b.height, b.height / a.height) > self.contrast)

    cdef bint has_valley(self, const Border* border, Cut* cut, int rounds,
                         Point* points) noexcept nogil:
        """Each further round starts from the sides that the last one's cut gave."""
        cdef const Cluster* a = self.clusters + border.owner
        cdef const Cluster* b = self.clusters + border.other
        if self.profiles is None or min(a.size, b.size) < LEAST_SIDE:
            return False
        cdef Py_ssize_t stride = <Py_ssize_t>(a.size + b.size) // MOST_PROFILED + 1
        points = self.profiles.points if points == NULL else points
        cdef Py_ssize_t count = self.load(border.owner, False, stride, points)
        count += self.load(border.other, True, stride, points + count)
        for _ in range(rounds):
            cut[0] = self.profiles.valley(points, count)
            if not self.profiles.is_real(cut, points, count, a.size + b.size):
                return False
        return True

    cdef Py_ssize_t load(self, Py_ssize_t atom, bint beyond, Py_ssize_t stride,
                         Point* points) noexcept nogil:
        cdef Py_ssize_t row, count = 0, skipped = 0
        while atom != NONE:
            row = self.starts[atom] + skipped
            while row < self.starts[atom + 1]:
                self.profiles.load(points + count, row, beyond)
                count, row = count + 1, row + stride
            skipped, atom = row - self.starts[atom + 1], self.clusters[atom].next_atom
        return count

    def recut(self, Py_ssize_t[::1] roots):
        """Where a valley keeps two clusters apart, move the border to it: atoms are too coarse.
        `roots` has each row's cluster, in the order of the atoms."""
        cdef Py_ssize_t i, a
        cdef Border* border
        cdef Cut cut
        for a in range(self.parents.shape[0]):
            i = self.clusters[a].first_border if self.parents[a] == a else NONE
            while i != NONE:
                border = self.borders + i
                if (self.is_unchanged(border) and (border.time or a < border.other)
                        and self.has_valley(border, &cut, RECUTS, NULL)):
                    self.move(a, border.other, &cut, 1, roots)
                    self.move(border.other, a, &cut, -1, roots)
                i = border.next

    cdef void move(self, Py_ssize_t atom, Py_ssize_t target, const Cut* cut, int sign,
                   Py_ssize_t[::1] roots) noexcept:
        cdef Py_ssize_t row, j
        cdef double along
        while atom != NONE:
            for row in range(self.starts[atom], self.starts[atom + 1]):
                along = -cut.threshold
                for j in range(self.profiles.d):
                    along += cut.slope[j] * self.profiles.rows[row, j]
                if sign * along > 0:
                    roots[row] = target
            atom = self.clusters[atom].next_atom
