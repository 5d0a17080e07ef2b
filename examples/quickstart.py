"""A first run: compare handwritten threes and eights from scikit-learn's digits."""

from sklearn.datasets import load_digits

import fastemd


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    threes, eights = images[labels == 3], images[labels == 8]

    distance = fastemd.wasserstein_1d(threes.sum(axis=1), eights.sum(axis=1))
    print(f"Ink per image, {len(threes)} threes against {len(eights)} eights")
    print(f"  1-D Wasserstein distance: {distance:.6f}\n")

    three, eight = threes[0] / threes[0].sum(), eights[0] / eights[0].sum()
    cost = fastemd.GridCost((8, 8))
    plan = fastemd.solve(three, eight, cost)
    print("Moving the ink of a three onto an eight, at a cost of 1 per pixel travelled")
    print(f"  {plan}")
    print(f"  {fastemd.certify(plan, three, eight, cost)}\n")

    fastemd.show_config()


if __name__ == "__main__":
    main()
