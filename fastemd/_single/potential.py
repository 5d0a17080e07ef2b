"""The Kantorovich dual of W₁."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastemd import _core
from fastemd._inputs.arrays import FloatArray
from fastemd._inputs.clouds import METRICS, check_same_space, metric_code, read_finite_cloud, read_points
from fastemd._inputs.costs import Geometry, geometry
from fastemd._inputs.errors import check_finite
from fastemd._inputs.weights import shares
from fastemd._single.line_plan import line_plan
from fastemd._single.transport import solve


@dataclass(frozen=True, eq=False, repr=False)
class _Critic:
    """f(z) = min_j (d(z, y_j) - v_j) - shift. Users' pickles hold this class's path and its fields' names."""

    anchors: FloatArray
    duals: FloatArray
    metric: int
    workers: int | None
    shift: float = 0.0

    def __call__(self, points: ArrayLike) -> FloatArray:
        z = read_points(points, "points")
        check_same_space(z, self.anchors, "points", "y")
        check_finite(z, "points")
        cost = _core.PreparedCost(Geometry(z, self.anchors, self.metric, 1.0), False, self.workers)
        return cost.conjugate(self.duals, 1e-14 * float(np.abs(self.duals).max())) - self.shift

    def __repr__(self) -> str:
        return f"<Kantorovich potential in {self.anchors.shape[1]} dimensions, {METRICS[self.metric]}>"


def kantorovich_potential(
    x: ArrayLike,
    y: ArrayLike,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    metric: str = "euclidean",
    workers: int | None = None,
) -> _Critic:
    """The optimal critic of W₁: a 1-Lipschitz f with mean W₁ over `x` and mean 0 over `y`.

    It is f(z) = min_j (d(z, y[j]) - v[j]), shifted, where v are optimal duals. This is the function that the
    critic of a Wasserstein GAN approximates.

    Parameters
    ----------
    x, y, x_weights, y_weights, workers
        As in `wasserstein`.
    metric : {"euclidean", "cityblock", "chebyshev"}

    Returns
    -------
    callable
        Takes any points of shape (k, d) and returns shape (k,). It can be pickled.

    Examples
    --------
    >>> f = kantorovich_potential([[3, 4]], [[0, 0]])
    >>> f([[3, 4], [0, 0], [0, 2]])
    array([5., 0., 2.])
    """
    code = metric_code(metric, "a Lipschitz critic")
    x, a = read_finite_cloud(x, x_weights, "x", "x_weights")
    y, b = read_finite_cloud(y, y_weights, "y", "y_weights")
    cost = geometry(x, y, 1, metric)
    a, b = shares(a, x.shape[:1]), shares(b, y.shape[:1])
    if x.shape[1] == 1:
        duals = line_plan(x[:, 0], y[:, 0], a, b, p=1, workers=workers).v
    else:
        duals = solve(a, b, cost, workers=workers).v
    anchors, duals, b = y[b > 0], duals[b > 0], b[b > 0]
    duals -= b @ duals
    return _Critic(anchors, duals, code, workers, float(b @ _Critic(anchors, duals, code, workers)(anchors)))
