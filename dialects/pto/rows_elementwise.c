// Instructions that work element by element, over the valid region of dst.
#include "pto/rows.h"

static bool verify_convert(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  // The host's tiles are not padded alike.
  return instr_isa(in) == ISA_HOST || (check_equal(in, "the rows of dst", dst.rows, src.rows) &&
                                       check_equal(in, "the cols of dst", dst.cols, src.cols));
}

static bool verify_axpy(const Instr *in) {
  bool widens = elem_class(instr_tile(in, "src").elem) == F16 &&
                elem_class(instr_tile(in, "dst").elem) == F32;
  return widens || check_same_elem(in, "dst", "src");
}

static bool verify_partial(const Instr *in) {
  TileBuf dst = instr_tile(in, "dst");
  for (int i = 0; i < 2; i++) {
    TileBuf src = instr_tile(in, i ? "src1" : "src0");
    if (src.col_major != dst.col_major)
      return op_error(in->op, "needs one blayout for all its tiles");
    if (!check_range(in, "a source's valid rows", src.valid_rows, 0, dst.valid_rows) ||
        !check_range(in, "a source's valid columns", src.valid_cols, 0, dst.valid_cols))
      return false;
  }
  return true;
}

static bool verify_quant(const Instr *in) {
  bool asymmetric = instr_attr(in, "quant_type") == 1;
  if (asymmetric != (instr_value(in, "offset").ptr != NULL))
    return op_error(in->op, "takes an offset with INT8_ASYM, and only then");
  return check_elem(in, "dst", I8);
}

static bool verify_dequant(const Instr *in) { return check_elem(in, "src", I8 | I16); }

// clang-format off
#define SRC(name)  IN(name, LIKE_DST | IN_PLACE)
#define APART(name) IN(name, LIKE_DST) // dst is written before this is last read
#define OUT        DST(ELEM | ROW_MAJOR)
#define UNARY      {SRC("src"), OUT}, PIPE_V
#define BINARY     {SRC("src0"), SRC("src1"), OUT}, PIPE_V
#define TERNARY    {SRC("src0"), SRC("src1"), APART("src2"), OUT}, PIPE_V
// These take either order of lines, as long as all their tiles have the same.
#define WITH_SCALAR(flags) {IN("src", ELEM | ROWS | COLS | (flags)), SCALAR("scalar"), DST(ELEM)}, PIPE_V
#define PARTS      {IN("src0", ELEM), IN("src1", ELEM), DST(ELEM)}, PIPE_V
#define PRECISION(kind, call, arguments)                                                           \
  .attrs = {{"precisionType", kind}}, .cpp = call arguments "|" call "<#precisionType>" arguments
#define CMP_MODE   .flags = ATTRS_IN, .attrs = {{"cmpMode", ENUM_CMP}}

