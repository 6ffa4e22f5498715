// Reductions along one axis, and the broadcasts that undo them.
#include "pto/rows.h"

static bool verify_row_reduction(const Instr *in) {
  TileBuf dst = instr_tile(in, "dst");
  return !value_is_tile_buf(instr_value(in, "dst")) ||
         check_equal(in, "the valid columns of dst", dst.valid_cols, 1);
}

static bool verify_row_position(const Instr *in) {
  return check_elem(in, "dst", I32) && verify_row_reduction(in);
}

static bool verify_col_position(const Instr *in) {
  return check_elem(in, "dst", I32) &&
         check_equal(in, "the valid rows of dst", instr_tile(in, "dst").valid_rows, 1);
}

static bool verify_by_row(const Instr *in) {
  int64_t rows = MAX(instr_tile(in, "dst").valid_rows, 0);
  return check_range(in, "the valid rows of src0", instr_tile(in, "src0").valid_rows, rows,
                     DYNAMIC) &&
         check_range(in, "the valid rows of src1", instr_tile(in, "src1").valid_rows, rows,
                     DYNAMIC);
}

static bool verify_col_sum(const Instr *in) {
  return !instr_attr(in, "isBinary") || instr_value(in, "tmp").ptr ||
         op_error(in->op, "isBinary needs a tmp operand");
}

// clang-format off
#define ROW_REDUCTION                                                                              \
  {IN("src", ELEM | ROWS | PLAIN), TMP(0), DST(ELEM | UNBOXED)}, PIPE_V, COST_REDUCE,              \
  {NUMBERS, NUMBERS}, .verify = verify_row_reduction
#define ROW_POSITION                                                                               \
  {IN("src", ELEM | ROWS | PLAIN), TMP(0), DST(UNBOXED)}, PIPE_V, COST_REDUCE, {NUMBERS, NUMBERS}, \
  .verify = verify_row_position
#define COL_REDUCTION                                                                              \
  {IN("src", ELEM | COLS | PLAIN), DST(ELEM | PLAIN)}, PIPE_V, COST_ADD, {NUMBERS, ALL_NUMBERS}
#define COL_POSITION                                                                               \
  {IN("src", ELEM | COLS | PLAIN), TMP(0), DST(PLAIN)}, PIPE_V, COST_REDUCE, {FLOATS, FLOATS},     \
  .verify = verify_col_position
#define BY_ROW(cost, a2a3, a5)                                                                     \
  {IN("src0", ELEM | IN_PLACE), IN("src1", ELEM), TMP(OPTIONAL), DST(ELEM | ROW_MAJOR)}, PIPE_V,   \
  cost, {a2a3, a5}, .verify = verify_by_row
#define BY_COL                                                                                     \
  {IN("src0", LIKE_DST | IN_PLACE), IN("src1", ELEM | COLS | ROW_MAJOR), DST(ELEM | ROW_MAJOR)},   \
  PIPE_V

const IsaRow reduce_rows[] = {
    {"pto.trowsum", "The sum of each row", ROW_REDUCTION},
    {"pto.trowprod", "The product of each row", ROW_REDUCTION},
    {"pto.trowmax", "The greatest of each row", ROW_REDUCTION},
    {"pto.trowmin", "The least of each row", ROW_REDUCTION},
    {"pto.trowargmax", "The column of each row's greatest", ROW_POSITION},
    {"pto.trowargmin", "The column of each row's least", ROW_POSITION},
    {"pto.tcolsum", "The sum of each column; in pairs if isBinary",
     {IN("src", ELEM | COLS | PLAIN), TMP(OPTIONAL), DST(ELEM | PLAIN)}, PIPE_V, COST_ADD,
     {NUMBERS, ALL_NUMBERS}, ATTRS_IN, .attrs = {{"isBinary", ATTR_BOOL}},
     .cpp = "TCOLSUM($dst, $src)|TCOLSUM($dst, $src, $tmp, #isBinary)", .verify = verify_col_sum},
    {"pto.tcolprod", "The product of each column", COL_REDUCTION},
    {"pto.tcolmax", "The greatest of each column", COL_REDUCTION},
    {"pto.tcolmin", "The least of each column", COL_REDUCTION},
    {"pto.tcolargmax", "The row of each column's greatest", COL_POSITION},
    {"pto.tcolargmin", "The row of each column's least", COL_POSITION},

    {"pto.texpands", "Fills dst with scalar; in mat, on MTE2",
     {SCALAR("scalar"), OUT_AT(VEC | MAT, "dst", ELEM)},
     PIPE_V, COST_ADD, {NUMBERS | BF16, ALL_NUMBERS}},
    {"pto.trowexpand", "Fills each row with the first element of that row of src",
     {IN("src", ELEM | ROWS | UNBOXED), DST(ELEM | PLAIN)}, PIPE_V, COST_ADD,
     {ALL_NUMBERS, ALL_NUMBERS}},
    {"pto.trowexpandadd", "src0 + src1, which has one value for each row", BY_ROW(COST_ADD, NUMBERS, NUMBERS | I8)},
    {"pto.trowexpandsub", "Likewise src0 − src1", BY_ROW(COST_ADD, NUMBERS, NUMBERS | I8)},
    {"pto.trowexpandmul", "Likewise src0 × src1", BY_ROW(COST_MUL, NUMBERS, NUMBERS | I8)},
    {"pto.trowexpanddiv", "Likewise src0 / src1", BY_ROW(COST_DIV, FLOATS, FLOATS)},
    {"pto.trowexpandmax", "Likewise the greater", BY_ROW(COST_ADD, NUMBERS, NUMBERS | I8)},
    {"pto.trowexpandmin", "Likewise the lesser", BY_ROW(COST_ADD, NUMBERS, NUMBERS | I8)},
    {"pto.trowexpandexpdif", "Likewise exp(src0 − src1)", BY_ROW(COST_EXP, FLOATS, FLOATS)},
    {"pto.tcolexpand", "Fills each row with the first row of src",
     {IN("src", ELEM | COLS | PLAIN), DST(ELEM | PLAIN)}, PIPE_V, COST_MOVE,
     {ALL_NUMBERS, ALL_NUMBERS}},
    {"pto.tcolexpandadd", "src0 + src1, which has one value for each column", BY_COL, COST_ADD,
     {NUMBERS, NUMBERS | I8}},
    {"pto.tcolexpandsub", "Likewise src0 − src1", BY_COL, COST_ADD, {NUMBERS, NUMBERS | I8}},
    {"pto.tcolexpandmul", "Likewise src0 × src1", BY_COL, COST_MUL, {NUMBERS, NUMBERS | I8}},
    {"pto.tcolexpanddiv", "Likewise src0 / src1", BY_COL, COST_DIV, {FLOATS, FLOATS}},
    {"pto.tcolexpandmax", "Likewise the greater", BY_COL, COST_ADD, {NUMBERS, NUMBERS | I8}},
    {"pto.tcolexpandmin", "Likewise the lesser", BY_COL, COST_ADD, {NUMBERS, NUMBERS | I8}},
    {"pto.tcolexpandexpdif", "Likewise exp(src0 − src1)", BY_COL, COST_EXP, {FLOATS, FLOATS}},
    {0},
};
// clang-format on
