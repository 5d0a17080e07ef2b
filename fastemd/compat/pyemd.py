"""pyemd's three calls, under pyemd's names. The distance matrix need not be a metric."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastemd import _core
from fastemd._inputs.arrays import FloatArray, mask_of, numeric_array, real_array
from fastemd._inputs.costs import PointCost
from fastemd._inputs.errors import InfeasibleError, Rejected
from fastemd._inputs.rules import PENALISED, TRANSPORT, VALUE, Rule, transport_rule
from fastemd._inputs.weights import check_problem
from fastemd._results import Transport
from fastemd._single.line import wasserstein_1d
from fastemd._single.transport import emd as native_emd
from fastemd._single.transport import solve

__all__ = ["emd", "emd_samples", "emd_with_flow"]

_NAMES = ("first_histogram", "second_histogram", "distance_matrix")
_LARGEST_PENALTY: Rule = (PENALISED, 0.0, math.nan, False)
_MANY_BINS = 64  # with fewer, a solve takes little longer than asking whether it is needed
_TIE = 1e-12  # costs this close, relatively, are equally good


def emd(
    first_histogram: ArrayLike,
    second_histogram: ArrayLike,
    distance_matrix: ArrayLike,
    extra_mass_penalty: float = -1.0,
    backend: str = "pot",
) -> float:
    """The least cost of moving the smaller total, plus `extra_mass_penalty` · |Σfirst - Σsecond|.

    The unit is mass times distance. A penalty of -1 stands for the largest finite distance. `backend` changes
    nothing. The native call is `fastemd.emd` with `extra_mass_penalty`.

    Examples
    --------
    >>> emd([1, 0], [0, 3], [[0, 2], [2, 0]])
    6.0
    """
    rule = _read_options(extra_mass_penalty, backend)
    a, b, cost = _read_problem(first_histogram, second_histogram, distance_matrix)
    if len(a) >= _MANY_BINS and _nothing_moves(a, b, cost):
        a, b = np.abs(a - b), np.zeros(len(a))
    try:
        value: float = _core.transport(a, b, cost, rule, VALUE, False, None, None, None)
    except Rejected:
        return _degenerate_value(a, b, cost, rule)
    return value


def emd_with_flow(
    first_histogram: ArrayLike,
    second_histogram: ArrayLike,
    distance_matrix: ArrayLike,
    extra_mass_penalty: float = -1.0,
    backend: str = "pot",
) -> tuple[float, list[list[float]]]:
    """The value of `emd` and its flow, with a row for each bin of the first histogram.

    Of the optimal flows, this is one that leaves the most mass in its bin. The native call is
    `fastemd.solve`.

    Examples
    --------
    >>> emd_with_flow([1, 1, 0], [0, 1, 1], [[0, 1, 2], [1, 0, 1], [2, 1, 0]])
    (2.0, [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.0]])
    """
    rule = _read_options(extra_mass_penalty, backend)
    a, b, cost = _read_problem(first_histogram, second_histogram, distance_matrix)
    try:  # under any metric this is the answer
        if found := _core.flow_past_shared_mass(a, b, cost, rule, _TIE):
            return found
    except (Rejected, InfeasibleError):
        if len(a) and (a == b).all() and _nothing_moves(a, b, cost):
            zeros = [0.0] * len(a)
            return 0.0, [[*zeros[:k], mass, *zeros[k + 1 :]] for k, mass in enumerate(a.tolist())]
    try:
        value, flow = _with_most_mass_fixed(a, b, cost, rule)
    except Rejected:
        value = _degenerate_value(a, b, cost, rule)
        flow = np.full(cost.shape, value)
    return value, flow.tolist()


def emd_samples(
    first_array: ArrayLike,
    second_array: ArrayLike,
    extra_mass_penalty: float = -1.0,
    distance: Literal["euclidean"] | Callable[[FloatArray], ArrayLike] = "euclidean",
    normalized: bool = True,
    bins: int | str | ArrayLike = "auto",
    range: tuple[float, float] | None = None,
    backend: str = "pot",
) -> float:
    """`emd` between the histograms of two samples, with distances between the centres of the bins.

    `bins` and `range` are those of `numpy.histogram_bin_edges`, for both samples together. Binning moves the
    values, and drops those outside `range`; `fastemd.wasserstein_1d` takes samples as they are.

    Examples
    --------
    >>> emd_samples([0, 1], [2, 3], bins=4, range=(0, 4))
    2.0
    """
    _read_options(extra_mass_penalty, backend)
    if not callable(distance) and distance != "euclidean":
        raise TypeError(f"distance is {distance!r}; expected 'euclidean' or a function of the bins' centres")
    first, second = _read_sample(first_array, "first_array"), _read_sample(second_array, "second_array")
    edges = np.histogram_bin_edges(np.concatenate((first, second)), bins, range)
    centres = (edges[:-1] + edges[1:]) / 2
    a, b = np.histogram(first, edges)[0], np.histogram(second, edges)[0]
    totals = int(a.sum()), int(b.sum())
    if normalized and 0 in totals:
        name = ("first_array", "second_array")[totals.index(0)]
        raise ValueError(f"{name} has no values from {edges[0]} to {edges[-1]}; expected some in the bins")
    if callable(distance):
        cost = numeric_array(distance(centres), "the result of distance")
        if cost.ndim != 2 or cost.shape[0] != cost.shape[1]:
            raise ValueError(f"distance returned shape {cost.shape}; expected a square matrix")
        units = totals if normalized else (1, 1)
        return emd(a / units[0], b / units[1], cost, extra_mass_penalty)
    if totals == (0, 0):
        return 0.0
    if normalized or totals[0] == totals[1]:
        return wasserstein_1d(centres, centres, a, b) * (1 if normalized else totals[0])
    shared = np.minimum(a, b)  # stays put, since distance on the line is a metric
    penalty = centres[-1] - centres[0] if extra_mass_penalty == -1 else extra_mass_penalty
    return native_emd(a - shared, b - shared, PointCost(centres, centres), extra_mass_penalty=penalty)


def _read_options(penalty: float, backend: str) -> Rule:
    if backend != "pot" and backend != "cpp":
        raise ValueError(f"backend is {backend!r}; expected 'pot' or 'cpp'")
    return _LARGEST_PENALTY if penalty == -1 else transport_rule(None, penalty)


def _read_problem(a: Any, b: Any, cost: Any) -> tuple[FloatArray, FloatArray, NDArray[Any]]:
    if _core.is_plain_square(a, b, cost):
        return a, b, cost
    try:
        a, b = real_array(a, _NAMES[0], masked=0.0), real_array(b, _NAMES[1], masked=0.0)
        cost = real_array(_core.plain_to_matrix(cost), _NAMES[2], masked=math.inf)
    except TypeError as error:
        raise ValueError(*error.args) from None
    if a.ndim != 1 or a.shape != b.shape:
        raise ValueError(
            f"the histograms have shapes {a.shape} and {b.shape}; expected one axis of equal length"
        )
    if cost.ndim != 2 or min(cost.shape) < len(a):
        raise ValueError(f"{_NAMES[2]} has shape {cost.shape}; expected at least {len(a)} rows and columns")
    return a, b, cost[: len(a), : len(a)]


def _read_sample(values: ArrayLike, name: str) -> FloatArray:
    sample = real_array(values, name).ravel()
    if (mask := mask_of(values)) is not None:
        sample = sample[~mask.ravel()]
    if len(sample) == 0:
        raise ValueError(f"{name} is empty; expected at least one value")
    return sample


def _nothing_moves(a: FloatArray, b: FloatArray, cost: FloatArray) -> bool:
    """Whether one histogram holds all of the other, at no cost, and no move would pay."""
    if _core.plain_total(a, len(a)) > _core.plain_total(b, len(b)):
        a, b = b, a
    if np.count_nonzero(a <= b) < len(a):
        return False
    return bool(a.min() >= 0 and b.max() < math.inf and not cost.diagonal().any() and cost.min() >= 0)


def _degenerate_value(a: FloatArray, b: FloatArray, cost: NDArray[Any], rule: Rule) -> float:
    """pyemd has answers for NaN weights and for two empty histograms; anything else is an error."""
    if np.isnan(a).any() or np.isnan(b).any():
        return math.nan
    if len(a) and not (a.any() or b.any()):
        return 0.0
    check_problem(a, b, cost, rule, _NAMES)
    raise Rejected(-1)


def _with_most_mass_fixed(
    a: FloatArray, b: FloatArray, cost: NDArray[Any], rule: Rule
) -> tuple[float, FloatArray]:
    """Optimal flows keep to the pairs on which the duals are tight; a second solve chooses among them."""
    best: Transport = _core.transport(a, b, cost, rule, TRANSPORT, False, None, None, None)
    flow = best.to_dense()
    if best.mass == 0 or (flow.diagonal() == np.minimum(a, b)).all():
        return best.cost, flow
    used = cost[best.rows, best.cols]
    slack = _TIE * best.flow.dot(np.abs(used)) / best.mass
    preference = np.where(cost - best.u[:, None] - best.v <= slack, 0.0, math.inf)
    preference[best.rows, best.cols] = 0
    preference.ravel()[:: len(a) + 1] -= 1
    # With mass to spare, only bins of the largest dual may keep some. No exchange gains as much as this.
    priority = len(a) + 1
    preference[(best.u < best.u[a > 0].max() - slack)] -= priority
    preference[:, (best.v < best.v[b > 0].max() - slack)] -= priority
    still = solve(a, b, preference, mass="min")
    if still.flow.dot(cost[still.rows, still.cols]) <= best.flow.dot(used) + 4 * slack * best.mass:
        flow = still.to_dense()
    return best.cost, flow
