"""fastemd's side of each row, through its public calls, and proofs for answers that no peer confirms."""

import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import fastemd
from bench.families import Array
from bench.problems import NEIGHBOURS
from bench.timing import Job, Problems


def raise_to_p(problems: Problems, position: int = 4) -> Callable[[list[Any]], list[Any]]:
    return lambda distances: [distance ** problems[0][position] for distance in distances]


def get_costs(results: list[Any]) -> list[float]:
    return [result.cost for result in results]


def above_diagonal(distances: Array) -> Array:
    return distances[np.triu_indices(len(distances), 1)]


def line(problems: Problems, axis: int | None = None) -> Job:
    distance = fastemd.wasserstein_1d
    return Job(
        lambda: [distance(u, v, a, b, p=p, axis=axis, workers=1) for u, v, a, b, p in problems],
        raise_to_p(problems),
    )


def emd(problems: Problems) -> Job:
    emd = fastemd.emd
    return Job(lambda: [emd(a, b, cost, workers=1) for a, b, cost in problems])


def cold_solve(problems: Problems) -> Job:
    return Job(lambda: [fastemd.solve(a, b, cost, workers=1) for a, b, cost, _ in problems], get_costs)


def warm_solve(problems: Problems) -> Job:
    problems = [(a, b, cost, fastemd.solve(a, b, earlier, workers=1)) for a, b, cost, earlier in problems]
    return Job(
        lambda: [fastemd.solve(a, b, cost, warm_start=start, workers=1) for a, b, cost, start in problems],
        get_costs,
    )


def points(problems: Problems) -> Job:
    return Job(
        lambda: [fastemd.wasserstein(x, y, a, b, p=p, workers=1) for x, y, a, b, p in problems],
        raise_to_p(problems),
    )


def grid(problems: Problems) -> Job:
    return Job(
        lambda: [
            fastemd.wasserstein_grid(a, b, p=p, metric=metric, workers=1) for a, b, p, metric in problems
        ],
        raise_to_p(problems, 2),
    )


def sliced(problems: Problems) -> Job:
    distance = fastemd.sliced_wasserstein
    return Job(
        lambda: [
            distance(x, y, a, b, p=p, projections=lines, workers=1) for x, y, a, b, p, lines in problems
        ],
        raise_to_p(problems),
    )


def assignment(problems: Problems) -> Job:
    assignment = fastemd.assignment
    return Job(lambda: [assignment(cost, workers=1) for (cost,) in problems], get_costs)


def batch_assignment(problems: Problems, workers: int = 1) -> Job:
    return Job(
        lambda: [fastemd.batch.assignment(costs, workers=workers) for (costs,) in problems],
        lambda batches: map(get_costs, batches),
    )


def batch_emd(problems: Problems, workers: int = 1) -> Job:
    return Job(lambda: [fastemd.batch.emd(a, b, costs, workers=workers) for a, b, costs in problems])


def pairwise_line(problems: Problems, workers: int = 1) -> Job:
    ((samples, weights, p),) = problems
    return Job(
        lambda: fastemd.pairwise.wasserstein(samples, x_weights=weights, p=p, workers=workers),
        lambda distances: [above_diagonal(distances) ** p],
    )


def pairwise_emd(problems: Problems, workers: int = 1) -> Job:
    ((histograms, cost, _),) = problems
    return Job(
        lambda: fastemd.pairwise.emd(histograms, cost=cost, workers=workers),
        lambda costs: [above_diagonal(costs)],
    )


def nearest(problems: Problems, workers: int = 1) -> Job:
    ((queries, corpus, vectors),) = problems
    cost = fastemd.PointCost(vectors, vectors)
    return Job(lambda: fastemd.nearest.emd(queries, corpus, cost=cost, k=NEIGHBOURS, workers=workers)[0])


def nearest_by_pairwise(problems: Problems) -> Job:
    ((queries, corpus, vectors),) = problems
    cost = fastemd.PointCost(vectors, vectors)
    return Job(lambda: fastemd.pairwise.emd(queries, corpus, cost=cost, workers=1))


def torch_loss(problems: Problems) -> Job:
    import torch

    from fastemd import torch as losses

    def step(xs: Array, ys: Array, p: int) -> Any:
        x, y = torch.from_numpy(xs).requires_grad_(), torch.from_numpy(ys)
        distances = losses.wasserstein(x, y, p=p, workers=1)
        distances.sum().backward()
        return distances.detach().numpy()

    return Job(lambda: [step(*problem) for problem in problems], raise_to_p(problems, 2))


def start_and_import(module: str, problems: Problems) -> Job:
    return Job(lambda: [subprocess.check_call([sys.executable, "-c", f"import {module}"])])


# Proofs: each returns the optimal cost of one problem.


def prove_transport(a: Array, b: Array, cost: Any, *_: Any) -> float:
    result = fastemd.solve(a, b, cost)
    certificate = fastemd.certify(result, a, b, cost)
    assert certificate.ok, certificate
    return result.cost


def prove_points(x: Array, y: Array, a: Array, b: Array, p: int) -> float:
    return prove_transport(a, b, fastemd.PointCost(x, y, p=p))


def prove_grid(a: Array, b: Array, p: int, metric: str) -> float:
    return prove_transport(a, b, fastemd.GridCost(a.shape, p=p, metric=metric))


def prove_matching(cost: Array) -> float:
    result = fastemd.assignment(cost)
    certificate = fastemd.certify(result, None, None, cost)
    assert certificate.ok, certificate
    return result.cost


def prove_line(u: Array, v: Array, a: Array | None, b: Array | None, p: int) -> float:
    """The quantile integral in extended precision: the peers' running sums drift on long heavy tails."""

    def quantiles(values: Array, weights: Array | None) -> tuple[Array, Array]:
        order = np.argsort(values)
        levels = np.cumsum(np.ones(len(values)) if weights is None else weights[order], dtype=np.longdouble)
        return values[order], levels / levels[-1]

    (u, u_levels), (v, v_levels) = quantiles(u, a), quantiles(v, b)
    levels = np.sort(np.concatenate([u_levels, v_levels]), kind="stable")
    gaps = np.abs(u[u_levels.searchsorted(levels)] - v[v_levels.searchsorted(levels)])
    return float(np.diff(levels, prepend=0) @ gaps**p)
