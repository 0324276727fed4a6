cimport cython
from dnfcount.model.types cimport i32, i64, u64

cdef enum:
    FALSE = 0
    TRUE = 1
    # Codes that are no literal. A circuit's constant i has the code FIRST_CONSTANT - i.
    EITHER = -1
    BOTH = -2
    FIRST_CONSTANT = -3

@cython.final
cdef class NodeTable:
    cdef i32* rows
    cdef readonly i64 size
    cdef i64 capacity
    cdef i32* slots
    cdef u64 mask

    cdef i32 append(self, i32 code, i32 high, i32 low) except -1 nogil
    cdef i32 unique(self, i32 code, i32 high, i32 low) except -1 nogil
    cdef i32 decision(self, i32 code, i32 high, i32 low) except -1 nogil
    cdef i32 either(self, i32 first, i32 second) except -1 nogil
    cdef i32 both(self, i32 first, i32 second) except -1 nogil
    cdef i32 joined(self, i32 code, i32* nodes, i64 count) except -1 nogil
    cdef i32 rehash(self) except -1 nogil
