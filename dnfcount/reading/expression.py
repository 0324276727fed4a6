"""Reads a Boolean expression by recursive descent, and multiplies it out as it goes.

Each rule is told whether it stands under a negation, and then swaps AND and OR (De Morgan).
"""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NoReturn

from dnfcount.errors import InputError
from dnfcount.model.building.named import Clause, Collector, Expansion, NamedClauses
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions
from dnfcount.reading.source import lines_of

MAX_DEPTH = 100  # of brackets

_IN_NAME = r"[\w\udc80-\udcff.:@/\[\]-]"
_TOKEN = re.compile(
    rf"""(?ix) (?P<comment> \#.* )
    | (?P<AND> &&? | \* | \N{{LOGICAL AND}} | and(?!{_IN_NAME}) )
    | (?P<OR> \|\|? | \+ | \N{{LOGICAL OR}} | or(?!{_IN_NAME}) )
    | (?P<NOT> [-~!/\N{{NOT SIGN}}] | not(?!{_IN_NAME}) )
    | (?P<open> \( ) | (?P<close> \) )
    | (?P<constant> (true|false)(?!{_IN_NAME}) )
    | (?P<name> "\s*[^"\s][^"]*" | {_IN_NAME}+ )
    | (?P<other> \S )"""
)


def read(text: bytes, file: str, options: ReadOptions, control: Control) -> list[NamedClauses]:
    return [_Parser(text, file, control).parse()]


class _Parser:
    def __init__(self, text: bytes, file: str, control: Control) -> None:
        self._file, self._control = file, control
        self._collector, self._expansion = Collector(file), Expansion(control)
        self._first_lines: dict[int, int] = {}  # of each variable
        self._line = 1
        self._tokens = self._scan(text)
        self._kind, self._word = next(self._tokens)

    def parse(self) -> NamedClauses:
        clauses = self._disjunction(False, 0)
        if self._kind != "end":
            self._refuse("an operator (& or |)")
        for clause in clauses:
            self._control.check()
            self._collector.add(clause, 0)
        return self._collector.finish()._replace(name_lines=list(self._first_lines.values()))

    def _scan(self, text: bytes) -> Iterator[tuple[str | None, str]]:
        for line, content in enumerate(lines_of(text), 1):
            self._control.check()
            for token in _TOKEN.finditer(content):
                if token.lastgroup != "comment":
                    self._line = line
                    yield token.lastgroup, token[0]
        yield "end", ""

    def _take(self, kind: str) -> bool:
        if self._kind != kind:
            return False
        self._control.check()
        self._kind, self._word = next(self._tokens)
        return True

    def _refuse(self, wanted: str) -> NoReturn:
        found = repr(self._word[:40]) if self._word else "the end"
        hint = ", put it in double quotes if it is a name" * (self._kind in ("constant", "other"))
        raise InputError(f"{self._file}:{self._line}: found {found} where {wanted} belongs{hint}")

    def _disjunction(self, negated: bool, depth: int) -> list[Clause]:
        return self._chain("OR", lambda: self._conjunction(negated, depth), multiplied=negated)

    def _conjunction(self, negated: bool, depth: int) -> list[Clause]:
        return self._chain("AND", lambda: self._operand(negated, depth), multiplied=not negated)

    def _chain(
        self, operator: str, operand: Callable[[], list[Clause]], multiplied: bool
    ) -> list[Clause]:
        parts = [operand()]
        while self._take(operator):
            parts.append(operand())
        if len(parts) == 1:
            return parts[0]
        try:
            return self._expansion.multiply(parts) if multiplied else list(chain(*parts))
        except OverflowError as problem:
            raise InputError(
                f"{self._file}:{self._line}: multiplying out the expression goes {problem}: "
                "it is too far from a DNF, use a #SAT counter"
            ) from None

    def _operand(self, negated: bool, depth: int) -> list[Clause]:
        while self._take("NOT"):
            negated = not negated
        if self._kind == "name":
            variable = self._collector.number(self._word.strip('"').strip())
            self._first_lines.setdefault(variable, self._line)
            self._take("name")
            return [(-variable if negated else variable,)]
        if not self._take("open"):
            self._refuse("a name")
        if depth == MAX_DEPTH:
            limit = f"brackets are nested past the limit of {MAX_DEPTH}, remove some"
            raise InputError(f"{self._file}:{self._line}: {limit}")
        clauses = self._disjunction(negated, depth + 1)
        if not self._take("close"):
            self._refuse("an operator or a closing bracket")
        return clauses
