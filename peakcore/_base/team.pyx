"""The thread runner: one team for each call into the library.

The caller always works and can finish alone. A `Crew` of helpers joins it once the call is long
enough.
"""

from contextlib import contextmanager

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t

from peakcore._base cimport costs
from peakcore._base.atomics cimport ORDERED, fetch_add, is_raised, store
from peakcore._base.clock cimport now
from peakcore._base.crew cimport MOST_THREADS, Crew
from peakcore._base.matrix cimport Buffer, round_up

from peakcore._base.progress import STEPS, reporter
from peakcore._base.resources import checked_threads, default_threads

cdef extern from * nogil:
    unsigned long this_thread "PyThread_get_thread_ident"()

# In nanoseconds: how often the caller looks up.
cdef int64_t POLL_INTERVAL = 50_000_000

cdef object recorder = None
cdef int64_t last_recorded


@contextmanager
def recorded(record):
    """For the scaling model: teams that may use threads keep to one, and time their blocks.

    Each job that could be shared calls record(job, cost, cost so far, time since the last job,
    times at which its blocks begin and end), in nanoseconds. The end calls it with no job.
    """
    global recorder, last_recorded
    recorder, last_recorded = record, now()
    try:
        yield
        record(None, 0, 0, now() - last_recorded, np.zeros(1, np.int64))
    finally:
        recorder = None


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
        self.is_recorded = recorder is not None and self.n_threads != 1
        self.next_poll = now() + POLL_INTERVAL

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        self.crew = None
        if self.progress is None:
            return
        if kind is None:
            self.progress(STEPS, STEPS)
        if hasattr(self.progress, "erase"):
            self.progress.erase()

    def expect(self, double goal, double cost):
        """Say that work of this cost, coming next, takes the progress up to `goal`, of 1."""
        self.reached = max(self.reached, self.goal)
        self.goal = max(goal, self.reached)
        self.rate = (self.goal - self.reached) / max(cost, 1.0)

    def credit(self, double cost):
        """Count work of this cost that was done elsewhere."""
        self.reached = min(self.reached + self.rate * cost, self.goal)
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
        if not costs.is_worth_sharing(cost):  # Getting the GIL back could take far longer.
            return self.parallel_for(job, n_blocks, cost)
        with nogil:
            return self.parallel_for(job, n_blocks, cost)

    cdef int parallel_for(self, Job job, Py_ssize_t n_blocks, double cost) except -1 nogil:
        cdef Py_ssize_t index, n_threads = self.gather_threads(job.scratch_bytes, n_blocks, cost)
        cdef double start = self.reached, gain = max(0.0, min(self.rate * cost, self.goal - start))
        if not costs.is_worth_sharing(cost):
            for index in range(n_blocks):
                job.block(index, self.scratch_of(0))
        elif self.is_recorded:
            with gil:
                self.record(job, n_blocks, cost)
        else:
            self.job, self.n_blocks = <void*>job, n_blocks
            self.n_claims = costs.n_claims(cost, n_blocks, n_threads)
            self.run_claims(n_threads, start, gain)
        self.reached = start + gain
        if self.stopped():
            with gil:
                self.check()
        return 0

    cdef void run_claims(self, Py_ssize_t n_threads, double start, double gain) noexcept nogil:
        cdef Py_ssize_t n_finished = 0
        if n_threads > 1:
            (<Crew>self.crew).post(run_claim, <void*>self, self.n_claims, n_threads)
        while n_finished < self.n_claims:
            if n_threads > 1:
                n_finished = (<Crew>self.crew).work()
            else:
                run_claim(<void*>self, n_finished, 0)
                n_finished += 1
            self.reached = start + gain * n_finished / self.n_claims
            self.stopped()

    cdef int record(self, Job job, Py_ssize_t n_blocks, double cost) except -1:
        global last_recorded
        cdef int64_t before = now() - last_recorded
        cdef int64_t[::1] edges = np.empty(n_blocks + 1, np.int64)
        cdef Py_ssize_t index
        with nogil:
            edges[0] = now()
            for index in range(n_blocks):
                job.block(index, self.scratch_of(0))
                edges[index + 1] = now()
        recorder(job, cost, self.spent, before, edges.base)
        edges, last_recorded = None, now()
        return 0

    cdef Py_ssize_t gather_threads(self, Py_ssize_t scratch_bytes, Py_ssize_t n_blocks,
                                   double cost) except -1 nogil:
        """Have as many threads ready as the job is worth, and return their number."""
        self.spent += cost
        cdef Py_ssize_t wanted = costs.n_threads(cost, self.spent, n_blocks,
                                                 self.size or MOST_THREADS)
        if scratch_bytes > self.scratch_stride or (
                wanted > 1 and (self.crew is None or wanted > (<Crew>self.crew).size)):
            with gil:
                self.prepare(scratch_bytes, wanted)
        return min(wanted, max(self.size, 1))

    cdef int prepare(self, Py_ssize_t scratch_bytes, Py_ssize_t n_slots) except -1:
        """Provide scratch memory and helpers. No block is running."""
        if n_slots > 1 and not self.size:
            self.size = 1 if self.is_recorded else (
                self.n_threads or min(default_threads(), MOST_THREADS))
        n_slots = min(n_slots, max(self.size, 1))
        cdef Py_ssize_t slots = max(n_slots, self.n_slots)
        cdef Py_ssize_t stride = max(round_up(scratch_bytes, 64), self.scratch_stride)
        if slots > self.n_slots or stride > self.scratch_stride:
            self.scratch = Buffer(slots * stride)
            self.n_slots, self.scratch_stride = slots, stride
        if n_slots > 1:
            if self.crew is None:
                self.crew = Crew()
            (<Crew>self.crew).grow(n_slots)
            if (<Crew>self.crew).size < n_slots:  # The system has no more to spare: do without.
                self.size = (<Crew>self.crew).size
        return 0

    cdef char* scratch_of(self, Py_ssize_t slot) noexcept nogil:
        return <char*>self.scratch.data + slot * self.scratch_stride if self.n_slots else NULL

    cdef bint stopped(self) noexcept nogil:
        cdef int64_t wait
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
        """Only the first counts, since without a GIL two threads must not write at once."""
        if not fetch_add(&self.failed, 1, ORDERED):
            self.error = error

    cdef int check(self) except -1:
        if self.error is not None:
            store(&self.failed, False, ORDERED)
            try:
                raise self.error
            finally:
                self.error = None  # Its traceback would keep the caller's arrays in a cycle.
        return 0


cdef void run_claim(void* team, Py_ssize_t claim, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t index, n_blocks = (<Team>team).n_blocks, n_claims = (<Team>team).n_claims
    cdef char* scratch = (<Team>team).scratch_of(slot)
    for index in range(claim * n_blocks // n_claims, (claim + 1) * n_blocks // n_claims):
        if not is_raised(&(<Team>team).failed):
            (<Job>(<Team>team).job).block(index, scratch)
