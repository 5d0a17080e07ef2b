"""The costs of a batch: one for all, or one for each item."""

from typing import Any, TypeAlias

import numpy as np

from fastemd import _core
from fastemd._collections.lists import is_list
from fastemd._inputs.arrays import float_matrices, is_sparse, mask_of, numeric_array
from fastemd._inputs.costs import Geometry, GridCost, NativeCost, PointCost, check_size, read_cost
from fastemd._inputs.sparse import Sparse

Costs: TypeAlias = Any  # one cost, a stack of matrices, or a list of costs

_COST_OBJECTS = PointCost, GridCost, Geometry, Sparse


def read_costs(value: Costs, name: str, maximize: bool = False) -> NativeCost | list[Any]:
    """One shared cost, a stack of three axes, or a list whose items the glue reads."""
    if _core.are_plain_matrices(value):
        return value  # type: ignore[no-any-return]
    if type(value) is not list and (isinstance(value, _COST_OBJECTS) or is_sparse(value)):
        return read_cost(value, name, maximize)
    if is_list(value):
        listed = value = list(value)
        if not listed or _is_cost(listed[0]):
            return listed
        value = _core.plain_to_doubles(listed)
    stack = numeric_array(value, name)
    if stack.ndim not in (2, 3):
        raise ValueError(f"{name} has shape {stack.shape}; expected a matrix, or a stack or list of matrices")
    check_size(stack.shape[-2:], name)
    return float_matrices(stack, mask_of(value), maximize)


def _is_cost(value: Any) -> bool:
    """As against one row of a matrix."""
    if _core.are_plain_matrices(value):
        return True
    if is_list(value):
        first = next(iter(value), 0)
        return type(first) not in (float, int) and np.ndim(first) > 0
    return len(getattr(value, "shape", ())) >= 2


def is_shared(costs: NativeCost | list[Any]) -> bool:
    return not isinstance(costs, list) and len(costs.shape) == 2
