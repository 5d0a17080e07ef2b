"""Each row's problem, drawn from a family, and its restatement in the form that a peer takes."""

from itertools import combinations, zip_longest
from math import isqrt
from typing import Any

import numpy as np
from numpy.random import Generator

from bench.families import Array, Clouds, Costs, Documents, Photographs, Samples, distance_matrix, grid_points
from bench.timing import Problems

Problem = tuple[Any, ...]
NEIGHBOURS = 10


def line(family: Samples, rng: Generator, n: int) -> Problem:
    return *family.samples(rng, n), family.p


def table(family: Samples, rng: Generator, n: int) -> Problem:
    """300 problems on the line, one per column."""
    parts: Any = zip(*(family.samples(rng, n) for _ in range(300)), strict=True)
    return *(None if part[0] is None else np.column_stack(part) for part in parts), family.p


def transport(family: Any, rng: Generator, n: int) -> Problem:
    return tuple(family.transport(rng, n))


def moved(family: Clouds, rng: Generator, n: int) -> Problem:
    """The cost after each point moves by 1% of its cloud's spread, and the cost before."""
    x, y, a, b = family.clouds(rng, n)
    x_after, y_after = (rng.normal(z, 0.01 * z.std(axis=0)) for z in (x, y))
    return a, b, distance_matrix(x_after, y_after, family.p), distance_matrix(x, y, family.p)


def points(family: Clouds, rng: Generator, n: int) -> Problem:
    return *family.clouds(rng, n), family.p


def points_and_directions(family: Clouds, rng: Generator, n: int) -> Problem:
    directions = rng.normal(size=(family.d, 100))
    return *points(family, rng, n), directions / np.linalg.norm(directions, axis=0)


def point_batch(family: Clouds, rng: Generator, n: int) -> Problem:
    """32 pairs of float32 clouds with uniform weights."""
    xs, ys = zip(*(family.draw(rng, n, n, 3) for _ in range(32)), strict=True)
    return np.array(xs, np.float32), np.array(ys, np.float32), family.p


def grid(family: Photographs, rng: Generator, cells: int, metric: str = "euclidean") -> Problem:
    return *family.histograms(rng, (isqrt(cells), isqrt(cells))), family.p, metric


def matrix(family: Costs | Clouds, rng: Generator, n: int) -> Problem:
    return (family.matrix(rng, n),)


def narrow_matrices(family: Costs | Clouds, rng: Generator, count: int) -> Problem:
    return ([family.matrix(rng, 125)[:, : rng.integers(1, 31)].copy() for _ in range(count)],)


def matrix_batch(family: Costs | Clouds, rng: Generator, count: int) -> Problem:
    return tuple(map(np.array, zip(*(family.transport(rng, 64) for _ in range(count)), strict=True)))


def sample_collection(family: Samples, rng: Generator, count: int) -> Problem:
    drawn = [family.samples(rng, n) for n in rng.integers(900, 1101, size=count).tolist()]
    samples = [u * rng.uniform(0.8, 1.25) + rng.normal(0, 0.2) for u, *_ in drawn]
    return samples, [weights for _, _, weights, _ in drawn] if family.weighted else None, family.p


def histogram_collection(family: Any, rng: Generator, count: int) -> Problem:
    """Histograms on an 8 x 8 grid, and the cost between its cells."""
    cells = grid_points((8, 8))
    return family.histograms(rng, count), distance_matrix(cells, cells, family.p), family.p


def search(family: Documents, rng: Generator, count: int, queries: int = 2) -> Problem:
    documents, vectors = family.corpus(rng, count + queries)
    return documents[:queries], documents[queries:], vectors


# Restatements. They are not timed, which can only favour the peer.


def each_column(u: Array, v: Array, a: Array | None, b: Array | None, p: int) -> Problems:
    return [
        (*(None if z is None else z[:, column].copy() for z in (u, v, a, b)), p)
        for column in range(u.shape[1])
    ]


def each_matrix(costs: list[Array]) -> Problems:
    return [(cost,) for cost in costs]


def each_transport(a: Array, b: Array, costs: Array) -> Problems:
    return list(zip(a, b, costs, strict=True))


def each_sample_pair(samples: list[Array], weights: list[Array] | None, p: int) -> Problems:
    items = zip_longest(samples, weights or [])
    return [(u, v, a, b, p) for (u, a), (v, b) in combinations(items, 2)]


def each_histogram_pair(histograms: Array, cost: Array, p: int) -> Problems:
    return [(a, b, cost) for a, b in combinations(histograms, 2)]


def each_support_pair(histograms: Array, cost: Array, p: int) -> Problems:
    """The pairs as weighted points, without their empty bins."""
    supports = [(grid_points((8, 8))[row > 0], row[row > 0]) for row in histograms]
    return [(x, y, a, b, p) for (x, a), (y, b) in combinations(supports, 2)]


def after_move(a: Array, b: Array, cost: Array, earlier_cost: Array) -> Problems:
    return [(a, b, cost)]


def grid_as_matrix(a: Array, b: Array, p: int, metric: str) -> Problems:
    cells = grid_points(a.shape)
    return [(a.ravel(), b.ravel(), distance_matrix(cells, cells, p, metric))]


def matching_as_transport(cost: Array) -> Problems:
    """Unit masses, with a free extra row that takes the unmatched columns."""
    n, m = cost.shape
    if n == m:
        return [(np.ones(n), np.ones(m), cost)]
    return [(np.append(np.ones(n), m - n), np.ones(m), np.vstack([cost, np.zeros(m)]))]
