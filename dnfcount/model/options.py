"""What a count may be asked for, checked once."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from typing import Any

from dnfcount.errors import OptionError

METHODS = ("auto", "inclusion-exclusion", "naive", "karp-luby")
EXACT_METHODS = METHODS[:2]
RULES = ("adaptive", "chernoff", "chebyshev", "median-of-means")
DEFAULT_EPS = 0.05
DEFAULT_DELTA = 0.001
DEFAULT_MEMORY = 2000  # megabytes
MIN_MEMORY = 100
MAX_JOBS = 1024


@dataclass(frozen=True)
class Options:
    """After checking, `seed` and `jobs` are set, `given` is a tuple and `above` a Decimal."""

    exact: bool = False
    eps: float = DEFAULT_EPS
    delta: float = DEFAULT_DELTA
    method: str = "auto"
    rule: str = "adaptive"
    absolute: bool = False
    seed: Any = None
    jobs: Any = None
    timeout: float | None = None
    memory: int = DEFAULT_MEMORY
    given: Any = ()
    complement: bool = False
    above: Any = None

    def __post_init__(self) -> None:
        def store(name: str, value: object) -> None:
            object.__setattr__(self, name, value)

        for name in ("eps", "delta"):
            store(name, _between(name, getattr(self, name), 1, "strictly between 0 and 1"))
        if self.timeout is not None:
            store("timeout", _between("timeout", self.timeout, math.inf, "a positive number"))
        _one_of("method", self.method, EXACT_METHODS if self.exact else METHODS)
        _one_of("rule", self.rule, RULES)
        seed = int.from_bytes(os.urandom(7)) >> 3 if self.seed is None else self.seed
        store("seed", whole_number("seed", seed, 0, 2**64 - 1))
        jobs = available_cores() if self.jobs is None else self.jobs
        store("jobs", whole_number("jobs", jobs, 1, MAX_JOBS))
        store("memory", whole_number("memory", self.memory, MIN_MEMORY, 10**7))
        store("given", _evidence(self.given))
        store("absolute", bool(self.absolute))
        store("complement", bool(self.complement))
        if self.complement and self.method == "karp-luby":
            raise OptionError("karp-luby cannot count a complement: use auto or naive")
        if self.above is not None:
            store("above", _threshold(self.above))
            if self.rule != "adaptive":
                raise OptionError("above needs the adaptive rule, which alone can stop early")


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_JOBS)


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise OptionError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


def _between(name: str, value: Any, limit: float, wanted: str) -> float:
    if not isinstance(value, Real | Decimal) or not 0 < float(value) < limit:
        raise OptionError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


def _one_of(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _evidence(given: Any) -> tuple[str, ...]:
    """Literals and names as text, from a list or from one comma-separated string."""
    items = given.split(",") if isinstance(given, str) and given else given
    if items is None or not isinstance(items, Iterable):
        raise OptionError(f"given must be a list of literals or names, not {given!r}")
    terms = []
    for item in items:
        term = str(item).strip()
        if not isinstance(item, str | Integral) or re.fullmatch(r"[+-]?0*", term):
            raise OptionError(f"given takes nonzero literals and names, not {item!r}")
        terms.append(term)
    return tuple(terms)


def _threshold(value: Any) -> Decimal:
    try:
        threshold = Decimal(str(value))
        if 0 <= threshold <= 1 and abs(threshold.adjusted()) <= 10**6:
            return threshold
    except InvalidOperation:
        pass
    raise OptionError(
        f"above must be a decimal probability: 0, or from 1e-1000000 to 1, not {value!r}"
    )
