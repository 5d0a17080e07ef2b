"""Many problems at once: item k of one collection against item k of another.

A collection is a stacked array or a list of arrays of any lengths, and its first axis counts the items. No
Python runs per item, the items are shared among `workers` threads, and an error names the item at fault.
"""

from typing import Literal

from fastemd import _core
from fastemd._collections.costs import Costs
from fastemd._collections.each import match_each, transport_each
from fastemd._collections.line import line_pairs
from fastemd._collections.lists import Collection, count_items, unequal_sizes
from fastemd._collections.pairing import on_the_line, pair_clouds
from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.rules import TRANSPORT, VALUE, transport_rule
from fastemd._results import Matching, Transport
from fastemd._runtime.progress import item_bar

__all__ = ["assignment", "emd", "solve", "wasserstein"]


def wasserstein(
    xs: Collection,
    ys: Collection,
    x_weights: Collection | None = None,
    y_weights: Collection | None = None,
    *,
    p: float = 1,
    metric: str = "euclidean",
    progress: bool = False,
    workers: int | None = None,
) -> FloatArray:
    """`fastemd.wasserstein` for each of k pairs, as shape (k,).

    Shape (k, n) is k samples on the line, and (k, n, d) is k clouds.

    Examples
    --------
    >>> wasserstein([[0, 1], [0, 1, 2]], [[5, 6], [1]])
    array([5.        , 0.66666667])
    """
    names = ("xs", "ys", "x_weights", "y_weights")
    count = count_items(xs, "xs")
    if count != (others := count_items(ys, "ys")):
        raise unequal_sizes({"xs": count, "ys": others})
    with item_bar(progress, count) as report:
        if on_the_line(xs, ys, names, p, metric):
            return line_pairs(xs, ys, x_weights, y_weights, p=p, workers=workers, report=report)
        pairing = pair_clouds(xs, ys, x_weights, y_weights, names, p, metric)
        values: FloatArray = _core.Problems(*pairing, VALUE, False).pairs(workers, report)
    return values


def emd(
    A: Collection | None,
    B: Collection | None,
    cost: Costs,
    *,
    mass: float | Literal["min"] | None = None,
    extra_mass_penalty: float | Literal["max"] | None = None,
    per_unit: bool = False,
    progress: bool = False,
    workers: int | None = None,
) -> FloatArray:
    """`fastemd.emd` for each of k pairs of histograms, as shape (k,).

    `A` and `B` may be SciPy sparse rows, or None for uniform weights. A cost with two axes is shared; three
    axes, or a list of matrices or cost objects, is one per item.

    Examples
    --------
    >>> emd([[1, 0], [1, 1]], [[0, 1], [1, 1]], [[0, 3], [3, 0]])
    array([3., 0.])
    """
    rule = transport_rule(mass, extra_mass_penalty, per_unit)
    values: FloatArray = transport_each(A, B, cost, rule, VALUE, progress, workers)
    return values


def solve(
    A: Collection | None,
    B: Collection | None,
    cost: Costs,
    *,
    mass: float | Literal["min"] | None = None,
    extra_mass_penalty: float | Literal["max"] | None = None,
    progress: bool = False,
    workers: int | None = None,
) -> list[Transport]:
    """`fastemd.solve` for each of k pairs of histograms, given as for `batch.emd`.

    Examples
    --------
    >>> [plan.cost for plan in solve(None, None, [[[2]], [[1, 3]]])]
    [2.0, 2.0]
    """
    plans: list[Transport] = transport_each(
        A, B, cost, transport_rule(mass, extra_mass_penalty), TRANSPORT, progress, workers
    )
    return plans


def assignment(
    costs: Costs,
    *,
    maximize: bool = False,
    cost_limit: float | None = None,
    progress: bool = False,
    workers: int | None = None,
) -> list[Matching]:
    """`fastemd.assignment` for each cost of a stack or a list.

    Examples
    --------
    >>> [matching.cols for matching in assignment([[[4, 1]], [[1, 9], [9, 1]]])]
    [array([1]), array([0, 1])]
    """
    return match_each(costs, cost_limit, maximize, progress, workers)
