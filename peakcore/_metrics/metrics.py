"""The metrics that take parameters."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from peakcore._base.results import Stored
from peakcore._inputs.arguments import flag, real_number

type Kinds = Sequence[str | None] | Mapping[Hashable, str]
type ColumnWeights = Sequence[float] | Mapping[Hashable, float]


@dataclass(frozen=True)
class Minkowski(Stored):
    """The metric `(Σ |x - y|^p)^(1/p)`.

    Parameters
    ----------
    p : float
        Positive, or infinity.

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data, chapter 1.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.distances([[0, 0]], [[3, 4]], metric=pc.Minkowski(2)).tolist()
    [[5.0]]
    """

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
        inferred from their types. "ratio" compares logarithms, of amounts from 0 up; a column with
        zeros first gains its least positive value.
    weights : list, or dict of some columns by name
        The others have weight 1. A weight of 0 drops a column.

    References
    ----------
    Gower (1971). A general coefficient of similarity and some of its properties. Biometrics 27(4).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.distances([[1, "a"], [None, "a"], [3, "b"]], metric=pc.Gower(), condensed=True).tolist()
    [0.0, 1.0, 1.0]
    """

    kinds: Kinds | None = None
    weights: ColumnWeights | None = None


@dataclass(frozen=True)
class Haversine(Stored):
    """The distance along a sphere between rows of latitude and longitude.

    Parameters
    ----------
    degrees : bool
        False takes radians.
    radius : float
        The sphere's, which sets the unit of distance: by default the Earth's, in kilometres.

    References
    ----------
    Sinnott (1984). Virtues of the haversine. Sky and Telescope 68(2).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.distances([[0, 179.5]], [[0, -179.5]], metric=pc.Haversine()).round().tolist()
    [[111.0]]
    """

    degrees: bool = True
    radius: float = 6371.0088

    def __post_init__(self) -> None:
        flag("degrees", self.degrees)
        real_number("radius", self.radius, 1e-100, 1e100)


type MetricName = Literal[
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cityblock",
    "chebyshev",
    "cosine",
    "correlation",
    "hamming",
    "jaccard",
    "dice",
    "braycurtis",
    "canberra",
    "seuclidean",
    "mahalanobis",
    "haversine",
    "gower",
    "precomputed",
]
type Metric = MetricName | Minkowski | Haversine | Gower
METRIC_NAMES = get_args(MetricName.__value__)
