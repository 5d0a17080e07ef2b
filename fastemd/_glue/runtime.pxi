# What every call shares: the instruction set, the host's side of a worker, statuses out.

from cpython.exc cimport PyErr_CheckSignals

from fastemd._inputs.errors import InfeasibleError, Rejected
from fastemd._runtime.threads import check_workers, count_cores

cdef extern from "runtime/isa.h":
    ctypedef bint c_bool "bool"
    ctypedef enum Isa:
        pass
    Isa isa_active
    bint isa_supported(Isa isa)

cdef extern from "runtime/total.h" nogil:
    double sum_values "DISPATCH(sum_values)" (const double *values, int64_t count, double least)

cdef extern from "runtime/worker.h" nogil:
    ctypedef enum Status:
        STATUS_OK, STATUS_NO_MEMORY, STATUS_INTERRUPTED, STATUS_BAD_VALUE, STATUS_BAD_TOTALS
        STATUS_INFEASIBLE, STATUS_OVERFLOW
    ctypedef struct Progress:
        int64_t items_done
        int64_t level_size
        double gap
    ctypedef struct Host:
        int workers
        int (*count_cores)(void *context) noexcept nogil
        c_bool (*keep_going)(void *context, const Progress *progress) noexcept nogil
        void *context
    ctypedef struct Worker:
        pass
    void worker_open(Worker *worker, Host *host)
    void worker_close(Worker *worker)


def supports_isa(int isa):
    return isa_supported(<Isa>isa)


def select_isa(int isa):
    global isa_active
    isa_active = <Isa>isa


cdef class Call:
    """The host of one native call. `report`, unless None, gets (items done, level size, gap) now and then."""

    cdef Host host
    cdef object report
    cdef object error

    cdef int check(self, Status status, int64_t item=-1) except -1:
        """Raise what a status stands for; `item` is the failing index in a collection."""
        if self.error is not None:
            error, self.error = self.error, None
            raise error
        if status == STATUS_OK:
            return 0
        if status == STATUS_NO_MEMORY:
            raise MemoryError("not enough memory for the solver's workspace")
        if status == STATUS_BAD_VALUE or status == STATUS_BAD_TOTALS:
            raise Rejected(item)
        where = "" if item < 0 else f"item {item}: "
        if status == STATUS_INFEASIBLE:
            error = InfeasibleError(f"{where}the forbidden pairs of cost leave no solution")
        else:
            error = OverflowError(f"{where}the result is beyond the range of float64")
        error.item = item
        raise error


cdef Call new_call(object workers, object report):
    cdef Call call = Call.__new__(Call)
    if workers is not None:
        call.host.workers = workers if type(workers) is int and 0 < workers < 1024 else check_workers(workers)
    call.host.count_cores = host_count_cores
    call.host.keep_going = host_keep_going
    call.host.context = <void *>call
    call.report = report
    return call


cdef int host_count_cores(void *context) noexcept with gil:
    try:
        return count_cores()
    except BaseException as error:  # Ctrl-C can land in any Python code; the next poll stops the call
        (<Call>context).error = error
        return 1


cdef c_bool host_keep_going(void *context, const Progress *progress) noexcept with gil:
    cdef Call call = <Call>context
    try:
        PyErr_CheckSignals()
        if call.report is not None:
            call.report(progress.items_done, progress.level_size, progress.gap)
    except BaseException as error:
        call.error = error
    return call.error is None
