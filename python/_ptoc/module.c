// _ptoc.Module: builds and compiles IR. It knows no op: types and attributes arrive as text.
// Blocks, ops and values cross to Python as integers, whose lifetimes pypto._core.ir tracks.
#include "extension.h"
#include "ptoc/compiler.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Diagnostics.h>

typedef struct {
  PyObject ob_base;
  MlirContext context;
  MlirModule module;
  PyObject *errors; // reported since the last were raised
  PyObject *warnings;
  PtoIntegers *integers;
  MlirRegion discarded; // blocks wait here while `integers` may name their values
} Module;

static MlirStringRef string_ref(const char *text) { return mlirStringRefCreateFromCString(text); }
static PyObject *handle_object(const void *handle) { return PyLong_FromVoidPtr((void *)handle); }

// An "O&" converter for any of MLIR's handles: each is a struct of one pointer.
static int to_handle(PyObject *object, void *out) {
  void *pointer = PyLong_AsVoidPtr(object);
  memcpy(out, &pointer, sizeof pointer);
  return !PyErr_Occurred();
}

// Gathers what MLIR prints. The bytes become NULL when memory runs out.
static void append_text(MlirStringRef text, void *bytes) {
  PyBytes_ConcatAndDel(bytes, PyBytes_FromStringAndSize(text.data, (Py_ssize_t)text.length));
}

static PyObject *take_text(PyObject *bytes) {
  if (!bytes) return NULL;
  PyObject *text = text_object(PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes));
  Py_DECREF(bytes);
  return text;
}

//===--- Diagnostics ---===//

// The first file position within a location, or an unknown location.
static MlirLocation position_of(MlirLocation location) {
  if (mlirLocationIsAName(location)) return position_of(mlirLocationNameGetChildLoc(location));
  if (mlirLocationIsACallSite(location))
    return position_of(mlirLocationCallSiteGetCallee(location));
  if (!mlirLocationIsAFused(location)) return location;
  MlirLocation *parts = PyMem_New(MlirLocation, mlirLocationFusedGetNumLocations(location));
  if (!parts) return location;
  mlirLocationFusedGetLocations(location, parts);
  location = parts[0];
  PyMem_Free(parts);
  return position_of(location);
}

static void record(PyObject *list, MlirDiagnostic diagnostic) {
  MlirLocation at = position_of(mlirDiagnosticGetLocation(diagnostic));
  MlirStringRef file = string_ref("");
  int line = 0, column = 0;
  if (mlirLocationIsAFileLineColRange(at)) {
    file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(at));
    line = mlirLocationFileLineColRangeGetStartLine(at);
    column = mlirLocationFileLineColRangeGetStartColumn(at);
  }
  PyObject *message = PyBytes_FromString("");
  mlirDiagnosticPrint(diagnostic, append_text, &message);
  PyObject *entry =
      Py_BuildValue("NiiN", text_object(file.data, file.length), line, column, take_text(message));
  if (!entry || PyList_Append(list, entry) < 0) PyErr_WriteUnraisable(NULL);
  Py_XDECREF(entry);
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++)
    record(list, mlirDiagnosticGetNote(diagnostic, i));
}

// Called without the GIL during a compile.
static MlirLogicalResult on_diagnostic(MlirDiagnostic diagnostic, void *context) {
  Module *self = context;
  MlirDiagnosticSeverity severity = mlirDiagnosticGetSeverity(diagnostic);
  if (severity != MlirDiagnosticError && severity != MlirDiagnosticWarning)
    return mlirLogicalResultFailure();
  PyGILState_STATE state = PyGILState_Ensure();
  if (!PyErr_Occurred())
    record(severity == MlirDiagnosticError ? self->errors : self->warnings, diagnostic);
  PyGILState_Release(state);
  return mlirLogicalResultSuccess();
}

// Returns NULL, with the recorded errors raised unless Python has an exception already.
static PyObject *raise_errors(Module *self) {
  if (PyErr_Occurred()) return NULL;
  PyObject *errors = PySequence_List(self->errors);
  if (errors && PyList_SetSlice(self->errors, 0, PY_SSIZE_T_MAX, NULL) == 0)
    PyErr_SetObject(diagnostics_error, errors);
  Py_XDECREF(errors);
  return NULL;
}

