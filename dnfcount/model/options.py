"""The options of a count. `Options` declares each one, and the TypedDicts say who takes it."""

import math
import os
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from enum import StrEnum
from functools import cached_property
from typing import TypedDict

from dnfcount.errors import OptionError
from dnfcount.model.declaration import checked, one_of, option, optional, positive, whole_number
from dnfcount.model.evidence import Change, Changes, Evidence, Observation, changes, observations

MAX_JOBS = 1024


class Method(StrEnum):
    AUTO = "auto"
    INCLUSION_EXCLUSION = "inclusion-exclusion"
    NAIVE = "naive"
    KARP_LUBY = "karp-luby"


class Rule(StrEnum):
    ADAPTIVE = "adaptive"
    CHERNOFF = "chernoff"
    CHEBYSHEV = "chebyshev"
    MEDIAN_OF_MEANS = "median-of-means"


SAMPLERS = (Method.NAIVE, Method.KARP_LUBY)
EXACT_METHODS = (Method.AUTO, Method.INCLUSION_EXCLUSION)
IMPORTANCE_METHODS = (Method.AUTO, *SAMPLERS)


def _threshold(value: object) -> Decimal:
    try:
        threshold = Decimal(str(value))
        if 0 <= threshold <= 1 and abs(threshold.adjusted()) <= 10**6:
            return threshold
    except InvalidOperation:
        pass
    raise ValueError("a decimal probability: 0, or from 1e-1000000 to 1")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Made by `declaration.checked`, which runs each option's check."""

    exact: bool = option(False, bool, "--exact", "Never sample.")
    eps: float = option(0.05, positive(below=1), "-e --eps --epsilon", "Relative error.")
    delta: float = option(
        0.001, positive(below=1), "-d --delta", "Chance of a larger error, per formula."
    )
    absolute: bool = option(
        False, bool, "--absolute", "Make eps the absolute error of the probability."
    )
    method: Method = option(Method.AUTO, one_of(Method), "--method", "How to count.")
    rule: Rule = option(Rule.ADAPTIVE, one_of(Rule), "--rule", "Sample budget.")
    seed: int | None = option(
        None,
        optional(whole_number(0, 2**64 - 1)),
        "-s --seed",
        "Same seed, same answer.  [default: fresh]",
        int,
    )
    jobs: int | None = option(
        None, optional(whole_number(1, MAX_JOBS)), "-j --jobs", "Cores to use.  [default: all]", int
    )
    timeout: float | None = option(
        None, optional(positive()), "--timeout SECONDS", "Limit for each formula.", float
    )
    memory: int = option(2000, whole_number(100, 10**7), "--memory MB", "Limit for exact work.")
    given: tuple[Observation, ...] = option(
        (),
        observations,
        "--given LITERALS",
        "Condition on literals or names, like 3,-7,pump_a.",
        list,
    )
    set: tuple[Change, ...] = option(
        (), changes, "--set VALUES", "Change probabilities, like pump_a=0.3,7=1.", list
    )
    complement: bool = option(
        False, bool, "--complement", "Count the assignments that satisfy no clause."
    )
    above: Decimal | None = option(
        None,
        optional(_threshold),
        "--above P",
        "Only decide whether the probability exceeds P.",
        str,
    )
    fraction: bool = option(
        False, bool, "--fraction", "Work out a weighted count as a fraction, however long."
    )

    shapley: bool = option(False, bool, "--shapley", "Add each event's Shapley value.")
    approximations: bool = False  # whether to add those that a report compares the answer with

    def __post_init__(self) -> None:
        if self.exact and self.method not in EXACT_METHODS:
            raise OptionError(
                f"method must be one of {', '.join(EXACT_METHODS)}, not '{self.method}'"
            )
        if self.complement and self.method is Method.KARP_LUBY:
            raise OptionError("karp-luby cannot count a complement: use auto or naive")
        if self.above is not None and self.rule is not Rule.ADAPTIVE:
            raise OptionError("above needs the adaptive rule, which alone can stop early")

    @cached_property
    def seed_used(self) -> int:
        return fresh_seed() if self.seed is None else self.seed

    def sharing_delta(self, parts: int) -> "Options":
        """For one of so many estimates that must all hold at once. The seed stays."""
        return replace(self, seed=self.seed_used, delta=max(self.delta / parts, math.ulp(0)))

    @property
    def cores(self) -> int:
        return self.jobs or available_cores()

    @cached_property
    def given_text(self) -> str | None:
        return ",".join(map(str, self.given)) or None


class SetKeywords(TypedDict, total=False):
    set: Changes


class _Limits(TypedDict, total=False):
    jobs: int | None
    timeout: float | None


class _Common(SetKeywords, _Limits, total=False):
    given: Evidence


class _Accuracy(TypedDict, total=False):
    eps: float
    delta: float
    seed: int | None


class EstimateKeywords(_Accuracy, _Common, total=False):
    absolute: bool
    method: str
    rule: str
    complement: bool
    above: float | Decimal | str | None


class ExactKeywords(_Common, total=False):
    method: str
    memory: int
    complement: bool
    fraction: bool


class InfoKeywords(_Accuracy, _Common, total=False):
    absolute: bool


class ImportanceKeywords(_Accuracy, _Common, total=False):
    exact: bool
    shapley: bool
    method: str
    memory: int


class SampleKeywords(_Common, total=False):
    seed: int | None


class CompileKeywords(SetKeywords, _Limits, total=False):
    memory: int


class SweepKeywords(_Accuracy, _Common, total=False):
    exact: bool
    memory: int


def exact_options(keywords: ExactKeywords) -> Options:
    return replace(checked(Options, keywords, ExactKeywords), exact=True)


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_JOBS)


def fresh_seed() -> int:
    """It has 53 bits, so that a reader of JSON who holds it in a double keeps it whole."""
    return int.from_bytes(os.urandom(7)) >> 3
