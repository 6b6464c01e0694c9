# The kernels, as the rest of the library sees them.
#
# Panels hold rows a cache line at a time: 8 float64 or 16 float32 rows share one line for each
# column, so a vector holds one column of several rows. Counts of packed rows are padded to whole
# lines, or to a multiple of GRAIN where a kernel says so.

from peakcore._base.matrix cimport MatrixView
from peakcore._base.sparse cimport SparseView

cdef enum:
    F64_LINE = 8
    F32_LINE = 16
    GRAIN = 64
    MAX_LEAF = 256

# How rows are brought into a screen: z = (x - origin) * scale, clipped to the limit, and its
# squared length times `shrink`, less `floor`. `_metrics/screening.pxd` makes one.
cdef struct Screen:
    const double* origin
    const double* scale
    Py_ssize_t d
    bint single
    double shrink, floor, limit

# Screened rows, rounded to whole steps: `_metrics/codes.pxd` has the definitions. A word holds four
# bytes or two shorts. Rows take `depth` words each, and panels hold words as they would float32.
cdef struct Codes:
    int* words
    float* steps
    float* norms
    float* errors
    int* offsets  # for panels: what cancels the 128 that each byte of a row is raised by
    Py_ssize_t depth
    bint bytes, packed

# A run of at most MAX_LEAF screened rows, a multiple of GRAIN, with weights in the same precision.
cdef struct KernelTile:
    const void* panels
    const void* norms
    const void* weights
    double* sums
    Py_ssize_t count
    bint has_far_rows  # whose margin could make a term overflow

# Element (i, j) is data[i * down + j * across].
cdef struct Strided:
    const double* data
    Py_ssize_t down, across

# Equally spaced nodes in C order. A point at x lies at (x - origin) * per_unit, in nodes.
cdef struct Mesh:
    double* values
    const double* origin
    const double* per_unit
    const Py_ssize_t* strides
    const double* denominators  # reciprocals, of the Lagrange basis
    int d, order

# How a metric combines the columns. For a stored matrix, a graph or sparse rows, a point's one
# column is its number.
cpdef enum Combine:
    SQUARES, ABSOLUTE, MAXIMUM, POWER, MISMATCH, JACCARD, GOWER, SQUARE_MATRIX, CONDENSED,
    CANBERRA, BRAY_CURTIS, GRAPH, SPARSE

# What then takes that reduced distance to the distance.
cpdef enum Finish:
    NOTHING, SQUARE_ROOT, HALF, ARC, MEAN

cdef struct Measure:
    Combine combine
    Finish finish
    Py_ssize_t d
    double p
    const double* scale  # or NULL; Gower's weights, negated for asymmetric columns
    MatrixView matrix  # if condensed, its n is that of the square matrix
    bint tagged  # The last column marks rows of zeros, as `_metrics/spaces.py` says.
    double per_radius  # If not 0, a distance is multiplied by this, and then squared.
    # For SPARSE: how columns combine, the rows, and what `overlaps.pxd` needs of each, or NULL. A
    # centred row is its entries less a constant, whose length over all columns is its offset.
    Combine term
    SparseView sparse
    const double* totals
    const double* offsets

# Sparse centres by column: a list of those that have an entry there, or else a whole line.
cdef struct CenterColumns:
    SparseView lists
    const int* line_of  # or -1 for a list
    bint has_lists
    const double* lines
    const double* norms  # infinite for the padding
    Py_ssize_t width
    Py_ssize_t last_entry  # of the rows that are measured, so that their lines can be prefetched

# The k nearest so far of GRAIN queries, in order of distance and then of name. Element
# [rank * GRAIN + j] belongs to the j-th query, which never lists its own name.
cdef struct NearestLists:
    double* distances
    double* names
    double* own_names
    Py_ssize_t k

# The two least of some values, and where the least is.
cdef struct Least:
    float first, second
    int index

# The same for each of some packed rows.
cdef struct LaneLeads:
    float[MAX_LEAF] first, second, owners

# The rows or the columns of a tile.
cdef struct Margin:
    const double* weights
    double* sums
    Py_ssize_t count

# A row's two nearest medoids.
cdef struct NearestMedoids:
    double first, second, weight
    int medoid, runner_up

