"""Exact nearest-neighbour search. Collections are given as in `fastemd.batch`, so one query is `[x]`.

Lower bounds spare most solves, but the result is that of solving every pair. Ties go to the lower index.
"""

from numbers import Integral
from typing import Literal

import numpy as np

from fastemd._collections.items import Items
from fastemd._collections.line import line_nearest
from fastemd._collections.lists import Collection, count_items
from fastemd._collections.pairing import Pairing, on_the_line, pair_clouds, pair_histograms
from fastemd._inputs.arrays import FloatArray, IndexArray
from fastemd._inputs.clouds import COSINE
from fastemd._inputs.costs import CostLike, Geometry
from fastemd._inputs.rules import CLOSE, transport_rule
from fastemd._runtime.memory import allocate
from fastemd._runtime.progress import Report, item_bar

__all__ = ["emd", "wasserstein"]

_FEW_DIMENSIONS = 8  # beyond which a vocabulary's centres cost more than they spare


def wasserstein(
    queries: Collection,
    corpus: Collection,
    query_weights: Collection | None = None,
    corpus_weights: Collection | None = None,
    *,
    k: int = 1,
    p: float = 1,
    metric: str = "euclidean",
    progress: bool = False,
    workers: int | None = None,
) -> tuple[FloatArray, IndexArray]:
    """The k items of the corpus nearest to each of q queries, by `fastemd.wasserstein`.

    Returns
    -------
    distances, indices : ndarray
        Each of shape (q, k), nearest first.

    Examples
    --------
    >>> wasserstein([[4, 6]], [[0, 1], [5, 5], [3, 9]], k=2)
    (array([[1., 2.]]), array([[1, 2]]))
    """
    names = ("queries", "corpus", "query_weights", "corpus_weights")
    found = _allocate(queries, corpus, k)
    with item_bar(progress, len(found[0]), "query") as report:
        if on_the_line(queries, corpus, names, p, metric):
            line_nearest(queries, corpus, query_weights, corpus_weights, found, p, workers, report)
        else:
            _search(
                pair_clouds(queries, corpus, query_weights, corpus_weights, names, p, metric),
                found,
                workers,
                report,
            )
    return found


def emd(
    queries: Collection,
    corpus: Collection,
    *,
    cost: CostLike,
    k: int = 1,
    mass: float | Literal["min"] | None = None,
    extra_mass_penalty: float | Literal["max"] | None = None,
    per_unit: bool = False,
    progress: bool = False,
    workers: int | None = None,
) -> tuple[FloatArray, IndexArray]:
    """The k histograms of the corpus nearest to each of q queries, by `fastemd.emd`.

    The histograms are rows, dense or SciPy sparse, over one shared cost, which need not be a metric. With
    `mass`, `extra_mass_penalty` or forbidden pairs, every pair is solved.

    Returns
    -------
    distances, indices : ndarray
        Each of shape (q, k), nearest first.

    Examples
    --------
    >>> import fastemd
    >>> words = [[0, 0], [0, 1], [5, 0]]
    >>> emd([[1, 0, 0]], [[0, 0, 1], [0, 1, 0]], cost=fastemd.PointCost(words, words))
    (array([[1.]]), array([[1]]))
    """
    found = _allocate(queries, corpus, k)
    rule = transport_rule(mass, extra_mass_penalty, per_unit)
    with item_bar(progress, len(found[0]), "query") as report:
        _search(pair_histograms(queries, corpus, cost, rule, ("queries", "corpus")), found, workers, report)
    return found


def _allocate(queries: object, corpus: object, k: object) -> tuple[FloatArray, IndexArray]:
    size = count_items(corpus, "corpus")
    if not isinstance(k, Integral):
        raise TypeError(f"k is {k!r}; expected an integer")
    if not 1 <= int(k) <= size:
        raise ValueError(f"k is {k}; expected from 1 to the {size} items of corpus")
    distances = allocate((count_items(queries, "queries"), int(k)), "a table of neighbours", "lower k")
    return distances, np.zeros(distances.shape, np.int64)


def _search(pairing: Pairing, found: tuple[FloatArray, IndexArray], workers: object, report: Report) -> None:
    if pairing.first.size == 0:
        return
    first, second, cost, rule = pairing
    centres = None
    if (
        isinstance(cost, Geometry)
        and cost.metric != COSINE
        and rule[0] <= CLOSE
        and (first.points is not None or cost.x.shape[1] <= _FEW_DIMENSIONS)
    ):
        centres = [_centres(first, cost.x), _centres(second, cost.y)]
    with pairing.problems() as problems:
        problems.nearest(centres, *found, workers, report)


def _centres(items: Items, sites: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each item's centre of weight, and a bound on how far rounding may have moved it."""
    assert items.starts is not None and items.totals is not None
    lengths = np.diff(items.starts)
    points = items.points if items.points is not None else sites if items.bins is None else sites[items.bins]
    with np.errstate(all="ignore"):
        shares = (1.0 if items.weights is None else items.weights) / np.repeat(items.totals, lengths)
        if items.points is None and items.bins is None:
            centres = shares.reshape(items.size, -1) @ points
        else:
            centres = items.sums(shares[:, None] * points)
        errors = 1e-15 * (lengths + 4) * points.shape[1] * max(points.max(), -points.min()) + 1e-300
    return np.ascontiguousarray(centres), np.where(np.isfinite(items.totals), errors, np.inf)
