#include "pto/attrs.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// What the bridge gives for each CType of Ops.td.
#define DECLARE_TYPE(prefix)                                                                       \
  bool prefix##_params(Type type, BrParam *params);                                                \
  Type prefix##_get(Context context, const BrParam *params);
DECLARE_TYPE(pto_tile_buf)
DECLARE_TYPE(pto_multi_tile_buf)
DECLARE_TYPE(pto_ptr)
DECLARE_TYPE(pto_struct)
DECLARE_TYPE(pto_eventid_array)

bool type_is_named(Type type, const char *name) {
  return mlirStringRefEqual(br_type_name(type), string_ref(name));
}

// Elements.

PtoElements elem_bit(Type elem) {
  const PtoFormat *format = format_of(elem);
  return format && format->id != PTO_BOOL ? 1U << format->id : 0;
}

int elem_bytes(Type elem) { return elem_bit(elem) ? format_of(elem)->bytes : 0; }

static bool check_elem(BrParser *p, Type type) {
  return elem_bit(type) || parse_error(p, "%s cannot be an element", type_text(type).s);
}

static bool parse_elem(BrParser *p, Type *out) {
  return br_parse_type(p, out) && check_elem(p, *out);
}

// Tiles.

enum { SPACE, ELEM, ROWS, COLS, V_ROW, V_COL, BLAYOUT, SLAYOUT, FRACTAL, PAD, COMPACT, TILE_KEYS };
static const char *const tile_keys[TILE_KEYS] = {"loc",     "dtype", "rows",    "cols",
                                                 "v_row",   "v_col", "blayout", "slayout",
                                                 "fractal", "pad",   "compact"};
enum { MAX_TILE_EXTENT = 1 << 24 }; // keeps every byte count far from overflow

TileBuf tile_buf(PtoSpace space, Type elem, int64_t rows, int64_t cols, int64_t valid_rows,
                 int64_t valid_cols, TileLayout layout) {
  return (TileBuf){
      space,      elem,           rows,     cols,        valid_rows, valid_cols, layout.col_major,
      layout.box, layout.fractal, PAD_NULL, COMPACT_NULL};
}

Type tile_buf_get(TileBuf t) {
  BrParam params[TILE_KEYS] = {{t.space},      {.type = t.elem}, {t.rows},      {t.cols},
                               {t.valid_rows}, {t.valid_cols},   {t.col_major}, {t.box},
                               {t.fractal},    {t.pad},          {t.compact}};
  return pto_tile_buf_get(mlirTypeGetContext(t.elem), params);
}

bool tile_buf_read(Type type, TileBuf *out) {
  BrParam p[TILE_KEYS];
  if (!pto_tile_buf_params(type, p)) return false;
  if (out)
    *out = (TileBuf){(PtoSpace)p[SPACE].i,
                     p[ELEM].type,
                     p[ROWS].i,
                     p[COLS].i,
                     p[V_ROW].i,
                     p[V_COL].i,
                     p[BLAYOUT].i,
                     (BoxLayout)p[SLAYOUT].i,
                     (int)p[FRACTAL].i,
                     (TilePad)p[PAD].i,
                     (TileCompact)p[COMPACT].i};
  return true;
}

bool left_is_col_major(const Target *target, TileBuf tile) {
  return target_is_host(target) ? tile.col_major : target->spaces[PTO_LEFT].layout.col_major;
}

bool memref_tile_read(Type type, TileBuf *out) {
  if (!type_is_buffer(type)) return false;
  int space = enum_read(mlirMemRefTypeGetMemorySpace(type), ENUM_SPACE);
  if (space < 0 || space > PTO_SCALING) return false;
  Shape shape = shape_of(type);
  int64_t rows = 1, cols = shape.rank ? shape.dims[shape.rank - 1] : 1;
  if (!elem_bit(shape.elem) || cols < 1 || cols > MAX_TILE_EXTENT) return false;
  for (int d = 0; d < shape.rank - 1; d++) {
    if (shape.dims[d] < 1 || shape.dims[d] > MAX_TILE_EXTENT / rows) return false;
    rows *= shape.dims[d];
  }
  TileLayout layout = target_named("a2a3")->spaces[space].layout;
  if (out) *out = tile_buf((PtoSpace)space, shape.elem, rows, cols, rows, cols, layout);
  return true;
}

