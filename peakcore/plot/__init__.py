"""Pictures of results. Each function takes `ax=None` and returns the axes that it drew on."""

from peakcore._base.extras import require_extra

require_extra(__name__, "matplotlib", "plot")

from peakcore.plot._diagnostics import bic, reachability, silhouette
from peakcore.plot._peaks import mountain, ptree
from peakcore.plot._rows import clusters
from peakcore.plot._trees import dendrogram

__all__ = ["bic", "clusters", "dendrogram", "mountain", "ptree", "reachability", "silhouette"]
