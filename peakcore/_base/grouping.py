"""Sums and medians by label."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from peakcore._base.types import Floats, Indices, Mask


def sums_by(
    labels: NDArray[np.signedinteger[Any]], values: Floats | Mask, count: int = 0
) -> Floats:
    """`np.bincount` with weights, whose stub claims integers."""
    return cast(Floats, np.bincount(labels, values, count))


def sorted_by(labels: Indices) -> Indices:
    """Small integers sort by radix."""
    return labels.astype(np.min_scalar_type(labels.max())).argsort(kind="stable")


def members_of(labels: Indices) -> list[Indices]:
    return np.split(sorted_by(labels), np.bincount(labels).cumsum()[:-1])


def lower_median(values: Floats) -> float:
    return float(np.partition(values, middle := (len(values) - 1) // 2)[middle])


def medians_by(labels: Indices, values: Floats) -> Floats:
    """The lower one of each label. None may be missing."""
    return np.array([lower_median(values.take(rows)) for rows in members_of(labels)])


def packed(labels: Indices) -> Indices:
    """The same partition, numbered without gaps."""
    return ((np.bincount(labels) > 0).cumsum() - 1).take(labels)
