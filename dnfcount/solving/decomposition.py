"""Top-down search: common factors, Shannon expansion, components, and a cache.

It suits query lineages, which fall apart once a few hub variables are set. The steps are in
`solving.split`; this is the recursion, on a stack of its own so that depth is no limit.
"""

from dnfcount.solving.circuit import TRUE, Circuit
from dnfcount.solving.split import Ranks, Splitter
from dnfcount.solving.table import Table
from dnfcount.solving.technique import NODE_WORK, Attempt, Setting

_STEP_WORK = 2500
_BYTE_WORK = 15
_TURN_WORK = 500_000
_ENTRY_BYTES = 180  # a cache entry, beyond its formula
_NODE_BYTES = 100  # a node being evaluated, beyond its digits; most values are freed early

_Join = tuple[bytes, list[int], int, int]  # formula, guard, parts on each side (-1 for true)


def decompose(
    formula: bytes,
    splitter: Splitter,
    table: Table | None,
    setting: Setting,
    ranks: Ranks | None = None,
) -> Attempt:
    """With a `table`, small parts are enumerated, and the circuit has no slopes."""
    circuit = Circuit()
    cache: dict[bytes, int] = {}
    pending: list[bytes | _Join] = [formula]
    nodes: list[int] = []
    pending_bytes, cache_bytes = len(formula), 0
    node_bytes = _NODE_BYTES + 8 * setting.variable_bits
    work = 0

    def take(parts: int) -> int:
        if parts == 1:
            return nodes.pop()
        return TRUE if parts < 0 else circuit.any_of([nodes.pop() for _ in range(parts)])

    while pending:
        upcoming = _BYTE_WORK * len(pending[-1])  # a large step is asked for in advance
        if work + upcoming > _TURN_WORK:
            yield work + upcoming
            work = -upcoming
            fixed_bytes = pending_bytes + 12 * len(circuit)
            if fixed_bytes > 0.9 * setting.share or len(circuit) * node_bytes > setting.memory:
                return None
            if fixed_bytes + cache_bytes > setting.share:
                cache.clear()
                cache_bytes = 0
        item = pending.pop()
        if isinstance(item, tuple):
            item, guard, high_parts, low_parts = item
            low, node = take(low_parts), take(high_parts)
            for code in guard:
                node = circuit.decision(code, node, low)
            digits = len(item) * setting.variable_bits // 64
            work += (NODE_WORK + digits) * len(guard)
        elif item in cache:
            nodes.append(cache[item])
            pending_bytes -= len(item)
            continue
        elif table and (counted := table.count(item)):
            solutions, assignments, step_work = counted
            node = circuit.constant(solutions, assignments)
            work += step_work
        else:
            guard, highs, lows, step_work = splitter.branch(item, ranks)
            pending.append((item, guard, _count(highs), _count(lows)))
            for part in (lows or []) + (highs or []):
                pending.append(part)
                pending_bytes += len(part)
            work += step_work + _STEP_WORK
            continue
        nodes.append(node)
        cache[item] = node
        cache_bytes += len(item) + _ENTRY_BYTES
        pending_bytes -= len(item)
    circuit.root = nodes.pop()
    yield max(0, work)
    return circuit


def _count(parts: list[bytes] | None) -> int:
    return -1 if parts is None else len(parts)
