"""The lines that are not clauses: header, projection, names and weights."""

import re
from typing import NamedTuple, NoReturn

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints
from dnfcount.model.formula import MAX_SIZE, MAX_VARIABLES
from dnfcount.model.weights import Weights, make_weights
from dnfcount.reading.faults import not_text, past_the_last, quoted


class Header(NamedTuple):
    variables: int
    clauses: int  # 0 if not stated
    line: int


class Directives:
    """Collects directives as they come. Checks against the header wait for the end of the file."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.header: Header | None = None
        self.names: dict[int, str] = {}
        self._shown: list[tuple[int, Ints]] = []
        self._weight_rows: list[Ints] = []
        self._weight_texts: list[bytes] = []

    def refuse(self, line: int, message: str) -> NoReturn:
        raise InputError(f"{self.file}:{line}: {message}")

    def add(self, text: bytes, line: int, after_clauses: bool) -> None:
        """Take a line that starts with `p`, `c var`, `c ind` or `c p show`."""
        if text[:1] in b"pP":
            self._add_header(text, line, after_clauses)
        elif named := re.fullmatch(rb"(?i)c\s+var\s+(\d{1,10})\s+(.*\S)\s*", text):
            self.names[int(named[1])] = named[2].decode(errors="surrogateescape")
        elif shown := re.match(rb"(?i)c\s+(?:p\s+show|ind(?=\s+[+-]?\d))([^#]*)", text):
            self._add_shown(shown[1].split(), line)

    def add_weights(self, rows: Ints, text: bytes, first_line: int) -> None:
        if len(rows):
            self._weight_rows.append(rows + np.array([0, first_line, 0]))
            self._weight_texts.append(text)

    def _add_header(self, text: bytes, line: int, after_clauses: bool) -> None:
        if re.match(rb"(?i)p\s*w?cnf", text):
            self.refuse(line, "found a CNF header, and a CNF is no DNF: use a #SAT counter")
        match = re.fullmatch(rb"(?i)p\s+dnf\s+(\d+)\s+(\d+)\s*(#.*|\sc(\s.*)?)?", text)
        if not match:
            fault = f"found the header {quoted(text)}, write `p dnf VARIABLES CLAUSES`"
            self.refuse(line, not_text(text) or fault)
        if self.header or after_clauses:
            self.refuse(line, "found a header after the start, give one formula a file")
        variables, clauses = (int(digits.lstrip(b"0")[:20] or 0) for digits in match.group(1, 2))
        if variables > MAX_VARIABLES or clauses > MAX_SIZE:
            self.refuse(
                line,
                f"the header {quoted(text)} is past the limit of {MAX_VARIABLES:,} variables "
                f"or {MAX_SIZE:,} clauses, correct it",
            )
        self.header = Header(variables, clauses, line)

    def _add_shown(self, words: list[bytes], line: int) -> None:
        end = words.index(b"0") if b"0" in words else len(words)
        strays = [word for word in words[:end] if not word.isdigit() or len(word) > 18]
        strays += [word for word in words[end + 1 : end + 2] if word.lower() != b"c"]
        shown = np.array([] if strays else list(map(int, words[:end])), np.int64)
        if strays or not words or not shown.all():
            found = quoted(strays[0]) if strays else "no variable"
            self.refuse(line, f"found {found} in a projection, list positive variables and then 0")
        self._shown.append((line, shown))

    def finish(self, largest: int) -> tuple[int, Weights | None, Ints | None, dict[int, str]]:
        """The formula's variable count, weights, projection and names.

        `largest` is the highest variable in a clause.
        """
        declared = self.header.variables if self.header else None
        limit = MAX_VARIABLES if declared is None else declared
        shown = weights = None
        for line, variables in self._shown:
            largest = max(largest, int(variables.max(initial=0)))
            if largest > limit:
                self.refuse(line, past_the_last(largest, declared))
        if self._shown:
            shown = np.unique(np.concatenate([part for _, part in self._shown])).astype(np.int32)
        if self._weight_rows:
            weights = self._weights(limit, declared)
            largest = max(largest, int(weights.variables[-1]))
        count = largest if declared is None else declared
        # `c var 500 clauses 20` in a smaller formula is a remark, not a name.
        names = {variable: name for variable, name in self.names.items() if 0 < variable <= count}
        return count, weights, shown, names

    def _weights(self, limit: int, declared: int | None) -> Weights:
        literals, lines, competition = (
            np.concatenate([rows[:, column] for rows in self._weight_rows], dtype=kind)
            for column, kind in enumerate([np.int32, np.int64, np.int8])
        )
        text = b"".join(self._weight_texts)
        self._weight_rows.clear()
        self._weight_texts.clear()
        for index in np.flatnonzero(np.abs(literals) > limit)[:1]:
            self.refuse(lines[index], past_the_last(abs(literals[index]), declared))
        for index in np.flatnonzero(competition != competition[0])[:1]:
            self.refuse(
                lines[index],
                "found both `w` and `c p weight` lines, whose defaults conflict: use one kind",
            )
        return make_weights(
            literals, text, not competition[0], lambda index: f"{self.file}:{lines[index]}"
        )
