"""`emd`, `emd2` and `emd2_lazy`."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastemd._inputs.arrays import numeric_array, real_array
from fastemd._inputs.clouds import METRICS, check_same_space, read_points
from fastemd._inputs.costs import Geometry, NativeCost
from fastemd._inputs.rules import BALANCED, TRANSPORT, VALUE
from fastemd._inputs.sparse import Sparse
from fastemd._results import Transport
from fastemd._single.transport import run, solve
from fastemd.compat.pot._conventions import (
    Weights,
    centred_duals,
    log_of,
    plan_of,
    read_marginals,
    read_matrix,
    result_dtype,
)

# POT's name: the native metric's code, and its power.
POINT_METRICS = {
    "sqeuclidean": (METRICS.index("euclidean"), 2.0),
    "euclidean": (METRICS.index("euclidean"), 1.0),
    "cityblock": (METRICS.index("cityblock"), 1.0),
}


def emd(
    a: ArrayLike | None,
    b: ArrayLike | None,
    M: Any,
    numItermax: int = 100000,
    log: bool = False,
    center_dual: bool = True,
    numThreads: int | str = 1,
    check_marginals: bool = True,
    potentials_init: Any = None,
) -> Any:
    """The plan G ≥ 0 with marginals `a` and `b` and the least Σ G·M, or `(G, log)`, in units of mass.

    Stands for `ot.emd`; the native call is `fastemd.solve`. `numItermax` is ignored, and the duals are always
    centred.

    Examples
    --------
    >>> emd([0.25, 0.75], [], [[3, 1], [2, 7]])
    array([[0.  , 0.25],
           [0.5 , 0.25]])
    """
    if numThreads != 1:
        warn_of_threads()
    cost = read_matrix(M)
    n, m = cost.shape
    first, second, _ = read_marginals(a, b, n, m, check_marginals)
    transport, dtype = solve_from(first, second, cost, potentials_init), result_dtype(a, b, M)
    plan = plan_of(transport, dtype, type(cost) is Sparse)
    return (plan, log_of(transport, centred_duals(transport, first, second, dtype))) if log else plan


def emd2(
    a: ArrayLike | None,
    b: Any,
    M: Any,
    processes: int = 1,
    numItermax: int = 100000,
    log: bool = False,
    return_matrix: bool = False,
    center_dual: bool = True,
    numThreads: int | str = 1,
    check_marginals: bool = True,
    potentials_init: Any = None,
) -> Any:
    """The least Σ G·M, in mass times cost, or `[cost, log]`. For `b` of shape (m, k), a list of k of those.

    Stands for `ot.emd2`; the native call is `fastemd.emd`. `processes` and `numItermax` are ignored.

    Examples
    --------
    >>> emd2([0.25, 0.75], [], [[3, 1], [2, 7]])
    3.0
    """
    if numThreads != 1:
        warn_of_threads()
    cost = read_matrix(M)
    n, m = cost.shape
    columns: Any = b if type(b) is np.ndarray or b is None else numeric_array(b, "b")
    many = columns is not None and columns.ndim == 2
    results = []
    for column in columns.T if many else (columns,):
        first, second, _ = read_marginals(a, column, n, m, check_marginals)
        result: Any
        if log or return_matrix:
            transport, dtype = solve_from(first, second, cost, potentials_init), result_dtype(a, b, M)
            result = [transport.cost, log_of(transport, centred_duals(transport, first, second, dtype))]
            if return_matrix:
                result[1]["G"] = plan_of(transport, dtype, type(cost) is Sparse)
        elif potentials_init is None:
            result = run(first, second, cost, BALANCED, VALUE, None, False, None)
        else:
            result = solve_from(first, second, cost, potentials_init).cost
        results.append(result)
    return results if many else results[0]


def emd2_lazy(
    X_a: ArrayLike,
    X_b: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    metric: str = "sqeuclidean",
    numItermax: int = 100000,
    log: bool = False,
    return_matrix: bool = True,
    center_dual: bool = True,
    check_marginals: bool = True,
    potentials_init: Any = None,
) -> Any:
    """`emd2` between two clouds, without their matrix: `(cost, log)`, or the cost if neither flag is set.

    Stands for `ot.lp.emd2_lazy`; the native call is `fastemd.emd` with a `PointCost`. No root is taken.

    Examples
    --------
    >>> emd2_lazy([[0, 0]], [[3, 4]], return_matrix=False)
    25.0
    """
    cost = point_cost(X_a, X_b, metric)
    first, second, _ = read_marginals(a, b, len(cost.x), len(cost.y), check_marginals)
    if not (log or return_matrix) and potentials_init is None:
        return run(first, second, cost, BALANCED, VALUE, None, False, None)
    transport = solve_from(first, second, cost, potentials_init)
    if not (log or return_matrix):
        return transport.cost
    dtype = result_dtype(a, b, X_a)
    details = log_of(transport, centred_duals(transport, first, second, dtype))
    if return_matrix:
        details["G"] = plan_of(transport, dtype, True)
    return transport.cost, details


def point_cost(X_a: ArrayLike, X_b: ArrayLike, metric: str) -> Geometry:
    if metric not in POINT_METRICS:
        raise ValueError(f"metric is {metric!r}; expected one of {', '.join(POINT_METRICS)}")
    x, y = read_points(X_a, "X_a"), read_points(X_b, "X_b")
    check_same_space(x, y, "X_a", "X_b")
    return Geometry(x, y, *POINT_METRICS[metric])


def solve_from(a: Weights, b: Weights, cost: NativeCost, potentials: Any) -> Transport:
    if potentials is None:
        transport: Transport = run(a, b, cost, BALANCED, TRANSPORT, None, False, None)
        return transport
    return solve(a, b, cost, warm_start=warm_start(potentials, cost))


def warm_start(potentials: Any, cost: NativeCost) -> Transport | None:
    if potentials is None or type(cost) is Sparse:
        return None
    u, v = (real_array(duals, "potentials_init") for duals in potentials)
    if u.shape + v.shape != cost.shape:
        raise ValueError(
            f"potentials_init has shapes {u.shape} and {v.shape}; expected one for each side of {cost.shape}"
        )
    nowhere = np.empty(0, np.int64)
    return Transport(0.0, 0.0, nowhere, nowhere, np.empty(0), u, v)


def warn_of_threads() -> None:
    warnings.warn(
        "numThreads is deprecated, as in POT, and changes nothing", DeprecationWarning, stacklevel=3
    )
