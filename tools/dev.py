"""Set up an environment, build peakcore and run a task. Needs Python 3.11+ and GCC or Clang."""

import argparse
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"}
# These pin OpenBLAS to older kernels, which would slow the peers down.
BLAS_PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def run(program: str, *arguments: object, cwd: Path = ROOT) -> None:
    command = [BIN / program, *map(str, arguments)]
    if status := subprocess.run(command, cwd=cwd, env=ENVIRONMENT).returncode:
        sys.exit(status)


def install(name: str, *arguments: str) -> None:
    """Run pip, unless it has already run for this version of the project's settings."""
    stamp = VENV / f"{name}.installed"
    settings = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if not stamp.exists() or stamp.read_text() != settings:
        print(f"Installing {name} ...", flush=True)
        run("python", "-m", "pip", "install", "--quiet", *arguments)
        stamp.write_text(settings)


def prepare(*groups: str) -> None:
    if not BIN.exists():
        venv.create(VENV, with_pip=True)
    install("pip", "pip>=25.1")
    for group in ("build", *groups):
        install(group, "--group", group)
    # An editable install rebuilds what has changed at each import.
    install("peakcore", "--no-build-isolation", "-Cbuild-dir=build/dev", "--editable", ".")


def unpin_blas() -> None:
    for name in BLAS_PINS:
        ENVIRONMENT.pop(name, None)


def demo(arguments: list[str]) -> None:
    """Cluster a photo's pixels and patches, and save a picture."""
    prepare("demo")
    run("python", "tools/demo.py", *arguments)


def lint(arguments: list[str]) -> None:
    """Run ruff, cython-lint and mypy."""
    prepare("lint", "test")
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    sources = (path for end in ("pyx", "pxd", "pxi") for path in ROOT.glob(f"peakcore/**/*.{end}"))
    run("cython-lint", *sources)
    run("mypy")


def test(arguments: list[str]) -> None:
    """Run the linters, the type checker and the tests; other arguments go to pytest."""
    lint([])
    run("pytest", *arguments)


def bench(arguments: list[str]) -> None:
    """Time each job beside its peer: bench [name] [--full]."""
    prepare("bench")
    unpin_blas()
    run("python", "-m", "tools.scoreboard", *arguments)


def asv(arguments: list[str]) -> None:
    """Run airspeed velocity: asv run, asv publish, asv preview."""
    prepare("dev")
    unpin_blas()
    ENVIRONMENT.setdefault("PEAKCORE_DATA", str(ROOT.parent / "shared" / "data"))
    run("asv", *arguments, cwd=ROOT / "asv_benchmarks")


def sklearn(arguments: list[str]) -> None:
    """Run scikit-learn's own tests against the estimators."""
    prepare("test")
    run("python", "tools/sklearn_suite.py", *arguments)


def wheels(arguments: list[str]) -> None:
    """Build, audit and test the sdist and the Linux wheel: wheels [python ...]."""
    prepare("wheels")
    run("python", "tools/wheels.py", *arguments)


def main() -> None:
    tasks = {task.__name__: task for task in (demo, test, lint, bench, asv, sklearn, wheels)}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:10}{task.__doc__}" for name, task in tasks.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("task", choices=tasks)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    tasks[options.task](options.arguments)


if __name__ == "__main__":
    main()
