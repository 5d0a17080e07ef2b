# One transport or assignment problem, and its results.

from cpython.object cimport PyObject_GenericSetAttr

from fastemd._inputs import rules
from fastemd._inputs.weights import read_weights
from fastemd._results import Matching, Transport

cdef extern from "transport/transport.h" nogil:
    ctypedef enum Totals:
        TOTALS_NORMALISE, TOTALS_CLOSE, TOTALS_EQUAL
    ctypedef struct Weights:
        const double *values
        int32_t count
        c_bool ones
    ctypedef struct WarmStart:
        const double *duals[2]
        const int32_t *basis[2]
        int64_t arcs
    ctypedef struct Problem:
        Weights weights[2]
        Totals totals
        double mass
        double penalty
        c_bool per_unit
        c_bool root
        WarmStart warm
    ctypedef struct Solution:
        double value
        double mass
        int64_t entries
        int64_t *ends[2]
        double *flow
        double *duals[2]
        int64_t arcs
        int32_t *basis[2]
    Status transport_prepare(Problem *problem, Cost *cost, Worker *worker)
    Status transport_solve(const Problem *problem, Worker *worker, Solution *solution)

cdef int VALUE = rules.VALUE, TRANSPORT = rules.TRANSPORT, MATCHING = rules.MATCHING


cdef inline int read_rule(Problem *problem, tuple rule, int output) except -1:
    memset(problem, 0, sizeof(Problem))
    problem.totals = <Totals><int>rule[0]
    problem.mass, problem.penalty, problem.per_unit = rule[1], rule[2], rule[3]
    problem.root = problem.totals == TOTALS_NORMALISE
    problem.weights[0].ones = problem.weights[1].ones = output == MATCHING
    return 0


cdef tuple open_solution(Solution *solution, const Cost *cost, int output):
    """Makes the arrays that the core will fill."""
    cdef cnp.npy_intp n = bins(cost, 0), m = bins(cost, 1)
    cdef cnp.npy_intp room = min(n, m) if output == MATCHING else n + m
    cdef cnp.npy_intp[2] basis_shape = [2, room + 1]
    rows, cols = new_vector(room, cnp.NPY_INT64), new_vector(room, cnp.NPY_INT64)
    u, v = new_vector(n, cnp.NPY_DOUBLE), new_vector(m, cnp.NPY_DOUBLE)
    flow = basis = None
    if output == TRANSPORT:
        flow, basis = new_vector(room, cnp.NPY_DOUBLE), cnp.PyArray_EMPTY(2, basis_shape, cnp.NPY_INT32, 0)
        memset(data(basis), 0x80, cnp.PyArray_NBYTES(basis))  # unused arcs end at no bin
    solution.ends[0], solution.ends[1] = <int64_t *>data(rows), <int64_t *>data(cols)
    solution.flow = <double *>data(flow)
    solution.duals[0], solution.duals[1] = <double *>data(u), <double *>data(v)
    solution.basis[0] = <int32_t *>data(basis)
    solution.basis[1] = NULL if basis is None else solution.basis[0] + room + 1
    return rows, cols, u, v, flow, basis


cdef inline int store(object result, str name, cnp.ndarray array, cnp.npy_intp length=-1) except -1:
    cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
    return PyObject_GenericSetAttr(result, name, array[:length] if 0 <= length < array.shape[0] else array)


cdef object close_solution(const Solution *solution, tuple arrays, int output):
    # The frozen dataclasses' own __init__ would take longer than a small solve.
    result = object.__new__(Matching if output == MATCHING else Transport)
    store(result, "rows", arrays[0], solution.entries)
    store(result, "cols", arrays[1], solution.entries)
    store(result, "u", arrays[2])
    store(result, "v", arrays[3])
    PyObject_GenericSetAttr(result, "cost", solution.value)
    if output == TRANSPORT:
        store(result, "flow", arrays[4], solution.entries)
        store(result, "_basis", arrays[5])
        PyObject_GenericSetAttr(result, "mass", solution.mass)
    return result


cdef inline int solve_problem(Problem *problem, Cost *cost, Solution *solution, workers, report) except -1:
    cdef Call call = new_call(workers, report)
    cdef Worker worker
    with nogil:
        worker_open(&worker, &call.host)
        status = transport_prepare(problem, cost, &worker)
        if status == STATUS_OK:
            status = transport_solve(problem, &worker, solution)
        worker_close(&worker)
    return call.check(status)


def transport(a, b, value, tuple rule, int output, bint maximize, warm, workers, report):
    cdef Cost cost
    cdef Problem problem
    cdef Solution solution
    cdef bint counts
    owner = describe_cost(&cost, value, "cost", maximize)
    read_rule(&problem, rule, output)
    first, second = plain_to_doubles(a), plain_to_doubles(b)
    if are_plain_weights(first, bins(&cost, 0)) and are_plain_weights(second, bins(&cost, 1)):
        counts = holds_counts(a) and holds_counts(b)
    else:
        first, second, counts = read_weights(a, b, owner)
    if counts and problem.totals == TOTALS_CLOSE:
        problem.totals = TOTALS_EQUAL
    problem.weights[0].values, problem.weights[0].count = <double *>data(first), bins(&cost, 0)
    problem.weights[1].values, problem.weights[1].count = <double *>data(second), bins(&cost, 1)
    if warm is not None:
        u, v, basis = warm
        problem.warm.duals[0], problem.warm.duals[1] = <double *>data(u), <double *>data(v)
        problem.warm.arcs = basis.shape[1]
        problem.warm.basis[0], problem.warm.basis[1] = <int32_t *>data(basis), <int32_t *>data(basis) + problem.warm.arcs
    memset(&solution, 0, sizeof(Solution))
    cdef tuple arrays = None if output == VALUE else open_solution(&solution, &cost, output)
    solve_problem(&problem, &cost, &solution, workers, report)
    return solution.value if output == VALUE else close_solution(&solution, arrays, output)
