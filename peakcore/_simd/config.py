"""What this installation runs on."""

lazy from importlib.metadata import version

from peakcore._base.resources import default_threads
from peakcore._simd.dispatch import BUILT_WITH, SUPPORTED, level_in_use, uses_vnni


def simd_level() -> str:
    """The instruction set in use, which the variable ``PEAKCORE_SIMD`` can lower.

    Returns
    -------
    "baseline", "avx2" or "avx512"

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.simd_level() in ("baseline", "avx2", "avx512")
    True
    """
    return level_in_use()


def show_config() -> None:
    """Print the version, the compiler, the instruction set in use and the number of threads.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.show_config()  # doctest: +ELLIPSIS
    peakcore ...
    """
    print(f"peakcore {version('peakcore')}")
    print(f"compiler: {BUILT_WITH}")
    print(f"instruction set: {simd_level()} (this CPU runs {', '.join(SUPPORTED)})")
    print(f"VNNI: {'yes' if uses_vnni() else 'no'}")
    print(f"threads: {default_threads()}")
