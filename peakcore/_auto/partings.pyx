"""What keeps two shapes apart."""

from libc.math cimport INFINITY, log, pow, sqrt

from peakcore._auto.agglomeration cimport NONE, Agglomeration, Border, Cluster
from peakcore._auto.profiles cimport LEAST_SIDE, MOST_PROFILED, Cut, Point, Profiles

from peakcore._auto import tuning

cdef enum:
    RECUTS = 3

# Of the k² edges that could cross a line of rows, about this share does.
cdef double LINE_BREADTH = 0.2
cdef double BROAD = 1.5  # times a line


cdef class ShapeAgglomeration(Agglomeration):
    """Keeps two clusters apart at a gap, a neck or a cliff, or at a valley in their profile."""
    cdef Profiles profiles
    cdef const Py_ssize_t[::1] starts
    cdef double k, least_size, least_void, neck, thin_neck, breadth_power, sparseness_power
    cdef double sparse_border, least_sparseness, clearance, contrast

    def judge_by(self, Profiles profiles, starts, Py_ssize_t k, double rows_in_radius,
                 double dimension):
        """The rows of `profiles`, if any, are in order of atom, and `starts` says where each is."""
        cdef Py_ssize_t a
        cdef double across
        self.profiles, self.starts, self.k, self.least_size = profiles, starts, k, (k + 1) // 2
        self.scratch_bytes = 0 if profiles is None else len(profiles.buffer)
        # Along a line, a radius holds half of its rows on each side.
        self.least_void = tuning.GAP_ROWS * log(self.starts[self.starts.shape[0] - 1]) / (
            (rows_in_radius + 0.5) / 2)
        # Along a line, chance leaves such clearances in every tail.
        self.clearance = tuning.CLIFF_CLEARANCE if dimension > 1 else INFINITY
        self.contrast = tuning.CLIFF_CONTRAST
        self.neck, self.thin_neck = tuning.NECK, tuning.THIN_NECK
        self.breadth_power, self.sparseness_power = tuning.BREADTH_POWER, tuning.SPARSENESS_POWER
        self.sparse_border, self.size_power = tuning.SPARSE_BORDER, tuning.SIZE_POWER
        self.least_sparseness = min(tuning.CHANCE_SPARSENESS, tuning.SPARSENESS_GROWTH * log(
            self.starts[self.starts.shape[0] - 1] / 1000.0))
        for a in range(self.parents.shape[0]):  # An atom is taken for a ball.
            across = self.clusters[a].size / k
            self.clusters[a].section = (k * k / 4.0 * pow(across, 1 - 1 / dimension)
                                        * min(1.0, across / 2) * self.clusters[a].height)

    cdef bint keeps_apart(self, const Border* border, Point* room) noexcept nogil:
        cdef const Cluster* a = self.clusters + border.owner
        cdef const Cluster* b = self.clusters + border.other
        cdef Cut cut
        if min(a.size, b.size) < self.least_size:
            return False
        # A void grows with the square of its length, unless the shapes are mere lines.
        cdef double gap = border.gap * sqrt(a.height * b.height)
        if pow(gap, max(1.0, min(self.breadth(a, b), 2.0))) > self.least_void:
            return True
        if min(a.weight, b.weight) < self.least_weight:
            return False
        return (self.is_neck(border) or self.is_cliff(border)
                or self.has_valley(border, &cut, 1, room))

    cdef inline double breadth(self, const Cluster* a, const Cluster* b) noexcept nogil:
        """Of the narrower, where a line has 1."""
        cdef const Cluster* narrower = a if a.section < b.section else b
        return narrower.section / narrower.height / (LINE_BREADTH * self.k * self.k)

    cdef bint is_neck(self, const Border* border) noexcept nogil:
        cdef const Cluster* a = self.clusters + border.owner
        cdef const Cluster* b = self.clusters + border.other
        cdef double breadth = self.breadth(a, b)
        # Even within a cluster an edge takes the larger of two radii, and is a tenth sparser.
        cdef double height = 1.1 * border.flow / border.edges
        cdef double sparseness = min(1.0, height / min(a.height, b.height))
        if breadth > BROAD and -log(sparseness) > max(
                self.sparse_border * self.k / sqrt(border.edges), self.least_sparseness):
            return True
        return (border.flow / min(a.section, b.section) * pow(sparseness, self.sparseness_power)
                < min(self.neck, self.thin_neck * pow(breadth, self.breadth_power)))

    cdef bint is_cliff(self, const Border* border) noexcept nogil:
        """Whether a dense cluster ends short of a sparse one, whose long edges reach across."""
        cdef const Cluster* a = self.clusters + border.owner
        cdef const Cluster* b = self.clusters + border.other
        return (border.clearance > self.clearance and min(a.size, b.size) >= 2 * self.k
                and max(a.height / b.height, b.height / a.height) > self.contrast)

    cdef bint has_valley(self, const Border* border, Cut* cut, int rounds,
                         Point* points) noexcept nogil:
        """Each further round starts from the sides that the last one's cut gave."""
        cdef const Cluster* a = self.clusters + border.owner
        cdef const Cluster* b = self.clusters + border.other
        if self.profiles is None or min(a.size, b.size) < LEAST_SIDE:
            return False
        cdef Py_ssize_t stride = <Py_ssize_t>(a.size + b.size) // MOST_PROFILED + 1
        points = self.profiles.points if points == NULL else points
        cdef Py_ssize_t count = self.load(border.owner, False, stride, points)
        count += self.load(border.other, True, stride, points + count)
        for _ in range(rounds):
            cut[0] = self.profiles.valley(points, count)
            if not self.profiles.is_real(cut, points, count, a.size + b.size):
                return False
        return True

    cdef Py_ssize_t load(self, Py_ssize_t atom, bint beyond, Py_ssize_t stride,
                         Point* points) noexcept nogil:
        cdef Py_ssize_t row, count = 0, skipped = 0
        while atom != NONE:
            row = self.starts[atom] + skipped
            while row < self.starts[atom + 1]:
                self.profiles.load(points + count, row, beyond)
                count, row = count + 1, row + stride
            skipped, atom = row - self.starts[atom + 1], self.clusters[atom].next_atom
        return count

    def recut(self, Py_ssize_t[::1] roots):
        """Where a valley keeps two clusters apart, move the border to it: atoms are too coarse.
        `roots` has each row's cluster, in the order of the atoms."""
        cdef Py_ssize_t i, a
        cdef Border* border
        cdef Cut cut
        for a in range(self.parents.shape[0]):
            i = self.clusters[a].first_border if self.parents[a] == a else NONE
            while i != NONE:
                border = self.borders + i
                if (self.is_unchanged(border) and (border.time or a < border.other)
                        and self.has_valley(border, &cut, RECUTS, NULL)):
                    self.move(a, border.other, &cut, 1, roots)
                    self.move(border.other, a, &cut, -1, roots)
                i = border.next

    cdef void move(self, Py_ssize_t atom, Py_ssize_t target, const Cut* cut, int sign,
                   Py_ssize_t[::1] roots) noexcept:
        cdef Py_ssize_t row, j
        cdef double along
        while atom != NONE:
            for row in range(self.starts[atom], self.starts[atom + 1]):
                along = -cut.threshold
                for j in range(self.profiles.d):
                    along += cut.slope[j] * self.profiles.rows[row, j]
                if sign * along > 0:
                    roots[row] = target
            atom = self.clusters[atom].next_atom
