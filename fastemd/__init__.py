"""Exact Wasserstein (earth mover's) distances, transport plans and matchings."""

try:
    __import__("fastemd._core")
except ModuleNotFoundError as error:
    if error.name != "fastemd._core":
        raise
    raise ImportError(
        f"Python found fastemd's unbuilt source folder, {__path__[0]}. Build it there with "
        "`pip install -e .`, or start Python in another directory to use an installed fastemd."
    ) from None

from fastemd import batch, nearest, pairwise
from fastemd._inputs.costs import GridCost, PointCost
from fastemd._inputs.errors import InfeasibleError
from fastemd._results import Matching, Transport
from fastemd._runtime.config import __version__, show_config
from fastemd._single.certify import Certificate, certify
from fastemd._single.line import cdf_distance, wasserstein_1d
from fastemd._single.potential import kantorovich_potential
from fastemd._single.sliced import sliced_wasserstein
from fastemd._single.transport import assignment, emd, solve
from fastemd._single.wasserstein import wasserstein, wasserstein_grid

__all__ = [
    "Certificate",
    "GridCost",
    "InfeasibleError",
    "Matching",
    "PointCost",
    "Transport",
    "__version__",
    "assignment",
    "batch",
    "cdf_distance",
    "certify",
    "emd",
    "kantorovich_potential",
    "nearest",
    "pairwise",
    "show_config",
    "sliced_wasserstein",
    "solve",
    "wasserstein",
    "wasserstein_1d",
    "wasserstein_grid",
]
