"""Shortest paths along a graph, by Dijkstra's method."""

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY

from peakcore._base.heap cimport Heap, HeapEntry, heap_pop, heap_push
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space
from peakcore._neighbors.adjacency cimport Adjacency, Adjacent, adjacency_of


cdef class Dijkstra(Job):
    cdef Adjacency edges
    cdef const Py_ssize_t[::1] sources
    cdef int[:, ::1] places
    cdef double[:, ::1] lengths
    cdef Py_ssize_t step

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Adjacent near = self.edges.begin(scratch)
        cdef double* least = <double*>(scratch + self.edges.scratch_bytes)
        cdef Py_ssize_t i
        for i in range(self.edges.space.n):
            least[i] = INFINITY
        for i in range(index * self.step, min((index + 1) * self.step, self.sources.shape[0])):
            self.search(i, &near, least, <HeapEntry*>(least + round_up(self.edges.space.n, 8)))

    cdef void search(self, Py_ssize_t i, Adjacent* near, double* least,
                     HeapEntry* room) noexcept nogil:
        """`least` is infinite before and after."""
        cdef Heap heap = Heap(room, 0)
        cdef HeapEntry reached = HeapEntry(0, self.sources[i])
        cdef Py_ssize_t j, count = 0
        least[reached.item] = 0
        while count < self.places.shape[1]:
            self.edges.list_adjacent(near, self.edges.space.row(reached.item))
            for j in range(near.count):
                if reached.key + near.distances[j] < least[near.places[j]]:
                    least[near.places[j]] = reached.key + near.distances[j]
                    heap_push(&heap, least[near.places[j]], near.places[j])
            while heap.size and heap.entries[0].key > least[heap.entries[0].item]:
                heap_pop(&heap)
            if not heap.size:
                break
            reached = heap_pop(&heap)
            self.places[i, count], self.lengths[i, count] = reached.item, reached.key
            count += 1
        least[self.sources[i]] = INFINITY
        for j in range(count):
            least[self.places[i, j]] = INFINITY
        for j in range(heap.size):
            least[heap.entries[j].item] = INFINITY


def nearest_along(Space space, sources, Py_ssize_t k, Team team):
    """For each source, the k other places of a graph that the shortest paths reach, and the lengths
    of those. Where fewer can be reached, the rest are INT_MAX and infinite."""
    cdef Dijkstra job = Dijkstra()
    graph = space.source.rows
    job.edges, job.sources, job.step = adjacency_of(space), sources, ceil_div(space.n, 64 * k)
    job.places = places = np.full((len(sources), k), INT_MAX, np.intc)
    job.lengths = lengths = np.full((len(sources), k), INFINITY)
    job.scratch_bytes = (job.edges.scratch_bytes + 8 * round_up(space.n, 8)
                         + sizeof(HeapEntry) * (min(graph.size, k * graph.counts().max()) + 1))
    team.run(job, ceil_div(len(sources), job.step), 10 * len(sources) * k * job.edges.cost)
    return places, lengths
