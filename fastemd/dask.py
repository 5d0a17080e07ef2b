"""Distance matrices that outgrow one machine, as lazy Dask arrays. Needs the `dask` extra.

Each block of the matrix is one task, which calls `fastemd.pairwise` on the items of its rows and columns.
"""

import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fastemd import pairwise
from fastemd._collections.histograms import read_histograms
from fastemd._collections.lists import Collection, as_items, check_other_side, count_items, shares_weights
from fastemd._inputs.arrays import FloatArray, check_order, is_sparse
from fastemd._inputs.clouds import metric_code
from fastemd._inputs.costs import CostLike, check_cost, is_symmetric, read_cost
from fastemd._inputs.rules import BALANCED, transport_rule
from fastemd._inputs.sparse import read_sparse
from fastemd._runtime.extras import requiring
from fastemd._runtime.threads import check_workers

with requiring("dask"):
    import dask.array as da
    from dask.base import is_dask_collection
    from dask.core import flatten
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import DataNode, Task, TaskRef

__all__ = ["pairwise_emd", "pairwise_wasserstein"]

# By default a side is cut in 32, which gives hundreds of tasks, but no block is trivial or above 134 MB.
_BLOCKS_A_SIDE, _SMALLEST_BLOCK, _LARGEST_BLOCK = 32, 32, 4096
_SAME_TOTALS = 2.0**-46  # as in csrc/batch/batch.c

_Side: TypeAlias = tuple[Collection, Collection | None, str, str]  # items, weights, and their names


def pairwise_wasserstein(
    xs: Collection,
    ys: Collection | None = None,
    x_weights: Collection | None = None,
    y_weights: Collection | None = None,
    *,
    p: float = 1,
    metric: str = "euclidean",
    chunks: int | tuple[int, int] | None = None,
    workers: int | None = 1,
) -> da.Array:
    """`fastemd.pairwise.wasserstein` as a lazy array of shape (k, l).

    Parameters
    ----------
    xs, ys, x_weights, y_weights, p, metric
        As in `fastemd.pairwise.wasserstein`. A stack may also be a Dask array. Items are checked when their
        blocks are computed, so do not change them until then.
    chunks : int or pair of int, optional
        The rows and columns of a block. By default a 32nd of each side, but from 32 to 4,096.
    workers : int or None
        Threads within a task. One by default, since Dask runs tasks side by side.

    Examples
    --------
    >>> pairwise_wasserstein([[0, 1], [2, 3], [7]], chunks=2)[0].compute()
    array([0. , 2. , 6.5])
    """
    names = ("xs", "ys", "x_weights", "y_weights")
    check_other_side(ys, y_weights, names)
    check_order(p, finite=True)
    metric_code(metric)
    sides = [(xs, x_weights, "xs", "x_weights")] + (
        [] if ys is None else [(ys, y_weights, "ys", "y_weights")]
    )
    options = {"p": p, "metric": metric, "workers": workers}
    return _matrix("pairwise-wasserstein", sides, _solve_clouds, _transpose, options, chunks)


def pairwise_emd(
    A: Collection,
    B: Collection | None = None,
    *,
    cost: CostLike,
    mass: float | Literal["min"] | None = None,
    extra_mass_penalty: float | Literal["max"] | None = None,
    per_unit: bool = False,
    chunks: int | tuple[int, int] | None = None,
    workers: int | None = 1,
) -> da.Array:
    """`fastemd.pairwise.emd` as a lazy array of shape (k, l).

    Parameters
    ----------
    A, B, cost, mass, extra_mass_penalty, per_unit
        As in `fastemd.pairwise.emd`. `A` and `B` may also be Dask arrays, with dense or SciPy sparse blocks.
        The cost is one node of the graph, so each worker receives it once.
    chunks, workers
        As in `pairwise_wasserstein`.

    Examples
    --------
    >>> pairwise_emd([[1, 0], [0, 1]], cost=[[0, 1], [4, 0]]).compute()
    array([[0., 1.],
           [4., 0.]])
    """
    transport_rule(mass, extra_mass_penalty, per_unit)
    native = read_cost(cost)
    check_cost(native)
    sides = [(A, None, "A", "")] + ([] if B is None else [(B, None, "B", "")])
    options = {
        "cost": native,
        "mass": mass,
        "extra_mass_penalty": extra_mass_penalty,
        "per_unit": per_unit,
        "workers": workers,
    }
    mirror = _mirror_histograms if B is None and is_symmetric(native) else None
    return _matrix("pairwise-emd", sides, _solve_histograms, mirror, options, chunks)


class _Run(NamedTuple):
    """Consecutive items of a collection, from index `first` on."""

    items: Collection
    weights: Collection | None
    name: str
    weights_name: str
    first: int


