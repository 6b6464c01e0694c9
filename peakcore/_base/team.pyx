"""The thread runner: one team for each call into the library.

The caller always works and can finish alone. Helpers claim blocks from an atomic counter, and leave
when the team is idle or closed. Nothing waits for them and they hold no lock, so `fork` needs no
care.
"""

import _thread

from cpython.exc cimport PyErr_CheckSignals

from peakcore._base cimport costs
from peakcore._base.atomics cimport (
    ORDERED, compare_exchange, fetch_add, is_raised, load, raise_flag, store,
)
from peakcore._base.matrix cimport Buffer, round_up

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
    int timespec_get(timespec*, int)
    int sched_yield()
    unsigned long this_thread "PyThread_get_thread_ident"()

# In nanoseconds: how long an idle helper waits for work, and how often the caller looks up.
cdef double PATIENCE = 2e6, POLL_INTERVAL = 5e7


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
                self.team.fail(error)


cdef class Team:
    """A context that deals blocks to threads, watches for Ctrl-C and reports progress."""

    def __init__(self, n_threads=None, progress=False, str name=""):
        if n_threads is not None:
            self.n_threads = min(checked_threads(n_threads), MOST_THREADS)
        if progress is not False:
            self.progress = reporter(progress, name)
        self.caller = this_thread()
        self.next_poll = now() + POLL_INTERVAL

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        raise_flag(&self.closed)
        if self.progress is None:
            return
        if kind is None:
            self.progress(STEPS, STEPS)
        if hasattr(self.progress, "erase"):
            self.progress.erase()

    def expect(self, double goal, double cost):
        """Say that work of this cost, coming next, takes the progress up to `goal`, of 1."""
        self.reached = max(self.reached, self.goal)
        self.goal = goal
        self.rate = (goal - self.reached) / max(cost, 1.0)

    def credit(self, double cost):
        """Count work of this cost that was done elsewhere."""
        self.reached = min(self.reached + self.rate * cost, max(self.goal, self.reached))
        self.check_interrupt()

    def check_interrupt(self):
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
        self.check_interrupt()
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
            self.check_interrupt()
        return call.result()

    cdef int run(self, Job job, Py_ssize_t n_blocks, double cost) except -1:
        with nogil:
            return self.parallel_for(job, n_blocks, cost)

    cdef int parallel_for(self, Job job, Py_ssize_t n_blocks, double cost) except -1 nogil:
        cdef Py_ssize_t index, n_threads = self.gather_threads(job.scratch_bytes, n_blocks, cost)
        cdef double start = self.reached, gain = max(0.0, min(self.rate * cost, self.goal - start))
        if costs.is_worth_sharing(cost):
            self.job, self.n_blocks = <void*>job, n_blocks
            self.n_claims = <Py_ssize_t>min(<double>n_blocks,
                                            max(8.0 * n_threads, costs.claims_worth(cost)))
            store(&self.finished, 0, ORDERED)
            store(&self.unclaimed, self.n_claims, ORDERED)
            while load(&self.finished, ORDERED) < self.n_claims:
                if not self.work(0):
                    sched_yield()
                self.reached = start + gain * load(&self.finished, ORDERED) / self.n_claims
                self.stopped()
        else:
            for index in range(n_blocks):
                job.block(index, <char*>self.scratch.data if self.n_slots else NULL)
        self.reached = start + gain
        if self.stopped():
            with gil:
                self.check()
        return 0

    cdef Py_ssize_t gather_threads(self, Py_ssize_t scratch_bytes, Py_ssize_t n_blocks,
                                   double cost) except -1 nogil:
        """Have as many threads ready as the job is worth, and return their number."""
        self.spent += cost
        cdef Py_ssize_t slot, wanted = <Py_ssize_t>max(1.0, min(
            <double>min(n_blocks, self.size or MOST_THREADS), costs.threads_worth(cost,
                                                                                  self.spent)))
        cdef bint ready = scratch_bytes <= self.scratch_stride
        for slot in range(1, wanted):
            ready &= load(&self.present[slot], ORDERED)
        if not ready:
            with gil:
                self.prepare(scratch_bytes, wanted)
        return wanted

    cdef int prepare(self, Py_ssize_t scratch_bytes, Py_ssize_t n_slots) except -1:
        """Provide scratch memory and helpers. No block is running."""
        if n_slots > 1 and not self.size:
            self.size = self.n_threads or min(default_threads(), MOST_THREADS)
        n_slots = min(n_slots, max(self.size, 1))
        cdef Py_ssize_t slots = max(n_slots, self.n_slots)
        cdef Py_ssize_t stride = max(round_up(scratch_bytes, 64), self.scratch_stride)
        if slots > self.n_slots or stride > self.scratch_stride:
            self.scratch = Buffer(slots * stride)
            self.n_slots, self.scratch_stride = slots, stride
        for slot in range(1, n_slots):
            if not load(&self.present[slot], ORDERED):
                store(&self.present[slot], True, ORDERED)
                try:
                    _thread.start_new_thread(self._assist, (slot,))
                except RuntimeError:  # The system has no thread to spare: do without.
                    break
        return 0

    def _assist(self, Py_ssize_t slot):
        cdef double last_busy = now()
        with nogil:
            while not is_raised(&self.closed) and now() - last_busy < PATIENCE:
                if self.work(slot):
                    last_busy = now()
                else:
                    sched_yield()
            store(&self.present[slot], False, ORDERED)

    cdef bint work(self, Py_ssize_t slot) noexcept nogil:
        """Run one claim, if any is left. The job cannot change while a claim is open."""
        cdef Py_ssize_t index, claim, left = load(&self.unclaimed, ORDERED)
        while left and not compare_exchange(&self.unclaimed, &left, left - 1, False, ORDERED,
                                            ORDERED):
            pass
        if not left:
            return False
        cdef char* scratch = NULL
        if self.n_slots:
            scratch = <char*>self.scratch.data + slot * self.scratch_stride
        claim = self.n_claims - left
        for index in range(claim * self.n_blocks // self.n_claims,
                           (claim + 1) * self.n_blocks // self.n_claims):
            if not is_raised(&self.failed):
                (<Job>self.job).block(index, scratch)
        fetch_add(&self.finished, 1, ORDERED)
        return True

    cdef bint stopped(self) noexcept nogil:
        cdef double wait
        if this_thread() == self.caller:
            wait = self.next_poll - now()
            if wait < 0 or wait > POLL_INTERVAL:  # The second catches a clock that was set back.
                with gil:
                    self.poll()
        return is_raised(&self.failed)

    cdef void poll(self) noexcept:
        try:
            PyErr_CheckSignals()
            if self.progress is not None:
                self.progress(min(<int>(self.reached * STEPS), STEPS - 1), STEPS)
        except BaseException as error:
            self.fail(error)
        self.next_poll = now() + POLL_INTERVAL

    cdef void fail(self, error) noexcept:
        self.error = error
        raise_flag(&self.failed)

    cdef int check(self) except -1:
        if self.error is not None:
            store(&self.failed, False, ORDERED)
            try:
                raise self.error
            finally:
                self.error = None  # Its traceback would keep the caller's arrays in a cycle.
        return 0
