# Problems on the line.

from math import prod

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
    Status c_line_pull "line_pull"(
        Worker *, const LineMeasure *, const LineCollection *, const LineCollection *, LinePlans, const double *,
        const double *, double **)
    Status c_line_plans "line_plans"(
        Worker *, double, const LineCollection *, const LineCollection *, LinePlans, int64_t *)


cdef inline bint read_line_source(object values, object weights, LineSource *source) noexcept:
    if not is_clean_vector(values) or not are_plain_weights(weights, cnp.PyArray_DIM(values, 0)):
        return False
    source[0] = LineSource(<double *>data(values), <double *>data(weights), cnp.PyArray_DIM(values, 0), 1, 1)
    return True


cdef LineRows slices(cnp.ndarray array, int axis, tuple batch_shape, int64_t *starts):
    """Fills in where each slice along `axis` starts, with the other axes broadcast to `batch_shape`."""
    cdef int64_t i, length, stride, filled = 1
    cdef int own = array.ndim
    axis = own + axis if own > 1 else 0
    starts[0] = 0
    for length in reversed(batch_shape):
        own -= 1 + (own - 1 == axis)
        stride = array.strides[own] // 8 if own >= 0 and array.shape[own] == length else 0
        for i in range(filled, filled * length):
            starts[i] = starts[i - filled] + stride
        filled *= length
    return LineRows(<double *>data(array), starts, array.strides[axis] // 8)


cdef class Layout:
    """A collection of samples as the core reads it."""

    cdef LineCollection core
    cdef tuple owners

    def part(self, int64_t first, int64_t size):
        """At most `size` items, from `first` on."""
        cdef Layout part = Layout.__new__(Layout)
        part.core, part.owners = self.core, self.owners
        part.core.size = min(size, self.core.size - first)
        part.core.counts += first
        part.core.values.starts += first
        if part.core.weights.data:
            part.core.weights.starts += first
        return part


cpdef Layout stacked_layout(cnp.ndarray values, weights, int axis, tuple batch_shape):
    """The slices along `axis`, which is negative, in C order and without a copy. The arrays are as in Samples."""
    cdef Layout layout = Layout.__new__(Layout)
    cdef int64_t k, size = prod(batch_shape)
    cdef cnp.npy_intp[2] shape = [3, size]  # counts, and the starts of values and of weights
    memory = cnp.PyArray_EMPTY(2, shape, cnp.NPY_INT64, 0)
    cdef int64_t *counts = <int64_t *>data(memory)
    layout.core.size, layout.core.counts, layout.owners = size, counts, (values, weights, memory)
    for k in range(size):
        counts[k] = values.shape[values.ndim + axis]
    if size:
        layout.core.values = slices(values, axis, batch_shape, counts + size)
    if size and weights is not None:
        layout.core.weights = slices(weights, axis, batch_shape, counts + 2 * size)
    return layout


def joined_layout(values, cnp.ndarray starts, weights):
    """Of samples that lie end to end, as `join` leaves them."""
    cdef Layout layout = Layout.__new__(Layout)
    cdef int64_t k, size = starts.shape[0] - 1
    counts = new_vector(size, cnp.NPY_INT64)
    cdef int64_t *start = <int64_t *>data(starts)
    for k in range(size):
        (<int64_t *>data(counts))[k] = start[k + 1] - start[k]
    layout.core = LineCollection(
        size,
        <int64_t *>data(counts),
        LineRows(<double *>data(values), start, 1),
        LineRows(<double *>data(weights), start, 1),
    )
    layout.owners = values, weights, starts, counts
    return layout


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


def line_pairs(Layout xs, Layout ys, double p, double period, bint of_cdfs, int nan_policy, workers, report):
    cdef LineCollection a = xs.core, b = ys.core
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


def line_matrix(Layout xs, Layout ys, double p, workers, report):
    cdef LineCollection a = xs.core, b = xs.core if ys is None else ys.core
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


cdef cnp.ndarray new_rows(cnp.ndarray like, cnp.npy_intp length, int dtype):
    """A row for each of those of `like`, which has one axis or two."""
    cdef cnp.npy_intp[2] shape = [like.shape[0], length]
    return cnp.PyArray_EMPTY(like.ndim, &shape[2 - like.ndim], dtype, 0)


def line_plans(cnp.ndarray x, cnp.ndarray y, x_weights, y_weights, p, workers):
    """The fields of a LinePlan, between two samples or two stacks of equally many."""
    batch_shape = (x.shape[0],) if x.ndim == 2 else ()
    cdef Layout xs = stacked_layout(x, x_weights, -1, batch_shape), ys = stacked_layout(y, y_weights, -1, batch_shape)
    cdef int64_t n = x.shape[x.ndim - 1], m = y.shape[y.ndim - 1], entries = max(n + m - 1, 0)
    cdef bint duals = p is not None
    cdef double power = p if duals else 1
    rows, cols = new_rows(x, entries, cnp.NPY_INT64), new_rows(x, entries, cnp.NPY_INT64)
    flow = new_rows(x, entries, cnp.NPY_DOUBLE)
    u, v = new_rows(x, duals * n, cnp.NPY_DOUBLE), new_rows(x, duals * m, cnp.NPY_DOUBLE)
    cdef LinePlans plans = LinePlans(
        <int64_t *>data(rows), <int64_t *>data(cols), <double *>data(flow), <double *>data(u if duals else None),
        <double *>data(v),
    )
    cdef Call call = new_call(workers, None)
    cdef Worker worker
    cdef int64_t item = -1
    with nogil:
        worker_open(&worker, &call.host)
        status = c_line_plans(&worker, power, &xs.core, &ys.core, plans, &item)
        worker_close(&worker)
    call.check(status, item)
    return rows, cols, flow, u, v


def line_pull(cnp.ndarray x, cnp.ndarray y, plan, distances, factors, double p, double period):
    """The gradients of `factors @ distances` by two stacks of samples, whose LinePlan this module made."""
    cdef Layout xs = stacked_layout(x, None, -1, (x.shape[0],)), ys = stacked_layout(y, None, -1, (y.shape[0],))
    cdef LineMeasure measure = LineMeasure(p, period, False, <NanPolicy>0)
    cdef LinePlans plans = LinePlans(
        <int64_t *>data(plan.rows), <int64_t *>data(plan.cols), <double *>data(plan.flow), NULL, NULL
    )
    distances, factors = as_doubles(distances, "distances"), as_doubles(factors, "factors")
    by_x, by_y = new_rows(x, x.shape[1], cnp.NPY_DOUBLE), new_rows(y, y.shape[1], cnp.NPY_DOUBLE)
    cdef double *given = <double *>data(distances)
    cdef double *scales = <double *>data(factors)
    cdef double *gradients[2]
    gradients[0], gradients[1] = <double *>data(by_x), <double *>data(by_y)
    cdef Call call = new_call(None, None)
    cdef Worker worker
    with nogil:
        worker_open(&worker, &call.host)
        status = c_line_pull(&worker, &measure, &xs.core, &ys.core, plans, given, scales, gradients)
        worker_close(&worker)
    call.check(status)
    return by_x, by_y
