"""Which columns of a table have drifted, and which new rows are outliers?"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_breast_cancer

import fastemd
from fastemd import plot


def main(quick: bool = False) -> tuple[list[int], list[int]]:
    rng, table = np.random.default_rng(0), load_breast_cancer()
    rows = rng.permutation((table.data - table.data.mean(0)) / table.data.std(0))
    old, new = np.split(rows, [300])
    new[:, 1] += 0.6  # a sensor with an offset
    new[:, 8] *= 2  # one with the wrong gain, which leaves the mean as it was
    new[[10, 20, 30]] = rng.normal(0, 4, (3, 30))  # and three corrupt rows

    # Drift: a column's W₁ passes what the largest over all columns reaches in 99% of random splits.
    drift = fastemd.wasserstein_1d(old, new, axis=0)
    splits = np.stack([rng.permutation(rows) for _ in range(100 if quick else 1000)])
    by_chance = fastemd.wasserstein_1d(splits[:, :300], splits[:, 300:], axis=1)
    threshold = np.quantile(by_chance.max(axis=1), 0.99)
    drifted = np.flatnonzero(drift > threshold)

    # Outliers: a partial plan that may leave three new rows behind leaves those that are dearest to move.
    cost = fastemd.PointCost(new, old, p=2)
    result = fastemd.solve(np.ones(len(new)), np.ones(len(old)), cost, mass=len(new) - 3)
    outliers = np.setdiff1d(np.arange(len(new)), result.rows)
    print("drifted:", ", ".join(table.feature_names[drifted]), "\noutlying rows:", *outliers)

    _, (bars, curves) = plt.subplots(1, 2, figsize=(9, 3.3), layout="constrained")
    bars.bar(range(len(drift)), drift, color=np.where(drift > threshold, "C3", "0.6"))
    bars.axhline(threshold, color="black", linestyle="--", label="threshold")
    bars.set(xlabel="column", ylabel="W₁, in standard deviations")
    bars.legend()
    worst = drift.argmax()
    plot.cdfs(old[:, worst], new[:, worst], labels=("old", "new"), ax=curves)
    curves.set_xlabel(table.feature_names[worst])
    return drifted.tolist(), outliers.tolist()


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
    plt.show()
