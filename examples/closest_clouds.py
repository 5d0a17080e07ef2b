"""Which two of three point clouds are closest? The plans show why."""

import sys
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np

import fastemd
from fastemd import plot


def main(quick: bool = False) -> dict[tuple[str, str], float]:
    rng, n = np.random.default_rng(0), 40 if quick else 120
    angles = rng.uniform(0, 2 * np.pi, (2, n))
    circles = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    # All three have the same centre, so comparing their means would tell nothing.
    clouds = {
        "ring": 2 * circles[0],
        "oval": circles[1] * [2.6, 1.6],
        "blob": rng.normal(0, 0.4, (2 * n // 3, 2)),
    }

    distances = {}
    _, axes = plt.subplots(1, 3, figsize=(10, 3.6), layout="constrained")
    for ax, pair in zip(axes, combinations(clouds, 2), strict=True):
        x, y = (clouds[name] for name in pair)
        result = fastemd.solve(None, None, fastemd.PointCost(x, y))
        distances[pair] = result.cost  # with weights that sum to 1, and p = 1, this is W₁
        plot.plan(result, x, y, labels=pair, ax=ax).set_title(f"W₁ = {result.cost:.2f}")
    print("closest:", " and ".join(min(distances, key=distances.__getitem__)))
    return distances


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
    plt.show()
