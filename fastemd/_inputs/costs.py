"""Costs: the objects that stand for a matrix, and the three forms in which the core reads any cost."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastemd._inputs.arrays import (
    FloatArray,
    check_order,
    float_matrices,
    is_sparse,
    mask_of,
    numeric_array,
    real_array,
)
from fastemd._inputs.clouds import (
    COSINE,
    METRICS,
    check_same_space,
    metric_code,
    read_points,
    unit_vectors,
)
from fastemd._inputs.errors import check_finite, refuse_where
from fastemd._inputs.sparse import Sparse, read_sparse

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

MOST_BINS = 2**25  # a side; keeps node numbers and candidate counts within 32 bits
_FEW_CELLS = 256  # up to here, laying a grid out is a fair part of a solve on it


class Geometry(NamedTuple):
    x: FloatArray
    y: FloatArray
    metric: int
    p: float
    grid: tuple[int, ...] | None = None
    # Cosine only: of which x and y are the directions.
    vectors: tuple[FloatArray, FloatArray] | tuple[None, None] = (None, None)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.x), len(self.y)


NativeCost: TypeAlias = NDArray[np.floating[Any]] | Geometry | Sparse


class _GeometricCost:
    _geometry: Geometry

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the matrix that this stands for."""
        return self._geometry.shape

    @property
    def p(self) -> float:
        """The power of the distance."""
        return self._geometry.p

    @property
    def metric(self) -> str:
        """The name of the distance."""
        return METRICS[self._geometry.metric]

    def __repr__(self) -> str:
        shape = self._geometry.grid or self.shape
        return f"{type(self).__name__}(shape={shape}, p={self.p:g}, metric={self.metric!r})"


class PointCost(_GeometricCost):
    """The cost `metric(x[i], y[j]) ** p`, without its matrix.

    Float64 points are not copied, so do not change them while this is in use.

    Parameters
    ----------
    x, y : array_like
        Points of shapes (n, d) and (m, d); shape (n,) means d = 1.
    p : float
        Finite, and at least 1.
    metric : {"euclidean", "cityblock", "chebyshev", "cosine"}
        The last is 1 - cos(angle), or half the squared distance between the unit vectors.

    Examples
    --------
    >>> import fastemd
    >>> fastemd.emd([1, 1], [2], PointCost([[0, 0], [6, 0]], [[3, 4]], p=2))
    50.0
    """

    __module__ = "fastemd"

    def __init__(self, x: ArrayLike, y: ArrayLike, *, p: float = 1, metric: str = "euclidean") -> None:
        first = read_points(x, "x")
        self._geometry = geometry(first, first if y is x else read_points(y, "y"), p, metric)


class GridCost(_GeometricCost):
    """The cost `metric(cell_i, cell_j) ** p` between the cells of a regular grid, without its matrix.

    Cells are numbered in C order. Weights may be flat or have the grid's shape.

    Parameters
    ----------
    shape : int or sequence of int
        One to three axes.
    p : float
        Finite, and at least 1.
    metric : {"euclidean", "cityblock", "chebyshev"}
    spacing : float or sequence of float
        The distance between neighbouring cells: one number, or one per axis.

    Examples
    --------
    >>> import fastemd
    >>> fastemd.emd([[2, 0], [0, 0]], [[0, 0], [0, 2]], GridCost((2, 2), spacing=(3, 4)))
    10.0
    """

    __module__ = "fastemd"

    def __init__(
        self, shape: int | Sequence[int], *, p: float = 1, metric: str = "euclidean", spacing: ArrayLike = 1.0
    ) -> None:
        try:
            grid = tuple(map(operator.index, shape if type(shape) is tuple else np.atleast_1d(shape)))
        except TypeError:
            raise TypeError(f"shape is {shape!r}; expected integers") from None
        self._geometry = grid_geometry(grid, p, metric, spacing)


CostLike: TypeAlias = "ArrayLike | sparray | spmatrix | PointCost | GridCost"


