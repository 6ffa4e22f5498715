// Moving tiles between memories, and within one.
#include "pto/rows.h"

static int bytes_of(const Instr *in, const char *slot) {
  return elem_bytes(elem_of(value_type(instr_value(in, slot))));
}

static bool verify_same_width(const Instr *in) {
  return check_equal(in, "the bytes of an element of dst", bytes_of(in, "dst"),
                     bytes_of(in, "src"));
}

// The host widens matrix operands as it loads them.
static bool verify_load(const Instr *in) {
  TileBuf dst = instr_tile(in, "dst");
  if (instr_chip(in)->is_host && dst.space != PTO_VEC && elem_bit(dst.elem) == F32)
    return check_elem(in, "src", FLOATS | BF16);
  return verify_same_width(in);
}

// Only the way out of acc converts, scales and clamps.
static bool verify_fixpipe_options(const Instr *in) {
  TileBuf src = instr_tile(in, "src");
  int64_t mode = instr_attr(in, "accToVecMode");
  bool fp = instr_value(in, "fp").ptr, scalar = instr_value(in, "preQuantScalar").ptr;
  if (src.space == PTO_ACC) {
    if (fp && scalar) return op_error(in->op, "takes fp or preQuantScalar, not both");
    if (mode >= 0 && instr_tile(in, "dst").space != PTO_VEC)
      return op_error(in->op, "accToVecMode needs dst in vec, not %s",
                      space_name(instr_tile(in, "dst").space));
    bool converts = !SAME(src.elem, instr_tile(in, "dst").elem) && !instr_chip(in)->is_host;
    if (mode >= 2 && (fp || scalar || converts))
      return op_error(in->op, "cannot scale or convert in a dual mode");
    return check_elem(in, "src", I32 | F32);
  }
  const char *option = instr_value(in, "preQuantScalar").ptr ? "preQuantScalar"
                       : instr_value(in, "fp").ptr           ? "fp"
                       : instr_attr(in, "reluPreMode") > 0   ? "reluPreMode"
                       : instr_attr(in, "accToVecMode") >= 0 ? "accToVecMode"
                                                             : NULL;
  return !option || op_error(in->op, "%s needs src in acc, not %s", option, space_name(src.space));
}

// Except from acc, the chip goes by the window's shape, so the tile's must agree.
static bool check_store_size(const Instr *in, TileBuf src) {
  Shape window;
  if (!value_is_tile_buf(instr_value(in, "src")) || src.space == PTO_ACC ||
      src.valid_rows == DYNAMIC || src.valid_cols == DYNAMIC || !src.valid_rows ||
      !src.valid_cols || instr_chip(in)->is_host ||
      !partition_view_read(value_type(instr_value(in, "dst")), &window) || !shape_is_static(window))
    return true;
  int64_t count = 1;
  for (int d = 0; d < window.rank; d++)
    if (__builtin_mul_overflow(count, window.dims[d], &count)) count = INT64_MAX;
  return check_equal(in, "the number of elements of dst", count, src.valid_rows * src.valid_cols);
}

static bool verify_store(const Instr *in) {
  TileBuf src = instr_tile(in, "src");
  if (!verify_fixpipe_options(in) || !check_store_size(in, src)) return false;
  return src.space == PTO_ACC || verify_same_width(in);
}

static bool verify_move(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  if (!verify_fixpipe_options(in)) return false;
  if (src.space == PTO_ACC || instr_chip(in)->is_host) return true;
  return (dst.space == PTO_BIAS || verify_same_width(in)) &&
         (src.space != PTO_MAT || (check_equal(in, "the rows of dst", dst.rows, src.rows) &&
                                   check_equal(in, "the cols of dst", dst.cols, src.cols)));
}

