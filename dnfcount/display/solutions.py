"""The forms of `dnfcount sample`."""

import json
from collections.abc import Mapping

import numpy as np

from dnfcount.display.formats import csv_line, text_cell
from dnfcount.display.lines import LineWriter
from dnfcount.display.text import visible
from dnfcount.model.arrays import Ints


class SolutionWriter:
    """CSV columns always carry the variables' names; the other formats do with `by_name`."""

    def __init__(
        self, variables: Ints, names: Mapping[int, str], style: str, by_name: bool
    ) -> None:
        self._style, self._lines = style, LineWriter(variables)
        self.header = b""
        self._words = None
        if by_name or style == "csv":
            labels = [names.get(variable, str(variable)) for variable in variables.tolist()]
            self._words = [(f"-{label}", label) for label in labels]
            if style == "csv":
                self.header = csv_line(map(text_cell, labels)).encode()

    def text(self, values: Ints) -> bytes | memoryview:
        """One line for each row of zeros and ones."""
        if self._style == "csv":
            cells = np.full((len(values), max(1, 2 * values.shape[1])), ord(","), np.uint8)
            cells[:, :-1:2], cells[:, -1] = values + ord("0"), ord("\n")
            return cells.tobytes()
        if self._words is not None:
            rows = (list(map(tuple.__getitem__, self._words, row)) for row in values.tolist())
            lines = map(json.dumps if self._style == "json" else _named_line, rows)
            return "".join(f"{line}\n" for line in lines).encode()
        dimacs = self._lines.text(values)
        if self._style == "plain":
            return dimacs
        return b"".join(
            b"[%b]\n" % line[:-2].replace(b" ", b",") for line in bytes(dimacs).splitlines()
        )


def _named_line(words: list[str]) -> str:
    return visible(" ".join([*words, "0"]))
