"""The names that POT also has in `ot.lp`."""

from fastemd.compat.pot._emd import emd, emd2, emd2_lazy
from fastemd.compat.pot._line import emd2_1d, emd_1d, wasserstein_1d, wasserstein_circle

__all__ = ["emd", "emd2", "emd2_1d", "emd2_lazy", "emd_1d", "wasserstein_1d", "wasserstein_circle"]
