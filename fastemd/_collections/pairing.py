"""Two collections and their cost, as batch, pairwise and nearest all need them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fastemd import _core
from fastemd._collections.clouds import holds_line_samples, read_clouds
from fastemd._collections.histograms import read_histograms
from fastemd._collections.items import Items
from fastemd._collections.lists import Collection, check_other_side
from fastemd._inputs.arrays import check_order
from fastemd._inputs.clouds import COSINE, metric_code
from fastemd._inputs.costs import Geometry, NativeCost, check_cost
from fastemd._inputs.errors import InfeasibleError, Names, Rejected
from fastemd._inputs.rules import CLOSE, DISTANCE, EQUAL, VALUE, Rule
from fastemd._inputs.weights import check_masses, read_weights, totals_surely_fit

_FAILURES = Rejected, InfeasibleError, OverflowError


class Pairing(NamedTuple):
    """Two checked collections under one cost."""

    first: Items
    second: Items
    cost: NativeCost
    rule: Rule

    def problems(self) -> "_NamedProblems":
        problems = _NamedProblems(*self, VALUE, False)
        problems.pairing = self
        return problems


class _NamedProblems(_core.Problems):
    """As a context, names the items in any error."""

    __slots__ = ("pairing",)
    pairing: Pairing

    def __enter__(self) -> _core.Problems:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None or not isinstance(error, _FAILURES):
            return
        (first, second, cost, rule), (i, j) = self.pairing, self.failed
        if i < 0:
            check_cost(cost)
            return
        if j < 0:  # a search only knows which query failed, and its threads meet the corpus in no fixed order
            row = _core.Problems(first.only(i), second, cost, rule, VALUE, False)
            with suppress(*_FAILURES):
                row.matrix(False, np.empty(second.size), None, None)
            j = row.failed[1]
        if not isinstance(error, Rejected):
            raise type(error)(f"{first.name}[{i}] against {second.name}[{j}]: {error}") from None
        check_pair(first, second, i, j, cost, "cost", rule)


def on_the_line(xs: Collection, ys: Collection | None, names: Names, p: object, metric: object) -> bool:
    if not holds_line_samples(xs, names[0]) or not (ys is None or holds_line_samples(ys, names[1])):
        return False
    check_order(p, finite=True)
    return metric_code(metric) != COSINE


def pair_clouds(
    xs: object, ys: object, x_weights: object, y_weights: object, names: Names, p: object, metric: object
) -> Pairing:
    """`ys` may be None, for `xs` against itself."""
    code, order = metric_code(metric), check_order(p, finite=True)
    check_other_side(ys, y_weights, names)
    first = read_clouds(xs, x_weights, names[0], names[2], code)
    second = first if ys is None else read_clouds(ys, y_weights, names[1], names[3], code)
    assert first.points is not None and second.points is not None
    dimensions = first.points.shape[1], second.points.shape[1]
    if first.size and second.size and dimensions[0] != dimensions[1]:
        hint = " (the first axis counts items, so one cloud x is [x])" if 1 in dimensions else ""
        raise ValueError(
            f"{first.name} has points in {dimensions[0]} dimensions and {second.name} in {dimensions[1]}; "
            f"expected the same{hint}"
        )
    nowhere = first.points[:0]
    return Pairing(first, second, Geometry(nowhere, nowhere, code, order), DISTANCE)


def pair_histograms(
    first_value: object, second_value: object, cost: object, rule: Rule, names: tuple[str, str]
) -> Pairing:
    """Every item of the first against every item of the second, which may be None for the first again."""
    native = _core.read_cost(cost, "cost", False)
    first = read_histograms(first_value, names[0], native)
    second = first if second_value is None else read_histograms(second_value, names[1], native)
    if first.size and second.size and not _surely_fit(first, second, native.shape, rule):
        for i, j in _suspects(first, second, native):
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


def _surely_fit(first: Items, second: Items, shape: tuple[int, ...], rule: Rule) -> bool:
    """Whether the surveys alone show that every pair is valid."""
    if not (first.shortest == first.longest == shape[0] and second.shortest == second.longest == shape[1]):
        return False
    low = first.lightest if first.lightest < second.lightest else second.lightest
    high = first.heaviest if first.heaviest > second.heaviest else second.heaviest
    exact = first.counts is not None and second.counts is not None
    return first.faulty < 0 and second.faulty < 0 and totals_surely_fit(low, high, rule, exact)


def _suspects(first: Items, second: Items, cost: NativeCost) -> Iterator[tuple[int, int]]:
    """If any pair is invalid, one of these is: those with a malformed item or the extreme totals."""
    for side, items in enumerate((first, second)):
        assert items.starts is not None
        lengths = np.diff(items.starts) if items.width is None else items.width
        for k in sorted({*np.flatnonzero(lengths != cost.shape[side])[:1], items.faulty} - {-1}):
            yield (0, k) if side else (k, 0)
    for counts_only in (False, True):
        rows, cols = _extremes(first, counts_only), _extremes(second, counts_only)
        if rows and cols:
            yield from dict.fromkeys([(rows[0], cols[0]), (rows[0], cols[1]), (rows[1], cols[0])])


def _extremes(items: Items, counts_only: bool) -> list[int]:
    """The items with the least and the greatest total."""
    assert items.totals is not None
    if counts_only and items.counts is None:
        return []
    among = np.arange(items.size)[items.counts if counts_only else slice(None)]
    totals = items.totals[among]
    return [among[totals.argmin()], among[totals.argmax()]]