// `part` must lie within `whole`, from indexRow and indexCol on.
static bool check_rectangle(const Instr *in, TileBuf part, TileBuf whole) {
  bool boxes = in->row->opcode == PTO_OP_TINSERT && part.col_major && whole.col_major &&
               part.box == BOX_ROW_MAJOR && whole.box == BOX_ROW_MAJOR;
  if (part.space == PTO_VEC && whole.space == PTO_VEC && !boxes &&
      (part.col_major || part.box || whole.col_major || whole.box))
    return op_error(in->op, "within vec needs blayout=row_major and slayout=none_box");
  // The host pads its tiles, and a program may pad what vec sends to mat against bank conflicts.
  // Only their valid regions need fit.
  bool padded = instr_chip(in)->is_host || (part.space == PTO_VEC && whole.space == PTO_MAT);
  int64_t rows = padded ? MAX(part.valid_rows, 0) : part.rows;
  int64_t cols = padded ? MAX(part.valid_cols, 0) : part.cols;
  int64_t row = constant_or_dynamic(instr_value(in, "indexRow"));
  int64_t col = constant_or_dynamic(instr_value(in, "indexCol"));
  return check_range(in, "the part's rows", rows, 0, whole.rows) &&
         check_range(in, "the part's cols", cols, 0, whole.cols) &&
         check_range(in, "indexRow", row, 0, whole.rows - rows) &&
         check_range(in, "indexCol", col, 0, whole.cols - cols);
}

static bool check_part_elems(const Instr *in) {
  TileBuf src = instr_tile(in, "src");
  if (!verify_fixpipe_options(in)) return false;
  if (instr_value(in, "fp").ptr || instr_value(in, "preQuantScalar").ptr) return true;
  if (src.space != PTO_ACC) return instr_chip(in)->is_host || check_same_elem(in, "dst", "src");
  return check_elem(in, "src", I32 | F32) &&
         check_elem(in, "dst", elem_bit(src.elem) == I32 ? I32 : FLOATS | BF16);
}

static bool verify_extract(const Instr *in) {
  return check_part_elems(in) && check_rectangle(in, instr_tile(in, "dst"), instr_tile(in, "src"));
}

static bool verify_insert(const Instr *in) {
  TileBuf src = instr_tile(in, "src");
  if (op_has_attr(in->op, "tinsertMode") &&
      (src.space != PTO_VEC || !src.box || instr_tile(in, "dst").space != PTO_MAT))
    return op_error(in->op, "tinsertMode is for boxes that go from vec to mat");
  return check_part_elems(in) && check_rectangle(in, instr_tile(in, "src"), instr_tile(in, "dst"));
}

static bool verify_transpose(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  return check_range(in, "the valid rows of src", src.valid_rows, 0, dst.cols) &&
         check_range(in, "the valid columns of src", src.valid_cols, 0, dst.rows);
}

static bool verify_fillpad(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  if (!dst.pad && value_is_tile_buf(instr_value(in, "dst")))
    return op_error(in->op, "dst needs a pad value, not pad=0");
  int64_t stated = instr_attr(in, "padValue");
  if (stated >= 0 && (dst.space != PTO_MAT || stated != dst.pad))
    return op_error(in->op, "padValue is for a dst in mat, and must be its pad");
  if (dst.space == PTO_MAT && !instr_chip(in)->is_host &&
      !SAME(value_type(instr_value(in, "src")), value_type(instr_value(in, "dst"))))
    return op_error(in->op,
                    "in mat needs src and dst of one type, with their valid extents and pad");
  bool grows = in->row->opcode != PTO_OP_TFILLPAD_INPLACE;
  return verify_same_width(in) &&
         check_range(in, "the rows of dst", dst.rows, src.rows, grows ? DYNAMIC : src.rows) &&
         check_range(in, "the cols of dst", dst.cols, src.cols, grows ? DYNAMIC : src.cols);
}

static bool verify_concat(const Instr *in) {
  int64_t cols =
      MAX(instr_tile(in, "src0").valid_cols, 0) + MAX(instr_tile(in, "src1").valid_cols, 0);
  return check_range(in, "the sources' valid columns together", cols, 0,
                     instr_tile(in, "dst").cols);
}

static bool verify_ragged_concat(const Instr *in) {
  return check_elem(in, "src0Idx", INTEGERS) && check_same_elem(in, "src1Idx", "src0Idx") &&
         check_range(in, "the valid columns of src0Idx", instr_tile(in, "src0Idx").valid_cols, 1,
                     DYNAMIC) &&
         check_range(in, "the valid columns of src1Idx", instr_tile(in, "src1Idx").valid_cols, 1,
                     DYNAMIC);
}

static bool verify_prefetch(const Instr *in) {
  PtoElements taken = pto_elements_taken(PTO_OP_TLOAD, target_of(in->op)->chip);
  return verify_same_width(in) && check_elem(in, "src", taken) && check_elem(in, "dst", taken);
}

