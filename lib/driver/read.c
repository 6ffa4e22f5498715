// What a tool needs to read a module and to report on it.
#include "driver/read.h"
#include "block/block.h"
#include "bridge/bridge.h"
#include "bytecode/bytecode.h"
#include "ir/names.h"
#include "ir/types.h"
#include "migrate/migrate.h"
#include "ptoc/compiler.h"
#include "support/system.h"
#include "target/target.h"
#include <stdio.h>
#include <string.h>

void pto_print_diagnostics(MlirContext context) { br_print_diagnostics(context); }

// PTOAS's MLIR let reinterpret_cast give a static type from dynamic operands, and ours does not.
static void loosen_cast(Op op) {
  if (op_operand_count(op) < 2 || op_result_count(op) != 1) return;
  Type type = value_type(op_result(op, 0));
  if (!type_is_buffer(type) || mlirShapedTypeGetRank(type) > PTO_MAX_RANK) return;
  const int64_t open[PTO_MAX_RANK] = {DYNAMIC, DYNAMIC, DYNAMIC, DYNAMIC, DYNAMIC};
  Shape shape = shape_of(type);
  Attr layout = mlirStridedLayoutAttrGet(op_context(op), DYNAMIC, shape.rank, open);
  FOR_USES(use, op_result(op, 0))
    if (!op_is(use_owner(use), "pto.tload") && !op_is(use_owner(use), "pto.tstore")) return;
  mlirValueSetType(op_result(op, 0), mlirMemRefTypeGet(shape.elem, shape.rank, open, layout,
                                                       mlirMemRefTypeGetMemorySpace(type)));
}

static bool starts_with(MlirStringRef text, const char *magic, size_t length) {
  return text.length >= length && memcmp(text.data, magic, length) == 0;
}

// The rules depend on the target, so it is set before anything is verified.
// A program that has been lowered keeps its own, for pto-set-target to compare.
static bool verify_for(Op module, const char *target, const char *fallback) {
  adopt_device_name(module);
  if (!target && fallback && *fallback && !op_has_attr(module, TARGET_ATTR)) target = fallback;
  FOR_OPS(op, op_body(module, 0))
    if (is_block_kernel(op) || op_has_attr(op, "pto_exec.entry"))
      target = op_has_attr(module, TARGET_ATTR) ? NULL : target;
  if (target)
    op_set_attr(module, TARGET_ATTR, mlirStringAttrGet(op_context(module), string_ref(target)));
  FOR_NESTED(op, module) {
    if (is_memref_reinterpret_cast(op)) loosen_cast(op);
    const char *name = op_string_attr(op, "sym_name");
    if (name && !*name) return op_error(op, "needs a name"); // MLIR reads @"", but cannot print it
  }
  if (!target_of(module)) return false;
  adopt_ptoas_conventions(module);
  return mlirOperationVerify(module);
}

// What is wrong with the token at `at`, if MLIR's parser would not survive it; otherwise NULL.
static const char *fatal_token(const char *at) {
  if (*at == '#' && strspn(at + 1, "0123456789") > 6) // it makes room for so many results
    return "a result's number may have 6 digits, no more";
  if (*at == 'a' && strncmp(at, "array<", 6) == 0 &&
      strncmp(at + 6 + strspn(at + 6, " \t\r\n"), "index", 5) == 0)
    return "an array cannot hold index; use i64";
  return NULL;
}

// Refuses such tokens, and nesting that would overflow the parser's stack.
static bool check_text(Context context, MlirStringRef source, const char *name) {
  enum { DEEPEST = 200 };
  enum { CODE, STRING, COMMENT } state = CODE;
  unsigned line = 1;
  int depth = 0;
  for (const char *at = source.data; at < source.data + source.length; at++) {
    if (*at == ' ' || (*at > 'a' && *at <= 'z')) continue; // most of a file
    if (*at == '\n') line++, state = CODE;
    else if (state == STRING && *at == '\\') at++;
    else if (state != COMMENT && *at == '"') state = state == CODE ? STRING : CODE;
    else if (state != CODE || !*at) continue;
    else if (*at == '/' && at[1] == '/') state = COMMENT;
    else if (*at == '-' && at[1] == '>') at++;
    else if (*at == '(' || *at == '[' || *at == '{' || *at == '<') depth += at[1] != '=';
    else if (*at == ')' || *at == ']' || *at == '}' || *at == '>') depth -= depth && at[1] != '=';
    const char *problem = state == CODE ? fatal_token(at) : NULL;
    if (depth <= DEEPEST && !problem) continue;
    Loc loc = mlirLocationFileLineColGet(context, string_ref(name), line, 1);
    return problem ? loc_error(loc, "%s", problem)
                   : loc_error(loc, "brackets may nest %d deep, no more", DEEPEST);
  }
  return true;
}

static const char *name_of(const char *path) { return strcmp(path, "-") == 0 ? "<stdin>" : path; }
static bool is_pto_bytecode(MlirStringRef source) {
  return starts_with(source, BYTECODE_MAGIC, sizeof BYTECODE_MAGIC);
}
static bool is_text(MlirStringRef source) {
  return !starts_with(source, "ML\xefR", 4) && !is_pto_bytecode(source);
}

static bool read_bytes(Context context, Arena *arena, const char *path, MlirStringRef *out) {
  Text text = {.arena = arena};
  Loc nowhere = mlirLocationUnknownGet(context);
  int error = strcmp(path, "-") == 0 ? read_stream(stdin, &text) : read_file(path, &text);
  *out = mlirStringRefCreate(text_string(&text), text.len);
  if (error) return loc_error(nowhere, "cannot read %s: %s", path, strerror(error));
  if (starts_with(*out, "\xff\xfe", 2) || starts_with(*out, "\xfe\xff", 2))
    return loc_error(nowhere, "%s is in UTF-16; save it as UTF-8", name_of(path));
  if (starts_with(*out, "\xef\xbb\xbf", 3)) out->data += 3, out->length -= 3;
  return !is_text(*out) || check_text(context, *out, name_of(path));
}

bool read_source(Context context, Arena *arena, const char *path, MlirStringRef *out) {
  return read_bytes(context, arena, path, out) &&
         (!is_pto_bytecode(*out) ||
          loc_error(mlirLocationUnknownGet(context),
                    "%s is PTO bytecode; give it to pto-bc decode first", name_of(path)));
}

bool finish_reading(Op module, MlirStringRef source) {
  if (is_text(source)) adopt_source_names(module, source);
  return migrate(module);
}

MlirModule pto_module_read(MlirContext context, const char *path, const char *target,
                           const char *fallback) {
  Arena arena = {0};
  MlirStringRef source;
  MlirModule module = {0};
  if (read_bytes(context, &arena, path, &source))
    module = is_pto_bytecode(source) ? read_bytecode(context, source, name_of(path), check_text)
                                     : br_parse_module(context, source, name_of(path));
  Op op = module.ptr ? mlirModuleGetOperation(module) : (Op){0};
  if (module.ptr && !(verify_for(op, target, fallback) && finish_reading(op, source))) {
    mlirModuleDestroy(module);
    module = (MlirModule){0};
  }
  arena_free(&arena);
  return module;
}
