# Values that threads share. "Relaxed" ones order nothing else, and cost no more than plain ones.

cdef extern from * nogil:
    enum:
        RELAXED "__ATOMIC_RELAXED"
        ORDERED "__ATOMIC_SEQ_CST"
    Py_ssize_t load "__atomic_load_n"(const Py_ssize_t* value, int order)
    void store "__atomic_store_n"(Py_ssize_t* value, Py_ssize_t new, int order)
    Py_ssize_t fetch_add "__atomic_fetch_add"(Py_ssize_t* value, Py_ssize_t step, int order)
    bint compare_exchange "__atomic_compare_exchange_n"(
        Py_ssize_t* value, Py_ssize_t* expected, Py_ssize_t new, bint weak, int order, int failure)
    void load_into "__atomic_load"(const double* value, double* out, int order)

ctypedef Py_ssize_t Flag


cdef inline void raise_flag(Flag* flag) noexcept nogil:
    store(flag, True, RELAXED)


cdef inline bint is_raised(const Flag* flag) noexcept nogil:
    return load(flag, RELAXED) != 0


cdef inline double load_double(const double* value) noexcept nogil:
    cdef double found = 0
    load_into(value, &found, RELAXED)
    return found
