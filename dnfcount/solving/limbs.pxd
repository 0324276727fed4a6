# Unsigned integers of any length, as 64-bit limbs with the lowest first.
from dnfcount.model.types cimport Limbs, LimbsIn, i64, u64, u128


cdef inline u64 high_product(u64 first, u64 second) noexcept nogil:
    return <u64>(<u128>first * second >> 64)


cdef inline bint is_zero(LimbsIn number, i64 length) noexcept nogil:
    cdef i64 at
    for at in range(length):
        if number[at]:
            return False
    return True


cdef inline void add(Limbs total, LimbsIn first, LimbsIn second, i64 length) noexcept nogil:
    cdef i64 at
    cdef u128 carry = 0
    for at in range(length):
        carry += <u128>first[at] + second[at]
        total[at] = <u64>carry
        carry >>= 64


# Adds the product to `total`, which has `room` limbs. The sum must fit.
cdef inline void add_product(
    Limbs total, i64 room, LimbsIn long_factor, i64 long_length, LimbsIn factor, i64 length
) noexcept nogil:
    cdef i64 row, at
    cdef u128 carry
    for row in range(min(length, room)):
        carry = 0
        for at in range(min(long_length, room - row)):
            carry += <u128>long_factor[at] * factor[row] + total[row + at]
            total[row + at] = <u64>carry
            carry >>= 64
        for at in range(row + long_length, room):
            if room > 4 and not carry:
                break
            carry += total[at]
            total[at] = <u64>carry
            carry >>= 64
