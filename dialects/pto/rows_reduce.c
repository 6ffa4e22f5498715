// Reductions along one axis, and the broadcasts that undo them.
#include "pto/rows.h"

static bool verify_row_reduction(const Instr *in) {
  TileBuf dst = instr_tile(in, "dst");
  return !value_is_tile_buf(instr_value(in, "dst")) || (!dst.valid_rows && !dst.valid_cols) ||
         check_equal(in, "the valid columns of dst", dst.valid_cols, 1);
}

static bool verify_row_position(const Instr *in) {
  return check_elem(in, "dst", B32) &&
         (!value_is_tile_buf(instr_value(in, "dst")) ||
          check_equal(in, "the valid columns of dst", instr_tile(in, "dst").valid_cols, 1));
}

static bool verify_col_position(const Instr *in) {
  return check_elem(in, "dst", B32) &&
         check_equal(in, "the valid rows of dst", instr_tile(in, "dst").valid_rows, 1);
}

// A tile with no valid rows and no valid columns marks an instruction that does nothing.
static bool verify_spread(const Instr *in) {
  TileBuf dst = instr_tile(in, "dst");
  return !dst.valid_rows == !dst.valid_cols || instr_chip(in)->is_host ||
         op_error(in->op, "dst must have both valid rows and valid columns, or neither");
}

static bool verify_by_row(const Instr *in) {
  int64_t rows = MAX(instr_tile(in, "dst").valid_rows, 0);
  if (instr_attr(in, "precisionType") > 0 && !instr_value(in, "tmp").ptr)
    return op_error(in->op, "needs a tmp for high_precision");
  return check_range(in, "the valid rows of src0", instr_tile(in, "src0").valid_rows, rows,
                     DYNAMIC) &&
         check_range(in, "the valid rows of src1", instr_tile(in, "src1").valid_rows, rows,
                     DYNAMIC);
}

// clang-format off
// The regular forms of ptoc/instructions.def; those of rows_elementwise.c are left out.
#define ROW_FOLD_ROW(mnemonic, summary, name, ...)                                                 \
  {mnemonic, summary, {IN("src", ELEM | SAME_ROWS | PLAIN), TMP(0), DST(ELEM | UNBOXED)}, PTO_OP_##name, \
   .verify = verify_row_reduction},
#define ROW_SEARCH_ROW(mnemonic, summary, name, ...)                                               \
  {mnemonic, summary, {IN("src", ELEM | SAME_ROWS | PLAIN), TMP(0), DST(UNBOXED)}, PTO_OP_##name,       \
   .verify = verify_row_position},
#define COL_FOLD_ROW(mnemonic, summary, name, ...)                                                 \
  {mnemonic, summary, {IN("src", ELEM | SAME_COLS | PLAIN), DST(ELEM | PLAIN)}, PTO_OP_##name},
#define COL_SEARCH_ROW(mnemonic, summary, name, ...)                                               \
  {mnemonic, summary, {IN("src", ELEM | SAME_COLS | PLAIN), TMP(0), DST(PLAIN)}, PTO_OP_##name,         \
   .verify = verify_col_position},
#define BY_ROW_ROW(mnemonic, summary, name, ...)                                                   \
  {mnemonic, summary, {IN("src0", ELEM | IN_PLACE), IN("src1", ELEM), TMP(OPTIONAL), DST(ELEM | ROW_MAJOR)}, \
   TUNED(name), .verify = verify_by_row},
#define BY_COL_ROW(mnemonic, summary, name, ...)                                                   \
  {mnemonic, summary,                                                                              \
   {IN("src0", LIKE_DST | IN_PLACE), IN("src1", ELEM | SAME_COLS | ROW_MAJOR), DST(ELEM | ROW_MAJOR)}, TUNED(name)},
#define UNARY_ROW(...)
#define TUNED_UNARY_ROW(...)
#define BINARY_ROW(...)
#define TUNED_BINARY_ROW(...)
#define BINARY_TMP_ROW(...)
#define SCALAR_ROW(...)
#define SCALAR_TMP_ROW(...)
#define PARTIAL_ROW(...)

const IsaRow reduce_rows[] = {
    {"pto.texpands", "Fills dst with scalar", {SCALAR("scalar"), OUT_AT(VEC | MAT, "dst", ELEM)}, PTO_OP_TEXPANDS},
    {"pto.trowexpand", "Fills each row with the first element of that row of src",
     {IN("src", ELEM | SAME_ROWS | UNBOXED), DST(ELEM | PLAIN)}, PTO_OP_TROWEXPAND, .verify = verify_spread},
    {"pto.tcolexpand", "Fills each row with the first row of src",
     {IN("src", ELEM | SAME_COLS | PLAIN), DST(ELEM | PLAIN)}, PTO_OP_TCOLEXPAND},
    {"pto.tcolsum", "The sum of each column; in pairs if isBinary",
     {IN("src", ELEM | SAME_COLS | PLAIN), TMP(OPTIONAL), DST(ELEM | PLAIN)}, PTO_OP_TCOLSUM, ATTRS_IN,
     .attrs = {{"isBinary", ATTR_BOOL}},
     .cpp = "TCOLSUM($dst, $src)|TCOLSUM($dst, $src, $tmp, #isBinary)"},
#define PTO_REGULAR REGULAR_ROW
#include "ptoc/instructions.def"
    {0},
};
// clang-format on
