"""Builds a Formula from the lists, arrays and mappings that a Python caller holds."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints, offsets_of
from dnfcount.model.building.assembly import assemble, with_probabilities
from dnfcount.model.building.frames import clauses_from, is_frame, name_from, table_for, table_from
from dnfcount.model.building.named import Collector, NamedClauses
from dnfcount.model.building.probabilities import ProbabilityTable
from dnfcount.model.control import Control
from dnfcount.model.formula import MAX_VARIABLES, Formula, largest_variable
from dnfcount.model.weights import Weights, make_weights, weight_lines


def build(
    clauses: Any, variables: int | None, weights: Any, probabilities: Any, shown: Any, names: Any
) -> Formula:
    """The arguments are those of `Formula.from_clauses`, and may be of any type."""
    table = None
    if not isinstance(probabilities, bool | np.bool_):
        if weights is not None or not _is_keyed(probabilities):
            raise InputError("probabilities is True, False, or a mapping that replaces weights")
        table, probabilities = probabilities, True
    control = Control()
    try:
        rows = _rows(clauses, control)
        if isinstance(rows, NamedClauses):
            if variables is not None or names is not None or not probabilities:
                raise InputError("clauses of names take no variables, names or free weights")
            return _named(rows, weights if table is None else table, shown, control)
        if _is_keyed_by_name(weights) and probabilities:
            table, weights = weights, None
        formula = _numbered(*rows, variables, _weights(weights, bool(probabilities)), shown, names)
    except TypeError as problem:
        raise InputError(f"clauses, weights or shown of the wrong shape: {problem}") from None
    if table is None:
        return formula
    return with_probabilities(formula, table_from(table, control), control)


def _is_keyed(value: object) -> bool:
    return hasattr(value, "items") or isinstance(value, ProbabilityTable)


def _is_keyed_by_name(value: Any) -> bool:
    if hasattr(value, "keys"):
        return is_frame(value) or isinstance(next(iter(value.keys()), None), str)
    return isinstance(value, ProbabilityTable)


def _rows(clauses: Any, control: Control) -> NamedClauses | tuple[Ints, Ints]:
    """Clauses of names, or else the literals and the clause widths."""
    if is_frame(clauses):
        if not all(kind.kind in "iuf" for kind in clauses.dtypes):
            return clauses_from(clauses, None, None, control)
        clauses = [row.dropna().convert_dtypes() for _, row in clauses.iterrows()]
        if not all(map(len, clauses)):
            raise InputError("clauses: a row has no literal, drop it")
    if isinstance(clauses, np.ndarray) and clauses.ndim == 2 and clauses.dtype.kind in "iu":
        widths = np.count_nonzero(~np.ma.getmaskarray(clauses), axis=1)
        if clauses.shape[1] and not widths.all():
            raise InputError("clauses: a row is wholly masked, drop it")
        return _literals(np.ma.compressed(clauses), "clauses"), widths
    lists = [_items(clause) for clause in _items(clauses)]
    flat = [literal for clause in lists for literal in clause]
    kinds = set(map(type, flat))
    if any(issubclass(kind, str) for kind in kinds):
        collector = Collector(None)
        for line, clause in enumerate(lists, 1):
            collector.add([collector.number(name_from(item)) for item in clause], line)
        return collector.finish().with_signs(control)
    if kinds & {bool, np.bool_}:
        raise InputError("clauses: literals must be integers, not True or False")
    return _literals(flat, "clauses"), np.array(list(map(len, lists)), np.int64)


def _items(values: Any) -> list[Any]:
    """Without those that are masked. Text and mappings iterate, but not as the caller means."""
    if type(values) is list:
        return values
    if isinstance(values, str | bytes | Mapping):
        raise TypeError(f"found {values!r:.40} where a list belongs")
    return list(values.compressed() if np.ma.isMaskedArray(values) and values.ndim == 1 else values)


def _named(clauses: NamedClauses, given: Any, shown: Any, control: Control) -> Formula:
    if given is not None and not _is_keyed(given):
        raise InputError("clauses of names take a mapping from names to probabilities")
    if shown is None:
        table = None if given is None else table_for(clauses.names, given, control)
        return assemble([clauses], table, control)[0]
    numbers = {name: number for number, name in enumerate(clauses.names, 1)}
    wanted = list(map(name_from, _items(shown)))
    for name in (name for name in wanted if name not in numbers):
        raise InputError(f"shown: {name!r} is in no clause")
    kept = np.unique(np.array([numbers[name] for name in wanted], np.int32))
    names = dict(enumerate(clauses.names, 1))
    formula = Formula(
        clauses.literals, clauses.offsets, len(names), None, kept, names, numbered=False
    )
    if given is None:
        return formula
    return with_probabilities(formula, table_for(wanted, given, control), control)


def _numbered(
    literals: Ints,
    widths: Ints,
    variables: int | None,
    weights: Weights | None,
    shown: Iterable[int] | None,
    names: Mapping[int, str] | None,
) -> Formula:
    kept = None if shown is None else np.unique(_literals(_items(shown), "shown"))
    names = {} if names is None else dict(names)
    named = _literals(list(names), "names")
    mentioned = (literals, named, kept, weights.variables if weights else None)
    highest = max(largest_variable(some) for some in mentioned if some is not None)
    if variables is None:
        variables = highest
    if not isinstance(variables, Integral) or variables < highest:
        raise InputError(f"variables is {variables!r}, but must be a whole {highest} or more")
    names = dict(zip(named.tolist(), names.values(), strict=True))
    return Formula(literals, offsets_of(widths), int(variables), weights, kept, names)


def _literals(values: Any, what: str) -> Ints:
    """A checked int32 copy."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{what}: literals must be integers") from None
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{what}: literals must be integers of at most {MAX_VARIABLES:,}")
    if not array.all() or largest_variable(array) > MAX_VARIABLES:
        raise InputError(f"{what}: a variable is from 1 to {MAX_VARIABLES:,}, and never 0")
    return array.astype(np.int32)


def _weights(weights: Any, probabilities: bool) -> Weights | None:
    if weights is None:
        return None
    if np.ma.is_masked(weights):
        raise InputError("weights: some are masked, fill them or give a mapping of the others")
    if isinstance(weights, set | frozenset):
        raise TypeError("a set of weights has no order")
    pairs = list(weights.items() if hasattr(weights, "items") else enumerate(_items(weights), 1))
    if not pairs:
        return None
    what = "the index of weights" if hasattr(weights, "iloc") else "weights"
    literals = _literals([literal for literal, _ in pairs], what)
    text = weight_lines(str(value) for _, value in pairs)
    return make_weights(literals, text, probabilities, lambda at: f"literal {literals[at]}")
