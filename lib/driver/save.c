// Writes a program's sources and manifest. docs/reference/formats.md gives the format.
#include "driver/program.h"
#include "exec/exec.h"
#include "ir/types.h"
#include "ptoc/files.h"
#include <cjson/cJSON.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool save_file(const Program *program, const char *directory, const char *name, const char *text) {
  const char *slash = strchr(name, '/'),
             *path = arena_printf(program->arena, "%s/%s", directory, name);
  if (slash) // if this fails, so does writing
    mkdir(arena_printf(program->arena, "%s/%.*s", directory, (int)(slash - name), name), 0777);
  PtoError error;
  return pto_write_file(path, text, strlen(text), &error) ||
         loc_error(program->loc, "%s", error.message);
}

static cJSON *add_object(cJSON *array) {
  cJSON *object = cJSON_CreateObject();
  cJSON_AddItemToArray(array, object);
  return object;
}

static void add_parameter(cJSON *json, const PtoParameter *parameter) {
  cJSON_AddStringToObject(json, "name", parameter->name);
  cJSON_AddStringToObject(json, "dtype", pto_dtype_name(parameter->dtype));
  if (parameter->rank == PTO_SCALAR_RANK) return;
  cJSON *shape = parameter->rank == PTO_ANY_RANK ? cJSON_AddNullToObject(json, "shape")
                                                 : cJSON_AddArrayToObject(json, "shape");
  for (int d = 0; d < parameter->rank; d++)
    cJSON_AddItemToArray(shape, cJSON_CreateNumber((double)parameter->shape[d]));
  cJSON_AddBoolToObject(json, "written", parameter->written);
  cJSON_AddBoolToObject(json, "returned", parameter->returned);
}

static void add_placement(cJSON *json, Placement placement) {
  if (placement.format) cJSON_AddStringToObject(json, "format", placement.format);
  if (placement.cache) cJSON_AddStringToObject(json, "cache", placement.cache);
}

static void add_group(cJSON *json, const Kernel *kernel) {
  if (kernel->key) cJSON_AddStringToObject(json, "key", kernel->key);
  if (kernel->merged > 1) cJSON_AddNumberToObject(json, "merged", (double)kernel->merged);
  cJSON *grid = kernel->grid.len ? cJSON_AddArrayToObject(json, "grid") : NULL;
  for (size_t i = 0; i + GRID_AXIS_FIELDS <= kernel->grid.len; i += GRID_AXIS_FIELDS) {
    const int64_t *fields = kernel->grid.at + i;
    cJSON *axis = add_object(grid);
    cJSON_AddNumberToObject(axis, "step", (double)fields[0]);
    if (fields[2] < 0) cJSON_AddNumberToObject(axis, "size", (double)MAX(fields[1], 0));
    else cJSON_AddNumberToObject(axis, "scalar", (double)fields[2]);
  }
}

static const char *kernel_file(const Program *program, const Kernel *kernel, const char *suffix) {
  return arena_printf(program->arena, "kernels/%s.%s", kernel->name, suffix);
}

static const char *kernel_symbol(const Program *program, const Kernel *kernel) {
  return arena_printf(program->arena, "pto_kernel_%td", kernel - program->kernels.at);
}

// Which part of it has something for a debugger, so that Python starts one; or else NULL.
static const char *speaker(const Program *program) {
  FOR_EACH(kernel, program->kernels)
    if (kernel->cpp && (strstr(kernel->cpp, "PTO_SHOW(") || strstr(kernel->cpp, "PTO_BREAKPOINT(")))
      return "kernels";
  return strstr(program->orchestration, "pto_record_tensor(") ? "orchestration" : NULL;
}

