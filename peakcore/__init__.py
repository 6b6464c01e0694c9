"""Fast, exact clustering on vector kernels."""

from peakcore._partition.centroids import Centroids
from peakcore._partition.kmeans import kmeans
from peakcore._peaks.mountain import mountain
from peakcore._peaks.ptree import Ptree, ptree
from peakcore._peaks.quick import quick_mountain
from peakcore._peaks.result import Peaks
from peakcore._peaks.subtractive import potentials, subtractive
from peakcore._simd.config import show_config
from peakcore._simd.dispatch import simd_level

__version__ = "0.1.0"

__all__ = [
    "Centroids",
    "Peaks",
    "Ptree",
    "kmeans",
    "mountain",
    "potentials",
    "ptree",
    "quick_mountain",
    "show_config",
    "simd_level",
    "subtractive",
]
