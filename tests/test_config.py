"""The instruction set is chosen at import, so each case starts an interpreter."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastemd
from fastemd._runtime.config import SUPPORTED_ISAS


def show_config(**variables):
    return subprocess.run(
        [sys.executable, "-c", "import fastemd; fastemd.show_config()"],
        cwd=Path(fastemd.__file__).parent.parent,
        env={name: value for name, value in os.environ.items() if name != "FASTEMD_ISA"} | variables,
        capture_output=True,
        text=True,
    )


def test_show_config_gives_versions_instruction_sets_and_workers():
    assert show_config(OMP_NUM_THREADS="1").stdout.splitlines() == [
        f"fastemd {fastemd.__version__}, NumPy {np.__version__}",
        f"instruction set: {SUPPORTED_ISAS[-1]} (supported: {', '.join(SUPPORTED_ISAS)})",
        "default workers: 1",
    ]


@pytest.mark.parametrize("name", [*SUPPORTED_ISAS, ""])
def test_the_environment_picks_the_instruction_set(name):
    assert f"instruction set: {name or SUPPORTED_ISAS[-1]} " in show_config(FASTEMD_ISA=name).stdout


@pytest.mark.parametrize("name", sorted({"sse9", "avx2", "avx512"} - set(SUPPORTED_ISAS)))
def test_an_instruction_set_that_cannot_run_is_refused(name):
    message = show_config(FASTEMD_ISA=name).stderr.splitlines()[-1]
    assert message.startswith(f"ImportError: FASTEMD_ISA is '{name}'")
    assert message.endswith(", ".join(SUPPORTED_ISAS))


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="reads Linux's x86 flags"
)
def test_detection_agrees_with_the_operating_system():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx2 = {"avx2", "fma", "bmi1", "bmi2"}
    avx512 = avx2 | {"avx512f", "avx512dq", "avx512vl", "avx512bw"}
    needs = {"baseline": set(), "avx2": avx2, "avx512": avx512}
    assert tuple(name for name in needs if needs[name] <= flags) == SUPPORTED_ISAS
