cimport cython
from dnfcount.model.types cimport IntPointerIn, Ints, Limbs, Longs, i32, i64, u64

cdef enum:
    MOST_WIDTH = 30  # variables in a bucket, besides its own

ctypedef struct Bucket:
    i32 variable
    i32 width  # its table has 2**width cells
    i64 scope  # where the table's variables start in `scopes`
    i32 first_clause  # each of these three starts or goes on with a list that ends at -1
    i32 first_child
    i32 next_sibling
    u64 pattern  # which bits of its parent's index make up its own
    i64 bits  # no cell of its table is above 2**bits
    i64 limbs
    Limbs table

ctypedef struct Cube:
    u64 mask  # the bits of its bucket's index that a clause tests
    u64 value  # what they must be for the clause to hold
    i64 start  # of its codes
    i32 next_clause

@cython.final
cdef class Buckets:
    cdef Bucket* buckets
    cdef Cube* cubes
    cdef i64 size
    cdef i32 first_root
    cdef readonly double cells
    cdef readonly double work
    cdef readonly double peak_bytes
    cdef object bucket_storage, cube_storage
    cdef Ints ranks
    cdef Ints places
    cdef Ints scopes
    cdef Ints bits
    cdef i64 fixed_limbs
    cdef double word_cell

    cdef bint plan(self, IntPointerIn formula, i64 size, IntPointerIn order, i64 count) except -1
    cdef bint fill(self, i32 rank, IntPointerIn formula) except -1
    cdef void admit(self, Bucket* bucket, i32 rank) noexcept
    cdef u64 bit_of(self, i32 rank) noexcept
    cdef double count_work(self, Bucket* bucket) noexcept
