"""The benchmark formulas. Each generator returns (variables, clauses, weights or None)."""

import itertools
import math
import zlib
from pathlib import Path

import numpy as np


def distinct(rng, variables, clauses, width):
    """Rows of `width` different variables."""
    if width * width > variables:
        return np.array([rng.choice(variables, width, replace=False) + 1 for _ in range(clauses)])
    rows = rng.integers(1, variables + 1, (clauses, width))
    while (repeats := (np.diff(np.sort(rows), axis=1) == 0).any(axis=1)).any():
        rows[repeats] = rng.integers(1, variables + 1, (repeats.sum(), width))
    return rows


def uniform(rng, variables, clauses, width, monotone=False):
    """Random clauses of one width, the family that Pepin is benchmarked on."""
    rows = distinct(rng, variables, clauses, width)
    return variables, (rows if monotone else rows * rng.choice([-1, 1], rows.shape)).tolist(), None


def stems(rng, variables, clauses, count, stem_width, most_extra):
    """Clauses that extend one of a few shared stems, and so overlap heavily."""
    _, roots, _ = uniform(rng, variables, count, stem_width)
    rows = []
    for index, extra in enumerate(uniform(rng, variables, clauses, most_extra)[1]):
        root = roots[index % count]
        extra = extra[: rng.integers(1, most_extra + 1)]
        rows.append(root + [x for x in extra if x not in root and -x not in root])
    return variables, rows, None


def weighted(rng, variables, clauses, width):
    _, rows, _ = uniform(rng, variables, clauses, width, monotone=True)
    return variables, rows, [f"{p:.6f}" for p in rng.uniform(0.01, 0.19, variables)]


def mixed_widths(rng, variables, clauses, widest):
    """Every width up to `widest`, over likely variables so that the wide clauses matter too."""
    _, rows, _ = uniform(rng, variables, clauses, widest - 1, monotone=True)
    gates = rng.integers(variables + 1, 2 * variables + 1, clauses).tolist()
    rows = [[gate, *row[: rng.integers(widest)]] for gate, row in zip(gates, rows, strict=True)]
    return 2 * variables, rows, ["0.97"] * variables + ["0.00001"] * variables


def one_heavy(rng, variables, clauses, width):
    """A million light clauses that together weigh as much as one heavy one."""
    _, rows, _ = uniform(rng, variables, clauses, width)
    return variables, [*rows, list(range(1, width - 19))], None


def chain(rng, clauses):
    return clauses + 1, [[link, link + 1] for link in range(1, clauses + 1)], None


def weighted_chain(rng, clauses):
    variables, rows, _ = chain(rng, clauses)
    return variables, rows, [f"{p:.17f}" for p in rng.uniform(0.01, 0.1, variables)]


def tree(rng, clauses):
    """Some link of a random tree has both its ends up."""
    rows = [[int(rng.integers(1, node)), node] for node in range(2, clauses + 2)]
    return clauses + 1, rows, [f"{p:.3f}" for p in rng.uniform(0.001, 0.009, clauses + 1)]


def fault_tree(rng, trains, parts, needed):
    """The cut sets of a plant that fails when `needed` trains do, each through any of its parts."""
    groups = (rng.permutation(trains * parts) + 1).reshape(trains, parts).tolist()
    chosen = itertools.combinations(groups, needed)
    rows = [list(row) for some in chosen for row in itertools.product(*some)]
    return trains * parts, rows, [f"{p:.4f}" for p in rng.uniform(0.001, 0.02, trains * parts)]


def grid_paths(rng, side):
    """Every simple path between opposite corners of a square grid of links."""
    links, rows = {}, []

    def walk(path, used):
        x, y = path[-1]
        if x == y == side - 1:
            rows.append(used)
            return
        for step in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)):
            if min(step) >= 0 and max(step) < side and step not in path:
                link = links.setdefault(frozenset([path[-1], step]), len(links) + 1)
                walk([*path, step], [*used, link])

    walk([(0, 0)], [])
    return len(links), rows, [f"{p:.3f}" for p in rng.uniform(0.5, 0.99, len(links))]


def grid(rng, side):
    """Two neighbours in a square grid are both true."""
    cells = (rng.permutation(side * side) + 1).reshape(side, side)
    pairs = [(cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])]
    return (
        side * side,
        [row for pair in pairs for row in np.dstack(pair).reshape(-1, 2).tolist()],
        None,
    )


def partial_k_tree(rng, variables, k, clauses):
    """Clauses of three variables, each within a bag of a random tree decomposition of width k."""
    bags = [list(range(1, k + 2))]
    for variable in range(k + 2, variables + 1):
        bags.append([*rng.permutation(bags[rng.integers(len(bags))])[:k].tolist(), variable])
    rows = [
        rng.choice(bags[bag], 3, replace=False) for bag in rng.integers(len(bags), size=clauses)
    ]
    return variables, np.array(rows).tolist(), None


