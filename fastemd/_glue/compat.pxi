# What the drop-ins need to add next to nothing to a small native call.

cdef extern from "compat/distances.h" nogil:
    ctypedef enum FromProducts:
        pass
    ctypedef struct Products:
        void *values
        const void *points[2]
        int64_t count[2]
        int64_t dimensions
        c_bool single
        FromProducts wanted
        c_bool (*multiply)(void *context, const void **factors) noexcept nogil
        void *context
    Status c_fill_distances "fill_distances"(const Cost *, Worker *, void *values, c_bool single)
    Status c_distances_from_products "distances_from_products"(const Products *, Worker *)

from numpy import matmul

from fastemd._inputs.rules import COMPLETE_MATCHING


def is_plain_vector(value):
    """Whether it is a float64 vector that C can read as it is, and not empty."""
    return is_clean_vector(value) and cnp.PyArray_DIM(value, 0) > 0


def is_plain_square(a, b, cost):
    """Whether C can read these as they are: two float64 vectors of one length, and a square of that side."""
    if not (is_clean_vector(a) and is_clean_vector(b) and is_plain_matrix(cost)):
        return False
    cdef cnp.npy_intp n = cnp.PyArray_DIM(a, 0)
    square = n == cnp.PyArray_DIM(b, 0) == cnp.PyArray_DIM(cost, 0) == cnp.PyArray_DIM(cost, 1)
    return square and cnp.PyArray_TYPE(cost) == cnp.NPY_DOUBLE


def plain_total(weights, cnp.npy_intp count):
    """The sum of a plain float64 vector of that length, 1 for None, and NaN for anything else, or on overflow."""
    if weights is None:
        return 1.0
    if not are_plain_weights(weights, count):
        return NAN
    cdef double total = sum_values(<double *>data(weights), count, -INFINITY)
    return total if isfinite(total) else NAN


cdef bint is_within(cnp.ndarray doubles, double limit) noexcept:
    cdef const double *values = <double *>data(doubles)
    cdef cnp.npy_intp k
    for k in range(cnp.PyArray_SIZE(doubles)):
        if fabs(values[k]) > limit:
            return False
    return True


def matched_pairs(given, bint maximize, double largest_integer):
    """The rows and cols of `assignment`, writable and without duals; None unless it is one of the usual
    matrices, and holds no integer beyond `largest_integer`."""
    value = plain_to_matrix(given)
    if not is_plain_matrix(value):
        return None
    if (is_bare_list(given) or cnp.PyArray_ISINTEGER(given)) and not is_within(value, largest_integer):
        return None
    cdef Cost cost
    cdef Problem problem
    cdef Solution solution
    describe_cost(&cost, value, "cost", maximize)
    read_rule(&problem, COMPLETE_MATCHING, MATCHING)
    problem.weights[0].count, problem.weights[1].count = bins(&cost, 0), bins(&cost, 1)
    cdef cnp.npy_intp pairs = min(cost.count[0], cost.count[1])
    rows, cols = new_vector(pairs, cnp.NPY_INT64), new_vector(pairs, cnp.NPY_INT64)
    if pairs == 0:
        return rows, cols
    memset(&solution, 0, sizeof(Solution))
    solution.ends[0], solution.ends[1] = <int64_t *>data(rows), <int64_t *>data(cols)
    solve_problem(&problem, &cost, &solution, None, None)
    return rows, cols


def fill_distances(points, cnp.ndarray out):
    """`out` is a C-ordered float32 or float64 matrix of the shape of `points`, a Geometry."""
    cdef Cost cost
    describe_cost(&cost, points, "a cloud", False)
    cdef void *values = data(out)
    cdef bint single = cnp.PyArray_TYPE(out) == cnp.NPY_FLOAT
    cdef Call call = new_call(None, None)
    cdef Worker worker
    with nogil:
        worker_open(&worker, &call.host)
        status = c_fill_distances(&cost, &worker, values, single)
        worker_close(&worker)
    call.check(status)


cdef c_bool multiply(void *context, const void **factors) noexcept with gil:
    call, out, x, y = <tuple>context
    try:
        first = cnp.PyArray_SimpleNewFromData(2, cnp.PyArray_DIMS(x), cnp.PyArray_TYPE(x), <void *>factors[0])
        second = cnp.PyArray_SimpleNewFromData(2, cnp.PyArray_DIMS(y), cnp.PyArray_TYPE(y), <void *>factors[1])
        matmul(first, second.T, out)
    except BaseException as error:
        (<Call>call).error = error
    return (<Call>call).error is None


def distances_from_products(cnp.ndarray x, cnp.ndarray y, int wanted):
    """Both are aligned, C-ordered and of one dtype, float32 or float64."""
    cdef cnp.npy_intp[2] shape = [x.shape[0], y.shape[0]]
    out = cnp.PyArray_EMPTY(2, shape, cnp.PyArray_TYPE(x), 0)
    cdef Call call = new_call(None, None)
    context = call, out, x, y
    cdef Products products
    products.values, products.single = data(out), cnp.PyArray_TYPE(x) == cnp.NPY_FLOAT
    products.points[0], products.points[1] = data(x), data(y)
    products.count[0], products.count[1], products.dimensions = shape[0], shape[1], x.shape[1]
    products.wanted, products.multiply, products.context = <FromProducts>wanted, multiply, <void *>context
    cdef Worker worker
    with nogil:
        worker_open(&worker, &call.host)
        status = c_distances_from_products(&products, &worker)
        worker_close(&worker)
    call.check(status)
    return out


cdef inline double entry(cnp.ndarray matrix, cnp.npy_intp row, cnp.npy_intp col) noexcept:
    return (<double *>cnp.PyArray_GETPTR2(matrix, row, col))[0]


def flow_past_shared_mass(cnp.ndarray a, cnp.ndarray b, cnp.ndarray cost, tuple rule, double tie):
    """Moves only what two histograms do not share: the value and the flow as lists, or None unless the duals
    prove it optimal to a relative `tie`. The vectors are plain, and the square cost is aligned float64."""
    cdef cnp.npy_intp k, n = a.shape[0]
    surplus, deficit = new_vector(n, cnp.NPY_DOUBLE), new_vector(n, cnp.NPY_DOUBLE)
    cdef double *first = <double *>data(a)
    cdef double *second = <double *>data(b)
    cdef double shared, staying = 0, moving = 0, gap = 0
    for k in range(n):
        if not (0 <= first[k] < INFINITY and 0 <= second[k] < INFINITY):
            return None
        shared = min(first[k], second[k])
        (<double *>data(surplus))[k], (<double *>data(deficit))[k] = first[k] - shared, second[k] - shared
    rest = transport(surplus, deficit, cost, rule, TRANSPORT, False, None, None, None)
    cdef double *u = <double *>data(rest.u)
    cdef double *v = <double *>data(rest.v)
    cdef double *moved = <double *>data(rest.flow)
    cdef int64_t *rows = <int64_t *>data(rest.rows)
    cdef int64_t *cols = <int64_t *>data(rest.cols)
    cdef list flow = [[0.0] * n for k in range(n)]
    for k in range(len(rest.flow)):
        flow[rows[k]][cols[k]] = moved[k]
        moving += moved[k] * entry(cost, rows[k], cols[k])
    for k in range(n):
        shared = min(first[k], second[k])
        if shared > 0:
            flow[k][k] = shared
            staying += shared * entry(cost, k, k)
            gap += shared * (entry(cost, k, k) - (u[k] + v[k]))
    return (rest.cost + staying, flow) if gap <= tie * fabs(staying + moving) < INFINITY else None
