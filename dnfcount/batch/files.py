"""Finds the formulas that command-line paths stand for."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SUFFIXES = tuple(f".dnf{packing}" for packing in ("", ".gz", ".bz2", ".xz"))


class Found(NamedTuple):
    path: str
    error: str | None = None  # for a directory that yields nothing, or cannot be listed


def find_files(paths: Iterable[str]) -> Iterator[Found]:
    """Paths in the order given, each directory's files sorted, one listing in memory at a time."""
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            yield Found(path)
            continue
        files = _walk(path)
        yield next(files, Found(path, f"{path}: holds no *.dnf file, name the files instead"))
        yield from files


def _walk(directory: str) -> Iterator[Found]:
    try:
        names = sorted(os.listdir(directory))
    except OSError as problem:
        yield Found(directory, f"{directory}: cannot be listed ({problem.strerror})")
        return
    for name in names:
        path = os.path.join(directory, name)
        if not os.path.isdir(path):
            if name.lower().endswith(SUFFIXES):
                yield Found(path)
        elif not os.path.islink(path):  # a link may lead in a circle
            yield from _walk(path)
