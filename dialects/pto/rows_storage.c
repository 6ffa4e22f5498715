// Declaring tiles, and viewing them and global memory.
#include "pto/rows.h"
#include "pto/rules.h"
#include <inttypes.h>

static Type result_type(const Instr *in) { return value_type(op_result(in->op, 0)); }

static bool check_given(const Instr *in, const char *slot, int64_t valid, int64_t physical) {
  Value value = instr_value(in, slot);
  if (valid == DYNAMIC && !value.ptr)
    return op_error(in->op, "needs %s, since the type leaves that extent open", slot);
  if (valid != DYNAMIC && value.ptr)
    return op_error(in->op, "takes no %s, since the type fixes it at %" PRId64, slot, valid);
  return check_range(in, slot, constant_or_dynamic(value), 0, physical);
}

// The chips' Tile<> asserts the same.
static bool check_whole_lines(const Instr *in, TileBuf tile) {
  enum { BLOCK_BYTES = 32, MX_FRACTAL = 32 };
  int64_t height, width, line = (tile.col_major ? tile.rows : tile.cols) * elem_bytes(tile.elem);
  if (tile.fractal == 16) return op_error(in->op, "fractal must be 32, 512 or 1024, not 16");
  if (!tile.box)
    return line % BLOCK_BYTES == 0 ||
           op_error(in->op, "needs %s of a multiple of %d bytes, not %" PRId64,
                    tile.col_major ? "columns" : "rows", BLOCK_BYTES, line);
  tile_buf_box(tile, &height, &width);
  bool any_rows = tile.rows == 1 || tile.space == PTO_VEC || tile.fractal == MX_FRACTAL;
  return ((any_rows || tile.rows % height == 0) && tile.cols % width == 0) ||
         op_error(in->op,
                  "needs whole boxes of %" PRId64 "x%" PRId64 ", which %" PRId64 "x%" PRId64
                  " is not",
                  height, width, tile.rows, tile.cols);
}

static bool verify_alloc(const Instr *in) {
  TileAlloc alloc;
  isa_tile_alloc(in->op, &alloc);
  if (type_is_buffer(result_type(in))) return op_error(in->op, "gives a tile_buf, not a memref");
  if (alloc.tile.fractal == 4096 && !instr_chip(in)->is_host)
    return op_error(in->op, "fractal=4096 needs the cpu target");
  if (alloc.count > 1 && alloc.tile.compact == COMPACT_ROW_PLUS_ONE)
    return op_error(in->op, "cannot hold row_plus_one tiles, which are larger than their shape");
  if (op_has_attr(in->op, "pto.multi_buffer_addrs"))
    return op_error(in->op, "cannot have pto.multi_buffer_addrs: its slots follow one another");
  if (!instr_chip(in)->is_host && is_under_rules(in->op) && !check_whole_lines(in, alloc.tile))
    return false;
  return check_given(in, "valid_row", alloc.tile.valid_rows, alloc.tile.rows) &&
         check_given(in, "valid_col", alloc.tile.valid_cols, alloc.tile.cols);
}

static bool verify_slot(const Instr *in) {
  TileBuf slot;
  int count;
  multi_tile_buf_read(value_type(instr_value(in, "source")), &slot, &count);
  if (!SAME(tile_buf_get(slot), result_type(in)))
    return op_error(in->op, "result must be %s", type_text(tile_buf_get(slot)).s);
  return check_range(in, "slot", constant_or_dynamic(instr_value(in, "slot")), 0, count - 1);
}

static bool verify_same_type(const Instr *in) {
  Type source = value_type(op_operand(in->op, 0));
  return SAME(source, result_type(in)) ||
         op_error(in->op, "result must be %s, not %s", type_text(source).s,
                  type_text(result_type(in)).s);
}

static bool verify_assign(const Instr *in) {
  TileBuf tile = instr_tile(in, "tile");
  int64_t address = constant_or_dynamic(instr_value(in, "addr"));
  int64_t alignment = target_of(in->op)->spaces[tile.space].alignment;
  if (address != DYNAMIC && alignment && address % alignment)
    return op_error(in->op, "has the address %" PRId64 ", but %s needs a multiple of %" PRId64,
                    address, space_name(tile.space), alignment);
  return verify_same_type(in);
}

