"""Hot loops, written in Cython's pure-Python mode and compiled by the package build.

Kernels take arrays and check no bounds: each states what its caller must ensure. Past the reader,
a literal is a *code*: twice its variable's index, plus one if negated.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

_spec = find_spec(f"{__name__}.scan")
if _spec is None or str(_spec.origin).endswith(".py"):
    raise ImportError(
        "dnfcount's kernels are not compiled: run `make` or `pip install -e .` in the checkout",
        name=__name__,
    )

# NumPy's names for each vector level, which differ between its releases.
_FEATURES = {"scan_avx512": {"X86_V4", "AVX512F"}, "scan_avx2": {"X86_V3", "AVX2"}}


def scan_builds() -> list[str]:
    """The builds of the block scan that this processor can run, fastest first."""
    simd = np.show_config(mode="dicts").get("SIMD Extensions", {})
    present = {*simd.get("baseline", ()), *simd.get("found", ())}
    usable = [name for name, features in _FEATURES.items() if features & present]
    return [name for name in usable if find_spec(f"{__name__}.{name}")] + ["scan"]


def load_scan(build: str | None = None) -> Any:
    return import_module(f"{__name__}.{build or scan_builds()[0]}")
