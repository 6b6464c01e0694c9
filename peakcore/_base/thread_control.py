"""Lets threadpoolctl, where it is installed, list and limit our threads."""

from peakcore._base.resources import default_threads, limit_threads


def register_threads(version: str) -> None:
    try:
        from threadpoolctl import LibController, register
    except ImportError:
        return

    class Controller(LibController):  # type: ignore[misc]
        # Programs limit scikit-learn's threads under this name, and OMP_NUM_THREADS caps ours too.
        user_api, internal_api = "openmp", "peakcore"
        filename_prefixes, check_symbols = ("crew.",), ("PyInit_crew",)

        def get_num_threads(self) -> int:
            return default_threads()

        def set_num_threads(self, num_threads: int) -> None:
            limit_threads(num_threads)

        def get_version(self) -> str:
            return version

    register(Controller)
