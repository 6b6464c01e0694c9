"""Communities of a weighted graph, by the Leiden method (Traag, Waltman and van Eck, 2019)."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team

from peakcore._base.grouping import packed

cdef enum:
    STEP = 512


cdef class SharedNeighbours(Job):
    """Weighs each edge by the Jaccard overlap of its ends' neighbourhoods, so that a row which
    bridges two groups counts for little. A row's edges to others share its weight."""
    cdef const int[:, ::1] graph
    cdef const double[::1] row_weights
    cdef float[:, ::1] out
    # Where the neighbour lists the row in turn, counted from 1; else 0.
    cdef unsigned char[:, ::1] returns

    cdef void block(self, Py_ssize_t index, char* marks) noexcept nogil:
        cdef Py_ssize_t i, j, m, shared, place, n = self.graph.shape[0], k = self.graph.shape[1]
        cdef const int* others
        cdef double total
        for i in range(index * STEP, min(n, (index + 1) * STEP)):
            # Only the marks that will be read are cleared.
            for j in range(k):
                others = &self.graph[self.graph[i, j], 0]
                for m in range(k):
                    marks[others[m]] = 0
            marks[i], total = 1, 0
            for j in range(k):
                marks[self.graph[i, j]] = 1
            for j in range(k):
                others, shared = &self.graph[self.graph[i, j], 0], 1
                place = 0
                for m in range(k):
                    shared += marks[others[m]] & (others[m] != self.graph[i, j])
                    place = m + 1 if others[m] == i else place
                self.returns[i, j] = place
                self.out[i, j] = (self.graph[i, j] != i) * shared / (2.0 * (k + 1) - shared)
                total += self.out[i, j]
            for j in range(k):
                self.out[i, j] *= self.row_weights[i] / (total or 1)


cdef class Graph:
    """Each edge is listed at both its ends. A node's volume includes the edges within it."""
    cdef readonly Py_ssize_t n
    cdef Py_ssize_t[::1] starts
    cdef int[::1] targets
    cdef float[::1] weights
    cdef double[::1] volumes  # They sum to 1.

    cdef allocate(self, Py_ssize_t n, Py_ssize_t n_edges):
        self.n, self.starts, self.volumes = n, np.zeros(n + 2, np.intp), np.zeros(n)
        self.targets, self.weights = np.empty(n_edges, np.intc), np.empty(n_edges, np.float32)

    @staticmethod
    def of_neighbours(const int[:, ::1] graph, row_weights, Team team):
        cdef Py_ssize_t i, j, other, back, n = graph.shape[0], k = graph.shape[1]
        cdef SharedNeighbours job = SharedNeighbours()
        job.graph, job.row_weights = graph, row_weights / (2 * row_weights.sum())
        job.out, job.scratch_bytes = np.empty((n, k), np.float32), n
        job.returns = returns = np.empty((n, k), np.uint8)
        team.run(job, ceil_div(n, STEP), costs.scan(4 * n * k * k))
        cdef Graph found = Graph()
        found.allocate(n, 2 * n * k - np.count_nonzero(returns))
        with nogil:
            for i in range(n):
                found.starts[i + 2] += k
                for j in range(k):
                    found.starts[graph[i, j] + 2] += not job.returns[i, j]
            for i in range(n):
                found.starts[i + 2] += found.starts[i + 1]
            for i in range(n):
                for j in range(k):
                    other = graph[i, j]
                    if job.returns[i, j]:
                        back = job.returns[i, j] - 1
                        found.append(i, other, job.out[i, j] + job.out[other, back])
                    else:
                        found.append(i, other, job.out[i, j])
                        found.append(other, i, job.out[i, j])
        return found

    cdef inline void append(self, Py_ssize_t node, Py_ssize_t other, float weight) noexcept nogil:
        cdef Py_ssize_t at = self.starts[node + 1]
        self.targets[at], self.weights[at], self.starts[node + 1] = other, weight, at + 1
        self.volumes[node] += weight

    def modularity(self, const Py_ssize_t[::1] labels):
        cdef Py_ssize_t i, edge
        cdef double cut = 0
        for i in range(self.n):
            for edge in range(self.starts[i], self.starts[i + 1]):
                cut += self.weights[edge] * (labels[self.targets[edge]] != labels[i])
        return 1 - cut - (np.bincount(labels, self.volumes) ** 2).sum()

    def within(self, const Py_ssize_t[::1] labels):
        """Without the edges between clusters."""
        cdef Graph found = Graph()
        cdef Py_ssize_t i, edge, count = 0
        for i in range(self.n):
            for edge in range(self.starts[i], self.starts[i + 1]):
                count += labels[self.targets[edge]] == labels[i]
        found.allocate(self.n, count + 1)
        found.volumes, count = self.volumes, 0
        for i in range(self.n):
            for edge in range(self.starts[i], self.starts[i + 1]):
                found.targets[count], found.weights[count] = self.targets[edge], self.weights[edge]
                count += labels[self.targets[edge]] == labels[i]
            found.starts[i + 1] = count
        return found

    def aggregated(self, labels):
        """With a node for each cluster. The labels leave no number out."""
        cdef const Py_ssize_t[::1] owners = labels, order = labels.argsort(kind="stable")
        cdef Py_ssize_t i, edge, owner, place, count = 0, n = labels.max() + 1
        cdef Graph found = Graph()
        cdef LinkWeights tally = LinkWeights(n)
        found.allocate(n, min(self.starts[self.n], n * n))
        with nogil:
            for place in range(self.n):
                i = order[place]
                owner = owners[i]
                found.volumes[owner] += self.volumes[i]
                for edge in range(self.starts[i], self.starts[i + 1]):
                    tally.add(owners[self.targets[edge]], self.weights[edge])
                if place + 1 < self.n and owners[order[place + 1]] == owner:
                    continue
                for i in range(tally.count):
                    if tally.seen[i] != owner:
                        found.targets[count] = tally.seen[i]
                        found.weights[count], count = tally.sums[tally.seen[i]], count + 1
                tally.clear()
                found.starts[owner + 1] = count
        found.targets = np.array(found.targets[:count])
        found.weights = np.array(found.weights[:count])
        return found

    def communities(self, double resolution, Team team, labels=None):
        """One round of moves, refinement and aggregation, from `labels` or from single nodes."""
        cdef Graph graph = self
        nodes = np.arange(self.n)
        labels = np.arange(self.n) if labels is None else labels.copy()
        while True:
            Mover(graph, labels, resolution).move(team)
            parts = np.arange(graph.n)
            Mover(graph, parts, resolution).refine(labels)
            parts = packed(parts)
            if parts.max() + 1 > 0.95 * graph.n:  # Refinement has stalled.
                parts = packed(labels)
            if parts.max() + 1 == graph.n:
                return packed(labels)[nodes]
            coarser = np.empty(parts.max() + 1, np.intp)
            coarser[parts] = packed(labels)
            graph, labels, nodes = graph.aggregated(parts), coarser, parts[nodes]


