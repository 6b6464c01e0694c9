"""The walk of OPTICS, and the steep areas of its reachability plot."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.rows cimport round_up
from peakcore._base.team cimport Team
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, kernels
from peakcore._neighbors.index cimport Index, lowest_bit

from peakcore._metrics.panels import pack


cdef class Walk:
    """Each node of the tree knows its best and its worst unvisited place, so that a step reads only
    the leaves in which it could lower a reachability."""
    cdef Index index
    cdef const double[::1] panels
    cdef const Py_ssize_t[::1] ranks
    # The total that would improve each place: its reachability, capped; -1 once it is visited.
    cdef double[::1] limits, reachability, worst, scratch
    cdef Py_ssize_t[::1] predecessors, best

    cdef inline Py_ssize_t better(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        if a < 0 or b < 0:
            return max(a, b)
        if self.reachability[a] != self.reachability[b]:
            return a if self.reachability[a] < self.reachability[b] else b
        return a if self.ranks[a] < self.ranks[b] else b

    cdef void summarise(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t place, best = -1
        cdef double worst = -1
        if node < self.index.tree.first_leaf:
            best = self.better(self.best[2 * node + 1], self.best[2 * node + 2])
            worst = max(self.worst[2 * node + 1], self.worst[2 * node + 2])
        else:
            for place in range(self.index.tree.start[node], self.index.tree.stop[node]):
                if self.limits[place] >= 0:
                    best, worst = self.better(best, place), max(worst, self.limits[place])
        self.best[node], self.worst[node] = best, worst

    cdef bint offer(self, Py_ssize_t node, Py_ssize_t place, double core) noexcept nogil:
        """Visit `place`, and lower what it can under `node`. Returns whether anything changed."""
        cdef const double* point = self.index.space.row(place)
        cdef Py_ssize_t start = self.index.tree.start[node], stop = self.index.tree.stop[node]
        cdef Py_ssize_t other
        cdef bint changed = start <= place < stop
        cdef double[GRAIN] totals
        cdef unsigned long long hits
        cdef double reach
        if not changed and (core > self.worst[node] or self.index.least(
                point, point, node, &self.scratch[0]) > self.worst[node]):
            return False
        if node < self.index.tree.first_leaf:
            changed |= self.offer(2 * node + 1, place, core)
            changed |= self.offer(2 * node + 2, place, core)
        elif core < INFINITY:
            kernels.distances(&self.index.space.measure, point, 1,
                              &self.panels[start * self.index.tree.d],
                              round_up(stop - start, F64_LINE), totals, 0)
            kernels.within(totals, 1, round_up(stop - start, F64_LINE), &self.limits[start], &hits)
            while hits:
                other = start + lowest_bit(hits)
                hits &= hits - 1
                reach = max(totals[other - start], core)
                if reach < self.reachability[other]:
                    self.reachability[other] = self.limits[other] = reach
                    self.predecessors[other], changed = place, True
        if changed:
            self.summarise(node)
        return changed


def walk(Index index, const double[::1] cores, double reach, Team team):
    """The places in the order visited, and each one's reachability, as a total, and predecessor."""
    cdef Walk state = Walk()
    cdef Py_ssize_t i, place, n = index.n, n_nodes = 2 * index.tree.first_leaf + 1
    cdef Py_ssize_t[::1] ordering = np.empty(n, np.intp)
    state.index, state.ranks = index, index.order
    state.panels = pack(index.space.points, None, team)
    state.limits = np.append(np.full(n, reach), np.full(GRAIN, -1.0))
    state.reachability, state.predecessors = np.full(n, INFINITY), np.full(n, -1, np.intp)
    state.best, state.worst = np.empty(n_nodes, np.intp), np.empty(n_nodes)
    state.scratch = np.empty(9 * index.tree.d)
    with nogil:
        for i in range(n_nodes - 1, -1, -1):
            state.summarise(i)
        for i in range(n):
            team.reached = max(team.reached, i / <double>n)
            if team.stopped():
                break
            place = ordering[i] = state.best[0]
            state.limits[place] = -1
            state.offer(0, place, cores[place])
    team.check()
    return np.asarray(ordering), np.asarray(state.reachability), np.asarray(state.predecessors)


cdef Py_ssize_t area_end(const double[::1] ratios, Py_ssize_t start, double steep, int direction,
                         double patience) noexcept:
    """The last steep point of the area from `start`, which falls for direction 1 and else rises."""
    cdef Py_ssize_t i, end = start
    for i in range(start, ratios.shape[0]):
        if direction * ratios[i] >= direction * steep:
            end = i
        elif direction * ratios[i] < direction or i - end > patience:
            break
    return end


def valleys(const double[::1] plot, const Py_ssize_t[::1] before, double xi, double min_samples,
            double least_size, bint correct):
    """The ξ-clusters (Ankerst et al., 1999) as (first, last) steps, inner ones first.

    `plot` ends with an extra infinity, and `before` has the step of each step's predecessor, for
    the correction of Schubert and Gertz (2018).
    """
    with np.errstate(all="ignore"):
        quotients = np.divide(plot[:plot.shape[0] - 1], plot[1:])
    cdef const double[::1] ratios = quotients
    cdef Py_ssize_t step = 0, rise_end, fall_start, fall_end, first, last
    cdef double keep = 1 - xi, highest = 0, after
    cdef list falls = [], found = []
    while step < ratios.shape[0]:
        highest = max(highest, plot[step])
        if not (ratios[step] >= 1 / keep or ratios[step] <= keep):
            step += 1
            continue
        # A fall stays open while everything since has been well below its top.
        falls = [(start, end, max(between, highest)) for start, end, between in falls
                 if highest <= plot[<Py_ssize_t>start] * keep and highest < INFINITY]
        if ratios[step] >= 1 / keep:
            fall_end = area_end(ratios, step, 1 / keep, 1, min_samples)
            falls.append((step, fall_end, 0.0))
            step, highest = fall_end + 1, 0
            continue
        rise_end = area_end(ratios, step, keep, -1, min_samples)
        after = plot[rise_end + 1]
        for fall_start, fall_end, between in reversed(falls):
            first, last = fall_start, rise_end
            if plot[fall_start] * keep >= after:
                while first < fall_end and plot[first + 1] > after:
                    first += 1
            elif after * keep >= plot[fall_start]:
                while last > step and plot[last - 1] > plot[fall_start]:
                    last -= 1
            while correct and first < last and not (plot[first] > plot[last]
                                                    or first <= before[last] < last):
                last -= 1
            if not after * keep < between and last >= step and last - first + 1 >= least_size:
                found.append((first, last))
        step, highest = rise_end + 1, 0
    return np.array(found, np.intp).reshape(-1, 2)
