"""Seeded input families. Those marked `held_out` are for reporting only: do not tune on them.

>>> a, b, cost = TRANSPORT["2d-squared"].transport(seeded("2d-squared"), 512)
>>> cost = ASSIGNMENT["random"].matrix(seeded("random"), 512)
>>> x, y, a, b = LOW_DIMENSIONAL["2d-clusters"].clouds(seeded("2d-clusters"), 10_000)
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
Pair = tuple[Array, Array]


def seeded(name: str, index: int = 0) -> Generator:
    """The generator of a family's `index`-th problem."""
    return np.random.default_rng([zlib.crc32(name.encode()), index])


def draw_weights(rng: Generator, n: int, kind: str) -> Array:
    if kind == "uniform":
        return np.full(n, 1 / n)
    weights = rng.lognormal(sigma=3, size=n) if kind == "skewed" else rng.random(n)
    return np.asarray(weights / weights.sum())


def choose_sizes(n: int, shape: str) -> tuple[int, int]:
    short = max(2, round(n / 50**0.5))
    lopsided, wide = (short, 50 * short), (n, n * 50 // 3)
    return {"square": (n, n), "odd": (n - 1, n + 3), "lopsided": lopsided, "wide": wide}[shape]


@cache
def load_photograph(name: str) -> Array:
    import skimage.data  # Imported late, like SciPy below: the NumPy 1 environment has neither.

    return np.asarray(getattr(skimage.data, name)(), float)


@cache
def load_brightness(name: str) -> Array:
    return np.asarray(np.atleast_3d(load_photograph(name)).mean(axis=2))


def draw_histogram(rng: Generator, name: str, shape: tuple[int, int]) -> Array:
    """The brightness of a random crop of most of a photograph, as a histogram that sums to 1."""
    image = load_brightness(name)
    side = min(image.shape) * 7 // 8
    top, left = (rng.integers(length - side) for length in image.shape)
    cells = image[top : top + side, left : left + side]
    for count in shape:
        edges = np.arange(count + 1) * side // count
        cells = np.add.reduceat(cells, edges[:-1]).T / np.diff(edges)
    return np.ascontiguousarray(cells / cells.sum())


# Pairs of clouds, of n and m points in d dimensions.


def gaussian(rng: Generator, n: int, m: int, d: int) -> Pair:
    return rng.normal(size=(n, d)), rng.normal(0.5, 1.2, size=(m, d))


def cube(rng: Generator, n: int, m: int, d: int) -> Pair:
    return rng.random((n, d)), rng.random((m, d))


def clusters(rng: Generator, n: int, m: int, d: int) -> Pair:
    """The same twelve centres in different proportions, so that mass must cross the gaps."""
    centres = rng.normal(scale=5, size=(12, d))
    x, y = (rng.choice(centres, k, p=rng.dirichlet(np.full(12, 2))) for k in (n, m))
    return rng.normal(x, 0.3), rng.normal(y, 0.3)


def heavy_tails(rng: Generator, n: int, m: int, d: int) -> Pair:
    return rng.standard_t(2, size=(n, d)), rng.standard_t(2, size=(m, d))


def far_apart(rng: Generator, n: int, m: int, d: int) -> Pair:
    return rng.normal(size=(n, d)), rng.normal(50, size=(m, d))


def nearly_equal(rng: Generator, n: int, m: int, d: int) -> Pair:
    x = rng.normal(size=(n, d))
    return x, rng.normal(x[rng.permutation(m) % n], 0.01)


def shells(rng: Generator, n: int, m: int, d: int) -> Pair:
    """A sphere against an ellipsoid, as in scans of surfaces."""
    x, y = (z / np.linalg.norm(z, axis=1, keepdims=True) for z in gaussian(rng, n, m, d))
    return x, y * np.linspace(0.5, 2, d)


def embeddings(rng: Generator, n: int, m: int, d: int) -> Pair:
    """Unit vectors whose spectrum decays, as that of learned features does."""
    x, y = (z / np.arange(1, d + 1) ** 0.7 for z in gaussian(rng, n, m, d))
    return x / np.linalg.norm(x, axis=1, keepdims=True), y / np.linalg.norm(y, axis=1, keepdims=True)


def colours(rng: Generator, n: int, m: int, d: int) -> Pair:
    """Pixels of two photographs: whole numbers, with duplicates."""
    x, y = (load_photograph(name).reshape(-1, 3)[:, :d] for name in ("astronaut", "coffee"))
    return rng.choice(x, n), rng.choice(y, m)


# Cost matrices with no points behind them.


def random_costs(rng: Generator, n: int, m: int) -> Array:
    return rng.random((n, m))


def tied_costs(rng: Generator, n: int, m: int) -> Array:
    return rng.integers(1, 21, size=(n, m)).astype(float)


def product_costs(rng: Generator, n: int, m: int) -> Array:
    return np.outer(rng.permutation(n) + 1.0, rng.permutation(m) + 1.0)


def distance_matrix(x: Array, y: Array, p: int = 1, metric: str = "euclidean") -> Array:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(x, y, {("euclidean", 2): "sqeuclidean"}.get((metric, p), metric)))


