"""Halves runs of rows at the median of a column."""

import numpy as np

from libc.math cimport sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, value
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport kernels

cdef enum:
    FEW = 32
    GUIDES = 64
    MOST_SAMPLE = 8192


cdef double select(const double* keys, Py_ssize_t count, Py_ssize_t rank, double* spare,
                   Py_ssize_t* n_less) noexcept nogil:
    """The key of this rank, and how many are less: a quickselect that never branches on a key."""
    cdef uint64_t state = count
    cdef Py_ssize_t i, below, above, kept
    cdef double pivot, key
    cdef double[3] sample
    cdef double[GUIDES] guides
    cdef int guided = 1
    n_less[0] = 0
    while count > FEW:
        for i in range(3):
            state = state * 6364136223846793005ULL + 1442695040888963407ULL
            sample[i] = keys[(state >> 24) % <uint64_t>count]
        pivot = max(min(sample[0], sample[1]), min(max(sample[0], sample[1]), sample[2]))
        if count > 16 * GUIDES:
            # A pivot just past the rank, towards the longer side, leaves the least to search.
            for i in range(GUIDES):
                guides[i] = keys[i * (count // GUIDES)]
            i = rank * GUIDES // count + (2 if 2 * rank < count else -2)
            pivot = select(guides, GUIDES, i, guides, &below) if guided else pivot
            guided = (guided + 1) % 4  # Every fourth pivot is random, whatever the order of keys.
        below, kept = kernels.count_sides(keys, count, pivot, &above), 0
        if rank < below:
            for i in range(count):
                key = spare[kept] = keys[i]
                kept += key < pivot
        elif rank >= count - above:
            for i in range(count):
                key = spare[kept] = keys[i]
                kept += key > pivot
            rank -= count - above
            n_less[0] += count - above
        else:
            n_less[0] += below
            return pivot
        keys, count = spare, kept
    return kernels.select_among_few(keys, count, rank, n_less)


cdef inline void read_keys(const Workspace* work, Py_ssize_t start, Py_ssize_t stop,
                           Py_ssize_t column) noexcept nogil:
    cdef Workspace local = work[0]
    cdef Py_ssize_t i
    for i in range(start, stop):
        local.keys[i] = value(&local.X, local.order[i], column)


cdef inline Py_ssize_t partition(const Workspace* work, Py_ssize_t start, Py_ssize_t stop,
                                 double median, Py_ssize_t ties_left) noexcept nogil:
    """Those that go left stay at the start of the order, and the others go to that of the spare
    room. Return how many stay."""
    cdef Py_ssize_t* rows = work.order + start
    cdef Py_ssize_t* right = <Py_ssize_t*>work.spare + start
    cdef const double* keys = work.keys + start
    cdef Py_ssize_t i, tied, goes_left, left = 0
    for i in range(stop - start):
        tied = keys[i] == median
        goes_left = (keys[i] < median) | (tied & (ties_left > 0))
        ties_left -= tied
        rows[left] = right[i - left] = rows[i]
        left += goes_left
    return left


cdef inline bint is_sorted(const double* keys, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(1, count):
        if keys[i] < keys[i - 1]:
            return False
    return True


cdef void halve(const Workspace* work, Cut* cut) noexcept nogil:
    cdef Py_ssize_t n_less, start = cut.start, count = cut.stop - start
    read_keys(work, start, cut.stop, cut.column)
    if is_sorted(work.keys + start, count):
        cut.median = work.keys[start + cut.n_left - 1]
        return
    cut.median = select(work.keys + start, count, cut.n_left - 1, work.spare + start, &n_less)
    partition(work, start, cut.stop, cut.median, cut.n_left - n_less)
    memcpy(work.order + start + cut.n_left, work.spare + start,
           (count - cut.n_left) * sizeof(Py_ssize_t))


cdef enum Phase:
    BRACKETING, SIFTING, SELECTING, COUNTING, PARTING, PLACING, COPYING


cdef class Halving(Job):
    """A sample brackets each median, so that only a few keys are left for one thread to search.
    Each cut has as many chunks as any other."""
    cdef Workspace work
    cdef Cut* cuts
    cdef Py_ssize_t n_chunks
    cdef Phase phase
    cdef double[:, ::1] brackets
    # For each chunk: its keys below and within the bracket, and later below and at the median.
    cdef Py_ssize_t[:, :, ::1] counts

    cdef inline Py_ssize_t edge(self, const Cut* cut, Py_ssize_t chunk) noexcept nogil:
        return cut.start + chunk * (cut.stop - cut.start) // self.n_chunks

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        if self.phase == BRACKETING:
            self.bracket(index)
        elif self.phase == SELECTING:
            self.find_median(index)
        else:
            self.visit(index // self.n_chunks, index % self.n_chunks)

    cdef void bracket(self, Py_ssize_t index) noexcept nogil:
        cdef const Cut* cut = self.cuts + index
        cdef Py_ssize_t i, n_less, count = cut.stop - cut.start
        cdef Py_ssize_t size = min(count // 32, MOST_SAMPLE), rank = cut.n_left * size // count
        cdef Py_ssize_t margin = <Py_ssize_t>(1.5 * sqrt(size))  # three standard deviations
        cdef double* sample = self.work.keys + cut.start
        for i in range(size):
            sample[i] = value(&self.work.X, self.work.order[cut.start + i * count // size],
                              cut.column)
        for i in range(2):
            self.brackets[index, i] = select(sample, size, rank + (2 * i - 1) * margin,
                                             self.work.spare + cut.start, &n_less)

    cdef void find_median(self, Py_ssize_t index) noexcept nogil:
        cdef Cut* cut = self.cuts + index
        cdef double* spare = self.work.spare + cut.start
        cdef Py_ssize_t chunk, i, n_less, count = 0, rank = cut.n_left - 1
        cdef const double* sifted
        for chunk in range(self.n_chunks):
            rank -= self.counts[index, chunk, 0]
            sifted = self.work.spare + self.edge(cut, chunk)
            for i in range(self.counts[index, chunk, 1]):
                spare[count + i] = sifted[i]
            count += self.counts[index, chunk, 1]
        if 0 <= rank < count:
            cut.median = select(spare, count, rank, spare, &n_less)
        else:
            cut.median = select(self.work.keys + cut.start, cut.stop - cut.start, cut.n_left - 1,
                                spare, &n_less)

    cdef void visit(self, Py_ssize_t index, Py_ssize_t chunk) noexcept nogil:
        cdef const Cut* cut = self.cuts + index
        cdef Py_ssize_t i, start = self.edge(cut, chunk), stop = self.edge(cut, chunk + 1)
        cdef Py_ssize_t below = 0, within = 0
        cdef Py_ssize_t* counts = &self.counts[index, chunk, 0]
        cdef Py_ssize_t* placed = <Py_ssize_t*>self.work.keys
        cdef const double* keys = self.work.keys
        cdef double* sifted = self.work.spare + start
        cdef double lo = self.brackets[index, 0], hi = self.brackets[index, 1]
        if self.phase == SIFTING:
            read_keys(&self.work, start, stop, cut.column)
            for i in range(start, stop):
                sifted[within] = keys[i]
                below += keys[i] < lo
                within += (keys[i] >= lo) & (keys[i] <= hi)
            counts[0], counts[1] = below, within
        elif self.phase == COUNTING:
            lo = cut.median
            for i in range(start, stop):
                below += keys[i] < lo
                within += keys[i] == lo
            counts[0], counts[1] = below, within
        elif self.phase == PARTING:
            counts[1] = partition(&self.work, start, stop, cut.median, counts[1])
        elif self.phase == PLACING:  # The counts are of rows that go left: before it, and in it.
            memcpy(placed + cut.start + counts[0], self.work.order + start,
                   counts[1] * sizeof(Py_ssize_t))
            memcpy(placed + start + cut.n_left - counts[0], sifted,
                   (stop - start - counts[1]) * sizeof(Py_ssize_t))
        else:
            memcpy(self.work.order + start, placed + start, (stop - start) * sizeof(Py_ssize_t))

    cdef void share_ties(self, Py_ssize_t index) noexcept nogil:
        """Turn each chunk's counts into the rows that go left before it, and its ties that may."""
        cdef Py_ssize_t chunk, n_less, n_tied, ties_left = self.cuts[index].n_left, n_before = 0
        for chunk in range(self.n_chunks):
            ties_left -= self.counts[index, chunk, 0]
        for chunk in range(self.n_chunks):
            n_less, n_tied = self.counts[index, chunk, 0], min(self.counts[index, chunk, 1],
                                                               ties_left)
            self.counts[index, chunk, 0], self.counts[index, chunk, 1] = n_before, n_tied
            n_before, ties_left = n_before + n_less + n_tied, ties_left - n_tied


cdef int halve_all(const Workspace* work, Cut* cuts, Py_ssize_t n_cuts, Team team) except -1:
    cdef Halving job = Halving()
    cdef Py_ssize_t index, phase, n = cuts[n_cuts - 1].stop - cuts[0].start
    job.work, job.cuts, job.n_chunks = work[0], cuts, ceil_div(n, n_cuts * CHUNK)
    job.brackets, job.counts = np.empty((n_cuts, 2)), np.empty((n_cuts, job.n_chunks, 2), np.intp)
    for phase in range(COPYING + 1):
        job.phase = <Phase>phase
        team.run(job, n_cuts * (1 if phase in (BRACKETING, SELECTING) else job.n_chunks),
                 costs.tree_level(n, work.X.d) / (1 if phase == SIFTING else 4))
        if phase == COUNTING:
            for index in range(n_cuts):
                job.share_ties(index)
    return 0
