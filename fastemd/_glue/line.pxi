# Problems on the line. Collections arrive as the Layout of fastemd/_inputs/samples.py.

cdef extern from "line/line.h" nogil:
    ctypedef enum NanPolicy:
        pass
    ctypedef struct LineSource "Source":
        const double *values
        const double *weights
        int64_t count, value_step, weight_step
    ctypedef struct LineMeasure:
        double p, period
        c_bool of_cdfs
        NanPolicy nan_policy
    ctypedef struct LineRows:
        const double *data
        const int64_t *starts
        int64_t step
    ctypedef struct LineCollection:
        int64_t size
        const int64_t *counts
        LineRows values, weights
    ctypedef struct LinePlans:
        int64_t *rows
        int64_t *cols
        double *flow
        double *u
        double *v
    Status c_line_distance "line_distance"(Worker *, const LineMeasure *, LineSource, LineSource, double *)
    Status c_line_pairs "line_pairs"(
        Worker *, const LineMeasure *, const LineCollection *, const LineCollection *, double *, int64_t *)
    Status c_line_matrix "line_matrix"(
        Worker *, double, const LineCollection *, const LineCollection *, double *, int64_t *)
    Status c_line_plans "line_plans"(
        Worker *, double, const LineCollection *, const LineCollection *, LinePlans, int64_t *)


cdef inline bint is_clean_vector(object value) noexcept:
    return is_clean(value, cnp.NPY_DOUBLE) and cnp.PyArray_NDIM(<cnp.ndarray>value) == 1


cdef inline object plain_to_doubles(object value):
    """Converts the usual vectors, which need no checks and have no mask; anything else passes through."""
    if value is None or is_clean(value, cnp.NPY_DOUBLE):
        return value
    if type(value) is list or type(value) is tuple:
        for item in value:
            if type(item) is not float and type(item) is not int:
                return value
    elif not (cnp.PyArray_CheckExact(value) and cnp.PyArray_TYPE(value) <= cnp.NPY_DOUBLE):
        return value
    return cnp.PyArray_FROMANY(value, cnp.NPY_DOUBLE, 0, 0, cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST)


cdef inline bint read_line_source(object values, object weights, LineSource *source) noexcept:
    if not is_clean_vector(values):
        return False
    source[0] = LineSource(<double *>cnp.PyArray_DATA(values), NULL, cnp.PyArray_DIM(values, 0), 1, 1)
    if weights is None:
        return True
    if not is_clean_vector(weights) or cnp.PyArray_DIM(weights, 0) != source.count:
        return False
    source.weights = <double *>cnp.PyArray_DATA(weights)
    return True


cdef LineRows read_line_rows(object rows):
    if rows is None:
        return LineRows(NULL, NULL, 0)
    return LineRows(<double *>cnp.PyArray_DATA(rows.data), <int64_t *>cnp.PyArray_DATA(rows.starts), rows.step)


cdef LineCollection read_line_layout(object layout):
    return LineCollection(
        len(layout.counts),
        <int64_t *>cnp.PyArray_DATA(layout.counts),
        read_line_rows(layout.values),
        read_line_rows(layout.weights),
    )


def line_distance(u, v, u_weights, v_weights, double p, double period, bint of_cdfs, int nan_policy, workers):
    """The distance, or None unless all are plain vectors of matching lengths."""
    u, u_weights = plain_to_doubles(u), plain_to_doubles(u_weights)
    v, v_weights = plain_to_doubles(v), plain_to_doubles(v_weights)
    cdef LineSource a, b
    if not (read_line_source(u, u_weights, &a) and read_line_source(v, v_weights, &b)):
        return None
    cdef LineMeasure measure = LineMeasure(p, period, of_cdfs, <NanPolicy>nan_policy)
    cdef Call call = new_call(workers, None)
    cdef Worker worker
    cdef double distance = 0
    with nogil:
        worker_open(&worker, &call.host)
        status = c_line_distance(&worker, &measure, a, b, &distance)
        worker_close(&worker)
    call.check(status)
    return distance


def line_pairs(xs, ys, double p, double period, bint of_cdfs, int nan_policy, workers, report):
    cdef LineCollection a = read_line_layout(xs), b = read_line_layout(ys)
    cdef LineMeasure measure = LineMeasure(p, period, of_cdfs, <NanPolicy>nan_policy)
    cdef cnp.ndarray distances = new_vector(b.size if a.size == 1 else a.size, cnp.NPY_DOUBLE)
    cdef Call call = new_call(workers, report)
    cdef Worker worker
    cdef int64_t item = -1
    with nogil:
        worker_open(&worker, &call.host)
        status = c_line_pairs(&worker, &measure, &a, &b, <double *>cnp.PyArray_DATA(distances), &item)
        worker_close(&worker)
    call.check(status, item)
    return distances


def line_matrix(xs, ys, double p, workers, report):
    cdef LineCollection a = read_line_layout(xs), b = read_line_layout(xs if ys is None else ys)
    cdef LineCollection *other = NULL if ys is None else &b
    cdef cnp.ndarray distances = new_vector(a.size * b.size, cnp.NPY_DOUBLE)
    cdef Call call = new_call(workers, report)
    cdef Worker worker
    cdef int64_t item = -1
    with nogil:
        worker_open(&worker, &call.host)
        status = c_line_matrix(&worker, p, &a, other, <double *>cnp.PyArray_DATA(distances), &item)
        worker_close(&worker)
    call.check(status, item)
    return distances.reshape(a.size, b.size)


def line_plans(xs, ys, double p, bint duals, workers):
    """Flat rows, cols, flow, u and v; the last two are empty without `duals`."""
    cdef LineCollection a = read_line_layout(xs), b = read_line_layout(ys)
    cdef int64_t n = a.counts[0] if a.size else 0, m = b.counts[0] if b.size else 0
    cdef int64_t entries = a.size * max(n + m - 1, 0)
    cdef cnp.ndarray rows = new_vector(entries, cnp.NPY_INT64), cols = new_vector(entries, cnp.NPY_INT64)
    cdef cnp.ndarray flow = new_vector(entries, cnp.NPY_DOUBLE)
    cdef cnp.ndarray u = new_vector(duals * a.size * n, cnp.NPY_DOUBLE)
    cdef cnp.ndarray v = new_vector(duals * a.size * m, cnp.NPY_DOUBLE)
    cdef LinePlans plans = LinePlans(
        <int64_t *>cnp.PyArray_DATA(rows),
        <int64_t *>cnp.PyArray_DATA(cols),
        <double *>cnp.PyArray_DATA(flow),
        <double *>cnp.PyArray_DATA(u),
        <double *>cnp.PyArray_DATA(v),
    )
    if not duals:
        plans.u = NULL
    cdef Call call = new_call(workers, None)
    cdef Worker worker
    cdef int64_t item = -1
    with nogil:
        worker_open(&worker, &call.host)
        status = c_line_plans(&worker, p, &a, &b, plans, &item)
        worker_close(&worker)
    call.check(status, item)
    return rows, cols, flow, u, v
