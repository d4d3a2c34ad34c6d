cimport numpy as cnp

cnp.import_array()


def count(values):
    """How many elements are larger than both their neighbours."""
    cdef cnp.ndarray array = cnp.PyArray_ContiguousFromAny(values, cnp.NPY_DOUBLE, 1, 1)
    cdef const double* data = <const double*> cnp.PyArray_DATA(array)
    cdef Py_ssize_t index, found = 0
    for index in range(1, cnp.PyArray_SIZE(array) - 1):
        found += data[index - 1] < data[index] > data[index + 1]
    return found
