# The C interfaces of `lanes`, and operations on rows. A row has a bit for each of 512 lanes.
# Every loop over a row's eight words is meant for the compiler's vectoriser.
from dnfcount.model.types cimport BytesIn, Ints, IntsIn, Longs, Row, Words, bit_count, i32, i64, u64

cdef class Block:
    cdef Row rows
    cdef Words storage
    cdef i64 variables, filled, work
    cdef IntsIn literals, offsets
    cdef bint conditioned
    cdef i32[512] drawn

    cdef void begin(self, u64 seed, u64 number) noexcept nogil
    cdef void draw_words(self, Row words, i64 rows) noexcept nogil
    cdef void reveal(self, i64 variables, Row lanes) noexcept nogil
    cdef void absorb(self, Row occupants, Block other, Row lanes) noexcept nogil

cdef class Scanner:
    cdef BytesIn halt

    cdef void keep_satisfied(self, Block block, Row lanes) noexcept nogil
    cdef void keep_among_first(self, Block block, Row lanes, i32* counts) noexcept nogil
    cdef void mark_pivots(self, Block block, Row lanes, Row pivots) noexcept nogil
    cdef void mark_spoilers(self, Block block, Row lanes, Row spoilers) noexcept nogil
    cdef i32 witness(self, Block block, i64 lane) noexcept nogil

cdef class Urn:
    cdef void draw(self, Block block) noexcept nogil


cdef class Estimator:
    cdef Block block, queue
    cdef Scanner formula, head
    cdef Longs tally
    cdef Ints hits
    cdef i64 most_hits, wanted_hits, hit_count

    cdef void draw(self, Block block) noexcept nogil
    cdef void score(self, Block block, Row lanes) noexcept nogil
    cdef void settle(self, Block block, Row lanes) noexcept nogil
    cdef void drop_head(self, Row lanes) noexcept nogil
    cdef i64 pack(self, Row lanes, unsigned char[:, ::1] packed, i64 found) noexcept nogil


cdef inline bint occupied(const u64* row) noexcept nogil:
    cdef u64 union = 0
    cdef i32 word
    for word in range(8):
        union |= row[word]
    return union != 0


cdef inline u64 lane_of(const u64* row, i64 lane) noexcept nogil:
    return row[lane >> 6] >> (lane & 63) & 1


cdef inline i64 count_lanes(const u64* row) noexcept nogil:
    cdef i64 count = 0
    cdef i32 word
    for word in range(8):
        count += bit_count(row[word])
    return count


cdef inline void copy_row(Row target, const u64* source) noexcept nogil:
    cdef i32 word
    for word in range(8):
        target[word] = source[word]


# Sets the first so many lanes, and clears the rest.
cdef inline void first_lanes(Row row, i64 count) noexcept nogil:
    cdef i64 word, width
    for word in range(8):
        width = max(0, count - 64 * word)
        row[word] = (<u64>1 << width) - 1 if width < 64 else ~<u64>0


# Makes the literal `code` true in one lane.
cdef inline void set_literal(Row rows, i64 code, i64 lane) noexcept nogil:
    cdef Row word = rows + 8 * (code >> 1) + (lane >> 6)
    cdef u64 bit = <u64>1 << (lane & 63)
    word[0] = (word[0] | bit) ^ (bit & -<u64>(code & 1))
