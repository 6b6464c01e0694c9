"""Imports point down the layers, and one family uses only another's drivers."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "peakcore"
FAMILIES = ["_peaks", "_partition", "_hierarchy", "_density", "_model", "_summary"]
LEVELS = {"_base": 0, "_simd": 1, "_space": 2} | dict.fromkeys(FAMILIES, 3)
LEVELS |= dict.fromkeys(["estimators", "plot", "distributed"], 4)
DRIVERS = {"_peaks.subtractive", "_partition.kmeans"}


def test_imports_point_down():
    used = {folder: set() for folder in LEVELS}
    for file in SOURCE.glob("*/*.p[xy]*"):
        own = file.parent.name
        if own == "__pycache__":
            continue
        for folder, module in re.findall(r"from peakcore\.(\w+)(\.\w+)?", file.read_text("utf-8")):
            if folder != own:
                used[own].add(folder)
                assert LEVELS[folder] < LEVELS[own] or folder + module in DRIVERS, file
    assert all(used[folder] for folder in FAMILIES)
    TopologicalSorter(used).prepare()  # Raises on a cycle.
