"""What this installation runs on."""

from peakcore._base.resources import default_threads
from peakcore._simd.dispatch import BUILT_WITH, SUPPORTED, simd_level


def show_config() -> None:
    """Print the version, the compiler, the instruction set in use and the number of threads."""
    from importlib.metadata import version

    print(f"peakcore {version('peakcore')}")
    print(f"compiler: {BUILT_WITH}")
    print(f"instruction set: {simd_level()} (this CPU runs {', '.join(SUPPORTED)})")
    print(f"threads: {default_threads()}")