def _matrix(
    label: str,
    sides: list[_Side],
    solve: Callable[..., FloatArray],
    mirror: Callable[..., FloatArray] | None,
    options: dict[str, Any],
    chunks: object,
) -> da.Array:
    """One side stands for itself against itself; `mirror` then makes the blocks under the diagonal."""
    if options["workers"] is not None:
        check_workers(options["workers"])
    # Hashing the inputs for a name would take as long as sending them.
    name = f"{label}-{uuid.uuid4().hex}"
    tasks: list[Any] = [DataNode(f"options-{name}", options)]
    sources: list[Any] = []
    runs, lengths = [], []
    for (items, weights, own, weights_name), size in zip(
        sides, _read_chunks(chunks, len(sides)), strict=True
    ):
        count = _count(items, own)
        size = size or min(max(-(-count // _BLOCKS_A_SIDE), _SMALLEST_BLOCK), _LARGEST_BLOCK)
        spans = [slice(first, min(first + size, count)) for first in range(0, count or 1, size)]
        parts = _cut(items, own, spans, sources), _cut_weights(weights, own, weights_name, spans, sources)
        cut = [
            Task((f"{own}-{name}", k), _Run, parts[0][k], parts[1][k], own, weights_name, span.start)
            for k, span in enumerate(spans)
        ]
        tasks += cut
        runs.append([task.ref() for task in cut])
        lengths.append(tuple(span.stop - span.start for span in spans))

    shared, alone = tasks[0].ref(), len(sides) == 1
    for (i, rows), (j, cols) in product(enumerate(runs[0]), enumerate(runs[-1])):
        if alone and mirror is not None and j < i:
            tasks.append(Task((name, i, j), mirror, TaskRef((name, j, i)), rows, cols, shared))
        else:
            tasks.append(Task((name, i, j), solve, rows, None if alone and i == j else cols, shared))
    graph = HighLevelGraph.from_collections(name, {task.key: task for task in tasks}, sources)
    return da.Array(graph, name, (lengths[0], lengths[-1]), meta=np.empty((0, 0)))


def _read_chunks(chunks: Any, sides: int) -> list[int | None]:
    if chunks is None:
        return [None] * sides
    pair = list(chunks) if isinstance(chunks, tuple | list) else [chunks, chunks]
    if len(pair) != 2 or not all(isinstance(size, Integral) and int(size) > 0 for size in pair):
        raise ValueError(
            f"chunks is {chunks!r}; expected a positive integer, or one for rows and one for columns"
        )
    if sides == 1 and pair[0] != pair[1]:
        raise ValueError(f"chunks is {chunks!r}; expected square blocks for a collection against itself")
    return [int(size) for size in pair[:sides]]


def _count(value: Collection, name: str) -> int:
    if is_dask_collection(value) and not isinstance(value, da.Array):
        raise TypeError(f"{name} is a Dask {type(value).__name__}; expected a Dask array, a stack or a list")
    if isinstance(value, da.Array) and np.isnan(value.shape).any():
        raise ValueError(
            f"{name} has shape {value.shape}; expected known sizes, as after compute_chunk_sizes()"
        )
    return count_items(value, name)


def _cut(value: Collection, name: str, spans: list[slice], sources: list[da.Array]) -> list[Any]:
    """For each span its items, or a reference to them; their Dask array is then added to `sources`."""
    if isinstance(value, da.Array):
        whole_items = (-1,) * (value.ndim - 1)
        value = value.rechunk((tuple(span.stop - span.start for span in spans), *whole_items))
        sources.append(value)
        return [TaskRef(key) for key in flatten(value.__dask_keys__())]
    if is_sparse(value) and value.ndim == 2:
        from scipy.sparse import csr_array

        starts, bins, weights, shape = read_sparse(value, name)
        value = csr_array((weights if value.dtype.kind == "f" else weights.astype(int), bins, starts), shape)
    else:
        value = as_items(value, name)
    return [value[span] for span in spans]


def _cut_weights(
    weights: Collection | None, name: str, weights_name: str, spans: list[slice], sources: list[da.Array]
) -> list[Any]:
    if weights is None:
        return [None] * len(spans)
    count = _count(weights, weights_name)
    if shares_weights(weights, spans[-1].stop, name, weights_name):
        return _cut(weights, weights_name, [slice(0, count)], sources) * len(spans)
    return _cut(weights, weights_name, spans, sources)


def _solve_clouds(rows: _Run, cols: _Run | None, options: dict[str, Any]) -> FloatArray:
    ys, y_weights = (None, None) if cols is None else cols[:2]
    with _naming_whole(("xs", "x_weights"), rows, ("ys", "y_weights"), cols or rows):
        return pairwise.wasserstein(rows.items, ys, rows.weights, y_weights, **options)


def _solve_histograms(rows: _Run, cols: _Run | None, options: dict[str, Any]) -> FloatArray:
    with _naming_whole(("A", ""), rows, ("B", ""), cols or rows):
        return pairwise.emd(rows.items, None if cols is None else cols.items, **options)


def _transpose(block: FloatArray, *_: object) -> FloatArray:
    return block.T


def _mirror_histograms(block: FloatArray, rows: _Run, cols: _Run, options: dict[str, Any]) -> FloatArray:
    """Totals that are only close are scaled to the row's, so the mirror image is scaled likewise."""
    if transport_rule(options["mass"], options["extra_mass_penalty"], options["per_unit"]) != BALANCED:
        return block.T
    own, other = (read_histograms(run.items, run.name, options["cost"]).totals for run in (rows, cols))
    assert own is not None and other is not None
    if np.isinf(own).any() or np.isinf(other).any():
        return _solve_histograms(rows, cols, options)
    return block.T * np.where(abs(own[:, None] - other) <= _SAME_TOTALS * other, 1, own[:, None] / other)


@contextmanager
def _naming_whole(
    row_names: tuple[str, str], rows: _Run, col_names: tuple[str, str], cols: _Run
) -> Iterator[None]:
    """In an error, turns a block's argument names and item indices into the caller's."""
    try:
        yield
    except (ValueError, TypeError, OverflowError) as error:
        places = {
            local: (whole, run.first)
            for names, run in ((row_names, rows), (col_names, cols))
            for local, whole in zip(names, (run.name, run.weights_name), strict=True)
            if local
        }

        def rename(match: re.Match[str]) -> str:
            whole, first = places[match[1]]
            return whole if match[2] is None else f"{whole}[{first + int(match[2])}]"

        error.args = (re.sub(rf"\b({'|'.join(places)})\b(?:\[(\d+)\])?", rename, str(error)),)
        raise
