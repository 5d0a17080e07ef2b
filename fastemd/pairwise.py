"""All-pairs distance matrices. Collections are given as in `fastemd.batch`.

The results suit scikit-learn's `metric="precomputed"`. For a matrix too large for memory, see `fastemd.dask`.
"""

import math
from typing import Literal

from fastemd._collections.line import line_matrix
from fastemd._collections.lists import Collection, count_items
from fastemd._collections.pairing import Pairing, on_the_line, pair_clouds, pair_histograms
from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.costs import CostLike, is_symmetric
from fastemd._inputs.rules import transport_rule
from fastemd._runtime.memory import allocate
from fastemd._runtime.progress import Report, item_bar

__all__ = ["emd", "wasserstein"]


def wasserstein(
    xs: Collection,
    ys: Collection | None = None,
    x_weights: Collection | None = None,
    y_weights: Collection | None = None,
    *,
    p: float = 1,
    metric: str = "euclidean",
    progress: bool = False,
    workers: int | None = None,
) -> FloatArray:
    """`fastemd.wasserstein` between each of k items and each of l items, as shape (k, l).

    Without `ys`, of `xs` against itself, solving each pair once.

    Examples
    --------
    >>> wasserstein([[0, 1], [2, 3], [7]])
    array([[0. , 2. , 6.5],
           [2. , 0. , 4.5],
           [6.5, 4.5, 0. ]])
    """
    names = ("xs", "ys", "x_weights", "y_weights")
    values = _allocate(xs, ys, names[:2])
    if not on_the_line(xs, ys, names, p, metric):
        pairing = pair_clouds(xs, ys, x_weights, y_weights, names, p, metric)
        return _fill(values, pairing, ys is None, progress, workers)
    pairs = (values.size - len(values)) // 2 if ys is None else values.size
    del values
    with item_bar(progress, pairs) as report:
        return line_matrix(xs, ys, x_weights, y_weights, p=p, workers=workers, report=report)


def emd(
    A: Collection,
    B: Collection | None = None,
    *,
    cost: CostLike,
    mass: float | Literal["min"] | None = None,
    extra_mass_penalty: float | Literal["max"] | None = None,
    per_unit: bool = False,
    progress: bool = False,
    workers: int | None = None,
) -> FloatArray:
    """`fastemd.emd` between each of k histograms and each of l histograms, as shape (k, l).

    The histograms are rows, dense or SciPy sparse, over one shared cost. With a `PointCost` over word vectors
    this is the word mover's distance. Without `B`, of `A` against itself; each pair is then solved once if
    the cost is symmetric. The diagonal is computed, since it need not be 0.

    Examples
    --------
    >>> emd([[1, 0], [0, 1]], cost=[[0, 1], [4, 0]])
    array([[0., 1.],
           [4., 0.]])
    """
    values = _allocate(A, B, ("A", "B"))
    pairing = pair_histograms(A, B, cost, transport_rule(mass, extra_mass_penalty, per_unit), ("A", "B"))
    # The mirror image is scaled by a ratio of totals, which must be finite.
    symmetric = B is None and is_symmetric(pairing.cost) and pairing.first.heaviest < math.inf
    return _fill(values, pairing, symmetric, progress, workers)


def _allocate(first: object, second: object, names: tuple[str, str]) -> FloatArray:
    rows = count_items(first, names[0])
    shape = rows, rows if second is None else count_items(second, names[1])
    return allocate(shape, "a distance matrix", "fastemd.dask computes it in blocks")


def _fill(
    values: FloatArray, pairing: Pairing, symmetric: bool, progress: bool, workers: object
) -> FloatArray:
    size = len(values)
    pairs = size * (size + 1) // 2 if symmetric else values.size
    with pairing.problems() as problems, item_bar(progress, pairs) as report:
        if pairs:
            problems.matrix(symmetric, values, workers, _of_triangle(report, size) if symmetric else report)
    return values


def _of_triangle(report: Report, size: int) -> Report:
    """The core counts every cell, also those under the diagonal, which take no time."""
    if report is None:
        return None

    def report_solved(cells: int, level: int, gap: float) -> None:
        row, col = divmod(cells, size)
        report(row * size - row * (row - 1) // 2 + max(col - row, 0), level, gap)

    return report_solved
