// Reads manifest.json. docs/reference/formats.md describes the format.
#include "ptoc/files.h"
#include "task/program.h"
#include "task/support.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

const char *const core_kind_names[CORE_KINDS] = {"cube", "vector"};

static const char *const space_names[] = {
#define NAME(id, name, ...) [id] = name,
    PTO_SPACES(NAME)
#undef NAME
};

static const cJSON *field(const cJSON *object, const char *key) {
  return cJSON_GetObjectItemCaseSensitive(object, key);
}

static bool bad_field(const char *key, const char *wanted, const cJSON *actual, PtoError *error) {
  char *text = actual ? cJSON_PrintUnformatted(actual) : NULL;
  pto_fail(error, "\"%s\" must be %s, but is %.200s", key, wanted, text ? text : "missing");
  cJSON_free(text);
  return false;
}

static bool read_string(const cJSON *object, const char *key, const char **out_text,
                        PtoError *error) {
  *out_text = cJSON_GetStringValue(field(object, key));
  return *out_text || bad_field(key, "a string", field(object, key), error);
}

// Leaves `text` as it is if the field is absent.
static bool read_optional_string(const cJSON *object, const char *key, const char **text,
                                 PtoError *error) {
  return !field(object, key) || read_string(object, key, text, error);
}

static bool read_flag(const cJSON *object, const char *key, bool *out_flag, PtoError *error) {
  const cJSON *value = field(object, key);
  *out_flag = cJSON_IsTrue(value);
  return !value || cJSON_IsBool(value) || bad_field(key, "true or false", value, error);
}

static bool as_integer(const cJSON *value, int64_t least, int64_t most, int64_t *out_integer) {
  double number = cJSON_GetNumberValue(value); // NaN for anything else
  if (!(number >= (double)least && number <= (double)most)) return false;
  *out_integer = (int64_t)number;
  return (double)*out_integer == number;
}

static bool read_target(PtoProgram *program, PtoError *error) {
  const cJSON *target = field(program->manifest, "target");
  for (size_t i = 0; cJSON_IsString(target) && i < PTO_CHIP_COUNT; i++) {
    if (strcmp(target->valuestring, pto_chips[i].name) != 0) continue;
    program->chip = (PtoChip)i;
    program->target = pto_chips[i].name;
    program->clusters = pto_chips[i].clusters;
    return true;
  }
  return bad_field("target", "a2a3, a5 or cpu", target, error);
}

static bool read_memory(PtoProgram *program, PtoError *error) {
  const cJSON *memory = field(program->manifest, "memory");
  if (!cJSON_IsObject(memory)) return bad_field("memory", "an object", memory, error);
  for (int space = 0; space < PTO_SPACE_COUNT; space++) {
    const cJSON *value = field(memory, space_names[space]);
    int64_t size = 0;
    if (value && !as_integer(value, 0, INT64_C(1) << 40, &size))
      return bad_field(space_names[space], "a number of bytes", value, error);
    program->memory[space] = (size_t)size;
  }
  return true;
}

static bool read_dtype(const cJSON *object, PtoDType *out_dtype, PtoError *error) {
  const cJSON *value = field(object, "dtype");
  for (int code = 0; cJSON_IsString(value) && code <= UINT8_MAX; code++) {
    const char *name = pto_dtype_name((PtoDType)code);
    if (!name || strcmp(name, value->valuestring) != 0) continue;
    *out_dtype = (PtoDType)code;
    return true;
  }
  return bad_field("dtype", "an element type such as \"f32\"", value, error);
}

static bool read_shape(const cJSON *object, PtoParameter *parameter, PtoError *error) {
  const cJSON *shape = field(object, "shape");
  if (!shape || cJSON_IsNull(shape)) {
    parameter->rank = shape ? PTO_ANY_RANK : PTO_SCALAR_RANK;
    return true;
  }
  parameter->rank = cJSON_GetArraySize(shape);
  bool valid = cJSON_IsArray(shape) && parameter->rank >= 1 && parameter->rank <= PTO_MAX_RANK;
  for (int axis = 0; valid && axis < parameter->rank; axis++)
    valid = as_integer(cJSON_GetArrayItem(shape, axis), PTO_ANY_SIZE, UINT32_MAX,
                       &parameter->shape[axis]);
  return valid || bad_field("shape", "null, or 1 to 5 sizes from -1 to 4294967295", shape, error);
}