static bool verify_address(const Instr *in) {
  PtoSpace space, own = instr_tile(in, "source").space;
  local_ptr_read(result_type(in), NULL, &space);
  return check_same_elem(in, "source", "result") &&
         (space == own || op_error(in->op, "result must point into %s", space_name(own)));
}

// -1 for an integer.
static int pointed_space(Type type) {
  PtoSpace space;
  return local_ptr_read(type, NULL, &space) ? (int)space
         : kinds_of(type) & KIND_PTR        ? SPACE_GM
                                            : -1;
}

static bool verify_pointer_cast(const Instr *in) {
  Type from = value_type(op_operand(in->op, 0)), to = result_type(in);
  int a = pointed_space(from), b = pointed_space(to);
  if (a >= 0 && b >= 0) return a == b || op_error(in->op, "cannot change a pointer's space");
  return (MAX(a, b) >= 0 && kinds_of(a < 0 ? from : to) & KIND_I64) ||
         op_error(in->op, "converts a pointer to another, or to or from an i64");
}

// Nothing tells which tensor such an address is in, so no tile may be moved through it.
static bool verify_from_integer(const Instr *in) {
  FOR_USES(use, op_result(in->op, 0))
    if (!is_pto_load_scalar(use_owner(use)) && !is_pto_store_scalar(use_owner(use)))
      return op_error(in->op, "gives a pointer only for load_scalar and store_scalar, not for %s",
                      op_name(use_owner(use)));
  return true;
}

static bool verify_set_valid(const Instr *in) {
  TileBuf tile = instr_tile(in, "source");
  if (tile.valid_rows != DYNAMIC || tile.valid_cols != DYNAMIC)
    return op_error(in->op, "source must be a tile_buf with v_row=? and v_col=?");
  return check_given(in, "valid_row", DYNAMIC, tile.rows) &&
         check_given(in, "valid_col", DYNAMIC, tile.cols);
}

static int64_t size_at(Attr sizes, int i) {
  return mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(sizes, i));
}

// subset cuts a tile into buffers that are used in turn, so an offset past the source's valid
// extent wraps around: each buffer is as valid as the first.
static int64_t subset_extent(int64_t valid, int64_t size, Value offset) {
  int64_t start = constant_or_dynamic(offset);
  if (valid == DYNAMIC || start < 0) return DYNAMIC;
  return valid ? MIN(size, valid - start % valid) : 0;
}

Type subset_type(TileBuf whole, Attr sizes, Value row, Value col) {
  TileBuf part = whole;
  part.rows = size_at(sizes, 0);
  part.cols = size_at(sizes, 1);
  part.valid_rows = subset_extent(whole.valid_rows, part.rows, row);
  part.valid_cols = subset_extent(whole.valid_cols, part.cols, col);
  return tile_buf_get(part);
}

static bool check_axis(const Instr *in, const char *slot, int64_t size, int64_t whole,
                       int64_t box) {
  int64_t offset = constant_or_dynamic(instr_value(in, slot));
  if (!check_range(in, "a size", size, 1, whole) || !check_range(in, slot, offset, 0, whole - size))
    return false;
  return ((size % box == 0 || size == whole) && (offset == DYNAMIC || offset % box == 0)) ||
         op_error(in->op, "%s and its size must be multiples of %" PRId64 ", to take whole boxes",
                  slot, box);
}

// The result's type decides, so an operand that says otherwise would be ignored.
static bool check_stated(const Instr *in, const char *slot, int64_t valid, int64_t physical) {
  int64_t given = constant_or_dynamic(instr_value(in, slot));
  return check_range(in, slot, given, 0, physical) && check_equal(in, slot, given, valid);
}

