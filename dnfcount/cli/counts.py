"""`estimate` and `exact`: from paths to results, in a file or on standard output."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from dnfcount.batch.files import Found, find_files, is_directory, snapshot, writing
from dnfcount.batch.job import Job
from dnfcount.batch.run import Run
from dnfcount.batch.tasks import Finished, Rows
from dnfcount.cli import output
from dnfcount.cli.destination import Destination, Target, opened
from dnfcount.cli.interruption import GRACE_SECONDS, PLOT_GRACE_SECONDS, cancel_on_interrupt
from dnfcount.cli.paths import check_outputs, table_path
from dnfcount.cli.watching import Watcher
from dnfcount.display.formats import OutputFormat
from dnfcount.display.writers import Layout
from dnfcount.errors import OptionError
from dnfcount.model.control import Control, Flag, Progress
from dnfcount.model.declaration import checked
from dnfcount.model.options import Options
from dnfcount.model.read_options import ReadKeywords, ReadOptions
from dnfcount.model.result import Result
from dnfcount.reading.formulas import endings, load_probabilities
from dnfcount.reading.source import name_of

if TYPE_CHECKING:
    from dnfcount.batch.cluster import Cluster
    from dnfcount.batch.store import Store
    from dnfcount.display.plot import Plot


class Counting(NamedTuple):
    """What the command line has asked for."""

    paths: list[str]
    options: Options
    reading: ReadKeywords
    target: Target
    resume: bool
    cluster: str | None
    quiet: bool
    plot: str | None = None

    def run(self) -> int:
        """Whatever can refuse the run does so before the results file is made."""
        read_options = checked(ReadOptions, self.reading, ReadKeywords)
        self._check()
        picture = self._picture()
        with ExitStack() as stack:
            grace = PLOT_GRACE_SECONDS if picture else GRACE_SECONDS
            cancel = stack.enter_context(cancel_on_interrupt(grace))
            cluster = self._connect(cancel, stack)
            loading = Control(self.options.cores, self.options.timeout, cancel)
            reading, table_digest = self._with_table(loading)
            spent = loading.seconds
            layout = Layout(many_files=self._many, with_key=read_options.key is None)
            stored = self.target.can_resume
            destination = stack.enter_context(opened(self.target, layout, stored, self.resume))
            store = destination.store
            job = self._job(reading, store)
            if store:
                store.begin(job.options, read_options, table_digest)
            run = Run(job, cancel, store.finished if store else lambda _: Finished(), cluster)
            with closing(Watcher(output.wants_progress(self.quiet))) as watcher:
                if self._many:
                    shown = output.wants_progress(self.quiet)
                    watcher.start_batch(sum(1 for _ in self._files(read_options)) if shown else 0)
                    rows = run.many_files(self._files(read_options))
                else:
                    watcher.start_formula()
                    control = _control(run, watcher, picture).restarted(spent)
                    rows = run.one_file(self.paths[0], control)
                self._deliver(rows, destination, watcher, picture)
        return output.INTERRUPTED if cancel.is_set() else destination.exit_status

    @property
    def _many(self) -> bool:
        return len(self.paths) > 1 or is_directory(self.paths[0])

    def _check(self) -> None:
        if self.plot and self._many:
            raise OptionError("--plot takes a single formula")
        if self.resume and not self.target.can_resume:
            raise OptionError("--resume needs -o FILE, in the json or csv format")
        outputs = {"-o": self.target.path, "--plot": self.plot}
        check_outputs(outputs, [*self.paths, table_path(self.reading)])

    def _picture(self) -> "Plot | None":
        if not self.plot:
            return None
        from dnfcount.display.plot import Plot

        return Plot(self.plot)

    def _connect(self, cancel: Flag, stack: ExitStack) -> "Cluster | None":
        if not self.cluster:
            return None
        from dnfcount.batch.cluster import Cluster

        tell = (lambda _: None) if self.quiet else output.say
        return stack.enter_context(
            closing(Cluster(self.cluster, self.options.timeout, cancel, tell))
        )

    def _with_table(self, control: Control) -> tuple[ReadKeywords, str | None]:
        """Reads the probabilities once for all the files. Also returns their digest."""
        if (path := table_path(self.reading)) is None:
            return self.reading, None
        reading = copy(self.reading)
        with output.limits_named(name_of(path)):
            taken = snapshot(path, control) if self.target.can_resume else None
            reading["probabilities"] = load_probabilities(taken.open() if taken else path, control)
        return reading, taken.digest if taken else None

    def _job(self, reading: ReadKeywords, store: "Store | None") -> Job:
        options, format = self.options, self.target.format
        if not options.exact and options.seed is None:
            earlier = store.earlier_seed() if store else None
            options = replace(options, seed=options.seed_used if earlier is None else earlier)
        if format is OutputFormat.REPORT and not (self._many or "by" in reading):
            options = replace(options, approximations=True)
        return Job(
            options,
            reading,
            single="key" in reading or self.plot is not None,
            in_full=format is OutputFormat.COMPETITION
            or (options.exact and format is not OutputFormat.REPORT),
            stored=store is not None,
        )

    def _files(self, options: ReadOptions) -> Iterator[Found]:
        spared = [path for path in (self.target.path, table_path(self.reading)) if path]
        return find_files(self.paths, endings(options.format), spared)

    def _deliver(
        self,
        batches: Generator[Rows, None, None],
        destination: Destination,
        watcher: Watcher,
        picture: "Plot | None",
    ) -> None:
        store, skipped = destination.store, 0
        with closing(batches):
            for rows in batches:
                results = [entry for entry in rows.entries if isinstance(entry, Result)]
                skipped += len(rows.entries) - len(results)
                if store:
                    store.add(rows)
                with watcher.cleared():
                    destination.write(results)
                if picture and results and results[0].lower is not None:
                    with writing(str(self.plot)):
                        picture.save(results[0])
                if any(entry.key is not None for entry in rows.entries[:1]):
                    watcher.start_batch()
                watcher.advance(rows)
        watcher.close()
        if store:
            store.tidy()
        if skipped and not self.quiet:
            output.say(f"{self.target.path}: skipped {skipped:,} already finished")


def _control(run: Run, watcher: Watcher, picture: "Plot | None") -> Control:
    def watch(progress: Progress) -> None:
        watcher.watch(progress)
        if picture:
            picture.watch(progress)

    options = run.job.options
    return Control(options.cores, options.timeout, run.cancel, watch, run.cluster)
