import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import ot
import pytest
import scipy.stats

MODULES = {"pot": ot, "pot.lp": ot.lp, "pot.partial": ot.partial, "scipy": scipy.stats}


def parameters(function):
    return [(each.name, each.default, each.kind) for each in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", MODULES)
def test_signatures_are_the_peers(name):
    ours = importlib.import_module(f"fastemd.compat.{name}")
    functions = [each for each in ours.__all__ if inspect.isfunction(getattr(ours, each))]
    assert functions
    for function in set(functions) - {"linear_sum_assignment"}:  # which is built in, and has no signature
        assert parameters(getattr(ours, function)) == parameters(getattr(MODULES[name], function)), function


WITHOUT_PEERS = """
import sys
sys.modules.update(scipy=None, ot=None, pyemd=None)
import fastemd.compat.pot as ot
from fastemd.compat import pyemd, scipy
from fastemd.compat.pot.lp import emd2
from fastemd.compat.pot.partial import partial_wasserstein2
assert ot.lp.emd2 is emd2 and ot.partial.partial_wasserstein2 is partial_wasserstein2
x = [[1.0, 0], [0, 1]]
assert emd2([], [], ot.dist(x)) == ot.solve_sample(x, x, metric="cosine").value == 0
assert ot.emd_1d(*x).sum() == ot.solve(x).plan.sum() == 1
assert scipy.wasserstein_distance(*x) == pyemd.emd(*x, x) == 0
"""


def test_no_peer_is_needed():
    subprocess.run([sys.executable, "-c", WITHOUT_PEERS], check=True)


def test_the_migration_page_runs():
    page = (Path(__file__).parents[2] / "docs" / "migration.md").read_text(encoding="utf-8")
    names, checked = {}, 0
    for line in "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)).splitlines():
        if stated := re.search(r"# (\d+\.\d+)", line):
            assert eval(line, names) == float(stated[1]), line
            checked += 1
        else:
            exec(line, names)
    assert checked
