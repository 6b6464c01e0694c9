"""Each method on more threads than one: measured on two, and simulated on 2, 16 and 64."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

from tests.samples import assert_identical
from tools.scoreboard.limits import METHODS
from tools.scoreboard.replay import simulated_seconds, trace
from tools.scoreboard.rows import Race, Row, Timed

LEAST_SECONDS = 5
KINDS = ((2, "measured"), (2, "simulated"), (16, "simulated"), (64, "simulated"))

type Seconds = dict[tuple[int, str], float]


@cache
def long_call(name: str) -> tuple[int, Seconds]:
    """Enough rows to keep one thread busy for the least time, and the seconds of each kind."""
    method, n_rows = METHODS[name], METHODS[name].rows
    while True:
        call = partial(method.call, method.data(n_rows))
        answer = call(n_threads=7)  # This also has the system find the memory.
        one = Timed.of(partial(call, n_threads=1))
        assert_identical(one.answer, answer)
        least, answer, one = one.seconds, None, None
        if least >= LEAST_SECONDS:
            seconds = seconds_of_each_kind(call, least)
            if (least := seconds[1, "measured"]) >= LEAST_SECONDS:
                return n_rows, seconds
        n_rows = int(n_rows * (1.35 * LEAST_SECONDS / least) ** (1 / method.power))


def seconds_of_each_kind(call: Callable[..., object], first_on_one: float) -> Seconds:
    times = {1: [first_on_one], 2: []}
    # In turns, since a shared machine's speed drifts. Each side gets its best of three.
    for count in (2, 1, 2):
        times[count].append(Timed.of(partial(call, n_threads=count)).seconds)
    steps = trace(call)
    seconds = {(count, "simulated"): simulated_seconds(steps, count) for count in (1, 2, 16, 64)}
    times[1].append(seconds[1, "simulated"])
    times[2].append(Timed.of(partial(call, n_threads=2)).seconds)
    return seconds | {(count, "measured"): min(found) for count, found in times.items()}


def speed_up(name: str, n_threads: int, kind: str) -> Race:
    n_rows, seconds = long_call(name)
    many, one = (partial(Timed, seconds[count, kind], None) for count in (n_threads, 1))
    return Race(many, one, "one thread", lambda *_: f"{n_rows:,} rows", traced=False, seconds=0)


def rows() -> Iterator[Row]:
    for name, (count, kind) in product(METHODS, KINDS):
        yield Row(f"scaling, {count} threads, {kind}", name, partial(speed_up, name, count, kind))
