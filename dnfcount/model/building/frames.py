"""Takes names and probabilities from Python's containers, pandas' among them.

pandas is never imported: its objects are known by their attributes.
"""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import offsets_of
from dnfcount.model.building.headings import event_columns, probability_columns
from dnfcount.model.building.named import NamedClauses
from dnfcount.model.building.probabilities import Events, ProbabilityTable, make_table
from dnfcount.model.control import Control

if TYPE_CHECKING:
    from dnfcount.model.read_options import Keyed

Frame: TypeAlias = Any  # a pandas DataFrame


def is_frame(value: object) -> bool:
    return hasattr(value, "iloc") and hasattr(value, "columns")


def name_from(value: object) -> str:
    """A whole number goes by its digits. So does a float, which pandas makes of it beside a gap."""
    if isinstance(value, str):
        return str(value)
    whole_float = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    if isinstance(value, bool) or not (isinstance(value, Integral) or whole_float):
        raise InputError(f"found {value!r} where a name belongs, give text or a whole number")
    return str(int(value))  # type: ignore[call-overload]


def table_from(given: "Keyed | ProbabilityTable", control: Control) -> ProbabilityTable:
    """From a mapping or Series of probabilities by name, or a DataFrame headed as a file is."""
    if isinstance(given, ProbabilityTable):
        return given
    if is_frame(given):
        events = _frame_events(given)
    else:
        pairs = list(given.items())
        events = Events(_names(name for name, _ in pairs), [str(value) for _, value in pairs])
    return make_table("the probabilities", events, lambda _: "probabilities", control)


def table_for(
    names: Sequence[str], given: "Keyed | ProbabilityTable", control: Control
) -> ProbabilityTable:
    """As `table_from`, but a large mapping costs only as much as the names that are wanted."""
    source: Any = given
    keyed = not is_frame(source) and not isinstance(source, ProbabilityTable)
    unique = getattr(getattr(source, "index", None), "is_unique", True)
    if keyed and unique and all(name in source for name in names):
        given = {name: source[name] for name in names}
    return table_from(given, control)


def cells_of(frame: Frame, column: int) -> list[str]:
    """As text, with "" for a missing value."""
    series = frame.iloc[:, column]
    pairs = zip(series.to_numpy(), series.isna(), strict=True)
    return ["" if absent else str(value).strip() for value, absent in pairs]


def _names(values: Iterable[object]) -> list[str]:
    return [name_from(value).strip() for value in values]


def _frame_events(frame: Frame) -> Events:
    columns = probability_columns(list(map(str, frame.columns)), "probabilities")
    if columns is None:
        raise InputError("probabilities: no column is headed probability or frequency, rename one")

    by_index = columns.name is None or frame.index.name or frame.index.dtype.kind not in "iu"
    names = _names(frame.index if by_index else frame.iloc[:, columns.name])
    return Events(names, *([] if at is None else cells_of(frame, at) for at in columns[1:]))


def clauses_from(
    frame: Frame, columns: Sequence[str] | None, by: str | None, control: Control
) -> NamedClauses:
    """A clause for each row. With `columns` None, every column holds events."""
    headings = list(map(str, frame.columns))
    events, key = list(range(len(headings))), None
    if columns is not None:
        layout = event_columns(headings, columns, by, "DataFrame")
        if layout is None:
            raise InputError(f"DataFrame: set `columns` to some of {', '.join(headings)[:200]}")
        events, key = layout.events, layout.key
    numbers = {"": 0}
    cells = np.zeros((len(frame), len(events)), np.int32)
    for place, column in enumerate(events):
        control.check()
        codes, values = frame.iloc[:, column].factorize()
        found = [numbers.setdefault(name, len(numbers)) for name in _names(values)]
        cells[:, place] = np.array([*found, 0])[codes]  # a missing value has the code -1
    widths, lines = np.count_nonzero(cells, axis=1), np.arange(1, len(frame) + 1)
    clauses = NamedClauses(None, list(numbers)[1:], cells[cells > 0], offsets_of(widths), lines)
    for row in np.flatnonzero(widths == 0)[:1]:
        raise InputError(f"{clauses.place(row)}: the row has no event, drop it")
    if key is not None:
        owners, values = frame.iloc[:, key].factorize()
        for row in np.flatnonzero(owners < 0)[:1]:
            raise InputError(f"{clauses.place(row)}: the row has no {by!r}, fill it in")
        clauses = clauses._replace(keys=list(map(str, values)), owners=owners)
    return clauses.with_signs(control)
