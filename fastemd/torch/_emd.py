"""The earth mover's distance as a loss.

The gradient by the cost is the plan. The rest follow from the duals, by the identity that every `Transport`
obeys: Σ flow·cost = a·u + b·v - (Σa - mass)·max(u) - (Σb - mass)·max(v).
"""

import math
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from fastemd import _core
from fastemd._collections.each import transport_each
from fastemd._inputs.arrays import FloatArray, float_matrices, is_sparse, mask_of, numeric_array, without_mask
from fastemd._inputs.costs import CostLike, Geometry, GridCost, NativeCost, PointCost, read_cost
from fastemd._inputs.rules import CLOSE, PARTIAL, PENALISED, TRANSPORT, VALUE, Rule, transport_rule
from fastemd._inputs.weights import check_problem
from fastemd._results import Transport
from fastemd._single.transport import run
from fastemd.torch._autograd import Gradients, Solved, TensorLike, differentiable
from fastemd.torch._batches import Entries, Shape, batch_shape, stacked, through_normalisation


def emd(
    a: TensorLike | None,
    b: TensorLike | None,
    cost: "torch.Tensor | CostLike",
    *,
    mass: float | torch.Tensor | Literal["min"] | None = None,
    extra_mass_penalty: float | torch.Tensor | Literal["max"] | None = None,
    per_unit: bool = False,
    progress: bool = False,
    workers: int | None = None,
) -> torch.Tensor:
    """The least Σ flow[i, j] · cost[i, j] over flows with marginals `a` and `b`, differentiable in all three.

    Nothing is normalised and no root is taken, so the unit is mass times cost.

    Parameters
    ----------
    a, b : Tensor or None, shapes (..., n) and (..., m)
        As in `fastemd.emd`. Without an option, `b` is rescaled to the total of `a`, and the gradient passes
        through that. With a `GridCost`, the last axes may be the grid's.
    cost : Tensor of shape (..., n, m), or any cost of `fastemd.emd` as a constant
        `inf` forbids a pair, whose gradient is then 0.
    mass, extra_mass_penalty : float, str or Tensor of shape (), optional
        As in `fastemd.emd`; one value for the whole batch. A tensor gets a gradient too.
    per_unit, progress, workers
        As in `fastemd.emd`.

    Returns
    -------
    Tensor, shape (...)

    Examples
    --------
    >>> cost = torch.tensor([[3.0, 1.0], [2.0, 7.0]], requires_grad=True)
    >>> loss = emd([0.25, 0.75], [0.5, 0.5], cost)
    >>> loss.backward()
    >>> loss.item(), cost.grad.tolist()
    (3.0, [[0.0, 0.25], [0.5, 0.25]])
    """
    solve = partial(_solve, per_unit=per_unit, progress=progress, workers=workers)
    return differentiable(solve, cost=cost, a=a, b=b, mass=mass, extra_mass_penalty=extra_mass_penalty)


class _Problems(NamedTuple):
    a: NDArray[Any] | None  # (k, n)
    b: NDArray[Any] | None
    costs: list[NativeCost]  # each distinct one
    cost_of: NDArray[np.intp]  # (k,): which of them an item has
    batch: Shape
    shapes: dict[str, Shape]  # of each argument's gradient

    def item(self, k: int) -> tuple[NDArray[Any] | None, NDArray[Any] | None, NativeCost]:
        a, b = (None if weights is None else weights[k] for weights in (self.a, self.b))
        return a, b, self.costs[self.cost_of[k]]

    def totals(self) -> list[FloatArray]:
        sides = self.a, self.b
        return [np.ones(len(self.cost_of)) if each is None else each.sum(1, dtype=float) for each in sides]


def _read(a: object, b: object, cost: object) -> _Problems:
    costs: list[NativeCost]
    if isinstance(cost, PointCost | GridCost) or is_sparse(cost):
        costs = [read_cost(cost)]
        shape = costs[0].shape
    else:
        matrices = numeric_array(cost, "cost")
        shape = matrices.shape
        if len(shape) < 2 or 0 in shape[-2:]:
            raise ValueError(f"cost has shape {shape}; expected (..., n, m), with at least one pair")
        matrices = float_matrices(matrices, mask_of(cost), False)
        costs = [read_cost(matrix) for matrix in stacked(matrices, shape[:-2], 2)]
    grid = costs[0].grid if costs and isinstance(costs[0], Geometry) else None
    sides, shapes, batches = {}, {}, {"cost": shape[:-2]}
    for name, value, count in (("a", a, shape[-2]), ("b", b, shape[-1])):
        if value is not None:
            weights = without_mask(value, name, 0)
            item = shapes[name] = grid if grid and weights.shape[-len(grid) :] == grid else (count,)
            if weights.shape[-len(item) :] != item:
                raise ValueError(
                    f"{name} has shape {weights.shape}; expected (..., {count}), as cost has shape {shape}"
                )
            batches[name] = weights.shape[: -len(item)]
            sides[name] = weights.reshape(*batches[name], count)
    whole = batch_shape(batches)
    first, second = (stacked(sides[name], whole) if name in sides else None for name in "ab")
    cost_of = stacked(np.arange(len(costs)).reshape(*shape[:-2], 1), whole).ravel()
    shapes = {name: whole + item for name, item in shapes.items()} | {"cost": shape}
    return _Problems(first, second, costs, cost_of, whole, shapes)


