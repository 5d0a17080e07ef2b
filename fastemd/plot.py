"""Pictures of distances, plans and critics, on matplotlib.

Each function draws on `ax`, or on a new figure, and returns the axes. Labels are shown as plain text.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.clouds import check_same_space, read_points
from fastemd._inputs.errors import check_finite
from fastemd._inputs.samples import read_samples
from fastemd._results import Matching, Transport
from fastemd._runtime.extras import requiring
from fastemd._single.line import wasserstein_1d

with requiring("plot"):
    from matplotlib import pyplot
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection, PathCollection
    from matplotlib.colors import PowerNorm
    from matplotlib.ticker import MaxNLocator
    from mpl_toolkits.mplot3d.art3d import Line3DCollection  # type: ignore[import-untyped]

__all__ = ["cdfs", "matrix", "plan", "potential"]

_COLOURS = ("C0", "C1")
_MOST_STEPS = 4096  # this and the next are about what a figure's pixels can show
_MOST_CELLS = 200
_GRID_POINTS = 200
_LARGEST_MARKER = 36


def cdfs(
    u: ArrayLike,
    v: ArrayLike,
    u_weights: ArrayLike | None = None,
    v_weights: ArrayLike | None = None,
    *,
    labels: Sequence[str] = ("u", "v"),
    ax: Axes | None = None,
) -> Axes:
    """Two distribution functions and the area between them, which is W₁ = ∫ |U(x) - V(x)| dx.

    Parameters
    ----------
    u, v, u_weights, v_weights
        As in `wasserstein_1d`.
    labels : pair of str
    ax : Axes, optional

    Examples
    --------
    >>> cdfs([0, 2], [3, 5]).get_legend().get_texts()[-1].get_text()
    'W₁ = 3'
    >>> pyplot.close()
    """
    names = [*_read_labels(labels), f"W₁ = {wasserstein_1d(u, v, u_weights, v_weights):.4g}"]
    curves = _steps(u, u_weights), _steps(v, v_weights)
    edges = np.union1d(curves[0][0], curves[1][0])
    margin = 0.04 * edges[-1] - 0.04 * edges[0] or max(0.04 * abs(edges[0]), 0.5)
    edges = np.concatenate([[edges[0] - margin], edges, [edges[-1] + margin]])
    heights = [np.append(0, levels)[values.searchsorted(edges, "right")] for values, levels in curves]
    ax = _axes(ax)
    lines = [
        ax.step(edges, each, where="post", color=c)[0] for each, c in zip(heights, _COLOURS, strict=True)
    ]
    area = ax.fill_between(edges, heights[0], heights[1], step="post", color="0.5", alpha=0.3, linewidth=0)
    ax.set(xlabel="value", ylabel="cumulative weight")
    _legend(ax, [*lines, area], names)
    return ax


def plan(
    result: Transport | Matching,
    x: ArrayLike,
    y: ArrayLike,
    *,
    labels: Sequence[str] = ("x", "y"),
    ax: Axes | None = None,
) -> Axes:
    """A plan between two clouds: a line for each pair, the wider the more mass it carries.

    Parameters
    ----------
    result : Transport or Matching
    x, y : array_like, shapes (n, d) and (m, d)
        Where to draw its rows and its columns, for d up to 3. With d = 1 they lie one above the other, and
        d = 3 takes axes with `projection="3d"`.
    labels : pair of str
    ax : Axes, optional

    Examples
    --------
    >>> import fastemd
    >>> x, y = [[0, 0], [1, 0]], [[0, 1], [2, 1], [3, 3]]
    >>> len(plan(fastemd.solve(None, None, fastemd.PointCost(x, y)), x, y).collections[0].get_segments())
    4
    >>> pyplot.close()
    """
    names, flow = _read_labels(labels), _flow(result)
    clouds = _read_clouds(x, y, 3)
    counts, shape, d = tuple(map(len, clouds)), (len(result.u), len(result.v)), clouds[0].shape[1]
    if counts != shape:
        raise ValueError(f"x and y have {counts} points; expected {shape}, the shape of result")
    ax = _axes(ax, d)
    if d == 1:
        clouds = [np.insert(cloud, 1, height, axis=1) for cloud, height in zip(clouds, (1, 0), strict=True)]
        ax.set(yticks=[], ylim=(-0.1, 1.3))
    segments = list(np.stack([clouds[0][result.rows], clouds[1][result.cols]], axis=1))
    widest = float(np.clip(12 / math.sqrt(max(counts)), 0.3, 3))
    widths = widest * (0.1 + 0.9 * flow / flow.max(initial=0))
    lines = (Line3DCollection if d == 3 else LineCollection)(
        segments, linewidths=widths, colors="0.3", alpha=0.5
    )
    ax.add_collection(lines, autolim=False)
    _legend(ax, _scatter(ax, clouds), names)
    if d > 1:
        ax.set_aspect("equal", adjustable="datalim")
    return ax


def matrix(
    result: Transport | Matching, *, labels: Sequence[str] = ("a", "b"), ax: Axes | None = None
) -> Axes:
    """A plan as a matrix, with its row sums on the left and its column sums above.

    Shades follow the square root of the mass. Past 200 rows or columns, neighbours are summed into one cell,
    so the dense plan is never formed.

    Parameters
    ----------
    result : Transport or Matching
    labels : pair of str
        For the rows and the columns.
    ax : Axes, optional
        The three panels fill it, and are its `child_axes`: the matrix, the row sums, the column sums.

    Examples
    --------
    >>> import fastemd
    >>> ax = matrix(fastemd.solve([1, 3], [2, 2], [[3, 1], [2, 7]]))
    >>> ax.child_axes[0].images[0].get_array().tolist()
    [[0.0, 1.0], [2.0, 1.0]]
    >>> pyplot.close()
    """
    names, flow = _read_labels(labels), _flow(result)
    n, m = len(result.u), len(result.v)
    if not n or not m:
        raise ValueError(f"result has shape {(n, m)}; expected at least one row and one column")
    edges = [np.arange(0, count + (step := -(-count // _MOST_CELLS)), step) - 0.5 for count in (n, m)]
    cells = np.histogram2d(result.rows, result.cols, edges, weights=flow)[0]
    ax = _axes(ax)
    ax.set_axis_off()
    main = ax.inset_axes((0.17, 0, 0.83, 0.83))
    left, top = (
        ax.inset_axes((0, 0, 0.15, 0.83), sharey=main),
        ax.inset_axes((0.17, 0.85, 0.83, 0.15), sharex=main),
    )
    extent = (edges[1][0], edges[1][-1], edges[0][-1], edges[0][0])
    shades = PowerNorm(0.5, vmin=0, vmax=cells.max() or 1)  # light entries would vanish on a linear scale
    main.imshow(cells, "Greys", shades, extent=extent, aspect="auto", interpolation="nearest", origin="upper")
    left.stairs(cells.sum(1), edges[0], orientation="horizontal", fill=True, color=_COLOURS[0])
    top.stairs(cells.sum(0), edges[1], fill=True, color=_COLOURS[1])
    left.invert_xaxis()
    for panel in left, top:
        panel.set_axis_off()
    main.set(xlim=(-0.5, m - 0.5), ylim=(n - 0.5, -0.5))
    main.yaxis.tick_right()
    main.yaxis.set_label_position("right")
    for axis, name in zip((main.yaxis, main.xaxis), names, strict=True):
        axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axis.set_label_text(name, parse_math=False, usetex=False)
    return ax


def potential(
    critic: Callable[[FloatArray], ArrayLike],
    x: ArrayLike,
    y: ArrayLike,
    *,
    labels: Sequence[str] = ("x", "y"),
    ax: Axes | None = None,
) -> Axes:
    """A critic around two clouds: its graph on the line, or its contours in the plane.

    Under the optimal critic, mass moves straight downhill, at a slope of 1.

    Parameters
    ----------
    critic : callable
        From points of shape (k, d) to k values, such as the result of `kantorovich_potential`.
    x, y : array_like, shapes (n, d) and (m, d)
        For d of 1 or 2.
    labels : pair of str
    ax : Axes, optional

    Examples
    --------
    >>> import fastemd
    >>> ax = potential(fastemd.kantorovich_potential([3], [0]), [3], [0])
    >>> ax.collections[0].get_offsets().tolist()
    [[3.0, 3.0]]
    >>> pyplot.close()
    """
    names, clouds = _read_labels(labels), _read_clouds(x, y, 2)
    both = np.concatenate(clouds)
    margin = 0.12 * np.ptp(both, axis=0).max() or max(0.04 * np.abs(both).max(), 0.5)
    ticks = np.linspace(both.min(0) - margin, both.max(0) + margin, _GRID_POINTS).T

    def heights(points: FloatArray) -> FloatArray:
        values = np.asarray(critic(points), float)
        if values.shape not in ((len(points),), (len(points), 1)):
            raise ValueError(
                f"critic returned shape {values.shape} for {len(points)} points; expected one each"
            )
        return values.ravel()

    if len(ticks) == 1:
        places = np.union1d(ticks, both)
        graph = heights(places[:, None])
        ax = _axes(ax)
        ax.plot(places, graph, color="0.3", zorder=1)
        ax.set_ylabel("critic")
        clouds = [np.column_stack([cloud, heights(cloud)]) for cloud in clouds]
    else:
        grid = np.stack(np.meshgrid(*ticks), axis=-1)
        surface = heights(grid.reshape(-1, 2)).reshape(grid.shape[:2])
        ax = _axes(ax)
        contours = ax.contourf(*ticks, surface, levels=16, cmap="Greys", alpha=0.6)
        ax.figure.colorbar(contours, ax.inset_axes((1.03, 0, 0.04, 1)), label="critic")
        ax.set_aspect("equal")
    _legend(ax, _scatter(ax, clouds), names)
    return ax


def _axes(ax: Axes | None, dimensions: int = 2) -> Axes:
    if ax is None:
        return pyplot.figure(layout="constrained").add_subplot(projection="3d" if dimensions == 3 else None)
    if (ax.name == "3d") != (dimensions == 3):
        raise ValueError(
            f"ax is {ax.name}; expected projection='3d' for points in 3 dimensions, and only then"
        )
    return ax


def _read_labels(labels: Sequence[str]) -> list[str]:
    if isinstance(labels, str) or len(labels) != 2:
        raise ValueError(f"labels is {labels!r}; expected two labels")
    return [str(label) for label in labels]


def _read_clouds(x: ArrayLike, y: ArrayLike, most: int) -> list[FloatArray]:
    clouds = [read_points(x, "x"), read_points(y, "y")]
    check_same_space(clouds[0], clouds[1], "x", "y")
    for cloud, name in zip(clouds, "xy", strict=True):
        check_finite(cloud, name)
        if not len(cloud) or cloud.shape[1] > most:
            raise ValueError(
                f"{name} has shape {cloud.shape}; expected some points in 1 to {most} dimensions"
            )
    return clouds


def _flow(result: object) -> FloatArray:
    if not isinstance(result, Transport | Matching):
        raise TypeError(f"result is a {type(result).__name__}; expected a Transport or a Matching")
    return result.flow if isinstance(result, Transport) else np.ones(len(result.rows))


def _steps(sample: ArrayLike, weights: ArrayLike | None) -> tuple[FloatArray, FloatArray]:
    """Where a checked sample's distribution function rises, and to what. Tiny steps are joined."""
    values, masses = read_samples(sample, weights, "", "")[:2]
    masses = np.ones(len(values)) if masses is None else masses
    order = np.argsort(values)
    order = order[masses[order] > 0]
    levels = np.cumsum(masses[order] / masses.max())
    levels /= levels[-1]
    kept: Any = slice(None)
    if len(order) > _MOST_STEPS:
        kept = np.union1d(levels.searchsorted(np.linspace(0, 1, _MOST_STEPS)), len(order) - 1)
    return values[order[kept]], levels[kept]


def _scatter(ax: Axes, clouds: list[FloatArray]) -> list[Artist]:
    size = float(np.clip(2500 / max(map(len, clouds)), 2, _LARGEST_MARKER))
    return [
        ax.scatter(*cloud.T, s=size, color=colour, marker=marker, linewidths=0, zorder=3)  # type: ignore[misc]
        for cloud, colour, marker in zip(clouds, _COLOURS, "os", strict=True)
    ]


def _legend(ax: Axes, handles: list[Artist], names: list[str]) -> None:
    """Left to itself, a legend reads `$...$` as a formula and drops a label that starts with `_`."""
    legend = ax.legend(handles, ["-"] * len(names), loc="best")
    for marker in legend.findobj(PathCollection):
        marker.set_sizes([_LARGEST_MARKER])
    for handle, text, name in zip(handles, legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False, usetex=False)
        handle.set_label(name.replace("$", r"\$"))  # in case the caller makes a new legend
