"""One transport or assignment problem for each item, under a shared cost or one of its own."""

from typing import Any

import numpy as np

from fastemd import _core
from fastemd._collections.items import Costs, Grid, Items, grid_of, read_costs, read_histograms
from fastemd._collections.lists import common_size, count_items
from fastemd._collections.pairing import check_pair
from fastemd._inputs.costs import GridCost, NativeCost, check_cost, read_cost
from fastemd._inputs.errors import Rejected
from fastemd._inputs.rules import CLOSE, MATCHING, Rule, matching_rule
from fastemd._results import Matching
from fastemd._runtime.progress import item_bar


def transport_each(
    A: object, B: object, cost: object, rule: Rule, output: int, progress: bool, workers: object
) -> Any:
    costs: Any = read_costs(cost, "cost")
    shared = _is_shared(costs)
    given = {name: value for name, value in (("A", A), ("B", B)) if value is not None}
    sizes = {name: count_items(value, name) for name, value in given.items()}
    if shared and not given:
        raise ValueError("A and B are None and cost is shared; expected one of them to count the items")
    count = common_size(sizes if shared else sizes | {"cost": len(costs)})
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


def match_each(
    costs: Costs, cost_limit: object, maximize: bool, progress: bool, workers: object
) -> list[Matching]:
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


def _grids(costs: list[Any]) -> list[Grid]:
    return list(map(grid_of, costs)) if GridCost in set(map(type, costs)) else [None]
