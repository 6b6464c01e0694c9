"""The array types that the modules pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

lazy from peakcore._base.sparse import SparseRows

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
# A C-ordered matrix of float32 or float64.
type Matrix = NDArray[np.floating[Any]]
type Rows = Matrix | SparseRows
