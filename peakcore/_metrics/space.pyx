"""The one source of distances: rows against rows, in any metric, computed or stored."""

from libc.math cimport ldexp
from libc.stdint cimport int64_t

from peakcore._base.rows cimport address, round_up, rows_of
from peakcore._simd.dispatch cimport (
    CONDENSED, F32_LINE, F64_LINE, GOWER, GRAIN, HALF, NOTHING, POWER, SQUARE_MATRIX,
    SQUARE_ROOT, SQUARES, Combine, kernels,
)
from peakcore._metrics.panels cimport packed_at, unpack_row

from peakcore._base.rows import gather

cdef int[STRIP] COUNTING = range(STRIP)


cdef class Space:
    """Encoded float64 `points`, and how to measure between them. With a `matrix` of distances
    among `matrix_rows` rows, the points are numbers of those rows."""

    def __init__(self, points, traits, scale=None, matrix=None, Py_ssize_t matrix_rows=0):
        self.points, self.traits, self.scale, self.matrix = points, traits, scale, matrix
        self.X = rows_of(points)
        self.n, self.triangular = self.X.n, traits.triangle
        self.measure = Measure(traits.combine, traits.finish, self.X.d, traits.p,
                               <const double*>address(scale), self.X)
        if matrix is not None:
            self.measure.matrix = rows_of(matrix)
            self.measure.matrix.n = matrix_rows

    def on(self, points):
        """The same metric, on other encoded points."""
        cdef Space other = Space(points, self.traits, self.scale, self.matrix,
                                 self.measure.matrix.n)
        other.measure.finish, other.triangular = self.measure.finish, self.triangular
        return other

    def take(self, rows, team):
        return self.on(gather(self.points, rows, team))

    def unfinished(self):
        """The same rows, measured by totals that rank as the distances do, at less cost."""
        cdef Space other = self.on(self.points)
        other.measure.finish, other.triangular = NOTHING, False
        return other

    def finished(self, totals):
        """Turn such totals into distances, in place."""
        cdef double[::1] flat = totals.reshape(-1)
        cdef double[F64_LINE] rest = [0, 0, 0, 0, 0, 0, 0, 0]
        cdef Py_ssize_t i, whole = flat.shape[0] - flat.shape[0] % F64_LINE
        with nogil:
            for i in range(whole, flat.shape[0]):
                rest[i - whole] = flat[i]
            kernels.finish(&self.measure, rest, F64_LINE)
            for i in range(whole, flat.shape[0]):
                flat[i] = rest[i - whole]
            if whole:
                kernels.finish(&self.measure, &flat[0], whole)
        return totals

    def largest_total(self, double distance):
        """The largest total that gives at most this distance."""
        # Non-negative floats rank as their bits do, so this bisects integers.
        cdef int64_t middle, low = 0, high = 0x7fefffffffffffffLL
        cdef double[F64_LINE] trial = [0, 0, 0, 0, 0, 0, 0, 0]
        while low < high:
            middle = high - (high - low) // 2
            trial[0] = (<double*>&middle)[0]
            kernels.finish(&self.measure, trial, F64_LINE)
            if trial[0] <= distance:
                low = middle
            else:
                high = middle - 1
        return (<double*>&low)[0]

    @property
    def exact_cost(self):
        return self.pair_cost(EXACT)

    @property
    def rough_cost(self):
        return self.pair_cost(ROUGH)

    cdef bint has_dots(self) noexcept nogil:
        return self.measure.combine == SQUARES and self.X.d >= 5

    cdef double pair_cost(self, Precision precision) noexcept nogil:
        """Rough nanoseconds for one distance."""
        cdef Combine combine = self.measure.combine
        if precision != EXACT and self.has_dots():
            return (self.X.d + 20) * (0.01 if precision == ROUGH else 0.02)
        return (0.3 + (combine == CONDENSED) + (combine != SQUARE_MATRIX) * self.X.d * (
            1 if combine == POWER else 0.1 if combine == GOWER else 0.04))

    cdef Py_ssize_t probe_bytes(self, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t width = round_up(count, GRAIN), d = self.X.d
        return round_up(8 * (width * (STRIP + 2 * d + 1) + (STRIP + 2) * d), 64)

    cdef Probe probe(self, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
                     Precision precision, char* scratch) noexcept nogil:
        cdef Probe probe
        cdef Py_ssize_t i, j, d = self.X.d
        cdef double longest = 0
        probe.precision = precision if self.has_dots() and count > 24 else EXACT
        probe.count = count
        probe.width = round_up(count, F64_LINE if probe.precision == EXACT else GRAIN)
        probe.out = <double*>scratch
        probe.panels = probe.out + STRIP * probe.width
        probe.centred = probe.panels + probe.width * d
        probe.offsets = <double*>probe.centred + probe.width * d
        probe.rows = <double*>probe.offsets + probe.width
        probe.origin = probe.rows + STRIP * d
        probe.factors = probe.origin + d
        kernels.pack(&self.X, rows, start, count, probe.width, probe.panels)
        if probe.precision == EXACT:
            return probe

        # Centring on one of the probe's rows keeps dot products precise around it.
        unpack_row(probe.panels, count // 2, d, probe.origin)
        for j in range(d):
            probe.factors[j] = 1
        for i from 0 <= i < probe.width by F64_LINE:
            longest = max(longest, center_line(&probe, i, d))
        if precision == ROUGH and not (longest == 0 or 1e-24 < longest < 1e26):
            probe.precision = EXACT  # Float32 would overflow or underflow.
        return probe

    cdef void strip(self, const Probe* probe, const int* rows, Py_ssize_t start,
                    int count) noexcept nogil:
        cdef double[STRIP] norms
        cdef float* short_norms = <float*>&norms[0]
        cdef Py_ssize_t i, d = self.X.d
        cdef unsigned redo = 0
        if probe.precision == EXACT:
            if rows != NULL:
                kernels.widen(&self.X, start, rows, count, count, probe.rows)
            kernels.distances(&self.measure, self.row(start) if rows == NULL else probe.rows, count,
                              probe.panels, probe.width, probe.out, probe.width)
            return
        if rows == NULL:
            rows = COUNTING
        if probe.precision == CLOSE:
            kernels.center(&self.X, start, rows, count, probe.origin, probe.factors, probe.rows,
                           norms)
        else:
            kernels.narrow(&self.X, start, rows, count, probe.origin, probe.factors,
                           <float*>probe.rows, short_norms)
            for i in range(count):
                redo |= <unsigned>(not short_norms[i] < 1e36) << i
                short_norms[i] *= shrink(d)
        redo |= kernels.dot_distances(
            probe.rows, norms, count, d, probe.centred, probe.offsets, probe.width,
            probe.precision == ROUGH, self.measure.finish == SQUARE_ROOT, probe.out)
        if self.measure.finish == HALF:
            kernels.finish(&self.measure, probe.out, count * probe.width)
        for i in range(count if redo else 0):
            if redo >> i & 1:
                self.make_exact(probe, start + rows[i], i)

    cdef void make_exact(self, const Probe* probe, Py_ssize_t row, int i) noexcept nogil:
        kernels.distances(&self.measure, self.row(row), 1, probe.panels, probe.width,
                          probe.out + i * probe.width, 0)


cdef double center_line(const Probe* probe, Py_ssize_t first, Py_ssize_t d) noexcept nogil:
    """Fill in `centred` and `offsets` for one line of rows, and return the largest norm."""
    cdef double[F64_LINE] z
    cdef double[F64_LINE] norms = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef const double* line = probe.panels + first * d
    cdef float* narrow = <float*>probe.centred + packed_at(first, d, F32_LINE)
    cdef double* wide = <double*>probe.centred + first * d
    cdef double longest = 0
    cdef Py_ssize_t i, j
    for j in range(d):
        for i in range(F64_LINE):
            z[i] = line[j * F64_LINE + i] - probe.origin[j]
            norms[i] += z[i] * z[i]
        if probe.precision == ROUGH:
            for i in range(F64_LINE):
                narrow[j * F32_LINE + i] = -2 * z[i]
        else:
            for i in range(F64_LINE):
                wide[j * F64_LINE + i] = -2 * z[i]
    for i in range(F64_LINE):
        longest = max(longest, norms[i])
        if probe.precision == ROUGH:
            (<float*>probe.offsets)[first + i] = norms[i] * shrink(d) - 1e-36
        else:
            (<double*>probe.offsets)[first + i] = norms[i]
    return longest


cdef inline float shrink(Py_ssize_t d) noexcept nogil:
    """Norms times this make a float32 distance a lower bound, its square root included."""
    return max(0.0, 1 - (d + 16) * ldexp(1, -24))