static bool verify_part(const Instr *in) {
  TileBuf whole = instr_tile(in, "source"), part;
  tile_read(result_type(in), &part);
  Attr sizes = op_attr(in->op, "sizes");
  int64_t height, width;
  tile_buf_box(whole, &height, &width);
  // Down a column of such boxes the rows follow evenly, so a load may start at any of them.
  if (whole.space == PTO_MAT && whole.col_major && whole.box == BOX_ROW_MAJOR &&
      is_pto_subview(in->op))
    height = 1;
  if (!check_equal(in, "the number of sizes", mlirArrayAttrGetNumElements(sizes), 2) ||
      !check_axis(in, "row", size_at(sizes, 0), whole.rows, height) ||
      !check_axis(in, "col", size_at(sizes, 1), whole.cols, width))
    return false;
  if (type_is_buffer(value_type(instr_value(in, "source"))) || type_is_buffer(result_type(in)))
    return op_error(in->op, "takes and gives a tile_buf, not a memref");
  if (part.space != whole.space || part.col_major != whole.col_major || part.box != whole.box)
    return op_error(in->op, "result must have the space and the layout of source");
  return check_same_elem(in, "source", "result") &&
         check_equal(in, "the result's rows", part.rows, size_at(sizes, 0)) &&
         check_equal(in, "the result's cols", part.cols, size_at(sizes, 1)) &&
         check_stated(in, "valid_row", part.valid_rows, part.rows) &&
         check_stated(in, "valid_col", part.valid_cols, part.cols);
}

static bool verify_reinterpretation(const Instr *in) {
  TileBuf from = instr_tile(in, "src"), to;
  tile_read(result_type(in), &to);
  if (from.space != to.space)
    return op_error(in->op, "result must be in %s, not %s", space_name(from.space),
                    space_name(to.space));
  if (!from.box != !to.box) return op_error(in->op, "cannot add boxes or take them away");
  int64_t bytes = tile_buf_bytes(from);
  if (is_pto_treshape(in->op))
    return check_equal(in, "the result's bytes", tile_buf_bytes(to), bytes);
  return check_range(in, "the result's bytes", tile_buf_bytes(to), 1, bytes);
}

static bool check_lists(const Instr *in, const char *first, const char *second, int rank) {
  int a = instr_group(in, first).count, b = instr_group(in, second).count;
  return (a == rank && b == rank) ||
         op_error(in->op, "%s and %s must have %d entries each, not %d and %d", first, second, rank,
                  a, b);
}

static Shape view_shape(Type type) {
  Shape shape;
  return tensor_view_read(type, &shape) || partition_view_read(type, &shape) ? shape
                                                                             : shape_of(type);
}

static bool verify_tensor_view(const Instr *in) {
  if (!ptr_read(value_type(instr_value(in, "ptr")), NULL) || type_is_buffer(result_type(in)))
    return op_error(in->op, "takes a !pto.ptr and gives a tensor_view, not a memref");
  if (!check_same_elem(in, "ptr", "result") ||
      !check_lists(in, "shape", "strides", view_shape(result_type(in)).rank))
    return false;
  Group shape = instr_group(in, "shape");
  for (int d = 0; d < shape.count; d++)
    if (!check_range(in, "a size", constant_or_dynamic(group_at(shape, d)), 0, DYNAMIC))
      return false;
  return true;
}

static bool verify_partition(const Instr *in) {
  if (!check_same_elem(in, "source", "result") ||
      !check_lists(in, "offsets", "sizes", view_shape(value_type(instr_value(in, "source"))).rank))
    return false;
  Group sizes = instr_group(in, "sizes");
  Shape window = view_shape(result_type(in));
  for (int d = 0; d < sizes.count; d++) {
    int64_t size = constant_or_dynamic(group_at(sizes, d));
    if (!check_range(in, "a size", size, 0, DYNAMIC) ||
        (window.rank == sizes.count &&
         !check_equal(in, "a size of the result", window.dims[d], size)))
      return false;
  }
  return true;
}

static bool verify_global(const Instr *in) {
  Shape shape;
  if (!tensor_view_read(result_type(in), &shape) || !shape_is_static(shape))
    return op_error(in->op, "gives a tensor_view with static sizes");
  return !op_has_attr(in->op, STRIDES_ATTR) ||
         check_equal(in, "the number of strides", op_ints_attr(in->op, STRIDES_ATTR, NULL, 0),
                     shape.rank);
}

static bool verify_dim(const Instr *in) {
  int rank = view_shape(value_type(instr_value(in, "source"))).rank;
  return check_range(in, "dim", constant_or_dynamic(instr_value(in, "dim")), 0, rank - 1);
}

// clang-format off
#define VALID_EXTENTS INDEX("valid_row", OPTIONAL), INDEX("valid_col", OPTIONAL)
#define ALLOCATION(kind)                                                                           \
  {{"addr", KIND_I64, OPTIONAL}, VALID_EXTENTS}, PTO_OP_none, .flags = DECLARES, .result = kind,     \
  .syntax = "<? addr = $addr ?> <? valid_row = $valid_row ?> <? valid_col = $valid_col ?> "        \
            "attrs : @result", .cpp = "", .verify = verify_alloc
