cimport cython
from dnfcount.model.types cimport Bytes, Doubles, IntPointerIn, Ints, Words, f64, i32, i64, u64

ctypedef struct Word:
    u64 bits  # which of 64 variables are neighbours, or were before they were eliminated
    i32 row  # whose neighbours, plus 1; 0 in an empty slot
    i32 column  # which 64
    i32 next_slot  # of the same row, or -1

@cython.final
cdef class MinFill:
    cdef readonly i64 work
    cdef i64 word_work
    cdef f64 most_work
    cdef object check
    cdef i64 count  # of the formula's variables, which are numbered afresh
    cdef Ints numbers  # by variable outside: its number here plus 1, or 0 between calls
    cdef Ints origins
    cdef Ints sequence  # the order, of variables outside
    cdef Doubles loads  # the cells of the tables that each variable is in
    cdef Word* words
    cdef i64 capacity, filled, spread
    cdef i64 mask, stride
    cdef Ints first_slots, degrees
    cdef Bytes touched
    cdef Words left, keys, heap
    cdef i64 heap_size, widest
    cdef u64 random
    cdef bint sweep
    # The set of variables in hand, as a list and as words.
    cdef i32[64] members, columns
    cdef u64[64] masks
    cdef i64 member_count, column_count

    cdef f64 find(self, IntPointerIn formula, i64 size, i64 widest, f64 most_cells) except -1
    cdef i32 busiest(self) noexcept
    cdef bint build(self, IntPointerIn formula, i64 size) except -1
    cdef f64 eliminate(self, f64 most_cells) except -1
    cdef inline Word* word(self, i32 row, i32 column) noexcept
    cdef bint connect(self) noexcept
    cdef void take_neighbours(self, i32 variable) noexcept
    cdef i32 rate(self, i32 variable) except -1
    cdef i32 pop(self) noexcept
