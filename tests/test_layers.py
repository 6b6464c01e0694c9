"""Imports point down the layers, and nobody reaches into a family's internals."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "peakcore"
ENGINE = ["_base", "_inputs", "_simd", "_metrics", "_neighbors", "_kde"]
FAMILIES = ["_peaks", "_auto", "_kmeans", "_kmedoids", "_hierarchy", "_density", "_mixture"]
FAMILIES += ["_summary"]
LEVELS = {folder: level for level, folder in enumerate(ENGINE)} | dict.fromkeys(FAMILIES, 6)
LEVELS |= dict.fromkeys(["estimators", "plot", "distributed"], 7)
DRIVERS = {"_peaks.subtractive", "_kmeans.kmeans"}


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
