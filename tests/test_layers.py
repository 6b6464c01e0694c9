"""Imports point down the layers, and nobody reaches into a family's internals."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "peakcore"
FILES = {file: file.read_text("utf-8") for file in SOURCE.glob("*/*.p[xy]*")}
ENGINE = ["_base", "_simd", "_inputs", "_metrics", "_neighbors", "_kde"]
FAMILIES = ["_peaks", "_auto", "_kmeans", "_kmedoids", "_hierarchy", "_density", "_mixture"]
FAMILIES += ["_summary"]
ADAPTERS = ["estimators", "plot", "distributed"]
LEVELS = {folder: level for level, folder in enumerate(ENGINE)} | dict.fromkeys(FAMILIES, 6)
LEVELS |= {"_choice": 7} | dict.fromkeys(ADAPTERS, 8)
DRIVERS = {"_peaks.subtractive.subtractive", "_kmeans.kmeans.kmeans"}
DRIVERS |= {"_hierarchy.trees.linkage", "_hierarchy.cutting.cut"}


def imports():
    """Each file, with the folder, the module and the name that it imports from another folder."""
    for file, text in FILES.items():
        found = re.findall(r"from peakcore\.(\w+)\.?(\w*) c?import (\([^)]*|.*)", text)
        for folder, module, names in found:
            if folder != file.parent.name:
                for name in re.findall(r"\w+", re.sub(r" as \w+", "", names)):
                    yield file, folder, module, name


def test_imports_point_down_or_to_a_driver():
    used = {folder: set() for folder in LEVELS}
    for file, folder, module, name in imports():
        used[own := file.parent.name].add(folder)
        assert LEVELS[folder] < LEVELS[own] or f"{folder}.{module}.{name}" in DRIVERS, file
    assert all(used[folder] for folder in FAMILIES)
    TopologicalSorter(used).prepare()  # Raises on a cycle.


def test_adapters_call_no_compiled_step_of_a_family():
    for file, folder, module, _ in imports():
        if file.parent.name in ADAPTERS and folder in FAMILIES:
            assert SOURCE / folder / f"{module}.py" in FILES, file


def test_only_metrics_calls_the_distance_kernels():
    names = r"\w*distances|(paired_)?squares|square_to|screen_\w+|finish|approach"
    call = re.compile(rf"kernels\.({names})\(")
    assert {file.parent.name for file, text in FILES.items() if call.search(text)} == {"_metrics"}
