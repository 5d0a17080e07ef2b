from collections.abc import Callable

from fastemd._arrays import FloatArray, IndexArray
from fastemd._samples import Layout

def supports_isa(isa: int) -> bool: ...
def select_isa(isa: int) -> None: ...
def line_distance(
    u: object,
    v: object,
    u_weights: object,
    v_weights: object,
    p: float,
    period: float,
    of_cdfs: bool,
    nan_policy: int,
    workers: object,
) -> float | None: ...
def line_pairs(
    xs: Layout,
    ys: Layout,
    p: float,
    period: float,
    of_cdfs: bool,
    nan_policy: int,
    workers: object,
    report: Callable[[int, int, float], object] | None,
) -> FloatArray: ...
def line_matrix(
    xs: Layout,
    ys: Layout | None,
    p: float,
    workers: object,
    report: Callable[[int, int, float], object] | None,
) -> FloatArray: ...
def line_plans(
    xs: Layout, ys: Layout, p: float, duals: bool, workers: object
) -> tuple[IndexArray, IndexArray, FloatArray, FloatArray, FloatArray]: ...
