"""How many threads and how much memory a call may use."""

import os
from functools import cache
from pathlib import Path

from peakcore._base.arguments import whole_number

# Less than this is never refused, so that small calls ask the system nothing.
ALWAYS_FITS = 64 << 20
# The limit and the use of a container's memory, under cgroups version 2 and version 1.
CGROUP_FILES = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)
CGROUP_ROOT = Path("/sys/fs/cgroup")


def checked_threads(n_threads: int | None) -> int | None:
    return None if n_threads is None else min(whole_number("n_threads", n_threads), 256)


@cache
def _usable_cpus(pid: int) -> int:
    """Cached by process, since a forked worker is often pinned to fewer CPUs."""
    import joblib

    return joblib.cpu_count()


def default_threads() -> int:
    cpus = _usable_cpus(os.getpid())
    cap = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cpus, int(cap)) if cap.isdecimal() and int(cap) else cpus


def available_memory() -> int:
    import psutil

    available = psutil.virtual_memory().available
    for limit_file, stat_file, field in CGROUP_FILES:
        try:
            limit = int((CGROUP_ROOT / limit_file).read_text())
            stats = (CGROUP_ROOT / stat_file).read_text().split()
            available = min(available, limit - int(stats[stats.index(field) + 1]))
        except (OSError, ValueError):  # No such container, or its limit is "max".
            continue
    return available


def require_memory(n_bytes: int, purpose: str, way_out: str) -> None:
    if n_bytes > ALWAYS_FITS and n_bytes > (available := available_memory()):
        raise MemoryError(
            f"{purpose} needs {n_bytes:,} bytes, and {available:,} are available; {way_out}"
        )
