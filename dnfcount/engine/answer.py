"""Finds the probability asked for, exactly or by sampling, as far as the limits allow."""

from contextlib import closing
from decimal import Decimal
from fractions import Fraction

from dnfcount.engine.choice import ASKED, choose_sampler, goal_of
from dnfcount.errors import UnfinishedError
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import ONE, ZERO, Interval
from dnfcount.model.options import Options
from dnfcount.preparing.bounds import Question, pose
from dnfcount.preparing.survey import Core, Survey
from dnfcount.sampling.adaptive import adaptive
from dnfcount.sampling.goal import Standing
from dnfcount.sampling.sampler import Sampler
from dnfcount.solving.race import Race

# In counted steps of about a nanosecond.
FIRST_EXACT_WORK = 9e6
FIRST_EXACT_WORK_FOR_COMPLEMENT = 400e6
MOST_PRODUCT_WORK = 100e6
MOST_EXACT_WORK = 10e9
HOPELESS_WORK = 1e14
HOPELESS_WORK_FOR_COMPLEMENT = 1e12  # with no timeout: a complement may be empty, and never end
EXACT_MEMORY = 400  # megabytes
EXACT_SHARE = 0.08  # of the sampling work, which has every core where the exact attempt has one


class Answer:
    """Runs on construction, inside `wide_arithmetic`. `error` says why, if it did not finish."""

    def __init__(
        self,
        distribution: Distribution,
        options: Options,
        control: Control,
        survey: Survey | None = None,
    ) -> None:
        self.method, self.reason = options.method, ASKED
        self.exact: Fraction | None = None
        self.estimate: Decimal | None = None
        self.bounds = Interval(ZERO, ONE)
        self.samples = 0
        self.error: str | None = None
        self._distribution, self._options, self._control = distribution, options, control
        self._core: Core | None = None
        self._race: Race | None = None
        try:
            self._survey = survey or Survey(distribution, control)
            if options.method == "auto":
                memory = options.memory if options.exact else EXACT_MEMORY
                self._race = Race(self._survey, memory, control, budgeted=not options.exact)
            self._solve()
        except UnfinishedError as stop:
            self.error = str(stop)
            core = self._core or (self._race.core if self._race else None)
            if core and not self.samples:
                self.bounds = pose(self._survey, core, options.complement).free
        finally:
            if self._race:
                self._race.close()

    def _solve(self) -> None:
        options, race = self._options, self._race
        if options.method == "inclusion-exclusion":
            from dnfcount.solving.inclusion_exclusion import inclusion_exclusion

            self._core = self._survey.core()
            self._settle(inclusion_exclusion(self._core, self._distribution, self._control))
        elif race and options.exact:
            race.finish()
            self._settle_race(race, "the first technique to finish")
        elif race and race.run(
            FIRST_EXACT_WORK_FOR_COMPLEMENT if options.complement else FIRST_EXACT_WORK
        ):
            self._settle_race(race, "an exact count was cheap")
        else:
            drops_tail = options.rule == "adaptive" and not options.complement
            self._core = self._survey.core(options.eps / 100 if drops_tail else 0)
            if self._core.constant is None:
                self._sample(pose(self._survey, self._core, options.complement))
            else:
                self._settle_constant(self._core)

    def _settle_constant(self, core: Core) -> None:
        """The answer is a product of weights, which doubles give if fractions would be slow."""
        self.method = self._race.method if self._race else self.method
        self.reason = "nothing was left to sample"
        if self._distribution.exact_work(len(self._survey.common)) > MOST_PRODUCT_WORK:
            bounds = pose(self._survey, core, self._options.complement).free
            middle = (bounds.lower + bounds.upper) / 2
            if middle and goal_of(self._distribution, self._options).within_eps(middle, bounds):
                self.estimate, self.bounds = middle, bounds
                return
        self._settle(Fraction(bool(core.constant)))

    def _settle_race(self, race: Race, reason: str) -> None:
        self._settle(race.probability())
        self.method, self.reason, self.samples = race.method, reason, 0

    def _settle(self, core_probability: Fraction) -> None:
        probability = self._survey.with_common(core_probability)
        self.exact = 1 - probability if self._options.complement else probability

    def _sample(self, question: Question) -> None:
        options, control, race = self._options, self._control, self._race
        goal = goal_of(self._distribution, options)
        if 4 * question.margin * (question.free.upper if goal.absolute else 1) > goal.eps:
            self._give_up(f"eps {options.eps:g} is finer than sampling can resolve")
            return
        sampler, self.reason = choose_sampler(self._distribution, question, goal, options, control)
        self.method = sampler.name
        if options.rule == "adaptive":
            standings = adaptive(sampler, goal, options.seed, control)
        else:
            from dnfcount.sampling.fixed import fixed

            standings = fixed(options.rule, sampler, goal, options.seed, control)
        with closing(standings):
            for standing in standings:
                self.estimate, self.bounds = standing.estimate, standing.bounds
                self.samples = standing.tally.samples
                total = float(max(standing.expected, Decimal(self.samples)))
                progress = Progress("sampling", self.samples, total, self.estimate, self.bounds)
                work = float(standing.work_for(max(standing.fewest, Decimal(self.samples))))
                hopeless = work > self._work_limit()
                # Free bounds that happen to be tight must not pass for the work of a named method.
                if standing.finished and not (hopeless and options.method == "naive"):
                    control.show(progress)
                    if goal.decided(self.bounds) and not goal.within_eps(
                        self.estimate, self.bounds
                    ):
                        self.estimate = None
                    return
                control.report(progress)
                if hopeless:
                    self._give_up(_hopeless(sampler, standing, options))
                    return
                if race and race.run(min(EXACT_SHARE * work, MOST_EXACT_WORK)):
                    self._settle_race(race, "an exact count was cheaper than sampling this finely")
                    return

    def _work_limit(self) -> float:
        open_ended = self._options.complement and self._options.timeout is None
        return HOPELESS_WORK_FOR_COMPLEMENT if open_ended else HOPELESS_WORK

    def _give_up(self, message: str) -> None:
        if not (self._race and self._race.run(MOST_EXACT_WORK)):
            raise UnfinishedError(message)
        self._settle_race(self._race, "sampling was out of reach")


def _hopeless(sampler: Sampler, standing: Standing, options: Options) -> str:
    if options.complement:
        remedy = "`dnfcount exact --complement`, or --absolute"
    elif options.method == "naive" and sampler.question.weight < Decimal("0.01"):
        remedy = "--method karp-luby"
    elif options.rule != "adaptive":
        remedy = "--rule adaptive"
    else:
        remedy = "a larger --eps, --method auto, or `dnfcount exact`"
    size = "boundlessly many" if standing.fewest.is_infinite() else f"{standing.fewest:.1e} or more"
    return f"{sampler.name} with the {options.rule} rule would need {size} samples: use {remedy}"