static bool check_ints(const Instr *in, const char *name, int count, int64_t least, int64_t *out) {
  if (mlirArrayAttrGetNumElements(op_attr(in->op, name)) != count)
    return op_error(in->op, "%s must have %d numbers", name, count);
  for (int i = 0; i < count; i++) {
    out[i] = mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(op_attr(in->op, name), i));
    if (!check_range(in, name, out[i], least, count == 3 ? INT16_MAX : UINT8_MAX)) return false;
  }
  return true;
}

static bool verify_image(const Instr *in) {
  TileBuf src = instr_tile(in, "src");
  int64_t image[3] = {0}, other[4];
  return check_ints(in, "filter", 2, 1, other) && check_ints(in, "strides", 2, 1, other) &&
         check_ints(in, "dilations", 2, 1, other) && check_ints(in, "padding", 4, 0, other) &&
         check_ints(in, "image", 3, 1, image) &&
         check_equal(in, "the rows of src", src.rows, image[0] * image[1] * image[2]) &&
         check_equal(in, "the bytes of a row of src", src.cols * bytes_of(in, "src"), 32);
}

static bool verify_pack(const Instr *in) {
  return check_elem(in, "src", WIDE_NUMBERS | BF16) &&
         check_range(in, "the bytes of an element of dst", bytes_of(in, "dst"), 1,
                     bytes_of(in, "src") / 2);
}

// clang-format off
#define LAYOUT         {"layout", ENUM_LAYOUT, OMISSIBLE}
#define RELU           {"reluPreMode", ENUM_RELU}
#define TO_VEC         {"accToVecMode", ENUM_ACC_TO_VEC, OMISSIBLE}
#define PRE_QUANT(how) {"preQuantScalar", KIND_I64, OPTIONAL | (how)}
#define FACTORS(flags) IN_AT(SCALING, "fp", flags)
#define INTS(name)     {name, ATTR_INTS, REQUIRED}
#define CORNER         INDEX("indexRow", 0), INDEX("indexCol", 0)
// Any other type of scalar would be taken for an event to wait on.
#define SCALED         "($dst, $src, uint64_t($preQuantScalar))"
#define STORE_FP                                                                                   \
  {IN_AT(ACC, "src", ELEM), FACTORS(0), GLOBAL("dst", ACCESS_WRITE | OUTS)}, PTO_OP_TSTORE_FP,     \
  .attrs = {{"atomicType", ENUM_ATOMIC}},                                  \
  .cpp = "TSTORE_FP($dst, $src, $fp)|TSTORE_FP<@src, @dst, @fp, #atomicType>($dst, $src, $fp)"
#define RECTANGLE_MOVE(name, access, keyed, ...)                                                      \
  {IN_AT(ANYWHERE, "src", 0), CORNER, OUT_AT(ANYWHERE, "dst", access), FACTORS(OPTIONAL | KEYED),  \
   PRE_QUANT(keyed)}, PTO_OP_##name, .attrs = {TO_VEC, RELU, __VA_ARGS__},                                \
  .cpp = #name "($dst, $src, $indexRow, $indexCol)|"                                               \
         #name "<@dst, @src, #accToVecMode?, #reluPreMode>($dst, $src, $indexRow, $indexCol)|"     \
         #name "<@dst, @src, #accToVecMode?, #reluPreMode>($dst, $src, uint64_t($preQuantScalar), " \
               "$indexRow, $indexCol)|"                                                            \
         #name "_FP<@dst, @src, @fp, #reluPreMode>($dst, $src, $fp, $indexRow, $indexCol)|"        \
         #name "<@dst, @src, @fp, #accToVecMode, #reluPreMode>($dst, $src, $fp, $indexRow, $indexCol)"
#define FILLPAD(opcode, flags)                                                                     \
  {IN_AT(VEC | MAT, "src", flags), OUT_AT(VEC | MAT, "dst", 0)}, opcode,                \
  .attrs = {{"padValue", ENUM_PAD, OMISSIBLE}}, .verify = verify_fillpad