def _solve(
    wanted: set[str],
    *,
    mass: object,
    extra_mass_penalty: object,
    per_unit: bool,
    progress: bool,
    workers: int | None,
    **given: object,
) -> Solved:
    rule, problems = transport_rule(mass, extra_mass_penalty, per_unit), _read(**given)
    if not wanted:
        values = np.asarray(_run(problems, given["cost"], rule, VALUE, progress, workers))
        return Solved(values.reshape(problems.batch))
    plans: list[Transport] = _run(problems, given["cost"], rule, TRANSPORT, progress, workers)
    values = np.array([plan.cost for plan in plans])

    def pullback(upstream: FloatArray) -> Gradients:
        factors = upstream.ravel() / ([plan.mass for plan in plans] if per_unit else 1)
        gradients: dict[str, Any] = {}
        if "cost" in wanted:
            gradients["cost"] = _cost_gradient(problems, plans, factors)
        if rule[0] == PENALISED:
            by_penalty = factors * np.abs(np.subtract(*problems.totals()))
            gradients["extra_mass_penalty"] = by_penalty.sum()
            if "cost" in wanted and math.isnan(rule[2]):
                _add_at_largest(gradients["cost"], problems, by_penalty)
        if wanted & {"a", "b", "mass"}:
            gradients |= _mass_gradients(problems, plans, rule, factors, wanted, workers)
        return gradients

    return Solved(values.reshape(problems.batch), pullback)


def _run(
    problems: _Problems, cost: object, rule: Rule, output: int, progress: bool, workers: int | None
) -> Any:
    if not problems.batch:
        return [run(*problems.item(0), rule, output, None, progress, workers)]
    a, b, costs = problems[:3]
    shared = len(problems.shapes["cost"]) == 2
    each = cost if shared else [costs[k] for k in problems.cost_of]
    try:
        return transport_each(a, b, each, rule, output, progress, workers)
    except ValueError:
        for k, index in enumerate(np.ndindex(problems.batch)):
            a_name, b_name, cost_name = (f"{name}{list(index)}" for name in ("a", "b", "cost"))
            check_problem(*problems.item(k), rule, (a_name, b_name, "cost" if shared else cost_name))
        raise


def _cost_gradient(problems: _Problems, plans: list[Transport], factors: FloatArray) -> NDArray[Any]:
    matrices: list[Any] = problems.costs
    shape = problems.shapes["cost"]
    gradient = np.zeros(shape, matrices[0].dtype if matrices else float)
    items, rows, cols, flow = Entries.of(plans)
    places = (problems.cost_of[items] * shape[-2] + rows) * shape[-1] + cols
    np.add.at(gradient.ravel(), places, (factors[items] * flow).astype(gradient.dtype))
    return gradient


def _add_at_largest(gradient: NDArray[Any], problems: _Problems, by_penalty: FloatArray) -> None:
    """The penalty "max" is one of each matrix's own entries."""
    matrices: list[Any] = problems.costs
    for k, factor in enumerate(np.bincount(problems.cost_of, by_penalty)):
        if factor and (allowed := matrices[k] < np.inf).any():
            gradient.flat[k * allowed.size + np.where(allowed, matrices[k], -np.inf).argmax()] += factor


def _mass_gradients(
    problems: _Problems,
    plans: list[Transport],
    rule: Rule,
    factors: FloatArray,
    wanted: set[str],
    workers: int | None,
) -> dict[str, Any]:
    """By `a`, `b` and `mass`."""
    kind, _, penalty, per_unit = rule
    n, m = problems.shapes["cost"][-2:]
    u = np.array([plan.u for plan in plans]).reshape(-1, n)
    v = np.array([plan.v for plan in plans]).reshape(-1, m)
    costs, totals = np.array([plan.cost for plan in plans]), problems.totals()
    gradients: dict[str, Any] = {}
    if kind != CLOSE:  # the value depends on the weights at a fixed mass moved, and on that mass
        by_mass = u.max(1) + v.max(1) - per_unit * costs
        gradients["mass"] = factors @ by_mass
        heavier = np.sign(totals[0] - totals[1])
        penalties = _largest_costs(problems, workers) if math.isnan(penalty) else penalty
    for name, weights, duals, sign in (("a", problems.a, u, 1), ("b", problems.b, v, -1)):
        if name not in wanted or weights is None:
            continue
        if kind == CLOSE:  # the value is Σa, unless per unit, times the cost between the normalised weights
            gradient = through_normalisation(duals, weights.astype(float)) * totals[0][:, None]
            if name == "a" and not per_unit:
                gradient += (costs / totals[0])[:, None]
        else:
            # The lighter side sets the mass moved. At a tie, each takes half.
            by_total = by_mass * (kind != PARTIAL) * (1 - sign * heavier) / 2
            by_total += (kind == PENALISED) * penalties * sign * heavier
            gradient = duals - duals.max(1, keepdims=True) + by_total[:, None]
        gradients[name] = (gradient * factors[:, None]).reshape(problems.shapes[name])
    return gradients


def _largest_costs(problems: _Problems, workers: int | None) -> FloatArray:
    largest = [_core.PreparedCost(cost, False, workers).largest() for cost in problems.costs]
    return np.take(largest, problems.cost_of)
