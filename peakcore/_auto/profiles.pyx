"""Valleys in the profile of rows along a line, which pool far more rows than a neighbourhood."""

import numpy as np

from libc.math cimport M_E, M_PI, exp, isnan, log, pow, sqrt
from libc.string cimport memset

from peakcore._simd.dispatch cimport kernels

from peakcore._auto import tuning

cdef enum:
    # The places lie between the two sides' means and a quarter beyond, and TAIL bins pad them.
    PLACES = 31
    OUTER = 5
    TAIL = 16
    TURNS = 2
    EM_ITERATIONS = 20
    # Among fewer rows, a neighbourhood spans the valley.
    LEAST_FELT = 450

# The discriminant takes the spread as this much rounder, lest it follow a chance thin direction.
cdef double SHRINKAGE = 0.1
# In a valley that is higher than this, chance moves the lowest place far from the boundary.
cdef double SHALLOW = 0.5
cdef double[4] BALL_VOLUMES = [1, 2, M_PI, 4 * M_PI / 3]


cdef void measure(const Point* points, Py_ssize_t count, Py_ssize_t d, Side* sides) noexcept nogil:
    cdef Py_ssize_t i, a, b
    cdef Side* side
    memset(sides, 0, 2 * sizeof(Side))
    for i in range(count):
        side = sides + points[i].beyond
        side.count += 1
        for a in range(MOST_AXES):
            side.mean[a] += points[i].x[a]
    for i in range(2):
        for a in range(d):
            sides[i].mean[a] /= max(sides[i].count, 1.0)
    for i in range(count):
        side = sides + points[i].beyond
        for a in range(d):
            for b in range(d):
                side.scatter[a * d + b] += (
                    (points[i].x[a] - side.mean[a]) * (points[i].x[b] - side.mean[b]))


