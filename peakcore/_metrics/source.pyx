"""What the points of a space stand for, when they only number sparse rows or a graph's nodes."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.sparse cimport SparseRows
from peakcore._simd.dispatch cimport ABSOLUTE, GRAPH, JACCARD, SQUARES, Measure


cdef class Source:
    """Point i is the row listed[i]. The traits are those of the metric on dense rows."""

    def __init__(self, SparseRows rows, traits, listed):
        self.rows, self.traits, self.listed = rows, traits, listed
        self.starts, self.stops = rows.starts[listed], rows.starts[listed + 1]
        self.is_graph, self.totals, self.offsets = traits.combine == GRAPH, None, None
        if traits.unit_length:  # A row of zeros too is at a right angle to all others.
            self.totals = np.ones(len(listed))
        elif traits.combine == SQUARES:
            self.totals = rows.norms()[listed]
        elif traits.combine in (ABSOLUTE, JACCARD):
            self.totals = rows.sums(np.abs(rows.values))[listed]
        if traits.centred:
            self.offsets = rows.sums(rows.values)[listed] / rows.d ** 0.5
        self.pair_cost = costs.sparse_pair(rows.size / max(rows.n, 1.0), rows.d,
                                           self.totals is not None)

    cdef void attach(self, Measure* measure):
        measure.term, measure.d, measure.sparse = self.traits.combine, self.rows.d, self.rows.view
        measure.sparse.starts, measure.sparse.stops = &self.starts[0], &self.stops[0]
        if self.totals is not None:
            measure.totals = &self.totals[0]
        if self.offsets is not None:
            measure.offsets = &self.offsets[0]
