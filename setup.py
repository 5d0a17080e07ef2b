"""Builds the one extension. Files named *.simd.c are compiled once per instruction set."""

import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

WINDOWS = sys.platform == "win32"
if sys.platform == "darwin":
    # A universal Python asks for both architectures at once, but each has its own variants.
    os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")

# CFLAGS replaces Python's own flags, whose -g would multiply the extension's size.
COMMON = ["-fvisibility=hidden", "-pthread", *([] if "CFLAGS" in os.environ else ["-g0"])]
# Error-free sums need every rounding to stay where it is written, hence no contraction.
FLAGS = [*COMMON, "-std=c11", "-ffp-contract=off", "-fno-math-errno"]
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2"]
AVX512 = ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"]
# On Windows, GCC spills wide vectors with aligned moves to a stack that it aligns to only 16 bytes.
UNALIGNED_SPILLS = ["-Wa,-muse-unaligned-vector-move"]

SOURCES = sorted(glob("csrc/*/*.c"))
HEADERS = sorted(glob("csrc/*/*.h"))


def choose_variants(compiler: list[str]) -> dict[str, list[str]]:
    """Flags by instruction set, for the compiler's target, which need not be this machine."""
    macros = subprocess.check_output([*compiler, "-dM", "-E", "-xc", "-"], input="", text=True).split()
    # Packing both halves of an error-free sum into one vector makes each step wait for its rounding error.
    variants = {"baseline": ["-DVECTOR_BYTES=16", "-fno-tree-slp-vectorize"]}
    if "__x86_64__" in macros:
        wide = AVX2 + UNALIGNED_SPILLS if "_WIN64" in macros and "__clang__" not in macros else AVX2
        emulated = "EMULATE_AVX512" in macros  # see csrc/runtime/vector.h
        variants["avx2"] = ["-DVECTOR_BYTES=32", *wide]
        variants["avx512"] = ["-DVECTOR_BYTES=64", *wide, *(["-Wno-psabi"] if emulated else AVX512)]
    return variants


class BuildCore(build_ext):
    def build_extension(self, ext: Extension) -> None:
        units = [
            (source, isa, flags)
            for isa, flags in choose_variants(self.compiler.compiler_so).items()
            for source in SOURCES
            if isa == "baseline" or source.endswith(".simd.c")
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            ext.extra_objects = list(pool.map(lambda unit: self.compile_unit(*unit), units))
        ext.extra_compile_args = [*COMMON, "-O0" if self.debug else "-O2"]
        super().build_extension(ext)

    def compile_unit(self, source: str, isa: str, flags: list[str]) -> str:
        return self.compiler.compile(
            [source],
            output_dir=str(Path(self.build_temp, isa)),
            include_dirs=["csrc"],
            extra_postargs=[*FLAGS, "-O1" if self.debug else "-O3", *flags, f"-DISA_NAME={isa}"],
        )[0]


core = Extension(
    "fastemd._core",
    ["fastemd/_core.pyx"],
    depends=SOURCES + HEADERS,
    include_dirs=["csrc", numpy.get_include()],
    define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_23_API_VERSION"), *([("MS_WIN64", None)] * WINDOWS)],
    extra_link_args=["-pthread", "-static"] if WINDOWS else ["-pthread"],
)
setup(
    ext_modules=cythonize([core], build_dir="build"),
    cmdclass={"build_ext": BuildCore},
    # MSVC has neither vector extensions nor pthreads.
    options={"build_ext": {"compiler": "mingw32"}} if WINDOWS else {},
)
