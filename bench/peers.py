"""The peers, each called in its fastest way that reaches the optimum. Answers are costs: no root is taken.

Each function imports its own peer, because `wasserstein` runs where only NumPy 1 is installed.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bench.families import Array, distance_matrix
from bench.problems import NEIGHBOURS
from bench.timing import Contender, Job, Problems

PIVOTS = 10**12
POT_OPTIONS: dict[str, Any] = {"numItermax": PIVOTS, "center_dual": False, "check_marginals": False}
POT_METRICS = {1: "cityblock", 2: "sqeuclidean", 3: "minkowski"}


class Peer(NamedTuple):
    name: str
    contender: Contender
    suits: Callable[..., bool] = lambda *problem: True
    restate: Callable[..., Problems] = lambda *problem: [problem]
    needs_numpy1: bool = False


def restated(peers: tuple[Peer, ...], restate: Callable[..., Problems]) -> tuple[Peer, ...]:
    return tuple(peer._replace(restate=restate) for peer in peers)


def is_matching(a: Array, b: Array, *_: Any) -> bool:
    return len(a) == len(b) and np.ptp(a) == np.ptp(b) == 0


# On the line


def scipy_line(problems: Problems) -> Job:
    from scipy.stats import wasserstein_distance

    return Job(lambda: [wasserstein_distance(u, v, a, b) for u, v, a, b, _ in problems])


def pot_line(problems: Problems) -> Job:
    from ot import emd2_1d

    return Job(lambda: [emd2_1d(u, v, a, b, POT_METRICS[p], p, dense=False) for u, v, a, b, p in problems])


def pot_quantiles(problems: Problems) -> Job:
    from ot import wasserstein_1d

    return Job(lambda: [wasserstein_1d(u, v, a, b, p) for u, v, a, b, p in problems])


def numpy_sort(problems: Problems) -> Job:
    return Job(lambda: [np.sort(u)[0] - np.sort(v)[0] for u, v, *_ in problems])


POT_QUANTILES = Peer("POT wasserstein_1d", pot_quantiles)
LINE = (
    Peer("POT emd2_1d", pot_line),
    Peer("SciPy", scipy_line, lambda *problem: problem[-1] == 1),
    POT_QUANTILES,
)

# Matchings


def matched_costs(problems: Problems, pairs: list[Any]) -> list[float]:
    return [cost[rows, cols].sum(dtype=float) for (cost,), (rows, cols) in zip(problems, pairs, strict=True)]


def scipy_matching(problems: Problems) -> Job:
    from scipy.optimize import linear_sum_assignment

    return Job(
        lambda: [linear_sum_assignment(cost) for (cost,) in problems], partial(matched_costs, problems)
    )


def lap_matching(problems: Problems) -> Job:
    from lap import lapjv

    extend = problems[0][0].shape[0] != problems[0][0].shape[1]
    return Job(
        lambda: [lapjv(cost, extend, np.inf, False) for (cost,) in problems],
        lambda found: matched_costs(problems, [(cols >= 0, cols[cols >= 0]) for cols, _ in found]),
    )


def scipy_sparse_matching(problems: Problems) -> Job:
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    problems = [(cost.tocsr(),) for (cost,) in problems]
    return Job(
        lambda: [min_weight_full_bipartite_matching(cost) for (cost,) in problems],
        partial(matched_costs, problems),
    )


def lap_sparse_matching(problems: Problems) -> Job:
    from lap import lapmod

    costs = [cost.tocsr() for (cost,) in problems]
    return Job(lambda: [lapmod(cost.shape[0], cost.data, cost.indptr, cost.indices)[0] for cost in costs])


SCIPY_MATCHING = Peer("SciPy", scipy_matching)
MATCHING = (SCIPY_MATCHING, Peer("lap", lap_matching))

# Transport on a matrix


def pot_matrix(problems: Problems) -> Job:
    from ot import emd2

    return Job(lambda: [emd2(a, b, cost, **POT_OPTIONS) for a, b, cost in problems])


def wasserstein_matrix(problems: Problems) -> Job:
    import wasserstein

    solver = wasserstein.EMD(n_iter_max=PIVOTS)
    return Job(lambda: [solver(a, b, cost) for a, b, cost in problems])


def pyemd_matrix(problems: Problems) -> Job:
    from pyemd import emd

    problems = [(a, b, np.asarray(cost, float)) for a, b, cost in problems]
    return Job(lambda: [emd(a, b, cost, 0.0) for a, b, cost in problems])


def by_matching(contender: Contender, problems: Problems) -> Job:
    job = contender([(cost,) for _, _, cost in problems])
    return Job(job.run, lambda results: np.multiply(job.read(results), [a[0] for a, _, _ in problems]))


POT = Peer("POT", pot_matrix)
SIMPLEX = (Peer("wasserstein", wasserstein_matrix, needs_numpy1=True), POT)
MATRIX = (
    *SIMPLEX,
    *(Peer(peer.name, partial(by_matching, peer.contender), is_matching) for peer in MATCHING),
    # pyemd leaves shared mass in its bin, so it takes only a cost between one set of bins and itself.
    Peer("pyemd", pyemd_matrix, lambda a, b, cost: len(a) == len(b) and not cost.diagonal().any()),
)
SPARSE = (
    POT,
    Peer("SciPy", partial(by_matching, scipy_sparse_matching), is_matching),
    Peer("lap", partial(by_matching, lap_sparse_matching), is_matching),
)

# Point clouds


def form_matrix(x: Array, y: Array, p: int) -> Array:
    """By one matrix product, in place: the quickest way beyond a few dimensions."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    cost: Array = (-2 * x) @ y.T
    cost += np.einsum("ij,ij->i", x, x)[:, None]
    cost += np.einsum("ij,ij->i", y, y)
    return cost if p == 2 else np.sqrt(np.maximum(cost, 0, out=cost), out=cost)


