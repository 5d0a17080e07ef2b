"""Domain adaptation: give one photograph the colours of another, by moving them along an optimal plan."""

import sys

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from skimage import data
from sklearn.datasets import load_sample_image
from sklearn.neighbors import KNeighborsRegressor

import fastemd

Array = NDArray[np.float64]


def sample(image: Array, n: int, rng: np.random.Generator) -> Array:
    return rng.choice(image.reshape(-1, 3), n, replace=False)


def main(quick: bool = False) -> dict[str, float]:
    rng = np.random.default_rng(0)
    n, stride = (500, 6) if quick else (5000, 2)
    source, target = (
        each[::stride, ::stride] / 255 for each in (load_sample_image("china.jpg"), data.coffee())
    )

    x, y = sample(source, n, rng), sample(target, n, rng)
    plan = fastemd.solve(None, None, fastemd.PointCost(x, y, p=2)).to_sparse()
    moved = (plan @ y) * n  # each sampled colour goes to the mean of where its mass, 1 / n, is sent

    # Every other pixel moves as the sampled colours near it do.
    shifts = KNeighborsRegressor(10).fit(x, moved - x).predict(source.reshape(-1, 3))
    result = np.clip(source + shifts.reshape(source.shape), 0, 1)

    fresh = sample(target, n, rng)
    distances = {
        name: fastemd.wasserstein(sample(image, n, rng), fresh, p=2)
        for name, image in (("before", source), ("after", result))
    }
    print("W₂ to the target's colours: {before:.3f} before, {after:.3f} after".format(**distances))

    _, axes = plt.subplots(1, 3, figsize=(9, 2.4), layout="constrained")
    for ax, image, title in zip(axes, (source, target, result), ("source", "target", "result"), strict=True):
        ax.imshow(image)
        ax.set(title=title, xticks=[], yticks=[])
    return distances


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
    plt.show()
