"""Bottom-up compilation to a binary decision diagram, which suits cut sets and path lists.

Orders take turns under a growing cap on nodes. The library runs in a child process, because one
of its operations can neither be interrupted nor be kept from aborting when memory runs out.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from pathlib import Path

import numpy as np

from dnfcount.model.arrays import Ints
from dnfcount.preparing.zdd import Folder
from dnfcount.solving.circuit import Circuit
from dnfcount.solving.component import Component
from dnfcount.solving.orders import Candidate, starting_orders
from dnfcount.solving.technique import NODE_WORK, Attempt, Setting

_BUILDER = Path(__file__).with_name("diagram_builder.py")
_FIRST_CAP = 1 << 18
_NODE_BYTES = 100  # in the library, with its share of the operation cache
_CHILD_BYTES = 15_000_000
_NODE_WORK = 400
_START_WORK = 80_000_000
_POLL_WORK = 8_000_000


def build_diagram(component: Component, numbers: Ints, setting: Setting) -> Attempt:
    """`numbers` holds each variable's number in the file."""
    size = len(component.literals)
    yield 20 * size
    folder = Folder(component.literals, component.offsets, len(numbers))
    candidates = []
    for order in starting_orders(component, folder, numbers):
        yield 20 * size
        candidates.append(Candidate(order, folder, setting.share // 8))
        yield 100 * candidates[-1].rows
    if setting.budgeted:
        candidates = [candidate for candidate in candidates if candidate.promising]
    largest_cap = (setting.share - _CHILD_BYTES) // _NODE_BYTES
    cap, entrants = _FIRST_CAP, 1
    while candidates and largest_cap > 0:
        candidates.sort(key=lambda candidate: candidate.size)
        for candidate in candidates[:entrants]:
            yield from candidate.improve()
        candidates.sort(key=lambda candidate: candidate.size)
        for candidate in candidates[: min(entrants, 2)]:
            yield 8 * size
            rows = folder.fold(candidate.order)
            cap = min(max(cap, 8 * len(rows)), largest_cap)
            if circuit := (yield from _build(rows, candidate.order, component, cap, setting)):
                # A diagram is as deep as it has variables, so its numbers are all long.
                digits = len(numbers) * setting.variable_bits // 16
                yield len(circuit) * (digits + NODE_WORK * setting.budgeted)
                return circuit
        if cap == largest_cap and entrants > 1:
            break
        cap, entrants = cap * (2 if entrants == 1 else 4), len(candidates)
    return None


def _build(
    rows: Ints, order: Ints, component: Component, cap: int, setting: Setting
) -> Generator[int, None, Circuit | None]:
    """The diagram of a folded trie, or None if it does not fit."""
    overlap = setting.control.jobs > 1 and not setting.budgeted
    if not overlap:
        yield _START_WORK + cap * _NODE_WORK
    levels = np.argsort(order)
    rows[:, 0] = 2 * levels[rows[:, 0] >> 1] | rows[:, 0] & 1
    command = [sys.executable, "-P", str(_BUILDER), str(len(order)), str(cap), str(setting.share)]
    with tempfile.TemporaryFile() as question, tempfile.TemporaryFile() as answer:
        question.write(rows.tobytes())
        question.seek(0)
        child = subprocess.Popen(command, stdin=question, stdout=answer, stderr=subprocess.DEVNULL)
        try:
            polled = time.monotonic_ns()
            while not _has_ended(child, 0.0002 if overlap else 0.005):
                setting.control.check()
                if overlap:  # the search has as long as the child does
                    earlier, polled = polled, time.monotonic_ns()
                    yield min(_POLL_WORK, polled - earlier)
        finally:
            child.kill()
            child.wait()
        if child.returncode:
            return None
        answer.seek(0)
        cells = np.frombuffer(answer.read(), np.int32)
    nodes = cells[:-1].reshape(-1, 3).copy()
    nodes[:, 0] = 2 * component.variables[order[nodes[:, 0]]]
    return Circuit.of_decisions(nodes, int(cells[-1]))


def _has_ended(child: "subprocess.Popen[bytes]", seconds: float) -> bool:
    try:
        child.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True