//===--- Conversions ---===//

// From (file as bytes, line, column, name or None).
static bool to_location(Module *self, PyObject *object, MlirLocation *out) {
  const char *file, *name;
  unsigned line, column;
  if (!PyArg_ParseTuple(object, "yIIz", &file, &line, &column, &name)) return false;
  *out = mlirLocationFileLineColGet(self->context, string_ref(file), line, column);
  if (name) *out = mlirLocationNameGet(self->context, string_ref(name), *out);
  return true;
}

static bool to_type(Module *self, PyObject *object, MlirType *out) {
  const char *text = PyUnicode_AsUTF8(object);
  if (!text) return false;
  *out = mlirTypeParseGet(self->context, string_ref(text));
  return !mlirTypeIsNull(*out);
}

// Gives (handle, type as text).
static PyObject *value_object(MlirValue value) {
  PyObject *type = PyBytes_FromString("");
  mlirTypePrint(mlirValueGetType(value), append_text, &type);
  return Py_BuildValue("NN", handle_object(value.ptr), take_text(type));
}

//===--- Methods ---===//

static PyObject *module_body(Module *self, PyObject *Py_UNUSED(unused)) {
  return handle_object(mlirModuleGetBody(self->module).ptr);
}

static PyObject *module_new_block(Module *Py_UNUSED(self), PyObject *Py_UNUSED(unused)) {
  return handle_object(mlirBlockCreate(0, NULL, NULL).ptr);
}

static PyObject *module_discard_block(Module *self, PyObject *handle) {
  MlirBlock block;
  if (!to_handle(handle, &block)) return NULL;
  mlirRegionAppendOwnedBlock(self->discarded, block);
  Py_RETURN_NONE;
}

static PyObject *module_assume_natural(Module *self, PyObject *handle) {
  MlirValue value;
  if (!to_handle(handle, &value)) return NULL;
  pto_integers_assume_natural(self->integers, value);
  Py_RETURN_NONE;
}

static PyObject *number_object(bool known, int64_t number) {
  return known ? PyLong_FromLongLong(number) : Py_NewRef(Py_None);
}

static PyObject *module_relate(Module *self, PyObject *arguments) {
  MlirValue a, b;
  if (!PyArg_ParseTuple(arguments, "O&O&", to_handle, &a, to_handle, &b)) return NULL;
  PtoRelation found = pto_integers_relate(self->integers, a, b);
  return Py_BuildValue("NNN", number_object(found.has_difference, found.difference),
                       number_object(found.has_ratio, found.ratio), PyBool_FromLong(found.natural));
}

static PyObject *module_add_argument(Module *self, PyObject *arguments) {
  MlirBlock block;
  MlirType type;
  MlirLocation location;
  PyObject *type_text, *place;
  if (!PyArg_ParseTuple(arguments, "O&OO", to_handle, &block, &type_text, &place) ||
      !to_type(self, type_text, &type) || !to_location(self, place, &location))
    return raise_errors(self);
  return handle_object(mlirBlockAddArgument(block, type, location).ptr);
}

static bool add_operands(MlirOperationState *state, PyObject *handles) {
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(handles); i++) {
    MlirValue value;
    if (!to_handle(PyList_GET_ITEM(handles, i), &value)) return false;
    mlirOperationStateAddOperands(state, 1, &value);
  }
  return true;
}

static bool add_results(Module *self, MlirOperationState *state, PyObject *types) {
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(types); i++) {
    MlirType type;
    if (!to_type(self, PyList_GET_ITEM(types, i), &type)) return false;
    mlirOperationStateAddResults(state, 1, &type);
  }
  return true;
}

static bool add_attributes(Module *self, MlirOperationState *state, const char *text) {
  MlirAttribute dictionary = mlirAttributeParseGet(self->context, string_ref(text));
  if (mlirAttributeIsNull(dictionary) || !mlirAttributeIsADictionary(dictionary)) return false;
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(dictionary); i++) {
    MlirNamedAttribute attribute = mlirDictionaryAttrGetElement(dictionary, i);
    mlirOperationStateAddAttributes(state, 1, &attribute);
  }
  return true;
}

