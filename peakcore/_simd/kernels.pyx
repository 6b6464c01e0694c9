"""The vector kernels. This one source is compiled once for each instruction set."""

from libc.math cimport INFINITY
from libc.string cimport memset

from peakcore._base.rows cimport Rows
from peakcore._simd.dispatch cimport GRAIN, MAX_LEAF, Bells, Kernels, Least, Mesh, Strided

include "vector.pxi"
include "packing.pxi"
include "boxes.pxi"
include "differences.pxi"
include "products.pxi"
include "gaussians.pxi"
include "meshes.pxi"
include "screens.pxi"
include "means.pxi"

cdef Kernels table = Kernels(
    box=box, gap=gap, squares=squares, keep_least=keep_least, bell=bell, carve=carve, pull=pull,
    bell_sums=bell_sums, multiply=multiply, deposit=deposit, interpolate=interpolate,
    narrow=narrow, two_least=two_least, loosen=loosen, overlaps=overlaps, square_to=square_to,
    tally=tally, gain=gain, widen=widen, pack=pack,
)
ADDRESS = <size_t>&table
