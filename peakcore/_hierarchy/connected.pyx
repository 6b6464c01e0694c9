"""Linkages in which only clusters that a graph makes adjacent may merge."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.matrix cimport Buffer, MatrixView, view_of
from peakcore._base.team cimport Team
from peakcore._base.union_find cimport find_root
from peakcore._hierarchy.members cimport Members
from peakcore._hierarchy.merging cimport MEDIAN, WARD, Match, Merging, Method
from peakcore._metrics.space cimport Space, squared_error

from peakcore._base.resources import require_memory
from peakcore._base.samples import typical_row
from peakcore._metrics.precomputed import row_numbers
from peakcore._metrics.traits import SQUARE_MATRIX

cdef enum:
    NONE = -1

# An edge lies in the lists of both its ends, where a link is 2 * edge + side. Its ends are rows of
# the clusters, and once they meet in one cluster or another edge repeats it, it is dead.
cdef struct Edge:
    double distance  # -1 once dead
    int ends[2]
    Py_ssize_t following[2]


cdef class Connected(Merging):
    """`run` ends when each component of the graph is one cluster. Subclasses keep the distances."""
    cdef Buffer edge_buffer
    cdef Edge* edges
    cdef Py_ssize_t[::1] firsts, parents
    # While two clusters join: for each neighbour, its edge to the first, or to the union.
    cdef Py_ssize_t[::1] marks

    def __init__(self, Space space, weights, Method method, const Py_ssize_t[:, ::1] pairs,
                 Py_ssize_t n_components, Team team):
        Merging.__init__(self, space, weights, method, team)
        cdef Py_ssize_t i, side, n_edges = pairs.shape[0]
        self.n_merges, self.is_monotone = self.n - n_components, False
        self.edge_buffer = Buffer(n_edges * sizeof(Edge))
        self.edges = <Edge*>self.edge_buffer.data
        self.firsts, self.parents = np.full(self.n, NONE, np.intp), np.arange(self.n)
        self.marks = np.full(self.n, NONE, np.intp)
        for i in range(n_edges):
            self.edges[i].distance = INFINITY
            for side in range(2):
                self.edges[i].ends[side] = pairs[i, side]
                self.edges[i].following[side] = self.firsts[pairs[i, side]]
                self.firsts[pairs[i, side]] = 2 * i + side

    cdef match_all(self):
        cdef Py_ssize_t cluster, link
        with nogil:
            for cluster in range(self.n):
                link = self.firsts[cluster]
                while link != NONE:
                    if self.edges[link >> 1].distance == INFINITY:
                        self.edges[link >> 1].distance = self.between(cluster, self.other(link))
                    link = self.edges[link >> 1].following[link & 1]
                self.nearest(cluster)
                self.clusters[cluster].match = self.match
                if cluster % 4096 == 0 and self.team.stopped():
                    break
        self.team.check()

    cdef inline Py_ssize_t other(self, Py_ssize_t link) noexcept nogil:
        return find_root(&self.parents[0], self.edges[link >> 1].ends[1 - (link & 1)])

    cdef inline Py_ssize_t* living(self, Py_ssize_t* place) noexcept nogil:
        """Unlink the dead edges at this place of a list."""
        while place[0] != NONE and self.edges[place[0] >> 1].distance < 0:
            place[0] = self.after(place[0])[0]
        return place

    cdef inline Py_ssize_t* after(self, Py_ssize_t link) noexcept nogil:
        return &self.edges[link >> 1].following[link & 1]

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        cdef Py_ssize_t link = self.living(&self.firsts[cluster])[0], best = NONE
        self.match = Match(INFINITY, cluster)
        while link != NONE:
            if self.edges[link >> 1].distance < self.match.distance:
                self.match.distance, best = self.edges[link >> 1].distance, link
            link = self.living(self.after(link))[0]
        if best != NONE:
            self.match.cluster = self.other(best)
        return 0

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        cdef Py_ssize_t other, twin, link
        cdef Py_ssize_t* place = self.living(&self.firsts[gone])
        cdef Edge* edge
        while place[0] != NONE:
            self.marks[self.other(place[0])] = place[0] >> 1
            place = self.living(self.after(place[0]))
        self.edges[self.marks[kept]].distance, self.marks[kept] = -1, NONE
        self.begin_join(kept, gone)
        place = self.living(&self.firsts[kept])
        while place[0] != NONE:
            edge, other = self.edges + (place[0] >> 1), self.other(place[0])
            twin, self.marks[other] = self.marks[other], NONE
            edge.distance = self.to_union(kept, gone, other, edge.distance,
                                          -1 if twin == NONE else self.edges[twin].distance)
            if twin != NONE:
                self.edges[twin].distance = -1
            place = self.living(self.after(place[0]))
        place[0] = self.firsts[gone]
        link = self.living(place)[0]
        while link != NONE:
            edge, other = self.edges + (link >> 1), self.other(link)
            edge.distance, self.marks[other] = self.to_union(kept, gone, other, -1,
                                                             edge.distance), NONE
            link = self.living(self.after(link))[0]
        self.end_join(kept, gone)
        self.parents[gone] = kept
        self.mark_merged(kept, gone)
        if self.team.stopped():
            with gil:
                self.team.check()
        return self.nearest(kept)

    def components(self):
        """After `run`: the row that names each component."""
        return self.left_among(np.arange(self.n))

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        return 0

    cdef double to_union(self, Py_ssize_t kept, Py_ssize_t gone, Py_ssize_t other, double to_kept,
                         double to_gone) except -1 nogil:
        """A distance that no edge holds is -1."""
        return 0

    cdef void begin_join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        pass

    cdef void end_join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        pass


cdef class ConnectedCenters(Connected):
    """Ward, centroid and median linkage."""
    cdef double[:, ::1] centers
    cdef MatrixView view

    cdef match_all(self):
        # Means far from zero would lose digits.
        self.centers = centers = self.space.points - typical_row(self.space.points)
        self.view = view_of(centers)
        Connected.match_all(self)

    def among_components(self):
        """A space of their centres, and their weights."""
        left = self.components()
        return self.space.on(np.asarray(self.centers)[left]), np.asarray(self.weights)[left]

    cdef inline double scaled(self, Py_ssize_t a, double weight, Py_ssize_t b) noexcept nogil:
        cdef double square = squared_error(&self.view, b, &self.centers[a, 0])
        return square * 2 / (1 / weight + 1 / self.weights[b]) if self.method == WARD else square

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        return self.scaled(a, self.weights[a], b)

    cdef void begin_join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        cdef Py_ssize_t j
        cdef double share = 0.5 if self.method == MEDIAN else self.weights[gone] / (
            self.weights[kept] + self.weights[gone])
        for j in range(self.view.d):
            self.centers[kept, j] += (self.centers[gone, j] - self.centers[kept, j]) * share

    cdef double to_union(self, Py_ssize_t kept, Py_ssize_t gone, Py_ssize_t other, double to_kept,
                         double to_gone) except -1 nogil:
        return self.scaled(kept, self.weights[kept] + self.weights[gone], other)


cdef class ConnectedRows(Connected):
    """Complete, average and weighted linkage, over all pairs of rows of two adjacent clusters.
    Clusters stay adjacent, so no pair is measured twice."""
    cdef Members members

    cdef match_all(self):
        self.members = Members(self.space, self.weights, self.method, self.team)
        Connected.match_all(self)

    def among_components(self):
        """A space of their distances, and their weights."""
        cdef const Py_ssize_t[::1] left = self.components()
        cdef Py_ssize_t a, b, count = left.shape[0]
        require_memory(12 * count * count, f"joining the {count:,} components of connectivity",
                       "connect more rows")
        cdef double[:, ::1] apart = np.zeros((count, count))
        with nogil:
            for a in range(count):
                for b in range(a):
                    apart[a, b] = apart[b, a] = self.members.between(left[a], left[b])
        space = Space(row_numbers(count), SQUARE_MATRIX, None, np.asarray(apart), count)
        return space, np.asarray(self.weights)[left]

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        return self.members.between(a, b)

    cdef double to_union(self, Py_ssize_t kept, Py_ssize_t gone, Py_ssize_t other, double to_kept,
                         double to_gone) except -1 nogil:
        cdef double found
        to_kept = self.between(kept, other) if to_kept < 0 else to_kept
        to_gone = self.between(gone, other) if to_gone < 0 else to_gone
        self.combine(kept, gone, 0, &to_kept, &to_gone, NULL, 1, &found)
        return found

    cdef void end_join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        self.members.join(kept, gone)