def join(rng, left, right, rows):
    """The lineage of R(x), S(x, y), T(y): the simplest query that is #P-hard."""
    pairs = rng.choice(left * right, rows, replace=False).tolist()
    clauses = [
        [1 + pair // right, 1 + left + pair % right, 1 + left + right + at]
        for at, pair in enumerate(pairs)
    ]
    return (
        left + right + rows,
        clauses,
        [f"{p:.6f}" for p in rng.uniform(0.01, 0.3, left + right + rows)],
    )


def read_once(rng, parts):
    """An OR of ANDs of ORs of ANDs, with no variable twice, multiplied out."""
    fresh, rows = itertools.count(1), []

    def either(size):
        return [list(itertools.islice(fresh, rng.integers(1, 3))) for _ in range(size)]

    for _ in range(parts):
        rows += (
            [*a, *b, *c] for a, b, c in itertools.product(*map(either, rng.integers(2, 20, 3)))
        )
    variables = next(fresh) - 1
    return variables, rows, [f"{p:.4f}" for p in rng.uniform(0.001, 0.02, variables)]


def truncated_plant(rng, systems, sequences, likeliest, kept):
    """The heaviest minimal cut sets of a plant whose two-train systems share support events.

    A sequence is an initiator and the failure of some systems.
    """
    chances = [0.0]

    def events(count, least, most):
        chances.extend(
            float(f"{p:.2e}") for p in np.exp(rng.uniform(*np.log([least, most]), count))
        )
        return list(range(len(chances) - count, len(chances)))

    def weight(cut_set):
        return math.prod(chances[event] for event in cut_set)

    supports = [events(20, 1e-4, likeliest) for _ in range(2)]
    failures = []
    for _ in range(systems):
        trains = [
            events(10, 1e-4, likeliest) + rng.choice(side, 6, replace=False).tolist()
            for side in supports
        ]
        failures.append([*itertools.product(*trains), *zip(events(4, 1e-5, 1e-3))])
    found = set()
    for initiator in events(sequences, 1e-3, 0.3):
        partial = [frozenset([initiator])]
        for system in rng.choice(systems, rng.integers(2, 4), replace=False):
            grown = {old.union(new) for old in partial[: kept // 100] for new in failures[system]}
            partial = sorted(grown, key=lambda each: (-weight(each), sorted(each)))
        found.update(partial[:kept])
    rows = []
    for cut_set in sorted(found, key=lambda each: (-weight(each), sorted(each))):
        subsets = (
            part
            for size in range(2, len(cut_set))
            for part in itertools.combinations(cut_set, size)
        )
        if not any(frozenset(part) in found for part in subsets):
            rows.append(sorted(cut_set))
        if len(rows) == kept:
            break
    return len(chances) - 1, rows, chances[1:]


STANDARD = {
    "random_15k_k3": (uniform, 15_000, 11_250, 3, True),
    "random_15k_k13": (uniform, 15_000, 11_250, 13, True),
    "random_15k_k34": (uniform, 15_000, 11_250, 34, True),
    "random_100k_k3": (uniform, 100_000, 300_000, 3),
    "random_100k_k18": (uniform, 100_000, 300_000, 18),
    "random_100k_k43": (uniform, 100_000, 300_000, 43),
    "random_1m_k20": (uniform, 1_000_000, 1_000_000, 20),
    "stems_100k": (stems, 100_000, 100_000, 2, 2, 33),
    "stems_100k_rare": (stems, 100_000, 100_000, 16, 20, 6),
}
SHAPES = {
    "weighted_1m": (weighted, 1_000_000, 1_000_000, 6),
    "width_5000": (uniform, 100_000, 2_000, 5_000),
    "widths_1_to_100": (mixed_widths, 50_000, 100_000, 100),
    "1m_on_30_variables": (uniform, 30, 1_000_000, 20),
    "one_heavy_1m_light": (one_heavy, 100_000, 1_000_000, 25),
}
EXACT = {
    "plant_3_of_6": (fault_tree, 6, 5, 3),
    "plant_4_of_8": (fault_tree, 8, 9, 4),
    "grid_5_paths": (grid_paths, 5),
    "chain_100k": (chain, 100_000),
    "tree_20k": (tree, 20_000),
    "random_28_2000_k11": (uniform, 28, 2000, 11),
    "random_32_300_k8": (uniform, 32, 300, 8),
    "random_44_65_k5": (uniform, 44, 65, 5),
    "random_72_105_k3": (uniform, 72, 105, 3),
    "random_75_38_k8": (uniform, 75, 38, 8),
    "random_115_230_k2": (uniform, 115, 230, 2, True),
    "grid_18": (grid, 18),
    "k_tree_1500": (partial_k_tree, 1500, 14, 6000),
    "join_60_60_200": (join, 60, 60, 200),
    "join_15_400_1500": (join, 15, 400, 1500),
    "read_once_300": (read_once, 300),
}
TRUNCATED = {
    "plant_rare": (truncated_plant, 8, 10, 0.02, 50_000),
    "plant_uneven": (truncated_plant, 10, 14, 0.15, 200_000),
    "plant_fire": (truncated_plant, 10, 10, 0.6, 200_000),
}
OTHERS = {
    "weighted_chain_1500": (weighted_chain, 1500),
    "tenth_of_random_1m": (uniform, 100_000, 100_000, 17),
    "random_100_1000_k12": (uniform, 100, 1000, 12),
}


def written(name: str, folder: Path, seed: int) -> Path:
    """The formula's file, made if it is not there yet."""
    path = folder / f"seed_{seed}" / f"{name}.dnf"
    if not path.exists():
        family, *shape = (STANDARD | SHAPES | EXACT | TRUNCATED | OTHERS)[name]
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        variables, clauses, weights = family(rng, *shape)
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path.with_suffix(".part"), "w") as out:
            out.write(f"p dnf {variables} {len(clauses)}\n")
            out.writelines(f"w {v} {weight}\n" for v, weight in enumerate(weights or (), 1))
            out.writelines(" ".join(map(str, row)) + " 0\n" for row in clauses)
        path.with_suffix(".part").rename(path)
    return path
