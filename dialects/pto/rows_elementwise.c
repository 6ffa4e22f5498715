// Instructions that work element by element, over the valid region of dst.
#include "pto/rows.h"
#include "ptoc/fused.h"
#include <string.h>

static bool verify_convert(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  if (op_has_attr(in->op, "satmode") && op_has_attr(in->op, "sat_mode"))
    return op_error(in->op, "takes satmode or sat_mode, not both");
  // The host's tiles are not padded alike.
  return instr_chip(in)->is_host || (check_equal(in, "the rows of dst", dst.rows, src.rows) &&
                                     check_equal(in, "the cols of dst", dst.cols, src.cols));
}

static bool verify_fused(const Instr *in) {
  const char *bad = pto_fused_bad_step(op_string_attr(in->op, "program"));
  return !bad || op_error(in->op, "cannot take the step '%.*s'", (int)strcspn(bad, ";"), bad);
}

static bool verify_axpy(const Instr *in) {
  bool widens =
      elem_bit(instr_tile(in, "src").elem) == F16 && elem_bit(instr_tile(in, "dst").elem) == F32;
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

static bool verify_partial_search(const Instr *in) {
  static const char *const pairs[][2] = {
      {"src0", "src0Idx"}, {"src1", "src1Idx"}, {"dst", "dstIdx"}};
  for (size_t i = 0; i < COUNT(pairs); i++) {
    TileBuf values = instr_tile(in, pairs[i][0]), places = instr_tile(in, pairs[i][1]);
    if (!check_same_elem(in, pairs[i][1], "dstIdx") ||
        !check_equal(in, "the valid rows of an index tile", places.valid_rows, values.valid_rows) ||
        !check_equal(in, "the valid columns of an index tile", places.valid_cols,
                     values.valid_cols))
      return false;
  }
  return check_elem(in, "dstIdx", elem_bytes(instr_tile(in, "dst").elem) == 2 ? B16 | B32 : B32) &&
         verify_partial(in);
}

static bool verify_quant(const Instr *in) {
  bool asymmetric = instr_attr(in, "quant_type") == 1;
  if (instr_attr(in, "quant_type") > 1)
    return op_error(in->op, "leaves the MX formats to tquant.mx");
  if (asymmetric != (instr_value(in, "offset").ptr != NULL))
    return op_error(in->op, "takes an offset with INT8_ASYM, and only then");
  if (instr_chip(in)->is_host) return check_elem(in, "dst", B8);
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst");
  if (asymmetric && !instr_chip(in)->joins_cores && !instr_tile(in, "offset").col_major)
    return op_error(in->op, "offset must be column-major on %s", instr_chip(in)->name);
  return check_elem(in, "dst", asymmetric ? U8 : I8) &&
         check_equal(in, "the valid rows of dst", dst.valid_rows, src.valid_rows) &&
         check_equal(in, "the valid columns of dst", dst.valid_cols, src.valid_cols);
}

static bool verify_precision(const Instr *in) {
  PtoOpcode opcode = in->row->opcode;
  if (instr_attr(in, "precisionType") <= 0 || instr_chip(in)->is_host) return true;
  if (opcode == PTO_OP_TRSQRT)
    return instr_value(in, "tmp").ptr || op_error(in->op, "needs a tmp for high_precision");
  if (opcode != PTO_OP_TPOW && opcode != PTO_OP_TPOWS) return true;
  return instr_chip(in)->joins_cores
             ? check_elem(in, "dst", FLOATS | BF16)
             : op_error(in->op, "has no high_precision on %s", instr_chip(in)->name);
}

static bool verify_rectified_sum(const Instr *in) {
  if (instr_chip(in)->is_host) return true;
  return instr_chip(in)->joins_cores
             ? op_error(in->op, "is not an instruction of %s", instr_chip(in)->name)
             : check_elem(in, "dst", I16 | FLOATS);
}

static bool verify_last_source(const Instr *in) {
  return !SAME(op_operand(in->op, 2), instr_value(in, "dst")) ||
         op_error(in->op, "%s must not be dst", in->row->operands[2].name);
}

// clang-format off
#define SRC(name)  IN(name, LIKE_DST | IN_PLACE)
#define APART(name) IN(name, LIKE_DST) // dst is written before this is last read
#define OUT        DST(ELEM | ROW_MAJOR)
#define CMP_MODE   .flags = ATTRS_IN, .attrs = {{"cmpMode", ENUM_CMP}}
// These take either order of lines, as long as all their tiles have the same.
#define ANY_ORDER  IN("src", ELEM | SAME_ROWS | SAME_COLS | IN_PLACE)
// No chip has these, so each is two instructions.
#define TWO_STEPS(first, second, last)                                                             \
  PTO_OP_##first, .verify = verify_last_source,                                                    \
  .cpp = #first "($dst, $src0, " second ");\npipe_barrier(PIPE_V);\nTADD($dst, $dst, " last ")"
#define QUANT(...)                                                                                 \
  {IN("src", ELEM), IN_AT(ANYWHERE, "fp", 0), IN_AT(ANYWHERE, "offset", OPTIONAL), __VA_ARGS__},   \
  PTO_OP_TQUANT, SEGMENTED, .attrs = {{"quant_type", ENUM_QUANT, REQUIRED}}, .verify = verify_quant, \
  .cpp = "TQUANT<#quant_type, @dst, @src, @fp, @tmp?>($dst, $src, $fp, $tmp?)|"                    \
         "TQUANT<#quant_type, @dst, @src, @fp, @tmp?>($dst, $src, $fp, $tmp?, &$offset)"
#define PARTIAL_SEARCH(name)                                                                       \
  {IN("src0", ELEM | PLAIN), IN("src1", ELEM | PLAIN), IN("src0Idx", PLAIN), IN("src1Idx", PLAIN), \
   DST(ELEM | PLAIN), OUT_AT(VEC, "dstIdx", PLAIN)}, PTO_OP_##name, .verify = verify_partial_search, \
  .cpp = #name "($dst, $src0, $src1, $dstIdx, $src0Idx, $src1Idx)"

// The regular forms of ptoc/instructions.def; those of rows_reduce.c are left out.
#define UNARY_ROW(mnemonic, summary, name, function)        {mnemonic, summary, {SRC("src"), OUT}, TUNED(name)},
#define BINARY_ROW(mnemonic, summary, name, function)       {mnemonic, summary, {SRC("src0"), SRC("src1"), OUT}, TUNED(name)},
#define BINARY_TMP_ROW(mnemonic, summary, name, function)   {mnemonic, summary, {SRC("src0"), SRC("src1"), TMP(0), OUT}, TUNED(name), .verify = verify_precision},
#define SCALAR_ROW(mnemonic, summary, name, function)       {mnemonic, summary, {ANY_ORDER, SCALAR("scalar"), DST(ELEM)}, TUNED(name)},
#define SCALAR_TMP_ROW(mnemonic, summary, name, function)   {mnemonic, summary, {SRC("src"), SCALAR("scalar"), TMP(0), OUT}, TUNED(name), .verify = verify_precision},
#define TUNED_UNARY_ROW UNARY_ROW
#define TUNED_BINARY_ROW BINARY_ROW
#define PARTIAL_ROW(mnemonic, summary, name, function)                                                          \
  {mnemonic, summary, {IN("src0", ELEM), IN("src1", ELEM), DST(ELEM)}, PTO_OP_##name, .verify = verify_partial},
#define ROW_FOLD_ROW(...)
#define COL_FOLD_ROW(...)
#define ROW_SEARCH_ROW(...)
#define COL_SEARCH_ROW(...)
#define BY_ROW_ROW(...)
#define BY_COL_ROW(...)

const IsaRow elementwise_rows[] = {
#define PTO_REGULAR REGULAR_ROW
#include "ptoc/instructions.def"
    {"pto.tdivs", "src / scalar", {ANY_ORDER, SCALAR("scalar"), DST(ELEM)}, TUNED(TDIVS)},
    {"pto.tdivs", "scalar / src", {SCALAR("scalar"), IN("src", ELEM | SAME_ROWS | SAME_COLS), DST(ELEM)}, TUNED(TDIVS)},
    {"pto.tneg", "−src", {ANY_ORDER, DST(ELEM)}, PTO_OP_TNEG},
    {"pto.trsqrt", "1 / the square root; more exact with tmp", {APART("src"), OUT, TMP(OPTIONAL)}, TUNED(TRSQRT),
     .verify = verify_precision},
    {"pto.taxpy", "dst + src × scalar", {IN("src", ELEM | SAME_ROWS | SAME_COLS), SCALAR("scalar"), DST(ACCESS_READ)},
     PTO_OP_TAXPY, .verify = verify_axpy},
    {"pto.taddrelu", "src0 + src1 where that is positive, or else 0", {SRC("src0"), SRC("src1"), OUT}, PTO_OP_TADD,
     .cpp = "TADD($dst, $src0, $src1);\npipe_barrier(PIPE_V);\nTMAXS($dst, $dst, @dst::DType(0))", .verify = verify_rectified_sum},
    {"pto.tpartargmax", "`tpartmax`, with the index that goes with each value", PARTIAL_SEARCH(TPARTARGMAX)},
    {"pto.tpartargmin", "Likewise `tpartmin`", PARTIAL_SEARCH(TPARTARGMIN)},
    {"pto.taddc", "src0 + src1 + src2", {SRC("src0"), SRC("src1"), APART("src2"), OUT}, TWO_STEPS(TADD, "$src1", "$src2")},
    {"pto.tsubc", "src0 − src1 + src2", {SRC("src0"), SRC("src1"), APART("src2"), OUT}, TWO_STEPS(TSUB, "$src1", "$src2")},
    {"pto.taddsc", "src0 + scalar + src1", {SRC("src0"), SCALAR("scalar"), APART("src1"), OUT},
     TWO_STEPS(TADDS, "$scalar", "$src1")},
    {"pto.tsubsc", "src0 − scalar + src1", {SRC("src0"), SCALAR("scalar"), APART("src1"), OUT},
     TWO_STEPS(TSUBS, "$scalar", "$src1")},

    {"pto.tcvt", "Converts to the element type of dst",
     {IN("src", SAME_ROWS | SAME_COLS | IN_PLACE), DST(0), TMP(OPTIONAL)}, PTO_OP_TCVT,
     .flags = ATTRS_IN,
     .attrs = {{"rmode", ENUM_ROUND, DEFAULTED, 7}, {"satmode", ENUM_SATURATION, OMISSIBLE},
               {"sat_mode", ENUM_SATURATION, OMISSIBLE}},
     .cpp = "TCVT($dst, $src, $tmp?, #rmode, #satmode?, #sat_mode?)", .verify = verify_convert},
    {"pto.tquant", "Scales each row by fp, adds any offset, and rounds to 8 bits",
     QUANT(DST(0), TMP(OPTIONAL | OUTS))},
    {"pto.tquant.tmp", "An older spelling of `tquant` with a tmp", QUANT(TMP(0), DST(0))},
    {"pto.tdequant", "(src − offset) × scale, with one of each for a row",
     {IN("src", 0), IN_AT(ANYWHERE, "scale", ELEM), IN_AT(ANYWHERE, "offset", ELEM), DST(ELEM)},
     PTO_OP_TDEQUANT},

    {"pto.tcmp", "Compares src0 with src1, giving one bit for each element",
     {IN("src0", ELEM | ROW_MAJOR), IN("src1", ELEM | ROW_MAJOR), DST(PARTIAL)}, PTO_OP_TCMP,
     CMP_MODE, .cpp = "TCMP($dst, $src0, $src1, #cmpMode)"},
    {"pto.tcmps", "Compares src with scalar likewise",
     {IN("src", ELEM | ROW_MAJOR), SCALAR("scalar"), DST(PARTIAL)}, PTO_OP_TCMPS,
     CMP_MODE, .cpp = "TCMPS($dst, $src, $scalar, #cmpMode)"},
    {"pto.tsel", "src0 where the mask's bit is set, or else src1",
     {IN("mask", 0), IN("src0", ELEM | ROW_MAJOR), IN("src1", ELEM | ROW_MAJOR), TMP(0), OUT},
     PTO_OP_TSEL},
    {"pto.tsels", "src where the mask's bit is set, or else scalar",
     {IN("mask", 0), IN("src", ELEM | ROW_MAJOR), TMP(0), SCALAR("scalar"), OUT}, PTO_OP_TSELS},
    {"pto.tselc", "Named by PyPTO, but by no ISA header: it has no C++",
     {IN("mask", 0), IN("src0", ELEM), IN("src1", ELEM), OUT}, PTO_OP_TSEL, .cpp = ""},

    {"pto.tfused", "Runs a program of vector steps over so many rows",
     {{"sources", KIND_TILE | KIND_WINDOW, ACCESS_READ | VARIADIC | UNEVEN | PLAIN}, INDEX("rows", 0),
      {"scalars", KIND_SCALAR, VARIADIC | UNEVEN},
      {"sinks", KIND_TILE | KIND_WINDOW, ACCESS_WRITE | OUTS | VARIADIC | UNEVEN | PLAIN}},
     PTO_OP_TFUSED, .flags = HOST_ONLY, .attrs = {{"program", ATTR_STRING, REQUIRED}},
     .cpp = "TFUSED(#program, {$sources?, $rows, $scalars?, $sinks})", .verify = verify_fused},
    {"pto.troutine", "Does a whole tensor op on windows",
     {{"sources", KIND_WINDOW, ACCESS_READ | VARIADIC | UNEVEN},
      {"options", KIND_INDEX, VARIADIC | UNEVEN},
      {"dst", KIND_WINDOW, ACCESS_READ | ACCESS_WRITE | OUTS}},
     PTO_OP_TROUTINE, .flags = HOST_ONLY, .attrs = {{"routine", ATTR_STRING, REQUIRED}},
     .cpp = "TROUTINE(#routine, {$dst, $sources?, $options?})"},
    {0},
};
// clang-format on
