from peakcore._auto.profiles cimport Point
from peakcore._base.heap cimport Heap, HeapEntry
from peakcore._base.team cimport Job, Team

# One side's record of a border, in a list of them. It is current if neither side has since grown.
cdef struct Border:
    Py_ssize_t owner, other, next, time
    double edges, flow, gap, clearance, priority

cdef struct Cluster:
    Py_ssize_t first_border, last_border, next_atom, last_atom, time
    Py_ssize_t batch  # the last that it was in
    Py_ssize_t queued  # the best of its borders, which stands for all in the heap
    double size, weight
    double height  # the mean reciprocal radius
    double section  # the flow across it

cdef enum Verdict:
    UNJUDGED, JOIN, KEEP_APART

cdef enum:
    NONE = -1
    BATCH = 256


cdef class Agglomeration(Job):
    cdef Team team
    cdef list buffers
    cdef Cluster* clusters
    cdef Border* borders
    cdef Py_ssize_t[::1] parents, slots
    cdef Py_ssize_t[:, ::1] merges
    cdef Py_ssize_t n_merges
    cdef Heap heap
    cdef double least_weight, size_power
    cdef HeapEntry[BATCH] batch
    cdef Verdict[BATCH] verdicts
    cdef Py_ssize_t[BATCH] judged

    # Threads ask at once, each with room for a profile. The caller's may pass NULL for that.
    cdef bint keeps_apart(self, const Border* border, Point* room) noexcept nogil

    cdef void* allocate(self, Py_ssize_t n_bytes) except NULL
    cdef Py_ssize_t judge_batch(self, Py_ssize_t number) except -1 nogil
    cdef void settle_batch(self, Py_ssize_t count) noexcept nogil
    cdef void settle(self, HeapEntry entry, Verdict verdict) noexcept nogil
    cdef HeapEntry pop(self) noexcept nogil
    cdef void join(self, const Border* border) noexcept nogil
    cdef void renew(self, Py_ssize_t owner) noexcept nogil
    cdef void queue(self, Py_ssize_t owner) noexcept nogil

    cdef inline bint is_unchanged(self, const Border* border) noexcept nogil:
        return border.time >= max(self.clusters[border.owner].time,
                                  self.clusters[border.other].time)