def geometry(x: FloatArray, y: FloatArray, p: object, metric: object) -> Geometry:
    check_same_space(x, y, "x", "y")
    code, order = metric_code(metric), check_order(p, finite=True)
    if code != COSINE:
        return Geometry(x, y, code, order)
    directions = unit_vectors(x, "x")
    return Geometry(directions, directions if y is x else unit_vectors(y, "y"), code, order, vectors=(x, y))


def grid_geometry(grid: tuple[int, ...], p: object, metric: object, spacing: object) -> Geometry:
    if not 1 <= len(grid) <= 3 or min(grid) < 1:
        raise ValueError(f"the grid has shape {grid}; expected 1 to 3 axes, none of them empty")
    if type(spacing) is float and math.prod(grid) <= _FEW_CELLS:
        cells = _remembered_cells(grid, spacing)
    else:
        cells = _cells(grid, spacing)
    return Geometry(cells, cells, metric_code(metric, "a grid"), check_order(p, finite=True), grid)


def _cells(grid: tuple[int, ...], spacing: object) -> FloatArray:
    check_size((math.prod(grid),), "the grid")
    given = real_array(spacing, "spacing")
    steps = [float(given)] * len(grid) if given.ndim == 0 else given.tolist()
    fits = given.shape in ((), (len(grid),))
    if not (fits and all(0 < step * size < math.inf for step, size in zip(steps, grid, strict=True))):
        raise ValueError(
            f"spacing is {spacing!r}; expected a finite, positive number, or {len(grid)} of them"
        )
    cells = np.empty((*grid, len(grid)))
    for axis, step in enumerate(steps):
        cells[..., axis].swapaxes(axis, -1)[...] = np.arange(grid[axis]) * step
    return cells.reshape(-1, len(grid))


_remembered_cells = functools.lru_cache(16)(_cells)


def check_size(shape: tuple[int, ...], name: str) -> None:
    if max(shape) > MOST_BINS:
        raise ValueError(f"{name} has {max(shape):,} bins on a side; expected at most {MOST_BINS:,}")


def read_cost(value: object, name: str = "cost", maximize: bool = False) -> NativeCost:
    """Contiguous float32 and float64 matrices are not copied. The values are not checked."""
    if isinstance(value, _GeometricCost):
        value = value._geometry
    if isinstance(value, Geometry | Sparse):
        check_size(value.shape, name)
        return value
    matrix: Any = value if is_sparse(value) else numeric_array(value, name)
    if matrix.ndim != 2:
        raise ValueError(f"{name} has shape {matrix.shape}; expected a matrix")
    check_size(matrix.shape, name)
    return (
        read_sparse(matrix, name) if is_sparse(matrix) else float_matrices(matrix, mask_of(value), maximize)
    )


def check_cost(cost: NativeCost, name: str = "cost", maximize: bool = False) -> None:
    """Raise for whatever value the core refuses in it."""
    if isinstance(cost, Geometry):
        check_finite(cost.x, f"{name}'s x")
        check_finite(cost.y, f"{name}'s y")
        return
    values: Any = cost.values if isinstance(cost, Sparse) else cost
    forbidden = -np.inf if maximize else np.inf
    refuse_where(
        ~(values < np.inf) if maximize else ~(values > -np.inf),
        values,
        f"{name}'s stored data" if isinstance(cost, Sparse) else name,
        f"finite numbers, or {forbidden} to forbid a pair",
    )


def is_symmetric(cost: NativeCost) -> bool:
    if isinstance(cost, Geometry):
        x, y = (cost.x, cost.y) if cost.vectors[0] is None else cost.vectors
        return x is y or np.array_equal(x, y)
    if isinstance(cost, np.ndarray):
        return np.array_equal(cost, cost.T)
    rows = np.repeat(np.arange(cost.shape[0]), np.diff(cost.starts))
    order = np.argsort(cost.indices, kind="stable")
    mirrored = (cost.indices[order], rows), (rows[order], cost.indices), (cost.values[order], cost.values)
    return all(np.array_equal(*pair) for pair in mirrored)
