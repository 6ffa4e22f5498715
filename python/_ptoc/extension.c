// The extension's entry point and its free functions.
#include "extension.h"
#include "ptoc/compiler.h"
#include "ptoc/profile.h"
#include "ptoc/record.h"
#include "ptoc/report.h"
#include "ptoc/rules.h"
#include <dlfcn.h>

PyObject *diagnostics_error, *runtime_error;

static PyObject *address(PyObject *Py_UNUSED(self), PyObject *array) {
  Py_buffer view;
  // Without PyBUF_FORMAT, since bfloat16 has no format character.
  if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES) < 0) return NULL;
  PyObject *result = PyLong_FromVoidPtr(view.buf);
  PyBuffer_Release(&view);
  return result;
}

static PyObject *environment(PyObject *Py_UNUSED(self), PyObject *name) {
  const char *key = PyUnicode_AsUTF8(name);
  if (!key) return NULL;
  const char *value = getenv(key);
  return value && *value ? PyUnicode_DecodeFSDefault(value) : Py_NewRef(Py_None);
}

static PyObject *environment_profiles(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(unused)) {
  PtoProfileOptions options = {0};
  return PyBool_FromLong(!pto_profile_read_environment(&options, NULL) || options.measure);
}

static PyObject *new_output_folder(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(unused)) {
  char path[PATH_MAX];
  PtoError error;
  if (pto_profile_new_folder(path, sizeof path, &error)) return PyUnicode_DecodeFSDefault(path);
  return PyErr_Format(runtime_error, "%s", error.message);
}

static PyObject *write_report(PyObject *Py_UNUSED(self), PyObject *args) {
  const char *path, *folders[2] = {0};
  if (!PyArg_ParseTuple(args, "yy|y", &path, &folders[0], &folders[1])) return NULL;
  PtoError error;
  PyThreadState *state = PyEval_SaveThread();
  bool written = pto_write_report(folders, folders[1] ? 2 : 1, path, &error);
  PyEval_RestoreThread(state);
  return written ? Py_NewRef(Py_None) : PyErr_Format(runtime_error, "%s", error.message);
}

static PyObject *libraries(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(unused)) {
  Dl_info compiler, runtime;
  if (!dladdr((void *)pto_context_create, &compiler) || !dladdr((void *)pto_program_run, &runtime))
    return PyErr_Format(PyExc_OSError, "cannot find the files of ptoc's libraries");
  return Py_BuildValue("NN", PyUnicode_DecodeFSDefault(compiler.dli_fname),
                       PyUnicode_DecodeFSDefault(runtime.dli_fname));
}

static PyObject *elements(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(unused)) {
  PyObject *rows = PyList_New(PTO_DTYPE_COUNT);
  for (int i = 0; rows && i < PTO_DTYPE_COUNT; i++) {
    const PtoFormat *f = &pto_formats[i];
    PyObject *row = Py_BuildValue("isiss", i, f->name, f->bits, f->mlir, f->numpy);
    if (row) PyList_SetItem(rows, i, row);
    else Py_CLEAR(rows);
  }
  return rows;
}

static PyObject *chips(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(unused)) {
  PyObject *rows = PyList_New(PTO_CHIP_COUNT);
  for (int i = 0; rows && i < PTO_CHIP_COUNT; i++) {
    const PtoChipTraits *c = &pto_chips[i];
    PyObject *row =
        Py_BuildValue("siNNNN", c->name, c->clusters, PyBool_FromLong(c->is_host),
                      PyBool_FromLong(c->joins_cores), PyBool_FromLong(c->has_registers),
                      PyBool_FromLong(c->has_mutexes));
    if (row) PyList_SetItem(rows, i, row);
    else Py_CLEAR(rows);
  }
  return rows;
}

static PyObject *record_to(PyObject *Py_UNUSED(self), PyObject *arguments) {
  const char *path;
  PtoError error;
  if (!PyArg_ParseTuple(arguments, "z", &path)) return NULL;
  PyThreadState *thread = PyEval_SaveThread(); // the debugger may be a thread of this process
  bool connected = pto_record_to(path, &error);
  PyEval_RestoreThread(thread);
  return connected ? Py_NewRef(Py_None) : raise_failure(&error);
}

static PyMethodDef functions[] = {
    {"record_to", record_to, METH_VARARGS, NULL},
    {"address", address, METH_O, NULL},
    {"environment", environment, METH_O, NULL},
    {"environment_profiles", environment_profiles, METH_NOARGS, NULL},
    {"new_output_folder", new_output_folder, METH_NOARGS, NULL},
    {"write_report", write_report, METH_VARARGS, NULL},
    {"libraries", libraries, METH_NOARGS, NULL},
    {"elements", elements, METH_NOARGS, NULL},
    {"chips", chips, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_ptoc", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__ptoc(void) {
  diagnostics_error = PyErr_NewException("_ptoc.Diagnostics", NULL, NULL);
  runtime_error = PyErr_NewException("_ptoc.Failure", NULL, NULL);
  PyObject *self = diagnostics_error && runtime_error ? PyModule_Create(&definition) : NULL;
  if (self && (PyModule_AddType(self, &module_type) || PyModule_AddType(self, &program_type) ||
               PyModule_AddType(self, &ranks_type) ||
               PyModule_AddObjectRef(self, "Diagnostics", diagnostics_error) ||
               PyModule_AddObjectRef(self, "Failure", runtime_error) ||
               PyModule_AddStringConstant(self, "VERSION", PTO_VERSION) ||
               PyModule_AddIntConstant(self, "MAX_TENSORS", PTO_MAX_ENTRY_TENSORS) ||
               PyModule_AddIntConstant(self, "MAX_RANK", PTO_MAX_RANK)))
    Py_CLEAR(self);
  return self;
}
