"""Packs whole items into clusters that bound their weight and their number of rows.

This is the generalised assignment problem, which is NP-hard, so the search is local: an item moves,
or two trade places. `pack` follows the method of multipliers (Hestenes, 1969). A cluster pays for
the square of its distance from its limits, which are shifted by what it has broken them so far. As
the penalty stiffens, the heavy items freeze first, and the light ones settle the balance.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.team cimport Team

from peakcore._kmeans.placing import rival_lists

cdef enum:
    # Of each cluster, so many items may trade places: those that lose least by leaving.
    TRADERS = 32


cdef class Packing:
    """Each item lists a few clusters with its costs there, and its slot says which it is in.

    Amounts, limits and loads have a column for each resource: the weight, and perhaps the rows.
    """

    cdef Team team
    cdef const double[:, ::1] amounts, lo, hi, costs
    cdef const int[:, ::1] listed
    cdef const Py_ssize_t[::1] starts, rivals
    cdef Py_ssize_t[::1] slots, labels, n_traders
    cdef Py_ssize_t[:, ::1] traders
    cdef double[:, ::1] loads, floors, ceilings, regrets
    cdef double[::1] stiffness, penalties
    cdef double fine  # for a cannot-link within a cluster
    cdef bint strict
    cdef Py_ssize_t m, k, n_resources

    def __init__(self, amounts, lo, hi, cannot, Team team):
        self.amounts, self.lo, self.hi, self.team = amounts, lo, hi, team
        (self.m, self.n_resources), self.k = amounts.shape, len(lo)
        self.starts, self.rivals = rival_lists(cannot, self.m)
        self.loads, self.penalties = np.zeros_like(lo), np.empty(self.k)
        self.traders = np.empty((self.k, TRADERS), np.intp)
        self.regrets, self.n_traders = np.empty((self.k, TRADERS)), np.empty(self.k, np.intp)

    def start_from(self, listed, costs, slots):
        """Later steps change `slots` in place."""
        self.listed, self.costs, self.slots = listed, costs, slots
        self.labels = listed[np.arange(self.m), slots].astype(np.intp)

    def pack(self, prices, margins, stiffnesses, fines, Py_ssize_t first_with_trades):
        """Sweep once at each stiffness, aiming `margins` inside the limits, until those hold."""
        lo, hi = np.asarray(self.lo) + margins[0], np.asarray(self.hi) - margins[1]
        self.strict = False
        for sweep, stiffness in enumerate(stiffnesses):
            shifts = prices / stiffness
            self.floors, self.ceilings = lo - shifts, hi - shifts
            self.stiffness, self.fine = stiffness, fines[sweep]
            self.sweep(sweep >= first_with_trades)
            if self.holds():
                return True
            shifted = np.asarray(self.loads) + shifts
            prices = stiffness * (shifted - shifted.clip(lo, hi))
        return False

    def improve(self, Py_ssize_t n_sweeps):
        """Lower the cost of a valid placement, which stays valid."""
        self.floors, self.ceilings = np.array(self.lo), np.array(self.hi)
        self.strict, self.fine = True, INFINITY
        for _ in range(n_sweeps):
            if not self.sweep(True):
                break

    cdef bint holds(self):
        loads, labels = np.asarray(self.loads), np.asarray(self.labels)
        if (loads < self.lo).any() or (loads > self.hi).any():
            return False
        return not (labels.repeat(np.diff(self.starts)) == labels[self.rivals]).any()

    cdef Py_ssize_t sweep(self, bint with_trades) except -1:
        """How many moves and trades it made."""
        cdef Py_ssize_t item, a, r, i, n_changes = 0
        with nogil:
            self.loads[:, :] = 0
            for item in range(self.m):
                for r in range(self.n_resources):
                    self.loads[self.labels[item], r] += self.amounts[item, r]
            for a in range(self.k):
                self.penalties[a], self.n_traders[a] = self.penalty(a, -1, -1), 0
            for item in range(self.m):
                n_changes += self.move(item, with_trades)
            for a in range(self.k):
                if self.team.stopped():
                    break
                for i in range(self.n_traders[a]):
                    n_changes += self.trade(self.traders[a, i])
        self.team.check()
        return n_changes

    cdef inline double penalty(self, Py_ssize_t a, Py_ssize_t coming,
                               Py_ssize_t going) noexcept nogil:
        """Of a cluster, once these items have come and gone; -1 is none."""
        cdef Py_ssize_t r
        cdef double load, beyond, total = 0
        for r in range(self.n_resources):
            load = self.loads[a, r] + ((self.amounts[coming, r] if coming >= 0 else 0)
                                       - (self.amounts[going, r] if going >= 0 else 0))
            beyond = max(max(load - self.ceilings[a, r], self.floors[a, r] - load), 0.0)
            if not self.strict:
                total += 0.5 * self.stiffness[r] * beyond * beyond
            elif beyond:
                return INFINITY
        return total

    cdef inline double fined(self, Py_ssize_t item, Py_ssize_t a, Py_ssize_t going) noexcept nogil:
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.starts[item], self.starts[item + 1]):
            if self.labels[self.rivals[i]] == a and self.rivals[i] != going:
                total += self.fine
        return total

    cdef inline void place(self, Py_ssize_t item, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t r, a = self.labels[item], b = self.listed[item, slot]
        for r in range(self.n_resources):
            self.loads[a, r] -= self.amounts[item, r]
            self.loads[b, r] += self.amounts[item, r]
        self.slots[item], self.labels[item] = slot, b
        self.penalties[a], self.penalties[b] = self.penalty(a, -1, -1), self.penalty(b, -1, -1)

    cdef inline bint move(self, Py_ssize_t item, bint may_trade) noexcept nogil:
        cdef Py_ssize_t slot, b, a = self.labels[item], own = self.slots[item], best = own
        cdef double cost, regret = INFINITY, least = (
            self.costs[item, own] + self.fined(item, a, -1)
            + (self.penalties[a] - self.penalty(a, -1, item)))
        for slot in range(self.listed.shape[1]):
            if slot == own:
                continue
            b, cost = self.listed[item, slot], self.costs[item, slot]
            regret = min(regret, cost - self.costs[item, own])
            if cost - self.penalties[b] < least:
                cost += self.fined(item, b, -1) + (self.penalty(b, item, -1) - self.penalties[b])
                if cost < least:
                    best, least = slot, cost
        if best != own:
            self.place(item, best)
        if may_trade:
            self.enlist(item, regret)
        return best != own

    cdef inline void enlist(self, Py_ssize_t item, double regret) noexcept nogil:
        cdef Py_ssize_t a = self.labels[item], i = min(self.n_traders[a], TRADERS - 1)
        if self.n_traders[a] == TRADERS and regret >= self.regrets[a, i]:
            return
        self.n_traders[a] = i + 1
        while i and self.regrets[a, i - 1] > regret:
            self.regrets[a, i], self.traders[a, i] = self.regrets[a, i - 1], self.traders[a, i - 1]
            i -= 1
        self.regrets[a, i], self.traders[a, i] = regret, item

    cdef bint trade(self, Py_ssize_t item) noexcept nogil:
        """With the trader of another cluster that lowers the cost most."""
        cdef Py_ssize_t slot, back, b, i, other, a = self.labels[item], size = self.listed.shape[1]
        cdef Py_ssize_t partner = -1, best = 0, best_back = 0
        cdef double paid, change, least = 0
        for slot in range(size):
            b = self.listed[item, slot]
            for i in range(self.n_traders[b] if b != a else 0):
                other, back = self.traders[b, i], 0
                while back < size and self.listed[other, back] != a:
                    back += 1
                if back == size or self.labels[other] != b:
                    continue
                paid = (self.costs[item, self.slots[item]] + self.costs[other, self.slots[other]]
                        + self.penalties[a] + self.penalties[b]
                        + self.fined(item, a, -1) + self.fined(other, b, -1))
                change = self.costs[item, slot] + self.costs[other, back] - paid * (1 - 1e-12)
                if change < least:
                    change += (self.penalty(a, other, item) + self.penalty(b, item, other)
                               + self.fined(item, b, other) + self.fined(other, a, item))
                    if change < least:
                        partner, best, best_back, least = other, slot, back, change
        if partner >= 0:
            self.place(item, best)
            self.place(partner, best_back)
        return partner >= 0
