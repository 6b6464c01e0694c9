"""The metrics that take parameters."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from peakcore._base.results import Stored
from peakcore._inputs.arguments import real_number


@dataclass(frozen=True)
class Minkowski(Stored):
    """The metric `(Σ |x - y|^p)^(1/p)`, for a positive `p` or infinity.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.distances([[0, 0]], [[3, 4]], metric=pc.Minkowski(2)).tolist()
    [[5.0]]
    """

    __module__ = "peakcore"

    p: float

    def __post_init__(self) -> None:
        if self.p != math.inf:
            real_number("p", self.p, strict=True)


@dataclass(frozen=True)
class Gower(Stored):
    """Gower's dissimilarity, for columns of mixed types with missing values.

    Parameters
    ----------
    kinds : list, or dict of some columns by name
        "interval", "ratio", "ordinal", "nominal", "symmetric" or "asymmetric". The others are
        inferred from their types.
    weights : list, or dict of some columns by name
        The others have weight 1. A weight of 0 drops a column.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.distances([[1, "a"], [None, "a"], [3, "b"]], metric=pc.Gower(), condensed=True).tolist()
    [0.0, 1.0, 1.0]
    """

    __module__ = "peakcore"

    kinds: Sequence[str | None] | Mapping[Hashable, str] | None = None
    weights: Sequence[float] | Mapping[Hashable, float] | None = None


Metric: TypeAlias = str | Minkowski | Gower
