"""The weighted graph of shared neighbours, and the graphs that follow from a partition of it."""

import numpy as np

from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team

from peakcore._base.counting_sort import sorted_by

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


cdef class OwnEdges(Job):
    """Writes the edges that each row lists itself into the room left for them, and sums all."""
    cdef SharedNeighbours shared
    cdef Graph found
    cdef Py_ssize_t[::1] firsts

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, edge, other, place
        cdef float weight
        for i in range(index * STEP, min(self.found.n, (index + 1) * STEP)):
            for j in range(self.shared.graph.shape[1]):
                other, place = self.shared.graph[i, j], self.shared.returns[i, j]
                edge, weight = self.firsts[i] + j, self.shared.out[i, j]
                if place:
                    weight += self.shared.out[other, place - 1]
                self.found.targets[edge], self.found.weights[edge] = other, weight
            for edge in range(self.found.starts[i], self.found.starts[i + 1]):
                self.found.volumes[i] += self.found.weights[edge]


cdef class Graph:
    cdef allocate(self, Py_ssize_t n, Py_ssize_t n_edges):
        self.n, self.starts, self.volumes = n, np.zeros(n + 2, np.intp), np.zeros(n)
        self.targets, self.weights = np.empty(n_edges, np.intc), np.empty(n_edges, np.float32)

    @staticmethod
    def of_neighbours(const int[:, ::1] graph, row_weights, Team team):
        cdef Py_ssize_t i, j, n = graph.shape[0], k = graph.shape[1]
        cdef SharedNeighbours job = SharedNeighbours()
        job.graph, job.row_weights = graph, row_weights / (2 * row_weights.sum())
        job.out, job.scratch_bytes = np.empty((n, k), np.float32), n
        job.returns = returns = np.empty((n, k), np.uint8)
        team.run(job, ceil_div(n, STEP), costs.scan(4 * n * k * k))
        cdef Graph found = Graph()
        found.allocate(n, 2 * n * k - np.count_nonzero(returns))
        cdef OwnEdges own_edges = OwnEdges()
        own_edges.shared, own_edges.found, own_edges.firsts = job, found, np.empty(n, np.intp)
        with nogil:
            for i in range(n):
                found.starts[i + 2] += k
                for j in range(k):
                    found.starts[graph[i, j] + 2] += not job.returns[i, j]
            for i in range(n):
                found.starts[i + 2] += found.starts[i + 1]
            for i in range(n):
                own_edges.firsts[i] = found.starts[i + 1]
                found.starts[i + 1] += k
                for j in range(k):
                    if not job.returns[i, j]:
                        found.append(graph[i, j], i, job.out[i, j])
        team.run(own_edges, ceil_div(n, STEP), costs.scattered_rows(n * k, 0))
        return found

    cdef void append(self, Py_ssize_t node, Py_ssize_t other, float weight) noexcept nogil:
        cdef Py_ssize_t at = self.starts[node + 1]
        self.targets[at], self.weights[at], self.starts[node + 1] = other, weight, at + 1

    def modularity(self, const Py_ssize_t[::1] labels):
        cdef Py_ssize_t i, edge
        cdef double cut = 0
        with nogil:
            for i in range(self.n):
                for edge in range(self.starts[i], self.starts[i + 1]):
                    cut += self.weights[edge] * (labels[self.targets[edge]] != labels[i])
        return 1 - cut - (np.bincount(labels, self.volumes) ** 2).sum()

    def within(self, labels, Team team):
        """Without the edges between clusters."""
        cdef Severing job = Severing()
        job.labels = labels
        cdef Graph found = job.derive(self, self.starts[:self.n + 1], team)
        found.volumes = self.volumes
        return found

    def aggregated(self, labels, Team team):
        """With a node for each cluster. The labels leave no number out."""
        cdef Aggregation job = Aggregation()
        job.labels, (job.members, job.firsts) = labels, sorted_by(labels, team)
        k, starts = len(job.firsts) - 1, np.asarray(self.starts)[:self.n + 1]
        job.scratch_bytes = links_bytes(k)
        most_edges = np.bincount(labels, np.diff(starts)).clip(max=k).astype(np.intp)
        cdef Graph found = job.derive(self, np.append(0, most_edges.cumsum()), team)
        found.volumes = np.bincount(labels, self.volumes)
        return found


cdef class Derivation(Job):
    """Drafts each new node's edges in room enough for them, and then closes the gaps."""
    cdef Graph source, draft, found
    cdef const Py_ssize_t[::1] labels, rooms

    cdef Graph derive(self, Graph source, const Py_ssize_t[::1] rooms, Team team):
        cdef Py_ssize_t n = rooms.shape[0] - 1
        self.source, self.rooms, self.draft = source, rooms, Graph()
        self.draft.allocate(n, rooms[n] + 1)
        team.run(self, n, costs.leiden(source.starts[source.n]) / 4)
        starts = np.cumsum(self.draft.starts)
        self.found = Graph()
        self.found.allocate(n, starts[n] + 1)
        self.found.starts = starts
        team.run(self, n, costs.copy_rows(n, starts[n] / n))
        return self.found

    cdef void block(self, Py_ssize_t node, char* scratch) noexcept nogil:
        cdef Py_ssize_t room = self.rooms[node], count = self.draft.starts[node + 1], start
        if self.found is None:
            self.draft.starts[node + 1] = self.list_edges(
                node, &self.draft.targets[room], &self.draft.weights[room], scratch)
            return
        start = self.found.starts[node]
        memcpy(&self.found.targets[start], &self.draft.targets[room], count * sizeof(int))
        memcpy(&self.found.weights[start], &self.draft.weights[room], count * sizeof(float))

    cdef Py_ssize_t list_edges(self, Py_ssize_t node, int* targets, float* weights,
                               char* scratch) noexcept nogil:
        return 0


cdef class Severing(Derivation):
    cdef Py_ssize_t list_edges(self, Py_ssize_t node, int* targets, float* weights,
                               char* scratch) noexcept nogil:
        cdef Py_ssize_t edge, count = 0
        for edge in range(self.source.starts[node], self.source.starts[node + 1]):
            targets[count], weights[count] = self.source.targets[edge], self.source.weights[edge]
            count += self.labels[targets[count]] == self.labels[node]
        return count


cdef class Aggregation(Derivation):
    cdef const Py_ssize_t[::1] members, firsts

    cdef Py_ssize_t list_edges(self, Py_ssize_t node, int* targets, float* weights,
                               char* scratch) noexcept nogil:
        cdef Links links = links_in(scratch, self.draft.n)
        cdef const Py_ssize_t* starts = &self.source.starts[0]
        cdef const int* others = &self.source.targets[0]
        cdef const Py_ssize_t* labels = &self.labels[0]
        cdef Py_ssize_t i, edge, count = 0, first = self.firsts[node]
        for i in range(first, self.firsts[node + 1]):
            for edge in range(starts[self.members[i]], starts[self.members[i] + 1]):
                links.sums[labels[others[edge]]] = 0
        for i in range(first, self.firsts[node + 1]):
            for edge in range(starts[self.members[i]], starts[self.members[i] + 1]):
                add_link(&links, labels[others[edge]], self.source.weights[edge])
        for i in range(links.count):
            if links.seen[i] != node:
                targets[count], weights[count] = links.seen[i], links.sums[links.seen[i]]
                count += 1
        return count
