"""Optional dependencies."""

from importlib.util import find_spec


def require_extra(module: str, dependency: str, extra: str) -> None:
    if find_spec(dependency) is None:
        raise ModuleNotFoundError(
            f"{module} needs {dependency}; install peakcore with its '{extra}' extra, for example"
            f' with pip install ".[{extra}]" in a clone',
            name=dependency,
        )
