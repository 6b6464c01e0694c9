"""Each method on more threads than one: measured on two, and simulated on 2, 16 and 64."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import product

from tests.samples import assert_identical
from tools.scoreboard.limits import METHODS
from tools.scoreboard.replay import simulated_seconds, trace
from tools.scoreboard.rows import Race, Row, Timed

LEAST_SECONDS = 5
SIMULATED = (2, 16, 64)


@cache
def long_call(name: str) -> tuple[int, float]:
    """Enough rows to keep one thread busy for the least time, and the time that they take."""
    method, n_rows = METHODS[name], METHODS[name].rows
    while True:
        call = partial(method.call, method.data(n_rows), n_threads=1)
        # The first run may wait for the system to find memory.
        if (seconds := Timed.of(call).seconds) >= LEAST_SECONDS and (
            seconds := min(seconds, Timed.of(call).seconds)
        ) >= LEAST_SECONDS:
            return n_rows, seconds
        n_rows = int(n_rows * (1.2 * LEAST_SECONDS / seconds) ** (1 / method.power))


@cache
def simulation(name: str) -> dict[int, float]:
    call = partial(METHODS[name].call, METHODS[name].data(long_call(name)[0]))
    traces = trace(call), trace(call)
    steps = min(traces, key=lambda steps: simulated_seconds(steps, 1))
    return {count: simulated_seconds(steps, count) for count in (1, *SIMULATED)}


def measured(name: str) -> Race:
    n_rows, seconds = long_call(name)
    call = partial(METHODS[name].call, METHODS[name].data(n_rows))

    def compare(ours, _) -> str:
        assert_identical(ours, call(n_threads=7))
        return f"{n_rows:,} rows"

    one = partial(Timed, seconds, None)
    return Race(partial(call, n_threads=2), one, "one thread", compare, traced=False, seconds=1)


def simulated(name: str, n_threads: int) -> Race:
    many, one = (partial(Timed, simulation(name)[count], None) for count in (n_threads, 1))
    return Race(many, one, "one thread", lambda *_: "simulated", traced=False, seconds=0)


def rows() -> Iterator[Row]:
    for name, count in product(METHODS, (None, *SIMULATED)):
        if count is None:
            yield Row("scaling, 2 threads, measured", name, partial(measured, name))
        else:
            yield Row(f"scaling, {count} threads, simulated", name, partial(simulated, name, count))
