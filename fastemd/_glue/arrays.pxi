# The usual arrays and lists, converted without running Python. The rest go to fastemd/_inputs/.

from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsDouble
from cpython.sequence cimport PySequence_Fast_GET_ITEM, PySequence_Fast_GET_SIZE
from libc.math cimport INFINITY, NAN, fabs, isfinite
from libc.string cimport memcpy, memset

from fastemd._inputs import clouds
from fastemd._inputs.arrays import as_array, real_array

cdef enum:
    MOST_LIST_AXES = 3
    FEW_VALUES = 512  # up to here, NumPy's set-up for a cast takes longer than the cast
    LIST_STRETCH = 4096  # entries read between looks for Ctrl-C


cdef inline void *data(object array) noexcept:
    return NULL if array is None else cnp.PyArray_DATA(<cnp.ndarray>array)


cdef inline cnp.ndarray new_vector(cnp.npy_intp size, int dtype):
    return cnp.PyArray_EMPTY(1, &size, dtype, 0)


cdef inline bint is_clean(object value, int dtype) noexcept:
    """Whether C can read it as it is: a plain, aligned, native, C-ordered array of that dtype."""
    return (
        cnp.PyArray_CheckExact(value)
        and cnp.PyArray_TYPE(<cnp.ndarray>value) == dtype
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>value)
    )


cdef inline bint is_clean_vector(object value) noexcept:
    return is_clean(value, cnp.NPY_DOUBLE) and (<cnp.ndarray>value).ndim == 1


cdef inline bint are_plain_weights(object value, cnp.npy_intp count) noexcept:
    return value is None or (is_clean_vector(value) and (<cnp.ndarray>value).shape[0] == count)


cdef inline bint is_real_array(object value) noexcept:
    """Of no subclass, so without a mask."""
    return cnp.PyArray_CheckExact(value) and (
        cnp.PyArray_TYPE(<cnp.ndarray>value) <= cnp.NPY_DOUBLE or cnp.PyArray_ISFLOAT(<cnp.ndarray>value)
    )


cdef inline bint is_bare_list(object value) noexcept:
    return type(value) is list or type(value) is tuple


cdef inline int require_unchanged(bint sizes_agree) except -1:
    """For sizes that were checked earlier, and that C relies on."""
    if not sizes_agree:
        raise RuntimeError("an argument changed its size during the call")
    return 0


cdef double *unpack_into(double *out, object items, const cnp.npy_intp *shape, int axes) except? NULL:
    """Returns the end of what it wrote, or NULL unless `items` are floats and ints in that shape."""
    if not is_bare_list(items) or PySequence_Fast_GET_SIZE(items) != shape[0]:
        return NULL
    cdef cnp.npy_intp k
    for k in range(shape[0]):
        if (<size_t>out // sizeof(double)) % LIST_STRETCH == 0:  # counts across rows, however short
            PyErr_CheckSignals()  # which may run other threads
        require_unchanged(k < PySequence_Fast_GET_SIZE(items))
        item = <object>PySequence_Fast_GET_ITEM(items, k)
        if axes > 1:
            out = unpack_into(out, item, shape + 1, axes - 1)
            if out == NULL:
                return NULL
        elif type(item) is int or PyFloat_Check(item):
            out[0] = PyLong_AsDouble(item) if type(item) is int else PyFloat_AS_DOUBLE(item)
            out += 1
        else:
            return NULL
    return out


cdef object unpack_lists(object value):
    """Several times quicker than NumPy, which first searches the lists for a dtype."""
    cdef cnp.npy_intp[MOST_LIST_AXES] shape
    cdef int axes = 0
    first = value
    while axes < MOST_LIST_AXES and is_bare_list(first) and len(first):
        shape[axes], first = len(first), first[0]
        axes += 1
    if not (type(first) is int or PyFloat_Check(first)):
        return value
    array = cnp.PyArray_EMPTY(axes, shape, cnp.NPY_DOUBLE, 0)
    return array if unpack_into(<double *>data(array), value, shape, axes) else value


cdef object cast_to_doubles(cnp.ndarray array):
    cdef cnp.npy_intp k, size = cnp.PyArray_SIZE(array)
    cdef bint single = is_clean(array, cnp.NPY_FLOAT)
    if size > FEW_VALUES or not (single or is_clean(array, cnp.NPY_INT64)):
        return cnp.PyArray_FROMANY(array, cnp.NPY_DOUBLE, 0, 0, cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST)
    doubles = cnp.PyArray_EMPTY(array.ndim, array.shape, cnp.NPY_DOUBLE, 0)
    cdef double *out = <double *>data(doubles)
    cdef void *given = data(array)
    for k in range(size):
        out[k] = <double>(<float *>given)[k] if single else <double>(<int64_t *>given)[k]
    return doubles


cpdef inline object plain_to_doubles(object value):
    """As a clean float64 array if it is an array or list of real numbers with no mask; otherwise as it came."""
    if value is None or is_clean(value, cnp.NPY_DOUBLE):
        return value
    if is_real_array(value):
        return cast_to_doubles(value)
    return unpack_lists(value) if is_bare_list(value) else value


cdef inline cnp.ndarray as_doubles(object value, str name):
    return value if is_clean(value, cnp.NPY_DOUBLE) else real_array(value, name)


cdef bint holds_counts(object value) except -1:
    """Whether NumPy would give an integer dtype to something that `plain_to_doubles` converts, or to None."""
    if cnp.PyArray_Check(value):
        return not cnp.PyArray_ISFLOAT(<cnp.ndarray>value)
    if not is_bare_list(value):
        return type(value) is int and fabs(PyLong_AsDouble(value)) < 2.0**63
    cdef size_t k
    for k, item in enumerate(value, 1):
        if k % LIST_STRETCH == 0:
            PyErr_CheckSignals()
        if not holds_counts(item):
            return False
    return True


def valid_total(cnp.ndarray weights):
    """The sum of a clean float64 array. It is not finite if a weight is negative or not finite."""
    return sum_values(<double *>data(weights), cnp.PyArray_SIZE(weights), 0)


def read_cloud(value, weights, str name, str weights_name):
    """As in fastemd/_inputs/clouds.py."""
    points, masses = plain_to_doubles(value), plain_to_doubles(weights)
    if is_clean(points, cnp.NPY_DOUBLE) and (<cnp.ndarray>points).ndim == 2 and cnp.PyArray_SIZE(points):
        if are_plain_weights(masses, (<cnp.ndarray>points).shape[0]):
            return points, masses
    return clouds.read_cloud(points, masses, name, weights_name)
