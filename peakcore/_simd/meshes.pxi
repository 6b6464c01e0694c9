# Lagrange interpolation between points and a mesh of up to four dimensions, of order 8 or 16.

# A mesh of fewer dimensions has leading axes of one node, of share 1.
cdef struct Stencil:
    double shares[4][16]
    double slopes[4][16]  # of the shares, for each node that the point moves
    Py_ssize_t strides[3]
    int counts[3]


cdef inline void start_stencil(const Mesh* mesh, Stencil* stencil) noexcept nogil:
    cdef int axis, unused = 4 - mesh.d
    for axis in range(3):
        stencil.counts[axis] = 1 if axis < unused else mesh.order
        stencil.strides[axis] = 0 if axis < unused else mesh.strides[axis - unused]
        stencil.shares[axis][0], stencil.slopes[axis][0] = 1, 0


cdef inline double* place_stencil(const Mesh* mesh, const double* point, Stencil* stencil,
                                  int order, bint with_slopes) noexcept nogil:
    """Fill in the shares of the nodes around a point, and return the first of those nodes."""
    cdef double* corner = mesh.values
    cdef double position
    cdef vf64 share, slope, nodes
    cdef Py_ssize_t first
    cdef int axis, v, other
    for axis in range(mesh.d):
        position = (point[axis] - mesh.origin[axis]) * mesh.per_unit[axis]
        first = <Py_ssize_t>position
        corner += first * mesh.strides[axis]
        # The point lies between the two middle nodes, where the error is least.
        position = position - first + (order // 2 - 1)
        for v from 0 <= v < order by F64_LANES:
            nodes, share, slope = load(&COUNTING[v]), load(mesh.denominators + v), filled(0)
            for other in range(order):
                slope = if_equal(nodes, filled(other), slope, slope * (position - other) + share)
                share = if_equal(nodes, filled(other), share, share * (position - other))
            store(&stencil.shares[4 - mesh.d + axis][v], share)
            if with_slopes:
                store(&stencil.slopes[4 - mesh.d + axis][v], slope)
    return corner


cdef inline void exchange(const Mesh* mesh, const double* points, double* values,
                          Py_ssize_t count, int order, bint inward) noexcept nogil:
    """Deposit `values` on the mesh if `inward`, else interpolate them from it."""
    cdef Stencil s
    cdef vf64 last[2 * PER_LINE]
    cdef vf64 plane[2 * PER_LINE]
    cdef vf64 total, share
    cdef double* corner
    cdef vf64* line
    cdef double outer
    cdef Py_ssize_t i
    cdef int a, b, c, v, n_lines = order if mesh.d > 1 else 1
    start_stencil(mesh, &s)
    for i in range(count):
        corner = place_stencil(mesh, points + i * mesh.d, &s, order, False)
        total = filled(0)
        for v in range(order // F64_LANES):
            last[v] = load(&s.shares[3][v * F64_LANES])
        for a in range(s.counts[0]):
            for b in range(s.counts[1]):
                outer = s.shares[0][a] * s.shares[1][b]
                for v in range(order // F64_LANES):
                    plane[v] = last[v] * (outer * values[i]) if inward else filled(0)
                for c in range(n_lines):
                    line = <vf64*>(corner + a * s.strides[0] + b * s.strides[1] + c * s.strides[2])
                    share = filled(s.shares[2][c])
                    for v in range(order // F64_LANES):
                        if inward:
                            line[v] = fma(share, plane[v], line[v])
                        else:
                            plane[v] = fma(share, line[v], plane[v])
                for v in range(order // F64_LANES):
                    total = fma(plane[v], last[v] * outer, total)
        if not inward:
            values[i] = lane_sum(total)


cdef void deposit(const Mesh* mesh, const double* points, const double* weights,
                  Py_ssize_t count) noexcept nogil:
    if mesh.order == 8:
        exchange(mesh, points, <double*>weights, count, 8, True)
    else:
        exchange(mesh, points, <double*>weights, count, 16, True)


cdef void interpolate(const Mesh* mesh, const double* points, double* out,
                      Py_ssize_t count) noexcept nogil:
    if mesh.order == 8:
        exchange(mesh, points, out, count, 8, False)
    else:
        exchange(mesh, points, out, count, 16, False)


cdef void gradients(const Mesh* mesh, const double* points, const double* factors, double* out,
                    Py_ssize_t count) noexcept nogil:
    cdef Stencil s
    cdef vf64[5] totals  # of the value, and of its slope along each axis
    cdef vf64 plane, tilt, last, line
    cdef const double* corner
    cdef const double* first
    cdef double outer
    cdef Py_ssize_t i
    cdef int a, b, c, v, d = mesh.d
    start_stencil(mesh, &s)
    for i in range(count):
        corner = place_stencil(mesh, points + i * d, &s, 8, True)
        for a in range(5):
            totals[a] = filled(0)
        for v from 0 <= v < 8 by F64_LANES:
            last = load(&s.shares[3][v])
            for a in range(s.counts[0]):
                for b in range(s.counts[1]):
                    first = corner + a * s.strides[0] + b * s.strides[1] + v
                    plane = tilt = filled(0)
                    for c in range(s.counts[2]):
                        line = load(first + c * s.strides[2])
                        plane = fma(filled(s.shares[2][c]), line, plane)
                        tilt = fma(filled(s.slopes[2][c]), line, tilt)
                    outer = s.shares[0][a] * s.shares[1][b]
                    totals[4] = fma(plane, load(&s.slopes[3][v]) * outer, totals[4])
                    totals[3] = fma(tilt, last * outer, totals[3])
                    plane = plane * last
                    totals[2] = fma(plane, filled(s.shares[0][a] * s.slopes[1][b]), totals[2])
                    totals[1] = fma(plane, filled(s.slopes[0][a] * s.shares[1][b]), totals[1])
                    totals[0] = fma(plane, filled(outer), totals[0])
        out[i * (1 + d)] = lane_sum(totals[0])
        for a in range(d):
            out[i * (1 + d) + 1 + a] = lane_sum(totals[5 - d + a]) * factors[a]