bool fractal_is_valid(int64_t bytes) {
  return bytes == 16 || bytes == 32 || bytes == 512 || bytes == 1024 || bytes == 4096;
}

void tile_buf_box(TileBuf tile, int64_t *out_rows, int64_t *out_cols) {
  int64_t lines = tile.box ? 16 : 1;
  int64_t along = 1, bytes = elem_bytes(tile.elem);
  if (tile.box && bytes) along = tile.fractal == 1024 ? 16 : MAX(tile.fractal / 16 / bytes, 1);
  *out_rows = tile.box == BOX_COL_MAJOR ? along : lines;
  *out_cols = tile.box == BOX_COL_MAJOR ? lines : along;
}

int64_t tile_buf_bytes(TileBuf tile) {
  // row_plus_one spaces the lines one element further apart.
  bool spaced = tile.compact == COMPACT_ROW_PLUS_ONE;
  int64_t rows = tile.rows + (spaced && tile.col_major);
  return rows * (tile.cols + (spaced && !tile.col_major)) * elem_bytes(tile.elem);
}

int64_t tile_buf_offset(TileBuf tile, int64_t row, int64_t col) {
  int64_t height, width;
  tile_buf_box(tile, &height, &width);
  int64_t box = tile.col_major ? col / width * ceil_div(tile.rows, height) + row / height
                               : row / height * ceil_div(tile.cols, width) + col / width;
  int64_t inside = tile.box == BOX_COL_MAJOR ? col % width * height + row % height
                                             : row % height * width + col % width;
  return (box * height * width + inside) * elem_bytes(tile.elem);
}

static bool parse_tile_field(BrParser *p, int key, BrParam *out) {
  if (!br_expect(p, "=")) return false;
  switch (key) {
  case SPACE: return parse_enum_word(p, ENUM_SPACE, &out->i);
  case ELEM: return parse_elem(p, &out->type);
  case BLAYOUT: return parse_enum_word(p, ENUM_BLAYOUT, &out->i);
  case SLAYOUT: return parse_enum_word(p, ENUM_SLAYOUT, &out->i);
  case V_ROW:
  case V_COL:
    if (br_accept(p, "?")) out->i = -1;
    else if (!br_parse_int(p, &out->i)) return false;
    if (out->i == -1) out->i = DYNAMIC;
    return true;
  default: return br_parse_int(p, &out->i);
  }
}

// `loc=vec, dtype=f32, ...`, after its first word.
static bool parse_long_tile(BrParser *p, BrParam *params) {
  if (!parse_tile_field(p, SPACE, &params[SPACE])) return false;
  for (int key = ELEM; key < TILE_KEYS; key++) {
    if (key == COMPACT ? !br_accept(p, ",") : !br_expect(p, ",")) return key == COMPACT;
    if (!br_expect(p, tile_keys[key]) || !parse_tile_field(p, key, &params[key])) return false;
  }
  return true;
}

// `vec, 16x64xf32, valid=?x64, ...`. With `counted`, it ends after the `, count` of a
// multi_tile_buf.
static bool parse_short_tile(BrParser *p, BrParam *params, bool counted) {
  int64_t dims[2];
  int rank;
  if (!parse_enum_word(p, ENUM_SPACE, &params[SPACE].i) || !br_expect(p, ",") ||
      !br_parse_dims(p, dims, 2, &rank) || !parse_elem(p, &params[ELEM].type))
    return false;
  if (rank != 2) return parse_error(p, "a tile has 2 dimensions, not %d", rank);
  params[ROWS].i = params[V_ROW].i = dims[0];
  params[COLS].i = params[V_COL].i = dims[1];
  params[FRACTAL].i = 512;
  for (unsigned seen = 0; br_accept(p, ",");) {
    if (counted && br_accept(p, "count")) return true;
    int key = br_accept(p, "valid") ? V_ROW : BLAYOUT;
    while (key != V_ROW && key < TILE_KEYS && !br_accept(p, tile_keys[key])) key++;
    if (key == TILE_KEYS)
      return br_error(p, "expected valid, blayout, slayout, fractal, pad or compact");
    if (seen & 1U << key)
      return parse_error(p, "%s is given twice", key == V_ROW ? "valid" : tile_keys[key]);
    seen |= 1U << key;
    if (key != V_ROW) {
      if (!parse_tile_field(p, key, &params[key])) return false;
      continue;
    }
    if (!br_expect(p, "=") || !br_parse_extents(p, dims, 2, &rank)) return false;
    if (rank != 2) return parse_error(p, "valid has 2 extents, not %d", rank);
    params[V_ROW].i = dims[0];
    params[V_COL].i = dims[1];
  }
  return !counted || br_error(p, "expected count");
}

