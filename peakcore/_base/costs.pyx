"""Rough nanoseconds that each step takes on one thread.

They decide how many threads pay, which of several paths to one result is taken, and how fast a
progress bar moves. No result depends on them, and a factor of two does little harm.
"""

from contextlib import contextmanager

from libc.math cimport INFINITY

# Each names a path that `prefers` may choose.
PATHS = (
    "threads", "nearest_by_tree", "nearest_by_screen", "screened_distances", "direct_sums", "mesh",
    "pca_bound", "float32_tiles", "dense_picking", "estimates", "stored_distances",
    "square_linkage", "sparse_transport", "integers", "bytes", "integer_tiles", "sparse_rows",
    "postings", "merging_rounds", "prim", "nearest_in_lanes",
)
cdef dict FORCED = {}

# A job so long is worth sharing. A thread pays if it gets this much of it, and the call has spent
# this much for each thread.
cdef double WORTH_SHARING = 5e3, WORTH_A_SHARE = 2.5e3, WORTH_A_THREAD = 1.5e5
# Shorter blocks are claimed several at a time, or the counter would be the bottleneck.
cdef double WORTH_A_CLAIM = 2e4
cdef bint always_share = False

# What one column adds to an exact distance.
DIFFERENCE, GOWER_DIFFERENCE, POWER_OF_DIFFERENCE, CONDENSED_LOOKUP = 0.04, 0.1, 1.0, 1.0
QUOTIENT = 0.2
# What an arc adds to its chord.
ARC = 0.7
# A shorter sum of kernels is not worth planning, and a plan this short is not worth improving.
WORTH_PLANNING, SHORT_PLAN = 1e6, 5e6


cpdef bint prefers(str path, bint cheaper):
    """Whether to take a path that would give the right result."""
    return FORCED.get(path, cheaper) if FORCED else cheaper


@contextmanager
def forced(**paths):
    """For tests: take or avoid these paths, whatever they cost."""
    global always_share
    if unknown := set(paths) - set(PATHS):
        raise ValueError(f"no such paths: {unknown}")
    before = FORCED.copy()
    FORCED.update(paths)
    always_share = FORCED.get("threads", False)
    try:
        yield
    finally:
        FORCED.clear()
        FORCED.update(before)
        always_share = FORCED.get("threads", False)


# Threads

cpdef Py_ssize_t n_threads(double job, double call_so_far, Py_ssize_t n_blocks,
                           Py_ssize_t most) noexcept nogil:
    cdef double worth = min(job / WORTH_A_SHARE, 1 + call_so_far / WORTH_A_THREAD)
    return <Py_ssize_t>max(1.0, min(<double>min(n_blocks, most),
                                    INFINITY if always_share else worth))


cpdef bint is_worth_sharing(double job) noexcept nogil:
    return always_share or job >= WORTH_SHARING


cpdef Py_ssize_t n_claims(double job, Py_ssize_t n_blocks, Py_ssize_t n_threads) noexcept nogil:
    return <Py_ssize_t>min(<double>n_blocks, max(8.0 * n_threads, job / WORTH_A_CLAIM))


# Passes over rows

cpdef double scan(double n_values) noexcept nogil:
    return 0.3 * n_values


cpdef double copy_rows(double n, double d) noexcept nogil:
    return n * (3 + d)


cpdef double sort(double n) noexcept nogil:
    return 25 * n


cpdef double tree_level(double n, double d) noexcept nogil:
    return n * (6 + 0.3 * d)


cpdef double product(double n, double depth, double width) noexcept nogil:
    return n * depth * (0.7 + 0.02 * width)


cpdef double decomposition(double n, double d) noexcept nogil:
    """By LAPACK, of an n × d matrix."""
    return n * d * (2 + 0.3 * min(n, d))


cpdef double column_profiles(double n, double d) noexcept nogil:
    """Short columns spend their time holding the GIL, so threads would only hinder each other."""
    return 20 * n * d if n > 2000 else 0


# Distances

cpdef double exact_pair(double d, double per_column) noexcept nogil:
    return 0.3 + d * per_column


cpdef double screened_pair(double d, bint single) noexcept nogil:
    return (d + 20) * (0.01 if single else 0.02)


cpdef double coded_pair(double d) noexcept nogil:
    return (d + 20) * 0.003


cpdef double sparse_pair(double n_entries, double d, bint by_overlaps) noexcept nogil:
    """Of rows with so many entries each."""
    return 0.6 + n_entries * (0.05 + 3 * n_entries / d if by_overlaps else 5)


cpdef double adjacent_rows(double n_entries) noexcept nogil:
    return 30 + 3 * n_entries


cpdef double sparse_centers(double n_entries, double k) noexcept nogil:
    return n_entries * (3 + 0.05 * k)


