"""The condensed tree of HDBSCAN, and the choice of its clusters. A level is one over a height."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.matrix cimport prefetch

from peakcore._base.slices import mapped

cdef enum:
    AHEAD = 16


cdef class CondensedTree:
    """A split counts if both sides have the least weight; otherwise the lighter side falls out.
    Cluster 0 is the root, and each other follows its parent."""
    cdef Py_ssize_t[::1] parents, homes
    # For each cluster: where it begins and ends, its excess of mass, and its weight.
    cdef double[::1] births, deaths, stabilities, sizes
    cdef double[::1] exits  # the level at which each row leaves its home cluster
    cdef Py_ssize_t count

    def __init__(self, const double[:, ::1] Z, weights, const double[::1] cores, double least):
        """A row's copies hold together up to its core distance."""
        cdef Py_ssize_t i, side, node, cluster, n = len(weights)
        cdef double[::1] masses = np.append(weights, np.empty(n - 1))
        cdef Py_ssize_t[2] children
        cdef double level
        cdef bint splits
        self.parents, self.homes = np.zeros(2 * n, np.intp), np.zeros(2 * n - 1, np.intp)
        self.births, self.deaths, self.stabilities, self.sizes = np.zeros((4, 2 * n))
        self.exits, self.count, least = np.full(2 * n - 1, -1.0), 1, least * (1 - 1e-12)
        with nogil:
            for i in range(n - 1):
                for side in range(2):
                    prefetch(&masses[<Py_ssize_t>Z[min(i + AHEAD, n - 2), side]])
                masses[n + i] = masses[<Py_ssize_t>Z[i, 0]] + masses[<Py_ssize_t>Z[i, 1]]
            self.sizes[0] = masses[2 * n - 2]
            for i in range(n - 2, -1, -1):
                for side in range(2):
                    node = <Py_ssize_t>Z[max(i - AHEAD, 0), side]
                    prefetch(&masses[node])
                    prefetch(&self.homes[node])
                    prefetch(&self.exits[node])
                children[0], children[1] = <Py_ssize_t>Z[i, 0], <Py_ssize_t>Z[i, 1]
                cluster, level = self.homes[n + i], level_of(Z[i, 2])
                splits = min(masses[children[0]], masses[children[1]]) >= least and Z[i, 2] > 0
                for side in range(2):
                    node = children[side]
                    self.homes[node], self.exits[node] = cluster, self.exits[n + i]
                    if self.exits[node] >= 0:
                        continue
                    if splits:
                        self.leave(cluster, level, masses[node])
                        self.homes[node] = self.begin(cluster, level, masses[node])
                    elif masses[node] < least:
                        self.leave(cluster, level, masses[node])
                        self.exits[node] = level
            for node in range(n):
                if self.exits[node] < 0:
                    self.exits[node] = level_of(cores[node])
                    self.leave(self.homes[node], self.exits[node], masses[node])
        self.homes, self.exits = self.homes[:n], self.exits[:n]

    cdef inline Py_ssize_t begin(self, Py_ssize_t parent, double level, double mass) noexcept nogil:
        self.parents[self.count], self.births[self.count] = parent, level
        self.sizes[self.count] = mass
        self.count += 1
        return self.count - 1

    cdef inline void leave(self, Py_ssize_t cluster, double level, double mass) noexcept nogil:
        self.stabilities[cluster] += (level - self.births[cluster]) * mass
        self.deaths[cluster] = max(self.deaths[cluster], level)

    def most_stable(self, bint may_be_one, double most_weight):
        """For each cluster, whether it outweighs the best choice among those within it."""
        cdef double[::1] within = np.zeros(self.count)
        cdef unsigned char[::1] wins = np.zeros(self.count, np.uint8)
        cdef Py_ssize_t i
        for i in range(self.count - 1, -may_be_one, -1):
            wins[i] = self.stabilities[i] >= within[i] and self.sizes[i] <= most_weight
            within[self.parents[i]] += self.stabilities[i] if wins[i] else within[i]
        return np.asarray(wins).view(bool)

    def leaves(self):
        is_leaf = np.ones(self.count, bool)
        is_leaf[self.parents[:self.count]] = False
        return is_leaf

    def widened(self, chosen, double epsilon, bint may_be_one):
        """A cluster that begins below this height gives way to its parent."""
        cdef unsigned char[::1] is_chosen = chosen.astype(np.uint8)
        cdef Py_ssize_t i
        for i in range(self.count - 1, 0, -1):
            if is_chosen[i] and self.births[i] * epsilon > 1 and (self.parents[i] or may_be_one):
                is_chosen[self.parents[i]] = True
        return np.asarray(is_chosen).view(bool)

    def labelled(self, chosen, double epsilon, team):
        """For each row: the highest chosen cluster around it or -1, its strength there, and the
        height at which that cluster begins, or 0. The root holds only the rows that last."""
        cdef Py_ssize_t[::1] tops = np.where(chosen, np.arange(self.count), -1)
        cdef Py_ssize_t i
        for i in range(1, self.count):
            if tops[self.parents[i]] >= 0:
                tops[i] = tops[self.parents[i]]
        births, exits = np.append(self.births[:self.count], INFINITY), np.asarray(self.exits)
        if chosen[0]:
            births[0] = 1 / epsilon if epsilon else self.deaths[0]
        with np.errstate(divide="ignore"):
            heights = 1 / births

        def label(homes, exits):
            return np.where(exits < births[0], -1, tops.base[homes])

        def strength(labels, exits):
            deaths = np.asarray(self.deaths)[labels]
            return np.divide(exits, deaths, out=np.ones(len(exits)), where=exits < deaths) * (
                labels >= 0)

        labels = mapped(label, team, np.asarray(self.homes), exits)
        return labels, mapped(strength, team, labels, exits), mapped(heights.take, team, labels)


cdef inline double level_of(double height) noexcept nogil:
    return 1 / height if height > 0 else INFINITY
