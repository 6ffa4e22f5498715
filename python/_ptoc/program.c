// _ptoc.Program: a compiled program, loaded by the runtime.
#include "extension.h"
#include "ptoc/runtime.h"

typedef struct {
  PyObject ob_base;
  PtoProgram *program;
} Program;

// Returns NULL. An exception from a signal handler, such as KeyboardInterrupt, is kept instead.
static PyObject *raise_failure(const PtoError *error) {
  PyObject *message = PyErr_Occurred() ? NULL : text_object(error->message, strlen(error->message));
  if (message) PyErr_SetObject(runtime_error, message);
  Py_XDECREF(message);
  return NULL;
}

// From (dtype code, shape, address, ...).
static bool to_argument(PyObject *object, PtoArgument *out) {
  bool tuple = PyTuple_Check(object) && PyTuple_GET_SIZE(object) >= 3;
  PyObject *shape = tuple ? PyTuple_GET_ITEM(object, 1) : Py_None;
  if (!PyTuple_Check(shape) || PyTuple_GET_SIZE(shape) > PTO_MAX_RANK) {
    PyErr_Format(PyExc_TypeError, "%R is not (dtype code, shape, address)", object);
    return false;
  }
  out->dtype = (PtoDType)PyLong_AsLong(PyTuple_GET_ITEM(object, 0));
  out->rank = (int)PyTuple_GET_SIZE(shape);
  for (int d = 0; d < out->rank; d++) out->shape[d] = PyLong_AsLongLong(PyTuple_GET_ITEM(shape, d));
  out->data = PyLong_AsVoidPtr(PyTuple_GET_ITEM(object, 2));
  return !PyErr_Occurred();
}

PtoArgument *to_arguments(PyObject *tensors) {
  PtoArgument *converted = PyMem_Calloc((size_t)PyList_GET_SIZE(tensors), sizeof *converted);
  if (!converted) PyErr_NoMemory();
  for (Py_ssize_t i = 0; converted && i < PyList_GET_SIZE(tensors); i++) {
    if (to_argument(PyList_GET_ITEM(tensors, i), &converted[i])) continue;
    PyMem_Free(converted);
    return NULL;
  }
  return converted;
}

static bool interrupted(void *Py_UNUSED(context)) {
  PyGILState_STATE state = PyGILState_Ensure();
  bool stop = PyErr_Occurred() || PyErr_CheckSignals() < 0;
  PyGILState_Release(state);
  return stop;
}

static PyObject *program_run(Program *self, PyObject *arguments) {
  PyObject *tensors;
  PtoRunOptions options = {.interrupted = interrupted};
  int check;
  PyObject *trace;
  if (!PyArg_ParseTuple(arguments, "O!ipiiO", &PyList_Type, &tensors, &options.threads, &check,
                        &options.stitch_function_max_num, &options.device_sched_mode, &trace) ||
      (trace != Py_None && !(options.trace = PyBytes_AsString(trace))))
    return NULL;
  options.check = check;
  PtoArgument *converted = to_arguments(tensors);
  if (!converted) return NULL;
  size_t count = (size_t)PyList_GET_SIZE(tensors);
  PtoError error;
  PyThreadState *thread = PyEval_SaveThread();
  bool ok = pto_program_run(self->program, converted, count, options, &error);
  PyEval_RestoreThread(thread);
  PyMem_Free(converted);
  return ok && !PyErr_Occurred() ? Py_NewRef(Py_None) : raise_failure(&error);
}

static PyObject *program_written(Program *self, PyObject *Py_UNUSED(unused)) {
  size_t count;
  const PtoParameter *parameters = pto_program_parameters(self->program, &count);
  PyObject *flags = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; flags && i < count; i++)
    PyList_SET_ITEM(flags, i, PyBool_FromLong(parameters[i].written));
  return flags;
}

static PyObject *program_new(PyTypeObject *type, PyObject *arguments,
                             PyObject *Py_UNUSED(keywords)) {
  const char *directory;
  if (!PyArg_ParseTuple(arguments, "y", &directory)) return NULL;
  PtoError error;
  PtoProgram *program = pto_program_open(directory, &error);
  if (!program) return raise_failure(&error);
  Program *self = (Program *)type->tp_alloc(type, 0);
  if (self) self->program = program;
  else pto_program_close(program);
  return (PyObject *)self;
}

static void program_dealloc(Program *self) {
  pto_program_close(self->program);
  Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"run", (PyCFunction)program_run, METH_VARARGS, NULL},
    {"written", (PyCFunction)program_written, METH_NOARGS, NULL},
    {0},
};

PyTypeObject program_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "_ptoc.Program",
    .tp_basicsize = sizeof(Program),
    .tp_new = program_new,
    .tp_dealloc = (destructor)program_dealloc,
    .tp_methods = methods,
};
