"""Picks a file's reader, and joins what it reads with the probabilities.

Each format but DIMACS has a module of its name, whose `read` is a `Reader`. They are imported on
first use, so that a DIMACS run does not pay for them.
"""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias, cast

from dnfcount.errors import InputError
from dnfcount.model.control import Control
from dnfcount.model.formula import Formula
from dnfcount.model.read_options import Format, Keyed, Probabilities, ReadOptions
from dnfcount.reading import dimacs
from dnfcount.reading.source import ARCHIVE_ENDINGS, Source, consume, ending_of, name_of, text_of

if TYPE_CHECKING:
    from dnfcount.model.building.named import NamedClauses
    from dnfcount.model.building.probabilities import ProbabilityTable

# Takes the text and the file's name.
Reader: TypeAlias = Callable[[bytes, str, ReadOptions, Control], "list[NamedClauses]"]

_ENDINGS = {
    Format.DNF: (".dnf",),
    Format.SETS: (".sets",),
    Format.TABLE: (".csv", ".tsv"),
    Format.JSON: (".json",),
    Format.EXPRESSION: (".expr",),
    Format.PLA: (".pla",),
    Format.SCRAM: (".xml",),
}
_FORMATS = {ending: format for format, some in _ENDINGS.items() for ending in some}
_KEYS_SHOWN = 12


def endings(format: Format | None) -> tuple[str, ...]:
    """Of the files that a directory yields, in lower case."""
    plain = _ENDINGS[format or Format.DNF]
    return tuple(ending + archive for ending in plain for archive in ("", *ARCHIVE_ENDINGS))


def load_probabilities(given: Probabilities, control: Control) -> "ProbabilityTable":
    """A checked table, which may stand in for `given` so that many files share the work."""
    if isinstance(given, str | os.PathLike) or hasattr(given, "readinto"):
        from dnfcount.reading.probabilities import read

        source = cast(Source, given)
        return read(text_of(source, control), name_of(source), control)
    from dnfcount.model.building.frames import table_from

    return table_from(cast("Keyed | ProbabilityTable", given), control)


def read_formula(source: Source | Keyed, options: ReadOptions, control: Control) -> Formula:
    """The file's only formula, or the one that `options.key` names."""
    return _read(source, options, control, single=True)[0]


def read_formulas(
    source: Source | Keyed, options: ReadOptions, control: Control
) -> Sequence[Formula]:
    """All the file's formulas in order, or only the one that `options.key` names."""
    return _read(source, options, control, single=False)


def _read(
    given: Source | Keyed, options: ReadOptions, control: Control, single: bool
) -> Sequence[Formula]:
    if hasattr(given, "columns"):
        from dnfcount.model.building.frames import clauses_from

        clauses = clauses_from(given, options.columns, options.by, control)
        return _assembled([clauses], "DataFrame", options, control, single)
    source = cast(Source, given)
    file = name_of(source)
    format = options.format or _FORMATS.get(ending_of(file), Format.DNF)
    if format != Format.TABLE and (options.columns or options.by):
        raise InputError(f"{file}: --columns and --by need a table, drop them or add --from table")
    if format == Format.DNF:
        return [_dimacs(source, file, options, control)]
    reader: Reader = import_module(f"dnfcount.reading.{format}").read
    parts = reader(text_of(source, control), file, options, control)
    return _assembled(parts, file, options, control, single)


def _dimacs(source: Source, file: str, options: ReadOptions, control: Control) -> Formula:
    _check_choice([None], file, options.key, True)
    formula = consume(source, lambda stream: dimacs.read(stream, file, options, control), control)
    if options.probabilities is None:
        return formula
    from dnfcount.model.building.assembly import with_probabilities

    return with_probabilities(formula, load_probabilities(options.probabilities, control), control)


def _assembled(
    parts: "list[NamedClauses]", file: str, options: ReadOptions, control: Control, single: bool
) -> Sequence[Formula]:
    from dnfcount.model.building.assembly import assemble

    keys, key = [key for part in parts for key in part.keys], options.key
    _check_choice(keys, file, key, single)
    if len(keys) == 1:
        parts = [parts[0]._replace(keys=[None])]
    elif key is not None:
        parts = [part.only(part.keys.index(key)) for part in parts if key in part.keys]
    given = options.probabilities
    return assemble(parts, None if given is None else load_probabilities(given, control), control)


def _check_choice(keys: list[str | None], file: str, key: str | None, single: bool) -> None:
    listed = ", ".join(map(repr, keys[:_KEYS_SHOWN])) + ", ..." * (len(keys) > _KEYS_SHOWN)
    if single and not keys:
        raise InputError(f"{file}: holds no formula, give it a row")
    if len(set(keys)) < len(keys):
        last = {each: at for at, each in enumerate(keys)}
        twice = next(each for at, each in enumerate(keys) if last[each] != at)
        raise InputError(f"{file}: two formulas have the key {twice!r}, rename one")
    if key is not None and key not in keys:
        advice = "it holds just one, so drop --key" if keys == [None] else f"choose from {listed}"
        raise InputError(f"{file}: no formula has the key {key!r}, {advice}")
    if key is None and single and len(keys) > 1:
        raise InputError(f"{file}: holds {len(keys):,} formulas, choose one with --key: {listed}")
