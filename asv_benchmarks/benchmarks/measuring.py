"""How the benchmarks measure."""

import tracemalloc
from functools import wraps


class Timed:
    number, rounds, repeat, timeout = 1, 1, 3, 300


def peak_bytes(call) -> int:
    """NumPy owns all of peakcore's buffers, so tracemalloc sees them."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def peak_memory(method):
    """For a `track_` method. asv's own `peakmem_` is the whole process's, which for most methods
    is set by the imports and the data."""

    @wraps(method)
    def track(*arguments):
        return peak_bytes(lambda: method(*arguments))

    track.unit = "bytes"
    return track
