"""Chooses the build of the kernels that the CPU can run."""

import os
from importlib import import_module

cdef extern from "simd.h":
    int best_level()
    const char* COMPILER

LEVELS = ("baseline", "avx2", "avx512")
SUPPORTED = LEVELS[:best_level() + 1]
BUILT_WITH = COMPILER.decode()

cdef str current


def use(str level):
    """Run on `level`, or on the best that the CPU has if that is lower."""
    global kernels, current
    if level not in LEVELS:
        raise ValueError(f"PEAKCORE_SIMD must be one of {', '.join(LEVELS)}, not {level!r}")
    current = LEVELS[min(LEVELS.index(level), best_level())]
    kernels = <Kernels*><size_t>import_module(f"peakcore._simd.kernels_{current}").ADDRESS


def level_in_use():
    return current


use(os.environ.get("PEAKCORE_SIMD") or "avx512")
