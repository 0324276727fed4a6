"""The child process of `diagrams`: builds one decision diagram with OxiDD.

Arguments: levels, most nodes, most bytes. Standard input holds the int32 rows of a folded trie,
with levels for variables. Standard output gets int32 rows (level, high, low), children first,
and then the root. Any exit status but 0 means that the diagram did not fit.

This runs as a script and imports nothing else of the package, so that it starts quickly.
"""

import os
import sys
import threading
from array import array
from typing import Any

_EXPORT_BYTES = 300  # a node
_STACK_BYTES = 1024  # a level: the library recurses


def build(cells: "array[int]", levels: int, cap: int) -> Any:
    from oxidd.bdd import BDDManager

    manager = BDDManager(cap, cap, 1)
    manager.add_vars(levels)
    functions = [manager.false(), manager.true()]
    for code, take, skip in zip(cells[0::3], cells[1::3], cells[2::3], strict=True):
        literal = manager.not_var(code >> 1) if code & 1 else manager.var(code >> 1)
        functions.append(literal.ite(functions[take] | functions[skip], functions[skip]))
        # The library collects garbage from 95% full, in the background. Stopping short of that
        # keeps success a matter of node counts alone.
        if manager.approx_num_inner_nodes() > 0.9 * cap or manager.gc_count():
            raise MemoryError
    return functions[-1]


def export(root: Any, levels: int) -> "array[int]":
    """Level by level from the bottom, so that an evaluation holds few values at a time."""
    numbers = {root.manager.false(): 0, root.manager.true(): 1}
    layers: list[list[Any]] = [[] for _ in range(levels)]
    pending = [root]
    while pending:
        node = pending.pop()
        if node not in numbers:
            numbers[node] = -1
            layers[node.node_var()].append(node)
            pending += node.cofactors()
    cells = array("i")
    for level in reversed(range(levels)):
        for node in layers[level]:
            high, low = node.cofactors()
            cells.extend((level, numbers[high], numbers[low]))
            numbers[node] = len(cells) // 3 + 1
    cells.append(numbers[root])
    return cells


def main(levels: int, cap: int, memory: int) -> None:
    built = threading.Event()

    def work() -> None:
        try:
            root = build(array("i", sys.stdin.buffer.read()), levels, cap)
            built.set()
            if root.node_count() * _EXPORT_BYTES < memory // 2:
                sys.stdout.buffer.write(export(root, levels))
                sys.stdout.buffer.flush()
                os._exit(0)
        finally:
            os._exit(1)

    os.environ["OXIDD_STACK_SIZE"] = str(1 << 22)  # of a pool that one thread leaves idle
    threading.stack_size((1 << 22) + _STACK_BYTES * levels // 65536 * 65536)
    thread = threading.Thread(target=work)
    thread.start()
    # An operation that thrashes the library's cache can run for hours and make no node. Twenty
    # times the usual time ends it, and also ends this process if its parent has been killed.
    if built.wait(2 + cap * 1e-5):
        thread.join()
    os._exit(1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
