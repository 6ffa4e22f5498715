// The types of the pto dialect, as plain structs. A `_read` is false for any other type.
#ifndef PTO_PTO_TYPES_H
#define PTO_PTO_TYPES_H

#include "ir/types.h"
#include "target/target.h"

typedef enum { PAD_NULL, PAD_ZERO, PAD_MAX, PAD_MIN } TilePad;
typedef enum { COMPACT_NULL, COMPACT_NORMAL, COMPACT_ROW_PLUS_ONE } TileCompact;

// !pto.tile_buf: a mutable two-dimensional buffer on the chip.
typedef struct {
  PtoSpace space;
  Type elem;
  int64_t rows, cols;
  int64_t valid_rows, valid_cols; // DYNAMIC: given when the tile is allocated
  bool col_major;
  BoxLayout box;
  int fractal;
  TilePad pad;
  TileCompact compact;
} TileBuf;

// `rows` and `cols` are physical, and taken as they are: the caller rounds them up.
TileBuf tile_buf(PtoSpace space, Type elem, int64_t rows, int64_t cols, int64_t valid_rows,
                 int64_t valid_cols, TileLayout layout);
Type tile_buf_get(TileBuf tile);
bool tile_buf_read(Type type, TileBuf *out); // `out` may be NULL, here and below
int64_t tile_buf_bytes(TileBuf tile);
// Where an element lies, in bytes from the tile's start.
int64_t tile_buf_offset(TileBuf tile, int64_t row, int64_t col);
static inline bool value_is_tile_buf(Value v) { return tile_buf_read(value_type(v), NULL); }

// !pto.multi_tile_buf: `count` tiles of one type, taken in rotation.
bool multi_tile_buf_read(Type type, TileBuf *out_slot, int *out_count);
int64_t slot_bytes(TileBuf slot); // from one to the next, so that each is aligned

// !pto.ptr: global memory.
Type ptr_get(Type elem);
bool ptr_read(Type type, Type *out_elem);
// !pto.ptr<f32, ub>: an address in one of a core's own spaces.
bool local_ptr_read(Type type, Type *out_elem, PtoSpace *out_space);
Type local_ptr_get(Type elem, PtoSpace space);

// !pto.struct: scalars and other structs, as the members of a tuple.
bool struct_read(Type type, Type *out_fields);

// !pto.tensor_view and !pto.partition_tensor_view: a strided tensor, and a window on one.
Type tensor_view_get(Shape shape);
bool tensor_view_read(Type type, Shape *out);
Type partition_view_get(Shape shape);
bool partition_view_read(Type type, Shape *out);

// !pto.local_array and !pto.eventid_array, whose elements are indices.
Type local_array_get(Shape shape);
bool local_array_read(Type type, Shape *out);

// The memref form: a memref in an on-chip space is a tile of its last dimension by all the others,
// with the layout usual there. Any other memref is global memory.
bool memref_tile_read(Type type, TileBuf *out);

PtoElements elem_bit(Type elem); // 0 for a type that cannot be an element
int elem_bytes(Type elem);       // likewise

// On a chip, the order of a left tile's boxes is the chip's, whatever the type says.
bool left_is_col_major(const Target *target, TileBuf tile);

// The rows and columns of one box; 1 by 1 for a tile without boxes.
void tile_buf_box(TileBuf tile, int64_t *out_rows, int64_t *out_cols);
bool fractal_is_valid(int64_t bytes);
bool type_is_named(Type type, const char *name); // "pto.pipe"

// For op syntax that leaves out `!pto.name`: the rest of the type, after its `<`.
struct BrParser;
bool parse_tile_buf_body(struct BrParser *p, Type *out);
bool parse_ptr_body(struct BrParser *p, Type *out);

#endif
