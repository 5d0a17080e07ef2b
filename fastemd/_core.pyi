from typing import Any

from numpy.typing import NDArray

from fastemd._collections.items import Items
from fastemd._inputs.arrays import FloatArray, IndexArray
from fastemd._inputs.rules import Rule
from fastemd._inputs.samples import Layout
from fastemd._runtime.progress import Report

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
    report: Report,
) -> FloatArray: ...
def line_matrix(
    xs: Layout,
    ys: Layout | None,
    p: float,
    workers: object,
    report: Report,
) -> FloatArray: ...
def line_plans(
    xs: Layout, ys: Layout, p: float, duals: bool, workers: object
) -> tuple[IndexArray, IndexArray, FloatArray, FloatArray, FloatArray]: ...
def plain_to_matrix(value: object) -> Any: ...
def transport(
    a: object,
    b: object,
    cost: object,
    rule: Rule,
    output: int,
    maximize: bool,
    warm: tuple[FloatArray, FloatArray, NDArray[Any]] | None,
    workers: object,
    report: Report,
) -> Any: ...
def is_plain_vector(value: object) -> bool: ...
def is_plain_square(a: object, b: object, cost: object) -> bool: ...
def plain_total(weights: object, count: int) -> float: ...
def matched_pairs(
    given: object, maximize: bool, largest_integer: float
) -> tuple[IndexArray, IndexArray] | None: ...
def fill_distances(points: object, out: NDArray[Any]) -> None: ...
def finish_products(
    out: NDArray[Any], factors: tuple[Any, Any], points: tuple[Any, Any], wanted: int, least_share: float
) -> None: ...
def flow_past_shared_mass(
    a: FloatArray, b: FloatArray, cost: FloatArray, rule: Rule, tie: float
) -> tuple[float, list[list[float]]] | None: ...

class PreparedCost:
    def __init__(self, cost: object, negate: bool, workers: object) -> None: ...
    def pairs(self, rows: IndexArray, cols: IndexArray) -> FloatArray: ...
    def conjugate(self, column_duals: FloatArray, slack: float) -> FloatArray: ...
    def largest(self) -> float: ...

class Problems:
    def __init__(
        self, first: Items, second: Items, costs: object, rule: Rule, output: int, maximize: bool
    ) -> None: ...
    @property
    def failed(self) -> tuple[int, int]: ...
    def pairs(self, workers: object, report: Report) -> Any: ...
    def matrix(self, symmetric: bool, values: FloatArray, workers: object, report: Report) -> None: ...
    def nearest(
        self,
        centres: list[tuple[FloatArray, FloatArray]] | None,
        distances: FloatArray,
        indices: IndexArray,
        workers: object,
        report: Report,
    ) -> None: ...
