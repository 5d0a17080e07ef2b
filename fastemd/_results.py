"""What the solvers return."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastemd._inputs.arrays import FloatArray, IndexArray
from fastemd._runtime.memory import allocate

if TYPE_CHECKING:
    from scipy.sparse import coo_array


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class _Result:
    def __post_init__(self) -> None:
        for each in fields(self):
            if isinstance(value := getattr(self, each.name), np.ndarray):
                view = value.view()
                view.flags.writeable = False
                object.__setattr__(self, each.name, view)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Transport(_Result):
    """An optimal transport plan, with the duals that prove it. Immutable and picklable.

    In every case Σ flow·cost = a·u + b·v - (Σa - mass)·max(u) - (Σb - mass)·max(v).

    Attributes
    ----------
    cost : float
        The total cost, with any `extra_mass_penalty`.
    mass : float
        The mass moved.
    rows, cols, flow : ndarray
        The plan's positive entries, at most n + m - 1, in order of rows.
    u, v : ndarray
        Duals with `u[i] + v[j] <= cost[i, j]` for every allowed pair, empty bins included.
    """

    __module__ = "fastemd"

    cost: float
    mass: float
    rows: IndexArray
    cols: IndexArray
    flow: FloatArray
    u: FloatArray
    v: FloatArray
    # The simplex's tree, for a warm start. It also has arcs without flow, which the plan leaves out.
    _basis: NDArray[np.int32] = field(default_factory=lambda: np.empty((2, 0), np.int32))

    @property
    def shape(self) -> tuple[int, int]:
        """The plan's shape, (n, m)."""
        return len(self.u), len(self.v)

    def to_dense(self) -> FloatArray:
        """The plan as an (n, m) array. Raises `MemoryError` if that is too large."""
        plan = allocate(self.shape, "a dense plan", "use to_sparse(), or rows, cols and flow")
        plan[self.rows, self.cols] = self.flow
        return plan

    def to_sparse(self) -> "coo_array":
        """The plan as a `scipy.sparse.coo_array`. Needs SciPy."""
        from scipy.sparse import coo_array

        return coo_array((self.flow, (self.rows, self.cols)), shape=self.shape, copy=True)

    def __repr__(self) -> str:
        sizes = f"shape={self.shape}, entries={len(self.flow)}"
        return f"Transport(cost={self.cost:.6g}, mass={self.mass:.6g}, {sizes})"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Matching(_Result):
    """An optimal matching, with the duals that prove it. Immutable and picklable.

    Attributes
    ----------
    rows, cols : ndarray
        The matched pairs; `rows` ascends.
    cost : float
        The sum of their costs.
    u, v : ndarray
        Duals with `u[i] + v[j] <= cost[i, j]` (`>=` under `maximize`), and equality on matched pairs.
        With `cost_limit`, none exceeds half of it, and an unmatched row's or column's equals that.
    """

    __module__ = "fastemd"

    rows: IndexArray
    cols: IndexArray
    cost: float
    u: FloatArray
    v: FloatArray

    def __repr__(self) -> str:
        return f"Matching(cost={self.cost:.6g}, shape={(len(self.u), len(self.v))}, pairs={len(self.rows)})"
