"""Peaks and k-means on Dask arrays and data frames, on whichever scheduler is active."""

from peakcore._base.extras import require_extra

require_extra(__name__, "dask", "dask")

from peakcore.distributed._kmeans import kmeans
from peakcore.distributed._peaks import potentials, quick_mountain, subtractive

__all__ = ["kmeans", "potentials", "quick_mountain", "subtractive"]
