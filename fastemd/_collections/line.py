"""Collections of samples on the line: paired, all against all, and searched.

A collection is a (k, n) array or a list of k samples of any lengths. Its weights are None, one (n,) vector
for all, or a collection of the same lengths, in which a list may hold None. (n, 1) items count as (n,).
"""

import numpy as np

import fastemd._core as _core
from fastemd._collections.lists import Weighted, check_other_side, is_list, join_checked, unequal_sizes
from fastemd._inputs.arrays import FloatArray, IndexArray, check_order, mask_of
from fastemd._inputs.errors import Names, Rejected
from fastemd._inputs.samples import Samples, keep_mask, read_samples, read_stack
from fastemd._runtime.progress import Report

_NEAREST_BLOCK = 1 << 22  # distances held at once
_NAMES = ("xs", "ys", "x_weights", "y_weights")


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
    if a.size != b.size:
        raise unequal_sizes({a.name: a.size, b.name: b.size})
    try:
        return _core.line_pairs(a.layout, b.layout, check_order(p), 0.0, False, 0, workers, report)
    except Rejected as rejected:
        a.samples(rejected.item).check()
        b.samples(rejected.item).check()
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
    check_other_side(ys, y_weights, names)
    a = _Collection(xs, x_weights, names[0], names[2])
    b = a if ys is None else _Collection(ys, y_weights, names[1], names[3])
    return _matrix(a, 0, a.size, b, ys is None, p, workers, report)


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
    block = max(_NEAREST_BLOCK // b.size, 16)
    for first in range(0, a.size, block):
        part = slice(first, first + block)
        distances = _matrix(a, first, block, b, False, p, workers, None)
        found[1][part] = _least(distances, found[1].shape[1])
        found[0][part] = np.take_along_axis(distances, found[1][part], axis=1)
        if report is not None:
            report(first + len(distances), 0, 0.0)


def _least(values: FloatArray, k: int) -> IndexArray:
    """The first k columns of a stable argsort, without sorting the rest."""
    rows, cols = np.nonzero(values <= np.partition(values, k - 1)[:, k - 1, None])
    ranked: IndexArray = cols[np.lexsort((values[rows, cols], rows))]
    places: IndexArray = np.searchsorted(rows, np.arange(len(values)))[:, None] + np.arange(k)
    return ranked[places]


def _matrix(
    a: "_Collection",
    first: int,
    size: int,
    b: "_Collection",
    alone: bool,
    p: float,
    workers: int | None,
    report: Report,
) -> FloatArray:
    """At most `size` items of `a` from `first` on, against `b`, or if `alone` against themselves."""
    try:
        return _core.line_matrix(
            a.layout.part(first, size), None if alone else b.layout, check_order(p), workers, report
        )
    except Rejected as rejected:
        beyond = rejected.item - min(size, a.size - first)
        (a.samples(first + rejected.item) if beyond < 0 else b.samples(beyond)).check()
        raise
    except OverflowError as error:
        row, col = divmod(error.item, b.size)  # type: ignore[attr-defined]
        pair = f"{a.name}[{first + row}] against {b.name}[{col}]"
        raise OverflowError(f"{pair}: the result is beyond the range of float64") from None


class _Collection(Weighted):
    """Lays a collection out for the core. A stack is read in place, and a list is joined into one array."""

    def __init__(self, items: object, weights: object, name: str, weights_name: str) -> None:
        super().__init__(items, weights, name, weights_name)
        if not is_list(self.items):
            if self.items.ndim != 2 and self.items.shape[2:] != (1,):
                raise ValueError(
                    f"{name} has shape {self.items.shape}; expected (k, n), or a list of samples"
                )
            self.items = self.items.reshape(self.items.shape[:2])
            if (mask := mask_of(self.items)) is not None:
                for k in np.flatnonzero(mask.all(axis=1)).tolist():
                    self.samples(k)  # names the item, which a stack's message would not
        if self.is_stack:
            stack = read_stack(self.items, self.weights, name, weights_name)
            self.layout = _core.stacked_layout(stack.values, stack.weights, -1, (self.size,))
            return
        joined = self.join()
        if joined is None or joined[0].shape[1:] not in ((), (1,)):
            joined = join_checked([self.samples(k)[:2] for k in range(self.size)])
        self.layout = _core.joined_layout(*joined)

    def samples(self, k: int) -> Samples:
        item, weights, name, weights_name = self.item(k)
        values = keep_mask(item, name)
        if values.ndim != 1 and values.shape[1:] != (1,):
            raise ValueError(f"{name} has shape {values.shape}; expected a 1-D sample")
        return read_samples(values.ravel(), weights, name, weights_name)
