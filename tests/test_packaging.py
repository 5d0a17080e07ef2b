"""What a new user meets first. These run on whichever fastemd is installed, a wheel's included."""

import runpy
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

import fastemd

ROOT = Path(__file__).parent.parent


def test_an_unbuilt_checkout_says_how_to_build_it(tmp_path):
    shutil.copytree(ROOT / "fastemd", tmp_path / "fastemd", ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    # Without site-packages, where an editable install would lend its extension.
    command = [sys.executable, "-ESc", "import fastemd"]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    message = errors.splitlines()[-1]
    assert message.startswith("ImportError") and "unbuilt" in message and "pip install -e ." in message
    assert errors.count("Traceback") == 1


@pytest.mark.parametrize("name", ["py.typed", "_core.pyi"])
def test_type_information_ships(name):
    assert (files(fastemd) / name).is_file()


def test_every_module_ships():
    def modules(package):
        return {path.relative_to(package) for path in package.rglob("*.py")}

    assert modules(Path(fastemd.__file__).parent) == modules(ROOT / "fastemd")


def test_the_quickstart_prints_a_distance_a_certified_plan_and_the_instruction_set(capsys):
    datasets, stats = pytest.importorskip("sklearn.datasets"), pytest.importorskip("scipy.stats")
    runpy.run_path(str(ROOT / "examples" / "quickstart.py"), run_name="__main__")
    shown = capsys.readouterr().out
    images, labels = datasets.load_digits(return_X_y=True)
    ink = images.sum(axis=1)
    assert f"distance: {stats.wasserstein_distance(ink[labels == 3], ink[labels == 8]):.6f}" in shown
    assert "Transport(cost=" in shown and "ok=True" in shown and "instruction set: " in shown