static bool save_manifest(const Program *program, const char *directory) {
  cJSON *root = cJSON_CreateObject();
  cJSON_AddNumberToObject(root, "format", PTO_MANIFEST_FORMAT);
  cJSON_AddStringToObject(root, "name", program->name);
  cJSON_AddStringToObject(root, "target", program->target->name);
  cJSON_AddStringToObject(root, "abi", pto_runtime_abi());
  cJSON_AddTrueToObject(root, "device_rules");
  cJSON_AddStringToObject(root, "library", "program.so");
  cJSON_AddStringToObject(root, "orchestration", "orchestration.cpp");
  cJSON_AddStringToObject(root, "accesses", "instructions");
  if (program->is_generated) cJSON_AddTrueToObject(root, "generated");
  if (speaker(program)) cJSON_AddStringToObject(root, "speaks", speaker(program));
  cJSON *memory = cJSON_AddObjectToObject(root, "memory");
  for (int space = 0; space < PTO_SPACE_COUNT; space++)
    cJSON_AddNumberToObject(memory, space_name((PtoSpace)space),
                            (double)program->target->spaces[space].capacity);
  cJSON *parameters = cJSON_AddArrayToObject(root, "parameters");
  for (size_t i = 0; i < program->parameters.len; i++) {
    cJSON *json = add_object(parameters);
    add_parameter(json, &program->parameters.at[i]);
    if (i < program->placements.len) add_placement(json, program->placements.at[i]);
  }
  if (program->result_sizes.len)
    cJSON_AddItemToObject(
        root, "result_sizes",
        cJSON_CreateStringArray(program->result_sizes.at, (int)program->result_sizes.len));
  cJSON *kernels = cJSON_AddArrayToObject(root, "kernels");
  FOR_EACH(kernel, program->kernels) {
    cJSON *json = add_object(kernels);
    cJSON_AddStringToObject(json, "name", kernel->name);
    cJSON_AddStringToObject(json, "core", kernel->cube ? "cube" : "vector");
    cJSON_AddStringToObject(json, "symbol", kernel_symbol(program, kernel));
    cJSON_AddStringToObject(json, "source", kernel_file(program, kernel, "cpp"));
    if (!kernel->is_hand_written) cJSON_AddStringToObject(json, "accesses", "instructions");
    if (kernel->location) cJSON_AddStringToObject(json, "location", kernel->location);
    add_group(json, kernel);
  }
  cJSON *submits = program->submits.len ? cJSON_AddArrayToObject(root, "submits") : NULL;
  FOR_EACH(submit, program->submits) {
    cJSON *json = add_object(submits);
    cJSON_AddNumberToObject(json, "line", submit->line);
    cJSON_AddStringToObject(json, "location", submit->location);
  }
  char *text = cJSON_Print(root);
  bool ok = text ? save_file(program, directory, "manifest.json", text)
                 : loc_error(program->loc, "no memory for the manifest");
  cJSON_free(text);
  cJSON_Delete(root);
  return ok;
}

// One translation unit reads the headers once. Each kernel's entry takes the manifest's name for
// it.
static const char *unity_source(const Program *program) {
  Text text = {.arena = program->arena};
  text_line(&text,
            "// The whole program, for the host's compiler; or one kind of core's part of it.");
  text_line(
      &text,
      "#if defined(__DAV_CUBE__) == defined(__DAV_VEC__)\n#include \"orchestration.cpp\"\n#endif");
  FOR_EACH(kernel, program->kernels)
    text_line(&text,
              "\n#ifdef %s\n#define kernel_entry %s\n#include \"%s\"\n#undef kernel_entry\n#endif",
              kernel->cube ? "__DAV_CUBE__" : "__DAV_VEC__", kernel_symbol(program, kernel),
              kernel_file(program, kernel, "cpp"));
  return text_string(&text);
}

// The manifest goes first and comes back last, so that no mixture of two programs can be opened.
bool save_program(const Program *program, const char *directory) {
  unlink(arena_printf(program->arena, "%s/manifest.json", directory));
  unlink(arena_printf(program->arena, "%s/program.so", directory));
  FOR_EACH(kernel, program->kernels)
    if (!save_file(program, directory, kernel_file(program, kernel, "cpp"), kernel->cpp) ||
        !save_file(program, directory, kernel_file(program, kernel, "pto"), kernel->pto))
      return false;
  return save_file(program, directory, "orchestration.cpp", program->orchestration) &&
         (program->apart || save_file(program, directory, "program.cpp", unity_source(program))) &&
         save_manifest(program, directory);
}