static bool read_parameter(const cJSON *object, void *item, PtoError *error) {
  PtoParameter *parameter = item;
  return read_string(object, "name", &parameter->name, error) &&
         read_dtype(object, &parameter->dtype, error) && read_shape(object, parameter, error) &&
         read_flag(object, "written", &parameter->written, error) &&
         read_flag(object, "returned", &parameter->returned, error);
}

static bool read_placement(const cJSON *object, void *item, PtoError *error) {
  const char *format = "nd", *cache = "normal";
  if (!read_optional_string(object, "format", &format, error) ||
      !read_optional_string(object, "cache", &cache, error))
    return false;
  Placement *placement = item;
  *placement = (Placement){strcmp(format, "nz") == 0, strcmp(cache, "bypass") == 0,
                           .prefetched = strcmp(cache, "prefetch") == 0};
  if (!placement->is_nz && strcmp(format, "nd") != 0)
    return bad_field("format", "nd or nz", field(object, "format"), error);
  return placement->bypasses || placement->prefetched || strcmp(cache, "normal") == 0 ||
         bad_field("cache", "normal, bypass or prefetch", field(object, "cache"), error);
}

static bool read_count(const cJSON *object, const char *key, int64_t least, int64_t absent,
                       int64_t *out_count, PtoError *error) {
  const cJSON *value = field(object, key);
  *out_count = absent;
  return !value || as_integer(value, least, INT64_C(1) << 62, out_count) ||
         bad_field(key, least ? "a positive integer" : "a whole number", value, error);
}

static bool read_grid_axis(const cJSON *object, void *item, PtoError *error) {
  GridAxis *axis = item;
  return read_count(object, "step", 1, 1, &axis->step, error) &&
         read_count(object, "size", 0, 0, &axis->size, error) &&
         read_count(object, "scalar", 0, -1, &axis->scalar, error);
}

static bool read_accesses(const cJSON *object, Accesses *out_accesses, PtoError *error) {
  const char *name = NULL;
  if (!read_optional_string(object, "accesses", &name, error)) return false;
  *out_accesses = !name ? UNSEEN : strcmp(name, "instructions") == 0 ? INSTRUCTIONS : INSTRUMENTED;
  return *out_accesses != INSTRUMENTED || strcmp(name, "instrumented") == 0 ||
         bad_field("accesses", "instructions or instrumented", field(object, "accesses"), error);
}

static bool read_kernel(const cJSON *object, void *item, PtoError *error) {
  Kernel *kernel = item;
  const char *core;
  if (!read_string(object, "name", &kernel->name, error) ||
      !read_string(object, "symbol", &kernel->symbol, error) ||
      !read_string(object, "core", &core, error) ||
      !read_optional_string(object, "location", &kernel->location, error) ||
      !read_optional_string(object, "key", &kernel->key, error) ||
      !read_accesses(object, &kernel->accesses, error) ||
      !read_count(object, "merged", 1, 1, &kernel->merged, error))
    return false;
  for (kernel->core = 0; kernel->core < CORE_KINDS; kernel->core++)
    if (strcmp(core, core_kind_names[kernel->core]) == 0) return true;
  return bad_field("core", "cube or vector", field(object, "core"), error);
}

// Returns the items, which the caller frees, or NULL.
static void *read_list(const cJSON *object, const char *key, size_t item_size,
                       bool (*read_item)(const cJSON *, void *, PtoError *), size_t *out_count,
                       PtoError *error) {
  const cJSON *list = field(object, key);
  if (!cJSON_IsArray(list)) {
    bad_field(key, "an array", list, error);
    return NULL;
  }
  char *items = calloc((size_t)cJSON_GetArraySize(list) + 1, item_size);
  if (!items) pto_fail(error, "out of memory");
  for (const cJSON *item = list->child; items && item; item = item->next, ++*out_count) {
    if (read_item(item, items + *out_count * item_size, error)) continue;
    pto_fail(error, "%s[%zu]: %s", key, *out_count, error->message);
    free(items);
    return NULL;
  }
  return items;
}

static bool read_grids(PtoProgram *program, PtoError *error) {
  const cJSON *object = field(program->manifest, "kernels")->child;
  for (Kernel *kernel = program->kernels; object; object = object->next, kernel++)
    if (field(object, "grid") &&
        !(kernel->grid = read_list(object, "grid", sizeof(GridAxis), read_grid_axis,
                                   &kernel->grid_rank, error)))
      return false;
  return true;
}

