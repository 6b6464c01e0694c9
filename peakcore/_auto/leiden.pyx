"""Communities of a weighted graph, by the Leiden method (Traag, Waltman and van Eck, 2019).

In a large graph the nodes choose a batch at a time, on threads, and one thread then makes those of
their moves that still gain. A batch is spread out, so that few of its nodes are neighbours.
"""

import numpy as np

from peakcore._auto.weighted_graph cimport Graph, Links, add_link, links_bytes, links_in
from peakcore._base cimport costs
from peakcore._base.atomics cimport RELAXED
from peakcore._base.matrix cimport Buffer, ceil_div, prefetch
from peakcore._base.team cimport Job, Team

from peakcore._base.grouping import packed

cdef extern from * nogil:
    void set_byte "__atomic_store_n"(unsigned char* value, unsigned char new, int order)

cdef enum:
    MANY_NODES = 20_000
    # So few waiting nodes go one at a time, as all do after so many sweeps, which ends any cycle.
    FEW_NODES = 1024
    MOST_SWEEPS = 200
    BATCHES = 8
    STEP = 32

# A node's best cluster, and how much more weight links it to that than to its own.
cdef struct Choice:
    Py_ssize_t node, cluster
    double advantage


def communities(Graph graph, double resolution, Team team, labels=None):
    """One round of moves, refinement and aggregation, from `labels` or from single nodes."""
    nodes = np.arange(graph.n)
    labels = np.arange(graph.n) if labels is None else labels.copy()
    while True:
        Mover(graph, labels, resolution, None, team).move()
        parts = np.arange(graph.n)
        Mover(graph, parts, resolution, labels, team).refine()
        parts = packed(parts)
        if parts.max() + 1 > 0.95 * graph.n:  # Refinement has stalled.
            parts = packed(labels)
        if parts.max() + 1 == graph.n:
            return packed(labels)[nodes]
        coarser = np.empty(parts.max() + 1, np.intp)
        coarser[parts] = packed(labels)
        graph, labels, nodes = graph.aggregated(parts, team), coarser, parts[nodes]


