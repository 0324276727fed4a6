"""Opens a file or stream, and cuts its text into pieces that can be read independently."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedReader
from typing import IO, Any, TypeAlias, cast

from dnfcount.errors import DnfError, InputError
from dnfcount.model.control import Control
from dnfcount.model.formula import Formula
from dnfcount.reading.dimacs import MAX_LINE, parse
from dnfcount.reading.tokens import PADDING

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

PIECE_BYTES = 1 << 20
STDIN = "-"
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def name_of(source: Source) -> str:
    if source == STDIN:
        return "<stdin>"
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "<stream>"))


def read_source(source: Source, control: Control) -> Formula:
    if isinstance(source, str | os.PathLike) and source != STDIN and os.path.isfile(source):
        return _read(source, control)
    return control.aside(lambda: _read(source, control))  # a pipe may stall


def open_source(source: Source, stack: ExitStack) -> BufferedReader:
    """The raw bytes. `stack` closes what was opened here, and leaves a caller's stream open."""
    if source == STDIN:
        if sys.stdin is None:
            raise InputError("<stdin>: standard input is closed, name a file")
        return stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
    if isinstance(source, str | os.PathLike):
        return stack.enter_context(open(source, "rb"))
    if not hasattr(source, "readinto"):
        raise InputError(f"expected a path or a binary stream, not {type(source).__name__}")
    reader: BufferedReader = BufferedReader(cast(Any, source))
    stack.callback(reader.detach)
    return reader


def unreadable(name: str, problem: OSError) -> InputError:
    return InputError(f"{name}: cannot be read ({problem.strerror or problem}), check the path")


def _read(source: Source, control: Control) -> Formula:
    name = name_of(source)
    try:
        with ExitStack() as stack:
            stream = open_source(source, stack)
            # No formula begins with the first byte of a gzip, bzip2 or xz archive.
            if stream.peek(1)[:1] not in (b"\x1f", b"B", b"\xfd"):
                return parse(name, pieces(stream), _size(stream), control)
            return parse(name, _unpacked_pieces(name, stream), 0, control)
    except OSError as problem:
        raise unreadable(name, problem) from None


def _size(stream: IO[bytes]) -> int:
    """The length of a regular file, else 0."""
    try:
        status = os.fstat(stream.fileno())
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def _unpacked_pieces(name: str, archive: IO[bytes]) -> Iterator[bytes]:
    import bz2
    import lzma

    from xopen import xopen

    try:
        stream = xopen(archive, "rb", threads=0)
        # Python's bz2 and lzma would take a damaged later stream for padding, and end early.
        if isinstance(stream, bz2.BZ2File | lzma.LZMAFile):
            cast(Any, stream)._buffer.raw._trailing_error = ()
        yield from pieces(stream)
    except (DnfError, MemoryError):
        raise
    except Exception as problem:  # each decompressor has errors of its own
        raise InputError(
            f"{name}: the archive is truncated or corrupt ({problem}), get a whole copy"
        ) from None


def pieces(stream: IO[bytes], size: int = PIECE_BYTES) -> Iterator[bytes]:
    """The text in order, each piece padded for the kernel and cut where no state carries over."""
    rest = stream.read(len(BYTE_ORDER_MARK)).removeprefix(BYTE_ORDER_MARK)
    while block := stream.read(max(size, len(rest))):
        if cut := block.rfind(b"\n") + 1:
            yield b"".join([rest, memoryview(block)[:cut], PADDING])
            rest = block[cut:]
            continue
        rest += block
        # A final CR may be half of a CRLF.
        cut = rest.rfind(b"\r", 0, -1) + 1 or _cut_inside_clauses(rest)
        if cut:
            yield rest[:cut] + PADDING
            rest = rest[cut:]
        elif len(rest) > MAX_LINE:
            break  # the parser refuses it, and knows its line
    yield rest + PADDING


def _cut_inside_clauses(line: bytes) -> int:
    """Where the last number starts, if the unfinished line holds only numbers; else 0."""
    if line.translate(None, b"0123456789+- \t"):
        return 0
    last = re.search(rb"[^ \t]+[ \t]*\Z", line[-64:])
    return len(line) - len(last[0]) if last and last.start() else 0
