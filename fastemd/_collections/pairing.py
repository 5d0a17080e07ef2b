"""Two collections and their cost, as batch, pairwise and nearest all need them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from fastemd import _core
from fastemd._collections.items import Items, grid_of, holds_line_samples, read_clouds, read_histograms
from fastemd._collections.lists import Collection, Weighted, check_other_side, count_items
from fastemd._inputs.arrays import check_order
from fastemd._inputs.clouds import COSINE, metric_code
from fastemd._inputs.costs import Geometry, NativeCost, check_cost, read_cost
from fastemd._inputs.errors import InfeasibleError, Names, Rejected
from fastemd._inputs.rules import CLOSE, DISTANCE, EQUAL, VALUE, Rule
from fastemd._inputs.weights import CLOSE_TOTALS, check_masses, read_weights


class Pairing(NamedTuple):
    """Two checked collections under one cost."""

    first: Items
    second: Items
    cost: NativeCost
    rule: Rule

    @contextmanager
    def problems(self) -> Iterator[_core.Problems]:
        """Names the items in any error."""
        problems = _core.Problems(*self, VALUE, False)
        try:
            yield problems
        except (Rejected, InfeasibleError, OverflowError) as error:
            i, j = problems.failed
            if i < 0:
                check_cost(self.cost)
                raise
            j = self._first_to_fail(i) if j < 0 else j
            if isinstance(error, Rejected):
                check_pair(self.first, self.second, i, j, self.cost, "cost", self.rule)
                raise
            raise type(error)(f"{self.first.name}[{i}] against {self.second.name}[{j}]: {error}") from None

    def _first_to_fail(self, i: int) -> int:
        """A search only knows which query failed, and its threads meet the corpus in no fixed order."""
        problems = _core.Problems(self.first.only(i), *self[1:], VALUE, False)
        with suppress(Rejected, InfeasibleError, OverflowError):
            problems.matrix(False, np.empty(self.second.size), None, None)
        return problems.failed[1]


def on_the_line(xs: Collection, ys: Collection | None, names: Names, p: object, metric: object) -> bool:
    check_order(p, finite=True)
    sides = [(items, name) for items, name in zip((xs, ys), names, strict=False) if items is not None]
    for items, name in sides:
        count_items(items, name)
    return metric_code(metric) != COSINE and all(holds_line_samples(*side) for side in sides)


def pair_clouds(
    xs: object, ys: object, x_weights: object, y_weights: object, names: Names, p: object, metric: object
) -> Pairing:
    """`ys` may be None, for `xs` against itself."""
    code = metric_code(metric)
    check_other_side(ys, y_weights, names)
    first = read_clouds(Weighted(xs, x_weights, names[0], names[2]), code)
    second = first if ys is None else read_clouds(Weighted(ys, y_weights, names[1], names[3]), code)
    assert first.points is not None and second.points is not None
    dimensions = first.points.shape[1], second.points.shape[1]
    if first.size and second.size and dimensions[0] != dimensions[1]:
        hint = " (the first axis counts items, so one cloud x is [x])" if 1 in dimensions else ""
        raise ValueError(
            f"{first.name} has points in {dimensions[0]} dimensions and {second.name} in {dimensions[1]}; "
            f"expected the same{hint}"
        )
    return Pairing(
        first,
        second,
        Geometry(first.points[:0], first.points[:0], code, check_order(p, finite=True)),
        DISTANCE,
    )


def pair_histograms(
    first_value: object, second_value: object, cost: object, rule: Rule, names: tuple[str, str]
) -> Pairing:
    """Every item of the first against every item of the second, which may be None for the first again."""
    native = read_cost(cost)
    first = read_histograms(first_value, names[0], [grid_of(native)])
    second = first if second_value is None else read_histograms(second_value, names[1], [grid_of(native)])
    if first.size and second.size:
        for i, j in _suspects(first, second, native, rule):
            check_pair(first, second, i, j, native, "cost", rule)
    return Pairing(first, second, native, rule)


def check_pair(
    first: Items, second: Items, i: int, j: int, cost: NativeCost, cost_name: str, rule: Rule
) -> None:
    """Raise whatever the single call would for the weights of this pair."""
    names = f"{first.name}[{i}]", f"{second.name}[{j}]"
    a, b, _ = read_weights(first.histogram(i), second.histogram(j), cost, (*names, cost_name))
    if 0 in cost.shape:
        raise ValueError(f"{cost_name} has shape {cost.shape}, which leaves nothing to compare") from None
    counts = first.counts is not None and second.counts is not None and first.counts[i] and second.counts[j]
    check_masses(a, b, (EQUAL, *rule[1:]) if counts and rule[0] == CLOSE else rule, names)


def _suspects(first: Items, second: Items, cost: NativeCost, rule: Rule) -> Iterator[tuple[int, int]]:
    """If any pair is invalid, one of these is: those with a malformed item or the extreme totals."""
    for side, items in enumerate((first, second)):
        assert items.starts is not None
        lengths = np.diff(items.starts) if items.width is None else items.width
        for k in sorted([*np.flatnonzero(lengths != cost.shape[side])[:1], *items.first_with_bad_weights()]):
            yield (0, k) if side else (k, 0)
    for counts_only in (False, True):
        rows, cols = _extremes(first, counts_only), _extremes(second, counts_only)
        if rows and cols and (counts_only or rule[0] != CLOSE or not _agree(first, second)):
            yield from dict.fromkeys([(rows[0], cols[0]), (rows[0], cols[1]), (rows[1], cols[0])])


def _agree(first: Items, second: Items) -> bool:
    """Whether all totals are positive, and well within the tolerance of each other."""
    assert first.totals is not None and second.totals is not None
    totals = np.concatenate([first.totals, second.totals])
    return float(totals.max()) - float(totals.min()) < CLOSE_TOTALS / 2 * float(totals.min())


def _extremes(items: Items, counts_only: bool) -> list[int]:
    """The items with the least and the greatest total."""
    assert items.totals is not None and items.counts is not None
    among = np.flatnonzero(items.counts | (not counts_only))
    totals = items.totals[among]
    return [among[totals.argmin()], among[totals.argmax()]] if len(among) else []
