"""A row of the scoreboard, and how it is measured."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import joblib

from asv_benchmarks.benchmarks.datasets import Absent
from asv_benchmarks.benchmarks.measuring import peak_bytes

N_THREADS = joblib.cpu_count()
# OpenBLAS's threads spin for almost so many seconds after their work.
IDLE = 0.11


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

    @property
    def peers(self) -> dict[str, Callable[[], Any]]:
        return self.peer if isinstance(self.peer, dict) else {self.peer_name: self.peer}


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
    def of(cls, call: Callable[[], Any]) -> Timed:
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


def best_time(call: Callable[[], Any], first: float, seconds: float) -> float:
    """The least of a `first` run and as many more as fit in the seconds: one at least, if short."""
    if first >= max(6 * seconds, 2) or not seconds:
        return first
    time.sleep(IDLE)
    start, best = time.perf_counter(), min(first, Timed.of(call).seconds)
    while time.perf_counter() - start < seconds:
        best = min(best, Timed.of(call).seconds)
    return best


def extra_megabytes(call: Callable[[], Any]) -> float:
    return peak_bytes(call) / 1e6


def measure(row: Row) -> tuple[float, float, float, str]:
    """Our seconds, the peer's, our extra megabytes, and how the answers compare."""
    made = row.prepare()
    with nullcontext(made) if isinstance(made, Race) else contextmanager(lambda: made)() as race:
        time.sleep(IDLE)
        ours, firsts = Timed.of(race.ours), {}
        for name, call in race.peers.items():
            theirs = Timed.of(call)
            firsts[name] = theirs.seconds, race.compare(ours.answer, theirs.answer)
        ours, theirs = ours.seconds, None  # An answer may be large.
        ours = best_time(race.ours, ours, race.seconds)
        theirs, name = min(
            (best_time(call, firsts[name][0], race.seconds), name)
            for name, call in race.peers.items()
        )
        megabytes = extra_megabytes(race.ours) if race.traced else float("nan")
    return ours, theirs, megabytes, f"{name}: {firsts[name][1]}".removesuffix(": ")
