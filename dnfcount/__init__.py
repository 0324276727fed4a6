"""Count the solutions of a DNF formula, exactly or within (eps, delta).

>>> import dnfcount
>>> formula = dnfcount.Formula.from_clauses([[1, -2, 3, 4], [2, 3], [1, -4]])
>>> dnfcount.exact(formula).count
8
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dnfcount.errors import DnfError, InputError, OptionError, UnfinishedError

if TYPE_CHECKING:
    from dnfcount.api import (
        compile,
        estimate,
        exact,
        importance,
        info,
        read,
        read_all,
        sample,
        sample_batches,
        sweep,
    )
    from dnfcount.engine.importance.ranking import Ranking
    from dnfcount.engine.info import Info
    from dnfcount.engine.whatif.compiled import Compiled
    from dnfcount.engine.whatif.uncertainty import Uncertainty
    from dnfcount.model.control import Progress
    from dnfcount.model.formula import Formula
    from dnfcount.model.result import Result

__version__ = "0.2.0"
__all__ = [
    "Compiled",
    "DnfError",
    "Formula",
    "Info",
    "InputError",
    "OptionError",
    "Progress",
    "Ranking",
    "Result",
    "Uncertainty",
    "UnfinishedError",
    "compile",
    "estimate",
    "exact",
    "importance",
    "info",
    "read",
    "read_all",
    "sample",
    "sample_batches",
    "sweep",
]
_HOMES = {
    "Compiled": "engine.whatif.compiled",
    "Info": "engine.info",
    "Progress": "model.control",
    "Ranking": "engine.importance.ranking",
    "Uncertainty": "engine.whatif.uncertainty",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that the command line can set up the process before NumPy loads."""
    if name not in __all__:
        raise AttributeError(f"module 'dnfcount' has no attribute {name!r}")
    return getattr(import_module(f"dnfcount.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