def grid_points(shape: tuple[int, ...]) -> Array:
    return np.ascontiguousarray(np.indices(shape, float).reshape(len(shape), -1).T)


@dataclass(frozen=True)
class Costs:
    """Weighted problems on a cost matrix."""

    draw: Callable[[Generator, int, int], Array]
    weights: str = "random"
    shape: str = "square"
    held_out: bool = False

    def matrix(self, rng: Generator, n: int) -> Array:
        return self.draw(rng, *choose_sizes(n, self.shape))

    def transport(self, rng: Generator, n: int) -> tuple[Array, Array, Array]:
        cost = self.matrix(rng, n)
        a, b = (draw_weights(rng, size, self.weights) for size in cost.shape)
        return a, b, cost


@dataclass(frozen=True)
class Clouds:
    """Weighted clouds in `d` dimensions; as a matrix, their distances to the power `p`."""

    draw: Callable[[Generator, int, int, int], Pair]
    d: int
    p: int = 2
    weights: str = "random"
    shape: str = "square"
    dtype: str = "float64"
    held_out: bool = False

    def clouds(self, rng: Generator, n: int) -> tuple[Array, Array, Array, Array]:
        x, y = self.draw(rng, *choose_sizes(n, self.shape), self.d)
        a, b = (draw_weights(rng, len(z), self.weights) for z in (x, y))
        return x.astype(self.dtype), y.astype(self.dtype), a, b

    def transport(self, rng: Generator, n: int) -> tuple[Array, Array, Array]:
        x, y, a, b = self.clouds(rng, n)
        return a, b, distance_matrix(x, y, self.p).astype(self.dtype, copy=False)

    def matrix(self, rng: Generator, n: int) -> Array:
        return self.transport(rng, n)[2]