static bool check_field(BrParser *p, const BrParam *params, int key, int64_t low, int64_t high) {
  int64_t value = params[key].i;
  if (value == DYNAMIC)
    return key == V_ROW || key == V_COL || parse_error(p, "%s must be static", tile_keys[key]);
  return (value >= low && value <= high) ||
         parse_error(p, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, tile_keys[key],
                     low, high, value);
}

static bool check_tile_fields(BrParser *p, const BrParam *params) {
  if (params[SPACE].i >= PTO_SPACE_COUNT) return br_error(p, "a tile cannot be in global memory");
  if (params[SPACE].i > PTO_SCALING) return br_error(p, "MX scales are written as `scaling`");
  if (!fractal_is_valid(params[FRACTAL].i))
    return parse_error(p, "fractal must be 16, 32, 512, 1024 or 4096, not %" PRId64,
                       params[FRACTAL].i);
  return check_field(p, params, ROWS, 1, MAX_TILE_EXTENT) &&
         check_field(p, params, COLS, 1, MAX_TILE_EXTENT) &&
         check_field(p, params, V_ROW, 0, params[ROWS].i) &&
         check_field(p, params, V_COL, 0, params[COLS].i) &&
         check_field(p, params, PAD, 0, PAD_MIN) &&
         check_field(p, params, COMPACT, 0, COMPACT_ROW_PLUS_ONE);
}

static bool parse_tile_fields(BrParser *p, BrParam *params) {
  return (br_accept(p, "loc") ? parse_long_tile(p, params) : parse_short_tile(p, params, false)) &&
         check_tile_fields(p, params) && br_expect(p, ">");
}

bool pto_tile_buf_parse(BrParser *p, BrParam *params) {
  return br_expect(p, "<") && parse_tile_fields(p, params);
}

bool parse_tile_buf_body(BrParser *p, Type *out) {
  BrParam params[TILE_KEYS] = {0};
  if (!parse_tile_fields(p, params)) return false;
  *out = pto_tile_buf_get(br_context(p), params);
  return true;
}

static void print_extent(BrPrinter *p, int64_t extent) {
  if (extent == DYNAMIC) br_print(p, "?");
  else br_print_int(p, extent);
}

// The long spelling, which every reader of .pto knows.
void pto_tile_buf_print(BrPrinter *p, const BrParam *params) {
  for (int key = 0; key < (params[COMPACT].i ? TILE_KEYS : COMPACT); key++) {
    br_print(p, key ? ", " : "<");
    br_print(p, tile_keys[key]);
    br_print(p, "=");
    if (key == ELEM) br_print_type(p, params[key].type);
    else if (key == SPACE) br_print(p, enumeration(ENUM_SPACE)->words[params[key].i]);
    else if (key == BLAYOUT) br_print(p, enumeration(ENUM_BLAYOUT)->words[params[key].i]);
    else if (key == SLAYOUT) br_print(p, enumeration(ENUM_SLAYOUT)->words[params[key].i]);
    else print_extent(p, params[key].i);
  }
  br_print(p, ">");
}

int64_t slot_bytes(TileBuf slot) {
  return round_up(tile_buf_bytes(slot), MAX(target_named("a2a3")->spaces[slot.space].alignment, 1));
}

bool multi_tile_buf_read(Type type, TileBuf *out_slot, int *out_count) {
  BrParam params[2];
  if (!pto_multi_tile_buf_params(type, params)) return false;
  if (out_count) *out_count = (int)params[1].i;
  return tile_buf_read(params[0].type, out_slot);
}