const IsaRow elementwise_rows[] = {
    {"pto.tadd", "src0 + src1", BINARY, COST_ADD, {NUMBERS, ALL_NUMBERS}},
    {"pto.tsub", "src0 − src1", BINARY, COST_ADD, {NUMBERS, ALL_NUMBERS}},
    {"pto.tmul", "src0 × src1", BINARY, COST_MUL, {NUMBERS, NUMBERS | BF16}},
    {"pto.tdiv", "src0 / src1", BINARY, COST_DIV, {FLOATS, NUMBERS},
     PRECISION(ENUM_DIV_PRECISION, "TDIV", "($dst, $src0, $src1)")},
    {"pto.tmax", "The greater of src0 and src1", BINARY, COST_ADD, {NUMBERS, ALL_NUMBERS}},
    {"pto.tmin", "The lesser of src0 and src1", BINARY, COST_ADD, {NUMBERS, ALL_NUMBERS}},
    {"pto.trem", "The remainder, with the sign of src1",
     {APART("src0"), APART("src1"), TMP(ELEM), OUT}, PIPE_V, COST_DIV, {I32 | F32, NUMBERS}},
    {"pto.tfmod", "The remainder, with the sign of src0", {APART("src0"), APART("src1"), OUT},
     PIPE_V, COST_DIV, {NUMBERS, NUMBERS}},
    {"pto.tand", "Bitwise and", BINARY, COST_ADD, {I8 | I16, INTEGERS}},
    {"pto.tor", "Bitwise or", BINARY, COST_ADD, {I8 | I16, INTEGERS}},
    {"pto.txor", "Bitwise exclusive or", {APART("src0"), APART("src1"), TMP(0), OUT}, PIPE_V,
     COST_ADD, {I8 | I16, INTEGERS}},
    {"pto.tshl", "src0 shifted left by src1", BINARY, COST_ADD, {INTEGERS, INTEGERS}},
    {"pto.tshr", "src0 shifted right by src1", BINARY, COST_ADD, {INTEGERS, INTEGERS}},
    {"pto.taddc", "src0 + src1 + src2", TERNARY, COST_ADD},
    {"pto.tsubc", "src0 − src1 + src2", TERNARY, COST_ADD},
    {"pto.tprelu", "src0 where it is positive, or else src0 × src1",
     {APART("src0"), APART("src1"), TMP(0), OUT}, PIPE_V, COST_MUL, {FLOATS, FLOATS}},
    {"pto.tpartadd", "The sum where both are valid, or else the one that is", PARTS, COST_ADD,
     {NUMBERS, ALL_NUMBERS}, .verify = verify_partial},
    {"pto.tpartmul", "Likewise the product", PARTS, COST_MUL, {NUMBERS, ALL_NUMBERS},
     .verify = verify_partial},
    {"pto.tpartmax", "Likewise the greater", PARTS, COST_ADD, {NUMBERS, ALL_NUMBERS},
     .verify = verify_partial},
    {"pto.tpartmin", "Likewise the lesser", PARTS, COST_ADD, {NUMBERS, ALL_NUMBERS},
     .verify = verify_partial},

    {"pto.tadds", "src + scalar", WITH_SCALAR(IN_PLACE), COST_ADD, {NUMBERS, ALL_NUMBERS}},
    {"pto.tsubs", "src − scalar", WITH_SCALAR(IN_PLACE), COST_ADD, {NUMBERS, ALL_NUMBERS}},
    {"pto.tmuls", "src × scalar", WITH_SCALAR(IN_PLACE), COST_MUL, {NUMBERS, ALL_NUMBERS}},
    {"pto.tdivs", "src / scalar", WITH_SCALAR(IN_PLACE), COST_DIV, {NUMBERS, NUMBERS | I8}},
    {"pto.tdivs", "scalar / src", {SCALAR("scalar"), IN("src", ELEM | ROWS | COLS), DST(ELEM)},
     PIPE_V, COST_DIV, {NUMBERS, NUMBERS | I8}},
    {"pto.tmaxs", "The greater of src and scalar", WITH_SCALAR(IN_PLACE), COST_ADD,
     {NUMBERS, NUMBERS | I8}},
    {"pto.tmins", "The lesser of src and scalar", WITH_SCALAR(IN_PLACE), COST_ADD,
     {NUMBERS, ALL_NUMBERS}},
    {"pto.trems", "The remainder, with the sign of scalar",
     {APART("src"), SCALAR("scalar"), TMP(ELEM), OUT}, PIPE_V, COST_DIV, {I32 | F32, NUMBERS}},
    {"pto.tfmods", "The remainder, with the sign of src", WITH_SCALAR(0), COST_DIV,
     {NUMBERS, NUMBERS}},
    {"pto.tands", "Bitwise and with scalar", WITH_SCALAR(0), COST_ADD, {I8 | I16, INTEGERS}},
    {"pto.tors", "Bitwise or with scalar", WITH_SCALAR(0), COST_ADD, {I8 | I16, INTEGERS}},
    {"pto.txors", "Bitwise exclusive or with scalar",
     {APART("src"), SCALAR("scalar"), TMP(0), OUT}, PIPE_V, COST_ADD, {I8 | I16, INTEGERS}},
    {"pto.tshls", "src shifted left by scalar", WITH_SCALAR(IN_PLACE), COST_ADD,
     {INTEGERS, INTEGERS}},
    {"pto.tshrs", "src shifted right by scalar", WITH_SCALAR(IN_PLACE), COST_ADD,
     {I16 | I32, INTEGERS}},
    {"pto.taddsc", "src0 + scalar + src1", {SRC("src0"), SCALAR("scalar"), APART("src1"), OUT},
     PIPE_V, COST_ADD},
    {"pto.tsubsc", "src0 − scalar + src1", {SRC("src0"), SCALAR("scalar"), APART("src1"), OUT},
     PIPE_V, COST_ADD},
    {"pto.tlrelu", "src where it is positive, or else src × scalar", WITH_SCALAR(IN_PLACE),
     COST_MUL, {FLOATS, FLOATS}},
    {"pto.taxpy", "dst + src × scalar",
     {IN("src", ELEM | ROWS | COLS), SCALAR("scalar"), DST(ACCESS_READ)}, PIPE_V, COST_MUL,
     {FLOATS, FLOATS | BF16}, .verify = verify_axpy},

    {"pto.tneg", "−src", {IN("src", ELEM | ROWS | COLS | IN_PLACE), DST(ELEM)}, PIPE_V, COST_MUL,
     {NUMBERS, ALL_NUMBERS}},
    {"pto.tabs", "The absolute value", UNARY, COST_ADD, {FLOATS, FLOATS}},
    {"pto.tnot", "Bitwise not", UNARY, COST_ADD, {I16, INTEGERS}},
    {"pto.trelu", "src where it is positive, or else 0", UNARY, COST_ADD,
     {I32 | FLOATS, I32 | FLOATS}},
    {"pto.texp", "e to the power of src", UNARY, COST_EXP, {FLOATS, FLOATS}},
    {"pto.tlog", "The natural logarithm", UNARY, COST_EXP, {FLOATS, FLOATS},
     PRECISION(ENUM_LOG_PRECISION, "TLOG", "($dst, $src)")},
    {"pto.tsqrt", "The square root", UNARY, COST_SQRT, {FLOATS, FLOATS}},
    {"pto.trsqrt", "1 / the square root; more exact with tmp", {APART("src"), OUT, TMP(OPTIONAL)},
     PIPE_V, COST_SQRT, {FLOATS, FLOATS}},
    {"pto.trecip", "1 / src", {APART("src"), OUT}, PIPE_V, COST_DIV, {FLOATS, FLOATS},
     PRECISION(ENUM_RECIP_PRECISION, "TRECIP", "($dst, $src)")},

    {"pto.tcvt", "Converts to the element type of dst",
     {IN("src", ROWS | COLS), DST(0), TMP(OPTIONAL)}, PIPE_V, COST_CONVERT, .flags = ATTRS_IN,
     .attrs = {{"rmode", ENUM_ROUND, DEFAULTED, 7}, {"sat_mode", ENUM_SATURATION, OMISSIBLE}},
     .cpp = "TCVT($dst, $src, $tmp?, #rmode, #sat_mode?)", .verify = verify_convert},
    {"pto.tquant", "Scales each row by fp, adds any offset, and rounds to 8 bits",
     {IN("src", ELEM), IN_AT(ANYWHERE, "fp", 0), IN_AT(ANYWHERE, "offset", OPTIONAL), DST(0)},
     PIPE_V, COST_CONVERT, {F32, F32}, .attrs = {{"quant_type", ENUM_QUANT, REQUIRED}},
     .cpp = "TQUANT<#quant_type, @dst, @src, @fp>($dst, $src, $fp)|"
            "TQUANT<#quant_type, @dst, @src, @fp>($dst, $src, $fp, &$offset)",
     .verify = verify_quant},
    {"pto.tdequant", "(src − offset) × scale, with one of each for a row",
     {IN("src", 0), IN_AT(ANYWHERE, "scale", ELEM), IN_AT(ANYWHERE, "offset", ELEM), DST(ELEM)},
     PIPE_V, COST_CONVERT, {F32, F32}, .verify = verify_dequant},

    {"pto.tcmp", "Compares src0 with src1, giving one bit for each element",
     {IN("src0", ELEM | ROW_MAJOR), IN("src1", ELEM | ROW_MAJOR), DST(PARTIAL)}, PIPE_V, COST_ADD,
     {I32 | FLOATS, ALL_NUMBERS}, CMP_MODE, .cpp = "TCMP($dst, $src0, $src1, #cmpMode)"},
    {"pto.tcmps", "Compares src with scalar likewise",
     {IN("src", ELEM | ROW_MAJOR), SCALAR("scalar"), DST(PARTIAL)}, PIPE_V, COST_ADD,
     {NUMBERS, ALL_NUMBERS}, CMP_MODE, .cpp = "TCMPS($dst, $src, $scalar, #cmpMode)"},
    {"pto.tsel", "src0 where the mask's bit is set, or else src1",
     {IN("mask", 0), IN("src0", ELEM | ROW_MAJOR), IN("src1", ELEM | ROW_MAJOR), TMP(0), OUT},
     PIPE_V, COST_ADD, {NUMBERS | BF16, ALL_NUMBERS}},
    {"pto.tsels", "src where the mask's bit is set, or else scalar",
     {IN("mask", 0), IN("src", ELEM | ROW_MAJOR), TMP(0), SCALAR("scalar"), OUT}, PIPE_V, COST_ADD,
     {NUMBERS, ALL_NUMBERS}},
    {"pto.tselc", "Named by PyPTO, but by no ISA header: it has no C++",
     {IN("mask", 0), IN("src0", ELEM), IN("src1", ELEM), OUT}, PIPE_V, COST_ADD, .cpp = ""},

    {"pto.tfused", "Runs a [program](kernels.md#fused-vector-work) of vector steps over so many rows",
     {{"sources", KIND_TILE | KIND_WINDOW, ACCESS_READ | VARIADIC | UNEVEN | PLAIN}, INDEX("rows", 0),
      {"scalars", KIND_SCALAR, VARIADIC | UNEVEN},
      {"sinks", KIND_TILE | KIND_WINDOW, ACCESS_WRITE | OUTS | VARIADIC | UNEVEN | PLAIN}},
     PIPE_V, COST_ADD, .flags = HOST_ONLY, .attrs = {{"program", ATTR_STRING, REQUIRED}},
     .cpp = "TFUSED(#program, {$sources?, $rows, $scalars?, $sinks})"},
    {0},
};
// clang-format on
