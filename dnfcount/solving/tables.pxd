cimport cython
from dnfcount.model.nodes cimport NodeTable
from dnfcount.model.types cimport Limbs, LimbsIn, Longs, Words, i32, i64, u64
from dnfcount.solving.buckets cimport Bucket, Buckets

@cython.final
cdef class Tables:
    cdef Buckets plan
    cdef NodeTable nodes
    cdef object weights_of
    cdef list weights
    cdef list totals
    cdef LimbsIn weight
    cdef i64 weight_limbs
    cdef Bucket* bucket
    cdef readonly i64 done

    cdef object run(self)
    cdef i32 open(self) except -1
    cdef void close(self) noexcept
    cdef i32 compute(self, i64 first, i64 last) except -1 nogil
    cdef i32 multiply_children(self, u64 base, i64 cells, Limbs product, Limbs spare) except -1 nogil
    cdef void clear_satisfied(self, u64 base, i64 cells, Limbs product) noexcept nogil
    cdef bint all_satisfied(self, u64 base, i64 cells) noexcept nogil
    cdef i32 multiply_words(self, Limbs product, LimbsIn table, const i32* places, i64 cells) except -1 nogil
    cdef void multiply_limbs(
        self, Limbs product, i64 used, Bucket* child, LimbsIn table, const i32* places, i64 cells, Limbs spare
    ) noexcept nogil
    cdef i32 sum_words(self, Limbs target, LimbsIn high, LimbsIn low, i64 cells) except -1 nogil
    cdef void sum_limbs(self, Limbs target, LimbsIn high, LimbsIn low, i64 cells, Limbs spare) noexcept nogil