// A tile_buf, or the short spelling of its fields; and then `, count`.
static bool parse_slot(BrParser *p, Type *out) {
  if (br_accept_type(p, out))
    return out->ptr &&
           (tile_buf_read(*out, NULL) ||
            parse_error(p, "a slot is a tile_buf, not %s", type_text(*out).s)) &&
           br_expect(p, ",") && br_expect(p, "count");
  BrParam params[TILE_KEYS] = {0};
  if (!parse_short_tile(p, params, true) || !check_tile_fields(p, params)) return false;
  *out = pto_tile_buf_get(br_context(p), params);
  return true;
}

bool pto_multi_tile_buf_parse(BrParser *p, BrParam *params) {
  if (!br_expect(p, "<") || !parse_slot(p, &params[0].type) || !br_expect(p, "=") ||
      !br_parse_int(p, &params[1].i))
    return false;
  if (params[1].i < 2 || params[1].i > 16)
    return parse_error(p, "count must be from 2 to 16, not %" PRId64, params[1].i);
  return br_expect(p, ">");
}

void pto_multi_tile_buf_print(BrPrinter *p, const BrParam *params) {
  br_print(p, "<");
  br_print_type(p, params[0].type);
  br_print(p, ", count=");
  br_print_int(p, params[1].i);
  br_print(p, ">");
}

// Global memory and arrays.

// The hardware's names for the spaces, which a pointer's type uses.
static const char *const buffer_names[] = {
    [PTO_VEC] = "ub",  [PTO_MAT] = "l1",  [PTO_LEFT] = "l0a",  [PTO_RIGHT] = "l0b",
    [PTO_ACC] = "l0c", [PTO_BIAS] = "bt", [PTO_SCALING] = "fb"};

Type ptr_get(Type elem) {
  return pto_ptr_get(mlirTypeGetContext(elem), (BrParam[]){{.type = elem}, {SPACE_GM}});
}

bool ptr_read(Type type, Type *out_elem) {
  BrParam params[2];
  if (!pto_ptr_params(type, params) || params[1].i != SPACE_GM) return false;
  if (out_elem) *out_elem = params[0].type;
  return true;
}

Type local_ptr_get(Type elem, PtoSpace space) {
  return pto_ptr_get(mlirTypeGetContext(elem), (BrParam[]){{.type = elem}, {space}});
}

bool local_ptr_read(Type type, Type *out_elem, PtoSpace *out_space) {
  BrParam params[2];
  if (!pto_ptr_params(type, params) || params[1].i == SPACE_GM) return false;
  if (out_elem) *out_elem = params[0].type;
  if (out_space) *out_space = (PtoSpace)params[1].i;
  return true;
}

static bool parse_ptr_space(BrParser *p, int64_t *out) {
  for (*out = 0; *out < (int64_t)COUNT(buffer_names); ++*out)
    if (br_accept(p, buffer_names[*out])) return true;
  return parse_enum_word(p, ENUM_SPACE, out) &&
         (*out == SPACE_GM || *out <= PTO_SCALING || br_error(p, "no pointer leads there"));
}

static bool parse_ptr_fields(BrParser *p, BrParam *params) {
  params[1].i = SPACE_GM;
  if (!br_parse_type(p, &params[0].type)) return false;
  if (type_is_named(params[0].type, "pto.bf16x2")) // only VMI has such lanes, and moves their bits
    params[0].type = dtype_type(br_context(p), PTO_U32);
  return check_elem(p, params[0].type) &&
         (!br_accept(p, ",") || parse_ptr_space(p, &params[1].i)) && br_expect(p, ">");
}

bool parse_ptr_body(BrParser *p, Type *out) {
  BrParam params[2];
  if (!parse_ptr_fields(p, params)) return false;
  *out = pto_ptr_get(br_context(p), params);
  return true;
}

bool pto_ptr_parse(BrParser *p, BrParam *params) {
  return br_expect(p, "<") && parse_ptr_fields(p, params);
}

void pto_ptr_print(BrPrinter *p, const BrParam *params) {
  br_print(p, "<");
  br_print_type(p, params[0].type);
  if (params[1].i != SPACE_GM) br_print(p, ", "), br_print(p, buffer_names[params[1].i]);
  br_print(p, ">");
}

bool struct_read(Type type, Type *out_fields) {
  BrParam param;
  if (!pto_struct_params(type, &param)) return false;
  if (out_fields) *out_fields = param.type;
  return true;
}

