from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._kde.sites import Sites
from peakcore._peaks.picking import Rules

TIE: float

class Revision:
    sites: Sites
    bounds: Floats
    cuts: Floats
    nearest: Floats
    count: int
    def close_share(self) -> float: ...
    def __init__(self, sites: Sites, bounds: Floats, rules: Rules, team: Team) -> None: ...
    def resume(self, earlier: Revision, kept: Indices) -> None: ...
    def subtract_all(self) -> None: ...
    def margins(self, centers: Floats, heights: Floats, bars: Floats) -> Floats: ...
