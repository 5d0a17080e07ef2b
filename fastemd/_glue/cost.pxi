# Costs in: from the forms of fastemd/_inputs/costs.py to the core's Cost.

cdef extern from "cost/cost.h" nogil:
    ctypedef enum CostKind:
        COST_DENSE, COST_SPARSE, COST_POINTS
    ctypedef enum Metric:
        pass
    ctypedef enum Side:
        ROWS, COLS
    ctypedef struct Cost:
        CostKind kind
        int32_t count[2]
        c_bool negate
        const void *values
        c_bool single
        c_bool transposed
        const int64_t *starts
        const int32_t *indices
        const double *points[2]
        const double *vectors[2]
        int32_t dimensions
        Metric metric
        double p

from fastemd._inputs import costs as any_costs
from fastemd._inputs.costs import MOST_BINS, Geometry
from fastemd._inputs.sparse import Sparse

cdef cnp.npy_intp most_bins = MOST_BINS


cdef inline bint is_bare_matrix(object value) noexcept:
    """An array of two axes, of no subclass, and within the size limit."""
    if not cnp.PyArray_CheckExact(value) or cnp.PyArray_NDIM(<cnp.ndarray>value) != 2:
        return False
    return max((<cnp.ndarray>value).shape[0], (<cnp.ndarray>value).shape[1]) <= most_bins


cdef inline bint is_plain_matrix(object value) noexcept:
    """Whether C can read it as it is."""
    return (
        is_bare_matrix(value)
        and cnp.PyArray_TYPE(<cnp.ndarray>value) in (cnp.NPY_DOUBLE, cnp.NPY_FLOAT)
        and (cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>value) or cnp.PyArray_ISFARRAY_RO(<cnp.ndarray>value))
        and cnp.PyArray_ISNOTSWAPPED(<cnp.ndarray>value)
    )


def are_plain_matrices(value):
    """Whether C can read it as it is: one matrix, or a C-ordered stack of them."""
    if not (is_clean(value, cnp.NPY_DOUBLE) or is_clean(value, cnp.NPY_FLOAT)) or (<cnp.ndarray>value).ndim != 3:
        return is_plain_matrix(value)
    return max((<cnp.ndarray>value).shape[1], (<cnp.ndarray>value).shape[2]) <= most_bins


cpdef object plain_to_matrix(object value):
    """Converts the usual matrices, which have no mask, without running Python; anything else passes through."""
    if is_bare_list(value):
        return unpack_lists(value)
    if is_plain_matrix(value) or not is_bare_matrix(value) or cnp.PyArray_TYPE(value) > cnp.NPY_DOUBLE:
        return value
    cdef int dtype = cnp.NPY_FLOAT if cnp.PyArray_TYPE(value) == cnp.NPY_FLOAT else cnp.NPY_DOUBLE
    if dtype == cnp.NPY_DOUBLE and not cnp.PyArray_ISFORTRAN(value):
        return cast_to_doubles(value)
    cdef int order = cnp.NPY_ARRAY_FARRAY_RO if cnp.PyArray_ISFORTRAN(value) else cnp.NPY_ARRAY_CARRAY_RO
    return cnp.PyArray_FROMANY(value, dtype, 2, 2, order | cnp.NPY_ARRAY_FORCECAST)


cpdef object read_cost(object value, str name, bint negate):
    """As in fastemd/_inputs/costs.py."""
    value = plain_to_matrix(value)
    if is_plain_matrix(value) or type(value) is Geometry and max(len(value[0]), len(value[1])) <= most_bins:
        return value
    return any_costs.read_cost(value, name, negate)


cdef object describe_cost(Cost *cost, object value, str name, bint negate):
    """Returns the object that owns the memory."""
    value = read_cost(value, name, negate)
    memset(cost, 0, sizeof(Cost))
    cost.negate = negate
    cdef cnp.ndarray values, x, y
    if type(value) is Geometry:
        x, y, metric, cost.p, _, vectors = <tuple>value
        cost.kind, cost.metric, cost.dimensions = COST_POINTS, <Metric><int>metric, x.shape[1]
        cost.points[0], cost.points[1] = <double *>data(x), <double *>data(y)
        cost.vectors[0], cost.vectors[1] = <double *>data(vectors[0]), <double *>data(vectors[1])
        cost.count[0], cost.count[1] = x.shape[0], y.shape[0]
        return value
    if type(value) is Sparse:
        values = value.values
        cost.kind = COST_SPARSE
        cost.starts, cost.indices = <int64_t *>data(value.starts), <int32_t *>data(value.indices)
        cost.count[0], cost.count[1] = value.shape
    else:
        values = value
        cost.transposed = not cnp.PyArray_IS_C_CONTIGUOUS(values)
        cost.count[0], cost.count[1] = values.shape[<int>cost.transposed], values.shape[1 - cost.transposed]
    cost.values = cnp.PyArray_DATA(values)
    cost.single = cnp.PyArray_TYPE(values) == cnp.NPY_FLOAT
    return value


cdef inline int32_t bins(const Cost *cost, int side) noexcept nogil:
    """On the caller's side."""
    return cost.count[side != cost.transposed]
