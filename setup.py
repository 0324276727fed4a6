"""Compiles the kernels. Everything else about the package is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGE = Path("dnfcount")
GENERATED = Path("build/kernels")
X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))

# A module that imports cython is a kernel. These are also built for each wider instruction set.
KERNELS = [
    path for path in sorted(PACKAGE.rglob("*.py")) if b"\nimport cython\n" in path.read_bytes()
]
VECTORISED = [
    "sampling/random_block.py",
    "sampling/list_scan.py",
    "sampling/zdd_scan.py",
    "solving/vectors.py",
]
UNROLLED = ["tables"]  # their short loops over limbs are best written out
# Cython's array views are compiled once, here, and not into every kernel.
RUNTIME = "dnfcount.model._cython_runtime"

# At -O3 GCC unrolls the eight-word loops before it can vectorise them, which halves the speed.
FLAGS = ["-O2", "-ftree-vectorize", "-ffp-contract=off", "-g0", *["-mpopcnt"] * X86]
# Kernels pass a constant to an inline function to get a version for that constant.
FLAGS.append("-DCYTHON_INLINE=inline __attribute__((always_inline))")
# Left alone, GCC copies a row with memcpy in short pieces, and the wide load that follows stalls.
if "gcc" in os.environ.get("CC", sysconfig.get_config_var("CC")):
    FLAGS += [
        "-fno-tree-loop-distribute-patterns",
        "-fpeel-loops",
        "--param=max-completely-peel-times=4",
    ]
VECTOR_FLAGS = {"avx2": ["-mavx2"], "avx512": ["-mavx512f", "-mprefer-vector-width=512"]}
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}


def module_name(source: Path) -> str:
    return ".".join(source.with_suffix("").parts)


def wider_build(source: Path, level: str) -> Extension:
    """The same kernel under another module name, for a wider instruction set."""
    text = source.read_bytes()
    copy = GENERATED / f"{source.stem}_{level}.py"
    if not copy.exists() or copy.read_bytes() != text:
        GENERATED.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(text)
    flags = FLAGS + VECTOR_FLAGS[level]
    return Extension(f"{module_name(source)}_{level}", [copy.as_posix()], extra_compile_args=flags)


extensions = [Extension(RUNTIME, [f"{GENERATED}/_cython_runtime.c"], extra_compile_args=FLAGS)]
extensions += [
    Extension(
        module_name(source),
        [source.as_posix()],
        extra_compile_args=FLAGS + ["-O3"] * (source.stem in UNROLLED),
    )
    for source in KERNELS
]
extensions += [
    wider_build(PACKAGE / name, level) for name in VECTORISED for level in VECTOR_FLAGS if X86
]
setup(
    ext_modules=cythonize(
        extensions,
        build_dir=str(GENERATED),
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=RUNTIME,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
