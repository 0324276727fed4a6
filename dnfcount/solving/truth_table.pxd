cimport cython
from dnfcount.model.types cimport IntPointerIn, Ints, IntsIn, Words, i32, i64

@cython.final
cdef class TruthTable:
    cdef i64 work
    cdef IntsIn bits
    cdef Ints ranks  # by variable: 1 for the first met, and so on; all zero between calls
    cdef Ints met
    cdef i32 variables
    cdef Words words

    cdef object count(self, IntPointerIn cells, i64 size)
    cdef bint rank_variables(self, IntPointerIn cells, i64 size) noexcept
    cdef i64 mark(self, IntPointerIn cells, i64 size, bint write) noexcept
