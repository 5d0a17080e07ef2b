"""Each example runs in its quick mode, draws its figure, and reaches the outcome that it claims."""

import math
import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

pyplot.switch_backend("agg")
EXAMPLES = Path(__file__).parent.parent / "examples"


def run(name):
    try:
        outcome = runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"](quick=True)
        (number,) = pyplot.get_fignums()
        pyplot.figure(number).canvas.draw()
        return outcome
    finally:
        pyplot.close("all")


def test_the_ring_and_the_oval_are_closest():
    distances = run("closest_clouds")
    assert len(distances) == 3 and min(distances, key=distances.get) == ("ring", "oval")


def test_partial_matching_finds_each_crops_photograph():
    found = run("image_retrieval")
    assert found["partial"] == 1 > found["normalised"]


def test_both_gans_learn_from_where_kl_is_infinite():
    pytest.importorskip("torch")
    outcome = run("wasserstein_gan")
    assert outcome["KL at the start"] == math.inf
    assert -1 <= outcome["its slope towards the data"] < -0.9
    assert outcome["clipped critic"] < outcome["W₁ at the start"] / 2
    assert outcome["exact loss"] < outcome["W₁ at the start"] / 5


def test_colour_transfer_nears_the_target():
    distances = run("colour_transfer")
    assert distances["after"] < distances["before"] / 4


def test_the_planted_drift_and_outliers_are_found():
    assert run("drift") == ([1, 8], [10, 20, 30])


def test_interpolated_digits_lie_on_the_shortest_way():
    lengths = run("augmentation")
    assert 1 <= lengths["transport"] < 1.1 and lengths["transport"] < lengths["blend"]
