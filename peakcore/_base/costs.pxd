cpdef bint prefers(str path, bint cheaper)
cpdef Py_ssize_t n_threads(double job, double call_so_far, Py_ssize_t n_blocks,
                           Py_ssize_t most) noexcept nogil
cpdef bint is_worth_sharing(double job) noexcept nogil
cpdef Py_ssize_t n_claims(double job, Py_ssize_t n_blocks, Py_ssize_t n_threads) noexcept nogil
cpdef double scan(double n_values) noexcept nogil
cpdef double copy_rows(double n, double d) noexcept nogil
cpdef double sort(double n) noexcept nogil
cpdef double tree_level(double n, double d) noexcept nogil
cpdef double product(double n, double depth, double width) noexcept nogil
cpdef double decomposition(double n, double d) noexcept nogil
cpdef double column_profiles(double n, double d) noexcept nogil
cpdef double exact_pair(double d, double per_column) noexcept nogil
cpdef double screened_pair(double d, bint single) noexcept nogil
cpdef double coded_pair(double d) noexcept nogil
cpdef double sparse_pair(double n_entries, double d, bint by_overlaps) noexcept nogil
cpdef double adjacent_rows(double n_entries) noexcept nogil
cpdef double sparse_centers(double n_entries, double k) noexcept nogil
cpdef double stored_pairs(double n_pairs, double pair) noexcept nogil
cpdef double summed_pairs(double n_pairs, double pair) noexcept nogil
cpdef bint matrix_pays(double n_passes, double pair, double exact) noexcept nogil
cpdef double neighbor_search(double n, double d, double n_kept, double pair) noexcept nogil
cpdef double nearest_by_scan(double n, double k, double d) noexcept nogil
cpdef double nearest_by_screen(double n, double k, double d) noexcept nogil
cpdef double nearest_in_lanes(double n, double k, double d) noexcept nogil
cpdef double nearest_by_tree(double n, double d) noexcept nogil
cpdef double direct_kernel(double d) noexcept nogil
cpdef double tiled_kernel(double d, bint single) noexcept nogil
cpdef double kernel_reach(double n_targets, double d) noexcept nogil
cpdef double mesh_points(double n, double d, double order) noexcept nogil
cpdef double mesh_convolution(double n_nodes, double band) noexcept nogil
cpdef double mesh_batch(double n_nodes) noexcept nogil
cpdef double grid_potentials(double n, double height, double width) noexcept nogil
cpdef double memberships(double n, double k, double d) noexcept nogil
cpdef double leaf_clustering(double n, double d) noexcept nogil
cpdef double peak_passes(double n, double d) noexcept nogil
cpdef double lloyd_bounds(double n, double n_groups) noexcept nogil
cpdef double lloyd_search(double n, double k, double d) noexcept nogil
cpdef double row_sums(double n, double d) noexcept nogil
cpdef double scattered_rows(double n, double d) noexcept nogil
cpdef double lloyd_run(double n_values, double k) noexcept nogil
cpdef double polishing(double n_values, double k) noexcept nogil
cpdef double seeding_round(double n, double n_active, double d) noexcept nogil
cpdef double pricing(double n, double k, double d) noexcept nogil
cpdef double em_pass(double n, double k, double d, bint full_covariance,
                     double n_categorical) noexcept nogil
cpdef double profiled_rows(double n) noexcept nogil
cpdef double leiden(double n_edges) noexcept nogil
cpdef double em_search(double n, double d) noexcept nogil
cpdef double factorizations(double k, double d, bint full_covariance) noexcept nogil
