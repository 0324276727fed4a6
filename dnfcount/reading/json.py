"""Reads a JSON list of clauses, or an object whose lists of lists are formulas.

The standard decoder takes one clause at a time. Given the whole file, it would tell no clause's
line, and could not be interrupted.
"""

import json
import re
from collections.abc import Iterator
from typing import NoReturn

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.building.named import Collector, NamedClauses
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions

_DECODER = json.JSONDecoder(parse_int=str)  # a whole number is a name
_SPACE = re.compile(r"[ \t\r\n]*")
_LIST_OF_LISTS = re.compile(r"\[\s*[\[\]]")
_WANTED = 'write lists of names or whole numbers, like [["a", "-b"], [7]]'


def read(text: bytes, file: str, options: ReadOptions, control: Control) -> list[NamedClauses]:
    document = _Document(text.decode(errors="surrogateescape"), file, control)
    collector = Collector(file)
    keys, sizes = [], []
    for key in document.formulas():
        keys.append(key)
        sizes.append(0)
        for _ in document.items("[", "]"):
            line, clause = document.line(), document.value()
            if not isinstance(clause, list) or not {str}.issuperset(map(type, clause)):
                raise InputError(f"{file}:{line}: found {clause!r:.40} as a clause, {_WANTED}")
            collector.add(map(collector.number, clause), line)
            sizes[-1] += 1
    if not keys:
        raise InputError(f"{file}: found no list of clauses, {_WANTED}")
    owners = np.repeat(np.arange(len(keys)), sizes)
    return [collector.finish()._replace(keys=keys, owners=owners).with_signs(control)]


class _Document:
    """A cursor, which never rests on white space."""

    def __init__(self, text: str, file: str, control: Control) -> None:
        self._text, self._file, self._control = text, file, control
        self._at = 0
        self._line, self._counted = 1, 0  # the line of an earlier place
        self._move(0)

    def formulas(self) -> Iterator[str | None]:
        """Stops at each list of clauses, for the caller to read, and gives its key."""
        if not self._text.startswith("{", self._at):
            yield None
        else:
            for _ in self.items("{", "}"):
                if not isinstance(key := self.value(), str):
                    self._refuse("expected a key in quotes")
                self._expect(":")
                if _LIST_OF_LISTS.match(self._text, self._at):
                    yield key
                elif isinstance(other := self.value(), list) and list in map(type, other):
                    self._refuse(f"{key!r} mixes clauses with other values")
        if self._at < len(self._text):
            self._refuse("more follows its end")

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at each item of a list or an object, for the caller to read."""
        self._expect(opening)
        more = not self._text.startswith(closing, self._at)
        while more:
            self._control.check()
            yield
            if more := self._text.startswith(",", self._at):
                self._move(self._at + 1)
        self._expect(closing)

    def value(self) -> object:
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as problem:
            self._at = problem.pos
            self._refuse(problem.msg.removesuffix(" at").lower())
        except RecursionError:
            self._refuse("it is nested too deeply")
        self._move(end)
        return value

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _move(self, place: int) -> None:
        space = _SPACE.match(self._text, place)
        self._at = space.end() if space else place

    def _expect(self, symbol: str) -> None:
        if not self._text.startswith(symbol, self._at):
            found = self._text[self._at : self._at + 10]
            self._refuse(f"found {repr(found) if found else 'the end'} where {symbol} belongs")
        self._move(self._at + 1)

    def _refuse(self, fault: str) -> NoReturn:
        raise InputError(f"{self._file}:{self.line()}: bad JSON ({fault}), {_WANTED}") from None
