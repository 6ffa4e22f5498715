// _ptoc.Ranks: simulated chips in processes of their own. One thread at a time may use it.
#include "ptoc/ranks.h"
#include "extension.h"

typedef struct {
  PyObject ob_base;
  PtoRanks *ranks; // NULL once stopped
  int count;
} Ranks;

// Evaluates a call that takes `&error`, without the interpreter's lock, and returns if it fails.
#define CALL(self, call)                                                                           \
  do {                                                                                             \
    PtoError error = {"the ranks have been stopped"};                                              \
    PyThreadState *thread = PyEval_SaveThread();                                                   \
    bool ok = (self)->ranks && (call);                                                             \
    PyEval_RestoreThread(thread);                                                                  \
    if (!ok || PyErr_Occurred()) return raise_failure(&error);                                     \
  } while (0)

static PyObject *ranks_load(Ranks *self, PyObject *arguments) {
  const char *directory;
  int program;
  if (!PyArg_ParseTuple(arguments, "y", &directory)) return NULL;
  CALL(self, pto_ranks_load(self->ranks, directory, &program, &error));
  return PyLong_FromLong(program);
}

static PyObject *ranks_allocate(Ranks *self, PyObject *arguments) {
  int rank;
  Py_ssize_t size;
  uint64_t address;
  if (!PyArg_ParseTuple(arguments, "in", &rank, &size)) return NULL;
  CALL(self, pto_ranks_allocate(self->ranks, rank, (size_t)size, &address, &error));
  return PyLong_FromUnsignedLongLong(address);
}

static PyObject *ranks_free(Ranks *self, PyObject *arguments) {
  int rank;
  unsigned long long address;
  if (!PyArg_ParseTuple(arguments, "iK", &rank, &address)) return NULL;
  CALL(self, pto_ranks_free(self->ranks, rank, address, &error));
  Py_RETURN_NONE;
}

static PyObject *ranks_copy(Ranks *self, PyObject *arguments) {
  int rank, to_rank;
  unsigned long long address, host, size;
  if (!PyArg_ParseTuple(arguments, "iKKKp", &rank, &address, &host, &size, &to_rank)) return NULL;
  CALL(self, to_rank ? pto_ranks_write(self->ranks, rank, address, (void *)host, size, &error)
                     : pto_ranks_read(self->ranks, rank, address, (void *)host, size, &error));
  Py_RETURN_NONE;
}

static PyObject *ranks_open_window(Ranks *self, PyObject *arguments) {
  Py_ssize_t size;
  PtoWindowPlace places[PTO_MAX_RANKS];
  if (!PyArg_ParseTuple(arguments, "n", &size)) return NULL;
  CALL(self, pto_ranks_open_window(self->ranks, (size_t)size, places, &error));
  PyObject *list = PyList_New(self->count);
  for (int r = 0; list && r < self->count; r++) {
    PyObject *place = Py_BuildValue("KK", places[r].window, places[r].context);
    if (place) PyList_SET_ITEM(list, r, place);
    else Py_CLEAR(list);
  }
  return list;
}

typedef struct {
  PtoRankLaunch *launches;
  PtoProfileOptions *profiles;
  size_t count;
} Launches;

static bool read_launch(PyObject *item, PtoRankLaunch *launch, PtoProfileOptions *profile) {
  PyObject *tensors;
  const char *folder;
  if (!PyArg_ParseTuple(item, "iiO!yy", &launch->rank, &launch->program, &PyList_Type, &tensors,
                        &launch->site, &folder))
    return false;
  profile->folder = folder;
  if (*folder) launch->profile = profile;
  launch->argument_count = (size_t)PyList_GET_SIZE(tensors);
  return (launch->arguments = to_arguments(tensors));
}

static PyObject *run_launches(Ranks *self, Launches all, PtoRunOptions options) {
  double seconds;
  CALL(self, pto_ranks_run(self->ranks, all.launches, all.count, options, &seconds, &error));
  return PyFloat_FromDouble(seconds);
}

