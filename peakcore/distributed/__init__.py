"""Peaks and k-means on Dask arrays and data frames, on whichever scheduler is active."""

from peakcore._base.extras import require_extra

require_extra(__name__, "dask", "dask")

from peakcore.distributed import _format_0
from peakcore.distributed._functions import kmeans, potentials, quick_mountain, subtractive

_format_0.register()

__all__ = ["kmeans", "potentials", "quick_mountain", "subtractive"]
