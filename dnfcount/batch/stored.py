"""What identifies a stored row: its formula, the digests of its inputs, and its options."""

import shlex
import zlib
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import NamedTuple, Self

from dnfcount.batch.records import Line, Record
from dnfcount.model.declaration import declared
from dnfcount.model.options import Options
from dnfcount.model.read_options import ReadOptions

# These cannot change a finished answer. Every other option, present or future, tells rows apart.
_INCIDENTAL = ("jobs", "timeout", "memory", "key")
_SAMPLING_ONLY = ("eps", "delta", "rule")
_CHECKED = ("key", "status", "count", "probability", "lower", "upper", "fraction", "verdict")


def options_text(options: Options, reading: ReadOptions) -> str:
    """Like `eps=0.05 delta=0.001 method=auto rule=adaptive seed=1`, in ASCII."""
    words = []
    for group in (options, reading):
        for name in declared(type(group)):
            value = getattr(group, name)
            unused = name in _INCIDENTAL or (options.exact and name in _SAMPLING_ONLY)
            if not (unused or value is None or value is False or value == ()):
                parts = value if isinstance(value, tuple) else [value]
                texts = (str(part).encode("unicode_escape").decode() for part in parts)
                words += [f"{name}={shlex.quote(text)}" for text in texts]
    if options.above is not None and reading.probabilities is not None:
        words.append("tested=count")  # a row without this may have tested a frequency's share
    return " ".join(words)


@cache
def option_in(text: str, name: str) -> str | None:
    """One option's value in an `options_text`."""
    try:
        pairs = (word.partition("=") for word in shlex.split(text))
    except ValueError:
        return None
    return next((value for option, _, value in pairs if option == name), None)


def checksum(record: Record) -> str:
    """Shows whether a row's answer has been altered, as by a spreadsheet that rounds it."""
    answer = "|".join([str(record.get(name) or "") for name in _CHECKED])
    return f"crc32:{zlib.crc32(answer.lower().encode(errors='replace')):08x}"


class Row(NamedTuple):
    """A stored row. Its cells are text in either syntax. Those with no value, but `key`, are ""."""

    line: str
    key: str | None
    file: str
    status: str
    lower: str
    seed: str
    digest: str
    table_digest: str
    options: str
    intact: bool

    @classmethod
    def of(cls, line: Line) -> Self:
        record = line.record
        file, status, lower, seed, digest, table, options = (
            "" if record.get(name) is None else str(record[name]) for name in cls._fields[2:-1]
        )
        key = None if record.get("key") is None else str(record["key"])
        intact = record.get("checksum") == checksum(record)
        return cls(line.text, key, file, status, lower, seed, digest, table, options, intact)


def contradicts(old: Record, new: Record) -> bool:
    """Whether two rows answer the same question, and cannot both be right about one formula."""

    def same(*names: str) -> bool:
        return all(str(old[name]).lower() == str(new[name]).lower() for name in names)

    if not same("given", "complement") or option_in(str(new.get("options") or ""), "set"):
        return False
    try:
        lowers, uppers = (
            [Decimal(str(row[end])) for row in (old, new)] for end in ("lower", "upper")
        )
        return max(lowers) > min(uppers) or not same("variables", "clauses")
    except InvalidOperation:
        return False
