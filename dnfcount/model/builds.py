"""Picks the build of a vectorised module that suits this processor."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import numpy as np

# NumPy's names for each vector level, which differ between its releases.
_FEATURES = {"_avx512": {"X86_V4", "AVX512F"}, "_avx2": {"X86_V3", "AVX2"}}


def usable_builds(module: str) -> list[str]:
    """The names of the module's builds that this processor can run, fastest first."""
    simd = np.show_config(mode="dicts").get("SIMD Extensions", {})
    present = {*simd.get("baseline", ()), *simd.get("found", ())}
    names = [module + level for level, features in _FEATURES.items() if features & present]
    return [*filter(find_spec, names), module]


@cache
def fastest_build(module: str) -> ModuleType:
    return import_module(usable_builds(module)[0])
