"""Opens a path, standard input or a caller's stream."""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from io import BufferedReader, BytesIO, TextIOWrapper
from typing import IO, Any, TypeAlias, TypeVar, cast

from dnfcount.errors import InputError
from dnfcount.model.control import Control, Progress
from dnfcount.reading.faults import not_text

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]
Value = TypeVar("Value")

STDIN = "-"
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
PIECE_BYTES = 1 << 20
MAX_LINE = 1 << 26  # bytes; only a line of DIMACS clauses may be longer
MAX_TEXT = 2 * 10**9  # bytes, in a format that is read whole
ARCHIVE_ENDINGS = (".gz", ".bz2", ".xz")


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "<stdin>" if source == STDIN else os.fspath(source)
    if not hasattr(source, "readinto"):
        raise InputError(f"expected a path or a binary stream, not {type(source).__name__}")
    return str(getattr(source, "name", "<stream>"))


def open_source(source: Source, stack: ExitStack) -> BufferedReader:
    """The raw bytes. `stack` closes what was opened here, and leaves a caller's stream open."""
    if source == STDIN:
        if sys.stdin is None:
            raise InputError("<stdin>: standard input is closed, name a file")
        return stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
    if isinstance(source, str | os.PathLike):
        return stack.enter_context(open(source, "rb"))
    reader: BufferedReader = BufferedReader(cast(Any, source))
    stack.callback(reader.detach)
    return reader


def unreadable(name: str, problem: OSError) -> InputError:
    return InputError(f"{name}: cannot be read ({problem.strerror or problem}), check the path")


def ending_of(name: str) -> str:
    """The ending that tells the format: `.csv` for `CUTS.CSV.gz`."""
    stem, ending = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if ending in ARCHIVE_ENDINGS else ending


def text_of(source: Source, control: Control) -> bytes:
    """The whole content, less any byte-order mark. Refuses what is plainly not text."""
    name = name_of(source)

    def read(stream: IO[bytes]) -> bytes:
        text = BytesIO()
        block = stream.read(PIECE_BYTES).removeprefix(BYTE_ORDER_MARK)
        if fault := not_text(block[:1000]):
            raise InputError(f"{name}:1: {fault}")
        while text.write(block):
            if text.tell() > MAX_TEXT:
                raise InputError(f"{name}: is past the limit of {MAX_TEXT:,} bytes, split it")
            control.report(Progress("reading", text.tell()))
            block = stream.read(PIECE_BYTES)
        return text.getvalue()

    return consume(source, read, control)


def lines_of(text: bytes) -> TextIOWrapper:
    """Bytes that are not UTF-8 are kept, so that a name matches itself in any one encoding."""
    return TextIOWrapper(BytesIO(text), "utf-8", "surrogateescape")


def consume(source: Source, read: Callable[[IO[bytes]], Value], control: Control) -> Value:
    """Call `read` on the source's content, decompressed if need be."""
    name = name_of(source)

    def run() -> Value:
        try:
            with ExitStack() as stack:
                stream = open_source(source, stack)
                # These are the first bytes of gzip, bzip2 and xz archives.
                if stream.peek(1)[:1] not in (b"\x1f", b"B", b"\xfd"):
                    return read(stream)
                from dnfcount.reading.archives import unpacked

                return read(unpacked(stream, name, control))
        except OSError as problem:
            raise unreadable(name, problem) from None

    if isinstance(source, str | os.PathLike) and source != STDIN and os.path.isfile(source):
        return run()
    return control.aside(run)  # a pipe may stall
