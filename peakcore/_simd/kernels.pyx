"""The vector kernels. This one source is compiled once for each instruction set."""

from libc.math cimport INFINITY, NAN
from libc.string cimport memset

from peakcore._base.rows cimport Rows, round_up
from peakcore._simd.dispatch cimport (
    ABSOLUTE, ARC, CONDENSED, F64_LINE, GOWER, GRAIN, HALF, JACCARD, MAX_LEAF, MAXIMUM, MEAN,
    MISMATCH, POWER, SQUARE_ROOT, SQUARES, Bells, Kernels, Least, Measure, Mesh, Served,
    Strided,
)

include "vector.pxi"
include "functions.pxi"
include "packing.pxi"
include "boxes.pxi"
include "differences.pxi"
include "lookups.pxi"
include "products.pxi"
include "gaussians.pxi"
include "meshes.pxi"
include "screens.pxi"
include "means.pxi"
include "medoids.pxi"
include "mixtures.pxi"

cdef Kernels table = Kernels(
    box=box, gap=gap, squares=squares, keep_least=keep_least, bell=bell, carve=carve, pull=pull,
    bell_sums=bell_sums, multiply=multiply, deposit=deposit, interpolate=interpolate,
    narrow=narrow, two_least=two_least, loosen=loosen, overlaps=overlaps, square_to=square_to,
    tally=tally, gain=gain, widen=widen, pack=pack,
    distances=distances, finish=finish, center=center, dot_distances=dot_distances,
    swap_costs=swap_costs, mirror=mirror, within=within, least_ratio=least_ratio,
    whitened=whitened, apportion=apportion, moments=moments, outer_moments=outer_moments,
)
ADDRESS = <size_t>&table
