from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastemd._inputs.arrays import FloatArray, IndexArray
from fastemd._inputs.costs import NativeCost
from fastemd._inputs.rules import Rule
from fastemd._runtime.progress import Report

def supports_isa(isa: int) -> bool: ...
def select_isa(isa: int) -> None: ...
def plain_to_doubles(value: object) -> Any: ...
def valid_total(weights: FloatArray) -> float: ...
def read_cloud(
    value: object, weights: object, name: str, weights_name: str
) -> tuple[FloatArray, FloatArray | None]: ...
def stacked_layout(
    values: FloatArray, weights: FloatArray | None, axis: int, batch_shape: tuple[int, ...]
) -> Layout: ...
def joined_layout(values: FloatArray, starts: IndexArray, weights: FloatArray | None) -> Layout: ...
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
    x: FloatArray,
    y: FloatArray,
    x_weights: FloatArray | None,
    y_weights: FloatArray | None,
    p: float | None,
    workers: object,
) -> tuple[IndexArray, IndexArray, FloatArray, FloatArray, FloatArray]: ...
def line_pull(
    x: FloatArray,
    y: FloatArray,
    plan: tuple[Any, ...],
    distances: FloatArray,
    factors: FloatArray,
    p: float,
    period: float,
) -> tuple[FloatArray, FloatArray]: ...
def join(items: object) -> tuple[FloatArray, IndexArray, NDArray[np.bool_] | None] | None: ...
def join_weighted(
    items: object, weights: object
) -> tuple[FloatArray, IndexArray, FloatArray | None] | None: ...
def are_plain_matrices(value: object) -> bool: ...
def read_cost(value: object, name: str, negate: bool) -> NativeCost: ...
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
def distances_from_products(x: NDArray[Any], y: NDArray[Any], wanted: int) -> NDArray[Any]: ...
def flow_past_shared_mass(
    a: FloatArray, b: FloatArray, cost: FloatArray, rule: Rule, tie: float
) -> tuple[float, list[list[float]]] | None: ...

class Layout:
    def part(self, first: int, size: int) -> Layout: ...

class Items:
    name: str
    size: int
    weights: FloatArray | None
    starts: IndexArray | None  # None: uniform weights over the cost's bins
    counts: NDArray[np.bool_] | None  # which histograms came as integers; None if none did
    points: FloatArray | None
    vectors: FloatArray | None  # cosine only: of which the points are the directions
    bins: NDArray[np.int32] | None  # of sparse histograms,
    width: int | None  # all below this
    # What the survey found:
    totals: FloatArray | None
    faulty: int  # the first item with an invalid weight or coordinate, or -1
    shortest: int
    longest: int
    lightest: float
    heaviest: float
    def __init__(
        self,
        name: str,
        size: int,
        weights: FloatArray | None = None,
        starts: IndexArray | None = None,
        counts: NDArray[np.bool_] | None = None,
        points: FloatArray | None = None,
        vectors: FloatArray | None = None,
        bins: NDArray[np.int32] | None = None,
        width: int | None = None,
    ) -> None: ...

class PreparedCost:
    def __init__(self, cost: object, negate: bool, workers: object) -> None: ...
    def audit(
        self,
        ends: tuple[IndexArray, IndexArray],
        flow: FloatArray | None,
        duals: tuple[FloatArray, FloatArray],
        weights: tuple[FloatArray, FloatArray],
        mass: float,
        half_limit: float,
        tolerance: float,
    ) -> dict[str, float] | None: ...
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
