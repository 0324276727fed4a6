"""Compiles the kernels. Everything else about the package is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("dnfcount/kernels")
GENERATED = Path("build/kernels")
MSVC = sysconfig.get_platform().startswith("win")
X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))

# At -O3 GCC unrolls the eight-word loops before it can vectorise them, which halves the speed.
FLAGS = [] if MSVC else ["-O2", "-ftree-vectorize", "-ffp-contract=off", "-g0"]
VECTOR_FLAGS = {
    "avx2": ["/arch:AVX2"] if MSVC else ["-mavx2", "-mpopcnt"],
    "avx512": ["/arch:AVX512"] if MSVC else ["-mavx512f", "-mprefer-vector-width=512"],
}
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}


def extension(source: Path, flags: list[str]) -> Extension:
    name = f"dnfcount.kernels.{source.stem}"
    return Extension(name, [source.as_posix()], extra_compile_args=FLAGS + flags)


def scan_for(level: str) -> Extension:
    """The block scan again, under another module name, for a wider instruction set."""
    text = (KERNELS / "scan.py").read_bytes()
    copy = GENERATED / f"scan_{level}.py"
    if not copy.exists() or copy.read_bytes() != text:
        GENERATED.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(text)
    return extension(copy, VECTOR_FLAGS[level])


extensions = [extension(source, []) for source in sorted(KERNELS.glob("[!_]*.py"))]
extensions += [scan_for(level) for level in VECTOR_FLAGS if X86]
setup(
    ext_modules=cythonize(extensions, build_dir=str(GENERATED), compiler_directives=DIRECTIVES),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
