"""`estimate` and `exact`: one file here, or many over workers."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from dnfcount.batch.files import Found, find_files
from dnfcount.batch.one import count_source
from dnfcount.cli import output as streams
from dnfcount.cli.destination import Destination
from dnfcount.display.progress import ProgressDisplay
from dnfcount.errors import OptionError
from dnfcount.model.control import Control, Progress
from dnfcount.model.declaration import checked
from dnfcount.model.options import Options
from dnfcount.model.result import Result
from dnfcount.reading.source import name_of

if TYPE_CHECKING:
    from dnfcount.batch.cluster import Cluster


def run_counts(
    paths: tuple[str, ...],
    style: str | None,
    with_filename: bool,
    output: str | None,
    resume: bool,
    cluster: str | None,
    quiet: bool,
    plot: str | None = None,
    **settings: Any,
) -> int:
    paths = streams.paths_or_stdin(*paths)
    many = len(paths) > 1 or (paths[0] != "-" and os.path.isdir(paths[0]))
    if plot and many:
        raise OptionError("--plot takes a single formula")
    destination = Destination(output, style, resume, many, with_filename)
    if not settings.get("exact") and settings["seed"] is None:
        settings["seed"] = destination.earlier_seed()
    options = checked(Options, settings, Options)
    options = replace(options, seed=options.seed_used)
    picture = None
    if plot:
        from dnfcount.display.plot import Plot

        picture = Plot(plot)
    statuses = set()
    with ExitStack() as stack:
        remote = None
        if cluster:
            from dnfcount.batch.cluster import Cluster

            remote = stack.enter_context(closing(Cluster(cluster)))
        stack.enter_context(destination.opened(options))
        display = stack.enter_context(closing(ProgressDisplay(streams.wants_progress(quiet))))
        cancel = _cancel_on_interrupt()

        def to_do() -> Iterator[Found]:
            return (found for found in find_files(paths) if not destination.has(found.path))

        def watch(progress: Progress) -> None:
            display.watch(progress)
            if picture:
                picture.watch(progress)

        if many:
            total = sum(1 for _ in to_do()) if streams.wants_progress(quiet) else None
            results = _side_by_side(to_do(), total, options, remote, cancel, display, stack)
        else:
            display.start()
            control = Control(options.cores, options.timeout, cancel, watch, remote)
            results = (count_source(found.path, options, control) for found in to_do())
        for result in results:
            statuses.add(result.status)
            with display.cleared():
                destination.write(result)
                if result.error:
                    streams.say(_complaint(result))
            if picture and result.lower is not None:
                picture.save(result)
    destination.finish((name_of(found.path) for found in find_files(paths)), quiet)
    if cancel.is_set():
        return streams.INTERRUPTED
    if "error" in statuses:
        return streams.BAD_INPUT
    return streams.UNFINISHED if "partial" in statuses else streams.DONE


def _side_by_side(
    files: Iterator[Found],
    total: int | None,
    options: Options,
    remote: "Cluster | None",
    cancel: threading.Event,
    display: ProgressDisplay,
    stack: ExitStack,
) -> Iterator[Result]:
    from dnfcount.batch.processes import Processes
    from dnfcount.batch.run import run_batch

    first = list(islice(files, options.cores))
    if not first:
        return
    workers = remote or stack.enter_context(closing(Processes(len(first))))
    each = replace(options, jobs=1 if remote else options.cores // len(first))
    display.watch(Progress("counting files", 0, total))
    display.start(import_now=True)
    for done, result in enumerate(run_batch(chain(first, files), each, workers, cancel), 1):
        display.watch(Progress("counting files", done, total))
        yield result


def _cancel_on_interrupt() -> threading.Event:
    """The first Ctrl-C ends the count with the bounds so far. A second ends the process."""
    cancel = threading.Event()

    def interrupt(*_: object) -> None:
        if cancel.is_set():
            raise KeyboardInterrupt
        cancel.set()

    signal.signal(signal.SIGINT, interrupt)
    return cancel


def _complaint(result: Result) -> str:
    if result.lower is None:
        return str(result.error)
    return f"{result.error} (partial: the count is from {result.lower:g} to {result.upper:g})"
