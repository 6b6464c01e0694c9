"""How many threads and how much memory a call may use."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from numbers import Integral
from pathlib import Path

lazy import joblib
lazy import psutil

# Less than this is never refused, so that small calls ask the system nothing.
ALWAYS_FITS = 64 << 20
# For cgroups of version 2 and 1, by controller: the limit's file, and the use in memory.stat.
CGROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}
CGROUP_ROOT, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

_limits = threading.local()


def checked_threads(n_threads: int) -> int:
    if isinstance(n_threads, bool) or not isinstance(n_threads, int | Integral):
        raise TypeError(f"n_threads must be a whole number, not {n_threads!r}")
    if n_threads < 1:
        raise ValueError(f"n_threads must be at least 1, not {n_threads}")
    return int(n_threads)


@cache
def _usable_cpus(pid: int) -> int:
    """Cached by process, since a forked worker is often pinned to fewer CPUs."""
    return joblib.cpu_count()


def default_threads() -> int:
    return min(_usable_cpus(os.getpid()), getattr(_limits, "n_threads", 0) or _variable_limit())


def _variable_limit() -> int:
    cap = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(cap) if cap.isdecimal() and int(cap) else sys.maxsize


def limit_threads(n_threads: int) -> None:
    """For calls from this thread, in place of OMP_NUM_THREADS, as OpenMP's own setting is."""
    _limits.n_threads = 0
    # threadpoolctl lifts a limit by setting the count that it found before.
    if n_threads != default_threads():
        _limits.n_threads = max(n_threads, 1)


def available_memory() -> int:
    available = psutil.virtual_memory().available
    for folder, (limit_file, field) in _cgroups():
        with suppress(OSError, ValueError):  # No such group, or its limit is "max".
            limit = int((folder / limit_file).read_text())
            stats = (folder / "memory.stat").read_text().split()
            available = min(available, limit - int(stats[stats.index(field) + 1]))
    return available


def _cgroups() -> Iterator[tuple[Path, tuple[str, str]]]:
    """The process's own groups and all above them, since each one's limit counts."""
    paths = dict.fromkeys(CGROUP_FILES, "/")
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            paths |= {name: path for name in controllers.split(",") if name in paths}
    for controller, path in paths.items():
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            yield CGROUP_ROOT / controller / group, CGROUP_FILES[controller]


def require_memory(n_bytes: int, purpose: str, way_out: str) -> None:
    if n_bytes > ALWAYS_FITS and n_bytes > (available := available_memory()):
        raise MemoryError(
            f"{purpose} needs {n_bytes:,} bytes, and {available:,} are available; {way_out}"
        )
