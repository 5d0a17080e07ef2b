"""POT's exact solvers for NumPy input, under POT's names: `import fastemd.compat.pot as ot`."""

from fastemd.compat.pot import lp, partial
from fastemd.compat.pot._dist import dist, unif
from fastemd.compat.pot._emd import emd, emd2, emd2_lazy
from fastemd.compat.pot._line import emd2_1d, emd_1d, wasserstein_1d, wasserstein_circle
from fastemd.compat.pot._sliced import sliced_wasserstein_distance
from fastemd.compat.pot._solve import OTResult, solve, solve_sample

__all__ = [
    "OTResult",
    "dist",
    "emd",
    "emd2",
    "emd2_1d",
    "emd2_lazy",
    "emd_1d",
    "lp",
    "partial",
    "sliced_wasserstein_distance",
    "solve",
    "solve_sample",
    "unif",
    "wasserstein_1d",
    "wasserstein_circle",
]


def __getattr__(name: str) -> object:
    raise AttributeError(
        f"module {__name__!r} has no attribute {name!r}. It holds only exact transport; "
        "regularised, unbalanced and other solvers need POT itself"
    )
