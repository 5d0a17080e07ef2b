"""Builds the one extension. Files named *.simd.c are compiled once per instruction set."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Error-free sums need every rounding to stay where it is written, hence no contraction.
FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden", "-pthread"]
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2"]
AVX512 = ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"]

VARIANTS = {"baseline": ["-DVECTOR_BYTES=16"]}
if platform.machine().lower() in ("x86_64", "amd64"):
    emulated = "-DEMULATE_AVX512" in os.environ.get("CFLAGS", "")  # see csrc/runtime/vector.h
    VARIANTS["avx2"] = ["-DVECTOR_BYTES=32", *AVX2]
    VARIANTS["avx512"] = ["-DVECTOR_BYTES=64", *AVX2, *(["-Wno-psabi"] if emulated else AVX512)]

SOURCES = sorted(glob("csrc/*/*.c"))
HEADERS = sorted(glob("csrc/*/*.h"))


class BuildCore(build_ext):
    def build_extension(self, ext: Extension) -> None:
        units = [
            (source, isa, flags)
            for isa, flags in VARIANTS.items()
            for source in SOURCES
            if isa == "baseline" or source.endswith(".simd.c")
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            ext.extra_objects = list(pool.map(lambda unit: self.compile_unit(*unit), units))
        super().build_extension(ext)

    def compile_unit(self, source: str, isa: str, flags: list[str]) -> str:
        return self.compiler.compile(
            [source],
            output_dir=str(Path(self.build_temp, isa)),
            include_dirs=["csrc"],
            extra_postargs=[*FLAGS, *flags, f"-DISA_NAME={isa}"],
        )[0]


core = Extension(
    "fastemd._core",
    ["fastemd/_core.pyx"],
    depends=SOURCES + HEADERS,
    include_dirs=["csrc", numpy.get_include()],
    define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_23_API_VERSION")],
    extra_compile_args=["-O2", "-fvisibility=hidden"],
    extra_link_args=["-pthread"],
)
setup(ext_modules=cythonize([core], build_dir="build"), cmdclass={"build_ext": BuildCore})
