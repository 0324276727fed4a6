"""Reads a clause from each line: names apart by spaces or commas."""

import re

from dnfcount.errors import InputError
from dnfcount.model.building.named import NamedClauses
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions
from dnfcount.reading.cells import EVENT, Cells
from dnfcount.reading.rows import clauses_of

# Punctuation that is more likely another notation than a part of a name.
_SUSPECT = re.compile(r"[#;&|*+(){}\[\]\xa0]")
_NOTATIONS = {
    r"#.*": "put a space after the # of a comment",
    r"[&|*+]+|.*[&|].*": "a Boolean expression needs --from expression",
    r".*[;\xa0].*": "put plain spaces or commas between names",
    r"[^(]*\).*|.*\([^)]*|[^\[]*\].*|.*\[[^\]]*|.*[{}].*": (
        "remove the brackets, or put a name that holds a comma or space in double quotes"
    ),
}


def read(text: bytes, file: str, options: ReadOptions, control: Control) -> list[NamedClauses]:
    roles = bytes([EVENT])
    clauses = clauses_of(Cells(text, 0, 1, b" \t,", roles, True), len(text), roles, file, control)
    for part in control.stretches(len(clauses.names)):
        for name in filter(_SUSPECT.search, clauses.names[part]):
            for pattern, advice in _NOTATIONS.items():
                if re.fullmatch(pattern, name[:1000]):
                    place = clauses.place_of_name(clauses.names.index(name))
                    raise InputError(f"{place}: found {name[:40]!r} where a name belongs, {advice}")
    return [clauses.with_signs(control)]
