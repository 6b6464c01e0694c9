"""The array types that the modules pass to each other."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from peakcore._base.sparse import SparseRows

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
# A C-ordered matrix of float32 or float64.
Matrix: TypeAlias = NDArray[np.floating[Any]]
Rows: TypeAlias = "Matrix | SparseRows"
