"""A model of many cores: time a call's blocks on one thread, and deal them out as `Team` would.

It leaves out memory bandwidth, data that moves between caches, and the GIL in blocks that are
Python calls. So it flatters jobs that do little with each value that they read.
"""

import heapq
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from peakcore._base import costs
from peakcore._base.crew import PATIENCE
from peakcore._base.team import recorded

# In nanoseconds: to start a thread, to wake one, for a spinning one to see a job and report back,
# and for the counters to pass from one core to the next.
START, WAKE, HAND_OVER, CLAIM = 25_000, 30_000, 700, 100


class Step(NamedTuple):
    """A job, and the serial time before it."""

    name: str
    cost: float
    cost_so_far: float
    serial: int
    edges: list[int]


def trace(call: Callable[[], object]) -> list[Step]:
    steps = []

    def record(job, cost, cost_so_far, serial, edges) -> None:
        steps.append(Step(type(job).__name__, cost, cost_so_far, serial, edges.tolist()))

    with recorded(record):
        call()
    return steps


def job_times(steps: list[Step], n_threads: int) -> list[float]:
    """Of each step's job, without its serial time."""
    clock, cost_so_far, last_busy, found = 0.0, 0.0, [], []
    for step in steps:
        began = clock = clock + step.serial
        n_blocks = len(step.edges) - 1
        wanted = costs.n_threads(step.cost, step.cost_so_far, n_blocks, n_threads)
        if step.cost_so_far < cost_so_far:  # Another call, with helpers of its own.
            last_busy = []
        cost_so_far = step.cost_so_far
        if wanted == 1:
            clock += step.edges[-1] - step.edges[0]
        else:
            clock += START * max(0, wanted - max(len(last_busy), 1))
            last_busy += [-PATIENCE] * (wanted - len(last_busy))
            clock = _shared(step, wanted, clock, last_busy)
        found.append(clock - began)
    return found


def _shared(step: Step, n_threads: int, start: float, last_busy: list[float]) -> float:
    """When the job ends. Each claim goes to the thread that is free first."""
    free = [(start, 0)]
    for slot in range(1, n_threads):
        sleeps = start - last_busy[slot] >= PATIENCE
        free.append((start + HAND_OVER + sleeps * WAKE * ((slot + 1).bit_length() - 1), slot))
        last_busy[slot] = start if sleeps else last_busy[slot]
    heapq.heapify(free)
    n_blocks, counter, end = len(step.edges) - 1, start, start
    n_claims = costs.n_claims(step.cost, n_blocks, n_threads)
    for began, ended in pairwise(step.edges[i * n_blocks // n_claims] for i in range(n_claims + 1)):
        ready, slot = free[0]
        counter = max(counter, ready) + CLAIM
        last_busy[slot] = counter + ended - began
        heapq.heapreplace(free, (last_busy[slot], slot))
        end = max(end, last_busy[slot])
    return end


def simulated_seconds(steps: list[Step], n_threads: int) -> float:
    return (sum(step.serial for step in steps) + sum(job_times(steps, n_threads))) / 1e9
