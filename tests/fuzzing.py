"""Feeds mutated formulas to the reader and the counters: `python -m tests.fuzzing SECONDS`."""

import io
import json
import random
import sys
import time
from pathlib import Path

import dnfcount
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions
from dnfcount.reading.dimacs import parse, pieces

HERE = Path(__file__).parent
SEEDS = [path.read_bytes() for path in sorted((HERE.parent / "samples").glob("*.dnf"))]
SEEDS += [case["text"].encode() for case in json.loads((HERE / "cases.json").read_text())]
SPLINTERS = [
    *b"0 1 - + . / e E # % c w p 99999999 2147483648 1e-400 0/0 \0 \xff".split(),
    *(b" ", b"\t", b"\n", b"\r", b"\r\n", b"\nw 1 1\n", b"\nc p weight ", b"\nc ind ", b"\nc var "),
]


def mutated(rng):
    text = bytearray(rng.choice(SEEDS))
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, length = rng.randint(0, len(text)), rng.choice([0, 0, 1, 1, 2, 10, 1000])
        text[at : at + length] = rng.choice(
            [
                b"",
                rng.choice(SPLINTERS),
                rng.choice(SPLINTERS) * rng.randint(2, 300),
                rng.randbytes(rng.randint(1, 4)),
                rng.choice(SEEDS)[-rng.randint(1, 40) :],
            ]
        )
    return bytes(text)


def outcome(text, piece_size):
    try:
        return parse("fuzz", pieces(io.BytesIO(text), piece_size), 0, ReadOptions(), Control())
    except dnfcount.InputError:
        return None


def check(seed):
    """One mutant is read alike whole and in pieces, and counted consistently. True if it reads."""
    rng = random.Random(seed)
    text = mutated(rng)
    formula, again = outcome(text, 1 << 20), outcome(text, rng.randint(1, 100))
    assert (formula is None) == (again is None), text
    if formula is None:
        return False
    assert formula.literals.tolist() == again.literals.tolist(), text
    assert formula.offsets.tolist() == again.offsets.tolist(), text
    if formula.variables < 10_000:
        first = dnfcount.estimate(formula, seed=seed, delta=1e-9, jobs=1)
        second = dnfcount.estimate(formula, seed=seed, delta=1e-9, jobs=1, method="karp-luby")
        assert first.lower <= second.upper and second.lower <= first.upper, text
    return True


if __name__ == "__main__":
    end, first_seed = time.monotonic() + float(sys.argv[1]), random.randrange(10**12)
    print(f"from seed {first_seed}", flush=True)
    tried = read = 0
    while time.monotonic() < end:
        read += check(first_seed + tried)
        tried += 1
    print(f"{tried:,} inputs, {read:,} readable, no fault")
