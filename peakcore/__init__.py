"""Fast, exact clustering on vector kernels."""

from peakcore._auto.cluster import Clusters, cluster
from peakcore._base.stored import restore as restore
from peakcore._base.thread_control import register_threads as _register_threads
from peakcore._choice.choose_k import Choice, choose_k
from peakcore._choice.stability import stability
from peakcore._density.dbscan import DensityClusters, dbscan
from peakcore._density.grids import GridClusters, grid_clusters
from peakcore._density.optics import Reachability, optics
from peakcore._hierarchy.cutting import cut
from peakcore._hierarchy.hdbscan import DensityTree, hdbscan
from peakcore._hierarchy.trees import diana, linkage
from peakcore._kmeans.centroids import Centroids
from peakcore._kmeans.constrained import constrained_kmeans
from peakcore._kmeans.fuzzy import FuzzyCentroids, fuzzy_cmeans
from peakcore._kmeans.kmeans import kmeans
from peakcore._kmedoids.kmedoids import Medoids, kmedoids
from peakcore._metrics.metrics import Gower, Haversine, Minkowski
from peakcore._mixture.mixture import Mixture, mixture
from peakcore._peaks.mean_shift import Modes, mean_shift
from peakcore._peaks.mountain import mountain
from peakcore._peaks.ptree import Ptree, ptree
from peakcore._peaks.quick import quick_mountain
from peakcore._peaks.result import Peaks
from peakcore._peaks.subtractive import potentials, subtractive
from peakcore._simd.config import show_config, simd_level
from peakcore._summary.describe import describe
from peakcore._summary.dissimilarities import distances, nearest, silhouette, standardize
from peakcore._summary.neighbors import neighbors
from peakcore._summary.summary import Summary

__version__ = "0.1.0"
_register_threads(__version__)

__all__ = [
    "Centroids",
    "Choice",
    "Clusters",
    "DensityClusters",
    "DensityTree",
    "FuzzyCentroids",
    "Gower",
    "GridClusters",
    "Haversine",
    "Medoids",
    "Minkowski",
    "Mixture",
    "Modes",
    "Peaks",
    "Ptree",
    "Reachability",
    "Summary",
    "choose_k",
    "cluster",
    "constrained_kmeans",
    "cut",
    "dbscan",
    "describe",
    "diana",
    "distances",
    "fuzzy_cmeans",
    "grid_clusters",
    "hdbscan",
    "kmeans",
    "kmedoids",
    "linkage",
    "mean_shift",
    "mixture",
    "mountain",
    "nearest",
    "neighbors",
    "optics",
    "potentials",
    "ptree",
    "quick_mountain",
    "show_config",
    "silhouette",
    "simd_level",
    "stability",
    "standardize",
    "subtractive",
]