#define OF_TILE(kind, call)                                                                        \
  {{"source", KIND_TILE}}, PTO_OP_none, .flags = ORDERED, .result = kind,                          \
  .syntax = "$source attrs : @source -> @result", .cpp = call
#define ADDRESS (KIND_PTR | KIND_LOCAL_PTR | KIND_INTEGER)
#define CAST(from, to) {{"ptr", from}}, PTO_OP_none, .result = to, .syntax = "$ptr attrs : @ptr -> @result"
#define OF_AXIS                                                                                    \
  {{"source", KIND_TENSOR | KIND_WINDOW}, INDEX("dim", 0)}, PTO_OP_none, .result = KIND_INDEX,     \
  .syntax = "$source , $dim : @source -> @result attrs", .cpp = "", .verify = verify_dim
#define REINTERPRETATION                                                                           \
  {{"src", KIND_TILE}}, PTO_OP_none, .flags = VIEWS, .result = KIND_TILE,                            \
  .syntax = "$src attrs : @src -> @result", .cpp = "", .verify = verify_reinterpretation

const IsaRow storage_rows[] = {
    {"pto.alloc_tile", "A new tile, at `addr` or where the planner puts it", ALLOCATION(KIND_TILE)},
    {"pto.alloc_multi_tile", "Several tiles of one type, one after another",
     ALLOCATION(KIND_MULTI_TILE)},
    {"pto.multi_tile_get", "One slot of a multi-buffer tile",
     {{"source", KIND_MULTI_TILE}, INDEX("slot", 0)}, PTO_OP_none, .flags = VIEWS,
     .result = KIND_TILE, .syntax = "$source [ $slot ] attrs : @source -> @result", .cpp = "",
     .verify = verify_slot},
    {"pto.declare_tile", "A tile without memory, until `tassign` or `tpop` gives it some",
     .opcode = PTO_OP_none, .flags = DECLARES, .result = KIND_TILE, .syntax = "attrs -> @result",
     .cpp = ""},
    {"pto.tassign", "Moves a tile to another address; the result is the same tile",
     {{"tile", KIND_TILE}, {"addr", KIND_I64}}, PTO_OP_none, .flags = ORDERED, .result = KIND_TILE,
     .syntax = "$tile , $addr attrs : @tile -> @result", .cpp = "", .verify = verify_assign},
    {"pto.set_validshape", "Changes a tile's valid extents",
     {{"source", KIND_TILE}, INDEX("valid_row", 0), INDEX("valid_col", 0)}, PTO_OP_none,
     .flags = ORDERED, .syntax = "$source , $valid_row , $valid_col attrs : @source",
     .cpp = "$source.SetValidShape($valid_row, $valid_col)", .verify = verify_set_valid},
    {"pto.get_validshape", "A tile's valid rows and columns", {{"source", KIND_TILE}}, PTO_OP_none,
     .flags = ORDERED | TWO_RESULTS, .result = KIND_INDEX, .syntax = "$source attrs : @source", .cpp = ""},
    {"pto.tile_valid_rows", "Its valid rows alone", OF_TILE(KIND_INDEX, "$source.GetValidRow()")},
    {"pto.tile_valid_cols", "Its valid columns alone", OF_TILE(KIND_INDEX, "$source.GetValidCol()")},
    {"pto.tile_buf_addr", "Its address, for a function to use", OF_TILE(KIND_LOCAL_PTR, "$source.data()"),
     .verify = verify_address},
    {"pto.subview", "A rectangle of a tile, sharing its memory",
     {{"source", KIND_TILE}, INDEX("row", 0), INDEX("col", 0), VALID_EXTENTS}, PTO_OP_none,
     .flags = VIEWS, .result = KIND_TILE, .attrs = {{"sizes", ATTR_INTS, REQUIRED}},
     .syntax = "$source [ $row , $col ] sizes #sizes <? valid [ $valid_row , $valid_col ] ?> "
               "attrs : @source -> @result", .cpp = "", .verify = verify_part},
    {"pto.subset", "The older `subview`, whose result's type is implied",
     {{"source", KIND_TILE}, INDEX("row", 0), INDEX("col", 0)}, PTO_OP_none, .flags = VIEWS,
     .result = KIND_TILE, .attrs = {{"sizes", ATTR_INTS, REQUIRED}},
     .syntax = "$source [ $row , $col ] sizes #sizes attrs : @source", .cpp = "",
     .verify = verify_part},
    {"pto.treshape", "The same bytes under another shape", REINTERPRETATION},
    {"pto.bitcast", "The same bytes as elements of another type", REINTERPRETATION},

    {"pto.addptr", "A pointer so many elements further on",
     {{"ptr", KIND_PTR | KIND_LOCAL_PTR}, INDEX("offset", 0)}, PTO_OP_none, .result = KIND_PTR | KIND_LOCAL_PTR,
     .syntax = "$ptr , $offset attrs : @ptr -> @result", .cpp = "$ptr + $offset",
     .verify = verify_same_type},
    {"pto.castptr", "The same address, as a pointer to another type, or to or from an i64",
     CAST(ADDRESS, ADDRESS), .cpp = "reinterpret_cast<@result>($ptr)", .verify = verify_pointer_cast},
    {"pto.ptrtoint", "A pointer's address, in bytes", CAST(KIND_PTR, KIND_I64),
     .cpp = "reinterpret_cast<int64_t>($ptr)"},
    {"pto.inttoptr", "The pointer to such an address", CAST(KIND_I64, KIND_PTR),
     .cpp = "reinterpret_cast<@result>(uint64_t($ptr))", .verify = verify_from_integer},
    {"pto.core_workspace", "So many bytes of the global memory that this core has to itself",
     {INDEX("offset", 0), INDEX("bytes", 0)}, PTO_OP_none, .flags = HOST_ONLY | ORDERED,
     .result = KIND_PTR, .syntax = "$offset , $bytes attrs -> @result",
     .cpp = "static_cast<@result>(pto_core_workspace($offset, $bytes))"},
    {"pto.make_tensor_view", "A strided tensor in global memory",
     {{"ptr", KIND_PTR}, INDEX("shape", VARIADIC), INDEX("strides", VARIADIC)}, PTO_OP_none,
     .result = KIND_TENSOR, .attrs = {{"layout", ENUM_LAYOUT, OMISSIBLE}},
     .syntax = "$ptr , shape = [ $shape ] , strides = [ $strides ] attrs : @result", .cpp = "",
     .verify = verify_tensor_view},
    {"pto.partition_view", "A window on a tensor",
     {{"source", KIND_TENSOR}, INDEX("offsets", VARIADIC), INDEX("sizes", VARIADIC)}, PTO_OP_none,
     .result = KIND_WINDOW,
     .syntax = "$source , offsets = [ $offsets ] , sizes = [ $sizes ] attrs : @source <? -> @result ?>",
     .cpp = "", .verify = verify_partition},
    {"pto.get_tensor_view_dim", "One size of a tensor or a window", OF_AXIS},
    {"pto.get_tensor_view_stride", "One of its strides", OF_AXIS},
    {"pto.declare_global", "A tensor without memory, until `talloc` or `tpop` aims it at a FIFO's slot",
     .opcode = PTO_OP_none, .flags = DECLARES, .result = KIND_TENSOR, .syntax = "attrs -> @result", .cpp = "",
     .verify = verify_global},

    {"pto.bind_tile", "Memref form: gives a buffer a layout and valid extents",
     {{"source", KIND_TILE}, VALID_EXTENTS}, PTO_OP_none, .flags = VIEWS, .result = KIND_TILE,
     .attrs = {{"config", ATTR_TILE_CONFIG, REQUIRED}},
     .syntax = "$source <? , $valid_row , $valid_col ?> attrs : @source -> @result", .cpp = ""},
    {"pto.pointer_cast", "Memref form: the buffer at an address",
     {{"addr", KIND_I64}, VALID_EXTENTS}, PTO_OP_none, .flags = DECLARES, .result = KIND_TILE,
     .attrs = {{"config", ATTR_TILE_CONFIG, OMISSIBLE}},
     .syntax = "( $addr ) <? $valid_row , $valid_col ?> attrs : @result", .cpp = ""},
    {"pto.declare_tile_memref", "Memref form: `declare_tile`", .opcode = PTO_OP_none,
     .flags = DECLARES, .result = KIND_TILE, .syntax = "attrs -> @result", .cpp = ""},
    {0},
};
// clang-format on
