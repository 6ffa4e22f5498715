// What the files of the tile emitter share.
#ifndef PTO_EMIT_TILE_IMPL_H
#define PTO_EMIT_TILE_IMPL_H

#include "emit/writer.h"
#include "ir/build.h"
#include "pto/row.h"
#include "pto/variables.h"

typedef struct {
  const char *type, *name;
} Alias;

typedef struct {
  Writer writer; // first, so that a hook's writer leads back here
  const Target *target;
  Map forms;   // a view -> its ViewForm
  Map visited; // a function -> whether it is written, or being written

  bool traced;      // the text is for ptoc's runtime, whose reports should name the source
  const char *file; // of the function's last #line
  Map places;       // the locations of ops other than flags and barriers

  // The current function's short names for long types; without `aliases` types are spelled out.
  Text *aliases;
  VEC(Alias) alias_list;
  Map tile_names; // a tile's type -> its alias
} TileWriter;

static inline TileWriter *tile_writer(Writer *w) { return (TileWriter *)w; }

// tile_types.c
const char *tile_value_type(Writer *w, Value value);           // the writer's type hook
const char *tile_type_text(Writer *w, Value value, bool open); // `open`: with DYNAMIC valid extents
const char *elem_type(Writer *w, Op op, Type elem);
const char *pointer_type(Writer *w, Op op, Type type); // NULL for any other type
const char *type_alias(Writer *w, const char *wish, const char *type);

// tile_views.c and tile_storage.c: each `write_` is false for an op that is not its own.
const char *view_type(Writer *w, Value view);
void describe_view(Writer *w, Value view, PtoOperand *out); // as its C++ type does
const char *open_tile(Writer *w, Value tile); // declares it again, with DYNAMIC valid extents
void mark_source_line(Writer *w, Op op);      // directly before its call
bool write_view_op(Writer *w, Op op);
bool write_storage_op(Writer *w, const Instr *in);
const char *fifo_type(Writer *w, Value fifo);

// micro.c: the ops below the tile level.
bool write_micro_op(Writer *w, Op op); // false for any other
void write_micro_prelude(Text *out, Op root);
const char *register_type(Writer *w, Type type); // NULL for any other type
bool is_intrinsic_name(const char *name);
const char *element_text(Writer *w, Value pointer, Value offset, bool stores); // as an lvalue

// tile_calls.c: writes an op as its row's `cpp` says.
void write_instruction(Writer *w, const Instr *in);
const char *enum_member(Writer *w, AttrKind kind, int64_t value);

#endif
