"""The thread runner: one team for each call into the library.

The caller always works and can finish alone. Helpers claim blocks from an atomic counter, and leave
when idle, so no thread and no lock outlives a call and `fork` needs no care.
"""

import _thread

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from peakcore._base.progress import STEPS, reporter
from peakcore._base.resources import checked_threads, default_threads

cdef extern from * nogil:
    """
    #include <time.h>
    #ifdef _WIN32
    __declspec(dllimport) int __stdcall SwitchToThread(void);
    #define sched_yield SwitchToThread
    #else
    #include <sched.h>
    #endif
    """
    cdef struct timespec:
        long long tv_sec
        long tv_nsec
    enum:
        TIME_UTC
        ORDERED "__ATOMIC_SEQ_CST"
    int timespec_get(timespec*, int)
    int sched_yield()
    unsigned long this_thread "PyThread_get_thread_ident"()
    Py_ssize_t load "__atomic_load_n"(Py_ssize_t*, int)
    void store "__atomic_store_n"(Py_ssize_t*, Py_ssize_t, int)
    Py_ssize_t add "__atomic_fetch_add"(Py_ssize_t*, Py_ssize_t, int)
    bint replace "__atomic_compare_exchange_n"(Py_ssize_t*, Py_ssize_t*, Py_ssize_t, bint, int, int)

# All times are in nanoseconds.
cdef double WORTH_SHARING = 5e3  # of work for each thread in one run
cdef double WORTH_A_THREAD = 1.5e5  # of work in the call so far, for each thread started
cdef double WORTH_A_CLAIM = 2e4
cdef double PATIENCE = 2e6
cdef double POLL_INTERVAL = 5e7


cdef inline double now() noexcept nogil:
    cdef timespec time
    timespec_get(&time, TIME_UTC)
    return time.tv_sec * 1e9 + time.tv_nsec


cdef class Job:
    """Work in blocks that may run in any order, on any thread."""

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        pass


cdef class Calls(Job):
    cdef Team team
    cdef object function
    cdef list results

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        with gil:
            try:
                self.results[index] = self.function(index)
            except BaseException as error:
                self.team.error = error


