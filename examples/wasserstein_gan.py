"""A Wasserstein GAN with a weight-clipped critic, beside the same generator trained on the exact loss.

The generator starts far from the data. There the KL divergence is infinite, and stays so after any small
move, while W₁ has a slope that points the way. Needs PyTorch.
"""

import sys
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
import torch
from scipy.stats import entropy
from torch import Tensor, nn

import fastemd
import fastemd.torch

BATCH = 256


def mixture(n: int) -> Tensor:
    """Eight narrow Gaussians on a circle around (6, 0)."""
    angles = torch.randint(8, (n,)) * torch.pi / 4
    return torch.stack([6 + 2 * angles.cos(), 2 * angles.sin()], dim=1) + 0.1 * torch.randn(n, 2)


def network(outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, outputs))


def exact_loss(fake: Tensor) -> Tensor:
    return fastemd.torch.wasserstein(fake, mixture(BATCH))


class ClippedCritic:
    """Estimates W₁ up to a factor, with a network whose small weights bound its slope."""

    def __init__(self) -> None:
        self.critic = network(1)
        self.optimiser = torch.optim.RMSprop(self.critic.parameters(), lr=1e-3)

    def __call__(self, fake: Tensor) -> Tensor:
        for _ in range(5):
            self.optimiser.zero_grad()
            (self.critic(fake.detach()).mean() - self.critic(mixture(BATCH)).mean()).backward()
            self.optimiser.step()
            for weights in self.critic.parameters():
                weights.data.clamp_(-0.1, 0.1)
        return -self.critic(fake).mean()


def train(loss: Callable[[Tensor], Tensor], steps: int, noise: Tensor) -> list[Tensor]:
    """Returns what the generator makes of `noise`, at the start and 20 times on the way."""
    torch.manual_seed(1)
    generator = network(2)
    optimiser = torch.optim.RMSprop(generator.parameters(), lr=5e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    samples = [generator(noise).detach()]
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        loss(generator(torch.randn(BATCH, 2))).backward()
        optimiser.step()
        schedule.step()
        if step % (steps // 20) == 0:
            samples.append(generator(noise).detach())
    return samples


def kl_divergence(real: Tensor, fake: Tensor) -> float:
    """Between histograms on one grid."""
    p, q = (np.histogramdd(each.numpy(), 40, [(-10, 10)] * 2)[0].ravel() for each in (real, fake))
    return float(entropy(p, q))


def main(quick: bool = False) -> dict[str, float]:
    torch.manual_seed(0)
    steps, n = (100, 300) if quick else (2000, 2000)
    real, noise = mixture(n), torch.randn(n, 2)
    runs = {
        "clipped critic": train(ClippedCritic(), steps, noise),
        "exact loss": train(exact_loss, steps, noise),
    }

    start, shift = runs["exact loss"][0], torch.zeros(2, requires_grad=True)
    distance = fastemd.torch.wasserstein(start + shift, real)
    (slope,) = torch.autograd.grad(distance, shift)
    outcome = {"KL at the start": kl_divergence(real, start), "W₁ at the start": distance.item()}
    outcome["its slope towards the data"] = slope[0].item()

    _, (*panels, curves) = plt.subplots(1, 3, figsize=(10, 3.4), layout="constrained")
    for ax, (name, samples), colour in zip(panels, runs.items(), ("C1", "C2"), strict=True):
        scores = fastemd.pairwise.wasserstein([real.numpy()], [each.numpy() for each in samples])[0]
        outcome[name] = scores[-1]
        curves.plot(np.linspace(0, steps, len(scores)), scores, color=colour, label=name)
        ax.scatter(*real.T, s=2, color="0.6")
        ax.scatter(*samples[-1].T, s=2, color=colour)
        ax.set(title=f"{name}: W₁ = {scores[-1]:.2f}", xlim=(3, 9), ylim=(-3, 3), aspect="equal")
    curves.set(xlabel="generator steps", ylabel="exact W₁ to the data", ylim=(0, 1.5))
    curves.legend()
    for name, value in outcome.items():
        print(f"{name}: {value:.2f}")
    return outcome


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
    plt.show()
