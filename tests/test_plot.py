"""What is drawn, read back from the artists."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

import fastemd
from fastemd import plot

pyplot.switch_backend("agg")
RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(7, 3)), RNG.normal(size=(5, 3)) + 2
RESULT = fastemd.solve(None, None, fastemd.PointCost(X, Y))
CRITIC = fastemd.kantorovich_potential(X[:, :2], Y[:, :2])
DRAWINGS = {
    "cdfs": lambda **options: plot.cdfs(X[:, 0], Y[:, 0], **options),
    "plan": lambda **options: plot.plan(RESULT, X[:, :2], Y[:, :2], **options),
    "matrix": lambda **options: plot.matrix(RESULT, **options),
    "potential": lambda **options: plot.potential(CRITIC, X[:, :2], Y[:, :2], **options),
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def shaded_area(ax):
    first, second = ax.lines
    return np.diff(first.get_xdata()) @ np.abs(first.get_ydata() - second.get_ydata())[:-1]


@pytest.mark.parametrize("name", DRAWINGS)
def test_labels_stay_plain_text_on_the_given_axes(name):
    labels = "$5 to $6", r"_x $\nonsense{$"
    figure, ax = pyplot.subplots()
    assert DRAWINGS[name](labels=labels, ax=ax) is ax and len(pyplot.get_fignums()) == 1
    with pyplot.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture := io.StringIO(), format="svg")
    assert all(f">{label}</text>" in picture.getvalue() for label in labels)


@pytest.mark.parametrize(
    "samples",
    [
        ([0, 2, 2, 7], [1, 3]),
        (X[:, 0], Y[:, 0], np.arange(7), np.arange(5) * 1e300),
        (np.ma.array([1, 99, 3], mask=[0, 1, 0]), pd.Series([2, 8], index=[5, 6])),
        ([3], [3]),
    ],
)
def test_the_area_between_the_cdfs_is_the_distance(samples):
    ax = plot.cdfs(*samples)
    assert shaded_area(ax) == pytest.approx(fastemd.wasserstein_1d(*samples))
    assert all(line.get_ydata()[[0, -1]].tolist() == [0, 1] for line in ax.lines)


def test_long_samples_are_thinned():
    u, v = RNG.normal(size=(2, 100_000)) + np.array([[0], [1]])
    ax = plot.cdfs(u, v)
    assert len(ax.lines[0].get_xdata()) < 10_000
    assert shaded_area(ax) == pytest.approx(fastemd.wasserstein_1d(u, v), abs=np.ptp([u, v]) / 2000)


def test_a_plan_joins_its_pairs():
    lines = DRAWINGS["plan"]().collections[0]
    assert_array_equal(lines.get_segments(), np.stack([X[RESULT.rows, :2], Y[RESULT.cols, :2]], axis=1))
    assert np.corrcoef(lines.get_linewidths(), RESULT.flow)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize(("cost_limit", "pairs"), [(None, 5), (0.001, 0)])
def test_matchings_in_each_dimension(d, cost_limit, pairs):
    matching = fastemd.assignment(fastemd.PointCost(X, Y), cost_limit=cost_limit)
    ax = plot.plan(matching, X[:, :d], Y[:, :d])
    ax.figure.canvas.draw()
    assert len(ax.collections[0].get_segments()) == pairs
    assert [len(cloud.get_offsets()) for cloud in ax.collections[1:]] == [7, 5]
    assert plot.matrix(matching).child_axes[0].images[0].get_array().sum() == pairs


def test_the_matrix_and_its_marginals():
    main, left, top = plot.matrix(RESULT).child_axes
    assert_array_equal(main.images[0].get_array(), RESULT.to_dense())
    assert_allclose(left.patches[0].get_data().values, [1 / 7] * 7)
    assert_allclose(top.patches[0].get_data().values, [1 / 5] * 5)


def test_a_large_matrix_is_summed_into_cells():
    index = np.arange(30_001)
    matching = fastemd.Matching(index, index, 0.0, np.zeros(30_001), np.zeros(30_001))
    tracemalloc.start()
    try:
        cells = plot.matrix(matching).child_axes[0].images[0].get_array()
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert max(cells.shape) <= 200 and cells.trace() == cells.sum() == 30_001


def test_the_critic_on_the_line():
    critic = fastemd.kantorovich_potential(X[:, 0], Y[:, 0])
    places, heights = plot.potential(critic, X[:, 0], Y[:, 0]).lines[0].get_data()
    assert_array_equal(heights, critic(places))
    assert set(X[:, 0]) <= set(places)


def test_contours_lie_on_their_levels():
    contours = plot.potential(lambda z: z @ [1, 3], X[:, :2], Y[:, :2]).collections[0]
    for low, high, path in zip(contours.levels, contours.levels[1:], contours.get_paths(), strict=False):
        heights = path.vertices @ [1, 3]
        assert ((low - 1e-9 <= heights) & (heights <= high + 1e-9)).all()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: plot.cdfs([np.nan], [1]), ValueError, "u holds NaN"),
        (lambda: plot.cdfs([0], [1], labels="uv"), ValueError, "expected two labels"),
        (lambda: plot.plan(RESULT, Y, X), ValueError, r"expected \(7, 5\)"),
        (lambda: plot.plan(RESULT, np.tile(X, 2), np.tile(Y, 2)), ValueError, "1 to 3 dimensions"),
        (lambda: plot.matrix(RESULT.to_dense()), TypeError, "expected a Transport or a Matching"),
        (lambda: plot.potential(CRITIC, X, Y), ValueError, "1 to 2 dimensions"),
        (lambda: plot.potential(abs, X[:, :2], Y[:, :2]), ValueError, "critic returned shape"),
    ],
)
def test_bad_input_is_named_and_opens_no_figure(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert not pyplot.get_fignums()


def test_three_dimensions_need_such_axes():
    with pytest.raises(ValueError, match="projection='3d'"):
        plot.plan(RESULT, X, Y, ax=pyplot.gca())
