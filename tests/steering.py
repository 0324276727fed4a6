"""Steers the engine, so that formulas small enough for brute force take the paths of large ones."""

import math
from importlib import import_module

import numpy as np

from dnfcount.engine import heads, small
from dnfcount.engine.layouts import small_zdd
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.builds import usable_builds
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.options import Method
from dnfcount.preparing.core import extract_core
from dnfcount.preparing.problem import simplify
from dnfcount.preparing.weighing import weigh
from dnfcount.sampling.layout import Layout
from dnfcount.sampling.sampler import Sampler
from dnfcount.solving import portfolio
from dnfcount.solving.search import Search

# A kernel reads its costs once, on import, and must not keep those of a test.
for name in usable_builds("dnfcount.sampling.zdd_scan"):
    import_module(name)


class Reluctant:
    """A search that takes no formula for easy."""

    def __init__(self, *arguments):
        self.search = Search(*arguments)

    def __getattr__(self, name):
        return getattr(self.search, name)

    def load(self, packed):
        self.packed = packed

    def count_easy(self, work, easy, hard):
        hard.append(self.packed)
        return False


def set_costs(monkeypatch, **values):
    for name, value in values.items():
        monkeypatch.setattr(costs, name, value)


def no_shortcut(monkeypatch):
    monkeypatch.setattr(small, "_MOST_LITERALS", 0)


def only(technique, monkeypatch):
    attempts = portfolio.Portfolio._attempts

    def chosen(*arguments):
        return (attempt for attempt in attempts(*arguments) if attempt[0] is technique)

    no_shortcut(monkeypatch)
    monkeypatch.setattr(portfolio, "Search", Reluctant)
    monkeypatch.setattr(portfolio.Portfolio, "_attempts", chosen)


def without_fractions(monkeypatch):
    """Takes all weights for too long to count in integers."""
    monkeypatch.setattr(Distribution, "short_chances", lambda *_: None)


def never_exact(monkeypatch):
    """`auto` samples, however cheap an exact count would be."""
    no_shortcut(monkeypatch)
    set_costs(
        monkeypatch,
        FIRST_EXACT_ATTEMPT=0,
        FIRST_EXACT_ATTEMPT_FOR_COMPLEMENT=0,
        EXACT_SHARE=0,
        EXACT_SHARE_IF_SMALL_ZDD=0,
        SMALL_ZDD=0,
        EXACT_IMPORTANCE=0,
        EXACT_IMPORTANCE_SHARE_IF_FEW=0,
        EXACT_IMPORTANCE_IF_DENSE=0,
    )


def scan_zdd(monkeypatch, wanted=True):
    """The ZDD is scanned as soon as may be, or never."""
    set_costs(monkeypatch, ZDD_SHARE=1e9 * wanted, ZDD_SHARE_IF_UNEVEN=0, IMPROVABLE=0)
    set_costs(monkeypatch, SCANNED_NODE=0 if wanted else 10**6)
    if wanted:
        monkeypatch.setattr("dnfcount.engine.improver.LANES", math.inf)


def eager_heads(monkeypatch):
    """A head starts with two clauses, and doubles every few batches."""
    never_exact(monkeypatch)
    monkeypatch.setattr(heads, "_FIRST_SIZE", 2)
    set_costs(monkeypatch, HEAD_START=30_000, HEAD_SHARE=1e4, QUICK_HEAD=0, BOUNDS_PATIENCE=1e5)
    set_costs(monkeypatch, IMPROVABLE=0)


class Countdown(Control):
    """A timeout that comes after so many checks, and so at the same point on every run."""

    def __init__(self, checks, watch=None):
        super().__init__(watch=watch)
        self.left = [checks]  # a list, so that copies count along

    def check(self):
        self.left[0] -= 1
        if self.left[0] < 0:
            raise UnfinishedError("out of time")


def sampler_for(formula, method, head_size=0, zdd=False, complement=False, eps=0.01):
    """With the heaviest clauses as its head. Call it inside `wide_arithmetic`."""
    control, distribution = Control(), Distribution(formula)
    weighed = weigh(distribution, control)
    core = extract_core(weighed, control)
    layout = Layout.of(core, distribution)._replace(zdd=small_zdd(core, control) if zdd else None)
    odds = np.exp2(distribution.logs(core.variables))
    grown = heads.Heads(core.clauses, core.variables, odds, 100, control)
    if head_size:
        grown.propose(np.arange(head_size))
        assert grown.compile(math.inf, math.inf)
    problem = simplify(weighed, core, complement)
    return Sampler(Method(method), problem, layout, grown.head, eps, traced=True)
