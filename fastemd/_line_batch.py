"""Collections of samples on the line, and plans: what the batch, compat and torch layers build on.

A collection is a (k, n) array or a list of k samples of any lengths. Its weights are None, one (n,) vector
for all, or a collection of the same lengths, in which a list may hold None. (n, 1) items count as (n,).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import fastemd._core as _core
from fastemd._arrays import FloatArray, IndexArray, numeric_array
from fastemd._errors import Rejected
from fastemd._line import check_order
from fastemd._samples import Layout, Rows, Samples, keep_mask, read_samples

Report: TypeAlias = Callable[[int, int, float], object] | None
Names: TypeAlias = tuple[str, str, str, str]
_NEAREST_BLOCK = 1 << 22  # distances held at once
_NAMES = ("xs", "ys", "x_weights", "y_weights")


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
        _read_stack(x, x_weights, names[0], names[2]),
        _read_stack(y, y_weights, names[1], names[3]),
    )
    order = 1.0 if p is None else check_order(p, finite=True)
    try:
        fields = _core.line_plans(
            sides[0].layout(batch), sides[1].layout(batch), order, p is not None, workers
        )
    except Rejected:
        for side in sides:
            side.check()
        raise
    n, m = shapes[0][-1], shapes[1][-1]
    lengths = (n + m - 1,) * 3 + ((0, 0) if p is None else (n, m))
    shaped: list[Any] = [field.reshape(*batch, length) for field, length in zip(fields, lengths, strict=True)]
    return LinePlan(*shaped)


def line_pairs(
    xs: object,
    ys: object,
    x_weights: object = None,
    y_weights: object = None,
    *,
    p: float = 1,
    workers: int | None = None,
    report: Report = None,
    names: Names = _NAMES,
) -> FloatArray:
    """W_p of item i of `xs` against item i of `ys`, shape (k,). `report` counts pairs."""
    a, b = _Collection(xs, x_weights, names[0], names[2]), _Collection(ys, y_weights, names[1], names[3])
    if len(a) != len(b):
        raise ValueError(f"{names[0]} has {len(a)} items and {names[1]} has {len(b)}; expected equally many")
    try:
        return _core.line_pairs(a.layout, b.layout, check_order(p), 0.0, False, 0, workers, report)
    except Rejected as rejected:
        a.item(rejected.item).check()
        b.item(rejected.item).check()
        raise


def line_matrix(
    xs: object,
    ys: object = None,
    x_weights: object = None,
    y_weights: object = None,
    *,
    p: float = 1,
    workers: int | None = None,
    report: Report = None,
    names: Names = _NAMES,
) -> FloatArray:
    """W_p between all pairs, shape (k, l). Without `ys`, of `xs` with itself, solving each pair once.

    `report` counts the pairs solved: k * l in all, or k * (k - 1) / 2.
    """
    if ys is None and y_weights is not None:
        raise ValueError(f"{names[3]} is given without {names[1]}; expected both or neither")
    a = _Collection(xs, x_weights, names[0], names[2])
    b = a if ys is None else _Collection(ys, y_weights, names[1], names[3])
    try:
        return _core.line_matrix(a.layout, None if ys is None else b.layout, check_order(p), workers, report)
    except Rejected as rejected:
        (a.item(rejected.item) if rejected.item < len(a) else b.item(rejected.item - len(a))).check()
        raise
    except OverflowError as error:
        row, col = divmod(error.item, len(b))  # type: ignore[attr-defined]
        pair = f"{a.name}[{row}] and {b.name}[{col}]"
        raise OverflowError(f"the distance between {pair} is beyond the range of float64") from None


def line_nearest(
    queries: object,
    corpus: object,
    query_weights: object,
    corpus_weights: object,
    found: tuple[FloatArray, IndexArray],
    p: float,
    workers: int | None,
    report: Report,
) -> None:
    """Fills in distances and indices. A pair costs little more than a bound, so all are solved."""
    a = _Collection(queries, query_weights, "queries", "query_weights")
    b = _Collection(corpus, corpus_weights, "corpus", "corpus_weights")
    block = max(_NEAREST_BLOCK // len(b), 16)
    for first in range(0, len(a), block):
        part = slice(first, first + block)
        counts, values, weights = a.layout
        some = Layout(counts[part], _some_rows(values, part), weights and _some_rows(weights, part))
        try:
            distances = _core.line_matrix(some, b.layout, check_order(p), workers, None)
        except Rejected as rejected:
            beyond = rejected.item - len(some.counts)
            (a.item(first + rejected.item) if beyond < 0 else b.item(beyond)).check()
            raise
        found[1][part] = np.argsort(distances, axis=1, kind="stable")[:, : found[1].shape[1]]
        found[0][part] = np.take_along_axis(distances, found[1][part], axis=1)
        if report is not None:
            report(first + len(distances), 0, 0.0)


def _some_rows(rows: Rows, part: slice) -> Rows:
    return rows._replace(starts=rows.starts[part])


class _Collection:
    """Lays a collection out for the core. A stack is read in place, and a list is joined into one array."""

    def __init__(self, items: Any, weights: Any, name: str, weights_name: str) -> None:
        self.name, self.weights_name = name, weights_name
        self.items: Any = list(items) if _is_list(items) else _as_rows(items, name)
        self.weights: Any = None
        if weights is not None:
            self.weights = (
                list(weights) if _is_list(weights) else np.atleast_1d(keep_mask(weights, weights_name))
            )
        self.shares_weights = weights is None or (len(self.weights) > 0 and _is_number(self.weights[0]))
        if not self.shares_weights and len(self.weights) != len(self):
            raise ValueError(
                f"{weights_name} has {len(self.weights)} items; expected {len(self)}, as in {name}"
            )
        if _is_list(self.items) or (_is_list(self.weights) and not self.shares_weights):
            self.layout = _joined([self.item(k) for k in range(len(self))])
        else:
            stack = _read_stack(self.items, self.weights, name, weights_name)
            self.layout = stack.layout((len(self),))

    def __len__(self) -> int:
        return len(self.items)

    def item(self, k: int) -> Samples:
        name = f"{self.name}[{k}]"
        values = keep_mask(self.items[k], name)
        if values.ndim != 1 and values.shape[1:] != (1,):
            raise ValueError(f"{name} has shape {values.shape}; expected a 1-D sample")
        if self.shares_weights:
            return read_samples(values.ravel(), self.weights, name, self.weights_name)
        return read_samples(values.ravel(), self.weights[k], name, f"{self.weights_name}[{k}]")


def _is_list(value: object) -> bool:
    """Lists and tuples, and object arrays and pandas Series of arrays."""
    if isinstance(value, Sequence):
        return not isinstance(value, str | bytes)
    return getattr(value, "dtype", None) == np.dtype(object) and getattr(value, "ndim", 0) == 1


def _is_number(value: object) -> bool:
    return value is not None and not hasattr(value, "__len__")


def _as_rows(items: object, name: str) -> Any:
    array = keep_mask(items, name)
    if array.ndim != 2 and array.shape[2:] != (1,):
        raise ValueError(f"{name} has shape {array.shape}; expected (k, n), or a list of samples")
    return array.reshape(array.shape[:2])


def _read_stack(values: object, weights: object, name: str, weights_name: str) -> Samples:
    samples = read_samples(values, weights, name, weights_name)
    shape = samples.values.shape
    if samples.weights is not None and samples.batch_shape != shape[:-1]:
        raise ValueError(f"{weights_name} has shape {samples.weights.shape}; expected {shape}, as {name} has")
    return samples


def _joined(items: list[Samples]) -> Layout:
    counts = np.array([len(item.values) for item in items], np.int64)
    starts = np.cumsum(counts) - counts
    values = Rows(np.concatenate([np.empty(0)] + [item.values for item in items]), starts, 1)
    if all(item.weights is None for item in items):
        return Layout(counts, values, None)
    weights = [np.ones(len(item.values)) if item.weights is None else item.weights for item in items]
    return Layout(counts, values, Rows(np.concatenate(weights), starts, 1))
