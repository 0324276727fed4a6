"""The lines that are not clauses: header, problem type, projection, names and weights."""

import re
from typing import NamedTuple, NoReturn

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control
from dnfcount.model.formula import MAX_SIZE, MAX_VARIABLES
from dnfcount.model.weights import Weights, make_weights
from dnfcount.reading.faults import not_text, past_the_last, quoted

NO_CNF = "and a CNF is no DNF: use a #SAT counter, or --from dnf if these clauses are a DNF"

_NUMBER = rb"[+-]?\.?\d\S*+"
_NAME = re.compile(rb"(?i)c\s+var(?:name)?\s+(\d{1,10})\s+(.*\S)\s*")
_PROJECTION = rb"(?i)c\s+(?:p\s+show(?![^\s#])|ind(?=\s+[+-]?\d))([^#]*)"
_ALL_WEIGHTS = rb"(?i)c\s+weights\s+(?=%b\s*(?:%b|#|$))([^#]*)" % (_NUMBER, _NUMBER)
_PROBLEM_TYPE = rb"(?i)c\s+t\s+((?:p|w|pw|wp)?mc)\s*(#.*)?"
# A header that was commented out, and a remark like `c p is 0.5`, direct nothing.
_UNKNOWN = (
    rb"(?i)c\s+(p\s+(?!(?:w?[cd]nf|is|was|equals)\s)[a-z][\w-]*|must\s+multiply\s+by)"
    rb"(?:\s+%b)++\s*(#.*|c(\s.*)?)?" % _NUMBER
)


class Header(NamedTuple):
    variables: int
    clauses: int  # 0 if not stated
    line: int


class Directives:
    """Collects directives as they come. Checks against the header wait for the end of the file."""

    def __init__(self, file: str, declared_dnf: bool) -> None:
        self.file, self.declared_dnf = file, declared_dnf
        self.header: Header | None = None
        self.names: dict[int, str] = {}
        self._shown: list[tuple[int, Ints]] = []
        self._problem_types: dict[str, int] = {}  # the first line that states each
        self._weight_lists: list[tuple[int, int]] = []  # the line and length of each `c weights`
        self._weight_rows: list[Ints] = []
        self._weight_texts: list[bytes] = []

    def refuse(self, line: int, message: str) -> NoReturn:
        raise InputError(f"{self.file}:{line}: {message}")

    def add(self, text: bytes, line: int, after_clauses: bool) -> None:
        """Take a line that starts with `p`, or a comment that may be a directive."""
        if text[:1] in b"pP":
            self._add_header(text, line, after_clauses)
        elif named := _NAME.fullmatch(text):
            self.names[int(named[1])] = named[2].decode(errors="surrogateescape")
        elif shown := re.match(_PROJECTION, text):
            self._add_shown(shown[1].split(), line)
        elif weights := re.match(_ALL_WEIGHTS, text):
            self._add_weight_list(weights[1].split(), line)
        elif kind := re.fullmatch(_PROBLEM_TYPE, text):
            self._problem_types.setdefault(kind[1].decode().lower(), line)
        elif unknown := re.fullmatch(_UNKNOWN, text):
            self.refuse(
                line,
                f"found the unknown directive {quoted(unknown[1])}, which may change the count: "
                "correct it, or start the line with # to skip it",
            )

    def add_weights(self, rows: Ints, text: bytes, first_line: int) -> None:
        if len(rows):
            self._weight_rows.append(rows + np.array([0, first_line, 0]))
            self._weight_texts.append(text)

    def _add_weight_list(self, words: list[bytes], line: int) -> None:
        """PySDD's form: the weights of the literals 1, -1, 2, -2 and so on."""
        rows = np.ones((len(words), 3), np.int64)
        rows[:, 0], rows[:, 1] = np.arange(len(words)) // 2 + 1, 0
        rows[1::2, 0] *= -1
        self.add_weights(rows, b"\n".join([*words, b""]), line)
        self._weight_lists.append((line, len(words)))

    def _add_header(self, text: bytes, line: int, after_clauses: bool) -> None:
        if re.match(rb"(?i)p\s*w?cnf", text) and not self.declared_dnf:
            self.refuse(line, f"found a CNF header, {NO_CNF}")
        match = re.fullmatch(rb"(?i)p\s+[cd]nf\s+(\d+)\s+(\d+)\s*(#.*|\sc(\s.*)?)?", text)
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
        strays += [word for word in words[:end] if word.startswith(b"0")]
        strays += [word for word in words[end + 1 : end + 2] if word.lower() != b"c"]
        shown = np.array([] if strays else list(map(int, words[:end])), np.int64)
        if strays or not words:
            found = quoted(strays[0]) if strays else "no variable"
            self.refuse(line, f"found {found} in a projection, list positive variables and then 0")
        self._shown.append((line, shown))

    def finish(
        self, largest: int, weighed_later: bool, control: Control
    ) -> tuple[int, Weights | None, Ints | None, dict[int, str]]:
        """The formula's variable count, weights, projection and names.

        `largest` is the highest variable in a clause. A table of probabilities is to be applied
        if `weighed_later`.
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
        self._check_problem_type(weighed_later)
        if self._weight_rows:
            self._check_weight_lists(largest)
            weights = self._weights(limit, declared, control)
            largest = max(largest, int(weights.variables[-1]))
        count = largest if declared is None else declared
        # `c var 500 clauses 20` in a smaller formula is a remark, not a name.
        names = {variable: name for variable, name in self.names.items() if 0 < variable <= count}
        return count, weights, shown, names

    def _check_problem_type(self, weighed_later: bool) -> None:
        for kind, line in self._problem_types.items():
            if ("w" in kind) != bool(self._weight_rows) and not weighed_later:
                found = "weights" if self._weight_rows else "no weight"
            elif ("p" in kind) != bool(self._shown):
                found = "a projection" if self._shown else "no projection"
            else:
                continue
            self.refuse(line, f"found `c t {kind}` in a file with {found}, correct either")

    def _check_weight_lists(self, largest: int) -> None:
        for line, length in self._weight_lists:
            variables = self.header.variables if self.header else max(largest, length // 2)
            if length != 2 * variables:
                self.refuse(
                    line,
                    f"found {length} weights for {variables} variables, "
                    "give two for each: if true, and if false",
                )

    def _weights(self, limit: int, declared: int | None, control: Control) -> Weights:
        literals, lines, competition = (
            np.concatenate([rows[:, column] for rows in self._weight_rows], dtype=kind)
            for column, kind in enumerate([np.int32, np.int64, np.int8])
        )
        text = b"".join(self._weight_texts)
        self._weight_rows.clear()
        self._weight_texts.clear()
        for index in np.flatnonzero(np.abs(literals) > limit)[:1]:
            self.refuse(lines[index], past_the_last(abs(literals[index]), declared))
        other = "c weights" if self._weight_lists else "c p weight"
        for index in np.flatnonzero(competition != competition[0])[:1]:
            self.refuse(
                lines[index],
                f"found both `w` and `{other}` lines, whose defaults conflict: use one kind",
            )
        return make_weights(
            literals,
            text,
            not competition[0],
            lambda index: f"{self.file}:{lines[index]}",
            control.check,
        )
