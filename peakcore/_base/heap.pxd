# A binary heap whose first entry has the least key. The caller provides the room.

cdef struct HeapEntry:
    double key
    Py_ssize_t item

cdef struct Heap:
    HeapEntry* entries
    Py_ssize_t size


cdef inline void heap_push(Heap* heap, double key, Py_ssize_t item) noexcept nogil:
    cdef HeapEntry* entries = heap.entries
    cdef Py_ssize_t hole = heap.size
    heap.size += 1
    while hole and entries[(hole - 1) >> 1].key > key:
        entries[hole] = entries[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    entries[hole] = HeapEntry(key, item)


cdef inline void heap_replace_first(Heap* heap, double key, Py_ssize_t item) noexcept nogil:
    cdef HeapEntry* entries = heap.entries
    cdef Py_ssize_t child, hole = 0, size = heap.size
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += child + 1 < size and entries[child + 1].key < entries[child].key
        if entries[child].key >= key:
            break
        entries[hole] = entries[child]
        hole = child
    entries[hole] = HeapEntry(key, item)


cdef inline HeapEntry heap_pop(Heap* heap) noexcept nogil:
    cdef HeapEntry first = heap.entries[0]
    heap.size -= 1
    heap_replace_first(heap, heap.entries[heap.size].key, heap.entries[heap.size].item)
    return first
