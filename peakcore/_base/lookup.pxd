from libc.stdint cimport uint64_t


cdef inline uint64_t mixed(uint64_t bits, double cell) noexcept nogil:
    """A row's hash so far, with one more cell."""
    cell += 0.0  # -0.0 becomes 0.0.
    bits = ((bits ^ (<uint64_t*>&cell)[0]) + 1) * 0x9e3779b97f4a7c15ULL
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93ULL
    return bits ^ bits >> 32
