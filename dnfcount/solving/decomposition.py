"""Top-down search: common factors, Shannon expansion on hubs, components, and a cache.

It suits query lineages, which fall apart once a few hub variables are set. The steps are in
`kernels.split`; this is the recursion, on a stack of its own so that depth is no limit.
"""

from dnfcount.kernels.split import Splitter
from dnfcount.solving.circuit import FALSE, TRUE, Circuit
from dnfcount.solving.technique import Attempt, Setting

_STEP_WORK = 2000
_TURN_WORK = 500_000
_ENTRY_BYTES = 180  # a cache entry, beyond its formula
_NODE_BYTES = 200  # a node with its value, beyond the digits

_Join = tuple[bytes, list[int], int, int]  # formula, guard, parts on each side (-1 for true)


def decompose(formula: bytes, splitter: Splitter, setting: Setting) -> Attempt:
    circuit = Circuit()
    cache: dict[bytes, int] = {}
    pending: list[bytes | _Join] = [formula]
    nodes: list[int] = []
    pending_bytes, cache_bytes = len(formula), 0
    node_work, node_bytes = setting.node_work, _NODE_BYTES + min(setting.number_bits // 4, 500)
    work = 10 * len(formula)

    def take(parts: int) -> int:
        if parts == 1:
            return nodes.pop()
        return TRUE if parts < 0 else circuit.any_of([nodes.pop() for _ in range(parts)])

    while pending:
        if work > _TURN_WORK:
            yield work
            work = 0
            fixed_bytes = pending_bytes + len(circuit) * node_bytes
            if fixed_bytes > 0.9 * setting.memory:
                return None
            if fixed_bytes + cache_bytes > setting.memory:
                cache.clear()
                cache_bytes = 0
        item = pending.pop()
        if isinstance(item, tuple):
            item, guard, high_parts, low_parts = item
            low, node = take(low_parts), take(high_parts)
            for code in guard:
                node = circuit.decision(code, node, low)
            cache[item] = node
            cache_bytes += len(item) + _ENTRY_BYTES
            work += node_work * len(guard)
        elif (node := cache.get(item, -1)) < FALSE:
            guard, highs, lows, step_work = splitter.branch(item)
            pending.append((item, guard, _count(highs), _count(lows)))
            for part in (lows or []) + (highs or []):
                pending.append(part)
                pending_bytes += len(part)
            work += step_work + _STEP_WORK
            continue
        nodes.append(node)
        pending_bytes -= len(item)
    circuit.root = nodes.pop()
    yield work
    return circuit


def _count(parts: list[bytes] | None) -> int:
    return -1 if parts is None else len(parts)
