cimport cython
from dnfcount.model.types cimport Bytes, IntPointerIn, Ints, Words, i32, i64, u64
from dnfcount.solving.splitting cimport Stack

@cython.final
cdef class Products:
    cdef i64 work
    cdef Ints counts, joint  # by code; all zero between calls
    cdef Bytes sides  # by variable: which factor it is in
    cdef Words hashes  # two for each clause: of its part in either factor
    cdef Stack first, second

    cdef bint factor(self, IntPointerIn formula, i64 size) except -1
    cdef i64 take_sides(self, IntPointerIn formula, i64 size) noexcept
    cdef i64 collect(self, IntPointerIn formula, i64 clauses, i32 side, Stack factor) except -1
    cdef bint place(self, IntPointerIn formula, i64 clauses, i32 side, Stack factor, i64 count, Ints pairs) except -1
