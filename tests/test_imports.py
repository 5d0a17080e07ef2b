"""Each in a fresh interpreter, since this one has imported everything."""

import subprocess
import sys
from pathlib import Path

import pytest

import fastemd


def run(code):
    home = Path(fastemd.__file__).parent.parent
    return subprocess.run([sys.executable, "-c", code], cwd=home, capture_output=True, text=True)


def test_importing_and_solving_load_nothing_optional():
    done = run(
        "import sys, fastemd; fastemd.wasserstein([[0, 0]], [[1, 1]]); fastemd.wasserstein_1d([0], [1]); "
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = set(done.stdout.split())
    assert "fastemd" in loaded, done.stderr
    assert not loaded & {"torch", "matplotlib", "scipy", "dask", "tqdm", "pandas", "sklearn"}


@pytest.mark.parametrize(("extra", "package"), [("torch", "torch"), ("plot", "matplotlib")])
def test_a_missing_extra_gives_its_install_command(extra, package):
    done = run(f"import sys; sys.modules['{package}'] = None; import fastemd.{extra}")
    message = done.stderr.splitlines()[-1]
    assert message.startswith("ModuleNotFoundError") and f'pip install ".[{extra}]"' in message
