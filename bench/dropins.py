"""Each call of `fastemd.compat`, beside the native call that does the same work."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator

import fastemd
from bench.families import distance_matrix, draw_weights
from bench.problems import Problem
from bench.timing import Job, Problems


@dataclass(frozen=True)
class DropIn:
    """`call` takes the peer's module or its drop-in, and a problem; `read` makes numbers of its result."""

    peer_module: str
    call: Callable[[Any, SimpleNamespace], Any]
    native: Callable[[SimpleNamespace], Any]
    read: Callable[[Any], Any] = lambda result: result
    held_out: bool = False


def draw(family: DropIn, rng: Generator, n: int) -> Problem:
    (u, v), (x, y) = rng.random((2, n)), rng.normal(size=(2, n, 3))
    a, b = draw_weights(rng, n, "random"), draw_weights(rng, n, "random")
    lines = rng.normal(size=(3, 20))
    lines /= np.linalg.norm(lines, axis=0)
    cost, metric = distance_matrix(x, y), distance_matrix(x, x)
    return family, SimpleNamespace(u=u, v=v, x=x, y=y, a=a, b=b, cost=cost, metric=metric, lines=lines)


def call_each(module_name: str, problems: Problems) -> Job:
    family, module = problems[0][0], import_module(module_name)
    call = family.call
    return Job(lambda: [call(module, s) for _, s in problems], lambda results: map(family.read, results))


def compat(problems: Problems) -> Job:
    name = problems[0][0].peer_module.split(".")[0]
    return call_each("fastemd.compat." + {"ot": "pot"}.get(name, name), problems)


def peer(problems: Problems) -> Job:
    return call_each(problems[0][0].peer_module, problems)


def native(problems: Problems) -> Job:
    call = problems[0][0].native
    return Job(lambda: [call(s) for _, s in problems], lambda results: [0])


def bin_and_compare(s: SimpleNamespace) -> float:
    (a, edges), (b, _) = np.histogram(s.u, 16, (0, 1)), np.histogram(s.v, 16, (0, 1))
    return fastemd.wasserstein_1d(edges[1:], edges[1:], a, b)


DROP_INS = {
    "scipy.wasserstein_distance": DropIn(
        "scipy.stats",
        lambda scipy, s: scipy.wasserstein_distance(s.u, s.v),
        lambda s: fastemd.wasserstein_1d(s.u, s.v),
    ),
    "scipy.wasserstein_distance_nd": DropIn(
        "scipy.stats",
        lambda scipy, s: scipy.wasserstein_distance_nd(s.x, s.y),
        lambda s: fastemd.wasserstein(s.x, s.y),
    ),
    "scipy.energy_distance": DropIn(
        "scipy.stats",
        lambda scipy, s: scipy.energy_distance(s.u, s.v),
        lambda s: fastemd.cdf_distance(s.u, s.v, p=2),
    ),
    "scipy.linear_sum_assignment": DropIn(
        "scipy.optimize",
        lambda scipy, s: scipy.linear_sum_assignment(s.cost),
        lambda s: fastemd.assignment(s.cost),
    ),
    "pot.emd": DropIn(
        "ot",
        lambda ot, s: ot.emd(s.a, s.b, s.cost),
        lambda s: fastemd.solve(s.a, s.b, s.cost).to_dense(),
        np.linalg.norm,
    ),
    "pot.emd2": DropIn(
        "ot", lambda ot, s: ot.emd2(s.a, s.b, s.cost), lambda s: fastemd.emd(s.a, s.b, s.cost)
    ),
    "pot.emd2_lazy": DropIn(
        "ot",
        lambda ot, s: ot.lp.emd2_lazy(s.x, s.y, s.a, s.b, return_matrix=False),
        lambda s: fastemd.emd(s.a, s.b, fastemd.PointCost(s.x, s.y, p=2)),
    ),
    "pot.emd_1d": DropIn(
        "ot",
        lambda ot, s: ot.emd_1d(s.u, s.v, s.a, s.b),
        lambda s: fastemd.solve(s.a, s.b, fastemd.PointCost(s.u[:, None], s.v[:, None], p=2)).to_dense(),
        np.linalg.norm,
    ),
    "pot.emd2_1d": DropIn(
        "ot",
        lambda ot, s: ot.emd2_1d(s.u, s.v, s.a, s.b),
        lambda s: fastemd.wasserstein_1d(s.u, s.v, s.a, s.b, p=2),
    ),
    "pot.wasserstein_1d": DropIn(
        "ot", lambda ot, s: ot.wasserstein_1d(s.u, s.v), lambda s: fastemd.wasserstein_1d(s.u, s.v)
    ),
    "pot.wasserstein_circle": DropIn(
        "ot",
        lambda ot, s: ot.wasserstein_circle(s.u, s.v, p=2),
        lambda s: fastemd.wasserstein_1d(s.u, s.v, p=2, period=1),
    ),
    "pot.sliced_wasserstein_distance": DropIn(
        "ot",
        lambda ot, s: ot.sliced_wasserstein_distance(s.x, s.y, projections=s.lines),
        lambda s: fastemd.sliced_wasserstein(s.x, s.y, p=2, projections=s.lines),
    ),
    "pot.partial_wasserstein": DropIn(
        "ot",
        lambda ot, s: ot.partial.partial_wasserstein(s.a, s.b, s.cost, m=0.5),
        lambda s: fastemd.solve(s.a, s.b, s.cost, mass=0.5).to_dense(),
        np.linalg.norm,
    ),
    "pot.partial_wasserstein2": DropIn(
        "ot",
        lambda ot, s: ot.partial.partial_wasserstein2(s.a, s.b, s.cost, m=0.5),
        lambda s: fastemd.emd(s.a, s.b, s.cost, mass=0.5),
    ),
    "pot.solve": DropIn(
        "ot",
        lambda ot, s: ot.solve(s.cost, s.a, s.b),
        lambda s: fastemd.solve(s.a, s.b, s.cost).to_dense(),
        lambda result: result.value,
    ),
    "pot.solve_sample": DropIn(
        "ot",
        lambda ot, s: ot.solve_sample(s.x, s.y, s.a, s.b),
        lambda s: fastemd.solve(s.a, s.b, fastemd.PointCost(s.x, s.y, p=2)).to_dense(),
        lambda result: result.value,
    ),
    "pyemd.emd": DropIn(
        "pyemd",
        lambda pyemd, s: pyemd.emd(s.a, s.b, s.metric),
        lambda s: fastemd.emd(s.a, s.b, s.metric, extra_mass_penalty="max"),
    ),
    "pyemd.emd_with_flow": DropIn(
        "pyemd",
        lambda pyemd, s: pyemd.emd_with_flow(s.a, s.b, s.metric),
        lambda s: fastemd.solve(s.a, s.b, s.metric, extra_mass_penalty="max").to_dense().tolist(),
        lambda result: result[0],
    ),
    "pyemd.emd_samples": DropIn(
        "pyemd", lambda pyemd, s: pyemd.emd_samples(s.u, s.v, bins=16, range=(0, 1)), bin_and_compare
    ),
}
