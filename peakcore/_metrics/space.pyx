"""The one source of distances: rows against rows, in any metric, computed or stored."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport lowest_bit, round_up, view_of
from peakcore._metrics.panels cimport unpack_row
from peakcore._metrics.screening cimport bounding_screen, close_screen, screen_panels, screen_rows
from peakcore._metrics.source cimport Source
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, NOTHING, SQUARE_ROOT, SQUARES, kernels

from peakcore._base.rows import gather
from peakcore._base.slices import in_slices

cdef enum:
    # In fewer columns, or against fewer rows, differences cost no more than dot products.
    LEAST_SCREENED_COLUMNS = 5
    LEAST_SCREENED_ROWS = 25

# A probe whose rows spread less or more than this, squared, would get nothing from float32.
cdef double LEAST_SPREAD = 1e-24, MOST_SPREAD = 1e26
cdef int[STRIP] COUNTING = range(STRIP)


cdef class Space:
    """Encoded `points`, and how to measure between them. `scale` has a factor for each column. With
    a `matrix` of distances among `matrix_rows` rows, or a `source`, the points only number rows."""

    def __init__(self, points, traits, scale=None, matrix=None, Py_ssize_t matrix_rows=0,
                 Source source=None):
        self.points, self.traits, self.scale, self.matrix = points, traits, scale, matrix
        self.X, self.factors, self.source = view_of(points), scale, source
        self.n, self.d = self.X.n, self.X.d
        self.triangle, self.column_cost = traits.triangle, traits.column_cost
        self.measure.combine, self.measure.finish = traits.combine, traits.finish
        self.measure.d, self.measure.p, self.measure.tagged = self.d, traits.p, traits.tagged
        if source is not None:
            source.attach(&self.measure)
        if scale is not None:
            self.measure.scale = &self.factors[0]
        self.screens = self.measure.combine == SQUARES and scale is None and costs.prefers(
            "screened_distances", self.d >= LEAST_SCREENED_COLUMNS)
        if matrix is not None:
            self.measure.matrix = view_of(matrix)
            self.measure.matrix.n = matrix_rows

    def on(self, points):
        """The same metric, on other encoded points."""
        cdef Space other = Space.__new__(Space)
        other.points, other.X, other.n, other.d = points, view_of(points), len(points), self.d
        other.traits, other.scale, other.matrix = self.traits, self.scale, self.matrix
        other.triangle, other.screens, other.factors = self.triangle, self.screens, self.factors
        other.measure, other.column_cost, other.source = self.measure, self.column_cost, self.source
        if other.X.d != self.d:  # On principal axes, say.
            other.d = other.measure.d = other.X.d
            other.screens &= other.d >= LEAST_SCREENED_COLUMNS
        return other

    def take(self, rows, team):
        return self.on(gather(self.points, rows, team))

    def reduced(self):
        """The same rows, by reduced distances: those rank as the distances do, at less cost."""
        cdef Space other = self.on(self.points)
        other.measure.finish, other.measure.per_radius, other.triangle = NOTHING, 0, False
        return other

    def in_radii(self, double radius):
        """The same rows, by their squared distances in this unit."""
        cdef Space other = self.on(self.points)
        other.measure.per_radius, other.triangle = 1 / radius, False
        return other

    def to_distances(self, reduced, team=None):
        """In place."""
        values = reduced.reshape(-1)
        if team is None:
            self._finish_all(values)
        else:
            in_slices(lambda part: self._finish_all(values[part]), len(values), team)
        return reduced

    def _finish_all(self, double[::1] flat):
        """As `finish`, for values that need not fill their last line."""
        cdef double[F64_LINE] rest = [0, 0, 0, 0, 0, 0, 0, 0]
        cdef Py_ssize_t n_rest = flat.shape[0] % F64_LINE, n_whole = flat.shape[0] - n_rest
        with nogil:
            if n_whole:
                self.finish(&flat[0], n_whole)
            if n_rest:
                memcpy(rest, &flat[n_whole], n_rest * sizeof(double))
                self.finish(rest, F64_LINE)
                memcpy(&flat[n_whole], rest, n_rest * sizeof(double))

    def to_reduced(self, double distance):
        """The largest reduced distance that gives at most this distance."""
        # Non-negative floats rank as their bits do, so this bisects the bits.
        cdef int64_t middle, within = 0, beyond = bits_of(INFINITY)
        while beyond - within > 1:
            middle = within + (beyond - within) // 2
            if self.to_distance(from_bits(middle)) <= distance:
                within = middle
            else:
                beyond = middle
        return from_bits(within)

    cdef double to_distance(self, double reduced) noexcept nogil:
        if self.measure.finish == SQUARE_ROOT and not self.measure.per_radius:
            return sqrt(reduced)
        cdef double[F64_LINE] line = [reduced, 0, 0, 0, 0, 0, 0, 0]
        self.finish(line, F64_LINE)
        return line[0]

    cdef double across(self, double* differences) noexcept nogil:
        cdef double[F64_LINE] out
        cdef double* origin = differences + self.d
        memset(origin, 0, F64_LINE * self.d * sizeof(double))
        self.distances(differences, 1, origin, F64_LINE, out, 0)
        return out[0]

    @property
    def exact_cost(self):
        return self.pair_cost(EXACT)

    @property
    def bound_cost(self):
        return self.pair_cost(BOUND)

    cdef double pair_cost(self, Precision precision) noexcept nogil:
        if precision != EXACT and self.screens:
            return costs.screened_pair(self.d, precision == BOUND)
        return costs.exact_pair(self.d, self.column_cost)

    cdef Py_ssize_t probe_bytes(self, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t width = round_up(count, GRAIN)
        return round_up(8 * (width * (STRIP + 2 * self.d + 1) + (STRIP + 2) * self.d), 64)

    cdef Probe probe(self, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
                     Precision precision, char* scratch) noexcept nogil:
        cdef Probe probe
        cdef Py_ssize_t j, d = self.d
        probe.precision = precision if self.screens and count >= LEAST_SCREENED_ROWS else EXACT
        if probe.precision == CLOSE and self.measure.tagged:
            probe.precision = EXACT
        probe.count = count
        probe.width = round_up(count, F64_LINE if probe.precision == EXACT else GRAIN)
        probe.out = <double*>scratch
        probe.panels = probe.out + STRIP * probe.width
        probe.screened = probe.panels + probe.width * d
        probe.norms = <double*>probe.screened + probe.width * d
        probe.rows = <double*>probe.norms + probe.width
        self.pack(rows, start, count, probe.width, probe.panels)
        if probe.precision == EXACT:
            return probe

        # Centring on one of the probe's rows keeps dot products precise around it.
        cdef double* origin = probe.rows + STRIP * d
        cdef double* ones = origin + d
        unpack_row(probe.panels, count // 2, d, origin)
        for j in range(d):
            ones[j] = 1
        if precision == BOUND:
            probe.screen = bounding_screen(origin, ones, d, True)
        else:
            probe.screen = close_screen(origin, ones, d)
        cdef double spread = screen_panels(&probe.screen, probe.panels, probe.width, probe.screened,
                                           probe.norms)
        if precision == BOUND and spread and not LEAST_SPREAD < spread < MOST_SPREAD:
            probe.precision = EXACT
        return probe

    cdef void strip(self, const Probe* probe, const int* rows, Py_ssize_t start,
                    int count) noexcept nogil:
        cdef double[STRIP] norms
        cdef int i
        if probe.precision == EXACT and rows == NULL:
            self.distances(self.row(start), count, probe.panels, probe.width, probe.out,
                           probe.width)
            return
        if probe.precision == EXACT:
            kernels.widen(&self.X, start, rows, count, count, probe.rows)
            self.distances(probe.rows, count, probe.panels, probe.width, probe.out, probe.width)
            return
        if rows == NULL:
            rows = COUNTING
        screen_rows(&probe.screen, &self.X, start, rows, count, probe.rows, norms)
        cdef bint is_root = self.measure.finish == SQUARE_ROOT and not self.measure.per_radius
        cdef unsigned cancelled = kernels.dot_distances(
            probe.rows, norms, count, self.d, probe.screened, probe.norms, probe.width,
            probe.screen.single, is_root, probe.out)
        if (self.measure.finish or self.measure.per_radius) and not is_root:
            self.finish(probe.out, count * probe.width)
        while cancelled:
            i = lowest_bit(cancelled)
            cancelled &= cancelled - 1
            self.make_exact(probe, start + rows[i], i)

    cdef void make_exact(self, const Probe* probe, Py_ssize_t row, int i) noexcept nogil:
        self.distances(self.row(row), 1, probe.panels, probe.width, probe.out + i * probe.width, 0)


cdef inline int64_t bits_of(double x) noexcept nogil:
    return (<int64_t*>&x)[0]


cdef inline double from_bits(int64_t bits) noexcept nogil:
    return (<double*>&bits)[0]