static bool read_submit(const cJSON *object, void *item, PtoError *error) {
  SubmitSource *submit = item;
  return read_count(object, "line", 1, 0, &submit->line, error) &&
         read_string(object, "location", &submit->location, error);
}

static int by_line(const void *a, const void *b) {
  int64_t x = ((const SubmitSource *)a)->line, y = ((const SubmitSource *)b)->line;
  return (x > y) - (x < y);
}

static bool read_submits(PtoProgram *program, PtoError *error) {
  if (!field(program->manifest, "submits")) return true;
  program->submits = read_list(program->manifest, "submits", sizeof(SubmitSource), read_submit,
                               &program->submit_count, error);
  if (program->submits)
    qsort(program->submits, program->submit_count, sizeof(SubmitSource), by_line);
  return program->submits != NULL;
}

const char *submit_location(const PtoProgram *program, int line) {
  const SubmitSource key = {.line = line}, *found = NULL;
  if (program->submits)
    found = bsearch(&key, program->submits, program->submit_count, sizeof key, by_line);
  return found ? found->location : NULL;
}

static bool check_parameter_counts(const PtoProgram *program, PtoError *error) {
  size_t scalars = 0;
  for (size_t i = 0; i < program->parameter_count; i++)
    scalars += program->parameters[i].rank == PTO_SCALAR_RANK;
  size_t tensors = program->parameter_count - scalars;
  return (tensors <= PTO_MAX_ENTRY_TENSORS && scalars <= PTO_MAX_ENTRY_SCALARS) ||
         pto_fail(error, "a program takes at most %d tensors and %d scalars, but has %zu and %zu",
                  PTO_MAX_ENTRY_TENSORS, PTO_MAX_ENTRY_SCALARS, tensors, scalars);
}

static bool read_fields(PtoProgram *program, PtoError *error) {
  const cJSON *root = program->manifest;
  int64_t format;
  if (!as_integer(field(root, "format"), PTO_MANIFEST_FORMAT, PTO_MANIFEST_FORMAT, &format))
    return bad_field("format", "1", field(root, "format"), error);
  const char *abi = pto_runtime_abi();
  if (!read_optional_string(root, "abi", &abi, error)) return false;
  if (strcmp(abi, pto_runtime_abi()) != 0)
    return pto_fail(
        error, "the program was built for the runtime %.100s, and this is %s; compile it again",
        abi, pto_runtime_abi());
  program->entry_name = "aicpu_orchestration_entry";
  if (!read_string(root, "name", &program->name, error) ||
      !read_optional_string(root, "entry", &program->entry_name, error) ||
      !read_string(root, "library", &program->library_name, error) ||
      !read_accesses(root, &program->accesses, error) ||
      !read_flag(root, "generated", &program->is_generated, error) ||
      !read_target(program, error) || !read_memory(program, error))
    return false;
  program->parameters = read_list(root, "parameters", sizeof(PtoParameter), read_parameter,
                                  &program->parameter_count, error);
  if (!program->parameters || !check_parameter_counts(program, error)) return false;
  program->placements =
      read_list(root, "parameters", sizeof(Placement), read_placement, &(size_t){0}, error);
  if (!program->placements) return false;
  program->kernels =
      read_list(root, "kernels", sizeof(Kernel), read_kernel, &program->kernel_count, error);
  return program->kernels && read_grids(program, error) && read_submits(program, error);
}

static bool parse(PtoProgram *program, const char *path, PtoError *error) {
  FILE *file = fopen(path, "re");
  if (!file) return pto_fail(error, "%s", strerror(errno));
  char *text = NULL;
  size_t capacity = 0;
  if (getdelim(&text, &capacity, '\0', file) < 0) {
    pto_fail(error, "%s", ferror(file) ? strerror(errno) : "the file is empty");
  } else {
    const char *end = text;
    program->manifest = cJSON_ParseWithOpts(text, &end, true);
    if (!program->manifest) pto_fail(error, "not valid JSON at byte %td", end - text);
  }
  free(text);
  (void)fclose(file);
  return program->manifest != NULL;
}

bool manifest_read(PtoProgram *program, const char *path, PtoError *error) {
  PtoError reason;
  return (parse(program, path, &reason) && read_fields(program, &reason)) ||
         pto_fail(error, "%s: %s", path, reason.message);
}