static bool add_regions(MlirOperationState *state, PyObject *blocks) {
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(blocks); i++) {
    MlirBlock block;
    if (!to_handle(PyList_GET_ITEM(blocks, i), &block)) return false;
    MlirRegion region = mlirRegionCreate();
    mlirRegionAppendOwnedBlock(region, block);
    mlirOperationStateAddOwnedRegions(state, 1, &region);
  }
  return true;
}

static PyObject *module_append(Module *self, PyObject *arguments) {
  MlirBlock block;
  MlirLocation location;
  const char *name, *attributes;
  PyObject *operands, *types, *blocks, *place;
  if (!PyArg_ParseTuple(arguments, "O&sO!O!sO!O", to_handle, &block, &name, &PyList_Type, &operands,
                        &PyList_Type, &types, &attributes, &PyList_Type, &blocks, &place) ||
      !to_location(self, place, &location))
    return NULL;
  MlirOperationState state = mlirOperationStateGet(string_ref(name), location);
  bool whole = add_operands(&state, operands) && add_results(self, &state, types) &&
               add_attributes(self, &state, attributes) && add_regions(&state, blocks);
  MlirOperation op = mlirOperationCreate(&state); // also the only way to free the state
  if (!whole) {
    mlirOperationDestroy(op);
    return raise_errors(self);
  }
  mlirBlockAppendOwnedOperation(block, op);
  return handle_object(op.ptr);
}

static PyObject *module_set_attribute(Module *self, PyObject *arguments) {
  const char *name, *text;
  if (!PyArg_ParseTuple(arguments, "ss", &name, &text)) return NULL;
  MlirAttribute value = mlirAttributeParseGet(self->context, string_ref(text));
  if (mlirAttributeIsNull(value)) return raise_errors(self);
  mlirOperationSetAttributeByName(mlirModuleGetOperation(self->module), string_ref(name), value);
  Py_RETURN_NONE;
}

static PyObject *check_op(Module *self, PyObject *handle, bool (*check)(MlirOperation)) {
  MlirOperation op;
  return to_handle(handle, &op) && check(op) ? Py_NewRef(Py_None) : raise_errors(self);
}

static PyObject *module_infer_type(Module *self, PyObject *op) {
  return check_op(self, op, pto_tensor_infer_type);
}

static PyObject *module_verify(Module *self, PyObject *op) {
  return check_op(self, op, mlirOperationVerify);
}

static PyObject *module_results(Module *Py_UNUSED(self), PyObject *handle) {
  MlirOperation op;
  if (!to_handle(handle, &op)) return NULL;
  intptr_t count = mlirOperationGetNumResults(op);
  PyObject *results = PyList_New(count);
  for (intptr_t i = 0; results && i < count; i++) {
    PyObject *result = value_object(mlirOperationGetResult(op, i));
    if (result) PyList_SET_ITEM(results, i, result);
    else Py_CLEAR(results);
  }
  return results;
}

static PyObject *module_locate(Module *self, PyObject *arguments) {
  MlirOperation op;
  MlirLocation location;
  PyObject *place;
  if (!PyArg_ParseTuple(arguments, "O&O", to_handle, &op, &place) ||
      !to_location(self, place, &location))
    return NULL;
  mlirOperationSetLocation(op, location);
  Py_RETURN_NONE;
}

