"""Find the photograph that a small crop came from, by the EMD between colour signatures.

A signature is a few colours with their pixel counts. A crop has fewer pixels than its photograph, and
`mass="min"` matches it to the part that suits it best. Normalised, it would have to resemble the whole.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from skimage import color, data
from sklearn.datasets import load_sample_images

import fastemd

Array = NDArray[np.float64]


def signature(image: Array) -> tuple[Array, Array]:
    """The mean colour and the pixel count of each occupied cell of CIELAB space."""
    pixels = color.rgb2lab(image).reshape(-1, 3)
    cells = (pixels // 14) @ [1, 100, 10_000]
    _, members, counts = np.unique(cells, return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(members, channel) for channel in pixels.T])
    return sums / counts[:, None], counts.astype(float)


def main(quick: bool = False) -> dict[str, float]:
    originals = [data.astronaut(), data.chelsea(), data.coffee(), data.rocket(), *load_sample_images().images]
    photos = [photo[::4, ::4] / 255 for photo in originals]
    colours, counts = zip(*map(signature, photos), strict=True)

    rng, side = np.random.default_rng(0), 40
    sources = np.arange(12 if quick else 120) % len(photos)
    crops, partial, normalised = [], [], []
    for source in sources:
        top, left = rng.integers(np.subtract(photos[source].shape[:2], side))
        noise = rng.normal(0, 0.01, (side, side, 3))
        crops.append(np.clip(photos[source][top : top + side, left : left + side] + noise, 0, 1))
        query, weights = signature(crops[-1])
        costs = [fastemd.PointCost(query, each) for each in colours]
        partial.append(fastemd.batch.emd([weights] * len(costs), counts, costs, mass="min", per_unit=True))
        normalised.append(fastemd.pairwise.wasserstein([query], colours, [weights], counts)[0])

    found = {
        name: float(np.mean(np.argmin(distances, axis=1) == sources))
        for name, distances in (("partial", partial), ("normalised", normalised))
    }
    print(f"source ranked first: {found['partial']:.0%} by partial EMD, {found['normalised']:.0%} normalised")

    _, axes = plt.subplots(
        3, 4, figsize=(7, 4.8), layout="constrained", subplot_kw={"xticks": [], "yticks": []}
    )
    for row, crop, distances in zip(axes, crops, partial, strict=False):
        row[0].imshow(crop)
        row[0].set_title("query")
        for ax, k in zip(row[1:], np.argsort(distances), strict=False):
            ax.imshow(photos[k])
            ax.set_title(f"EMD = {distances[k]:.1f}")
    return found


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
    plt.show()
