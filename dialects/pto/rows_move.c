// Moving tiles between memories, and within one.
#include "pto/rows.h"

// clang-format off
static const Route load_routes[] = {{SPACE_GM, VEC | MAT, PIPE_MTE2, ON_BOTH}, {0}};
static const Route store_routes[] = {
    {PTO_VEC, GM, PIPE_MTE3, ON_BOTH},
    {PTO_MAT, GM, PIPE_MTE3, ON_A2A3},
    {PTO_ACC, GM, PIPE_FIX, ON_BOTH},
    {0}};
static const Route move_routes[] = {
    {PTO_VEC, VEC, PIPE_V, ON_BOTH},
    {PTO_VEC, MAT, PIPE_MTE3, ON_A5},
    {PTO_MAT, LEFT | RIGHT | BIAS | SCALING, PIPE_MTE1, ON_BOTH},
    {PTO_ACC, MAT | VEC, PIPE_FIX, ON_BOTH},
    {0}};
static const Route extract_routes[] = {
    {PTO_VEC, VEC, PIPE_V, ON_BOTH},
    {PTO_VEC, MAT, PIPE_MTE3, ON_A5},
    {PTO_MAT, LEFT | RIGHT, PIPE_MTE1, ON_BOTH},
    {PTO_MAT, SCALING, PIPE_MTE1, ON_A5},
    {PTO_ACC, MAT, PIPE_FIX, ON_BOTH},
    {PTO_ACC, VEC, PIPE_FIX, ON_A5},
    {0}};
static const Route insert_routes[] = {
    {PTO_VEC, VEC, PIPE_V, ON_BOTH},
    {PTO_VEC, MAT, PIPE_MTE3, ON_A5},
    {PTO_ACC, MAT, PIPE_FIX, ON_BOTH},
    {0}};
// clang-format on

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
  if (instr_isa(in) == ISA_HOST && dst.space != PTO_VEC && elem_class(dst.elem) == F32)
    return check_elem(in, "src", FLOATS | BF16);
  return verify_same_width(in);
}

// Only the way out of acc converts, scales and clamps.
static bool verify_fixpipe_options(const Instr *in) {
  TileBuf src = instr_tile(in, "src");
  if (src.space == PTO_ACC) return check_elem(in, "src", I32 | F32);
  const char *option = instr_value(in, "preQuantScalar").ptr ? "preQuantScalar"
                       : instr_value(in, "fp").ptr           ? "fp"
                       : instr_attr(in, "reluPreMode") > 0   ? "reluPreMode"
                       : instr_attr(in, "accToVecMode") >= 0 ? "accToVecMode"
                                                             : NULL;
  return !option || op_error(in->op, "%s needs src in acc, not %s", option, space_name(src.space));
}

