"""Plans and duals between samples on the line."""

from typing import Any, NamedTuple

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
    sides = (
        read_stack(x, x_weights, names[0], names[2]),
        read_stack(y, y_weights, names[1], names[3]),
    )
    order = 1.0 if p is None else check_order(p, finite=True)
    try:
        xs, ys = (_core.stacked_layout(side.values, side.weights, -1, batch) for side in sides)
        fields = _core.line_plans(xs, ys, order, p is not None, workers)
    except Rejected:
        for side in sides:
            side.check()
        raise
    n, m = shapes[0][-1], shapes[1][-1]
    lengths = (n + m - 1,) * 3 + ((0, 0) if p is None else (n, m))
    shaped: list[Any] = [field.reshape(*batch, length) for field, length in zip(fields, lengths, strict=True)]
    return LinePlan(*shaped)
