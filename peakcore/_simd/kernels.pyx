"""The vector kernels. This one source is compiled once for each instruction set."""

from libc.math cimport INFINITY, NAN, log, sqrt, sqrtf
from libc.string cimport memset

from peakcore._base.matrix cimport MatrixView, lowest_bit, prefetch, round_up
from peakcore._base.sparse cimport Merge, SparseView, advance, merge_of
from peakcore._base.sums cimport add_exactly
from peakcore._simd.dispatch cimport (
    ABSOLUTE, ARC, BRAY_CURTIS, CANBERRA, CONDENSED, F32_LINE, F64_LINE, GOWER, GRAIN, GRAPH, HALF,
    JACCARD, MAX_LEAF, MAXIMUM, MEAN, MISMATCH, POWER, SPARSE, SQUARE_ROOT, SQUARES, CenterColumns,
    Codes, Kernels, KernelTile, LaneLeads, Least, Margin, Measure, Mesh, NearestLists,
    NearestMedoids, Screen, Strided,
)
from peakcore._simd.overlaps cimport cancels, from_overlap

cdef Kernels table

include "vector.pxi"
include "functions.pxi"
include "packing.pxi"
include "boxes.pxi"
include "differences.pxi"
include "lookups.pxi"
include "sparse.pxi"
include "products.pxi"
include "gaussians.pxi"
include "meshes.pxi"
include "screens.pxi"
include "nearest.pxi"
include "codes.pxi"
include "means.pxi"
include "fuzzy.pxi"
include "medoids.pxi"
include "mixtures.pxi"
include "ranks.pxi"

table = Kernels(
    fast_bytes=FAST_BYTES, vnni=False, least_code_width=max(2 * F32_LANES, F32_LINE),
    lanes=F64_LANES, encode=encode, two_least_codes=two_least_codes, code_hits=code_hits,
    kernel_bounds=kernel_bounds,
    pack=pack, widen=widen, box=box, gap=gap, reaches_box=reaches_box, keep_nearest=keep_nearest,
    squares=squares, square_to=square_to, distances=distances, finish=finish, mirror=mirror,
    merged=merged, center_squares=center_squares,
    first_within=first_within, first_least=first_least,
    screen_rows=screen_rows, screen_panels=screen_panels, dot_distances=dot_distances,
    multiply=multiply, within=within, paired_squares=paired_squares, sum_both_ways=sum_both_ways,
    count_sides=count_sides, select_among_few=select_among_few, rank_columns=rank_columns,
    approach=approach, least_ratio=least_ratio, keep_least=keep_least,
    two_least=two_least, two_least_in_lanes=two_least_in_lanes, loosen=loosen, overlaps=overlaps,
    gaussian=gaussian, subtract_peak=subtract_peak, mean_shift=mean_shift, kernel_sums=kernel_sums,
    flat=flat, fuzzify=fuzzify, deposit=deposit, interpolate=interpolate, gradients=gradients,
    tally=tally, gain=gain, swap_costs=swap_costs,
    whitened=whitened, whitened_panels=whitened_panels, standardised=standardised, softmax=softmax,
    total=sum_of, moments=moments, column_moments=column_moments, outer_moments=outer_moments,
    whiten=whiten, add_levels=add_levels, count_levels=count_levels,
)


def address(bint vnni):
    table.vnni = vnni
    return <size_t>&table
