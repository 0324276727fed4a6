"""Sampled importance at the default eps, on formulas that do not compile."""

from benchmarks.formulas import TRUNCATED
from benchmarks.measure import DNFCOUNT, Setup, figure, table, timed

RANDOM = ["random_15k_k13", "random_100k_k18", "random_100_1000_k12"]
LIMIT = 60


def importance(setup: Setup) -> str:
    def rows():
        for path in setup.files([*RANDOM, *TRUNCATED]) + setup.lists:
            words = path, "--top", 20, "--format", "json", "-s", 1, "--timeout", LIMIT
            run = timed(DNFCOUNT, "importance", *words)
            if not run.output:
                yield path.stem, "", f">{LIMIT}"
            elif not run.row["exact"]:
                yield path.stem, f"{run.row['variables']:,}", figure(run.seconds)

    return table(
        "Sampled importance, for the first 20 rows", ["formula", "variables", "seconds"], rows()
    )
