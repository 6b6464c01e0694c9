"""Labels, as users bring them and as results give them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakcore._base.results import Result
from peakcore._base.types import Indices


def read_labels(labels: object, n_rows: int) -> tuple[NDArray[Any], Indices]:
    """The distinct labels in order, and each row's place among them; -1 stays noise."""
    values = np.asarray(getattr(labels, "labels", None) if isinstance(labels, Result) else labels)
    if values.shape != (n_rows,):
        raise ValueError(
            f"labels must hold one value for each of {n_rows} rows, not {values.shape}"
        )
    if values.dtype.kind in "fO":
        for row, label in enumerate(values.tolist()):
            if label is None or (label == label) is False or str(label) == "<NA>":
                raise ValueError(f"labels has a missing value in row {row}; -1 marks noise")
    if values.dtype.kind == "i" and n_rows and values.min() >= -1 and values.max() < n_rows:
        distinct = np.flatnonzero(np.bincount(values.astype(np.intp) + 1)[1:])
        places = np.full(int(values.max()) + 2, -1)
        places[distinct] = np.arange(len(distinct))
        return distinct.astype(values.dtype), places[values]
    clustered = values != -1 if values.dtype.kind in "ifO" else np.ones(n_rows, bool)
    codes = np.full(n_rows, -1, np.intp)
    distinct, codes[clustered] = np.unique(values[clustered], return_inverse=True)
    return distinct, codes
