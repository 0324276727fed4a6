"""How near a step of the cost model is to a nanosecond, for each kind of counted work."""

import sys
import time

from benchmarks.measure import Setup, table, timed

BUDGET = 1e9
JOBS = {
    "list scan, naive": ("random_100k_k18", "naive"),
    "list scan, Karp-Luby": ("stems_100k_rare", "karp-luby"),
    "ZDD scan, Karp-Luby": ("plant_uneven", "zdd"),
    "search, branching": ("plant_uneven", "decomposition"),
    "search, with tables as leaves": ("random_44_65_k5", "decomposition"),
    "elimination": ("grid_18", "elimination"),
    "elimination, long numbers": ("chain_100k", "elimination"),
    "decision diagram": ("plant_uneven", "decision-diagram"),
}


def cost_model(setup: Setup) -> str:
    def rows():
        for job, (name, kind) in JOBS.items():
            [path] = setup.files([name])
            run = timed(sys.executable, "-m", "benchmarks.costs", path, kind)
            yield job, name, f"{float(run.output):.2f}"

    return table("The cost model", ["work", "formula", "ns a step"], rows())


def _nanoseconds_a_step(path: str, kind: str) -> float:
    import dnfcount
    from dnfcount.engine.layouts import small_zdd
    from dnfcount.model.control import Control
    from dnfcount.model.distribution import Distribution
    from dnfcount.model.options import Method
    from dnfcount.preparing.core import extract_core
    from dnfcount.preparing.problem import simplify
    from dnfcount.preparing.weighing import weigh
    from dnfcount.sampling.batches import growing_sizes, run_batches
    from dnfcount.sampling.layout import Layout
    from dnfcount.sampling.sampler import Sampler
    from dnfcount.solving.arithmetic import Arithmetic
    from dnfcount.solving.portfolio import Portfolio
    from dnfcount.solving.technique import Technique

    distribution, control = Distribution(dnfcount.read(path)), Control()
    weighed = weigh(distribution, control)
    core, work = extract_core(weighed, control), 0
    if kind in list(Technique):
        arithmetic = Arithmetic.of_integers(distribution.chances(core.variables))
        room = {"memory": 2 * 10**9, "node_work": 0, "budgeted": False}
        portfolio = Portfolio(
            core.clauses, core.variables, arithmetic, control, **room, favourite=Technique(kind)
        )
        start = time.perf_counter()
        portfolio.run(10 * BUDGET if kind == Technique.ELIMINATION else BUDGET)
        return (time.perf_counter() - start) * 1e9 / portfolio.work
    layout = Layout.of(core, distribution)
    if kind == "zdd":
        layout, kind = layout._replace(zdd=small_zdd(core, control)), Method.KARP_LUBY
    sampler = Sampler(Method(kind), simplify(weighed, core), layout, eps=0.01)
    start = time.perf_counter()
    for batch in run_batches(sampler, 1, growing_sizes(), control):
        if (work := work + batch.work) > BUDGET:
            break
    return (time.perf_counter() - start) * 1e9 / work


if __name__ == "__main__":
    print(_nanoseconds_a_step(*sys.argv[1:]))
