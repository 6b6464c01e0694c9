from peakcore._base.arguments import Floats, Indices, Matrix
from peakcore._base.team import Team

class Transport:
    prices: Floats
    def __init__(self, X: Matrix, weights: Floats, k: int, team: Team) -> None: ...
    def solve(self, centers: Floats, lo: Indices, hi: Indices) -> Indices: ...