bool pto_struct_parse(BrParser *p, BrParam *params) {
  Arena arena = {0};
  TypeVec fields = {0};
  bool ok = br_expect(p, "<");
  for (Type field; ok && (!fields.len || br_accept(p, ","));) {
    ok = br_parse_type(p, &field) &&
         (elem_bit(field) || struct_read(field, NULL) ||
          parse_error(p, "a field is a scalar or a struct, not %s", type_text(field).s));
    if (ok) VEC_PUSH(&arena, &fields, field);
  }
  if (ok) params->type = mlirTupleTypeGet(br_context(p), (intptr_t)fields.len, fields.at);
  arena_free(&arena);
  return ok && br_expect(p, ">");
}

void pto_struct_print(BrPrinter *p, const BrParam *params) {
  for (intptr_t i = 0; i < mlirTupleTypeGetNumTypes(params->type); i++) {
    br_print(p, i ? ", " : "<");
    br_print_type(p, mlirTupleTypeGetType(params->type, i));
  }
  br_print(p, ">");
}

static bool parse_shaped(BrParser *p, BrParam *params) {
  Shape shape = {0};
  if (!br_expect(p, "<") || !br_parse_dims(p, shape.dims, PTO_MAX_RANK, &shape.rank) ||
      !br_parse_type(p, &shape.elem))
    return false;
  if (!elem_bit(shape.elem) && !mlirTypeIsAIndex(shape.elem) && !mlirTypeIsAInteger(shape.elem))
    return parse_error(p, "%s cannot be an element", type_text(shape.elem).s);
  if (!shape.rank) return br_error(p, "expected at least one dimension");
  params->type = tensor_type(shape);
  return br_expect(p, ">");
}

static void print_shaped(BrPrinter *p, const BrParam *params) {
  Shape shape = shape_of(params->type);
  br_print(p, "<");
  for (int d = 0; d < shape.rank; d++) {
    print_extent(p, shape.dims[d]);
    br_print(p, "x");
  }
  br_print_type(p, shape.elem);
  br_print(p, ">");
}

#define SHAPED_TYPE(prefix)                                                                        \
  DECLARE_TYPE(prefix)                                                                             \
  bool prefix##_parse(BrParser *p, BrParam *params) { return parse_shaped(p, params); }            \
  void prefix##_print(BrPrinter *p, const BrParam *params) { print_shaped(p, params); }
SHAPED_TYPE(pto_shaped_tensor_view)
SHAPED_TYPE(pto_shaped_partition_tensor_view)
SHAPED_TYPE(pto_shaped_local_array)
SHAPED_TYPE(pto_shaped_tile)

static bool read_shaped(bool (*params)(Type, BrParam *), Type type, Shape *out) {
  BrParam param;
  if (!params(type, &param)) return false;
  if (out) *out = shape_of(param.type);
  return true;
}

Type tensor_view_get(Shape shape) {
  BrParam param = {.type = tensor_type(shape)};
  return pto_shaped_tensor_view_get(mlirTypeGetContext(shape.elem), &param);
}

bool tensor_view_read(Type type, Shape *out) {
  return read_shaped(pto_shaped_tensor_view_params, type, out);
}

Type partition_view_get(Shape shape) {
  BrParam param = {.type = tensor_type(shape)};
  return pto_shaped_partition_tensor_view_get(mlirTypeGetContext(shape.elem), &param);
}

bool partition_view_read(Type type, Shape *out) {
  return read_shaped(pto_shaped_partition_tensor_view_params, type, out);
}

Type local_array_get(Shape shape) {
  BrParam param = {.type = tensor_type(shape)};
  return pto_shaped_local_array_get(mlirTypeGetContext(shape.elem), &param);
}

bool local_array_read(Type type, Shape *out) {
  BrParam size;
  if (!pto_eventid_array_params(type, &size))
    return read_shaped(pto_shaped_local_array_params, type, out);
  if (out) *out = (Shape){1, {size.i}, mlirIndexTypeGet(mlirTypeGetContext(type))};
  return true;
}

bool pto_eventid_array_parse(BrParser *p, BrParam *params) {
  return br_expect(p, "<") && br_parse_int(p, &params->i) && br_expect(p, ">");
}

void pto_eventid_array_print(BrPrinter *p, const BrParam *params) {
  br_print(p, "<");
  br_print_int(p, params->i);
  br_print(p, ">");
}
