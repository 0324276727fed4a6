"""An exact count in progress: picks the arithmetic, runs the portfolio, evaluates the circuit."""

import decimal
import math
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from dnfcount.engine.outcome import Exact
from dnfcount.errors import UnfinishedError
from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.magnitudes import ONE, ZERO, Interval, fraction, logarithm, rounded
from dnfcount.model.options import Options
from dnfcount.model.precise import FRACTION_BITS, Precise
from dnfcount.preparing.core import Core, extract_core
from dnfcount.preparing.problem import simplify
from dnfcount.preparing.weighing import Weighed
from dnfcount.solving.arithmetic import Arithmetic
from dnfcount.solving.circuit import Circuit
from dnfcount.solving.technique import CELL_BYTES, Technique

if TYPE_CHECKING:  # a large estimate never compiles, and so need not import the kernels that do
    from dnfcount.solving.portfolio import Portfolio

_PROCESS_BYTES = 40_000_000
_SURE_BITS = 50  # of a fixed-point result, which makes 12 digits with some to spare
_MOST_LIMBS = 8
_GRADIENT_BYTES_SHARE = 8  # a backward pass keeps three Decimals for each node
_PRECISION = 38  # digits, which is two words


class ExactCount:
    """Unless `options.exact`, the caller can fall back on sampling, and gives budgets.

    With `symbolic`, the circuit holds for any weights, and so has a gradient.
    """

    def __init__(
        self, weighed: Weighed, options: Options, control: Control, symbolic: bool = False
    ) -> None:
        self.core: Core | None = None
        self.portfolio: Portfolio | None = None
        self.weighed, self._options, self._control = weighed, options, control
        self._symbolic, self._error = symbolic, Fraction(0)
        self._megabytes = options.memory if options.exact or symbolic else costs.EXACT_MEGABYTES
        formula = weighed.distribution.formula
        self._cells = len(formula.literals) + formula.clauses
        self._start_work = costs.COPIED_LITERAL * len(formula.literals)

    def run(self, budget: float = math.inf) -> bool:
        """Go on while the work in all stays within `budget`. Returns whether it is done."""
        memory = self._megabytes * 10**6 - _PROCESS_BYTES
        if self.core is None:
            needed = 0 if self._options.exact or budget == math.inf else CELL_BYTES * self._cells
            if budget < self._start_work or needed > memory:
                return False
            self.core = extract_core(self.weighed, self._control)
            self._control.report(Progress("compiling"))
            if self.core.constant is None:
                share = _GRADIENT_BYTES_SHARE if self._symbolic else 1
                least = min(memory, 2 * CELL_BYTES * self._cells)
                self.portfolio = self._portfolio(self.core, least + (memory - least) // share)
        return self.portfolio is None or self.portfolio.run(budget - self._start_work)

    def finish(self) -> None:
        if not self.run():
            raise self.out_of_memory()

    def out_of_memory(self) -> UnfinishedError:
        return UnfinishedError(f"no exact answer fits in {self._megabytes} MB of memory")

    def close(self) -> None:
        if self.portfolio:
            self.portfolio.close()

    @property
    def work(self) -> float:
        return self._start_work + (self.portfolio.work if self.portfolio else 0)

    @property
    def method(self) -> str:
        return self.portfolio.method if self.portfolio else Technique.SEARCH

    def outcome(self, reason: str) -> Exact:
        """The probability that the options ask for, once it is done."""
        return Exact(self.method, reason, self.value().asked(self._options.complement))

    def circuit(self) -> tuple[Circuit, Ints]:
        """The whole formula's circuit once it is done, and the numbers of its variables."""
        assert self.core
        common, first = self.weighed.common, len(self.core.variables)
        guard = (2 * np.arange(first, first + len(common)) + (common < 0)).astype(np.int32)
        variables = np.concatenate([self.core.variables, np.abs(common)])
        if self.portfolio:
            return self.portfolio.circuit(guard), variables
        from dnfcount.model.nodes import NodeTable

        nodes = NodeTable()
        root = nodes.guarded(guard, int(bool(self.core.constant)))
        return Circuit(nodes.reachable(root), []), variables

    def value(self) -> Precise:
        """The formula's probability, once it is done."""
        from dnfcount.solving.evaluation import exact_value

        circuit, variables = self.circuit()
        distribution, used = self.weighed.distribution, circuit.variables()
        rounds = bool(self._error and circuit.constants)
        # A fraction may shrink when it is reduced, so a somewhat longer one is worked out too.
        most_bits = math.inf if self._options.fraction else 2 * FRACTION_BITS
        chances = None
        if not rounds:
            chances = distribution.short_chances(variables[used], most_bits, self._control)
        if chances is None:
            return self.rounded_value(circuit, variables, self._control)
        ratios = dict(zip(used.tolist(), map(Fraction.as_integer_ratio, chances), strict=True))
        pair = exact_value(circuit, ratios, self._control)
        slow = pair[1].bit_length() > 1e6
        return Precise.of(self._control.aside_if(slow, lambda: fraction(*pair)))

    def rounded_value(
        self, circuit: Circuit, variables: Ints, control: Control, common: bool = True
    ) -> Precise:
        """With `common`, the last variables are those of the common literals."""
        from dnfcount.solving.evaluation import ROUNDINGS_PER_VARIABLE, decimal_values

        with decimal.localcontext(prec=_PRECISION):
            weights = self.weighed.distribution.decimals(variables, control)
            holds, fails = decimal_values(circuit, weights, control)
        relative = Decimal(ROUNDINGS_PER_VARIABLE * (len(variables) + 2)).scaleb(1 - _PRECISION)
        lost = 2 * rounded(self._error, 3) if circuit.constants else ZERO
        if lost and common:
            literals = self.weighed.common.tolist()
            for index, literal in enumerate(literals, len(variables) - len(literals)):
                lost *= weights[2 * index + (literal < 0)]

        def enclosed(side: Decimal) -> Interval:
            lower, upper = side * (1 - relative) - lost, side * (1 + relative) + lost
            return Interval(max(ZERO, lower), min(ONE, upper))

        return Precise(enclosed(holds[-1]), enclosed(fails[-1]))

    def _portfolio(self, core: Core, memory: int) -> "Portfolio":
        from dnfcount.solving.portfolio import Portfolio

        arithmetic = self._arithmetic(core)
        self._error = arithmetic.error
        node_work = costs.DECIMAL_NODE
        if not arithmetic.fixed_limbs:
            node_work = costs.EXACT_NODE + min(FRACTION_BITS, int(arithmetic.bits.sum())) // 16
        return Portfolio(
            core.clauses,
            core.variables,
            arithmetic,
            self._control,
            memory=memory,
            node_work=node_work,
            budgeted=not self._options.exact,
        )

    def _arithmetic(self, core: Core) -> Arithmetic:
        """Exact integers where they are short or wanted, else the fewest limbs that will do."""
        distribution, variables = self.weighed.distribution, core.variables
        if self._symbolic:
            return Arithmetic.of_nodes(len(variables))
        most_bits = math.inf if self._options.fraction else 1.1 * FRACTION_BITS
        if (chances := distribution.short_chances(variables, most_bits, self._control)) is not None:
            return Arithmetic.of_integers(chances)
        problem = simplify(self.weighed, core, self._options.complement)
        bits = _SURE_BITS + math.log2(12 * len(variables))
        bits -= logarithm(problem.free.lower / problem.factor) * math.log2(10)
        if bits > 64 * _MOST_LIMBS:
            return Arithmetic.of_nodes(len(variables))
        all_chances = cache(lambda: distribution.ratios(variables.tolist()))
        return Arithmetic.of_fixed_point(len(variables), all_chances, max(1, math.ceil(bits / 64)))
