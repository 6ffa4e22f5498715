#include "ir/names.h"
#include <ctype.h>
#include <string.h>

const char *loc_name(Loc loc) {
  return mlirLocationIsAName(loc) ? mlirIdentifierStr(mlirLocationNameGetName(loc)).data : NULL;
}

Loc loc_named(Loc loc, const char *name) {
  if (mlirLocationIsAName(loc)) loc = mlirLocationNameGetChildLoc(loc);
  if (!name || !*name) return loc;
  return mlirLocationNameGet(mlirLocationGetContext(loc), string_ref(name), loc);
}

void value_set_name(Value value, const char *name) {
  Loc loc = loc_named(value_loc(value), name);
  if (value_def(value).ptr) mlirOperationSetLocation(value_def(value), loc);
  else mlirBlockArgumentSetLocation(value, loc);
}

const char *loc_position(Arena *arena, Loc loc) {
  if (mlirLocationIsAName(loc)) return loc_position(arena, mlirLocationNameGetChildLoc(loc));
  if (mlirLocationIsACallSite(loc)) return loc_position(arena, mlirLocationCallSiteGetCallee(loc));
  if (!mlirLocationIsAFileLineColRange(loc)) return NULL;
  MlirStringRef file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(loc));
  return arena_printf(arena, "%.*s:%d", (int)file.length, file.data,
                      mlirLocationFileLineColRangeGetStartLine(loc));
}

typedef struct {
  Arena arena;
  const char *begin, *end;
  VEC(const char *) lines;
} Source;

// Where `loc` points in the source, or NULL.
static const char *find(const Source *source, Loc loc) {
  if (!mlirLocationIsAFileLineColRange(loc)) return NULL;
  int line = mlirLocationFileLineColRangeGetStartLine(loc);
  int column = mlirLocationFileLineColRangeGetStartColumn(loc);
  if (line < 1 || (size_t)line > source->lines.len || column < 1) return NULL;
  const char *start = source->lines.at[line - 1];
  return column <= source->end - start ? start + column - 1 : NULL;
}

static bool is_name_char(char c) { return isalnum((unsigned char)c) || (c && strchr("_$.-", c)); }

static bool is_generated(const char *name) {
  if (strncmp(name, "arg", 3) == 0) name += 3;
  return isdigit((unsigned char)*name);
}

// Names `value` after the `%name` that starts at `percent`.
static void adopt(Source *source, Value value, const char *percent) {
  if (!percent || *percent != '%') return;
  const char *end = percent + 1;
  while (end < source->end && is_name_char(*end)) end++;
  const char *name = arena_printf(&source->arena, "%.*s", (int)(end - percent - 1), percent + 1);
  if (!is_generated(name)) value_set_name(value, name);
}

// An op's location is that of its name; `%result = ` or `%results:2 = ` stands just before.
static const char *result_before(const Source *source, const char *at) {
  if (!at) return NULL;
  while (at > source->begin && isspace((unsigned char)at[-1])) at--;
  if (at == source->begin || *--at != '=') return NULL;
  while (at > source->begin && isspace((unsigned char)at[-1])) at--;
  while (at > source->begin && (is_name_char(at[-1]) || at[-1] == ':')) at--;
  return at > source->begin ? at - 1 : NULL;
}

void adopt_source_names(Op root, MlirStringRef text) {
  Source source = {.begin = text.data, .end = text.data + text.length};
  for (const char *line = source.begin; line;) {
    VEC_PUSH(&source.arena, &source.lines, line);
    line = memchr(line, '\n', (size_t)(source.end - line));
    if (line) line++;
  }
  FOR_NESTED(op, root) {
    if (op_result_count(op) && !op_is(op, "arith.constant"))
      adopt(&source, op_result(op, 0), result_before(&source, find(&source, op_loc(op))));
    for (int r = 0; r < op_region_count(op); r++) {
      Block body = op_body(op, r);
      for (int i = 0; body.ptr && i < block_arg_count(body); i++)
        adopt(&source, block_arg(body, i), find(&source, value_loc(block_arg(body, i))));
    }
  }
  arena_free(&source.arena);
}
