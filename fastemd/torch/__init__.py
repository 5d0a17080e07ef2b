"""Exact Wasserstein losses for PyTorch, with their exact gradients.

Each function takes the arguments of its namesake in `fastemd`, with any leading batch axes, which broadcast.
The result has the batch's shape and the inputs' dtype and device; the solve itself runs on the CPU in
float64. Arrays and lists are constants. At a kink, the gradient comes from one optimal plan and its duals.
"""

from fastemd._runtime.extras import requiring

with requiring("torch"):
    import torch  # noqa: F401

from fastemd.torch._clouds import wasserstein
from fastemd.torch._emd import emd
from fastemd.torch._line import wasserstein_1d
from fastemd.torch._sliced import sliced_wasserstein

__all__ = ["emd", "sliced_wasserstein", "wasserstein", "wasserstein_1d"]
