#include "module.h"
#include <stdlib.h>
#include <string.h>

static char *copy(Arena *arena, const char *begin, const char *end) {
  return arena_printf(arena, "%.*s", (int)(end - begin), begin);
}

static const char *find(const char *begin, const char *end, const char *wanted) {
  return memmem(begin, (size_t)(end - begin), wanted, strlen(wanted));
}

// `at` is just past the @.
static const char *name_at(Arena *arena, const char *at) {
  return copy(arena, at, *at == '"' ? strchr(at + 1, '"') + 1 : at + strcspn(at, "(), \n"));
}

void module_read(Module *module, Arena *arena, const char *text) {
  *module = (Module){arena, .text = text};
  for (const char *at = text; (at = strstr(at, "\ndefine "));) {
    const char *begin = strchr(++at, '\n') + 1;
    Function function = {name_at(arena, strchr(at, '@') + 1), copy(arena, at, begin), begin,
                         strstr(begin - 1, "\n}\n") + 1};
    VEC_PUSH(arena, &module->functions, function);
    at = function.end;
  }
}

const Function *module_function(const Module *module, const char *name) {
  FOR_EACH(function, module->functions)
    if (strcmp(function->name, name) == 0) return function;
  return NULL;
}

const char *function_operand(const Module *module, const Function *function, const char *marker) {
  const char *at = find(function->begin, function->end, marker);
  return at ? name_at(module->arena, strchr(at + strlen(marker), '@') + 1) : NULL;
}

// The first of the characters `stops` that is outside brackets and quotes.
static const char *skip_to(const char *at, const char *stops) {
  for (int depth = 0; depth > 0 || !strchr(stops, *at); at++) {
    if (*at == '"') at = strchr(at + 1, '"');
    depth += (strchr("([{<", *at) != NULL) - (strchr(")]}>", *at) != NULL);
  }
  return at;
}

Parameters function_parameters(const Module *module, const Function *function) {
  Arena *arena = module->arena;
  Parameters parameters = {0};
  for (const char *at = strchr(function->head, '@') + strlen(function->name) + 2; *at != ')';) {
    const char *end = skip_to(at, ",)"), *name = memrchr(at, '%', (size_t)(end - at));
    const char *pointee = find(at, end, "byval(");
    if (pointee) pointee = copy(arena, pointee + 6, skip_to(pointee + 6, ")"));
    VEC_PUSH(arena, &parameters,
             (Parameter){copy(arena, at, name - 1), copy(arena, at, skip_to(at, " ")), pointee,
                         copy(arena, name, end)});
    at = end + strspn(end, ", ");
  }
  return parameters;
}

static bool stores_elsewhere(Arena *arena, const Function *function) {
  for (const char *at = function->begin; (at = find(at, function->end, "  store ")); at++) {
    const char *target = skip_to(at, ",") + strlen(", ptr ");
    const char *variable =
        arena_printf(arena, " %.*s = alloca ", (int)strcspn(target, ",\n"), target);
    if (!find(function->begin, at, variable)) return true;
  }
  return find(function->begin, function->end, " atomicrmw ");
}

// Of a function that the module only declares.
static void survey_callee(const char *name, Conduct *conduct) {
  bool is_index = strcmp(name, "pto_subblock_index") == 0;
  bool is_number = strcmp(name, "pto_subblock_count") == 0;
  conduct->asks_index |= is_index, conduct->asks_number |= is_number;
  conduct->acts |= !is_index && !is_number && !strstr(name, "pto_block_") && *name != '.' &&
                   (!strstr(name, "llvm.") || strstr(name, "llvm.mem"));
}

static void survey(const Module *module, const Function *function, Map *seen, Conduct *conduct) {
  if (map_get(seen, function)) return;
  map_put(module->arena, seen, function, function);
  conduct->acts = conduct->acts || stores_elsewhere(module->arena, function);
  for (const char *at = function->begin; (at = find(at, function->end, "@")); at++) {
    const char *name = name_at(module->arena, at + 1);
    const Function *callee = module_function(module, name);
    if (callee) survey(module, callee, seen, conduct);
    else survey_callee(name, conduct);
  }
}

Conduct function_conduct(const Module *module, const Function *function) {
  Conduct conduct = {0};
  survey(module, function, &(Map){0}, &conduct);
  return conduct;
}

// What follows `key` in the node that `reference`, such as "!12", names; or "".
static const char *field(const Module *module, const char *reference, const char *key) {
  if (!reference || *reference != '!') return "";
  const char *node =
      strstr(module->text, arena_printf(module->arena, "\n!%ld = ", strtol(reference + 1, 0, 10)));
  const char *at = node ? find(node, strchr(node + 1, '\n'), key) : NULL;
  return at ? at + strlen(key) : "";
}

// The string keeps its escapes, and goes back into IR with them.
static const char *string_field(const Module *module, const char *reference, const char *key) {
  const char *at = field(module, reference, key);
  return copy(module->arena, at, at + strcspn(at, "\""));
}

Origin function_origin(const Module *module, const Function *function) {
  const char *node = strstr(function->head, "!dbg ");
  if (node) node += strlen("!dbg ");
  const char *name = string_field(module, node, "(name: \""), *file = field(module, node, "file: ");
  const char *path = string_field(module, file, "filename: \"");
  if (*path != '/')
    path = arena_printf(module->arena, "%s/%s", string_field(module, file, "directory: \""), path);
  return (Origin){*name ? copy(module->arena, name, name + strcspn(name, "<")) : function->name,
                  path, (int)strtol(field(module, node, " line: "), NULL, 10)};
}
