"""Chooses the build of the kernels that the CPU can run."""

import os
from importlib import import_module

cdef extern from "simd.h":
    int best_level()
    bint has_vnni(int level)
    const char* COMPILER

LEVELS = ("baseline", "avx2", "avx512")
SUPPORTED = LEVELS[:best_level() + 1]
BUILT_WITH = COMPILER.decode()

cdef str current


def use(str level, vnni=None):
    """Run on `level`, or on the best that the CPU has if that is lower. A level below the CPU's
    stands for an older CPU, so it goes without VNNI unless that is asked for."""
    global kernels, current
    if level not in LEVELS:
        raise ValueError(f"PEAKCORE_SIMD must be one of {', '.join(LEVELS)}, not {level!r}")
    cdef int rank = min(LEVELS.index(level), best_level())
    current, vnni = LEVELS[rank], rank == best_level() if vnni is None else vnni
    build = import_module(f"peakcore._simd.kernels_{current}")
    kernels = <Kernels*><size_t>build.address(vnni and has_vnni(rank))


def uses_vnni():
    return kernels.vnni


def level_in_use():
    return current


use(os.environ.get("PEAKCORE_SIMD") or "avx512")
