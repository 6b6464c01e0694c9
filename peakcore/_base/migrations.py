"""From each stored format to the next. Whoever changes what is stored adds a step here.

A step gets the names of the object's class and of its bases, and changes the state in place.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from peakcore._base.plain import plain


def _from_format_0(kinds: set[str], state: dict[str, Any]) -> None:
    state.pop("_sorted_cores", None)
    for holder, key in [(state, "_names"), (state.get("_layout", {}), "names")]:
        if holder.get(key) is not None:
            holder[key] = tuple(map(plain, holder[key]))
    for coding in state.get("_layout", {}).get("codings") or ():
        coding["minds_case"] = False
        if coding["codes"] is not None:
            coding["codes"] = {plain(level): code for level, code in coding["codes"].items()}
    if "Reachability" in kinds:
        state["_far"] = math.inf
    if "Mixture" in kinds:
        _mixture_from_format_0(state)
    if "_layout" in state:
        state["_layout"]["scaling"] = None
    if "Centroids" in kinds:
        state["_scaling"] = None
    if "Clusters" in kinds:
        _clusters_from_format_0(state)
    if "PeakClustering" in kinds:
        state |= {"n_clusters": None, "scale": None}
        if "result_" in state:
            fit = state["result_"]
            state["levels_"], state["strengths_"] = fit.levels.copy(), fit.strengths.copy()
    if "SugenoRegressor" in kinds:
        state["alpha"] = 0
        if state["sigma"] is not None:
            state["radius"] = "auto"
        if "coef_" in state:
            state["alpha_"], state["_shifts"] = 0.0, None
            state["_shifted_centers"] = state["centers_"]
            state["_kernel_scale"] = state.pop("_bell_scale")


def _mixture_from_format_0(state: dict[str, Any]) -> None:
    """Each component is a group. Of the noise's box only the volume is known, so it is a cube."""
    (k, d), (means, _, offsets) = state["means"].shape, state["_terms"]
    names, shifts = state.pop("_names"), state.pop("_shifts")
    state["_layout"] = {"n_columns": d, "names": names, "shifts": shifts, "codings": None}
    state |= {"probabilities": {}, "groups": state["labels"], "component_groups": np.arange(k)}
    log_widths = None
    if len(offsets) > k:
        log_volume = math.log(max(1 - state["weights"].sum(), 1e-300)) - offsets[k]
        log_widths = np.full(means.shape[1], log_volume / means.shape[1])
    state["_terms"] = (*map(np.ascontiguousarray, state["_terms"]), None, log_widths)


def _clusters_from_format_0(state: dict[str, Any]) -> None:
    """They have one level, and a new row follows its nearest point alone."""
    labels, axes = state["labels"], state.pop("_axes")
    state |= {"levels": labels[None], "strengths": 1.0 * (labels >= 0), "_n_voters": 1}
    state["_embedding"] = None
    state["_view"] = {"axes": axes, "sphere": None}


def _from_format_1(kinds: set[str], state: dict[str, Any]) -> None:
    """Format 2 only holds more: whitening axes as a layout's scaling, float32 points in `Clusters`,
    and the training rows of an estimator whose metric is scikit-learn's."""


def _from_format_2(kinds: set[str], state: dict[str, Any]) -> None:
    """Peaks may have a metric and weights, a ratio an offset, and a summary gaps and rates.

    Any points may be sparse rows, which needs no change."""
    if "Peaks" in kinds:
        state |= {"metric": None, "_squash": 1.25, "_weights": None}
        state["_layout"] = {
            "n_columns": len(state["_scale"]),
            "names": state.pop("_names"),
            "shifts": state.pop("_shifts"),
            "codings": None,
            "scaling": None,
        }
    for coding in state.get("_layout", {}).get("codings") or ():
        coding["offset"] = 0.0
    if "Summary" in kinds:
        k, d = state["contrasts"].shape
        gaps = np.array([[cell is None for cell in row] for row in state["typical"]], float)
        state |= {"kinds": ("ordered",) * d, "gaps": gaps, "levels": (), "cautions": ()}
        state["rates"] = np.zeros((k, 0))
    if "SubtractiveClustering" in kinds:
        state["metric"] = None
    if "SugenoRegressor" in kinds:
        state |= {"method": "subtractive", "m": 2}
    if "ConstrainedKMeans" in kinds:
        state |= {"min_weight": None, "max_weight": None}


MIGRATIONS: list[Callable[[set[str], dict[str, Any]], None]] = [
    _from_format_0,
    _from_format_1,
    _from_format_2,
]
