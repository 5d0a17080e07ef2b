# Costs in: from the forms of fastemd/_inputs/costs.py to the core's Cost.

cdef extern from "transport/duals.h" nogil:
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
    Status cost_prepare(Cost *cost, Worker *worker)
    Status conjugate_duals(const Cost *cost, Worker *worker, Side side, const double *duals, double slack,
                           double *conjugate)

cdef extern from "cost/farthest.h" nogil:
    Status largest_cost(const Cost *cost, Worker *worker, double *largest)

cdef extern from "certify/audit.h" nogil:
    ctypedef struct Claim:
        int64_t entries
        const int64_t *ends[2]
        const double *flow
        const double *duals[2]
        const double *weights[2]
        double mass, half_limit, tolerance
    ctypedef struct Audit:
        c_bool is_plan, duals_feasible
        double marginal_error, dual_violation, gap, gap_size, cost, cost_size
    Status audit_claim(const Claim *claim, const Cost *cost, Worker *worker, Audit *audit)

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


cdef class PreparedCost:
    """A checked cost, for questions that solve nothing."""

    cdef Cost cost
    cdef object owner
    cdef object workers

    def __init__(self, value, bint negate, workers):
        self.owner = describe_cost(&self.cost, value, "cost", negate)
        self.workers = workers
        cdef Call call = new_call(workers, None)
        cdef Worker worker
        with nogil:
            worker_open(&worker, &call.host)
            status = cost_prepare(&self.cost, &worker)
            worker_close(&worker)
        call.check(status)

    def audit(self, tuple ends, flow, tuple duals, tuple weights, double mass, double half_limit, double tolerance):
        """An Audit, from clean arrays of int64 and float64; None if they are not even a plan of the right shape."""
        cdef Claim claim
        claim.entries, claim.flow = cnp.PyArray_SIZE(ends[0]), <double *>data(flow)
        claim.mass, claim.half_limit, claim.tolerance = mass, half_limit, tolerance
        cdef cnp.ndarray index
        for side in range(2):
            index = ends[side]
            if index.ndim != 1 or index.shape[0] != claim.entries or not are_plain_weights(flow, claim.entries):
                return None
            if not are_plain_weights(duals[side], bins(&self.cost, side)):
                return None
            claim.ends[side], claim.duals[side] = <int64_t *>data(index), <double *>data(duals[side])
            claim.weights[side] = <double *>data(weights[side])
        cdef Audit audit
        cdef Call call = new_call(self.workers, None)
        cdef Worker worker
        with nogil:
            worker_open(&worker, &call.host)
            status = audit_claim(&claim, &self.cost, &worker, &audit)
            worker_close(&worker)
        call.check(status)
        return audit if audit.is_plan else None

    def conjugate(self, column_duals, double slack):
        cdef cnp.ndarray duals = as_doubles(column_duals, "duals")
        if cnp.PyArray_SIZE(duals) != bins(&self.cost, 1):
            raise ValueError("expected a dual for each column")
        conjugate = new_vector(bins(&self.cost, 0), cnp.NPY_DOUBLE)
        cdef double *given = <double *>data(duals)
        cdef double *out = <double *>data(conjugate)
        cdef Call call = new_call(self.workers, None)
        cdef Worker worker
        with nogil:
            worker_open(&worker, &call.host)
            status = conjugate_duals(&self.cost, &worker, <Side>self.cost.transposed, given, slack, out)
            worker_close(&worker)
        call.check(status)
        return conjugate

    def largest(self):
        cdef Call call = new_call(self.workers, None)
        cdef Worker worker
        cdef double largest = 0
        with nogil:
            worker_open(&worker, &call.host)
            status = largest_cost(&self.cost, &worker, &largest)
            worker_close(&worker)
        call.check(status)
        return largest