static PyObject *ranks_run(Ranks *self, PyObject *arguments) {
  PyObject *list;
  PtoRunOptions options = {.interrupted = check_signals};
  int check, measure, model, whole;
  if (!PyArg_ParseTuple(arguments, "O!iiiippp", &PyList_Type, &list, &options.threads, &check,
                        &options.stitch_function_max_num, &options.device_sched_mode, &measure,
                        &model, &whole))
    return NULL;
  options.check = check > 0, options.no_check = check < 0;
  PtoProfileOptions profile = {.measure = measure, .model = model, .whole_pipe_traces = whole};
  PtoError error;
  if (measure && model && !pto_profile_read_environment(&profile, &error))
    return raise_failure(&error);

  size_t count = (size_t)PyList_GET_SIZE(list);
  Launches all = {PyMem_Calloc(count, sizeof *all.launches), PyMem_Calloc(count, sizeof profile),
                  count};
  bool ok = all.launches && all.profiles;
  if (!ok) PyErr_NoMemory();
  for (size_t i = 0; ok && i < count; i++) {
    all.profiles[i] = profile;
    ok = read_launch(PyList_GET_ITEM(list, i), &all.launches[i], &all.profiles[i]);
  }
  PyObject *result = ok ? run_launches(self, all, options) : NULL;
  for (size_t i = 0; all.launches && i < count; i++) PyMem_Free((void *)all.launches[i].arguments);
  PyMem_Free(all.launches);
  PyMem_Free(all.profiles);
  return result;
}

static PyObject *ranks_collect(Ranks *self, PyObject *arguments) {
  PtoCollective c;
  double seconds;
  if (!PyArg_ParseTuple(arguments, "iiiinnn", &c.kind, &c.dtype, &c.reduction, &c.root, &c.from,
                        &c.to, &c.count))
    return NULL;
  CALL(self, pto_ranks_collect(self->ranks, &c, &seconds, &error));
  return PyFloat_FromDouble(seconds);
}

static PyObject *ranks_stop(Ranks *self, PyObject *Py_UNUSED(unused)) {
  PtoRanks *ranks = self->ranks;
  self->ranks = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  pto_ranks_stop(ranks);
  PyEval_RestoreThread(thread);
  Py_RETURN_NONE;
}

static PyObject *ranks_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
  int count;
  const char *windows;
  if (!PyArg_ParseTuple(arguments, "is", &count, &windows)) return NULL;
  PtoError error;
  bool served;
  PyThreadState *thread = PyEval_SaveThread();
  PtoRanks *ranks = pto_ranks_start(count, windows, &served, &error);
  PyEval_RestoreThread(thread);
  if (served) PyErr_SetNone(PyExc_SystemExit);
  if (!ranks) return raise_failure(&error);
  Ranks *self = (Ranks *)type->tp_alloc(type, 0);
  if (self) self->ranks = ranks, self->count = count;
  else pto_ranks_stop(ranks);
  return (PyObject *)self;
}

static void ranks_dealloc(Ranks *self) {
  pto_ranks_stop(self->ranks);
  Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"load", (PyCFunction)ranks_load, METH_VARARGS, NULL},
    {"allocate", (PyCFunction)ranks_allocate, METH_VARARGS, NULL},
    {"free", (PyCFunction)ranks_free, METH_VARARGS, NULL},
    {"copy", (PyCFunction)ranks_copy, METH_VARARGS, NULL},
    {"open_window", (PyCFunction)ranks_open_window, METH_VARARGS, NULL},
    {"run", (PyCFunction)ranks_run, METH_VARARGS, NULL},
    {"collect", (PyCFunction)ranks_collect, METH_VARARGS, NULL},
    {"stop", (PyCFunction)ranks_stop, METH_NOARGS, NULL},
    {0},
};

PyTypeObject ranks_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "_ptoc.Ranks",
    .tp_basicsize = sizeof(Ranks),
    .tp_new = ranks_new,
    .tp_dealloc = (destructor)ranks_dealloc,
    .tp_methods = methods,
};
