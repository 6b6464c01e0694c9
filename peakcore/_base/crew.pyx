"""The helper threads of one call, which take claims from an atomic counter.

They need no GIL to start, sleep, wake or leave. Nothing waits for one that has no claim, and they
hold no lock, so `fork` needs no care. They leave when the `Crew` is dropped.
"""

from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock,
    PyThread_type_lock,
)
from libc.stdint cimport int64_t
from libc.stdlib cimport calloc, free

from peakcore._base.atomics cimport ORDERED, Flag, compare_exchange, fetch_add, load, store
from peakcore._base.clock cimport now

cdef extern from * nogil:
    """
    #ifdef _WIN32
    __declspec(dllimport) int __stdcall SwitchToThread(void);
    #define sched_yield SwitchToThread
    #else
    #include <sched.h>
    #endif
    """
    int sched_yield()
    void PyThread_free_lock(PyThread_type_lock)
    unsigned long start_thread "PyThread_start_new_thread"(void (*)(void*) noexcept nogil, void*)

# In nanoseconds: how long an idle helper looks for work before it sleeps.
PATIENCE = 2_000_000
cdef int64_t patience = PATIENCE

cdef enum:
    APART = 128  # Cores fetch cache lines in pairs.

cdef struct Helper:
    Shared* shared
    Py_ssize_t slot
    Flag sleeps
    PyThread_type_lock alarm

cdef struct Shared:
    # What idle helpers watch.
    Py_ssize_t unclaimed, n_threads, n_claims
    Task task
    void* context
    Flag closed
    char[APART] before_finished
    Py_ssize_t finished
    char[APART] after_finished
    Py_ssize_t n_owners
    Helper[MOST_THREADS] helpers


cdef class Crew:
    def __cinit__(self):
        self.shared, self.size = calloc(1, sizeof(Shared)), 1
        if self.shared == NULL:
            raise MemoryError
        (<Shared*>self.shared).n_owners = 1

    def __dealloc__(self):
        cdef Shared* shared = <Shared*>self.shared
        if shared != NULL:
            store(&shared.closed, True, ORDERED)
            wake_below(shared, 0, MOST_THREADS)
            release(shared)

    cdef int grow(self, Py_ssize_t size) except -1:
        cdef Shared* shared = <Shared*>self.shared
        cdef Helper* helper
        while self.size < size:
            helper = &shared.helpers[self.size]
            helper.shared, helper.slot, helper.alarm = shared, self.size, PyThread_allocate_lock()
            if helper.alarm == NULL:
                raise MemoryError
            PyThread_acquire_lock(helper.alarm, NOWAIT_LOCK)
            fetch_add(&shared.n_owners, 1, ORDERED)
            if start_thread(assist, helper) == <unsigned long>-1:
                fetch_add(&shared.n_owners, -1, ORDERED)
                PyThread_free_lock(helper.alarm)
                helper.alarm = NULL
                break
            self.size += 1
        return 0

    cdef void post(self, Task task, void* context, Py_ssize_t n_claims,
                   Py_ssize_t n_threads) noexcept nogil:
        cdef Shared* shared = <Shared*>self.shared
        shared.task, shared.context, shared.n_claims = task, context, n_claims
        store(&shared.finished, 0, ORDERED)
        store(&shared.n_threads, n_threads, ORDERED)
        store(&shared.unclaimed, n_claims, ORDERED)

    cdef Py_ssize_t work(self) noexcept nogil:
        cdef Shared* shared = <Shared*>self.shared
        if not run_claim(shared, 0):
            sched_yield()
        return load(&shared.finished, ORDERED)


cdef bint run_claim(Shared* shared, Py_ssize_t slot) noexcept nogil:
    """If any is left for this slot. The task cannot change while a claim is open."""
    cdef Py_ssize_t left, n_threads = load(&shared.n_threads, ORDERED)
    if slot >= n_threads or load(&shared.unclaimed, ORDERED) <= 0:
        return False
    wake_below(shared, slot, n_threads)
    left = fetch_add(&shared.unclaimed, -1, ORDERED)
    if left > 0:
        shared.task(shared.context, shared.n_claims - left, slot)
        fetch_add(&shared.finished, 1, ORDERED)
    return left > 0


cdef void assist(void* argument) noexcept nogil:
    cdef Helper* helper = <Helper*>argument
    cdef Shared* shared = helper.shared
    cdef int64_t last_busy = now()
    while not load(&shared.closed, ORDERED):
        if run_claim(shared, helper.slot):
            last_busy = now()
        elif 0 <= now() - last_busy < patience:
            sched_yield()
        else:
            store(&helper.sleeps, True, ORDERED)
            if load(&shared.closed, ORDERED):
                wake(helper)
            PyThread_acquire_lock(helper.alarm, WAIT_LOCK)
            last_busy = now()
            wake_below(shared, helper.slot, load(&shared.n_threads, ORDERED))
    wake_below(shared, helper.slot, MOST_THREADS)
    release(shared)


cdef inline void wake_below(Shared* shared, Py_ssize_t slot, Py_ssize_t n_threads) noexcept nogil:
    """The slots form a binary tree, so that no thread has to wake more than two."""
    cdef Py_ssize_t child
    for child in range(2 * slot + 1, min(2 * slot + 3, n_threads)):
        wake(&shared.helpers[child])


cdef inline void wake(Helper* helper) noexcept nogil:
    cdef Flag asleep = True
    if load(&helper.sleeps, ORDERED) and compare_exchange(&helper.sleeps, &asleep, False, False,
                                                          ORDERED, ORDERED):
        PyThread_release_lock(helper.alarm)


cdef void release(Shared* shared) noexcept nogil:
    """The last to leave frees it."""
    cdef Py_ssize_t slot = 1
    if fetch_add(&shared.n_owners, -1, ORDERED) == 1:
        while slot < MOST_THREADS and shared.helpers[slot].alarm != NULL:
            PyThread_free_lock(shared.helpers[slot].alarm)
            slot += 1
        free(shared)
