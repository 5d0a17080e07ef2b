"""Exact Wasserstein (earth mover's) distances, transport plans and matchings."""

try:
    import fastemd._core as _core  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "fastemd._core":
        raise
    raise ImportError(
        f"Python found fastemd's unbuilt source folder, {__path__[0]}. Build it there with "
        "`pip install -e .`, or start Python in another directory to use an installed fastemd."
    ) from None

from fastemd._config import __version__, show_config
from fastemd._errors import InfeasibleError
from fastemd._line import cdf_distance, wasserstein_1d
from fastemd._sliced import sliced_wasserstein

__all__ = [
    "InfeasibleError",
    "__version__",
    "cdf_distance",
    "show_config",
    "sliced_wasserstein",
    "wasserstein_1d",
]