// The chip goes by the window's shape, and a simulator by the tile's: they must agree.
static bool check_store_size(const Instr *in, TileBuf src) {
  Shape window;
  if (!value_is_tile_buf(instr_value(in, "src")) || src.valid_rows == DYNAMIC ||
      src.valid_cols == DYNAMIC || instr_isa(in) == ISA_HOST ||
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
  if (src.space != PTO_ACC) return verify_same_width(in);
  IsaGeneration isa = instr_isa(in);
  unsigned scaled = isa != ISA_A2A3               ? I8 | F8 | FLOATS | BF16
                    : elem_class(src.elem) == I32 ? I8 | F16
                                                  : I8;
  bool scales = instr_value(in, "preQuantScalar").ptr;
  return check_elem(in, "dst", scales ? scaled : I32 | FLOATS | BF16) &&
         (isa != ISA_A2A3 || check_range(in, "the cols of src", src.cols, 1, 4095));
}

static bool verify_move(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  if (!verify_fixpipe_options(in)) return false;
  int64_t mode = instr_attr(in, "accToVecMode");
  bool fp = instr_value(in, "fp").ptr, scalar = instr_value(in, "preQuantScalar").ptr;
  if (fp && scalar) return op_error(in->op, "takes fp or preQuantScalar, not both");
  if (mode >= 0 && dst.space != PTO_VEC)
    return op_error(in->op, "accToVecMode needs dst in vec, not %s", space_name(dst.space));
  if (mode >= 2 && (fp || scalar)) return op_error(in->op, "cannot scale in a dual mode");
  if (src.space == PTO_ACC || instr_isa(in) == ISA_HOST) return true;
  bool same_shape = src.space == PTO_MAT || instr_isa(in) == ISA_A2A3;
  return (dst.space == PTO_BIAS || verify_same_width(in)) &&
         (!same_shape || (check_equal(in, "the rows of dst", dst.rows, src.rows) &&
                          check_equal(in, "the cols of dst", dst.cols, src.cols)));
}

// `part` must lie within `whole`, from indexRow and indexCol on.
static bool check_rectangle(const Instr *in, TileBuf part, TileBuf whole) {
  if (part.space == PTO_VEC && whole.space == PTO_VEC &&
      (part.col_major || part.box || whole.col_major || whole.box))
    return op_error(in->op, "within vec needs blayout=row_major and slayout=none_box");
  // The host pads its tiles, so only their valid regions need fit.
  bool padded = instr_isa(in) == ISA_HOST;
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
  if (instr_value(in, "fp").ptr) return check_elem(in, "src", I32 | F32);
  if (src.space != PTO_ACC) return instr_isa(in) == ISA_HOST || check_same_elem(in, "dst", "src");
  if (instr_isa(in) == ISA_A2A3)
    return check_elem(in, "src", F32) && check_elem(in, "dst", F16 | BF16);
  return check_elem(in, "src", I32 | F32) &&
         check_elem(in, "dst", elem_class(src.elem) == I32 ? I32 : FLOATS | BF16);
}

static bool verify_extract(const Instr *in) {
  return check_part_elems(in) && check_rectangle(in, instr_tile(in, "dst"), instr_tile(in, "src"));
}

static bool verify_insert(const Instr *in) {
  return check_part_elems(in) && check_rectangle(in, instr_tile(in, "src"), instr_tile(in, "dst"));
}

static bool verify_transpose(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  if (instr_isa(in) == ISA_A2A3 && src.col_major)
    return op_error(in->op, "src must have blayout=row_major on a2a3, not col_major");
  return check_range(in, "the valid rows of src", src.valid_rows, 0, dst.cols) &&
         check_range(in, "the valid columns of src", src.valid_cols, 0, dst.rows);
}

static bool verify_fillpad(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  if (!dst.pad && value_is_tile_buf(instr_value(in, "dst")))
    return op_error(in->op, "dst needs a pad value, not pad=0");
  bool grows = op_is(in->op, "pto.tfillpad_expand");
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

static bool verify_pack(const Instr *in) {
  return check_elem(in, "src", NUMBERS | BF16) &&
         check_range(in, "the bytes of an element of dst", bytes_of(in, "dst"), 1,
                     bytes_of(in, "src") / 2);
}

// clang-format off
#define LAYOUT         {"layout", ENUM_LAYOUT, OMISSIBLE}
#define RELU           {"reluPreMode", ENUM_RELU}
#define PRE_QUANT      {"preQuantScalar", KIND_I64, OPTIONAL}
#define FACTORS(flags) IN_AT(SCALING, "fp", flags)
#define CORNER         INDEX("indexRow", 0), INDEX("indexCol", 0)
// Any other type of scalar would be taken for an event to wait on.
#define SCALED         "($dst, $src, uint64_t($preQuantScalar))"
#define STORE_FP                                                                                   \
  {IN_AT(ACC, "src", ELEM), FACTORS(0), GLOBAL("dst", ACCESS_WRITE | OUTS)}, PIPE_FIX, COST_STORE, \
  {I32 | F32, I32 | F32}, .attrs = {{"atomicType", ENUM_ATOMIC}},                                  \
  .cpp = "TSTORE_FP($dst, $src, $fp)|TSTORE_FP<@src, @dst, @fp, #atomicType>($dst, $src, $fp)"
#define FILLPAD(flags)                                                                             \
  {IN_AT(VEC | MAT, "src", flags), OUT_AT(VEC | MAT, "dst", 0)}, PIPE_V, COST_MOVE,                \
  .verify = verify_fillpad

const IsaRow move_rows[] = {
    {"pto.tload", "Copies a window of global memory into a tile",
     {GLOBAL("src", ACCESS_READ), OUT_AT(ANYWHERE, "dst", 0)}, PIPE_MTE2, COST_LOAD,
     .attrs = {LAYOUT}, .routes = load_routes, .verify = verify_load},
    {"pto.tprefetch", "Loads as `tload` does, as a hint to the cache",
     {GLOBAL("src", ACCESS_READ), OUT_AT(VEC | MAT, "dst", 0)}, PIPE_MTE2, COST_LOAD,
     .attrs = {LAYOUT}, .verify = verify_same_width},
    {"pto.tstore", "Copies a tile's valid region to global memory; from acc it also converts",
     {IN_AT(ANYWHERE, "src", 0), GLOBAL("dst", ACCESS_WRITE | OUTS), PRE_QUANT}, PIPE_MTE3,
     COST_STORE, .attrs = {{"stPhase", ENUM_STORE_PHASE}, {"atomicType", ENUM_ATOMIC}, RELU, LAYOUT},
     .flags = TYPE_EACH, .routes = store_routes,
     .cpp = "TSTORE($dst, $src)|"
            "TSTORE<#stPhase>($dst, $src)|"
            "TSTORE<@src, @dst, #atomicType>($dst, $src)|"
            "TSTORE<#stPhase, @src, @dst, #atomicType>($dst, $src)|"
            "TSTORE<@src, @dst, #atomicType, #reluPreMode>($dst, $src)|"
            "TSTORE<#stPhase, @src, @dst, #atomicType, #reluPreMode>($dst, $src)|"
            "TSTORE<@src, @dst, #atomicType, #reluPreMode>" SCALED "|"
            "TSTORE<#stPhase, @src, @dst, #atomicType, #reluPreMode>" SCALED,
     .verify = verify_store},
    {"pto.tstore_fp", "Stores acc, scaling each column", STORE_FP},
    {"pto.tstore.fp", "Another name for `tstore_fp`", STORE_FP},
    {"pto.tmov", "Copies a tile to another space or layout; from acc it also converts. "
                 "A move to scaling is on FIX, unless it is of MX scales",
     {IN_AT(ANYWHERE, "src", 0), OUT_AT(ANYWHERE, "dst", 0), FACTORS(OPTIONAL), PRE_QUANT}, PIPE_V,
     COST_MOVE, .attrs = {{"accToVecMode", ENUM_ACC_TO_VEC, OMISSIBLE}, RELU},
     .flags = TYPE_EACH, .routes = move_routes,
     .cpp = "TMOV($dst, $src)|"
            "TMOV<@dst, @src, #accToVecMode?, #reluPreMode>($dst, $src)|"
            "TMOV<@dst, @src, #accToVecMode?, #reluPreMode>" SCALED "|"
            "TMOV_FP<@dst, @src, @fp, #reluPreMode>($dst, $src, $fp)|"
            "TMOV<@dst, @src, @fp, #accToVecMode, #reluPreMode>($dst, $src, $fp)",
     .verify = verify_move},
    {"pto.tmov.fp", "Moves acc to mat, scaling each column",
     {IN_AT(ACC, "src", ELEM), FACTORS(0), OUT_AT(MAT | VEC, "dst", 0)}, PIPE_FIX, COST_MOVE,
     {I32 | F32, I32 | F32}},
    {"pto.textract", "Copies a rectangle out of a larger tile",
     {IN_AT(ANYWHERE, "src", 0), CORNER, OUT_AT(ANYWHERE, "dst", 0)}, PIPE_V, COST_MOVE,
     .routes = extract_routes, .verify = verify_extract},
    {"pto.textract_fp", "Extracts from acc, scaling each column",
     {IN_AT(ACC, "src", 0), FACTORS(0), CORNER, OUT_AT(MAT, "dst", 0)}, PIPE_FIX, COST_MOVE,
     .verify = verify_extract},
    {"pto.tinsert", "Copies a tile into a rectangle of a larger one",
     {IN_AT(ANYWHERE, "src", 0), CORNER, OUT_AT(ANYWHERE, "dst", PARTIAL)}, PIPE_V, COST_MOVE,
     .routes = insert_routes, .verify = verify_insert},
    {"pto.tinsert_fp", "Inserts from acc, scaling each column",
     {IN_AT(ACC, "src", 0), FACTORS(0), CORNER, OUT_AT(MAT, "dst", PARTIAL)}, PIPE_FIX, COST_MOVE,
     .verify = verify_insert},
    {"pto.ttrans", "Transposes the valid region of src", {IN("src", ELEM), TMP(0), DST(ELEM)},
     PIPE_V, COST_SHUFFLE, {ALL_NUMBERS, ALL_NUMBERS}, .verify = verify_transpose},
    {"pto.tconcat", "Puts two tiles side by side",
     {IN("src0", ELEM | ROWS), IN("src1", ELEM | ROWS), DST(ELEM)}, PIPE_V, COST_MOVE,
     {ALL_NUMBERS, ALL_NUMBERS}, .verify = verify_concat},
    {"pto.tpack", "Keeps the low bytes of each element",
     {IN("src", ROWS | COLS | ROW_MAJOR), DST(ROW_MAJOR)}, PIPE_V, COST_CONVERT, .flags = A5_ONLY,
     .verify = verify_pack},
    {"pto.tfillpad", "Copies the valid region, and fills the rest with dst's pad value; in mat, on MTE2",
     FILLPAD(IN_PLACE)},
    {"pto.tfillpad_inplace", "`tfillpad` for tiles that share their memory", FILLPAD(IN_PLACE)},
    {"pto.tfillpad_expand", "`tfillpad` into a larger tile", FILLPAD(0)},
    {0},
};
// clang-format on
