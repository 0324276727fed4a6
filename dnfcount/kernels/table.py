"""Marks every solution of a formula with few variables in a table of bits."""

import cython
from cython.cimports.dnfcount.kernels.types import Words, WordsIn, i64, u64


def mark_solutions(
    table: Words, first_word: u64, fixed: WordsIn, values: WordsIn, bits: WordsIn
) -> None:
    """`table` is the stretch of words from `first_word`; its length is a power of two.

    Clause i sets `bits[i]` in each word whose index has `values[i]` in the places `fixed[i]`.
    """
    inside: u64 = table.shape[0] - 1
    clause: i64
    with cython.nogil:
        for clause in range(fixed.shape[0]):
            if (first_word ^ values[clause]) & fixed[clause] & ~inside:
                continue
            free: u64 = inside & ~fixed[clause]
            base: u64 = inside & values[clause]
            subset: u64 = 0
            while True:
                table[base | subset] |= bits[clause]
                subset = (subset - free) & free
                if not subset:
                    break
