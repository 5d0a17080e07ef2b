# Many problems, between two collections of Items.

from cpython.bytearray cimport PyByteArray_AS_STRING

cdef extern from "batch/nearest.h" nogil:
    ctypedef enum CostLayout:
        COSTS_SHARED, COSTS_STACKED, COSTS_LISTED, COSTS_CLOUDS
    ctypedef struct Batch:
        Problem options
        CostLayout layout
        Cost *costs
        CoreItems items[2]
        int64_t failed[2]
    ctypedef struct Centres:
        const double *points
        const double *errors
    Status batch_pairs(Batch *batch, Worker *worker, double *values, Solution *solutions)
    Status batch_matrix(Batch *batch, Worker *worker, c_bool symmetric, double *values)
    Status batch_nearest(Batch *batch, const Centres *centres, int64_t k, Worker *worker, double *distances,
                         int64_t *indices)


cdef class Problems:
    """`costs` is a list, a C-ordered stack of float matrices, or one cost: for clouds, one that gives the metric."""

    cdef Batch batch
    cdef list owners
    cdef int output

    def __init__(self, Items first, Items second, costs, tuple rule, int output, bint maximize):
        read_rule(&self.batch.options, rule, output)
        self.output = output
        if type(costs) is list:
            self.batch.layout, described = COSTS_LISTED, costs
        elif cnp.PyArray_Check(costs) and (<cnp.ndarray>costs).ndim == 3:
            self.batch.layout, described = COSTS_STACKED, costs[:1]
        else:
            self.batch.layout, described = COSTS_SHARED if first.points is None else COSTS_CLOUDS, [costs]
        memory = bytearray(sizeof(Cost) * max(len(described), 1))
        self.batch.costs = <Cost *>PyByteArray_AS_STRING(memory)
        self.owners = [first, second, costs, memory]
        cdef Py_ssize_t k
        for k, value in enumerate(described):
            PyErr_CheckSignals()
            value = plain_to_matrix(value)  # so that only the rest need a name
            name = "cost" if is_plain_matrix(value) else f"{'costs' if output == MATCHING else 'cost'}[{k}]"
            self.owners.append(describe_cost(&self.batch.costs[k], value, name, maximize))
        self.batch.items[0], self.batch.items[1] = first.core, second.core

    @property
    def failed(self):
        """The items at fault in the last call; -1 if it was the shared cost."""
        return self.batch.failed[0], self.batch.failed[1]

    def pairs(self, workers, report):
        cdef cnp.npy_intp k, count = self.batch.items[0].count
        require_unchanged(count == self.batch.items[1].count)
        values = new_vector(count, cnp.NPY_DOUBLE) if self.output == VALUE else None
        memory = None if self.output == VALUE else bytearray(sizeof(Solution) * count)
        cdef Solution *solutions = NULL if memory is None else <Solution *>PyByteArray_AS_STRING(memory)
        cdef double *out = <double *>data(values)
        cdef list arrays = []
        for k in range(0 if memory is None else count):
            PyErr_CheckSignals()
            arrays.append(open_solution(
                &solutions[k], &self.batch.costs[k if self.batch.layout == COSTS_LISTED else 0], self.output
            ))
        cdef Call call = new_call(workers, report)
        cdef Worker worker
        with nogil:
            worker_open(&worker, &call.host)
            status = batch_pairs(&self.batch, &worker, out, solutions) if count else STATUS_OK
            worker_close(&worker)
        call.check(status, self.batch.failed[0])
        for k in range(len(arrays)):
            PyErr_CheckSignals()
            arrays[k] = close_solution(&solutions[k], arrays[k], self.output)
        return values if memory is None else arrays

    def matrix(self, bint symmetric, cnp.ndarray values, workers, report):
        require_unchanged(cnp.PyArray_SIZE(values) == self.batch.items[0].count * self.batch.items[1].count)
        cdef double *out = <double *>data(values)
        cdef Call call = new_call(workers, report)
        cdef Worker worker
        with nogil:
            worker_open(&worker, &call.host)
            status = batch_matrix(&self.batch, &worker, symmetric, out)
            worker_close(&worker)
        call.check(status)

    def nearest(self, centres, cnp.ndarray distances, indices, workers, report):
        cdef Centres[2] given
        for side in range(2):
            points, errors = (None, None) if centres is None else centres[side]
            given[side] = Centres(<double *>data(points), <double *>data(errors))
        cdef int64_t k = distances.shape[1]
        require_unchanged(distances.shape[0] == self.batch.items[0].count and k <= self.batch.items[1].count)
        cdef double *out = <double *>data(distances)
        cdef int64_t *found = <int64_t *>data(indices)
        cdef Call call = new_call(workers, report)
        cdef Worker worker
        with nogil:
            worker_open(&worker, &call.host)
            status = batch_nearest(&self.batch, given, k, &worker, out, found)
            worker_close(&worker)
        call.check(status)
