// The C side of the pypto package. __init__.pyi documents what Python sees.
#ifndef PTO_PYTHON_EXTENSION_H
#define PTO_PYTHON_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "ptoc/runtime.h"

extern PyTypeObject module_type, program_type, ranks_type;

extern PyObject *diagnostics_error; // holds a list of (file, line, column, message)
extern PyObject *runtime_error;     // holds the runtime's message

// Returns NULL. An exception from a signal handler, such as KeyboardInterrupt, is kept instead.
PyObject *raise_failure(const PtoError *error);

// Serves as PtoRunOptions.interrupted.
bool check_signals(void *context);

// From a list of (dtype code, shape, address, ...). For PyMem_Free; NULL with an exception.
PtoArgument *to_arguments(PyObject *tensors);

// Bytes that are not UTF-8, as in a file's name or a message cut short, survive as escapes.
static inline PyObject *text_object(const char *data, size_t length) {
  return PyUnicode_DecodeUTF8(data, (Py_ssize_t)length, "surrogateescape");
}

#endif
