"""The data that every layer shares: formulas, distributions, options, results and costs."""

from importlib.util import find_spec

_kernel = find_spec(f"{__name__}.decimals")
if _kernel is None or str(_kernel.origin).endswith(".py"):
    raise ImportError(
        "dnfcount's kernels are not compiled: run `make` or `pip install -e .` in the checkout",
        name=__name__,
    )
