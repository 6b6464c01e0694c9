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

NAMESAKES = {
    "cluster/tests/test_k_means": ("KMeans", "MiniBatchKMeans", "kmeans_plusplus"),
    "cluster/tests/test_dbscan": ("DBSCAN",),
    "cluster/tests/test_optics": ("OPTICS",),
    "cluster/tests/test_hdbscan": ("HDBSCAN",),
    "cluster/tests/test_mean_shift": ("MeanShift",),
    "cluster/tests/test_hierarchical": ("AgglomerativeClustering",),
    "mixture/tests/test_gaussian_mixture": ("GaussianMixture",),
}
PAGE = Path(__file__).parent.parent / "docs" / "from-scikit-learn.md"


class Outcomes:
    def __init__(self) -> None:
        self.failed: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed.add(report.nodeid.split("::")[1].split("[")[0])


def main() -> int:
    for path, names in NAMESAKES.items():
        for name in names:
            setattr(import_module(f"sklearn.{path.split('/')[0]}"), name, getattr(estimators, name))
    sklearn.cluster._dbscan.DBSCAN = estimators.DBSCAN  # The dbscan function runs on this name.
    folder, outcomes = Path(sklearn.__file__).parent, Outcomes()
    files = [str(folder / f"{module}.py") for module in NAMESAKES]
    options = ["-q", "--tb=line", "-c", os.devnull, f"--rootdir={folder}", "-p", "no:cacheprovider"]
    if pytest.main([*files, *options, *sys.argv[1:]], plugins=[outcomes]) > 1:
        return 2
    listed = set(re.findall(r"`(test_\w+)`", PAGE.read_text(encoding="utf-8")))
    print("\nFailed, and not listed as a difference:", sorted(outcomes.failed - listed) or "none")
    print("Listed, but did not fail:", sorted(listed - outcomes.failed) or "none")
    return outcomes.failed != listed


if __name__ == "__main__":
    sys.exit(main())
