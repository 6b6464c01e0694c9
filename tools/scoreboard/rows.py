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
    """Our call and the peer's, or several by name, of which the fastest counts. `compare` raises if
    the answers differ, or sums them up. Each side is repeated for about `seconds`."""

    ours: Callable[[], Any]
    peer: Callable[[], Any] | dict[str, Callable[[], Any]]
    peer_name: str
    compare: Callable[[Any, Any], str]
    traced: bool = True
    seconds: float = 0.5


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


def best_time(call: Callable[[], Any], seconds: float, idle: float) -> Timed:
    """The fastest of as many runs as fit in the seconds, and two at least if they are short."""
    start, best = time.perf_counter(), Timed.of(call)
    again = time.perf_counter() - start < 6 * seconds
    while again:
        best, again = min(best, Timed.of(call)), time.perf_counter() - start < seconds
    time.sleep(idle)
    return best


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
        peers = race.peer if isinstance(race.peer, dict) else {race.peer_name: race.peer}
        # Idle threads spin for a while: ours for 2 ms, and OpenBLAS's for 0.1 s.
        time.sleep(0.11)
        ours = best_time(race.ours, race.seconds, 0.003)
        theirs, name = min(
            (best_time(call, race.seconds, 0.11), name) for name, call in peers.items()
        )
        verdict = race.compare(ours.answer, theirs.answer)
        megabytes = extra_megabytes(race.ours) if race.traced else float("nan")
    return ours.seconds, theirs.seconds, megabytes, f"{name}: {verdict}".removesuffix(": ")
