# Disjoint sets, as a forest of parents that threads may share.

from peakcore._base.atomics cimport RELAXED, compare_exchange, load, store


cdef inline Py_ssize_t find_root(Py_ssize_t* parents, Py_ssize_t node) noexcept nogil:
    cdef Py_ssize_t parent = load(parents + node, RELAXED)
    cdef Py_ssize_t grandparent = load(parents + parent, RELAXED)
    while parent != grandparent:
        store(parents + node, grandparent, RELAXED)
        node, parent, grandparent = parent, grandparent, load(parents + grandparent, RELAXED)
    return parent


cdef inline bint unite(Py_ssize_t* parents, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    """Return whether they were apart. A root only ever points to a lower one, so that no order of
    the threads makes a cycle."""
    while True:
        a, b = find_root(parents, a), find_root(parents, b)
        a, b = max(a, b), min(a, b)
        if a == b:
            return False
        if compare_exchange(parents + a, &a, b, False, RELAXED, RELAXED):
            return True
