"""Decompresses gzip, bzip2 and xz. The content tells which, since a file's name may be wrong."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader, RawIOBase
from itertools import chain
from typing import IO, TYPE_CHECKING

from dnfcount.errors import DnfError, InputError
from dnfcount.model.control import Control
from dnfcount.reading.source import PIECE_BYTES

if TYPE_CHECKING:
    from bz2 import BZ2Decompressor
    from lzma import LZMADecompressor

    from _typeshed import WriteableBuffer


def unpacked(stream: BufferedReader, name: str, control: Control) -> IO[bytes]:
    """The archive's content, or the same bytes if they only begin like an archive."""

    def checked() -> Iterator[bytes]:
        try:
            for block in _blocks(stream):
                control.check()
                yield block
        except (DnfError, MemoryError, ImportError):
            raise
        except Exception as problem:  # each decompressor has errors of its own
            raise InputError(
                f"{name}: the archive is truncated or corrupt ({problem}), get a whole copy"
            ) from None

    return BufferedReader(_Joined(checked()))


def _blocks(stream: BufferedReader) -> Iterator[bytes]:
    if stream.peek(1).startswith(b"\x1f"):
        from xopen import xopen

        return iter(partial(xopen(stream, "rb", threads=0, format="gz").read, PIECE_BYTES), b"")
    head = stream.read(10)
    blocks = chain([head], iter(partial(stream.read, PIECE_BYTES), b""))
    if head.startswith(b"\xfd7zXZ\0"):
        import lzma

        return _streams(blocks, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ))
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", head):
        import bz2

        return _streams(blocks, bz2.BZ2Decompressor)
    return blocks


def _streams(
    blocks: Iterator[bytes], start: "Callable[[], BZ2Decompressor | LZMADecompressor]"
) -> Iterator[bytes]:
    """Python's `bz2.open` and `lzma.open` end in silence at padding or a damaged later stream."""
    stream = None
    for block in blocks:
        while stream or (block := block.lstrip(b"\0")):
            stream = stream or start()
            yield stream.decompress(block, PIECE_BYTES)
            block = b""
            if stream.eof:
                block, stream = stream.unused_data, None
            elif stream.needs_input:
                break
        yield b""  # so that endless padding can be interrupted
    if stream:
        raise EOFError("it ends inside a stream")


class _Joined(RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        room, block = memoryview(buffer), self._rest or memoryview(next(self._blocks, b""))
        size = min(len(room), len(block))
        room[:size], self._rest = block[:size], block[size:]
        return size
