"""Reads an Espresso PLA. Each output is a formula: the cubes of its ON-set, over all inputs."""

import re
from array import array
from typing import NoReturn

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import offsets_of
from dnfcount.model.building.named import NamedClauses
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions
from dnfcount.reading.source import lines_of

MAX_INPUTS, MAX_OUTPUTS = 100_000, 10_000
MAX_LITERALS = 10**8  # of all outputs together, each input counting as one more for each output

_SIZES = {".i": MAX_INPUTS, ".o": MAX_OUTPUTS, ".p": 10**9}
_TYPES_WITH_ON_SET = ("f", "fd", "fr", "fdr")


def read(text: bytes, file: str, options: ReadOptions, control: Control) -> list[NamedClauses]:
    pla = _Pla(file)
    for pla.line, content in enumerate(lines_of(text), 1):
        control.check()
        words = content.partition("#")[0].split()
        if words and pla.ended:
            pla.refuse("found more below the closing .e, give one PLA a file")
        elif words and words[0].startswith("."):
            pla.add_keyword(words[0].lower(), words[1:])
        elif words:
            pla.add_cube("".join(words).replace("|", ""))
    return pla.outputs(control)


class _Pla:
    def __init__(self, file: str) -> None:
        self.file, self.line, self.ended = file, 1, False
        self._sizes: dict[str, int] = {}
        self._labels: dict[str, list[str]] = {}
        self._keyword_lines: dict[str, int] = {}
        self._cubes, self._lines = bytearray(), array("i")
        self._unfinished = ""  # a cube may run over several lines

    def refuse(self, message: str, keyword: str = "") -> NoReturn:
        raise InputError(f"{self.file}:{self._keyword_lines.get(keyword, self.line)}: {message}")

    def add_keyword(self, keyword: str, values: list[str]) -> None:
        if self._keyword_lines.setdefault(keyword, self.line) != self.line:
            self.refuse(f"found {keyword} again, give one PLA a file")
        value = " ".join(values)
        if keyword in _SIZES:
            least, most = int(keyword == ".o"), _SIZES[keyword]
            if not re.fullmatch(r"[0-9]{1,10}", value) or not least <= int(value) <= most:
                self.refuse(f"{keyword} takes a number from {least} to the limit of {most:,}")
            self._sizes[keyword] = int(value)
        elif keyword in (".ilb", ".ob"):
            self._labels[keyword] = values
        elif keyword in (".e", ".end"):
            self.ended = True
        elif keyword != ".type" or value not in _TYPES_WITH_ON_SET:
            found = f"{keyword} {value}".strip()[:40]
            self.refuse(f"found {found!r}, which is not supported: give the ON-set of a binary PLA")

    def add_cube(self, symbols: str) -> None:
        inputs, outputs = self._shape()
        if not self._unfinished:
            self._lines.append(self.line)
        cube = self._unfinished + symbols
        if (
            len(cube) > inputs + outputs
            or cube[:inputs].strip("01-2")
            or cube[inputs:].strip("01-~234")
        ):
            self._refuse_cube(cube)
        self._unfinished = cube if len(cube) < inputs + outputs else ""
        self._cubes += symbols.encode()

    def _refuse_cube(self, cube: str) -> NoReturn:
        inputs, outputs = self._shape()
        self.line = self._lines[-1]
        self.refuse(
            f"found the cube {(self._unfinished or cube)[:40]!r}, "
            f"write {inputs} inputs and {outputs} outputs, each as 0, 1 or -"
        )

    def _shape(self) -> tuple[int, int]:
        if ".i" not in self._sizes or ".o" not in self._sizes:
            self.refuse("found no .i and .o, state the numbers of inputs and outputs first")
        return self._sizes[".i"], self._sizes[".o"]

    def _names(self, keyword: str, count: int) -> list[str]:
        labels = self._labels.get(keyword, [str(number + 1) for number in range(count)])
        if not len(labels) == len(set(labels)) == count:
            self.refuse(f"{keyword} must list {count} different names, correct it", keyword)
        return labels

    def outputs(self, control: Control) -> list[NamedClauses]:
        (inputs, outputs), lines = self._shape(), np.array(self._lines)
        if self._unfinished:
            self._refuse_cube(self._unfinished)
        if self._sizes.get(".p", len(lines)) != len(lines):
            self.refuse(f"the file has {len(lines)} cubes, not {self._sizes['.p']}", ".p")
        names = self._names(".ilb", inputs)
        cubes = np.frombuffer(self._cubes, np.uint8).reshape(-1, inputs + outputs)
        signs = (cubes[:, :inputs] == ord("1")).view(np.int8) - (cubes[:, :inputs] == ord("0"))
        on_sets = (cubes[:, inputs:] == ord("1")) | (cubes[:, inputs:] == ord("4"))
        widths = np.count_nonzero(signs, axis=1)
        if (widths + 1) @ on_sets.sum(axis=1) + inputs * outputs > MAX_LITERALS:
            self.refuse(f"the outputs are past the limit of {MAX_LITERALS:,} literals", ".o")
        literals = (signs * np.arange(1, inputs + 1, dtype=np.int32))[signs != 0]
        parts = []
        for key, on in zip(self._names(".ob", outputs), on_sets.T, strict=True):
            control.check()
            own = literals[np.repeat(on, widths)], offsets_of(widths[on]), lines[on]
            parts.append(NamedClauses(self.file, names, *own, [key], over_all_names=True))
        return parts
