"""Rows rounded to bytes or shorts, for the screen."""

import numpy as np

from libc.math cimport INFINITY, frexp, ldexp
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, MatrixView, ceil_div, round_up, view_of
from peakcore._base.team cimport Job, Team
from peakcore._metrics.screening cimport bounding_screen
from peakcore._simd.dispatch cimport GRAIN, MAX_LEAF, kernels

from peakcore._base.rows import gather
from peakcore._base.samples import thinned, thinned_places, typical_row
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED

# Beyond them a product of codes could overflow.
MOST_COLUMNS = 100_000
TRIED_QUERIES, TRIED_TARGETS = 32, 4096


cdef class Centring:
    """About the middle of some points, in a power of two, which rounds nothing."""

    def __init__(self, points, scale=None):
        cdef int exponent
        self.origin = origin = typical_row(points)
        scale = np.ones(len(origin)) if scale is None else scale
        lengths = np.sort(np.abs((thinned(points, 31) - origin) * scale).max(axis=1))
        frexp(lengths[len(lengths) // 2], &exponent)
        self.unit = ldexp(1, max(exponent, -500))
        self.factors = scale / self.unit
        self.screen = bounding_screen(&self.origin[0], &self.factors[0], len(origin), True)


cdef class CodedRows:
    """Room for n codes: as rows, or `packed` in panels. Empty places are infinitely far."""

    def __init__(self, Centring centring, Py_ssize_t n, bint as_bytes, bint packed):
        cdef Py_ssize_t i, d = centring.screen.d, depth = ceil_div(d, 4 if as_bytes else 2)
        cdef Py_ssize_t padded = round_up(n, GRAIN)
        self.centring, self.n, self.scratch_bytes = centring, n, 4 * (d + depth)
        self.buffer = Buffer(4 * padded * (depth + 4))
        self.codes = codes_in(memset(self.buffer.data, 0, 16 * padded), padded, d, as_bytes, packed)
        for i in range(padded):
            self.codes.norms[i] = INFINITY

    def fill(self, X, rows, Team team):
        """With the listed rows of X, or all for None. A negative number leaves its place empty."""
        cdef Encoding job = Encoding()
        job.coded, job.X, job.rows, job.scratch_bytes = self, view_of(X), rows, self.scratch_bytes
        job.count = len(X if rows is None else rows)
        team.run(job, ceil_div(job.count, MAX_LEAF), costs.copy_rows(job.count, job.X.d))
        return self

    def narrow(self, float share):
        """Shrink the errors, which then no longer give bounds."""
        cdef Py_ssize_t i
        for i in range(self.n):
            self.codes.errors[i] *= share

    def counterpart(self, Py_ssize_t n):
        """Room for codes to measure these against."""
        return CodedRows(self.centring, n, self.codes.bytes, not self.codes.packed)


cdef class Encoding(Job):
    cdef CodedRows coded
    cdef MatrixView X
    cdef const Py_ssize_t[::1] rows
    cdef Py_ssize_t count

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t place, row
        for place in range(index * MAX_LEAF, min((index + 1) * MAX_LEAF, self.count)):
            row = place if self.rows is None else self.rows[place]
            if row >= 0:
                encode_row(&self.coded.centring.screen, &self.X, row, &self.coded.codes, place,
                           scratch)


class Trial:
    """What close calls would cost in each precision, from a sample. Each query meets `n_met` of the
    targets, and wants its `n_wanted` nearest."""

    def __init__(self, queries, targets, double n_met, double n_wanted, Team team):
        self.centring = centring = Centring(targets)
        queries, some = (gather(rows, thinned_places(len(rows), most), team)
                         for rows, most in ((queries, TRIED_QUERIES), (targets, TRIED_TARGETS)))
        squares, d = pairwise(queries, Space(some, SQUARED), team), queries.shape[1]
        squares[squares == 0] = np.inf
        nearest = np.sqrt(squares.min(axis=1))
        self.usual_square = float(np.median(nearest)) ** 2
        offsets = np.abs(queries - (<Centring>centring).origin)
        norms = np.einsum("ij,ij->i", offsets, offsets)

        def burden(steps):
            """As a share of the products' time. Rounding errors are uniform, and a close call lies
            within four of their lengths."""
            limits = (nearest + 4 * np.sqrt(d / 12) * steps) ** 2 + upper_slack() * norms
            n_close = ((squares <= limits[:, None]).sum(axis=1).mean() - 1) * max(
                n_wanted, n_met / len(some))
            return n_close * costs.row_sums(1, d) / (n_met * costs.coded_pair(d))

        with np.errstate(all="ignore"):
            in_bytes = burden(offsets.max(axis=1) / (127 if kernels.vnni else 85))
            in_shorts = burden(np.sqrt(norms) / 32000)
        self.bytes_pay = costs.prefers("bytes", kernels.fast_bytes and in_bytes < 1)
        self.shorts_pay = in_shorts < 4
