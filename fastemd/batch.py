"""Many problems at once: item k of one collection against item k of another.

A collection is a stacked array or a list of arrays of any lengths, and its first axis counts the items. No
Python runs per item, the items are shared among `workers` threads, and an error names the item at fault.
"""

from typing import Any, Literal

import numpy as np

from fastemd import _core
from fastemd._collections.items import Costs, Grid, Items, grid_of, read_costs, read_histograms
from fastemd._collections.line import line_pairs
from fastemd._collections.lists import Collection, count_items
from fastemd._collections.pairing import check_pair, on_the_line, pair_clouds
from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.costs import GridCost, NativeCost, check_cost, read_cost
from fastemd._inputs.errors import Rejected
from fastemd._inputs.rules import CLOSE, MATCHING, TRANSPORT, VALUE, Rule, matching_rule, transport_rule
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
    count = _common_size({"xs": count_items(xs, "xs"), "ys": count_items(ys, "ys")})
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
    values: FloatArray = _transport(A, B, cost, rule, VALUE, progress, workers)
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
    plans: list[Transport] = _transport(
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
    native = read_costs(costs, "costs", maximize)
    if _is_shared(native):
        raise ValueError("costs is one matrix; expected three axes, or a list of matrices or cost objects")
    items = Items("costs", len(native))
    problems = _core.Problems(items, items, native, matching_rule(cost_limit, maximize), MATCHING, maximize)
    try:
        with item_bar(progress, items.size, "matrix") as report:
            matchings: list[Matching] = problems.pairs(workers, report)
    except Rejected as rejected:
        name = f"costs[{rejected.item}]"
        check_cost(read_cost(native[rejected.item], name, maximize), name, maximize)
        raise
    return matchings


def _is_shared(costs: NativeCost | list[Any]) -> bool:
    return not isinstance(costs, list) and len(costs.shape) == 2


def _common_size(sizes: dict[str, int]) -> int:
    if len(set(sizes.values())) > 1:
        came = " and ".join(f"{name} has {size} items" for name, size in sizes.items())
        raise ValueError(f"{came}; expected equally many")
    if not sizes:
        raise ValueError("A and B are None and cost is shared; expected one of them to count the items")
    return next(iter(sizes.values()))


def _grids(costs: list[Any]) -> list[Grid]:
    return list(map(grid_of, costs)) if GridCost in set(map(type, costs)) else [None]


def _transport(
    A: object, B: object, cost: object, rule: Rule, output: int, progress: bool, workers: object
) -> Any:
    costs: Any = read_costs(cost, "cost")
    shared = _is_shared(costs)
    given = {name: value for name, value in (("A", A), ("B", B)) if value is not None}
    sizes = {name: count_items(value, name) for name, value in given.items()}
    count = _common_size(sizes if shared else sizes | {"cost": len(costs)})
    grids = [grid_of(costs)] if not isinstance(costs, list) else _grids(costs)
    first, second = (
        read_histograms(given[name], name, grids) if name in given else Items(name, count) for name in "AB"
    )

    def check(k: int) -> None:
        name = "cost" if shared else f"cost[{k}]"
        native = costs if shared else read_cost(costs[k], name)
        check_cost(native, name)
        check_pair(first, second, k, k, native, name, rule)

    if rule[0] == CLOSE and first.counts is not None and second.counts is not None:
        # The core sees only floats, so it would let counts differ by rounding.
        for k in np.flatnonzero(first.counts & second.counts & (first.totals != second.totals))[:1]:
            check(k)
    problems = _core.Problems(first, second, costs, rule, output, False)
    try:
        with item_bar(progress, count) as report:
            return problems.pairs(workers, report)
    except Rejected as rejected:
        check(max(rejected.item, 0))
        raise
