"""The options that say how to read a file."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from numbers import Integral
from typing import IO, TYPE_CHECKING, Protocol, TypeAlias, TypedDict, cast

from dnfcount.model.declaration import one_of, option, optional

if TYPE_CHECKING:
    from dnfcount.model.building.probabilities import ProbabilityTable


class Format(StrEnum):
    DNF = "dnf"
    SETS = "sets"
    TABLE = "table"
    JSON = "json"
    EXPRESSION = "expression"
    PLA = "pla"
    SCRAM = "scram"


class Keyed(Protocol):
    """A mapping, or a pandas Series or DataFrame."""

    def items(self) -> Iterable[tuple[Hashable, object]]: ...


Probabilities: TypeAlias = "str | os.PathLike[str] | IO[bytes] | Keyed | ProbabilityTable"


def _probabilities(value: object) -> Probabilities:
    from dnfcount.model.building.probabilities import ProbabilityTable

    opened = hasattr(value, "items") or hasattr(value, "readinto")
    if not opened and not isinstance(value, str | os.PathLike | ProbabilityTable):
        raise ValueError("a path, or a mapping from names to probabilities")
    return cast("Probabilities", value)


def _label(value: object) -> str:
    if not isinstance(value, str | Integral) or not str(value).strip():
        raise ValueError("a name")
    return str(value).strip()


def _labels(value: object) -> tuple[str, ...]:
    labels = value.split(",") if isinstance(value, str) else value
    try:
        return tuple(map(_label, labels if isinstance(labels, Iterable) else [labels]))
    except ValueError:
        raise ValueError("a list of column headings") from None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Made by `declaration.checked`, which runs each option's check."""

    format: Format | None = option(
        None,
        optional(one_of(Format)),
        "--from",
        "The input's format.  [default: by the file's ending, else dnf]",
        Format,
    )
    probabilities: "Probabilities | None" = option(
        None,
        optional(_probabilities),
        "-p --probabilities FILE",
        "A table of probabilities by name.",
        str,
    )
    columns: tuple[str, ...] = option(
        (), _labels, "--columns A,B", "The columns of a table that hold events.", str
    )
    by: str | None = option(
        None, optional(_label), "--by COLUMN", "Make a formula of each value in this column.", str
    )
    key: str | None = option(
        None, optional(_label), "--key KEY", "Take only this formula of a file's several.", str
    )


class ReadKeywords(TypedDict, total=False):
    format: str | None
    probabilities: "Probabilities | None"
    columns: str | Iterable[str | int]
    by: str | int | None
    key: str | int | None