cdef inline double dot(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(d):
        total += a[j] * b[j]
    return total


cdef bint discriminant(const Side* sides, Py_ssize_t d, double* slope) noexcept nogil:
    """Fisher's, rising towards the side beyond. Return whether there is one."""
    cdef double[MOST_AXES * MOST_AXES] pooled, whitener
    cdef double[MOST_AXES] step
    cdef double trace = 0
    cdef Py_ssize_t a, b
    for a in range(d * d):
        pooled[a] = sides[0].scatter[a] + sides[1].scatter[a]
    for a in range(d):
        trace, step[a] = trace + pooled[a * d + a], sides[1].mean[a] - sides[0].mean[a]
    for a in range(d):
        pooled[a * d + a] += SHRINKAGE * trace / d
    memset(slope, 0, MOST_AXES * sizeof(double))
    if not (sides[0].count and sides[1].count) or isnan(kernels.whiten(pooled, NULL, d, whitener)):
        return False
    for a in range(d):
        for b in range(d):
            slope[b] += whitener[a * d + b] * dot(whitener + a * d, step, d)
    return dot(slope, step, d) > 0


cdef double between_gaussians(const double* masses, double boundary) noexcept nogil:
    """The boundary of two Gaussians of one variance, which EM fits to the bins from this one."""
    cdef double[2] sizes, means
    cdef double share, squares, sharpness = 10
    cdef Py_ssize_t i
    for _ in range(EM_ITERATIONS):
        sizes[0] = sizes[1] = 1e-300
        means[0] = means[1] = squares = 0
        for i in range(PLACES + 2 * TAIL):
            share = masses[i] / (1 + exp(min(sharpness * (boundary - i), 50.0)))
            sizes[0], sizes[1] = sizes[0] + masses[i] - share, sizes[1] + share
            means[0], means[1] = means[0] + (masses[i] - share) * i, means[1] + share * i
            squares += masses[i] * i * i
        for i in range(2):
            squares -= means[i] * means[i] / sizes[i]
            means[i] /= sizes[i]
        sharpness = (means[1] - means[0]) * (sizes[0] + sizes[1]) / squares
        boundary = (means[0] + means[1]) / 2 - log(sizes[1] / sizes[0]) / sharpness
    return boundary


cdef class Profiles:
    """`is_projection` says that the radii were measured in more directions than the rows have."""

    def __init__(self, rows, Py_ssize_t n_rows, bint is_projection, double least_weight,
                 double rows_in_radius):
        self.rows_in_radius = rows_in_radius
        self.rows, self.d, self.n_rows = rows, rows.shape[1] - 2, n_rows
        self.is_projection, self.least_weight = is_projection, least_weight
        self.significance, self.bandwidth = tuning.SIGNIFICANCE, tuning.BANDWIDTH
        self.significance_growth, self.thinning = tuning.SIGNIFICANCE_GROWTH, tuning.BLOB_THINNING
        self.negentropy, self.convex_valley = tuning.CONVEX_NEGENTROPY, tuning.CONVEX_VALLEY
        self.small_side, self.felt_depth = tuning.SMALL_SIDE, tuning.FELT_DEPTH
        self.flat = tuning.FLAT_THINNING
        self.doubt, self.bell = tuning.FELT_DOUBT, tuning.BELL_NEGENTROPY
        cdef char[::1] room
        self.buffer = room = np.empty((min(len(rows), MOST_PROFILED) + 2) * sizeof(Point), np.byte)
        self.points = <Point*>&room[0]

    cdef void load(self, Point* point, Py_ssize_t row, bint beyond) noexcept nogil:
        cdef Py_ssize_t a
        for a in range(MOST_AXES):
            point.x[a] = self.rows[row, a] if a < self.d else 0
        point.radius, point.weight = self.rows[row, self.d], self.rows[row, self.d + 1]
        point.beyond = beyond

    cdef Cut valley(self, Point* points, Py_ssize_t count) noexcept nogil:
        """The most significant one between the loaded sides. Its depth is in standard errors."""
        cdef double[PLACES + 2 * TAIL] masses, noises
        cdef double[PLACES] heights, variances
        cdef double[2] means, squares
        cdef Py_ssize_t[PLACES] left
        cdef Side[2] sides
        cdef Cut cut
        cdef Point* point
        cdef Py_ssize_t i, j, top, right = PLACES - 1
        cdef double position, bell, depth
        cut.depth, cut.height, cut.threshold = 0, 1, 0
        measure(points, count, self.d, sides)
        if not discriminant(sides, self.d, cut.slope):
            return cut
        for i in range(2):
            means[i], squares[i] = dot(cut.slope, sides[i].mean, self.d), 0
        cdef double step = (means[1] - means[0]) / (PLACES - 1 - 2 * OUTER)
        memset(masses, 0, sizeof(masses))
        memset(noises, 0, sizeof(noises))
        for i in range(count):
            point = points + i
            point.along = dot(cut.slope, point.x, MOST_AXES)
            position = point.along - means[point.beyond]
            squares[point.beyond] += position * position
            position = (point.along - means[0]) / step + OUTER + TAIL + 0.5
            if 0 <= position < PLACES + 2 * TAIL:
                masses[<int>position] += point.weight
                noises[<int>position] += point.weight * point.weight
        cdef double width = max(0.6, self.bandwidth / step * (
            pow(squares[0] / sides[0].count * squares[1] / sides[1].count, 0.25)
            * pow(min(sides[0].count, sides[1].count) / 200, -0.2)))
        memset(heights, 0, sizeof(heights))
        memset(variances, 0, sizeof(variances))
        for j in range(2 * TAIL + 1):
            bell = exp(-0.5 * (j - TAIL) * (j - TAIL) / (width * width))
            for i in range(PLACES):
                heights[i] += bell * masses[i + j]
                variances[i] += bell * bell * noises[i + j]
        for i in range(PLACES):
            left[i] = left[i - 1] if i and heights[left[i - 1]] > heights[i] else i
        for i in range(PLACES - 1, OUTER - 1, -1):
            right = i if heights[i] > heights[right] else right
            top = left[i] if heights[left[i]] < heights[right] else right
            # The roots of counts have one variance, however empty the valley is.
            depth = (sqrt(heights[top]) - sqrt(heights[i])) * sqrt(
                2 * (heights[top] + heights[i]) / (variances[top] + variances[i] + 1e-300))
            if depth > cut.depth and i < PLACES - OUTER:
                cut.depth, cut.height = depth, heights[i] / heights[top]
                cut.threshold = means[0] + (i - OUTER) * step
        if cut.depth > self.significance and cut.height > SHALLOW:
            position = between_gaussians(masses, (cut.threshold - means[0]) / step + OUTER + TAIL)
            if OUTER < position - TAIL < PLACES - OUTER:
                cut.threshold = means[0] + (position - TAIL - OUTER) * step
        return cut

    cdef bint is_real(self, const Cut* cut, Point* points, Py_ssize_t count,
                      double size) noexcept nogil:
        """Whether the valley is significant, and lies between blobs or convex shapes. A ring or a
        comb has such valleys too. The loaded points stand for `size` rows."""
        cdef Side[2] sides
        cdef double[2] weights, thinnings, negentropies
        cdef Py_ssize_t i
        cdef double bar = self.significance + self.significance_growth * sqrt(
            log(self.n_rows / size))
        if cut.depth <= bar:
            return False
        weights[0] = weights[1] = 0
        for i in range(count):
            points[i].beyond = dot(cut.slope, points[i].x, MOST_AXES) > cut.threshold
            weights[points[i].beyond] += points[i].weight * size / count
        measure(points, count, self.d, sides)
        bar += self.small_side / sqrt(min(sides[0].count, sides[1].count) + 1)
        for i in range(2):
            if sides[i].count < LEAST_SIDE // 2 or weights[i] < self.least_weight:
                return False
            describe(points, count, self.d, sides + i, i,
                     size / count / self.rows_in_radius, thinnings + i, negentropies + i)
        if self.is_projection:  # The sides' shapes cannot be seen, so it takes more evidence.
            return cut.depth > bar + 1
        if cut.depth <= bar:
            return False
        if not (self.is_convex(thinnings[0], negentropies[0])
                and self.is_convex(thinnings[1], negentropies[1])):
            return False
        cdef double thinning = (thinnings[0] + thinnings[1]) / 2
        if thinning <= self.thinning and cut.height >= self.convex_valley:
            return False
        # Flat shapes that touch are as dense there as anywhere.
        return (thinning < self.flat or max(negentropies[0], negentropies[1]) < self.bell
                or self.is_sparse_at(cut, points, count, sides))

    cdef bint is_sparse_at(self, const Cut* cut, const Point* points, Py_ssize_t count,
                           const Side* sides) noexcept nogil:
        """Whether the rows in the valley are sparser than those amid its sides, as between blobs.
        A thick arc has a valley in its profile only because its ends run across the line."""
        cdef double[2] reaches
        cdef double[3] counts, means  # amid each side, and in the valley
        cdef double share, log_radius, squares = 0
        cdef Py_ssize_t i, slab
        for i in range(2):
            reaches[i] = dot(cut.slope, sides[i].mean, self.d) - cut.threshold
        for i in range(3):
            counts[i] = means[i] = 0
        for i in range(count):
            slab = points[i].beyond
            share = (dot(cut.slope, points[i].x, MOST_AXES) - cut.threshold) / reaches[slab]
            if share < 0.3 or 0.6 < share < 1.4:
                slab, log_radius = 2 if share < 0.3 else slab, log(points[i].radius)
                counts[slab], means[slab] = counts[slab] + 1, means[slab] + log_radius
                squares += log_radius * log_radius
        if min(counts[0], counts[1], counts[2]) < LEAST_SIDE or count < LEAST_FELT:
            return True
        for i in range(3):
            means[i] /= counts[i]
            squares -= counts[i] * means[i] * means[i]
        slab = means[1] > means[0]
        cdef double error = sqrt(max(squares, 0.0) / (counts[0] + counts[1] + counts[2])
                                 * (1 / counts[2] + 1 / counts[slab]))
        return (self.d * (means[2] - means[slab] + self.doubt * error)
                > -self.felt_depth * log(cut.height + 1e-3))

    cdef inline bint is_convex(self, double thinning, double negentropy) noexcept nogil:
        """Long tails are far from a Gaussian too, but they show as thinning."""
        return negentropy < self.negentropy + 2 * max(0.0, thinning - 2 * self.thinning)

    def best_cut(self, const double[:, ::1] axes):
        """Which rows lie beyond a real valley across them, or None. The rows are centred, and each
        of the `axes` is turned towards the discriminant of its halves."""
        cdef Py_ssize_t i, axis, n = self.rows.shape[0], stride = n // MOST_PROFILED + 1
        cdef Py_ssize_t count = (n + stride - 1) // stride
        cdef Side[2] sides
        cdef Cut cut, best
        best.depth = 0
        with nogil:
            for i in range(count):
                self.load(self.points + i, i * stride, False)
            for axis in range(axes.shape[0]):
                cut.threshold = 0
                for i in range(MOST_AXES):
                    cut.slope[i] = axes[axis, i] if i < self.d else 0
                for _ in range(TURNS):
                    divide(self.points, count, &cut)
                    measure(self.points, count, self.d, sides)
                    discriminant(sides, self.d, cut.slope)
                    cut.threshold = (dot(cut.slope, sides[0].mean, self.d)
                                     + dot(cut.slope, sides[1].mean, self.d)) / 2
                divide(self.points, count, &cut)
                cut = self.valley(self.points, count)
                best = cut if cut.depth > best.depth else best
        if not self.is_real(&best, self.points, count, n):
            return None
        slope = np.array([best.slope[i] for i in range(self.d)])
        return np.einsum("ij,j->i", np.asarray(self.rows)[:, :self.d], slope) > best.threshold

    def is_blob(self):
        """Whether the rows thin out towards their rim."""
        cdef Py_ssize_t i, n = self.rows.shape[0], stride = n // MOST_PROFILED + 1
        cdef Py_ssize_t count = (n + stride - 1) // stride
        cdef Side[2] sides
        cdef double thinning, negentropy
        for i in range(count):
            self.load(self.points + i, i * stride, False)
        measure(self.points, count, self.d, sides)
        describe(self.points, count, self.d, sides, False, stride / self.rows_in_radius, &thinning,
                 &negentropy)
        # A few rows get the benefit of the doubt.
        return thinning + 1.5 / sqrt(n) > self.thinning and self.is_convex(thinning, negentropy)


cdef void divide(Point* points, Py_ssize_t count, const Cut* cut) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        points[i].beyond = dot(cut.slope, points[i].x, MOST_AXES) > cut.threshold


cdef void describe(const Point* points, Py_ssize_t count, Py_ssize_t d, const Side* side,
                   bint beyond, double balls_a_point, double* thinning,
                   double* negentropy) noexcept nogil:
    """How much sparser one side's rim is than its middle, and how much better its neighbours
    describe it than a Gaussian does."""
    cdef double[MOST_AXES * MOST_AXES] covariance, whitener
    cdef double[MOST_AXES] offset
    cdef double[2] counts, heights
    cdef Py_ssize_t i, a
    cdef double square, part, product = 1, log_radius = 0
    for i in range(count):
        if points[i].beyond == beyond:
            product *= points[i].radius
            if not 1e-200 < product < 1e200:
                log_radius, product = log_radius + log(product), 1
    log_radius = (log_radius + log(product)) / side.count
    for a in range(d * d):
        covariance[a] = side.scatter[a] / side.count
    for a in range(d):  # A flat side is as thick as the neighbourhoods that measure it.
        covariance[a * d + a] += exp(2 * log_radius) / 20
    negentropy[0] = (0.5 * d * log(2 * M_PI * M_E) - kernels.whiten(covariance, NULL, d, whitener)
                     - d * log_radius
                     - log(BALL_VOLUMES[d] * side.count * balls_a_point))
    counts[0] = counts[1] = heights[0] = heights[1] = 1e-300
    for i in range(count):
        if points[i].beyond != beyond:
            continue
        square = 0
        for a in range(d):
            offset[a] = points[i].x[a] - side.mean[a]
            part = dot(whitener + a * d, offset, a + 1)
            square += part * part
        if not 0.7 * d < square < 1.1 * d:
            counts[square > d] += 1
            heights[square > d] += 1 / points[i].radius
    thinning[0] = log(heights[0] / counts[0] * counts[1] / heights[1]) if counts[0] >= 1 else 0
