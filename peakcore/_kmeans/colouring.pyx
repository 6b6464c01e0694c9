"""Places the groups of rows that must-links and cannot-links bind.

A placement's violations are its cannot-links within one cluster, the rows by which clusters exceed
their largest size, and the rows that they lack beyond what the unbound rows can supply.
"""

from heapq import heappop, heappush

import numpy as np

from libc.math cimport exp
from libc.stdint cimport uint64_t

from peakcore._base.team cimport Team
from peakcore._base.union_find cimport unite

from peakcore._kmeans.placing import rival_lists


def components(Py_ssize_t n, const Py_ssize_t[:, :] pairs):
    """For each of n items, the lowest that the pairs connect it to."""
    cdef Py_ssize_t[::1] parents = np.arange(n)
    cdef Py_ssize_t i
    for i in range(pairs.shape[0]):
        unite(&parents[0], pairs[i, 0], pairs[i, 1])
    for i in range(n):
        parents[i] = parents[parents[i]]
    return np.asarray(parents)


cdef class Colouring:
    cdef Team team
    cdef const Py_ssize_t[::1] counts, starts, rivals, lo, hi
    cdef Py_ssize_t[::1] colours, loads, clashes
    cdef Py_ssize_t m, k, n_unbound, lacking
    cdef readonly Py_ssize_t violations

    def __init__(self, counts, cannot, lo, hi, Py_ssize_t n_unbound, Team team):
        self.m, self.k, self.n_unbound, self.team = len(counts), len(lo), n_unbound, team
        self.counts, self.lo, self.hi = counts, lo, hi
        self.starts, self.rivals = rival_lists(cannot, self.m)
        self.clashes = np.zeros(self.k, np.intp)

    def start_from(self, colours):
        """Later steps change `colours` in place."""
        self.colours = colours
        self.loads = loads = np.bincount(colours, self.counts, self.k).astype(np.intp)
        self.lacking = (self.lo - loads).clip(0).sum()
        inside = np.count_nonzero(colours.repeat(np.diff(self.starts)) == colours[self.rivals]) // 2
        self.violations = (inside + (loads - self.hi).clip(0).sum()
                           + max(0, self.lacking - self.n_unbound))

    cdef inline Py_ssize_t shift(self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t count,
                                 bint really) noexcept nogil:
        """How the violations of size change if this many rows go from a to b."""
        cdef Py_ssize_t fewer = self.loads[a] - count, more = self.loads[b] + count
        cdef Py_ssize_t lacking = self.lacking + (
            max(0, self.lo[a] - fewer) - max(0, self.lo[a] - self.loads[a])
            + max(0, self.lo[b] - more) - max(0, self.lo[b] - self.loads[b]))
        cdef Py_ssize_t change = (
            max(0, fewer - self.hi[a]) - max(0, self.loads[a] - self.hi[a])
            + max(0, more - self.hi[b]) - max(0, self.loads[b] - self.hi[b])
            + max(0, lacking - self.n_unbound) - max(0, self.lacking - self.n_unbound))
        if really:
            self.loads[a], self.loads[b], self.lacking = fewer, more, lacking
        return change

    cdef void weigh(self, Py_ssize_t group) noexcept nogil:
        """Leave in `clashes` how each colour for this group would change the violations."""
        cdef Py_ssize_t i, b, own, a = self.colours[group]
        self.clashes[:] = 0
        for i in range(self.starts[group], self.starts[group + 1]):
            self.clashes[self.colours[self.rivals[i]]] += 1
        own = self.clashes[a]
        for b in range(self.k):
            self.clashes[b] += -own + (self.shift(a, b, self.counts[group], False) if a != b else 0)

    cdef inline void recolour(self, Py_ssize_t group, Py_ssize_t b) noexcept nogil:
        if b != self.colours[group]:
            self.shift(self.colours[group], b, self.counts[group], True)
            self.colours[group], self.violations = b, self.violations + self.clashes[b]

    def hardest_first(self, const double[:, ::1] costs):
        """A placement that takes next the group with the fewest clusters left open to it, and gives
        it the cheapest of them (Brélaz's DSATUR). It is exact for two clusters, sizes aside."""
        cdef Py_ssize_t[::1] colours = np.full(self.m, -1, np.intp), closed = np.zeros_like(colours)
        cdef int[:, ::1] clashes = np.zeros((self.m, self.k), np.intc)
        cdef Py_ssize_t group, rival, i, b, best
        queue = sorted([(0, self.starts[i] - self.starts[i + 1], i) for i in range(self.m)])
        while queue:
            group, best = heappop(queue)[2], 0
            if colours[group] >= 0:
                continue
            for b in range(self.k):
                if clashes[group, b] < clashes[group, best] or (
                        clashes[group, b] == clashes[group, best]
                        and costs[group, b] < costs[group, best]):
                    best = b
            colours[group] = best
            for i in range(self.starts[group], self.starts[group + 1]):
                rival = self.rivals[i]
                clashes[rival, best] += 1
                if clashes[rival, best] == 1 and colours[rival] < 0:
                    closed[rival] += 1
                    heappush(queue, (-closed[rival], self.starts[rival] - self.starts[rival + 1],
                                     rival))
            self.team.stopped()
            self.team.check()
        return np.asarray(colours)

    def repair(self, const double[:, ::1] costs):
        """Move groups singly while the fine for a violation rises, so the cheapest go first."""
        cdef Py_ssize_t group, b, best, sweep
        cdef double fine = 1e-2 * np.ptp(costs, axis=1).mean() / self.k + 1e-300
        with nogil:
            for sweep in range(14):
                if not self.violations or self.team.stopped():
                    break
                for group in range(self.m):
                    self.weigh(group)
                    best = self.colours[group]
                    for b in range(self.k):
                        if (costs[group, b] + fine * self.clashes[b]
                                < costs[group, best] + fine * self.clashes[best]):
                            best = b
                    self.recolour(group, best)
                fine *= 2 if sweep < 9 else 100
        self.team.check()

    def anneal(self, Py_ssize_t n_sweeps, double warmest):
        """Recolour at random, ever more averse to violations, until there are none."""
        cdef Py_ssize_t sweep, group, b, best, fewest
        cdef uint64_t state = n_sweeps
        cdef double[32] odds
        cdef double total, weight
        with nogil:
            for sweep in range(n_sweeps):
                if not self.violations or self.team.stopped():
                    break
                for b in range(32):
                    odds[b] = exp(-b / (warmest * (0.12 / warmest) ** (sweep / <double>n_sweeps)))
                for group in range(self.m):
                    self.weigh(group)
                    fewest, total, best = 0, 0, 0
                    for b in range(self.k):
                        fewest = min(fewest, self.clashes[b])
                    for b in range(self.k):
                        weight = odds[min(self.clashes[b] - fewest, 31)]
                        total += weight
                        state = state * 6364136223846793005ULL + 1442695040888963407ULL
                        best = b if (state >> 11) * 2.0 ** -53 * total < weight else best
                    self.recolour(group, best)
                    if not self.violations:
                        break
        self.team.check()

    def improve(self, const double[:, ::1] costs):
        """Lower the cost of a valid placement. A group that moves from a to b takes along all that
        cannot-links tie to it within those two clusters (a Kempe chain), so it stays valid."""
        cdef Py_ssize_t[::1] chain = np.empty(self.m, np.intp), seen = np.full(self.m, -1, np.intp)
        cdef Py_ssize_t[::1] refused = np.full(self.m, -1, np.intp)
        cdef Py_ssize_t group, a, b, i, j, size, other, count, pair
        cdef double change
        with nogil:
            for group in range(self.m):
                if group % 256 == 0 and self.team.stopped():
                    break
                for b in range(self.k):
                    a = self.colours[group]
                    pair = min(a, b) * self.k + max(a, b)
                    if not costs[group, b] < costs[group, a] or refused[group] == pair:
                        continue
                    chain[0], seen[group] = group, group * self.k + b
                    i, size, count, change = 0, 1, 0, 0
                    while i < size and (size < 64 or self.k == 2):
                        other = self.colours[chain[i]]
                        change += costs[chain[i], a + b - other] - costs[chain[i], other]
                        count += self.counts[chain[i]] * (1 if other == a else -1)
                        for j in range(self.starts[chain[i]], self.starts[chain[i] + 1]):
                            if (self.colours[self.rivals[j]] == a + b - other
                                    and seen[self.rivals[j]] != seen[group]):
                                chain[size], seen[self.rivals[j]] = self.rivals[j], seen[group]
                                size += 1
                        i += 1
                    if i == size and change < 0 and self.shift(a, b, count, False) <= 0:
                        self.shift(a, b, count, True)
                        for i in range(size):
                            self.colours[chain[i]] = a + b - self.colours[chain[i]]
                    else:
                        for i in range(size):
                            refused[chain[i]] = pair
        self.team.check()
