"""Set up an environment, build peakcore and run a task. Needs Python 3.15+ and GCC or Clang."""

import argparse
import hashlib
import os
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# These pin OpenBLAS to older kernels, which would slow the peers down.
BLAS_PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


@dataclass(frozen=True)
class Environment:
    """A virtual environment, with an editable build that follows the source at each import."""

    folder: Path
    build: str
    options: tuple[str, ...] = ()

    def run(self, program: str, *arguments: object, cwd: Path = ROOT, **variables: str) -> None:
        programs = self.folder / ("Scripts" if os.name == "nt" else "bin")
        variables["PATH"] = f"{programs}{os.pathsep}{os.environ.get('PATH', '')}"
        command = [programs / program, *map(str, arguments)]
        if status := subprocess.run(command, cwd=cwd, env=os.environ | variables).returncode:
            sys.exit(status)

    def install(self, name: str, *arguments: str) -> None:
        """Run pip, unless it has already run for this version of the project's settings."""
        stamp = self.folder / f"{name}.installed"
        settings = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
        if not stamp.exists() or stamp.read_text() != settings:
            print(f"Installing {name} ...", flush=True)
            self.run("python", "-m", "pip", "install", "--quiet", *arguments)
            stamp.write_text(settings)

    def prepare(self, *groups: str) -> None:
        if not self.folder.exists():
            venv.create(self.folder, with_pip=True)
        for group in ("build", *groups):
            self.install(group, "--group", group)
        settings = [
            f"-Cbuild-dir={self.build}",
            *(f"-Csetup-args=-D{each}" for each in self.options),
        ]
        self.install("peakcore", "--no-build-isolation", *settings, "--editable", ".")


USUAL = Environment(ROOT / ".venv", "build/dev")
SANITIZED = Environment(
    ROOT / "build" / "sanitize-venv",
    "build/sanitize",
    ("bounds_checks=true", "b_sanitize=address,undefined", "b_lundef=false", "optimization=1"),
)
run, prepare = USUAL.run, USUAL.prepare


def unpin_blas() -> None:
    for name in BLAS_PINS:
        os.environ.pop(name, None)


def demo(arguments: list[str]) -> None:
    """Cluster a photo's pixels and patches, and save a picture."""
    prepare("demo")
    run("python", "tools/demo.py", *arguments)


def lint(arguments: list[str]) -> None:
    """Run ruff, cython-lint, mypy and its check of the stubs."""
    prepare("lint", "test")
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    sources = (path for end in ("pyx", "pxd", "pxi") for path in ROOT.glob(f"peakcore/**/*.{end}"))
    run("mypy", "--num-workers=auto")
    stubs = (path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("peakcore/*/*.pyi"))
    # A stub leaves out what only other compiled modules use.
    options = (
        "--mypy-config-file=tools/stubtest.ini",
        "--ignore-missing-stub",
        "--ignore-disjoint-bases",
    )
    with ThreadPoolExecutor() as pool:  # Each of these two keeps to one core.
        linting = pool.submit(run, "cython-lint", *sources)
        run("stubtest", *options, *(".".join(stub.parts) for stub in stubs))
    linting.result()


def test(arguments: list[str]) -> None:
    """Run the linters, the type checker and the tests; other arguments go to pytest."""
    lint([])
    # Each core has a process, so OpenBLAS's threads would only spin in the way.
    run("pytest", "--numprocesses=auto", "--dist=worksteal", *arguments, OPENBLAS_NUM_THREADS="1")


def sanitize(arguments: list[str]) -> None:
    """Run the tests with bounds checks, AddressSanitizer and UBSan; needs GCC on Linux."""
    SANITIZED.prepare("test")
    SANITIZED.run("ninja", "--quiet", "-C", SANITIZED.build)
    # Python is not built with the sanitizer, so that is loaded first, with the C++ it hooks into.
    lookups = (["gcc", f"-print-file-name={name}.so"] for name in ("libasan", "libstdc++"))
    SANITIZED.run(
        "pytest",
        "--capture=sys",  # A report must outlive the process.
        *arguments,
        LD_PRELOAD=" ".join(subprocess.check_output(each, text=True).strip() for each in lookups),
        # CPython keeps memory to the end on purpose; the tests look for leaks themselves.
        ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1",
        UBSAN_OPTIONS="halt_on_error=1:print_stacktrace=1",
        PYTHONMALLOC="malloc",
    )


def docs(arguments: list[str]) -> None:
    """Build the manual as a site, in build/site. A warning fails it."""
    prepare("docs")
    run(
        "sphinx-build",
        "--fail-on-warning",
        "--fresh-env",
        "--quiet",
        *arguments,
        "docs",
        "build/site",
    )


def bench(arguments: list[str]) -> None:
    """Time each job beside its peer: bench [name] [--full]."""
    prepare("bench")
    unpin_blas()
    run("python", "-m", "tools.scoreboard", *arguments)


def sensitivity(arguments: list[str]) -> None:
    """Score `cluster` with each of its constants a quarter lower and a quarter higher."""
    prepare("bench")
    run("python", "-m", "tools.sensitivity")


def asv(arguments: list[str]) -> None:
    """Run airspeed velocity: asv run, asv publish, asv preview."""
    prepare("dev")
    unpin_blas()
    os.environ.setdefault("PEAKCORE_DATA", str(ROOT.parent / "shared" / "data"))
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
    tasks = {
        task.__name__: task
        for task in (demo, test, lint, sanitize, docs, bench, sensitivity, asv, sklearn, wheels)
    }
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:13}{task.__doc__}" for name, task in tasks.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("task", choices=tasks)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    tasks[options.task](options.arguments)


if __name__ == "__main__":
    main()
