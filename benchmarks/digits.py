"""Time against digits on truncated cut-set lists, beside an earlier release if one is named."""

import statistics

from benchmarks.formulas import TRUNCATED
from benchmarks.measure import DNFCOUNT, Setup, figure, median, table, timed

DIGITS = (2, 3, 4, 5)
LIMIT, EARLIER_LIMIT = 15, 100


def digits(setup: Setup) -> str:
    paths, curves, ratios = setup.files(TRUNCATED) + setup.lists, {}, []

    def run(command, path, places, runs, limit=LIMIT):
        words = "estimate", path, "-e", 10.0**-places, "--format", "json", "--timeout", limit
        return median(timed(command, *words, "-s", seed) for seed in range(1, runs + 1))

    def cell(done, limit=LIMIT):
        return figure(done.seconds) if done.output else f">{limit}"

    def rows():
        for path in paths:
            runs = [run(DNFCOUNT, path, places, 3 if places < 5 else 1) for places in DIGITS]
            curves[path.stem] = [done.seconds if done.output else None for done in runs]
            cells = [path.stem, f"{runs[0].row['clauses']:,}", *map(cell, runs)]
            if setup.earlier:
                earlier = run(setup.earlier, path, 3, 1, EARLIER_LIMIT)
                ratios.append(earlier.seconds / runs[DIGITS.index(4)].seconds)
                cells += [cell(earlier, EARLIER_LIMIT), figure(ratios[-1])]
            yield cells

    def bounds():
        for path in paths:
            words = path, "--format", "json", "--timeout", 10
            stopped = timed(DNFCOUNT, "exact", *words, statuses=(0, 3)).row
            width = float(stopped["upper"]) / float(stopped["lower"]) - 1
            yield path.stem, "exact" if stopped["exact"] else f"{width:.1e}"

    columns = ["list", "clauses", *(f"ε = 1e-{places}" for places in DIGITS)]
    columns += ["earlier release, ε = 1e-3", "ratio to ε = 1e-4"] * bool(setup.earlier)
    text = table("Time against digits, in seconds", columns, rows())
    if ratios:
        mean = statistics.geometric_mean(ratios)
        text += (
            f"Ratios: at worst {figure(min(ratios))}, and {figure(mean)} in the geometric mean.\n\n"
        )
    columns = ["list", "upper / lower - 1 after 10 s of `exact`"]
    text += table("Certain bounds", columns, bounds())
    _plot(curves, setup)
    return text


def _plot(curves: dict, setup: Setup) -> None:
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    picture = Figure(figsize=(7.5, 4), layout="constrained")
    axes = picture.subplots()
    axes.set_prop_cycle(color=colormaps["tab20"].colors)
    for name, seconds in curves.items():
        axes.semilogy(DIGITS, seconds, "o-", markersize=3, label=name)
    axes.set(xlabel="digits (ε = 10^-digits)", ylabel="seconds, whole process", xticks=DIGITS)
    axes.grid(alpha=0.3)
    picture.legend(loc="outside right upper", fontsize=8)
    picture.savefig(setup.folder / "digits.png", dpi=110)
