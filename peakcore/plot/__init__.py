"""Pictures of results. Each function takes `ax=None` and returns the axes that it drew on."""

from peakcore._base.extras import require_extra

require_extra(__name__, "matplotlib", "plot")

from peakcore.plot._diagnostics import silhouette
from peakcore.plot._peaks import mountain, ptree
from peakcore.plot._rows import clusters

__all__ = ["clusters", "mountain", "ptree", "silhouette"]