static PyObject *module_finish(Module *self, PyObject *ops) {
  mlirRegionDestroy(self->discarded);
  self->discarded = mlirRegionCreate();
  for (Py_ssize_t at = PyList_Size(ops); at-- > 0;) {
    MlirOperation op;
    if (!to_handle(PyList_GET_ITEM(ops, at), &op)) break;
    bool used = false;
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
      used |= !mlirOpOperandIsNull(mlirValueGetFirstUse(mlirOperationGetResult(op, i)));
    if (!used) mlirOperationDestroy(op);
  }
  return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *module_text(Module *self, PyObject *arguments) {
  int locations;
  if (!PyArg_ParseTuple(arguments, "p", &locations)) return NULL;
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsEnableDebugInfo(flags, locations, /*prettyForm=*/false);
  mlirOpPrintingFlagsPrintNameLocAsPrefix(flags);
  mlirOpPrintingFlagsUseLocalScope(flags);
  PyObject *text = PyBytes_FromString("");
  mlirOperationPrintWithFlags(mlirModuleGetOperation(self->module), flags, append_text, &text);
  mlirOpPrintingFlagsDestroy(flags);
  return take_text(text);
}

static PyObject *module_assemble(Module *self, PyObject *Py_UNUSED(unused)) {
  MlirOperation module = mlirModuleGetOperation(self->module);
  PyObject *text = PyBytes_FromString("");
  if (pto_as_lower(module, &(PtoAsOptions){0}) && pto_as_emit(module, append_text, &text))
    return take_text(text);
  Py_XDECREF(text);
  return raise_errors(self);
}

// An exception, such as Ctrl-C's, stays set until the compile ends.
static void report_progress(const char *step, void *callable) {
  PyGILState_STATE state = PyGILState_Ensure();
  if (!PyErr_Occurred()) Py_XDECREF(PyObject_CallFunction(callable, "s", step));
  PyGILState_Release(state);
}

static PyObject *module_compile(Module *self, PyObject *arguments) {
  const char *directory;
  PtoCompileOptions options = {.progress = report_progress};
  PtoVerification *verify = &options.verify;
  PyObject *tensors;
  int dump_passes;
  if (!PyArg_ParseTuple(arguments, "yzyyzzpO!(dd)O", &directory, &options.target, &options.cxx,
                        &options.isa_root, &options.stop_after, &options.disabled, &dump_passes,
                        &PyList_Type, &tensors, &verify->relative, &verify->absolute,
                        &options.context))
    return NULL;
  PtoArgument *converted = to_arguments(tensors);
  if (!converted) return NULL;
  options.dump_passes = dump_passes;
  verify->count = (size_t)PyList_GET_SIZE(tensors);
  verify->arguments = verify->count ? converted : NULL;
  PyThreadState *thread = PyEval_SaveThread();
  bool ok = pto_compile(self->module, directory, options);
  PyEval_RestoreThread(thread);
  PyMem_Free(converted);
  // Ctrl-C also reaches the C++ compiler, whose death is then not the news.
  bool interrupted = PyErr_Occurred() || PyErr_CheckSignals() < 0;
  return ok && !interrupted ? Py_NewRef(self->warnings) : raise_errors(self);
}

static PyObject *module_new(PyTypeObject *type, PyObject *Py_UNUSED(arguments),
                            PyObject *Py_UNUSED(keywords)) {
  Module *self = (Module *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->context = pto_context_create();
  self->module = mlirModuleCreateEmpty(mlirLocationUnknownGet(self->context));
  mlirContextAttachDiagnosticHandler(self->context, on_diagnostic, self, NULL);
  self->integers = pto_integers_create();
  self->discarded = mlirRegionCreate();
  self->errors = PyList_New(0);
  self->warnings = PyList_New(0);
  if (!self->errors || !self->warnings) Py_CLEAR(self);
  return (PyObject *)self;
}

static void module_dealloc(Module *self) {
  pto_integers_destroy(self->integers);
  mlirRegionDestroy(self->discarded);
  mlirModuleDestroy(self->module);
  mlirContextDestroy(self->context);
  Py_XDECREF(self->errors);
  Py_XDECREF(self->warnings);
  Py_TYPE(self)->tp_free(self);
}

#define METHOD(name, flags) {#name, (PyCFunction)module_##name, flags, NULL}
static PyMethodDef methods[] = {
    METHOD(body, METH_NOARGS),
    METHOD(new_block, METH_NOARGS),
    METHOD(discard_block, METH_O),
    METHOD(add_argument, METH_VARARGS),
    METHOD(append, METH_VARARGS),
    METHOD(set_attribute, METH_VARARGS),
    METHOD(infer_type, METH_O),
    METHOD(verify, METH_O),
    METHOD(results, METH_O),
    METHOD(locate, METH_VARARGS),
    METHOD(finish, METH_O),
    METHOD(assume_natural, METH_O),
    METHOD(relate, METH_VARARGS),
    METHOD(text, METH_VARARGS),
    METHOD(assemble, METH_NOARGS),
    METHOD(compile, METH_VARARGS),
    {0},
};

PyTypeObject module_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "_ptoc.Module",
    .tp_basicsize = sizeof(Module),
    .tp_new = module_new,
    .tp_dealloc = (destructor)module_dealloc,
    .tp_methods = methods,
};
