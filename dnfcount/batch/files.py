"""Finds the files that command-line paths stand for, and takes their bytes and digests."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from dnfcount.errors import DnfError, InputError, OptionError
from dnfcount.model.control import Control
from dnfcount.reading.source import STDIN, name_of, open_source, unreadable


class Found(NamedTuple):
    path: str
    problem: InputError | None = None  # of a directory that yields nothing, or cannot be listed


def is_directory(path: str) -> bool:
    return path != STDIN and os.path.isdir(path)


def is_stream(path: str) -> bool:
    """Whether the name stands for other content each time, as a pipe's does."""
    inherited = path in (STDIN, "/dev/stdin") or path.startswith("/dev/fd/")
    return inherited or (os.path.exists(path) and not os.path.isfile(path))


def same_file(first: str, second: str) -> bool:
    """Also for files that do not exist yet."""
    try:
        return os.path.samefile(first, second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def find_files(
    paths: Iterable[str], endings: tuple[str, ...], spared: list[str]
) -> Iterator[Found]:
    """Paths in the order given, each directory's files sorted, one listing in memory at a time.

    A directory does not yield the `spared` files, such as the run's own results.
    """
    for path in paths:
        if not is_directory(path):
            yield Found(path)
            continue
        files = (
            found
            for found in _walk(path, endings)
            if not any(same_file(found.path, other) for other in spared)
        )
        empty = f"{path}: holds no *{endings[0]} file, name the files or their format with --from"
        yield next(files, Found(path, InputError(empty)))
        yield from files


def _walk(directory: str, endings: tuple[str, ...]) -> Iterator[Found]:
    try:
        names = sorted(os.listdir(directory))
    except OSError as problem:
        yield Found(directory, InputError(f"{directory}: cannot be listed ({problem.strerror})"))
        return
    for name in names:
        path = os.path.join(directory, name)
        if not os.path.isdir(path):
            if name.lower().endswith(endings):
                yield Found(path)
        elif not os.path.islink(path):  # a link may lead in a circle
            yield from _walk(path, endings)


class Snapshot(NamedTuple):
    """A file's bytes, read once, so that its digest is that of the very bytes that are counted."""

    name: str
    content: bytes
    digest: str

    def open(self) -> io.BytesIO:
        stream = io.BytesIO(self.content)
        stream.name = self.name
        return stream


def snapshot(path: str, control: Control) -> Snapshot:
    import hashlib

    def take() -> Snapshot:
        with ExitStack() as stack:
            content = open_source(path, stack).read()
        return Snapshot(name_of(path), content, f"sha256:{hashlib.sha256(content).hexdigest()}")

    try:
        return control.aside(take)  # a pipe may stall, and a large file takes seconds
    except OSError as problem:
        raise unreadable(name_of(path), problem) from None


@contextmanager
def writing(name: str) -> Iterator[None]:
    """Names the file whose write has failed."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise DnfError(f"{name}: cannot be written ({problem.strerror or problem})") from None


def write_whole(descriptor: int, content: bytes | memoryview) -> None:
    """With no buffer, so nothing is left to flush. A signal or a full disk cuts a write short."""
    rest = memoryview(content)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def write_new(path: str, pieces: Iterable[bytes]) -> None:
    """Overwrites no file, and leaves none half written."""
    if os.path.isfile(path):
        raise OptionError(f"{path} exists: name another file")
    device = is_stream(path)
    with writing(path):
        file = open(path, "wb" if device else "xb")  # noqa: SIM115
        try:
            with file:
                file.writelines(pieces)
        except BaseException:
            if not device:
                os.unlink(path)
            raise
