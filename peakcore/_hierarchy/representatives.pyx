"""Linkages between clusters that a point stands for: Ward, centroid, median and medoid."""

import numpy as np

from libc.math cimport INFINITY, NAN
from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, prefetch
from peakcore._base.team cimport Team
from peakcore._hierarchy.center_tree cimport CenterTree
from peakcore._hierarchy.medoids cimport Medoids
from peakcore._hierarchy.merging cimport MEDIAN, MEDOID, WARD, Cluster, Match, Merging, Method
from peakcore._metrics.space cimport Space

from peakcore._base.rows import gather
from peakcore._base.samples import thinned
from peakcore._base.slices import computed, counting, places_of, put, take

cdef enum:
    STEP = 2048
    MERGES_A_BLOCK = 256
    AHEAD = 8
    # A round looks again only from the half of the clusters that might merge soonest, as judged
    # by so many.
    SAMPLE = 64
    # Rounds give way to the heap, which is lazier, once they take so many searches for a merge.
    SEARCHES_A_MERGE = 12


cdef class Centers(Merging):
    cdef double[:, ::1] centers
    cdef CenterTree tree
    cdef Py_ssize_t[::1] places, residents  # of each cluster in the tree, and the reverse
    cdef Medoids medoids

    def __init__(self, Space space, weights, Method method, Team team):
        Merging.__init__(self, space, weights, method, team)
        if method == MEDOID:
            self.centers, self.medoids = space.points.copy(), Medoids(space, weights, team)
        else:  # Means far from zero would lose digits.
            self.centers = space.points - np.median(thinned(space.points, 64), axis=0)
        self.places, self.residents = np.empty(self.n, np.intp), counting(self.n, team)

    cdef compact(self):
        left, weights = self.left_in_tree(), np.asarray(self.weights)
        divisors = computed(lambda part: 0.5 / weights[left[part]] if self.method == WARD else 0.5,
                            len(left), float, self.team)
        self.tree = None  # So that two are never held.
        centers = self.space.on(gather(self.centers.base, left, self.team))
        self.tree = CenterTree(centers, divisors, self.squares, self.team)
        self.residents = take(left, self.tree.index.order, self.team)
        put(self.places.base, self.residents.base, counting(len(left), self.team), self.team)

    cdef left_in_tree(self):
        residents = self.residents.base
        if self.tree is None:
            return residents
        divisors = self.tree.divisors.base
        is_left = computed(lambda part: divisors[part] > 0, len(residents), bool, self.team)
        return take(residents, places_of(is_left, self.team), self.team)

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        self.mark_changed(kept, gone)
        if self.method == MEDOID:
            memcpy(&self.centers[kept, 0], self.space.row(self.medoids.join(kept, gone)),
                   self.space.d * sizeof(double))
        if self.unite(kept, gone):
            self.tree.enclose(self.places[kept], &self.centers[kept, 0])
        return self.nearest(kept)

    cdef bint unite(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        """It touches only these two clusters. Return whether the tree must enclose the centre."""
        cdef Py_ssize_t j
        cdef double* center = &self.centers[kept, 0]
        cdef double share = self.weights[gone] / (self.weights[kept] + self.weights[gone])
        if self.method != MEDOID:
            share = 0.5 if self.method == MEDIAN else share
            for j in range(self.space.d):
                center[j] += (self.centers[gone, j] - center[j]) * share
        self.weights[kept] += self.weights[gone]
        self.tree.divisors[self.places[gone]] = NAN
        if self.method == WARD:
            self.tree.divisors[self.places[kept]] = 0.5 / self.weights[kept]
        return self.tree.move(self.places[kept], center)

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        self.tree.search(&self.places[cluster], 1, &self.match)
        self.match.cluster = self.residents[self.match.cluster]
        return 0


cdef enum Phase:
    FINDING_STALE, MATCHING, FINDING_PAIRS, UNITING


cdef class Ward(Centers):
    """No merge brings a cluster closer to another than one of its parts was. So an old match stays
    a lower bound, and all pairs that are each other's nearest can merge in one round."""
    cdef Phase phase
    cdef double horizon  # A stale match beyond it waits for a later round.
    cdef unsigned char[::1] marks
    cdef const Py_ssize_t[::1] listed
    cdef Match* matches
    cdef Py_ssize_t round_start  # the count of merges then

    cdef merge_in_rounds(self, Py_ssize_t goal):
        cdef Py_ssize_t n_places = self.residents.shape[0], before, n_stale
        cdef Py_ssize_t searches_left = n_places
        self.marks = np.empty(n_places, np.uint8)
        while self.count < goal and searches_left > 0:
            before, n_stale = self.count, self.rematch()
            self.merge_pairs()
            searches_left += SEARCHES_A_MERGE * (self.count - before) - n_stale
            # Along a chain, a round does too little to pay for its passes over all places.
            if not costs.prefers("merging_rounds", (n_stale + self.count - before)
                                 * self.tree.search_cost() > costs.copy_rows(n_places + 4000, 0)):
                return
            if not n_stale and self.count == before:
                return

    cdef marked(self, Phase phase):
        self.phase = phase
        self.team.run(self, ceil_div(self.marks.shape[0], STEP),
                      costs.scattered_rows(self.marks.shape[0], 0))
        return places_of(self.marks.base.view(bool), self.team)

    cdef Py_ssize_t rematch(self) except -1:
        cdef Py_ssize_t i, n_places = self.residents.shape[0]
        cdef const Cluster* cluster
        sample = []
        for i in range(SAMPLE):
            cluster = self.clusters + self.residents[i * n_places // SAMPLE]
            if cluster.changed >= 0:
                sample.append(cluster.match.distance)
        self.horizon = sorted(sample)[len(sample) // 2] if sample else INFINITY
        self.listed = self.marked(FINDING_STALE)
        cdef Py_ssize_t count = self.listed.shape[0]
        cdef Buffer matches = Buffer(count * sizeof(Match))
        if count:
            self.matches, self.phase = <Match*>matches.data, MATCHING
            with nogil:
                self.tree.search(&self.listed[0], count, self.matches)
            self.team.run(self, ceil_div(count, STEP), costs.scattered_rows(count, 0))
        return count

    cdef merge_pairs(self):
        """Among ties, the first to claim a cluster gets it."""
        cdef const Py_ssize_t[::1] claimants = take(self.residents.base,
                                                    self.marked(FINDING_PAIRS), self.team)
        cdef Py_ssize_t i, a, b, last = claimants.shape[0] - 1
        self.round_start, self.phase = self.count, UNITING
        with nogil:
            for i in range(last + 1):
                prefetch(self.clusters + claimants[min(i + 2 * AHEAD, last)])
                a = claimants[min(i + AHEAD, last)]
                prefetch(self.clusters + self.clusters[a].match.cluster)
                a = claimants[i]
                b = self.clusters[a].match.cluster
                if self.clusters[a].changed >= 0 and self.has_match(a):
                    self.record(a, b)
                    self.mark_changed(a, b)
            self.team.parallel_for(self, ceil_div(self.count - self.round_start, MERGES_A_BLOCK),
                                   costs.scattered_rows(4 * (self.count - self.round_start),
                                                        self.space.d))
            for i in range(self.round_start, self.count):
                if self.marks[i - self.round_start]:
                    self.tree.enclose(self.places[self.pairs[i, 0]],
                                      &self.centers[self.pairs[i, 0], 0])

    cdef inline void fetch(self, Py_ssize_t cluster) noexcept nogil:
        prefetch(&self.centers[cluster, 0])
        prefetch(&self.weights[cluster])
        prefetch(&self.places[cluster])

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, a, last = self.marks.shape[0] - 1
        cdef Cluster* cluster
        if self.phase == UNITING:
            for i in range(index * MERGES_A_BLOCK,
                           min((index + 1) * MERGES_A_BLOCK, self.count - self.round_start)):
                for a in range(2):
                    self.fetch(self.pairs[min(self.round_start + i + AHEAD, self.count - 1), a])
                self.marks[i] = self.unite(self.pairs[self.round_start + i, 0],
                                           self.pairs[self.round_start + i, 1])
            return
        if self.phase == MATCHING:
            for i in range(index * STEP, min((index + 1) * STEP, self.listed.shape[0])):
                cluster = self.clusters + self.residents[self.listed[i]]
                cluster.match = Match(self.matches[i].distance,
                                      self.residents[self.matches[i].cluster])
                cluster.matched = self.count
            return
        for i in range(index * STEP, min((index + 1) * STEP, self.marks.shape[0])):
            prefetch(self.clusters + self.residents[min(i + 2 * AHEAD, last)])
            prefetch(self.clusters
                     + self.clusters[self.residents[min(i + AHEAD, last)]].match.cluster)
            a = self.residents[i]
            cluster = self.clusters + a
            if cluster.changed < 0:
                self.marks[i] = False
            elif self.phase == FINDING_STALE:
                self.marks[i] = cluster.match.distance <= self.horizon and not self.has_match(a)
            else:
                self.marks[i] = self.has_match(a) and cluster.match.distance < INFINITY and (
                    cluster.match.distance <= self.clusters[cluster.match.cluster].match.distance)
