cimport cython
from dnfcount.model.types cimport Bytes, IntPointer, IntPointerIn, Ints, Longs, Words, i32, i64

cdef enum:
    CERTAIN = -1

@cython.final
cdef class Stack:
    cdef i32* cells
    cdef i64 size
    cdef i64 capacity

    cdef i32 reserve(self, i64 more) except -1
    cdef void push(self, i32 cell) noexcept
    cdef void push_all(self, IntPointerIn cells, i64 size) noexcept
    cdef i32 pop(self) noexcept

@cython.final
cdef class Splitter:
    cdef i64 work
    cdef bint may_be_product  # as `choose` found
    # By code, or by variable for `parents` and `labels`. All are zero between calls.
    cdef Ints counts, watchers, parents, labels
    cdef Longs scores
    cdef Bytes marks
    cdef Ints assumed
    # The formula being worked on, and an entry a clause.
    cdef Ints cells
    cdef i64 size, clauses
    cdef Ints starts, links
    cdef Bytes shortened
    cdef Words signatures, keys
    cdef Longs part_ends

    cdef i32 components(self, IntPointerIn formula, i64 size, Stack parts) noexcept
    cdef i32 choose(self, IntPointerIn formula, i64 size, Stack common) noexcept
    cdef i32 assume(self, IntPointerIn formula, i64 size, IntPointerIn literals, i64 count, Stack parts) noexcept
    cdef bint condition(self, IntPointerIn cells, i64 size, bint again) noexcept
    cdef inline IntPointer clause(self, i64 index) noexcept
    cdef void drop_subsumed(self) noexcept
    cdef i64 look_for_subset(self, i64 index) noexcept
    cdef bint contains(self, IntPointer clause, IntPointer other) noexcept
    cdef inline i32 root(self, i32 variable) noexcept
    cdef void join_clauses(self) noexcept
    cdef i32 split(self, Stack output) noexcept
