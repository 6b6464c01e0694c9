"""Build the sdist and the manylinux wheel, audit the wheel and test it outside the checkout.

Each argument is a Python to test on. The first gets the oldest supported NumPy. A free-threaded one
gets a wheel of its own, and the rules tests.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST, TESTS = ROOT / "dist", ROOT / "tests"


def run(*command: object, cwd: Path = ROOT) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, check=True)


def repaired(plain: Path) -> Path:
    before = set(DIST.glob("*.whl"))
    run(sys.executable, "-m", "auditwheel", "repair", "--strip", "--wheel-dir", DIST, plain)
    plain.unlink()
    [wheel] = set(DIST.glob("*.whl")) - before
    return wheel


def build() -> Path:
    shutil.rmtree(DIST, ignore_errors=True)
    run(sys.executable, "-m", "build", "--outdir", DIST)
    wheel = repaired(*DIST.glob("*.whl"))
    run(sys.executable, "-m", "abi3audit", "--strict", "--summary", wheel)
    return wheel


def build_free_threaded(python: str) -> Path:
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", DIST, *DIST.glob("*.tar.gz"))
    return repaired(*DIST.glob("*t-linux_*.whl"))


def is_free_threaded(python: str) -> bool:
    return "free-threading" in subprocess.check_output([python, "-VV"], text=True)


def test(wheel: Path, python: str, group: str, tests: list[Path], *pins: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(python, "-m", "venv", folder / "env")
        python = str(folder / "env" / "bin" / "python")
        install = (python, "-m", "pip", "install", "--quiet")
        run(*install, wheel, *pins)
        # The README's example must run on the declared dependencies alone.
        example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
        run(python, "-c", example[1], cwd=folder)
        run(*install, "--group", group, *pins)
        run(python, "-m", "pytest", "-q", "-nauto", "-p", "no:cacheprovider", *tests, cwd=folder)


def main() -> None:
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = next(need for need in needs if need.startswith("numpy")).replace(">=", "==") + ".*"
    wheel = build()
    for i, python in enumerate(sys.argv[1:] or [sys.executable]):
        if is_free_threaded(python):
            test(build_free_threaded(python), python, "rules", [TESTS / "rules", TESTS / "base"])
        else:
            test(wheel, python, "test", [TESTS], *([] if i else [oldest]))


if __name__ == "__main__":
    main()
