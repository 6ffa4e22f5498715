// Builds a program from a manifest and C++ sources. Each kernel becomes a library of its own, as it
// is a binary of its own on the chip: names in different kernels cannot clash.
#include "driver/program.h"
#include "ir/types.h"
#include "ptoc/files.h"
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static cJSON *field(const cJSON *object, const char *key) {
  return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const char *string_of(const cJSON *object, const char *key) {
  return cJSON_GetStringValue(field(object, key));
}

static void set_string(cJSON *object, const char *key, const char *value) {
  cJSON_DeleteItemFromObjectCaseSensitive(object, key);
  cJSON_AddStringToObject(object, key, value);
}

// The file that a field names, or NULL.
static const char *path_of(Arena *arena, const char *directory, const cJSON *object,
                           const char *key) {
  const char *name = string_of(object, key);
  return !name || *name == '/' ? name : arena_printf(arena, "%s/%s", directory, name);
}

static cJSON *read_manifest(Arena *arena, const char *directory) {
  FILE *file = fopen(arena_printf(arena, "%s/manifest.json", directory), "re");
  if (!file) return NULL;
  char *text = NULL;
  size_t capacity = 0;
  cJSON *manifest =
      getdelim(&text, &capacity, '\0', file) < 0 ? NULL : cJSON_ParseWithOpts(text, NULL, true);
  free(text);
  (void)fclose(file);
  return manifest;
}

// In nanoseconds; 0 when there is no such file.
static int64_t changed_at(const char *path) {
  struct stat status;
  return path && stat(path, &status) == 0
             ? status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec
             : 0;
}

static bool has_our_format(const cJSON *manifest) {
  return cJSON_GetNumberValue(field(manifest, "format")) == PTO_MANIFEST_FORMAT;
}

// What is wrong with a manifest of another format, or without sources, is for pto_program_open to
// say.
bool pto_is_built(const char *directory) {
  Arena arena = {0};
  cJSON *manifest = read_manifest(&arena, directory), *kernel;
  int64_t built = changed_at(path_of(&arena, directory, manifest, "library"));
  int64_t edited = changed_at(path_of(&arena, directory, manifest, "orchestration"));
  cJSON_ArrayForEach(kernel, field(manifest, "kernels")) {
    int64_t time = changed_at(path_of(&arena, directory, kernel, "source"));
    edited = MAX(edited, time);
  }
  const char *abi = string_of(manifest, "abi");
  bool stale = edited > built || (edited && abi && strcmp(abi, pto_runtime_abi()) != 0);
  stale &= has_our_format(manifest);
  cJSON_Delete(manifest);
  arena_free(&arena);
  return !stale;
}

typedef struct {
  Program program;
  const char *sources, *directory;
  bool has_rules;
  VEC(const char *) link_flags;
  int64_t built; // when the sources last were, or 0
  bool has_hand_written;
} Build;

// The traits of the source that `object` describes. One that has been edited is hand-written now.
static int classify(Build *b, cJSON *object, const char *source) {
  const char *accesses = string_of(object, "accesses");
  if (accesses && strcmp(accesses, "instructions") == 0 &&
      (!b->built || changed_at(source) <= b->built))
    return 0;
  set_string(object, "accesses", "instrumented");
  b->has_hand_written = true;
  return HAND_WRITTEN;
}

static bool build_kernel(Build *b, cJSON *kernel, int index) {
  Arena *arena = b->program.arena;
  const char *source = path_of(arena, b->sources, kernel, "source");
  const char *core = string_of(kernel, "core"), *own = string_of(kernel, "symbol");
  if (!source || !core)
    return loc_error(b->program.loc,
                     "%s/manifest.json: kernels[%d] needs a \"source\" and a \"core\"", b->sources,
                     index);
  const char *symbol = arena_printf(arena, "pto_kernel_%d", index);
  const char *library = arena_printf(arena, "%s/%s.so", b->directory, symbol);
  const char *flags[] = {"-std=c++20",
                         strcmp(core, "cube") == 0 ? "-D__DAV_CUBE__" : "-D__DAV_VEC__",
                         b->has_rules ? "-UPTO_NO_DEVICE_RULES" : "-DPTO_NO_DEVICE_RULES",
                         arena_printf(arena, "-Wl,-soname,$ORIGIN/%s.so", symbol),
                         arena_printf(arena, "-Dkernel_entry=%s", symbol),
                         own ? arena_printf(arena, "-D%s=%s", own, symbol) : NULL,
                         NULL};
  set_string(kernel, "symbol", symbol);
  VEC_PUSH(arena, &b->link_flags, arena_printf(arena, "-l:%s.so", symbol));
  return build_library(&b->program, source, library, flags,
                       HAS_KERNELS | classify(b, kernel, source));
}

static void add_default_memory(cJSON *manifest, const Target *target) {
  if (field(manifest, "memory")) return;
  cJSON *memory = cJSON_AddObjectToObject(manifest, "memory");
  for (int space = 0; space < PTO_SPACE_COUNT; space++)
    cJSON_AddNumberToObject(memory, space_name((PtoSpace)space),
                            (double)target->spaces[space].capacity);
}

// A program that was built before there were rules keeps working as it did.
static bool settle_rules(cJSON *manifest) {
  if (!field(manifest, "device_rules"))
    cJSON_AddBoolToObject(manifest, "device_rules", !field(manifest, "abi"));
  return !cJSON_IsFalse(field(manifest, "device_rules"));
}

static bool build(Build *b, cJSON *manifest) {
  Program *program = &b->program;
  Arena *arena = program->arena;
  const char *target = string_of(manifest, "target");
  const char *orchestration = path_of(arena, b->sources, manifest, "orchestration");
  if (!orchestration || !target || !(program->target = target_named(target)))
    return loc_error(
        program->loc,
        "%s/manifest.json must be JSON with an \"orchestration\" and a \"target\" (%s)", b->sources,
        target_names());
  if (!has_our_format(manifest))
    return loc_error(program->loc, "%s/manifest.json: \"format\" must be %d", b->sources,
                     PTO_MANIFEST_FORMAT);
  b->built = changed_at(path_of(arena, b->sources, manifest, "library"));
  b->has_rules = settle_rules(manifest);
  // Until it is linked again, the old library would load a mixture of old and new kernels.
  (void)remove(arena_printf(arena, "%s/program.so", b->directory));
  VEC_PUSH(arena, &b->link_flags, "-std=c++20");
  VEC_PUSH(arena, &b->link_flags, "-Wl,--no-as-needed");
  VEC_PUSH(arena, &b->link_flags, arena_printf(arena, "-L%s", b->directory));
  int index = 0;
  cJSON *kernel;
  cJSON_ArrayForEach(kernel, field(manifest, "kernels")) {
    if (!build_kernel(b, kernel, index++)) return false;
  }
  VEC_PUSH(arena, &b->link_flags, NULL);
  if (!build_library(program, orchestration, arena_printf(arena, "%s/program.so", b->directory),
                     b->link_flags.at, classify(b, manifest, orchestration)))
    return false;
  if (b->has_hand_written) cJSON_DeleteItemFromObjectCaseSensitive(manifest, "generated");
  set_string(manifest, "library", "program.so");
  set_string(manifest, "abi", pto_runtime_abi());
  add_default_memory(manifest, program->target);
  char *text = cJSON_Print(manifest);
  bool ok = text ? save_file(program, b->directory, "manifest.json", text)
                 : loc_error(program->loc, "no memory for the manifest");
  cJSON_free(text);
  return ok;
}

bool pto_build(MlirContext context, const char *sources, const char *directory, const char *cxx) {
  return pto_build_with(context, sources, directory, (PtoCompileOptions){.cxx = cxx});
}

bool pto_build_with(MlirContext context, const char *sources, const char *directory,
                    PtoCompileOptions options) {
  Arena arena = {0};
  Program program = {&arena, mlirLocationUnknownGet(context), .cxx = options.cxx,
                     .isa_root = options.isa_root};
  Build b = {.program = program, sources, directory};
  cJSON *manifest = read_manifest(&arena, sources);
  bool ok = build(&b, manifest);
  cJSON_Delete(manifest);
  arena_free(&arena);
  return ok;
}
