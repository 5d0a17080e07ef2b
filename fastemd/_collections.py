"""Two collections and their cost, as batch, pairwise and nearest all need them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from fastemd import _core
from fastemd._clouds import COSINE, check_same_space, finite_order, metric_code
from fastemd._costs import Geometry, NativeCost, check_cost, read_cost
from fastemd._errors import InfeasibleError, Rejected
from fastemd._items import Items, holds_line_samples, read_clouds, read_histograms
from fastemd._rules import CLOSE, DISTANCE, EQUAL, VALUE, Rule
from fastemd._weights import check_masses, read_weights

Names = tuple[str, str, str, str]  # of both collections, then of their weights


class Pairing(NamedTuple):
    """Two checked collections under one cost."""

    first: Items
    second: Items
    cost: NativeCost
    rule: Rule

    @contextmanager
    def problems(self) -> Iterator[_core.Problems]:
        """Names the items in any error."""
        problems = _core.Problems(self.first, self.second, self.cost, self.rule, VALUE, False)
        try:
            yield problems
        except Rejected:
            check_cost(self.cost)
            raise
        except (InfeasibleError, OverflowError) as error:
            i, j = problems.failed
            second = self.second.name if j < 0 else f"{self.second.name}[{j}]"
            raise type(error)(f"{self.first.name}[{i}] against {second}: {error}") from None


def on_the_line(xs: object, ys: object, names: Names, p: object, metric: object) -> bool:
    finite_order(p)
    return metric_code(metric) != COSINE and all(
        holds_line_samples(items, name)
        for items, name in zip((xs, ys), names, strict=False)
        if items is not None
    )


def pair_clouds(
    xs: object, ys: object, x_weights: object, y_weights: object, names: Names, p: object, metric: object
) -> Pairing:
    """`ys` may be None, for `xs` against itself."""
    code = metric_code(metric)
    if ys is None and y_weights is not None:
        raise ValueError(f"{names[3]} is given without {names[1]}; expected both or neither")
    first = read_clouds(xs, x_weights, names[0], names[2], code)
    second = first if ys is None else read_clouds(ys, y_weights, names[1], names[3], code)
    assert first.points is not None and second.points is not None
    if first.size and second.size:
        check_same_space(first.points, second.points, first.name, second.name)
    return Pairing(
        first, second, Geometry(first.points[:0], first.points[:0], code, finite_order(p)), DISTANCE
    )


def pair_histograms(
    first_value: object, second_value: object, cost: object, rule: Rule, names: tuple[str, str]
) -> Pairing:
    """Every item of the first against every item of the second, which may be None for the first again."""
    native = read_cost(cost)
    grid = native.grid if isinstance(native, Geometry) else None
    first = read_histograms(first_value, names[0], grid)
    second = first if second_value is None else read_histograms(second_value, names[1], grid)
    rule = rule_for(first, second, rule)
    if first.size and second.size:
        for i, j in _suspects(first, second, native, rule):
            check_pair(first, second, i, j, native, "cost", rule)
    return Pairing(first, second, native, rule)


def rule_for(first: Items, second: Items, rule: Rule) -> Rule:
    return (EQUAL, *rule[1:]) if rule[0] == CLOSE and first.counts and second.counts else rule


def check_pair(
    first: Items, second: Items, i: int, j: int, cost: NativeCost, cost_name: str, rule: Rule
) -> None:
    names = f"{first.name}[{i}]", f"{second.name}[{j}]"
    a, b, _ = read_weights(first.histogram(i), second.histogram(j), cost, (*names, cost_name))
    if 0 in cost.shape:
        raise ValueError(f"{cost_name} has shape {cost.shape}, which leaves nothing to compare") from None
    check_masses(a, b, rule, names)


def _suspects(first: Items, second: Items, cost: NativeCost, rule: Rule) -> Iterator[tuple[int, int]]:
    """If any pair is invalid, one of these is: those with a malformed item or the extreme totals."""
    for side, items in enumerate((first, second)):
        assert items.starts is not None and items.weights is not None
        lengths = np.diff(items.starts) if items.width is None else items.width
        unsound = items.reduce(np.logical_or, ~((items.weights >= 0) & (items.weights < np.inf)))
        for k in np.flatnonzero(unsound | (lengths != cost.shape[side]))[:1]:
            yield (0, k) if side else (k, 0)
    ends: Any = [
        (items.totals.argmin(), items.totals.argmax())
        for items in (first, second)
        if items.totals is not None
    ]
    yield from ((ends[0][0], ends[1][0]), (ends[0][0], ends[1][1]), (ends[0][1], ends[1][0]))
