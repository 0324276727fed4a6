"""Two ways to draw clauses in proportion to their weights."""

from typing import Any

import cython
import numpy as np
from cython.cimports.dnfcount.model.nodes import TRUE
from cython.cimports.dnfcount.model.types import (
    DoublePointer,
    Doubles,
    DoublesIn,
    IntPointer,
    IntPointerIn,
    Ints,
    IntsIn,
    Row,
    f64,
    i32,
    i64,
    u64,
)
from cython.cimports.dnfcount.sampling.lanes import Block, Urn

from dnfcount.model import costs
from dnfcount.preparing.zdd import path_counts

DRAWN_CLAUSE = cython.declare(i64, costs.DRAWN_CLAUSE)
URN_MOVE = cython.declare(i64, costs.URN_MOVE)


def running_weights(weights: Any) -> Any:
    """Entry i is the weight of the last i + 1 clauses. From the light end, no weight is lost."""
    return np.cumsum(weights[::-1])


@cython.final
@cython.cclass
class ListUrn(Urn):  # type: ignore[misc]
    """Quick to draw from, given each clause's weight. `cumulative` is from `running_weights`."""

    cumulative: DoublesIn

    def __init__(self, cumulative: Any) -> None:
        self.cumulative = cumulative

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(self, block: Block) -> cython.void:
        """The 512 binary searches go in step, to overlap their cache misses."""
        coins = cython.declare(u64[512])
        targets = cython.declare(f64[512])
        places = cython.declare(i32[512])
        clauses: i32 = self.cumulative.shape[0]
        unit: f64 = self.cumulative[clauses - 1] / 9223372036854775808.0
        lane: i64
        block.draw_words(coins, 64)
        for lane in range(512):
            targets[lane] = cython.cast(i64, coins[lane] >> 1) * unit
            places[lane] = 0
        span: i32 = clauses
        while span > 1:
            half: i32 = span >> 1
            for lane in range(512):
                passed: i32 = self.cumulative[places[lane] + half - 1] <= targets[lane]
                places[lane] += half & -passed
            span -= half
        for lane in range(512):
            block.drawn[lane] = clauses - 1 - places[lane]
        block.work += 512 * DRAWN_CLAUSE


@cython.final
@cython.cclass
class ZddUrn(Urn):  # type: ignore[misc]
    """Quick to give other weights, since that is one pass over the clauses' ZDD.

    A draw walks down from the root, and picks each literal from a *chain* of skips, which may be
    as long as there are variables. Jump pointers (Myers, 1983) search one in logarithmic time.
    The arguments are as for `ZddScanner`.
    """

    nodes: IntsIn
    paths: IntsIn
    path_counts: Ints  # by node, as are the next two
    jumps: Ints
    sums: Doubles  # the weight of the paths from there

    def __init__(self, nodes: Any, paths: Any) -> None:
        size: i64 = len(nodes) // 3
        self.nodes, self.paths = nodes, paths
        self.path_counts, self.sums = path_counts(nodes), np.arange(size, dtype=float)
        self.jumps = np.zeros(size, np.int32)
        lengths: Ints = np.zeros(size, np.int32)  # of the chain from each node
        node: i64
        for node in range(2, size):
            skip: i32 = self.nodes[3 * node + 2]
            far: i32 = self.jumps[skip]
            even: cython.bint = lengths[skip] + lengths[self.jumps[far]] == 2 * lengths[far]
            self.jumps[node], lengths[node] = self.jumps[far] if even else skip, lengths[skip] + 1

    def weigh(self, chances: DoublesIn) -> float:
        """Take each code's probability, and return the weight of all the clauses."""
        nodes: IntPointerIn = cython.address(self.nodes[0])
        sums: DoublePointer = cython.address(self.sums[0])
        node: i64
        with cython.nogil:
            for node in range(2, self.sums.shape[0]):
                taken: f64 = chances[nodes[3 * node]] * sums[nodes[3 * node + 1]]
                sums[node] = taken + sums[nodes[3 * node + 2]]
        return float(sums[self.sums.shape[0] - 1])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(self, block: Block) -> cython.void:
        """Every literal takes a random number of its own, so that no digits run out."""
        coins = cython.declare(u64[512])
        starts = cython.declare(i32[512])  # the first node of each lane's chain
        walking = cython.declare(i32[512])  # the lanes that have not reached a clause's end
        chosen = cython.declare(i32[512])
        count: i64 = 512
        at: i64
        for at in range(512):
            walking[at], starts[at], block.drawn[at] = at, self.sums.shape[0] - 1, 0
        while count:
            block.draw_words(coins, (count + 7) >> 3)
            block.work += URN_MOVE * self.choose(starts, coins, count, chosen)
            left: i64 = 0
            for at in range(count):
                lane: i32 = walking[at]
                block.drawn[lane] += self.path_counts[starts[at]] - self.path_counts[chosen[at]]
                starts[left], walking[left] = self.nodes[3 * chosen[at] + 1], lane
                left += starts[left] != TRUE
            count = left
        for at in range(512):
            block.drawn[at] = self.paths[block.drawn[at]]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, starts: IntPointer, coins: Row, count: i64, chosen: IntPointer) -> i64:
        """For each chain, the last node whose sum is above a random share of the first's.

        The searches go in step, with no branch to mispredict. Returns the moves made in all.
        """
        targets = cython.declare(f64[512])
        searching = cython.declare(i32[512])
        nodes: IntPointerIn = cython.address(self.nodes[0])
        jumps: IntPointerIn = cython.address(self.jumps[0])
        sums: DoublePointer = cython.address(self.sums[0])
        moves: i64 = 0
        at: i64
        for at in range(count):
            share: f64 = cython.cast(i64, coins[at] >> 11) / 9007199254740992.0
            targets[at], chosen[at], searching[at] = share * sums[starts[at]], starts[at], at
        while count:
            left: i64 = 0
            for at in range(count):
                chain: i32 = searching[at]
                node: i32 = chosen[chain]
                skip: i32 = nodes[3 * node + 2]
                goes_on: i32 = sums[skip] > targets[chain]
                goes_far: i32 = sums[jumps[node]] > targets[chain]
                chosen[chain] += ((skip - node) & -goes_on) + ((jumps[node] - skip) & -goes_far)
                searching[left] = chain
                left += goes_on
            moves, count = moves + count, left
        return moves