@dataclass(frozen=True)
class Photographs:
    """Two photographs as histograms; as a matrix, the distances between cells to the power `p`."""

    first: str
    second: str
    p: int = 2
    held_out: bool = False

    def histograms(self, rng: Generator, shape: tuple[int, int]) -> Pair:
        return draw_histogram(rng, self.first, shape), draw_histogram(rng, self.second, shape)

    def transport(self, rng: Generator, n: int) -> tuple[Array, Array, Array]:
        height = 2 ** ((n.bit_length() - 1) // 2)
        shape = height, n // height
        a, b = self.histograms(rng, shape)
        return a.ravel(), b.ravel(), distance_matrix(grid_points(shape), grid_points(shape), self.p)


@dataclass(frozen=True)
class Samples:
    """Two samples on the line, to be compared by W_p."""

    draw: Callable[[Generator, int], Array]
    p: int = 1
    weighted: bool = False
    size_ratio: float = 1
    held_out: bool = False

    def samples(self, rng: Generator, n: int) -> tuple[Array, Array, Array | None, Array | None]:
        m = round(n * self.size_ratio)
        u, v = self.draw(rng, n), 1.25 * self.draw(rng, m) + 0.125
        if self.weighted:
            return u, v, draw_weights(rng, n, "random"), draw_weights(rng, m, "random")
        return u, v, None, None


def normal(rng: Generator, n: int) -> Array:
    return rng.normal(size=n)


def heavy(rng: Generator, n: int) -> Array:
    return rng.standard_t(1.5, size=n)


def few_values(rng: Generator, n: int) -> Array:
    return rng.poisson(4, size=n).astype(float)


def presorted(rng: Generator, n: int) -> Array:
    return np.sort(normal(rng, n))


def two_modes(rng: Generator, n: int) -> Array:
    return rng.lognormal(size=n) + 1000 * (rng.random(n) < 0.3)


def zero_inflated(rng: Generator, n: int) -> Array:
    return rng.gamma(2, size=n) * (rng.random(n) < 0.6)


LINE = {
    "normal": Samples(normal),
    "normal-weighted": Samples(normal, weighted=True),
    "normal-p2": Samples(normal, p=2),
    "normal-p2-weighted": Samples(normal, p=2, weighted=True, size_ratio=0.7),
    "heavy-unequal": Samples(heavy, size_ratio=0.7),
    "heavy-p3": Samples(heavy, p=3, size_ratio=0.7),
    "few-values": Samples(few_values),
    "sorted": Samples(presorted),
    "two-modes": Samples(two_modes, size_ratio=0.3),
    "zero-inflated": Samples(zero_inflated, size_ratio=0.6),
    "heavy-weighted": Samples(heavy, weighted=True, held_out=True),
    "few-values-p2-weighted": Samples(few_values, p=2, weighted=True, held_out=True),
    "sorted-p3-weighted": Samples(presorted, p=3, weighted=True, size_ratio=0.7, held_out=True),
}

_MATRICES: dict[str, Costs | Clouds] = {
    "random": Costs(random_costs),
    "ties": Costs(tied_costs),
    "2d": Clouds(gaussian, 2, p=1),
    "2d-squared": Clouds(gaussian, 2),
    "3d-squared": Clouds(cube, 3),
    "64d": Clouds(gaussian, 64, p=1),
    "clusters": Clouds(clusters, 2),
    "far-apart": Clouds(far_apart, 2),
    "nearly-equal": Clouds(nearly_equal, 2, weights="uniform"),
    "lopsided": Clouds(gaussian, 3, shape="lopsided"),
    "float32": Clouds(gaussian, 3, dtype="float32"),
    "3d": Clouds(shells, 3, p=1, held_out=True),
    "64d-squared": Clouds(embeddings, 64, held_out=True),
    "heavy-tails": Clouds(heavy_tails, 2, held_out=True),
    "odd": Clouds(cube, 2, p=1, shape="odd", held_out=True),
    "colours": Clouds(colours, 3, weights="uniform", held_out=True),
}

ASSIGNMENT = _MATRICES | {"product": Costs(product_costs)}

TRANSPORT: dict[str, Costs | Clouds | Photographs] = {
    **_MATRICES,
    "uniform-weights": Clouds(cube, 2, weights="uniform"),
    "skewed-weights": Clouds(gaussian, 2, weights="skewed"),
    "images": Photographs("camera", "astronaut"),
    "random-skewed": Costs(random_costs, weights="skewed", held_out=True),
}

# The rows that use these two tables choose p themselves.
LOW_DIMENSIONAL = {
    "2d-gaussian": Clouds(gaussian, 2),
    "2d-square": Clouds(cube, 2, weights="uniform"),
    "2d-clusters": Clouds(clusters, 2),
    "2d-far-apart": Clouds(far_apart, 2),
    "2d-nearly-equal": Clouds(nearly_equal, 2, weights="uniform"),
    "2d-lopsided": Clouds(gaussian, 2, shape="lopsided"),
    "3d-gaussian": Clouds(gaussian, 3, weights="uniform", dtype="float32"),
    "3d-skewed": Clouds(cube, 3, weights="skewed"),
    "2d-heavy-tails": Clouds(heavy_tails, 2, held_out=True),
    "3d-shells": Clouds(shells, 3, shape="odd", held_out=True),
    "3d-colours": Clouds(colours, 3, weights="uniform", held_out=True),
}

HIGH_DIMENSIONAL = {
    "64d-gaussian": Clouds(gaussian, 64, p=1),
    "128d-clusters": Clouds(clusters, 128),
    "300d-embeddings": Clouds(embeddings, 300, p=1, weights="uniform"),
    "768d-gaussian": Clouds(gaussian, 768, weights="uniform", dtype="float32"),
    "256d-heavy-tails": Clouds(heavy_tails, 256, p=1, weights="skewed", held_out=True),
    "768d-embeddings": Clouds(embeddings, 768, shape="odd", held_out=True),
}

PHOTOGRAPHS = {
    "camera-astronaut": Photographs("camera", "astronaut"),
    "coins-moon": Photographs("coins", "moon"),
    "cat-coffee": Photographs("chelsea", "coffee", held_out=True),
    "rocket-brick": Photographs("rocket", "brick", held_out=True),
}


@dataclass(frozen=True)
class Sparse:
    """Problems that allow `entries` pairs per row: near neighbours in `d` dimensions, or any if d = 0."""

    d: int
    weights: str = "random"
    held_out: bool = False

    def transport(self, rng: Generator, n: int, entries: int = 30) -> tuple[Array, Array, Any]:
        from scipy.sparse import coo_array
        from scipy.spatial import KDTree

        if self.d:
            x = rng.random((n, self.d))
            y = rng.normal(x, 0.3 * n ** (-1 / self.d))
            cols = KDTree(y).query(x, entries)[1]
            cols[:, -1] = np.where((cols == np.arange(n)[:, None]).any(axis=1), cols[:, -1], np.arange(n))
            costs = ((x[:, None] - y[cols]) ** 2).sum(axis=2)
        else:
            steps = rng.integers(1, n // entries + 1, size=(n, entries)) * (np.arange(entries) > 0)
            cols = (np.arange(n)[:, None] + steps.cumsum(axis=1)) % n
            costs = rng.random((n, entries))
        # Feasible by construction: every row allows its own column, and `b` is where some flow from `a` ends.
        a = b = draw_weights(rng, n, self.weights)
        if self.weights != "uniform":
            flow = a[:, None] * rng.dirichlet(np.full(entries, 0.3), size=n)
            b = np.bincount(cols.ravel(), flow.ravel(), n)
        order = rng.permutation(n)
        pairs = np.repeat(np.arange(n), entries), order[cols.ravel()]
        return a, b[np.argsort(order)], coo_array((costs.ravel(), pairs), shape=(n, n))


SPARSE = {
    "random": Sparse(0),
    "2d-neighbours": Sparse(2),
    "random-uniform": Sparse(0, weights="uniform"),
    "3d-neighbours": Sparse(3, weights="skewed"),
    "2d-neighbours-skewed": Sparse(2, weights="skewed", held_out=True),
}


@dataclass(frozen=True)
class Documents:
    """Bags of about 50 words with Zipf frequencies. Documents and word vectors lean to topics."""

    topics: int
    on_topic: float
    held_out: bool = False

    def corpus(self, rng: Generator, count: int, vocabulary: int = 20_000, d: int = 300) -> tuple[Any, Array]:
        """A sparse row of word frequencies per document, and the words' vectors."""
        from scipy.sparse import csr_array

        centres, noise = embeddings(rng, self.topics, vocabulary, d)
        vectors = 0.7 * centres[np.arange(vocabulary) % self.topics] + noise
        zipf = 1 / np.arange(5, 5 + vocabulary // self.topics)
        lengths = rng.integers(30, 81, size=count)
        rows = np.repeat(np.arange(count), lengths)
        own, other = rng.integers(self.topics, size=count)[rows], rng.integers(self.topics, size=len(rows))
        topic = np.where(rng.random(len(rows)) < self.on_topic, own, other)
        words = rng.choice(len(zipf), len(rows), p=zipf / zipf.sum()) * self.topics + topic
        return csr_array((1 / lengths[rows], (rows, words)), shape=(count, vocabulary)), vectors


DOCUMENTS = {"20-topics": Documents(20, 0.6), "100-loose-topics": Documents(100, 0.4, held_out=True)}


@dataclass(frozen=True)
class Tiles:
    """Many 8 x 8 histograms: scikit-learn's digits, which are half empty, or patches of a photograph."""

    source: str
    p: int = 1
    held_out: bool = False

    def histograms(self, rng: Generator, count: int) -> Array:
        from sklearn.datasets import load_digits

        if self.source == "digits":
            tiles = rng.choice(load_digits().data, count, replace=False)
        else:
            windows = np.lib.stride_tricks.sliding_window_view(load_brightness(self.source)[::4, ::4], (8, 8))
            tiles = windows[tuple(rng.integers(windows.shape[:2], size=(count, 2)).T)].reshape(count, 64)
        return np.asarray(tiles / tiles.sum(axis=1, keepdims=True))


TILES = {
    "digits": Tiles("digits"),
    "camera-squared": Tiles("camera", p=2),
    "gravel": Tiles("gravel", held_out=True),
}
