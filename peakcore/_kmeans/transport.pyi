from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

class Transport:
    prices: Floats
    def __init__(self, X: Matrix, weights: Floats, k: int, team: Team) -> None: ...
    def solve(self, centers: Floats, lo: Indices, hi: Indices) -> Indices: ...
