from peakcore._base.sparse import SparseRows
from peakcore._base.types import Indices
from peakcore._metrics.traits import Traits

class Source:
    rows: SparseRows
    traits: Traits
    listed: Indices
    is_graph: bool
    pair_cost: float
    def __init__(self, rows: SparseRows, traits: Traits, listed: Indices) -> None: ...
