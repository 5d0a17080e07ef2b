"""Plans and duals between samples on the line."""

from typing import NamedTuple

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, IndexArray, check_order, numeric_array
from fastemd._inputs.errors import Names, Rejected
from fastemd._inputs.samples import read_stack


class LinePlan(NamedTuple):
    """A monotone plan as n + m - 1 entries in sorted order, of which some may carry no flow.

    `rows` and `cols` index the inputs as given, and `flow` sums to 1, each entry good to about 1e-16.
    The duals obey u[i] + v[j] <= |x[i] - y[j]|**p, with equality on every entry.
    For a stack, each field gains a first axis.
    """

    rows: IndexArray
    cols: IndexArray
    flow: FloatArray
    u: FloatArray
    v: FloatArray


def line_plan(
    x: object,
    y: object,
    x_weights: object = None,
    y_weights: object = None,
    *,
    p: float | None = None,
    workers: int | None = None,
    names: Names = ("x", "y", "x_weights", "y_weights"),
) -> LinePlan:
    """The plan that is optimal for every p, between samples (n,) and (m,) or stacks (k, n) and (k, m).

    Weights are normalised, and for a stack may be one vector for all. Without `p` the duals are empty.
    """
    shapes = numeric_array(x, names[0]).shape, numeric_array(y, names[1]).shape
    batch, ndim = shapes[0][:-1], len(shapes[0])
    if ndim not in (1, 2) or len(shapes[1]) != ndim or shapes[1][:-1] != batch:
        raise ValueError(
            f"{names[0]} has shape {shapes[0]} and {names[1]} has shape {shapes[1]}; "
            "expected (n,) and (m,), or (k, n) and (k, m)"
        )
    first, second = read_stack(x, x_weights, names[0], names[2]), read_stack(y, y_weights, names[1], names[3])
    order = None if p is None else check_order(p, finite=True)
    try:
        return stacked_plans(first.values, second.values, first.weights, second.weights, order, workers)
    except Rejected:
        first.check()
        second.check()
        raise


def stacked_plans(
    x: FloatArray,
    y: FloatArray,
    a: FloatArray | None,
    b: FloatArray | None,
    p: float | None,
    workers: int | None,
) -> LinePlan:
    """`line_plan` for aligned float64 arrays that fit together."""
    return LinePlan(*_core.line_plans(x, y, a, b, p, workers))
