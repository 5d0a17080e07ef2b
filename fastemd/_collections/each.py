"""One transport or assignment problem for each item, under a shared cost or one of its own."""

from typing import Any

from fastemd import _core
from fastemd._collections.costs import Costs, is_shared, read_costs
from fastemd._collections.histograms import read_histograms
from fastemd._collections.items import Items
from fastemd._collections.lists import unequal_sizes
from fastemd._collections.pairing import check_pair
from fastemd._inputs.costs import check_cost, read_cost
from fastemd._inputs.errors import Rejected
from fastemd._inputs.rules import CLOSE, MATCHING, Rule, matching_rule
from fastemd._results import Matching
from fastemd._runtime.progress import item_bar


def transport_each(
    A: object, B: object, cost: object, rule: Rule, output: int, progress: bool, workers: object
) -> Any:
    costs: Any = read_costs(cost, "cost")
    shared = is_shared(costs)
    if shared and A is None and B is None:
        raise ValueError("A and B are None and cost is shared; expected one of them to count the items")
    first = None if A is None else read_histograms(A, "A", costs)
    second = None if B is None else read_histograms(B, "B", costs)
    counted = first or second
    count = counted.size if counted else len(costs)
    if (second and second.size != count) or not (shared or len(costs) == count):
        sizes = {items.name: items.size for items in (first, second) if items}
        raise unequal_sizes(sizes if shared else sizes | {"cost": len(costs)})
    first, second = first or Items("A", count), second or Items("B", count)
    if first.counts is not None and second.counts is not None and rule[0] == CLOSE:
        # The core sees only floats, so it would let counts differ by rounding.
        for k in (first.counts & second.counts & (first.totals != second.totals)).nonzero()[0][:1]:
            _check_item(first, second, costs, rule, k)
    try:
        with item_bar(progress, count) as report:
            return _core.Problems(first, second, costs, rule, output, False).pairs(workers, report)
    except Rejected as rejected:
        _check_item(first, second, costs, rule, max(rejected.item, 0))
        raise


def _check_item(first: Items, second: Items, costs: Any, rule: Rule, k: int) -> None:
    name, cost = ("cost", costs) if is_shared(costs) else (f"cost[{k}]", costs[k])
    native = read_cost(cost, name)
    check_cost(native, name)
    check_pair(first, second, k, k, native, name, rule)


def match_each(
    costs: Costs, cost_limit: object, maximize: bool, progress: bool, workers: object
) -> list[Matching]:
    native = read_costs(costs, "costs", maximize)
    if is_shared(native):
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
