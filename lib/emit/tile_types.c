// The C++ types of tiles, pointers and handles.
#include "emit/tile.h"
#include "emit/tile_impl.h"
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const struct {
  const char *name, *cpp;
} named_types[] = {
    {"pto.async_session", "comm::AsyncSession"},
    {"pto.async_event", "comm::AsyncEvent"},
    {"pto.prefetch_async_context", "PrefetchAsyncContext"},
};

static const char *named_type(Type type) {
  for (size_t i = 0; i < COUNT(named_types); i++)
    if (type_is_named(type, named_types[i].name)) return named_types[i].cpp;
  return NULL;
}

const char *elem_type(Writer *w, Op op, Type elem) {
  const char *name = format_of(elem) ? format_of(elem)->cpp : cpp_scalar_type(elem);
  if (!name) cpp_fail(w, op, "has elements of type %s, which has no C++ form", type_text(elem).s);
  return name ? name : "?";
}

const char *type_alias(Writer *w, const char *wish, const char *type) {
  TileWriter *t = tile_writer(w);
  if (!t->aliases) return type;
  FOR_EACH(alias, t->alias_list)
    if (strcmp(alias->type, type) == 0) return alias->name;
  const char *name = cpp_identifier(w, wish);
  VEC_PUSH(w->out->arena, &t->alias_list, (Alias){type, name});
  text_line(t->aliases, "using %s = %s;", name, type);
  return name;
}

static int64_t extent(int64_t value) { return value == DYNAMIC ? -1 : value; }

static const char *spell_tile(Writer *w, Op op, TileBuf tile, const char *space) {
  int64_t line = tile_buf_bytes(tile) / (tile.col_major ? tile.cols : tile.rows);
  if (!tile.box && line % tile_writer(w)->target->row_bytes)
    loc_warning(op_loc(op),
                "the chip's headers will refuse this %" PRId64 "x%" PRId64
                " tile: its %s are %" PRId64
                " bytes long, but must be a multiple of 32. Pad it, and give it valid extents",
                tile.rows, tile.cols, tile.col_major ? "columns" : "rows", line);
  Text text = {.arena = w->out->arena};
  text_printf(&text, "Tile<TileType::%s, %s, %" PRId64 ", %" PRId64, space,
              elem_type(w, op, tile.elem), tile.rows, tile.cols);
  // Trailing arguments that are the defaults are left out.
  int needed = tile.compact                                                   ? 5
               : tile.pad                                                     ? 4
               : tile.box || tile.fractal != 512                              ? 3
               : tile.valid_rows != tile.rows || tile.valid_cols != tile.cols ? 2
                                                                              : tile.col_major;
  if (needed >= 1) text_printf(&text, ", %s", enum_member(w, ENUM_BLAYOUT, tile.col_major));
  if (needed >= 2)
    text_printf(&text, ", %" PRId64 ", %" PRId64, extent(tile.valid_rows), extent(tile.valid_cols));
  if (needed >= 3)
    text_printf(&text, ", %s, %d", enum_member(w, ENUM_SLAYOUT, tile.box), tile.fractal);
  if (needed >= 4) text_printf(&text, ", %s", enum_member(w, ENUM_PAD, tile.pad));
  if (needed >= 5) text_printf(&text, ", %s", enum_member(w, ENUM_COMPACT, tile.compact));
  text_printf(&text, ">");
  return text.at;
}

// A part of a tile has a C++ type of its own, which a variable cannot share with any other.
static TileBuf variable_tile(Writer *w, Value value) {
  TileBuf tile = tile_storage(value), written;
  tile_buf_read(value_type(value), &written);
  if (tile.rows == written.rows && tile.cols == written.cols) return tile;
  bool crosses;
  if (same_variable(w->out->arena, value, &crosses).len > 1 || crosses)
    cpp_fail(w, value_def(value),
             "gives a strided tile, which cannot be yielded, selected or "
             "passed to a function; copy it with pto.tmov");
  return tile;
}

const char *tile_type_text(Writer *w, Value value, bool open) {
  TileWriter *t = tile_writer(w);
  TileBuf tile = variable_tile(w, value);
  if (open) tile.valid_rows = tile.valid_cols = DYNAMIC, tile.pad = 0;
  if (tile.space == PTO_LEFT) tile.col_major = left_is_col_major(t->target, tile);
  const char *space = enumeration(ENUM_SPACE)->members[physical_space(value, tile.space)];
  if (!t->aliases) return spell_tile(w, value_owner(value), tile, space);
  const void *key = tile_buf_get(tile).ptr;
  if (!map_get(&t->tile_names, key) || tile.space == PTO_SCALING) {
    const char *wish = arena_printf(w->out->arena, "%s_%" PRId64 "x%" PRId64 "_%s", space,
                                    tile.rows, tile.cols, type_text(tile.elem).s);
    map_put(w->out->arena, &t->tile_names, key,
            type_alias(w, wish, spell_tile(w, value_owner(value), tile, space)));
  }
  return map_get(&t->tile_names, key);
}

const char *pointer_type(Writer *w, Op op, Type type) {
  static const char *const qualifiers[] = {[PTO_VEC] = "__ubuf__",    [PTO_MAT] = "__cbuf__",
                                           [PTO_LEFT] = "__ca__",     [PTO_RIGHT] = "__cb__",
                                           [PTO_ACC] = "__cc__",      [PTO_BIAS] = "",
                                           [PTO_SCALING] = "__fbuf__"};
  Type elem;
  PtoSpace space;
  bool local = local_ptr_read(type, &elem, &space);
  if (!local && !ptr_read(type, &elem)) return NULL;
  return arena_printf(w->out->arena, "%s %s *", local ? qualifiers[space] : "__gm__",
                      elem_type(w, op, elem));
}

const char *tile_value_type(Writer *w, Value value) {
  Type type = value_type(value);
  Shape array;
  Arena *arena = w->out->arena;
  if (tile_buf_read(type, NULL)) {
    bool is_parameter = !value_def(value).ptr && is_func_func(value_owner(value));
    bool in_signature = is_parameter && !tile_writer(w)->aliases;
    return in_signature ? arena_printf(arena, "%s &", tile_type_text(w, value, false))
                        : tile_type_text(w, value, false);
  }
  if (ptr_read(type, NULL) || local_ptr_read(type, NULL, NULL))
    return pointer_type(w, value_owner(value), type);
  if (tensor_view_read(type, NULL) || partition_view_read(type, NULL)) return view_type(w, value);
  if (register_type(w, type)) return register_type(w, type);
  unsigned kinds = kinds_of(type);
  if (kinds & KIND_FIFO) return fifo_type(w, value);
  if (local_array_read(type, &array) && array.rank == 1)
    return arena_printf(arena, "%s *", elem_type(w, value_owner(value), elem_of(type)));
  return kinds & KIND_COUNTS ? "MrgSortExecutedNumList"
         : format_of(type)   ? format_of(type)->cpp
                             : named_type(type);
}
