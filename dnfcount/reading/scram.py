"""Reads a SCRAM report. Each sum of products is a formula, weighed by its importance part."""

from typing import NoReturn
from xml.parsers import expat

from dnfcount.errors import InputError
from dnfcount.model.building.named import Collector, NamedClauses
from dnfcount.model.building.probabilities import Events, make_table
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions
from dnfcount.reading.source import PIECE_BYTES

MAX_DEPTH = 100  # of elements

_KEY_PARTS = ("initiating-event", "name", "alignment", "phase")
_CHILDREN = {
    "sum-of-products": ("product",),
    "product": ("basic-event", "ccf-event", "not"),
    "not": ("basic-event", "ccf-event"),
    "importance": ("basic-event", "ccf-event"),
    "ccf-event": ("basic-event",),
    "basic-event": (),
}


def read(text: bytes, file: str, options: ReadOptions, control: Control) -> list[NamedClauses]:
    report = _Report(file)
    try:
        for start in range(0, len(text) + 1, PIECE_BYTES):
            control.check()
            report.parser.Parse(text[start : start + PIECE_BYTES], start + PIECE_BYTES > len(text))
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as problem:  # the last two: its encoding
        report.refuse(f"is not well-formed XML ({str(problem).partition(':')[0]}), correct it")
    if not report.sums:
        raise InputError(f"{file}: the report has no sum-of-products, run SCRAM on a fault tree")
    if options.probabilities is not None:
        return report.sums
    return [report.weighed(clauses, control) for clauses in report.sums]


class _Report:
    def __init__(self, file: str) -> None:
        self.sums: list[NamedClauses] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.StartDoctypeDeclHandler = lambda *_: self.refuse(
            "found a DOCTYPE, which may define entities and is in no SCRAM report: remove it"
        )
        self._file, self._collector = file, Collector(file)
        self._open: list[tuple[str, dict[str, str], int]] = []  # tag, attributes and line
        self._literals: list[int] = []  # of the open product
        self._members: list[str] = []  # of the open common-cause event
        self._events: list[tuple[str, str, int]] = []  # name, probability and line
        self._importance: dict[str | None, list[tuple[str, str, int]]] = {}

    def refuse(self, message: str) -> NoReturn:
        raise InputError(f"{self._file}:{self.parser.CurrentLineNumber}: {message}") from None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._open and tag != "report":
            self.refuse(f"found <{tag[:40]}> where <report> belongs, give a report of SCRAM's")
        if len(self._open) == MAX_DEPTH:
            self.refuse(f"elements are nested past the limit of {MAX_DEPTH}")
        if self._in_result() and tag not in _CHILDREN[self._open[-1][0]]:
            self.refuse(f"found <{tag[:40]}> in <{self._open[-1][0]}>, which SCRAM does not write")
        self._open.append((tag, attributes, self.parser.CurrentLineNumber))

    def _in_result(self) -> bool:
        """Whether report/results/sum-of-products or report/results/importance is open."""
        return len(self._open) > 2 and self._open[2][0] in ("sum-of-products", "importance")

    def _end(self, tag: str) -> None:
        wanted = self._in_result()
        _, attributes, line = self._open.pop()
        if not wanted:
            return
        if tag == "basic-event":
            if not attributes.get("name"):
                self.refuse("found a basic event with no name, give it one")
            self._add_event(attributes["name"], attributes, line)
        elif tag == "ccf-event":
            name, self._members = f"[{' '.join(self._members)}]", []  # as SCRAM calls it
            self._add_event(name, attributes, line)
        elif tag == "product":
            self._collector.add(self._literals, line)
            self._literals = []
        elif tag != "not":
            self._end_result(tag, attributes)

    def _add_event(self, name: str, attributes: dict[str, str], line: int) -> None:
        parent = self._open[-1][0]
        if parent == "ccf-event":
            self._members.append(name)
        elif parent == "importance":
            self._events.append((name, attributes.get("probability", ""), line))
        else:
            self._literals.append(self._collector.number(name) * (-1 if parent == "not" else 1))

    def _end_result(self, tag: str, attributes: dict[str, str]) -> None:
        key = "/".join(attributes[part] for part in _KEY_PARTS if part in attributes)
        if tag == "importance":
            self._importance[key], self._events = self._events, []
            return
        clauses, self._collector = self._collector.finish(key), Collector(self._file)
        found = str(len(clauses.lines))
        if attributes.get("products", found) != found:
            self.refuse(f"{key!r} lists {found} products, not {attributes['products'][:20]}")
        self.sums.append(clauses)

    def weighed(self, clauses: NamedClauses, control: Control) -> NamedClauses:
        if not clauses.names:
            return clauses
        if not self._importance.get(key := clauses.keys[0]):
            raise InputError(
                f"{clauses.place(0)}: the report has no event probabilities for {key!r}, "
                "run SCRAM with --importance true or give them with -p"
            )
        names, values, lines = zip(*self._importance[key], strict=True)
        table = make_table(
            "the report", Events(names, values), lambda row: f"{self._file}:{lines[row]}", control
        )
        return clauses._replace(table=table)
