"""Pictures of results. Each function takes `ax=None` and returns the axes that it drew on."""

from peakcore._base.extras import require_extra

require_extra(__name__, "matplotlib", "plot")

from peakcore.plot._choice import choice
from peakcore.plot._diagnostics import bic, reachability, silhouette
from peakcore.plot._memberships import memberships
from peakcore.plot._mountain import mountain
from peakcore.plot._profile import profile
from peakcore.plot._ptree import ptree
from peakcore.plot._rows import clusters
from peakcore.plot._trees import dendrogram

__all__ = [
    "bic",
    "choice",
    "clusters",
    "dendrogram",
    "memberships",
    "mountain",
    "profile",
    "ptree",
    "reachability",
    "silhouette",
]
