"""Exact partial transport, as in `ot.partial`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastemd._inputs.rules import PARTIAL, SMALLER, TRANSPORT, VALUE
from fastemd._inputs.sparse import Sparse
from fastemd._inputs.weights import MASS_ROUNDING
from fastemd._results import Transport
from fastemd._single.transport import run
from fastemd.compat.pot._conventions import (
    FLOAT64,
    Log,
    cast,
    float_dtype,
    log_of,
    plan_of,
    read_matrix,
    read_weights,
    result_dtype,
)

__all__ = ["partial_wasserstein", "partial_wasserstein2"]

_EMD_KEYWORDS = {"numItermax", "center_dual", "numThreads", "check_marginals", "potentials_init"}


def partial_wasserstein(
    a: ArrayLike | None,
    b: ArrayLike | None,
    M: Any,
    m: float | None = None,
    nb_dummies: int = 1,
    log: bool = False,
    **kwargs: Any,
) -> Any:
    """The cheapest plan that moves exactly mass `m` within the marginals `a` and `b`, or `(plan, log)`.

    By default `m` is the smaller total. `nb_dummies` and the keywords of `emd` are ignored. The native call
    is `fastemd.solve` with `mass`.

    Examples
    --------
    >>> partial_wasserstein([0.5, 0.5], [0.5, 0.5], [[3, 1], [2, 7]], m=0.75)
    array([[0.  , 0.5 ],
           [0.25, 0.  ]])
    """
    transport, sparse = _move(a, b, M, m, kwargs, TRANSPORT)
    dtype = _float_result(a, b, M)
    plan = plan_of(transport, dtype, sparse)
    return (plan, _log(transport, dtype, M)) if log else plan


def partial_wasserstein2(
    a: ArrayLike | None,
    b: ArrayLike | None,
    M: Any,
    m: float | None = None,
    nb_dummies: int = 1,
    log: bool = False,
    **kwargs: Any,
) -> Any:
    """The cost Σ plan·M of `partial_wasserstein`, in mass times cost, or `(cost, log)`.

    The native call is `fastemd.emd` with `mass`.

    Examples
    --------
    >>> float(partial_wasserstein2([0.5, 0.5], [0.5, 0.5], [[3, 1], [2, 7]], m=0.75))
    1.0
    """
    result, sparse = _move(a, b, M, m, kwargs, TRANSPORT if log else VALUE)
    dtype = _float_result(a, b, M)
    if not log:
        return _scalar(result, dtype, M)
    details = _log(result, dtype, M) | {"T": plan_of(result, dtype, sparse)}
    return details["partial_w_dist"], details


def _move(a: object, b: object, M: Any, m: float | None, kwargs: Log, output: int) -> tuple[Any, bool]:
    if kwargs and (unknown := kwargs.keys() - _EMD_KEYWORDS):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    cost = read_matrix(M)
    rows, cols = cost.shape
    first, total = read_weights(a, rows, "a")
    second, other = read_weights(b, cols, "b")
    if m is None:
        if max(total, other) > 1 + MASS_ROUNDING:
            raise ValueError(f"Problem infeasible: a sums to {total!r} and b to {other!r}; above 1, pass m")
        rule = (SMALLER, 0.0, 0.0, False)
    elif 0 <= m <= (total if total < other else other) * (1 + MASS_ROUNDING):
        rule = (PARTIAL, m, 0.0, False)
    else:
        raise ValueError(
            f"Problem infeasible: m is {m}; expected 0 to the smaller sum, {min(total, other)!r}"
        )
    return run(first, second, cost, rule, output, None, False, None), type(cost) is Sparse


def _float_result(a: object, b: object, M: object) -> np.dtype[Any]:
    dtype = result_dtype(a, b, M)
    return dtype if dtype.kind == "f" else FLOAT64


def _scalar(cost: float, dtype: np.dtype[Any], M: object) -> Any:
    return np.float64(cost) if dtype is FLOAT64 else np.promote_types(dtype, float_dtype(M)).type(cost)


def _log(transport: Transport, dtype: np.dtype[Any], M: object) -> Log:
    duals = cast(transport.u.copy(), dtype), cast(transport.v.copy(), dtype)
    return log_of(transport, duals) | {"partial_w_dist": _scalar(transport.cost, dtype, M)}
