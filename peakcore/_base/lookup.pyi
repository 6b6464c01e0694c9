import numpy as np
from numpy.typing import NDArray

from peakcore._base.types import Floats, Indices, Matrix

def locate(X: Matrix, table: Floats) -> Indices: ...
def fingerprints(X: Matrix) -> NDArray[np.uint64]: ...
