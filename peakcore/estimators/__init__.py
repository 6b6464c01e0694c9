"""scikit-learn estimators, thin over the functions."""

from peakcore._base.extras import require_extra

require_extra(__name__, "sklearn", "sklearn")

from peakcore.estimators._density import DBSCAN, OPTICS, GridClustering, PeakClustering
from peakcore.estimators._fuzzy import FuzzyCMeans
from peakcore.estimators._hdbscan import HDBSCAN
from peakcore.estimators._hierarchy import AgglomerativeClustering, DivisiveClustering
from peakcore.estimators._kmeans import ConstrainedKMeans, KMeans
from peakcore.estimators._kmedoids import KMedoids
from peakcore.estimators._mean_shift import MeanShift
from peakcore.estimators._mini_batch import MiniBatchKMeans
from peakcore.estimators._mini_batch import kmeans_plusplus as kmeans_plusplus
from peakcore.estimators._mixture import GaussianMixture
from peakcore.estimators._mixture_search import MixtureClustering
from peakcore.estimators._peaks import (
    MountainClustering,
    QuickMountainClustering,
    SubtractiveClustering,
)
from peakcore.estimators._sugeno import SugenoRegressor

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "OPTICS",
    "AgglomerativeClustering",
    "ConstrainedKMeans",
    "DivisiveClustering",
    "FuzzyCMeans",
    "GaussianMixture",
    "GridClustering",
    "KMeans",
    "KMedoids",
    "MeanShift",
    "MiniBatchKMeans",
    "MixtureClustering",
    "MountainClustering",
    "PeakClustering",
    "QuickMountainClustering",
    "SubtractiveClustering",
    "SugenoRegressor",
]
