"""The exact case of `solve` and `solve_sample`."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastemd._inputs.costs import NativeCost
from fastemd._inputs.sparse import Sparse
from fastemd._results import Transport
from fastemd.compat.pot._conventions import (
    Weights,
    cast,
    centred_duals,
    dense_plan,
    float_dtype,
    read_marginals,
    read_matrix,
    result_dtype,
    sparse_plan,
)
from fastemd.compat.pot._dist import dist
from fastemd.compat.pot._emd import POINT_METRICS, point_cost, solve_from, warn_of_threads
from fastemd.compat.pot._sliced import apply_scaler


class OTResult:
    """What `solve` and `solve_sample` return. The plans and potentials are built when first asked for."""

    status = "Converged"
    log = lazy_plan = value_quad = None

    def __init__(
        self, transport: Transport, a: Weights, b: Weights, dtype: np.dtype[Any], sparse: bool, lazy: bool
    ) -> None:
        self.value = self.value_linear = transport.cost
        self._transport, self._dtype, self._sparse, self._lazy = transport, dtype, sparse, lazy
        # Copies, since the caller may reuse the weights before asking for the potentials.
        self._weights = (None if a is None else a.copy()), (None if b is None else b.copy())

    @cached_property
    def plan(self) -> Any:
        """The (n, m) plan: dense, unless the cost is sparse."""
        return self._entries() if self._sparse else dense_plan(self._transport, self._dtype)

    @cached_property
    def sparse_plan(self) -> Any:
        """The plan in CSR form, or COO if `lazy` was set. Needs SciPy."""
        from scipy.sparse import csr_matrix

        return self._entries() if self._lazy else csr_matrix(self._entries())

    @cached_property
    def potentials(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The duals u and v, with a·u = b·v."""
        return centred_duals(self._transport, *self._weights, self._dtype)

    @property
    def potential_a(self) -> NDArray[Any]:
        """The duals of the rows."""
        return self.potentials[0]

    @property
    def potential_b(self) -> NDArray[Any]:
        """The duals of the columns."""
        return self.potentials[1]

    @property
    def marginals(self) -> tuple[Any, Any] | None:
        """The plan's row and column sums; None if `lazy` was set, as each of them is."""
        return None if self._lazy else (self.marginal_a, self.marginal_b)

    @property
    def marginal_a(self) -> NDArray[Any] | None:
        """The plan's row sums."""
        return self._sums(self._transport.rows, self._transport.shape[0])

    @property
    def marginal_b(self) -> NDArray[Any] | None:
        """The plan's column sums."""
        return self._sums(self._transport.cols, self._transport.shape[1])

    def _sums(self, ends: NDArray[Any], count: int) -> NDArray[Any] | None:
        return None if self._lazy else cast(np.bincount(ends, self._transport.flow, count), self._dtype)

    def _entries(self) -> Any:
        plan = self._transport
        return sparse_plan(plan.flow, plan.rows, plan.cols, plan.shape, self._dtype)

    def __repr__(self) -> str:
        return f"OTResult(value={self.value}, shape={self._transport.shape})"


def solve(
    M: Any,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    reg: float | None = None,
    c: object = None,
    reg_type: object = "KL",
    unbalanced: object = None,
    unbalanced_type: str = "KL",
    method: str | None = None,
    n_threads: int = 1,
    max_iter: int | None = None,
    plan_init: object = None,
    potentials_init: Any = None,
    tol: float | None = None,
    verbose: bool = False,
    grad: str = "autodiff",
) -> OTResult:
    """The problem of `emd`, with its cost, plan and duals in one object.

    Stands for the exact case of `ot.solve`; the native call is `fastemd.solve`. `reg`, `unbalanced` and
    `method` raise `NotImplementedError` if set, and the options that only go with them are ignored.

    Examples
    --------
    >>> solve([[3, 1], [2, 7]]).value
    1.5
    """
    if reg or unbalanced is not None or method is not None:
        raise _inexact(reg=reg or None, unbalanced=unbalanced, method=method)
    if n_threads != 1:
        warn_of_threads()
    return _result(a, b, read_matrix(M), M, potentials_init, False)


def solve_sample(
    X_a: ArrayLike,
    X_b: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    metric: Any = "sqeuclidean",
    reg: float | None = None,
    c: object = None,
    reg_type: object = "KL",
    unbalanced: object = None,
    unbalanced_type: str = "KL",
    lazy: bool = False,
    batch_size: int | None = None,
    method: str | None = None,
    n_threads: int = 1,
    max_iter: int | None = None,
    plan_init: object = None,
    rank: int = 100,
    scaling: float = 0.95,
    potentials_init: Any = None,
    X_init: object = None,
    tol: float | None = None,
    verbose: bool = False,
    grad: str = "autodiff",
    random_state: object = None,
    debias: bool | str = False,
    n_projections: int = 50,
    projections: object = None,
    scaler: object = None,
) -> OTResult:
    """`solve` with the costs `dist(X_a, X_b, metric)`, squared distances by default. No root is taken.

    Stands for the exact case of `ot.solve_sample`; the native call is `fastemd.solve` with a `PointCost`. The
    metrics of `emd2_lazy` never form the matrix, whatever `lazy` is.

    Examples
    --------
    >>> solve_sample([[0, 0]], [[3, 4]]).value
    25.0
    """
    if reg or unbalanced is not None or method is not None or debias:
        raise _inexact(reg=reg or None, unbalanced=unbalanced, method=method, debias=debias or None)
    if n_threads != 1:
        warn_of_threads()
    X_a, X_b = apply_scaler(X_a, X_b, scaler)
    cost = point_cost(X_a, X_b, metric) if lazy or metric in POINT_METRICS else dist(X_a, X_b, metric)
    return _result(a, b, cost, X_a, potentials_init, lazy)


def _result(a: object, b: object, cost: NativeCost, typed: object, potentials: Any, lazy: bool) -> OTResult:
    n, m = cost.shape
    first, second, _ = read_marginals(a, b, n, m, True)
    dtype = float_dtype(typed) if a is None else result_dtype(a, b, typed)
    transport = solve_from(first, second, cost, potentials)
    return OTResult(transport, first, second, dtype, type(cost) is Sparse, lazy)


def _inexact(**options: object) -> NotImplementedError:
    given = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
    return NotImplementedError(
        f"fastemd solves only exact, balanced transport, but got {given}. "
        "Regularised, unbalanced and approximate transport need POT itself"
    )
