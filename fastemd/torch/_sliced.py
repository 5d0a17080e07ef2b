"""The sliced distance as a loss. The backward pass projects again, a block of directions at a time."""

import math
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from itertools import chain, repeat
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import torch

from fastemd._collections.line import line_pairs
from fastemd._inputs.arrays import FloatArray, check_order, real_array
from fastemd._single import sliced
from fastemd.torch._autograd import Gradients, Solved, TensorLike, differentiable
from fastemd.torch._batches import read_clouds, through_unit_length
from fastemd.torch._line_gradients import Lines, line_gradients

_NAMES = ("x", "y", "x_weights", "y_weights")
_BLOCK_VALUES = 1 << 15  # projected at a time; with the ten numbers that each one needs, they fit the cache
_MOST_KEPT_VALUES = 1 << 20  # of random directions

_Item: TypeAlias = tuple[FloatArray, FloatArray, FloatArray | None, FloatArray | None, int]


def sliced_wasserstein(
    x: TensorLike,
    y: TensorLike,
    x_weights: TensorLike | None = None,
    y_weights: TensorLike | None = None,
    *,
    p: float = 1,
    projections: int | TensorLike = 100,
    rng: int | np.random.Generator | None = None,
    workers: int | None = None,
) -> torch.Tensor:
    """An estimate of the sliced distance, differentiable in the points, the weights and given directions.

    It is (mean over directions θ of W_p(x·θ, y·θ)^p)^(1/p), in the unit of the coordinates. All items of a
    batch share the directions.

    Parameters
    ----------
    x, y, x_weights, y_weights
        As in `wasserstein`.
    projections : int or Tensor of shape (d, k)
        How many directions to draw, or the directions as columns, which are scaled to unit length.
    rng : int or numpy.random.Generator, optional
        The source of the directions. By default they follow `torch.manual_seed`.
    p, workers
        As in `fastemd.sliced_wasserstein`.

    Returns
    -------
    Tensor, shape (...)

    Examples
    --------
    >>> x = torch.tensor([[3.0, -1.0]], requires_grad=True)
    >>> loss = sliced_wasserstein(x, torch.zeros(1, 2), projections=torch.eye(2))
    >>> loss.backward()
    >>> loss.item(), x.grad.tolist()
    (2.0, [[0.5, -0.5]])
    """
    solve = partial(_solve, p=check_order(p), rng=rng, workers=workers)
    return differentiable(solve, x=x, y=y, x_weights=x_weights, y_weights=y_weights, projections=projections)


def _solve(
    wanted: set[str], *, p: float, projections: Any, rng: Any, workers: int | None, **given: object
) -> Solved:
    clouds = read_clouds(**given)
    count, _, d = clouds.x.shape
    if rng is None and isinstance(projections, Integral):
        rng = int(torch.randint(2**62, (), device="cpu"))
    blocks_of = _directions(projections, d, rng)

    def centred(k: int) -> _Item:
        a, b = (None if weights is None else weights[k] for weights in (clouds.a, clouds.b))
        x, y, exponent = sliced.centred(clouds.x[k], clouds.y[k], a)
        return x, y, a, b, exponent

    values = np.empty(count)
    for k in range(count):
        last = centred(k)  # only this one is kept, since a batch may share one large cloud
        values[k] = sliced.mean_over_slices(*last, blocks_of(sliced.block_size(*last[:2])), p, workers)

    def pullback(upstream: FloatArray) -> Gradients:
        size = max(_BLOCK_VALUES // max(clouds.x.shape[1] + clouds.y.shape[1], d), 8)
        stacks: dict[str, Any] = dict(zip(_NAMES, clouds, strict=False))
        gradients = {name: np.zeros(stacks[name].shape) for name in wanted - {"projections"}}
        turns = np.zeros(projections.shape[::-1] if "projections" in wanted else 0)
        for k, factor in enumerate(upstream.flat):
            item = last if k == count - 1 else centred(k)
            for name, part in _item_gradients(*item, blocks_of(size), wanted, values[k], p, workers).items():
                total = turns if name == "projections" else gradients[name][k]
                total += factor * part
        gradients = clouds.unstacked(gradients)
        if "projections" in wanted:
            gradients["projections"] = through_unit_length(turns, real_array(projections, "projections").T).T
        return gradients

    return Solved(values.reshape(clouds.batch), pullback)


def _directions(projections: Any, d: int, rng: Any) -> Callable[[int], Iterable[FloatArray]]:
    """From a block size to the same directions each time. Few are kept; many are drawn again."""
    if isinstance(projections, Integral) and int(projections) * d > _MOST_KEPT_VALUES:
        sources = chain([rng], map(deepcopy, repeat(deepcopy(rng))))  # a generator advances once
        return lambda size: sliced.direction_blocks(int(projections), d, next(sources), size)
    rows = np.concatenate(list(sliced.direction_blocks(projections, d, rng, _MOST_KEPT_VALUES)))
    return lambda size: (rows[k : k + size] for k in range(0, len(rows), size))


def _item_gradients(
    x: FloatArray,
    y: FloatArray,
    a: FloatArray | None,
    b: FloatArray | None,
    exponent: int,
    blocks: Iterable[FloatArray],
    wanted: set[str],
    value: float,
    p: float,
    workers: int | None,
) -> dict[str, FloatArray]:
    """For clouds that have been centred. Under "projections", the gradient by each unit direction."""
    turning = "projections" in wanted
    needed = wanted | {"x", "y"} if turning else wanted
    sums: dict[str, Any] = dict.fromkeys(wanted - {"projections"}, 0.0)
    turns, shares = [], 0.0
    for block in blocks:
        lines = Lines(block @ x.T, block @ y.T, a, b)
        # Every direction's W_p^p enters the mean alike, so each is differentiated as if it were the whole.
        distances, factors = np.full(len(block), math.ldexp(value, -exponent)), np.ones(len(block))
        if p == math.inf:  # only the directions that attain the largest distance count
            factors = 1.0 * (line_pairs(*lines, p=p, workers=workers) >= distances * (1 - 1e-12))
        along = line_gradients(lines, _NAMES, needed, distances, factors, p, workers)
        shares += factors.sum()
        for name in sums:
            sums[name] += (
                along[name].T @ block if name in ("x", "y") else np.ldexp(along[name].sum(0), exponent)
            )
        if turning:
            turns.append(np.ldexp(along["x"] @ x + along["y"] @ y, exponent))
    if turning:
        sums["projections"] = np.concatenate(turns)
    return {name: total / max(shares, 1) for name, total in sums.items()}
