"""A row of the scoreboard, and how it is measured."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import joblib

from asv_benchmarks.benchmarks.datasets import Absent

N_THREADS = joblib.cpu_count()


@dataclass(frozen=True)
class Race:
    """Our call and the peer's. `compare` raises if their answers differ, or sums them up."""

    ours: Callable[[], Any]
    peer: Callable[[], Any]
    peer_name: str
    compare: Callable[[Any, Any], str]
    traced: bool = True


@dataclass(frozen=True)
class Row:
    """Rows of one `group` share a geometric mean. Only `quick` ones run without --full."""

    group: str
    case: str
    prepare: Callable[[], Race | Iterator[Race]]  # A generator cleans up after its race.
    quick: bool = False


@dataclass(frozen=True, order=True)
class Timed:
    """A peer may return this, to report its own time instead of its whole call's."""

    seconds: float
    answer: Any = field(compare=False)

    @classmethod
    def of(cls, call: Callable[[], Any]) -> "Timed":
        start = time.perf_counter()
        answer = call()
        return answer if isinstance(answer, cls) else cls(time.perf_counter() - start, answer)


def peer(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise Absent(f"{module} is not installed") from None


def agree(condition: bool, summary: str = "same") -> str:
    if not condition:
        raise AssertionError(f"the answers differ ({summary})")
    return summary


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """The fastest of as many runs as fit in half a second, and two at least if they are short."""
    time.sleep(0.2)  # The other side's idle threads spin for a while.
    start, best = time.perf_counter(), Timed.of(call)
    again = time.perf_counter() - start < 3
    while again:
        best, again = min(best, Timed.of(call)), time.perf_counter() - start < 0.5
    return best.seconds, best.answer


def extra_megabytes(call: Callable[[], Any]) -> float:
    """NumPy owns all of peakcore's buffers, so tracemalloc sees them."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def measure(row: Row) -> tuple[float, float, float, str]:
    """Our seconds, the peer's, our extra megabytes, and how the answers compare."""
    made = row.prepare()
    with nullcontext(made) if isinstance(made, Race) else contextmanager(lambda: made)() as race:
        (ours, our_answer), (theirs, their_answer) = best_time(race.ours), best_time(race.peer)
        verdict = race.compare(our_answer, their_answer)
        megabytes = extra_megabytes(race.ours) if race.traced else float("nan")
    return ours, theirs, megabytes, f"{race.peer_name}: {verdict}"
