// _ptoc.Program: a compiled program, loaded by the runtime.
#include "extension.h"
#include "ptoc/profile.h"

typedef struct {
  PyObject ob_base;
  PtoProgram *program;
} Program;

PyObject *raise_failure(const PtoError *error) {
  PyObject *message = PyErr_Occurred() ? NULL : text_object(error->message, strlen(error->message));
  if (message) PyErr_SetObject(runtime_error, message);
  Py_XDECREF(message);
  return NULL;
}

// From (dtype code, shape, address, ...), or (dtype code, None, number) for a scalar.
static bool to_argument(PyObject *object, PtoArgument *out) {
  bool tuple = PyTuple_Check(object) && PyTuple_GET_SIZE(object) >= 3;
  PyObject *shape = tuple ? PyTuple_GET_ITEM(object, 1) : Py_None;
  if (tuple && shape == Py_None) {
    PyObject *number = PyTuple_GET_ITEM(object, 2);
    *out = (PtoArgument){(PtoDType)PyLong_AsLong(PyTuple_GET_ITEM(object, 0)),
                         .rank = PTO_SCALAR_RANK};
    if (PyFloat_Check(number)) out->real = PyFloat_AsDouble(number);
    else out->integer = PyLong_AsLongLong(number);
    return !PyErr_Occurred();
  }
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

bool check_signals(void *Py_UNUSED(context)) {
  PyGILState_STATE state = PyGILState_Ensure();
  bool stop = PyErr_Occurred() || PyErr_CheckSignals() < 0;
  PyGILState_Release(state);
  return stop;
}

// `how` is the arguments of Program.run. False after raising an exception.
static bool run(const Program *self, PyObject *how, const PtoProfileOptions *profiling,
                PtoProfile *out_profile) {
  PyObject *tensors;
  PtoRunOptions options = {.interrupted = check_signals};
  int check;
  if (!PyArg_ParseTuple(how, "O!iiii|i", &PyList_Type, &tensors, &options.threads, &check,
                        &options.stitch_function_max_num, &options.device_sched_mode,
                        &options.clusters))
    return false;
  options.check = check > 0, options.no_check = check < 0;
  PtoArgument *converted = to_arguments(tensors);
  if (!converted) return false;
  size_t count = (size_t)PyList_GET_SIZE(tensors);
  PtoError error;
  PyThreadState *thread = PyEval_SaveThread();
  bool ok = profiling ? pto_program_profile(self->program, converted, count, options, *profiling,
                                            out_profile, &error)
                      : pto_program_run(self->program, converted, count, options, &error);
  PyEval_RestoreThread(thread);
  PyMem_Free(converted);
  return (ok && !PyErr_Occurred()) || raise_failure(&error);
}

static PyObject *program_run(Program *self, PyObject *arguments) {
  return run(self, arguments, NULL, NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *summary_object(const PtoSummary *summary) {
  if (!summary->present) return Py_NewRef(Py_None);
  return Py_BuildValue(summary->cores[1].name ? "ddnn{sdsd}" : "ddnn{sd}", summary->latency_us,
                       summary->kernel_us, (Py_ssize_t)summary->tasks, (Py_ssize_t)summary->blocks,
                       summary->cores[0].name, summary->cores[0].utilisation,
                       summary->cores[1].name, summary->cores[1].utilisation);
}

static PyObject *program_profile(Program *self, PyObject *arguments) {
  PyObject *how, *folder;
  PtoProfileOptions options = {0};
  int measure, model, whole = false;
  if (!PyArg_ParseTuple(arguments, "O!Opp|pi", &PyTuple_Type, &how, &folder, &measure, &model,
                        &whole, &options.rank) ||
      (folder != Py_None && !(options.folder = PyBytes_AsString(folder))))
    return NULL;
  options.measure = measure, options.model = model, options.whole_pipe_traces = whole;
  PtoProfile profile;
  PtoError text;
  if (options.folder && !pto_profile_read_environment(&options, &text)) return raise_failure(&text);
  if (!run(self, how, &options, &profile)) return NULL;
  pto_profile_describe(&profile, &text);
  return Py_BuildValue("NNN", summary_object(&profile.measured), summary_object(&profile.modelled),
                       text_object(text.message, strlen(text.message)));
}

static PyObject *program_has_model(Program *self, PyObject *Py_UNUSED(unused)) {
  return PyBool_FromLong(pto_program_has_model(self->program));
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
    {"profile", (PyCFunction)program_profile, METH_VARARGS, NULL},
    {"has_model", (PyCFunction)program_has_model, METH_NOARGS, NULL},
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
