# Names for the C types that the kernels share. An array type ending in `In` is read-only.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

ctypedef uint8_t u8
ctypedef int32_t i32
ctypedef uint32_t u32
ctypedef int64_t i64
ctypedef uint64_t u64
ctypedef double f64

ctypedef const uint8_t* Text
ctypedef int32_t* IntPointer
ctypedef const int32_t* IntPointerIn
ctypedef uint64_t* Row
ctypedef double* DoublePointer
ctypedef long double* LongDoublePointer
ctypedef fused RealPointer:
    DoublePointer
    LongDoublePointer

ctypedef uint8_t[::1] Bytes
ctypedef int32_t[::1] Ints
ctypedef uint32_t[::1] Stamps
ctypedef int64_t[::1] Longs
ctypedef uint64_t[::1] Words
ctypedef double[::1] Doubles
ctypedef uint8_t[:, ::1] ByteTable
ctypedef double[:, ::1] DoubleTable

ctypedef const uint8_t[::1] BytesIn
ctypedef const int32_t[::1] IntsIn
ctypedef const int64_t[::1] LongsIn
ctypedef const uint64_t[::1] WordsIn
ctypedef const double[::1] DoublesIn
ctypedef const uint8_t[:, ::1] ByteTableIn
ctypedef const double[:, :] DoubleTableIn
ctypedef long double[::1] LongDoubles

ctypedef uint64_t* Limbs
ctypedef const uint64_t* LimbsIn

# GCC and Clang provide these.
cdef extern from * nogil:
    ctypedef unsigned long long u128 "unsigned __int128"
    int bit_count "__builtin_popcountll" (unsigned long long word)
    int lowest_bit "__builtin_ctzll" (unsigned long long word)


# The start of the first cache line in an array that has eight words to spare.
cdef inline Row aligned(Row words) noexcept nogil:
    return words + ((-<size_t>words & 63) >> 3)


# A hash of a code, such that sums of them tell sets of codes apart.
cdef inline uint64_t spread(uint64_t code) noexcept nogil:
    code = (code + 1) * 0x9E3779B97F4A7C15ULL
    return (code ^ code >> 32) * 0xBF58476D1CE4E5B9ULL
