"""Feeds mutated formulas to the reader and the counters: `python -m tests.fuzzing SECONDS`."""

import io
import json
import random
import sys
import time
from pathlib import Path

import dnfcount
from dnfcount.display.dimacs import dimacs_text
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions
from dnfcount.reading.dimacs import parse, pieces

HERE = Path(__file__).parent
SAMPLES = HERE.parent / "samples"
SEEDS = [path.read_bytes() for path in sorted(SAMPLES.glob("*.dnf"))]
SEEDS += [case["text"].encode() for case in json.loads((HERE / "cases.json").read_text())]
SPLINTERS = [
    *b"0 1 - + . / e E # % c w p 99999999 2147483648 1e-400 0/0 \0 \xff".split(),
    *(b" ", b"\t", b"\n", b"\r", b"\r\n", b"\nw 1 1\n", b"\nc p weight ", b"\nc ind ", b"\nc var "),
]


PUNCTUATION = [*(bytes([byte]) for byte in b' \t\r\n\0\xff,;"#-~/&|()[]{}<>.%019'), b"&amp;", b'""']
NAMED = [
    *((f"cooling.{ending}", "events.csv", {}) for ending in ("csv", "sets", "expr", "json")),
    ("deliveries.csv", "facts.csv", {"by": "customer", "columns": "stock,road"}),
    ("cooling.csv", None, {}),
    ("adder.pla", None, {}),
    ("pumps.xml", None, {}),
]


def mutated(rng, seeds=SEEDS, splinters=SPLINTERS):
    text = bytearray(rng.choice(seeds))
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, length = rng.randint(0, len(text)), rng.choice([0, 0, 1, 1, 2, 10, 1000])
        text[at : at + length] = rng.choice(
            [
                b"",
                rng.choice(splinters),
                rng.choice(splinters) * rng.randint(2, 300),
                rng.randbytes(rng.randint(1, 4)),
                rng.choice(seeds)[-rng.randint(1, 40) :],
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


def check_named(seed):
    """A mutant of another format, or of a table of probabilities, is counted or refused."""
    rng = random.Random(seed)
    file, table, options = rng.choice(NAMED)
    texts = [name and (SAMPLES / name).read_bytes() for name in (file, table)]
    damaged = rng.randrange(2) if table else 0
    texts[damaged] = mutated(rng, [texts[damaged]], PUNCTUATION)
    source, probabilities = (None if text is None else io.BytesIO(text) for text in texts)
    source.name = file
    try:
        formulas = list(dnfcount.read_all(source, probabilities=probabilities, **options))
    except dnfcount.InputError:
        return False
    for formula in formulas:
        again = dnfcount.read(io.BytesIO(b"".join(dimacs_text(formula))))
        assert dnfcount.exact(again).count == dnfcount.exact(formula).count, texts
    return True


if __name__ == "__main__":
    end, first_seed = time.monotonic() + float(sys.argv[1]), random.randrange(10**12)
    print(f"from seed {first_seed}", flush=True)
    tried = read = 0
    while time.monotonic() < end:
        read += (check_named if tried % 2 else check)(first_seed + tried)
        tried += 1
    print(f"{tried:,} inputs, {read:,} readable, no fault")