cdef class LinkWeights:
    """Sums of positive weights by cluster, and the clusters that have any."""
    cdef double[::1] sums
    cdef Py_ssize_t[::1] seen
    cdef Py_ssize_t count

    def __init__(self, Py_ssize_t n):
        self.sums, self.seen = np.zeros(n), np.empty(n + 1, np.intp)

    cdef inline void add(self, Py_ssize_t cluster, double weight) noexcept nogil:
        self.seen[self.count] = cluster
        self.count += self.sums[cluster] == 0
        self.sums[cluster] += weight + 1e-300

    cdef inline void clear(self) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.count):
            self.sums[self.seen[i]] = 0
        self.count = 0


cdef class Mover:
    """Raises the modularity at a resolution, changing `labels`."""
    cdef Graph graph
    cdef LinkWeights tally
    cdef Py_ssize_t[::1] labels
    cdef double[::1] volumes
    cdef double resolution

    def __init__(self, Graph graph, labels, double resolution):
        self.graph, self.labels, self.tally = graph, labels, LinkWeights(graph.n)
        self.volumes = np.bincount(labels, graph.volumes, graph.n)
        self.resolution = resolution

    cdef bint move_node(self, Py_ssize_t node) noexcept nogil:
        """To the best of the tallied clusters. Return whether that is another."""
        cdef Py_ssize_t i, cluster, own = self.labels[node], best = own
        cdef double gain, volume = self.graph.volumes[node], price = self.resolution * volume
        self.volumes[own] -= volume
        cdef double most = self.tally.sums[own] - price * self.volumes[own]
        most += 1e-5 * volume  # The weights are rounded, and moves must not cycle.
        for i in range(self.tally.count):
            cluster = self.tally.seen[i]
            if self.tally.sums[cluster] > most:
                gain = self.tally.sums[cluster] - price * self.volumes[cluster]
                if gain > most:
                    best, most = cluster, gain
        self.tally.clear()
        self.volumes[best] += volume
        self.labels[node] = best
        return best != own

    cdef move(self, Team team):
        """Until no node gains. A move sends only the node's neighbours back to the queue."""
        cdef Py_ssize_t node, edge, other, n = self.graph.n, head = 0, waiting = n
        cdef Py_ssize_t[::1] queue = np.arange(n)
        cdef unsigned char[::1] is_queued = np.ones(n, np.uint8)
        cdef Graph graph = self.graph
        with nogil:
            while waiting and not (head % 4096 == 4095 and team.stopped()):
                node, waiting = queue[head], waiting - 1
                head, is_queued[node] = head + 1 if head + 1 < n else 0, False
                for edge in range(graph.starts[node], graph.starts[node + 1]):
                    self.tally.add(self.labels[graph.targets[edge]], graph.weights[edge])
                if not self.move_node(node):
                    continue
                for edge in range(graph.starts[node], graph.starts[node + 1]):
                    other = graph.targets[edge]
                    if not is_queued[other] and self.labels[other] != self.labels[node]:
                        queue[(head + waiting) % n], is_queued[other] = other, True
                        waiting += 1

    cdef refine(self, const Py_ssize_t[::1] parents):
        """Each node that is still alone joins a part of its own parent, so parts are connected."""
        cdef Py_ssize_t node, edge, other
        cdef unsigned char[::1] is_alone = np.ones(self.graph.n, np.uint8)
        cdef Graph graph = self.graph
        with nogil:
            for node in range(graph.n):
                if not is_alone[node]:
                    continue
                for edge in range(graph.starts[node], graph.starts[node + 1]):
                    other = graph.targets[edge]
                    if parents[other] == parents[node]:
                        self.tally.add(self.labels[other], graph.weights[edge])
                if self.move_node(node):
                    is_alone[self.labels[node]] = False
