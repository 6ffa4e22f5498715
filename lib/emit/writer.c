// Names, types and blocks; scalars.c and control.c write the ops.
#include "emit/writer_impl.h"
#include "ir/names.h"
#include "ir/types.h"
#include <ctype.h>
#include <string.h>

bool cpp_fail(Writer *w, Op op, const char *format, ...) {
  if (w->failed) return true;
  va_list arguments;
  va_start(arguments, format);
  op_error(op, "%s", arena_vprintf(w->out->arena, format, arguments));
  va_end(arguments);
  return w->failed = true;
}

// Identifiers.

// Keywords, and what C's headers or the compiler may have made a macro or a type.
static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq assert errno half linux main offsetof std stderr stdin"
    " stdout unix EOF INFINITY NAN NULL ";

typedef struct Name {
  const char *text;
  int suffix; // the last one tried on it
  struct Name *next;
} Name;

struct NameSet {
  Map chains; // by hash
};

static const void *hash(const char *text) {
  uintptr_t h = 5381;
  for (; *text; text++) h = h * 33 + (unsigned char)*text;
  return (const void *)(h << 4 | 8); // only ever a key
}

static Name *find_name(const struct NameSet *set, const char *text) {
  Name *name = set ? map_get(&set->chains, hash(text)) : NULL;
  while (name && strcmp(name->text, text) != 0) name = name->next;
  return name;
}

static Name *add_name(Arena *arena, struct NameSet **set, const char *text) {
  if (!*set) *set = ARENA_NEW(arena, struct NameSet, 1);
  Name *name = ARENA_NEW(arena, Name, 1);
  *name = (Name){text, 1, map_get(&(*set)->chains, hash(text))};
  map_put(arena, &(*set)->chains, hash(text), name);
  return name;
}

static bool ends_with(const char *text, const char *end) {
  size_t length = strlen(text), tail = strlen(end);
  return length >= tail && strcmp(text + length - tail, end) == 0;
}

static bool is_reserved(Writer *w, const char *text) {
  size_t length = strlen(text);
  for (const char *at = reserved_words; (at = strstr(at, text)); at++)
    if (at[-1] == ' ' && at[length] == ' ') return true;
  bool is_type = ends_with(text, "_t") && length > 4; // int8_t, size_t; not k_t
  return is_type || ends_with(text, "_MAX") || ends_with(text, "_MIN") ||
         (w->hooks->reserved && w->hooks->reserved(text));
}

static const char *legal_identifier(Writer *w, const char *wish) {
  Arena *arena = w->out->arena;
  char *text = arena_printf(arena, "%s", wish);
  for (char *c = text; *c; c++)
    if (!isascii(*c) || !isalnum(*c)) *c = '_';
  if (!isalpha(*text)) text = arena_printf(arena, "v%s", text);
  return is_reserved(w, text) ? arena_printf(arena, "%s_", text) : text;
}

static const char *unique_identifier(Writer *w, struct NameSet **set, const char *wish) {
  const char *base = legal_identifier(w, wish), *text;
  Name *taken = find_name(*set, base);
  if (!taken) {
    bool clashes = find_name(w->globals, base);
    taken = add_name(w->out->arena, set, base);
    if (!clashes) return base;
  }
  do text = arena_printf(w->out->arena, "%s_%d", base, ++taken->suffix);
  while (find_name(*set, text) || find_name(w->globals, text));
  return add_name(w->out->arena, set, text)->text;
}

const char *cpp_identifier(Writer *w, const char *wish) {
  return unique_identifier(w, &w->names, wish);
}

// A module's functions are named together, so that no name depends on which is asked for first.
const char *cpp_function_name(Writer *w, Op func) {
  if (map_get(&w->values, func.ptr)) return map_get(&w->values, func.ptr);
  FOR_OPS(op, op_block(func)) {
    const char *symbol = op_string_attr(op, "sym_name");
    if (symbol)
      map_put(w->out->arena, &w->values, op.ptr, unique_identifier(w, &w->globals, symbol));
  }
  return map_get(&w->values, func.ptr);
}

void cpp_begin_function(Writer *w) { w->names = NULL; }

// Values.

void cpp_set(Writer *w, Value value, Expression expression) {
  Expression *stored = ARENA_NEW(w->out->arena, Expression, 1);
  *stored = expression;
  map_put(w->out->arena, &w->values, value.ptr, stored);
}

Expression cpp_get(Writer *w, Value value) {
  const Expression *stored = map_get(&w->values, value.ptr);
  if (stored) return *stored;
  cpp_fail(w, value_owner(value), "gives a value of type %s that has no C++ form here",
           type_text(value_type(value)).s);
  return (Expression){.text = "?"};
}

const char *cpp_value(Writer *w, Value value) { return cpp_get(w, value).text; }

const char *cpp_operand(Writer *w, Value value) {
  Expression e = cpp_get(w, value);
  return e.binding == PRIMARY ? e.text : arena_printf(w->out->arena, "(%s)", e.text);
}

const char *cpp_wide_operand(Writer *w, Value value) {
  Expression e = cpp_get(w, value);
  return e.narrow ? arena_printf(w->out->arena, "int64_t(%s)", e.text) : cpp_operand(w, value);
}

void cpp_bind(Writer *w, Value value, const char *expression) {
  cpp_set(w, value, (Expression){.text = expression});
}

const char *cpp_name(Writer *w, Value value, const char *fallback) {
  const char *name = cpp_identifier(w, value_name(value) ? value_name(value) : fallback);
  cpp_bind(w, value, name);
  return name;
}

const char *cpp_declaration(Writer *w, const char *type, const char *name) {
  return arena_printf(w->out->arena, "%s%s%s", type,
                      strchr("*&", type[strlen(type) - 1]) ? "" : " ", name);
}

void cpp_define(Writer *w, Value value, const char *fallback, const char *expression) {
  const char *type = cpp_type(w, value);
  text_line(w->out, "%s%s = %s;", cpp_scalar_type(value_type(value)) ? "const " : "",
            cpp_declaration(w, type, cpp_name(w, value, fallback)), expression);
}

const char *cpp_scalar_type(Type type) {
  const PtoFormat *format = mlirTypeIsAIndex(type) ? dtype_of(type) : format_of(type);
  return format && (format->bits > 8 || format->kind >= PTO_KIND_SIGNED) ? format->cpp : NULL;
}

const char *cpp_type(Writer *w, Value value) {
  const char *type = w->hooks->type ? w->hooks->type(w, value) : NULL;
  if (!type) type = cpp_scalar_type(value_type(value));
  if (type) return type;
  cpp_fail(w, value_owner(value), "has a value of type %s, which has no C++ form",
           type_text(value_type(value)).s);
  return "?";
}

// Blocks.

void cpp_open(Writer *w, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *head = arena_vprintf(w->out->arena, format, arguments);
  va_end(arguments);
  text_line(w->out, "%s%s{", head, *head ? " " : "");
  w->out->depth++;
}

void cpp_close(Writer *w) {
  w->out->depth--;
  text_line(w->out, "}");
}

void cpp_block(Writer *w, Block block) {
  if (block.ptr && mlirBlockGetNextInRegion(block).ptr)
    cpp_fail(w, block_owner(block), "has several blocks; use scf for control flow");
  Op end = block.ptr ? block_terminator(block) : (Op){0};
  FOR_OPS(op, block) {
    if (w->failed) return;
    if (SAME(op, end)) write_control_op(w, op);
    else if (!w->hooks->op(w, op) && !write_scalar_op(w, op) && !write_control_op(w, op))
      cpp_fail(w, op, "has no C++ form");
  }
}
