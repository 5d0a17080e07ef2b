# Collections laid end to end, with no Python run per item.

from libc.float cimport DBL_MAX
from libc.stdint cimport INT64_MAX
from libc.string cimport memcmp

cdef extern from "batch/batch.h" nogil:
    ctypedef struct CoreItems "Items":
        int64_t count
        const int64_t *starts
        const double *weights
        const int32_t *bins
        int32_t width
        const double *points
        const double *vectors
        const double *totals


cdef object plain_item(object item):
    """An unmasked array of real numbers with an axis or more, or None."""
    if is_bare_list(item):
        item = unpack_lists(item)
    elif not cnp.PyArray_CheckExact(item):  # a pandas object, a tensor or a memory map
        if cnp.PyArray_Check(item) and hasattr(item, "mask"):
            return None
        try:
            item = as_array(item)
        except (TypeError, ValueError):
            return None
    return item if is_real_array(item) and (<cnp.ndarray>item).ndim else None


cdef tuple join_stack(cnp.ndarray stack):
    cdef cnp.npy_intp k, size = stack.shape[0], length = stack.shape[1]
    starts, counts = new_vector(size + 1, cnp.NPY_INT64), None
    for k in range(size + 1):
        (<int64_t *>data(starts))[k] = k * length
    if holds_counts(stack):
        counts = new_vector(size, cnp.NPY_BOOL)
        memset(data(counts), True, size)
    cdef cnp.npy_intp[2] shape = [size * length, stack.shape[stack.ndim - 1]]
    cdef cnp.PyArray_Dims dims
    dims.ptr, dims.len = &shape[0], stack.ndim - 1
    return cnp.PyArray_Newshape(plain_to_doubles(stack), &dims, cnp.NPY_CORDER), starts, counts


cdef tuple join_list(list parts):
    """Overwrites `parts`."""
    cdef cnp.npy_intp k, size = len(parts), width = 1
    cdef int axes = 1
    starts, counts = new_vector(size + 1, cnp.NPY_INT64), None
    cdef int64_t *start = <int64_t *>data(starts)
    cdef cnp.ndarray part
    start[0] = 0
    for k in range(size):
        PyErr_CheckSignals()
        part = plain_item(parts[k])
        if part is None or part.ndim > 2:
            return None
        if k == 0:
            axes, width = part.ndim, part.shape[1] if part.ndim == 2 else 1
        elif part.ndim != axes or (axes == 2 and part.shape[1] != width):
            return None
        if holds_counts(parts[k] if is_bare_list(parts[k]) else part):
            counts = cnp.PyArray_ZEROS(1, &size, cnp.NPY_BOOL, 0) if counts is None else counts
            (<cnp.npy_bool *>data(counts))[k] = True
        parts[k], start[k + 1] = part, start[k] + part.shape[0]
    cdef cnp.npy_intp[2] shape = [start[size], width]
    values = cnp.PyArray_EMPTY(axes, shape, cnp.NPY_DOUBLE, 0)
    for k in range(size):
        PyErr_CheckSignals()
        part = plain_to_doubles(parts[k])
        require_unchanged(cnp.PyArray_SIZE(part) == (start[k + 1] - start[k]) * width)
        memcpy(<double *>data(values) + start[k] * width, data(part), cnp.PyArray_NBYTES(part))
    return values, starts, counts


cpdef tuple join(items):
    """Item k as `values[starts[k] : starts[k + 1]]`, and which items came as integers, or None if none did.

    Takes a stack or a list of items with one or two axes. None if any is masked, malformed or made of objects.
    """
    if is_real_array(items):
        return join_stack(items) if 2 <= (<cnp.ndarray>items).ndim <= 3 else None
    return join_list(list(items)) if is_bare_list(items) else None


def join_weighted(items, weights):
    """Values, starts and weights. None unless `join` takes both, and every item has its own weights or none has."""
    masses, spans, _ = join(weights) or (None, None, None)
    if weights is not None and not is_clean_vector(masses):
        return None
    joined = join(items)
    if joined is None:
        return None
    values, starts, _ = joined
    cdef size_t size = cnp.PyArray_NBYTES(starts)
    if weights is not None and (<size_t>cnp.PyArray_NBYTES(spans) != size or memcmp(data(spans), data(starts), size)):
        return None
    return values, starts, masses


cdef class Items:
    """See its subclass in fastemd/_collections/items.py."""

    cdef CoreItems core
    cdef readonly object name, weights, starts, counts, points, vectors, bins, width, totals
    cdef readonly int64_t size, faulty, shortest, longest
    cdef readonly double lightest, heaviest

    def __init__(
        self, name, int64_t size, weights=None, starts=None, counts=None, points=None, vectors=None, bins=None,
        width=None,
    ):
        self.name, self.size, self.weights, self.starts, self.counts = name, size, weights, starts, counts
        self.points, self.vectors, self.bins, self.width = points, vectors, bins, width
        self.totals = None if starts is None else new_vector(size, cnp.NPY_DOUBLE)
        self.core = CoreItems(
            size, <int64_t *>data(starts), <double *>data(weights), <int32_t *>data(bins), width or 0,
            <double *>data(points), <double *>data(vectors), <double *>data(self.totals),
        )
        if starts is not None:
            require_unchanged((<cnp.ndarray>starts).shape[0] == size + 1)
            self.survey(0 if points is None else (<cnp.ndarray>points).shape[1])

    cdef inline double add_up(self, int64_t item, const double *values, int64_t count, double least) noexcept:
        """Notes the first item with a value that is below `least` or not finite. A sum may also just overflow."""
        cdef double total = sum_values(values, count, least)
        cdef int64_t k
        for k in range(0 if isfinite(total) or self.faulty >= 0 else count):
            if not least <= values[k] < INFINITY:
                self.faulty = item
        return total

    cdef int survey(self, int64_t dimensions) except -1:
        cdef int64_t k, first, length
        cdef double total
        self.faulty, self.shortest, self.lightest = -1, INT64_MAX, INFINITY
        for k in range(self.size):
            PyErr_CheckSignals()
            first, length = self.core.starts[k], self.core.starts[k + 1] - self.core.starts[k]
            total = length
            if self.core.weights:
                total = self.add_up(k, self.core.weights + first, length, 0)
            if dimensions:
                self.add_up(k, self.core.points + first * dimensions, length * dimensions, -DBL_MAX)
            (<double *>self.core.totals)[k] = total
            self.shortest, self.longest = min(self.shortest, length), max(self.longest, length)
            self.lightest, self.heaviest = min(self.lightest, total), max(self.heaviest, total)
        if self.core.bins:
            self.shortest = self.longest = self.core.width
        return 0