cdef class Mover(Job):
    """Raises the modularity at a resolution, changing `labels`. With `parents`, it follows only the
    edges within those."""
    cdef Graph graph
    cdef Team team
    cdef Py_ssize_t[::1] labels
    cdef const Py_ssize_t[::1] parents
    cdef double[::1] volumes
    cdef double resolution
    cdef unsigned char[::1] is_waiting
    cdef Buffer own_scratch
    # The batch at hand, or those of it that have moved.
    cdef Choice* choices
    cdef Py_ssize_t count
    cdef bint have_moved

    def __init__(self, Graph graph, labels, double resolution, parents, Team team):
        self.graph, self.labels, self.parents, self.team = graph, labels, parents, team
        self.volumes, self.resolution = np.bincount(labels, graph.volumes, graph.n), resolution
        self.is_waiting, self.scratch_bytes = np.ones(graph.n, np.uint8), links_bytes(graph.n)
        self.own_scratch = Buffer(self.scratch_bytes)

    cdef Choice choose(self, Py_ssize_t node, char* scratch) noexcept nogil:
        cdef Links links = links_in(scratch, self.graph.n)
        cdef const Py_ssize_t* labels = &self.labels[0]
        cdef const int* targets = &self.graph.targets[0]
        cdef const float* weights = &self.graph.weights[0]
        cdef Py_ssize_t i, start = self.graph.starts[node], stop = self.graph.starts[node + 1]
        cdef Py_ssize_t cluster, own = labels[node], best = own
        links.sums[own] = 0
        for i in range(start, stop):
            links.sums[labels[targets[i]]] = 0
        for i in range(start, stop):
            if self.parents is None or self.parents[targets[i]] == self.parents[node]:
                add_link(&links, labels[targets[i]], weights[i])
        cdef double gain, price = self.resolution * self.graph.volumes[node]
        cdef double most = links.sums[own] + self.bar(node)
        for i in range(links.count):
            cluster = links.seen[i]
            if links.sums[cluster] > most:
                gain = links.sums[cluster] - price * self.volumes[cluster]
                if gain > most:
                    best, most = cluster, gain
        return Choice(node, best, links.sums[best] - links.sums[own])

    cdef inline double bar(self, Py_ssize_t node) noexcept nogil:
        """What staying gains, beside its links. The weights are rounded, so a move must gain a
        little more, or moves might cycle."""
        cdef double volume = self.graph.volumes[node]
        return volume * (1e-5 - self.resolution * (self.volumes[self.labels[node]] - volume))

    cdef bint make(self, Choice choice) noexcept nogil:
        """If it is a move, and still gains. A refined part takes no node once its first is gone."""
        cdef Py_ssize_t node = choice.node, own = self.labels[node]
        cdef double volume = self.graph.volumes[node]
        if choice.cluster == own or self.volumes[choice.cluster] <= 0 or choice.advantage <= (
                self.bar(node) + self.resolution * volume * self.volumes[choice.cluster]):
            return False
        if self.parents is not None:
            if not self.is_waiting[node] or self.labels[choice.cluster] != choice.cluster:
                return False
            self.is_waiting[choice.cluster] = False
        self.volumes[own] -= volume
        self.volumes[choice.cluster] += volume
        self.labels[node] = choice.cluster
        return True

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, edge, node, other
        for i in range(index * STEP, min((index + 1) * STEP, self.count)):
            edge = self.graph.starts[self.choices[min(i + 2, self.count - 1)].node]
            prefetch(&self.graph.targets[0] + edge)
            prefetch(&self.graph.weights[0] + edge)
            node = self.choices[i].node
            if not self.have_moved:
                self.choices[i] = self.choose(node, scratch)
                continue
            for edge in range(self.graph.starts[node], self.graph.starts[node + 1]):
                other = self.graph.targets[edge]
                if self.labels[other] != self.labels[node]:
                    set_byte(&self.is_waiting[other], True, RELAXED)

    cdef sweep(self, const Py_ssize_t[::1] nodes):
        cdef Py_ssize_t i, batch, n_moved
        cdef Buffer room = Buffer((nodes.shape[0] // BATCHES + 1) * sizeof(Choice))
        cdef double cost = costs.leiden(self.graph.starts[self.graph.n]) / self.graph.n / 3
        self.choices = <Choice*>room.data
        with nogil:
            for batch in range(BATCHES):
                self.count, self.have_moved, n_moved = 0, False, 0
                for i from batch <= i < nodes.shape[0] by BATCHES:
                    self.choices[self.count].node = nodes[i]
                    self.count += self.is_waiting[nodes[i]]
                    self.is_waiting[nodes[i]] &= self.parents is not None
                self.team.parallel_for(self, ceil_div(self.count, STEP), self.count * cost)
                for i in range(self.count):
                    self.choices[n_moved] = self.choices[i]
                    n_moved += self.make(self.choices[i])
                if self.parents is None:
                    self.count, self.have_moved = n_moved, True
                    self.team.parallel_for(self, ceil_div(n_moved, STEP), n_moved * cost / 2)

    cdef move(self):
        """Until no node gains. A move sends only the node's neighbours back to wait."""
        nodes = np.arange(self.graph.n)
        for _ in range(MOST_SWEEPS * (self.graph.n >= MANY_NODES)):
            self.sweep(nodes)
            if len(nodes := np.flatnonzero(self.is_waiting.base.view(bool))) < FEW_NODES:
                break
        cdef Py_ssize_t node, edge, other, n = self.graph.n, head = 0, waiting = len(nodes)
        cdef Py_ssize_t[::1] queue = np.append(nodes, np.empty(n - waiting, np.intp))
        cdef Graph graph = self.graph
        with nogil:
            while waiting and not (head % 4096 == 4095 and self.team.stopped()):
                node, waiting = queue[head], waiting - 1
                head, self.is_waiting[node] = head + 1 if head + 1 < n else 0, False
                if not self.make(self.choose(node, <char*>self.own_scratch.data)):
                    continue
                for edge in range(graph.starts[node], graph.starts[node + 1]):
                    other = graph.targets[edge]
                    if not self.is_waiting[other] and self.labels[other] != self.labels[node]:
                        queue[(head + waiting) % n], self.is_waiting[other] = other, True
                        waiting += 1
        self.team.check()

    cdef refine(self):
        """Each node that is still alone joins a part of its own parent, so parts are connected."""
        cdef Py_ssize_t node
        if self.graph.n >= MANY_NODES:
            self.sweep(np.arange(self.graph.n))
            return
        with nogil:
            for node in range(self.graph.n):
                if self.is_waiting[node]:
                    self.make(self.choose(node, <char*>self.own_scratch.data))
