"""Where results go: standard output or a file, in the format asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from dnfcount.cli import output
from dnfcount.display.formats import OutputFormat
from dnfcount.display.writers import WRITERS, Layout, Writer, notation
from dnfcount.errors import OptionError
from dnfcount.model.result import Result

if TYPE_CHECKING:
    from dnfcount.batch.store import Store


class Target(NamedTuple):
    """A format, and a file or else standard output."""

    format: OutputFormat
    path: str | None
    with_filename: bool

    @classmethod
    def of(cls, style: str | None, path: str | None, with_filename: bool) -> "Target":
        """From the values of `flags.destination`."""
        if path is None:
            output.require_stdout()
            style = output.default_style(style)
        elif style == OutputFormat.REPORT:
            raise OptionError("the report is for a terminal: give -o another --format")
        elif style is None:
            style = OutputFormat.CSV if path.lower().endswith(".csv") else OutputFormat.JSON
        return cls(OutputFormat(style), path, with_filename)

    @property
    def can_resume(self) -> bool:
        return self.path is not None and self.format in (OutputFormat.JSON, OutputFormat.CSV)


class _Sink(NamedTuple):
    writer: Writer
    write: Callable[[str], None]


class Destination:
    """Prints results, complains of those that are not `ok`, and keeps the exit status."""

    def __init__(self, sinks: list[_Sink], store: "Store | None") -> None:
        self._sinks, self.store = sinks, store
        self._statuses: set[str] = set()

    def write(self, results: Sequence[Result]) -> None:
        for writer, write in self._sinks:
            write("".join(map(writer.row, results)))
        for result in results:
            if result.error:
                self._statuses.add(result.status)
                output.say(_complaint(result))

    @property
    def exit_status(self) -> int:
        if "error" in self._statuses:
            return output.BAD_INPUT
        return output.UNFINISHED if self._statuses else output.DONE


@contextmanager
def opened(
    target: Target, layout: Layout, stored: bool = False, resume: bool = False
) -> Iterator[Destination]:
    """With a file, a terminal still gets the report.

    If `stored`, the file is left to the destination's `store`, to which the caller adds rows.
    """
    layout = layout._replace(with_file=layout.with_file or target.with_filename)
    sinks, store = [], None
    with ExitStack() as stack:
        if target.path is None:
            sinks.append(_Sink(WRITERS[target.format](layout), output.emit))
        else:
            from dnfcount.batch.locked import LockedFile
            from dnfcount.batch.store import Store

            file = stack.enter_context(closing(LockedFile(target.path, resume)))
            if stored:
                store = Store(file, notation(target.format))
            else:
                sinks.append(_Sink(WRITERS[target.format](layout), file.append))
            if output.on_terminal():
                sinks.append(_Sink(WRITERS[OutputFormat.REPORT](layout), output.emit))
        for writer, write in sinks:
            write(writer.header())
        yield Destination(sinks, store)
        for writer, write in sinks:
            write(writer.footer())


def _complaint(result: Result) -> str:
    message = str(result.error)
    if result.status == "partial":
        message = output.with_remedy(message, result.file, result.key)
    if result.lower is None:
        return message
    return f"{message} (partial: the count is from {result.lower:g} to {result.upper:g})"