cdef struct Kernels:
    # Whether bytes are faster than shorts, and whether those of panels may exceed ±63.
    bint fast_bytes, vnni
    int lanes  # of float64
    int least_code_width  # two vectors of packed codes, and at least a line
    # Pack `count` rows, listed or else counted from `start`; the last is repeated up to `padded`.
    void (*pack)(const MatrixView* X, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
                 Py_ssize_t padded, double* panels) noexcept nogil
    # The bounding box of some rows.
    void (*box)(const MatrixView* X, const Py_ssize_t* rows, Py_ssize_t count, double* lo,
                double* hi) noexcept nogil
    # The scaled squared distance between two boxes; a point is a box too.
    double (*gap)(const double* lo, const double* hi, const double* other_lo,
                  const double* other_hi, const double* scale, Py_ssize_t d) noexcept nogil
    # Whether the squared distance from a box to any packed row is within that row's limit.
    bint (*reaches_box)(const double* panels, int count, Py_ssize_t d, const double* limits,
                        const double* lo, const double* hi) noexcept nogil
    # out[i * stride + j] = Σ ((rows[i] - packed[j]) * scale)², unfused and in column order.
    void (*squares)(const double* rows, Py_ssize_t n_rows, const double* panels,
                    Py_ssize_t n_packed, Py_ssize_t d, const double* scale, double* out,
                    Py_ssize_t stride) noexcept nogil
    # The same sum for X[start + i] and points[partners[i]].
    void (*paired_squares)(const MatrixView* X, Py_ssize_t start, Py_ssize_t count,
                           const double* points, const Py_ssize_t* partners, const double* scale,
                           double* out) noexcept nogil
    # out[i * stride + j] is the distance from rows[i] to packed[j], in any metric.
    void (*distances)(const Measure* measure, const double* rows, Py_ssize_t n_rows,
                      const double* panels, Py_ssize_t n_packed, double* out,
                      Py_ssize_t stride) noexcept nogil
    # The reduced distance between two sparse rows, by differences.
    double (*merged)(const Measure* measure, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    # From a sparse row of this norm to each centre, by overlaps. Return the least.
    double (*center_squares)(const CenterColumns* centers, const SparseView* rows, Py_ssize_t row,
                             double norm, double* out) noexcept nogil
    # The first place whose value is at most the limit, which some value must be.
    Py_ssize_t (*first_within)(const double* values, Py_ssize_t count, double limit) noexcept nogil
    # The first place of the least value.
    Py_ssize_t (*first_least)(const double* values, Py_ssize_t count) noexcept nogil
    # The last step of `distances` alone, in place.
    void (*finish)(const Measure* measure, double* values, Py_ssize_t count) noexcept nogil
    # out[i * width + j] = max(0, norms[i] + offsets[j] + z[i] · packed[j]), or its root. Sets bit i
    # of the result if cancellation cost that row over 8 bits. GRAIN divides the width.
    unsigned (*dot_distances)(const void* z, const void* norms, int count, Py_ssize_t d,
                              const void* panels, const void* offsets, Py_ssize_t width,
                              bint single, bint root, double* out) noexcept nogil
    # Compare a part of a square matrix of 8 rows or more with its mirror image. Updates the largest
    # difference (NaN if a value is not finite), the least value and the greatest.
    void (*mirror)(const MatrixView* D, Py_ssize_t top, Py_ssize_t bottom, Py_ssize_t left,
                   Py_ssize_t right, double* found) noexcept nogil
    # Add to each margin's sums a tile's values times the other's weights. Columns are whole lines.
    void (*sum_both_ways)(const double* values, Py_ssize_t stride, Margin rows,
                          Margin columns) noexcept nogil
    # Return how many keys are below the pivot.
    Py_ssize_t (*count_sides)(const double* keys, Py_ssize_t count, double pivot,
                              Py_ssize_t* n_above) noexcept nogil
    # The key of this rank, in quadratic time. The number of lesser keys is added to n_less.
    double (*select_among_few)(const double* keys, Py_ssize_t count, Py_ssize_t rank,
                               Py_ssize_t* n_less) noexcept nogil
    # Each column's rank, in quadratic time, and whether all differ. Both arrays need room up to a
    # multiple of 32.
    bint (*rank_columns)(const int* columns, Py_ssize_t count, int* ranks) noexcept nogil
    # What each of `width` candidates would save these rows, and cost them if their medoid left.
    void (*swap_costs)(const double* distances, const int* rows, int count, Py_ssize_t width,
                       const NearestMedoids* nearest, double* saved, double* lost) noexcept nogil
    # Bit j of bits[i] is set where values[i * width + j] <= limits[j]; the width is at most 64.
    void (*within)(const double* values, int count, int width, const double* limits,
                   unsigned long long* bits) noexcept nogil
    # Enter those values in their queries' lists, under names[i], and lower the limits to match.
    void (*keep_nearest)(const double* values, int count, int width, const unsigned long long* bits,
                         const int* names, const NearestLists* lists, double* limits) noexcept nogil
    # If some values[j] / (divisors[j] + offset) is below least[0], put the lowest there and return
    # its first place; else return -1. A NaN never counts.
    Py_ssize_t (*least_ratio)(const double* values, const double* divisors, double offset,
                              Py_ssize_t count, double* least) noexcept nogil
    # Where values[j] < least[j], lower least[j] and set owners[j] to `owner`.
    void (*keep_least)(const double* values, Py_ssize_t count, double owner, double* least,
                       double* owners) noexcept nogil
    # A step of Prim's method: that, with the distances from a point. Return the first place of
    # the least, in whole lines whose padding is NaN.
    Py_ssize_t (*approach)(const Measure* measure, const double* point, const double* panels,
                           Py_ssize_t count, double owner, double* least, double* owners,
                           double* room) noexcept nogil
    # Replace each value v by weight * 2^(-rate * v), and return their sum.
    double (*gaussian)(double* values, const double* weights, Py_ssize_t count,
                       double rate) noexcept nogil
    # The same, with the weight where v is at most the reach and 0 elsewhere.
    double (*flat)(double* values, const double* weights, Py_ssize_t count,
                   double reach) noexcept nogil
    # Turn k lines of squares into fuzzy memberships u or, with weights, into weight * u^m. Return
    # the sum of those times the squares.
    double (*fuzzify)(double* squares, Py_ssize_t k, Py_ssize_t count, double m,
                      const double* weights) noexcept nogil
    # cuts += height * 2^(-rate * squares), and nearest = min(nearest, squares - 1).
    void (*subtract_peak)(const double* squares, Py_ssize_t count, double rate, double height,
                          double* cuts, double* nearest) noexcept nogil
    # out += Σ terms[j] * (packed[j] - point)
    void (*mean_shift)(const double* point, const double* panels, const double* terms,
                       Py_ssize_t count, Py_ssize_t d, double* out) noexcept nogil
    # Add to each side's sums the other's weights times 2^(-2 |z - z'|²); b.sums may be NULL.
    void (*kernel_sums)(const KernelTile* a, const KernelTile* b, Py_ssize_t d,
                        bint single) noexcept nogil
    # Upper bounds on those sums, from panels of shorts. An exponent is a product of rows plus their
    # two integer norms, and is the bits of its power once shifted.
    void (*kernel_bounds)(const KernelTile* a, const KernelTile* b, Py_ssize_t depth,
                          int shift) noexcept nogil
    # out += a @ b, for a of m × depth and b of depth × n; b.across is 1 and 8 divides n.
    void (*multiply)(Strided a, Strided b, Py_ssize_t m, Py_ssize_t depth, Py_ssize_t n,
                     double* out, Py_ssize_t stride) noexcept nogil
    # Share each point's weight among the nodes around it, or read the nodes back at the points.
    void (*deposit)(const Mesh* mesh, const double* points, const double* weights,
                    Py_ssize_t count) noexcept nogil
    void (*interpolate)(const Mesh* mesh, const double* points, double* out,
                        Py_ssize_t count) noexcept nogil
    # For a mesh of order 8: the value at each point, then its slopes a node, times the factors.
    void (*gradients)(const Mesh* mesh, const double* points, const double* factors, double* out,
                      Py_ssize_t count) noexcept nogil
    # Screen the rows X[start + rows[i]] as plain rows z, with their norms.
    void (*screen_rows)(const Screen* screen, const MatrixView* X, Py_ssize_t start,
                        const int* rows, int count, void* z, void* norms) noexcept nogil
    # Screen float64 panels as panels of -2z, with their norms, and return the largest |z|².
    double (*screen_panels)(const Screen* screen, const double* panels, Py_ssize_t count, void* out,
                            void* norms) noexcept nogil
    # out[i] = X[start + rows[i]] in float64, while the next of the `known` rows are prefetched.
    void (*widen)(const MatrixView* X, Py_ssize_t start, const int* rows, int count, int known,
                  double* out) noexcept nogil
    # For each listed row of z, the least offsets[j] + z · packed[j] over `width` packed rows.
    void (*two_least)(const float* z, const int* rows, int count, Py_ssize_t d,
                      const float* panels, const float* offsets, Py_ssize_t width,
                      Least* out) noexcept nogil
    # For each packed row, the least offsets[i] + z[i] · packed of k rows. GRAIN divides the count.
    void (*two_least_in_lanes)(const float* z, const float* offsets, Py_ssize_t k, Py_ssize_t d,
                               const float* panels, Py_ssize_t count, LaneLeads* out) noexcept nogil
    # Round a screened row, which is overwritten, and store it at a place of the codes.
    void (*encode)(float* z, Py_ssize_t d, const Codes* codes, Py_ssize_t place) noexcept nogil
    # `two_least` for codes, against the packed ones from `first`, in whole least widths.
    void (*two_least_codes)(const Codes* a, const int* rows, int count, const Codes* b,
                            Py_ssize_t first, Py_ssize_t width, Least* out) noexcept nogil
    # out[i * GRAIN + j] is the square from a's rows[i] to b's first + j, for a width of up to 64.
    # Bit j of hits[i] is set if that is at most a_limits[i] or b_limits[j].
    void (*code_hits)(const Codes* a, const int* rows, int count, const Codes* b, Py_ssize_t first,
                      int width, const float* a_limits, const float* b_limits, float* out,
                      unsigned long long* hits) noexcept nogil
    # Lower each bound by `drift`, rounding down, and keep the minimum. GRAIN divides the count.
    void (*loosen)(float* bounds, float drift, float* least, int count) noexcept nogil
    # List the places where `lower` is not above `upper`, and return their number.
    int (*overlaps)(const float* lower, const float* upper, int count, int* out) noexcept nogil
    # The squared distance from a row to a point, summed in whatever order is fastest.
    double (*square_to)(const MatrixView* X, Py_ssize_t row, const double* point) noexcept nogil
    # Add weight * (X[row], 1) to d + 1 sums, each followed d + 1 later by its rounding error.
    void (*tally)(const MatrixView* X, Py_ssize_t row, double weight, double* sums) noexcept nogil
    # gains[j] += weights[i] * max(0, current[i] - values[i, j]); bit j of bits[i] marks a gain.
    void (*gain)(const double* values, int count, int width, const double* current,
                 const double* weights, double* gains, unsigned* bits) noexcept nogil
    # out[j] = |whitener @ (packed[j] - mean)|², for a lower triangle. GRAIN divides the count.
    void (*whitened)(const double* panels, Py_ssize_t count, Py_ssize_t d, const double* mean,
                     const double* whitener, double* out, double* scratch) noexcept nogil
    # The same vectors themselves, as panels.
    void (*whitened_panels)(const double* panels, Py_ssize_t count, Py_ssize_t d,
                            const double* mean, const double* whitener, double* out,
                            double* scratch) noexcept nogil
    # out[i * count + j] = |whiteners[i] * (packed[j] - means[i])|², for k diagonals.
    void (*standardised)(const double* panels, Py_ssize_t count, Py_ssize_t d, const double* means,
                         const double* whiteners, Py_ssize_t k, double* out) noexcept nogil
    # Turn k lines of squares into the softmax of offsets[i] - squares / 2, and give the log of Σ
    # exp. A term that is negligible beside the highest may become 0.
    void (*softmax)(double* squares, Py_ssize_t k, Py_ssize_t count, const double* offsets,
                    double log_negligible, double* log_densities) noexcept nogil
    double (*total)(const double* values, Py_ssize_t count) noexcept nogil
    # Add each column's weighted moments about k means, whose sums lie `stride` apart.
    void (*column_moments)(const double* panels, Py_ssize_t count, Py_ssize_t d,
                           const double* means, const double* responsibilities, Py_ssize_t k,
                           double* firsts, double* seconds, Py_ssize_t stride) noexcept nogil
    # Add the weighted moments about one mean. The second ones fill the lower triangle of a matrix
    # whose rows are padded to whole lines.
    void (*moments)(const double* panels, Py_ssize_t count, Py_ssize_t d, const double* mean,
                    const double* responsibilities, double* firsts, double* seconds) noexcept nogil
    # The same for the listed rows in many columns, as a matrix product.
    void (*outer_moments)(const double* rows, const int* listed, int count, Py_ssize_t d,
                          const double* mean, const double* responsibilities, double* firsts,
                          double* seconds, double* scratch) noexcept nogil
    # The inverse of the Cholesky factor, and the log of its determinant, or NaN if there is none.
    # The diagonal of `covariance` first rises as far as keeps each pivot at its `floor`, if any.
    double (*whiten)(double* covariance, const double* floor, Py_ssize_t d,
                     double* out) noexcept nogil
    # Take twice the log probability of each row's levels off k lines of squares, and add k lines of
    # responsibilities to the counts of those levels. Both tables have a padded row for each level.
    void (*add_levels)(const int* codes, Py_ssize_t count, Py_ssize_t n_columns,
                       const double* log_probabilities, Py_ssize_t k, double* squares,
                       Py_ssize_t stride) noexcept nogil
    void (*count_levels)(const int* codes, Py_ssize_t count, Py_ssize_t n_columns,
                         const double* responsibilities, Py_ssize_t k, Py_ssize_t stride,
                         double* counts) noexcept nogil

cdef Kernels* kernels
