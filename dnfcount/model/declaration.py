"""How an option is declared: its default, its check and its command-line form, in one place."""

import math
from collections.abc import Callable, Mapping
from dataclasses import Field, field, fields
from decimal import Decimal
from enum import StrEnum
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from dnfcount.errors import OptionError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Value = TypeVar("Value")
Choice = TypeVar("Choice", bound=StrEnum)
Declared = TypeVar("Declared", bound="DataclassInstance")

# Takes what a caller gave and returns the value to keep, or raises ValueError with what is wanted.
Check: TypeAlias = Callable[[object], Value]


class Declaration(NamedTuple):
    check: Check[object]
    flags: list[str]
    help: str
    kind: type  # what the command line parses: bool is a switch, and list may be repeated
    metavar: str | None


def option(
    default: Value, check: Check[Value], usage: str, help: str, kind: type | None = None
) -> Value:
    """A dataclass field. `usage` is like "-j --jobs N", and `kind` defaults to the default's."""
    flags = [word for word in usage.split() if word.startswith("-")]
    metavar = None if usage.endswith(flags[-1]) else usage.split()[-1]
    declaration = Declaration(check, flags, help, kind or type(default), metavar)
    return field(default=default, metadata={"option": declaration})


def declared(options: "type[DataclassInstance]") -> "dict[str, tuple[Field[Any], Declaration]]":
    return {item.name: (item, item.metadata["option"]) for item in fields(options) if item.metadata}


def checked(options: type[Declared], keywords: Mapping[str, object], accepted: type) -> Declared:
    """The dataclass `options`, made from keywords that the TypedDict `accepted` lists."""
    values = {}
    for name, value in keywords.items():
        if name not in accepted.__annotations__:
            known = ", ".join(accepted.__annotations__)
            raise TypeError(f"unexpected keyword argument {name!r}: the options are {known}")
        check = options.__dataclass_fields__[name].metadata["option"].check
        values[name] = checked_value(name, value, check)
    return options(**values)


def checked_value(name: str, value: object, check: Check[Value]) -> Value:
    try:
        return check(value)
    except ValueError as wanted:
        # The command line hands over a repeated flag as a tuple.
        shown = value[0] if isinstance(value, tuple) and len(value) == 1 else value
        raise OptionError(f"{name} must be {wanted}, not {shown!r}") from None


def optional(check: Check[Value]) -> Check[Value | None]:
    return lambda value: None if value is None else check(value)


def whole_number(least: int, most: int) -> Check[int]:
    def check(value: object) -> int:
        if not isinstance(value, Integral) or not least <= int(value) <= most:
            raise ValueError(f"a whole number from {least} to {most}")
        return int(value)

    return check


def positive(below: float = math.inf) -> Check[float]:
    def check(value: object) -> float:
        if not isinstance(value, Real | Decimal) or not 0 < float(value) < below:
            limited = below < math.inf
            raise ValueError(f"strictly between 0 and {below}" if limited else "a positive number")
        return float(value)

    return check


def one_of(choices: type[Choice]) -> Check[Choice]:
    def check(value: object) -> Choice:
        try:
            return choices(str(value))
        except ValueError:
            raise ValueError(f"one of {', '.join(choices)}") from None

    return check
