"""Reads a JSON list of clauses, or an object whose lists of lists are formulas."""

import json
from collections.abc import Sequence

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.building.named import Collector, NamedClauses
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions

MAX_BYTES = 1 << 25  # the parser cannot be interrupted, and takes about a second for these


def read(text: bytes, file: str, options: ReadOptions, control: Control) -> list[NamedClauses]:
    formulas = _formulas(_parsed(text, file))
    if not formulas:
        raise InputError(f'{file}: found no list of clauses, write one like [["a", "-b"], ["c"]]')
    collector = Collector(file)
    for key, clauses in formulas:
        for number, clause in enumerate(clauses, 1):
            control.check()
            if not isinstance(clause, list) or not all(type(name) is str for name in clause):
                place = ": ".join(filter(None, (file, key, f"clause {number}")))
                raise InputError(f"{place}: give a list of names, as strings or whole numbers")
            collector.add(map(collector.number, clause), number)
    owners = np.repeat(np.arange(len(formulas)), [len(clauses) for _, clauses in formulas])
    keys = [key for key, _ in formulas]
    found = collector.finish()._replace(keys=keys, owners=owners, by_line=False)
    return [found.with_signs(control)]


def _parsed(text: bytes, file: str) -> object:
    """Whole numbers stay text. An object is a tuple of pairs, so that a doubled key shows."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{file}: is past the limit of {MAX_BYTES:,} bytes of JSON, use a table")
    try:
        return json.loads(
            text.decode(errors="surrogateescape"), parse_int=str, object_pairs_hook=tuple
        )
    except json.JSONDecodeError as problem:
        fault = f"{problem.msg.removesuffix(' at').lower()} at column {problem.colno}"
        raise InputError(f"{file}:{problem.lineno}: is not JSON ({fault}), correct it") from None
    except RecursionError:
        raise InputError(f"{file}: the lists are nested too deeply, give a list of lists") from None


def _formulas(document: object) -> Sequence[tuple[str | None, list[object]]]:
    if isinstance(document, list):
        return [(None, document)]
    return [
        (key, value)
        for key, value in (document if isinstance(document, tuple) else ())
        if isinstance(value, list) and (not value or list in map(type, value))
    ]
