"""What the headings of a table's columns mean, in a file or a DataFrame."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dnfcount.errors import InputError

_EVENTS = r"(minimal )?cut ?sets?|mcs|clauses?|events"
_NUMBERED = rf"(event|be|e|x|unnamed:|column|field|{_EVENTS})?[ .]?\d+"
_MORE_EVENTS = rf"{_EVENTS}|{_NUMBERED}|(basic )?event|\W*"
_PROBABILITY = r"probability|probabilities|prob\.?|calc\.? prob\.?|p"
_FREQUENCY = r"frequency|freq\.?"
_NAME = r"name|(basic )?event|id|variable"
_REMARK = r"description|comments?|notes?|remarks?"
_ERROR_FACTOR = r"error ?factor|ef"


class EventColumns(NamedTuple):
    events: list[int]
    key: int | None


class ProbabilityColumns(NamedTuple):
    name: int | None
    probability: int | None
    frequency: int | None
    group: int | None
    error_factor: int | None


def event_columns(
    headings: Sequence[str], columns: Sequence[str], by: str | None, place: str
) -> EventColumns | None:
    """None if this is not the header: it lacks one of `columns`, or else a heading of events."""
    found = [_headed(headings, column) for column in columns] or [_matching(headings, _EVENTS)]
    if not all(found):
        return None
    key = None if by is None else _single(headings, _headed(headings, by), place)
    if by is not None and key is None:
        known = ", ".join(filter(None, headings))[:200]
        raise InputError(f"{place}: no column is headed {by!r}, group by one of {known}")
    if columns:
        return EventColumns(sorted({column for some in found for column in some}), key)
    events = [column for column in range(found[0][0], len(headings)) if column != key]
    for column in events:
        if not re.fullmatch(_MORE_EVENTS, _plain(headings[column])):
            raise InputError(
                f"{place}: the events run to the row's end, but there is a column "
                f"{headings[column]!r}: move it before them, or list theirs with --columns"
            )
    return EventColumns(events, key)


def probability_columns(headings: Sequence[str], place: str) -> ProbabilityColumns | None:
    """None if this is not the header. The names are in the first column with no other meaning."""
    meanings = (_PROBABILITY, _FREQUENCY, "group", _ERROR_FACTOR)
    known = [_single(headings, _matching(headings, pattern), place) for pattern in meanings]
    if known[:2] == [None, None]:
        return None
    others = [at for at in range(len(headings)) if at not in known]
    # pandas and R write row numbers first, under no heading, and a sheet may have an empty margin.
    headed = [at for at in others if headings[at]]
    if headed and (headed[0] < min(at for at in known if at is not None)):
        others = headed
    if others and others[0] in _matching(headings, _REMARK):
        others = _matching(headings, _NAME) or others
    return ProbabilityColumns(others[0] if others else None, *known)


def is_remark(heading: str) -> bool:
    return bool(_matching([heading], _REMARK))


def _plain(heading: str) -> str:
    return " ".join(re.split(r"[\s_-]+", heading.casefold())).strip()


def _matching(headings: Sequence[str], pattern: str) -> list[int]:
    return [at for at, heading in enumerate(headings) if re.fullmatch(pattern, _plain(heading))]


def _headed(headings: Sequence[str], wanted: str) -> list[int]:
    """Letter case and spacing matter only where they tell two columns apart."""
    exact = [at for at, heading in enumerate(headings) if heading == wanted]
    return exact or _matching(headings, re.escape(_plain(wanted)))


def _single(headings: Sequence[str], found: list[int], place: str) -> int | None:
    if len(found) > 1:
        first, second = (headings[at] for at in found[:2])
        raise InputError(f"{place}: the columns {first!r} and {second!r} compete, rename one")
    return found[0] if found else None