cdef class Team:
    """A context that deals blocks to threads, watches for Ctrl-C and reports progress."""

    def __init__(self, n_threads=None, progress=False, str name=""):
        self.n_threads = checked_threads(n_threads)
        self.progress = reporter(progress, name)
        self.caller = this_thread()
        self.next_poll = now() + POLL_INTERVAL

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        store(&self.closed, True, ORDERED)
        if self.progress is not None and kind is None:
            self.progress(STEPS, STEPS)
        if hasattr(self.progress, "erase"):
            self.progress.erase()

    def expect(self, double goal, double cost):
        """Say that work of this cost, coming next, takes the progress up to `goal`, of 1."""
        self.reached = max(self.reached, self.goal)
        self.goal = goal
        self.share = (goal - self.reached) / max(cost, 1.0)

    def credit(self, double cost):
        """Count work of this cost that was done elsewhere."""
        self.reached = min(self.reached + self.share * cost, max(self.goal, self.reached))
        self.heed()

    def heed(self):
        """Between steps that ask nothing themselves: report progress, and raise if told to stop."""
        self.stopped()
        self.check()

    def map(self, function, Py_ssize_t count, double cost):
        """[function(i) for i in range(count)], for calls that spend their time without the GIL."""
        cdef Calls job = Calls()
        job.team, job.function, job.results = self, function, [None] * count
        self.run(job, count, cost)
        return job.results

    def wait_for(self, function, double cost):
        """function(), which spends its time in NumPy and cannot stop. If that is long, it runs on a
        thread of its own, which Ctrl-C leaves to finish alone."""
        self.heed()
        if cost < POLL_INTERVAL:
            return function()
        from concurrent.futures import ThreadPoolExecutor, wait

        pool = ThreadPoolExecutor(1)
        try:
            call = pool.submit(function)
        except RuntimeError:  # The system has no thread to spare.
            return function()
        pool.shutdown(wait=False)
        while not wait([call], POLL_INTERVAL / 1e9).done:
            self.heed()
        pool.shutdown()
        return call.result()

    cdef int run(self, Job job, Py_ssize_t n_blocks, double cost) except -1:
        with nogil:
            return self.deal(job, n_blocks, cost)

    cdef int deal(self, Job job, Py_ssize_t n_blocks, double cost) except -1 nogil:
        self.spent += cost
        cdef Py_ssize_t i, wanted = <Py_ssize_t>max(1.0, min(
            <double>n_blocks, cost / WORTH_SHARING, 1 + self.spent / WORTH_A_THREAD, 256.0))
        if self.size:
            wanted = min(wanted, self.size)
        cdef bint ready = job.scratch_bytes <= self.scratch_stride
        for i in range(1, wanted):
            ready &= load(&self.present[i], ORDERED)
        if not ready:
            with gil:
                self.prepare(job.scratch_bytes, wanted)

        # Short blocks are claimed several at a time, or the counter would be the bottleneck.
        self.n_claims = min(n_blocks, max(8 * wanted, <Py_ssize_t>(cost / WORTH_A_CLAIM)))
        self.job, self.n_blocks, self.finished = <void*>job, n_blocks, 0
        cdef double start = self.reached, gain = max(0.0, min(self.share * cost, self.goal - start))
        if cost < WORTH_SHARING:
            for i in range(n_blocks):
                job.block(i, self.scratch_start)
        else:
            store(&self.unclaimed, self.n_claims, ORDERED)
            while load(&self.finished, ORDERED) < self.n_claims:
                if not self.work(0):
                    sched_yield()
                self.reached = start + gain * load(&self.finished, ORDERED) / self.n_claims
                self.stopped()
        self.reached = start + gain
        self.stopped()
        if self.error is not None:
            with gil:
                self.check()
        return 0

    cdef int prepare(self, Py_ssize_t scratch_bytes, Py_ssize_t n_slots) except -1:
        """Provide scratch memory and helpers. No block is running."""
        if n_slots > 1 and not self.size:
            self.size = self.n_threads or default_threads()
        n_slots = min(n_slots, max(self.size, 1))
        cdef unsigned char[::1] scratch
        cdef Py_ssize_t slots = max(n_slots, self.n_slots)
        cdef Py_ssize_t stride = max((scratch_bytes + 63) // 64 * 64, self.scratch_stride)
        if slots > self.n_slots or stride > self.scratch_stride:
            self.scratch = scratch = np.empty(slots * stride + 64, np.uint8)
            self.scratch_start = <char*>&scratch[-<size_t>&scratch[0] % 64]
            self.n_slots, self.scratch_stride = slots, stride
        for slot in range(1, n_slots):
            if not self.present[slot]:
                self.present[slot] = True
                try:
                    _thread.start_new_thread(self.assist, (slot,))
                except RuntimeError:  # The system has no thread to spare: do without.
                    break
        return 0

    def assist(self, Py_ssize_t slot):
        cdef double last_busy = now()
        with nogil:
            while not load(&self.closed, ORDERED) and now() - last_busy < PATIENCE:
                if self.work(slot):
                    last_busy = now()
                else:
                    sched_yield()
            store(&self.present[slot], False, ORDERED)

    cdef bint work(self, Py_ssize_t slot) noexcept nogil:
        """Run one claim, if any is left. The job cannot change while a claim is open."""
        cdef Py_ssize_t index, left = load(&self.unclaimed, ORDERED)
        while left and not replace(&self.unclaimed, &left, left - 1, False, ORDERED, ORDERED):
            pass
        if left:
            for index in range((self.n_claims - left) * self.n_blocks // self.n_claims,
                               (self.n_claims - left + 1) * self.n_blocks // self.n_claims):
                if self.error is None:
                    (<Job>self.job).block(index, self.scratch_start + slot * self.scratch_stride)
            add(&self.finished, 1, ORDERED)
        return left > 0

    cdef bint stopped(self) noexcept nogil:
        # The second test catches a clock that was set back.
        cdef double wait = self.next_poll - now()
        if (wait < 0 or wait > POLL_INTERVAL) and this_thread() == self.caller:
            with gil:
                self.poll()
        return self.error is not None

    cdef void poll(self) noexcept:
        try:
            PyErr_CheckSignals()
            if self.progress is not None:
                self.progress(min(<int>(self.reached * STEPS), STEPS - 1), STEPS)
        except BaseException as error:
            self.error = error
        self.next_poll = now() + POLL_INTERVAL

    cdef int check(self) except -1:
        """Raise what stopped the work, if anything did."""
        if self.error is not None:
            try:
                raise self.error
            finally:
                self.error = None  # Its traceback would keep the caller's arrays in a cycle.
        return 0