cpdef double stored_pairs(double n_pairs, double pair) noexcept nogil:
    """Each distance is written, or updates a row's state."""
    return n_pairs * (1 + pair)


cpdef double summed_pairs(double n_pairs, double pair) noexcept nogil:
    return n_pairs * (0.2 + pair)


cpdef bint matrix_pays(double n_passes, double pair, double exact) noexcept nogil:
    """Whether to store all distances for this many passes over them."""
    return n_passes * (pair - 0.5) > 2 + exact / 2


cpdef double neighbor_search(double n, double d, double n_kept, double pair) noexcept nogil:
    """For each of n rows among all. A tree stops pruning at a dozen columns or so."""
    return n * (20 * n_kept + min(n, 100 * 2.0 ** min(d, 40)) * pair)


def shortlisting(double n_wanted):
    """For one query."""
    return 2000 + 300 * n_wanted


cpdef double nearest_by_scan(double n, double k, double d) noexcept nogil:
    return n * (1 + 0.2 * d + 0.04 * k * (d + 1))


cpdef double nearest_by_screen(double n, double k, double d) noexcept nogil:
    return 30e3 + 4 * k * d + n * (12 + 0.15 * d + 0.009 * k * (d + 3))


cpdef double nearest_in_lanes(double n, double k, double d) noexcept nogil:
    return 20e3 + 4 * k * d + n * (2 + 0.3 * d + 0.008 * k * (d + 5))


cpdef double nearest_by_tree(double n, double d) noexcept nogil:
    return n * 40 * 2.0 ** min(d, 40)


# Sums of Gaussians

cpdef double direct_kernel(double d) noexcept nogil:
    return 0.3 + 0.04 * d


cpdef double tiled_kernel(double d, bint single) noexcept nogil:
    return (d + 8) * (0.009 if single else 0.02)


cpdef double kernel_reach(double n_targets, double d) noexcept nogil:
    return n_targets * (200 + 30 * d)


cpdef double mesh_points(double n, double d, double order) noexcept nogil:
    """To deposit them, or to read them back."""
    return n * (d * order ** 2 + order ** d) / 20


cpdef double mesh_convolution(double n_nodes, double band) noexcept nogil:
    """Along one axis."""
    return n_nodes * (2 + 0.03 * band)


cpdef double mesh_batch(double n_nodes) noexcept nogil:
    return 2e4 + n_nodes


cpdef double grid_potentials(double n, double height, double width) noexcept nogil:
    return n * (0.02 * height * width + 0.5 * (height + width))


cpdef double memberships(double n, double k, double d) noexcept nogil:
    return n * (15 + d + k * (1 + 0.1 * d))


cpdef double leaf_clustering(double n, double d) noexcept nogil:
    return 1e5 + 0.005 * n * n * d


cpdef double peak_passes(double n, double d) noexcept nogil:
    """A whole run on blocks, in the units of `Team.credit`: one for each value of each pass."""
    return 30 * n * d


# k-means and mixtures

cpdef double lloyd_bounds(double n, double n_groups) noexcept nogil:
    return n * (0.5 + 0.1 * n_groups)


cpdef double lloyd_search(double n, double k, double d) noexcept nogil:
    return n * (12 + 0.01 * (d + 3) * k)


cpdef double row_sums(double n, double d) noexcept nogil:
    """Each row is added to a sum, or measured against one point."""
    return n * (4 + 0.3 * d)


cpdef double scattered_rows(double n, double d) noexcept nogil:
    """The same for rows that may not be in cache."""
    return n * (15 + d)


cpdef double lloyd_run(double n_values, double k) noexcept nogil:
    return n_values * (20 + 0.3 * k)


cpdef double polishing(double n_values, double k) noexcept nogil:
    return n_values * (80 + k)


cpdef double seeding_round(double n, double n_active, double d) noexcept nogil:
    return 0.6 * n + n_active * (3 + 0.4 * d)


cpdef double pricing(double n, double k, double d) noexcept nogil:
    return n * (10 + k * (0.5 + 0.04 * d))


def augmenting(double n_paths, double k, double d):
    return n_paths * (k * k + 200 * (15 + d))


cpdef double em_pass(double n, double k, double d, bint full_covariance,
                     double n_categorical) noexcept nogil:
    return n * (k * (1 + 0.1 * d * (1 + 0.15 * d * full_covariance)) + n_categorical * (1 + k / 8))


cpdef double profiled_rows(double n) noexcept nogil:
    return 20 * n


cpdef double leiden(double n_edges) noexcept nogil:
    return 15 * n_edges


cpdef double em_search(double n, double d) noexcept nogil:
    return 1000 * em_pass(n, 10, d, True, 0)


cpdef double factorizations(double k, double d, bint full_covariance) noexcept nogil:
    return k * d * (10 + d * (1 + 0.05 * d) * full_covariance)
