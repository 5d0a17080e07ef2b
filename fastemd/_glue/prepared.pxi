# Questions to a cost that need no solve: audits, conjugate duals and the largest entry.

cdef extern from "transport/duals.h" nogil:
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
