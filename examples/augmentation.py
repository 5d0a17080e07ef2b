"""Data augmentation: new digits between two of a class, made by stopping the ink part of the way.

A blend of the pixels would show both digits at once, each fainter.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import zoom
from sklearn.datasets import load_digits

import fastemd

Array = NDArray[np.float64]


def interpolate(a: Array, b: Array, times: Array) -> list[Array]:
    """The images on the W₂ geodesic from `a`, at time 0, to `b`, at time 1."""
    result = fastemd.solve(a, b, fastemd.GridCost(a.shape, p=2))
    start, end = (np.column_stack(np.unravel_index(cells, a.shape)) for cells in (result.rows, result.cols))
    images = []
    for t in times:
        places = (1 - t) * start + t * end
        # Each bit of ink is a small Gaussian dot, since it may stop between pixels.
        down, across = (np.exp(-((places[:, [k]] - np.arange(a.shape[k])) ** 2)) for k in (0, 1))
        image = (down.T * result.flow) @ across
        images.append(image * result.mass / image.sum())
    return images


def main(quick: bool = False) -> dict[str, float]:
    digits, times = load_digits(), np.linspace(0, 1, 7)
    halfway: dict[str, list[float]] = {"transport": [], "blend": []}
    _, axes = plt.subplots(
        4, 7, figsize=(7, 4.3), layout="constrained", subplot_kw={"xticks": [], "yticks": []}
    )
    for label, rows in zip((1, 0), axes.reshape(2, 2, -1), strict=True):
        images = digits.images[digits.target == label][:40]
        unlike = max(images, key=lambda image: fastemd.wasserstein_grid(image, images[0], p=2))
        a, b = (
            np.maximum(zoom(np.pad(image, 1), 2.5 if quick else 4) - 5, 0) for image in (images[0], unlike)
        )
        a, b = a / a.sum(), b / b.sum()
        paths = {"transport": interpolate(a, b, times), "blend": [(1 - t) * a + t * b for t in times]}
        for row, (name, path) in zip(rows, paths.items(), strict=True):
            detour = sum(fastemd.wasserstein_grid(path[3], end, p=2) for end in (a, b))
            halfway[name].append(detour / fastemd.wasserstein_grid(a, b, p=2))
            row[0].set_ylabel(name)
            for ax, image in zip(row, path, strict=True):
                ax.imshow(image, cmap="Greys", vmin=0, vmax=max(a.max(), b.max()))
    lengths = {name: float(np.mean(ratios)) for name, ratios in halfway.items()}
    print(
        "way through the middle image, over W₂: {transport:.2f} by transport, {blend:.2f} blended".format(
            **lengths
        )
    )
    return lengths


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
    plt.show()