def with_matrix(contender: Contender, problems: Problems) -> Job:
    def solve(x: Array, y: Array, a: Array, b: Array, p: int) -> Any:
        job = contender([(a, b, (distance_matrix if x.shape[1] <= 3 else form_matrix)(x, y, p))])
        return job.read(job.run())

    return Job(lambda: [solve(*problem) for problem in problems])


def wasserstein_points(problems: Problems) -> Job:
    import wasserstein

    if problems[0][0].shape[1] > 3:
        return with_matrix(wasserstein_matrix, problems)
    solver = wasserstein.EMD(beta=float(problems[0][-1]), n_iter_max=PIVOTS)
    return Job(lambda: [solver(a, x, b, y) for x, y, a, b, _ in problems])


def pot_lazy(problems: Problems) -> Job:
    from ot.lp import emd2_lazy

    solve = partial(emd2_lazy, return_matrix=False, **POT_OPTIONS)
    return Job(
        lambda: [solve(x, y, a, b, {1: "euclidean", 2: "sqeuclidean"}[p]) for x, y, a, b, p in problems]
    )


def pot_sliced(problems: Problems) -> Job:
    from ot import sliced_wasserstein_distance as sliced

    return Job(lambda: [sliced(x, y, a, b, p=p, projections=lines) ** p for x, y, a, b, p, lines in problems])


def pot_search(problems: Problems) -> Job:
    from ot import emd2

    ((queries, corpus, vectors),) = problems

    def bags(documents: Any) -> list[tuple[Array, Array]]:
        cuts = documents.indptr[1:-1]
        return list(zip(np.split(documents.data, cuts), np.split(documents.indices, cuts), strict=True))

    def search(a: Array, query_words: Array) -> Array:
        to_vocabulary = form_matrix(vectors[query_words], vectors, 1)
        to_vocabulary[np.arange(len(a)), query_words] = 0
        costs = [emd2(a, b, to_vocabulary.take(words, axis=1), **POT_OPTIONS) for b, words in candidates]
        return np.sort(costs)[:NEIGHBOURS]

    wanted, candidates = bags(queries), bags(corpus)
    return Job(lambda: [search(*query) for query in wanted])


def pot_torch(problems: Problems) -> Job:
    import ot
    import torch

    def step(xs: Array, ys: Array, p: int) -> Any:
        x, y = torch.from_numpy(xs).requires_grad_(), torch.from_numpy(ys)
        weights = torch.full((x.shape[1],), 1 / x.shape[1])
        matrices = (ot.dist(*pair) if p == 2 else torch.cdist(*pair) for pair in zip(x, y, strict=True))
        costs = torch.stack([ot.emd2(weights, weights, cost, **POT_OPTIONS) for cost in matrices])
        (costs ** (1 / p)).sum().backward()
        return costs.detach().numpy()

    return Job(lambda: [step(*problem) for problem in problems])


WASSERSTEIN_POINTS = Peer("wasserstein", wasserstein_points, needs_numpy1=True)
POINTS = (
    WASSERSTEIN_POINTS,
    Peer("POT", partial(with_matrix, pot_matrix)),
    Peer("POT lazy", pot_lazy),
    *(
        Peer(
            peer.name,
            partial(with_matrix, partial(by_matching, peer.contender)),
            lambda x, y, a, b, p: is_matching(a, b),
        )
        for peer in MATCHING
    ),
)
