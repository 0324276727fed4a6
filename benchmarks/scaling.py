"""Threads, memory and growth with size."""

from benchmarks.formulas import SHAPES, STANDARD
from benchmarks.measure import Setup, estimates, figure, median, table


def scaling(setup: Setup) -> str:
    large, tenth, k18, stems = setup.files(
        ["random_1m_k20", "tenth_of_random_1m", "random_100k_k18", "stems_100k_rare"]
    )

    def threads():
        for path, eps, delta in ((large, 0.01, 0.05), (k18, 0.005, 0.05), (stems, 0.01, 1e-4)):
            one, two = (
                median(estimates(path, eps, "-j", jobs, delta=delta)).seconds for jobs in (1, 2)
            )
            yield (
                f"{path.stem}, ε = {eps}, δ = {delta}",
                figure(one),
                figure(two),
                f"{one / two:.2f}",
            )

    def growth():
        for eps in (0.1, 0.01):
            small, big = (median(estimates(path, eps)).seconds for path in (tenth, large))
            yield eps, figure(small), figure(big), figure(big / small)

    def memory():
        names = [name for name in STANDARD | SHAPES if "15k" not in name]
        for path in setup.files(names):
            [run] = estimates(path, 0.01, "-j", 2, runs=1)
            yield path.stem, figure(run.seconds), figure(run.megabytes)

    return (
        table("Threads, in seconds", ["run", "one", "two", "ratio"], threads())
        + table("Ten times the size, in seconds", ["ε", "100,000", "1,000,000", "ratio"], growth())
        + table("Peak memory at ε = 0.01, two threads", ["formula", "seconds", "MB"], memory())
    )
