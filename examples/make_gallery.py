"""Saves the pictures of docs/gallery/: all of them, or those named on the command line."""

import importlib
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import fastemd
from fastemd import plot

GALLERY = Path(__file__).parent.parent / "docs" / "gallery"
EXAMPLES = [
    "closest_clouds",
    "image_retrieval",
    "wasserstein_gan",
    "colour_transfer",
    "drift",
    "augmentation",
]


def draw_plots() -> None:
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 2)), rng.normal([4, 1], [0.7, 1.5], (20, 2))
    bins = np.arange(60)
    a, b, c = np.exp(-(((bins - np.array([[28], [14], [44]])) / np.array([[12], [6], [7]])) ** 2))
    _, axes = plt.subplot_mosaic(
        [["cdfs", "plan"], ["matrix", "potential"]], figsize=(8, 6.4), layout="constrained"
    )
    plot.cdfs(x[:, 1], y[:, 1], ax=axes["cdfs"])
    plot.plan(fastemd.solve(None, None, fastemd.PointCost(x, y)), x, y, ax=axes["plan"])
    plot.matrix(
        fastemd.solve(a / a.sum(), (b + c) / (b + c).sum(), fastemd.GridCost(60, p=2)), ax=axes["matrix"]
    )
    plot.potential(fastemd.kantorovich_potential(x, y), x, y, ax=axes["potential"])
    for name, ax in axes.items():
        ax.set_title(name)


if __name__ == "__main__":
    plt.switch_backend("agg")
    plt.rcParams["figure.dpi"] = 90
    for name in sys.argv[1:] or ["plots", *EXAMPLES]:
        (draw_plots if name == "plots" else importlib.import_module(name).main)()
        canvas = plt.gcf().canvas
        canvas.draw()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)
        small.save(GALLERY / f"{name}.png", optimize=True)