const IsaRow move_rows[] = {
    {"pto.tload", "Copies a window of global memory into a tile",
     {GLOBAL("src", ACCESS_READ), OUT_AT(ANYWHERE, "dst", 0)}, PTO_OP_TLOAD,
     .attrs = {LAYOUT}, .verify = verify_load},
    {"pto.tprefetch", "Brings a window into the cache. Only whole rows are sure to lie in dst afterwards",
     {GLOBAL("src", ACCESS_READ), OUT_AT(VEC | MAT, "dst", 0)}, PTO_OP_TPREFETCH,
     .attrs = {LAYOUT}, .verify = verify_prefetch},
    {"pto.tstore", "Copies a tile's valid region to global memory; from acc it also converts",
     {IN_AT(ANYWHERE, "src", 0), GLOBAL("dst", ACCESS_WRITE | OUTS), FACTORS(OPTIONAL | KEYED), PRE_QUANT(0)},
     PTO_OP_TSTORE, .attrs = {{"stPhase", ENUM_STORE_PHASE}, {"atomicType", ENUM_ATOMIC}, RELU, LAYOUT},
     .flags = TYPE_EACH,
     .cpp = "TSTORE($dst, $src)|"
            "TSTORE<#stPhase>($dst, $src)|"
            "TSTORE<@src, @dst, #atomicType>($dst, $src)|"
            "TSTORE<#stPhase, @src, @dst, #atomicType>($dst, $src)|"
            "TSTORE<@src, @dst, #atomicType, #reluPreMode>($dst, $src)|"
            "TSTORE<#stPhase, @src, @dst, #atomicType, #reluPreMode>($dst, $src)|"
            "TSTORE<@src, @dst, #atomicType, #reluPreMode>" SCALED "|"
            "TSTORE<#stPhase, @src, @dst, #atomicType, #reluPreMode>" SCALED "|"
            "TSTORE_FP($dst, $src, $fp)|"
            "TSTORE_FP<@src, @dst, @fp, #atomicType, #reluPreMode>($dst, $src, $fp)",
     .verify = verify_store},
    {"pto.tstore_fp", "Stores acc, scaling each column", STORE_FP},
    {"pto.tstore.fp", "Another name for `tstore_fp`", STORE_FP},
    {"pto.tmov", "Copies a tile to another space or layout; from acc it also converts",
     {IN_AT(ANYWHERE, "src", 0), OUT_AT(ANYWHERE, "dst", 0), {"fp", KIND_FACTORS, ACCESS_READ | OPTIONAL}, PRE_QUANT(0)},
     PTO_OP_TMOV, .attrs = {TO_VEC, RELU},
     .flags = TYPE_EACH,
     .cpp = "TMOV($dst, $src)|"
            "TMOV<@dst, @src, #accToVecMode?, #reluPreMode>($dst, $src)|"
            "TMOV<@dst, @src, #accToVecMode?, #reluPreMode>" SCALED "|"
            "TMOV_FP<@dst, @src, @fp, #reluPreMode>($dst, $src, $fp)|"
            "TMOV<@dst, @src, @fp, #accToVecMode, #reluPreMode>($dst, $src, $fp)",
     .verify = verify_move},
    {"pto.tmov", "Puts MX exponents into the boxes that a product reads; it may zero the rest of src",
     {IN("src", ACCESS_WRITE | PARTIAL | ELEM | PLAIN), DST(ELEM | ROW_MAJOR), TMP(ELEM)}, PTO_OP_TMOV,
     TYPE_EACH | JOINED_ONLY, .attrs = {{"grpAxis", ENUM_GROUP_AXIS, DEFAULTED, 1}},
     .cpp = "TMOV($dst, $src, $tmp)|TMOV<#grpAxis>($dst, $src, $tmp)", .verify = verify_exponent_move},
    {"pto.tmov.fp", "Moves acc to mat, scaling each column",
     {IN_AT(ACC, "src", ELEM), FACTORS(0), OUT_AT(MAT | VEC, "dst", 0)}, PTO_OP_TMOV_FP},
    {"pto.textract", "Copies a rectangle out of a larger tile",
     RECTANGLE_MOVE(TEXTRACT, 0, 0, {0}), .verify = verify_extract},
    {"pto.textract_fp", "Extracts from acc, scaling each column",
     {IN_AT(ACC, "src", 0), FACTORS(0), CORNER, OUT_AT(MAT, "dst", 0)}, PTO_OP_TEXTRACT_FP,
     .verify = verify_extract},
    {"pto.tinsert", "Copies a tile into a rectangle of a larger one",
     RECTANGLE_MOVE(TINSERT, PARTIAL, KEYED, {"tinsertMode", ENUM_INSERT_MODE, OMISSIBLE})
     "|TINSERT<#tinsertMode>($dst, $src, $indexRow, $indexCol)", .verify = verify_insert},
    {"pto.tinsert_fp", "Inserts from acc, scaling each column",
     {IN_AT(ACC, "src", 0), FACTORS(0), CORNER, OUT_AT(MAT, "dst", PARTIAL)}, PTO_OP_TINSERT_FP,
     .verify = verify_insert},
    {"pto.ttrans", "Transposes the valid region of src", {IN("src", ELEM), TMP(0), DST(ELEM)},
     PTO_OP_TTRANS, .verify = verify_transpose},
    {"pto.tconcat", "Puts two tiles side by side",
     {IN("src0", ELEM | SAME_ROWS), IN("src1", ELEM | SAME_ROWS), DST(ELEM)}, PTO_OP_TCONCAT, .verify = verify_concat},
    {"pto.tconcatidx", "Joins the starts of two tiles' rows, whose lengths are in the index tiles",
     {IN("src0", ELEM | SAME_ROWS | PLAIN), IN("src1", ELEM | SAME_ROWS | PLAIN), IN("src0Idx", SAME_ROWS | PLAIN),
      IN("src1Idx", SAME_ROWS | PLAIN), DST(ELEM | PLAIN | PARTIAL)}, PTO_OP_TCONCAT, FENCED,
     .cpp = "TCONCAT($dst, $src0, $src1, $src0Idx, $src1Idx)", .verify = verify_ragged_concat},
    {"pto.timg2col", "A rectangle of the matrix of an image's patches. Each row of src is one pixel's block "
                     "of channels; image is [blocks, height, width], and padding [left, right, top, bottom]",
     {IN_AT(MAT, "src", ELEM | PLAIN), CORNER, OUT_AT(LEFT, "dst", ELEM)}, PTO_OP_TIMG2COL,
     .attrs = {INTS("image"), INTS("filter"), INTS("strides"), INTS("dilations"), INTS("padding")},
     .cpp = "using Image = ConvTile<TileType::Mat, @src::DType, @src::Rows * 32, Layout::NC1HWC0, "
            "ConvTileShape<1, #image, @src::Cols>>;\n"
            "constexpr int image_sizes[] = {#image, #filter, #strides, #dilations};\n"
            "constexpr uint8_t image_padding[] = {#padding};\n"
            "Image image_map;\n"
            "TASSIGN(image_map, uint64_t($src.data()));\n"
            "image_map.SetChannelSize(image_sizes[0] * @src::Cols);\n"
            "image_map.SetFmapH(image_sizes[1]), image_map.SetFmapW(image_sizes[2]);\n"
            "image_map.SetFilterH(image_sizes[3]), image_map.SetFilterW(image_sizes[4]);\n"
            "image_map.SetStrideH(image_sizes[5]), image_map.SetStrideW(image_sizes[6]);\n"
            "image_map.SetDilationH(image_sizes[7]), image_map.SetDilationW(image_sizes[8]);\n"
            "image_map.SetPadListArray(image_padding), image_map.SetPadValue(0);\n"
            "TIMG2COL<@dst, Image, SetFmatrixMode::FMATRIX_A_AUTO>($dst, image_map, $indexRow, $indexCol)",
     .verify = verify_image},
    {"pto.tpack", "Keeps the low bytes of each element",
     {IN("src", SAME_ROWS | SAME_COLS | ROW_MAJOR), DST(ROW_MAJOR)}, PTO_OP_TPACK,
     .verify = verify_pack},
    {"pto.tfillpad", "Copies the valid region, and fills the rest with dst's pad value; dst may be larger",
     FILLPAD(PTO_OP_TFILLPAD, IN_PLACE)},
    {"pto.tfillpad_inplace", "`tfillpad` for tiles that share their memory", FILLPAD(PTO_OP_TFILLPAD_INPLACE, IN_PLACE)},
    {"pto.tfillpad_expand", "`tfillpad` into a larger tile", FILLPAD(PTO_OP_TFILLPAD_EXPAND, 0)},
    {0},
};
// clang-format on
