"""Run scikit-learn's own installed tests against peakcore's estimators.

It passes if the tests that fail are exactly those that docs/from-scikit-learn.md lists.
"""

import os
import re
import sys
from importlib import import_module
from pathlib import Path

import pytest
import sklearn.cluster

from peakcore import estimators

MODULES = {
    "cluster/tests/test_k_means": ("cluster", "KMeans"),
    "cluster/tests/test_dbscan": ("cluster", "DBSCAN"),
    "cluster/tests/test_optics": ("cluster", "OPTICS"),
    "cluster/tests/test_hierarchical": ("cluster", "AgglomerativeClustering"),
    "mixture/tests/test_gaussian_mixture": ("mixture", "GaussianMixture"),
}
PAGE = Path(__file__).parent.parent / "docs" / "from-scikit-learn.md"
# Arguments that ask for what is not supported, or for an estimator that is not ours.
NOT_OURS = re.compile(r"(sparse|csr|lil)_(matrix|array)|X_csr|MiniBatch")


class Outcomes:
    def __init__(self) -> None:
        self.failed: set[str] = set()

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if not NOT_OURS.search(item.name)]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed.add(report.nodeid.split("::")[1].split("[")[0])


def main() -> int:
    for module, name in MODULES.values():
        setattr(import_module(f"sklearn.{module}"), name, getattr(estimators, name))
    sklearn.cluster._dbscan.DBSCAN = estimators.DBSCAN  # The dbscan function runs on this name.
    folder, outcomes = Path(sklearn.__file__).parent, Outcomes()
    files = [str(folder / f"{module}.py") for module in MODULES]
    options = ["-q", "--tb=line", "-c", os.devnull, f"--rootdir={folder}", "-p", "no:cacheprovider"]
    if pytest.main([*files, *options, *sys.argv[1:]], plugins=[outcomes]) > 1:
        return 2
    listed = set(re.findall(r"`(test_\w+)`", PAGE.read_text(encoding="utf-8")))
    print("\nFailed, and not listed as a difference:", sorted(outcomes.failed - listed) or "none")
    print("Listed, but did not fail:", sorted(listed - outcomes.failed) or "none")
    return outcomes.failed != listed


if __name__ == "__main__":
    sys.exit(main())
