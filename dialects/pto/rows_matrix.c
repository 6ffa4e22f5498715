// Matmuls. M and K are the valid extents of lhs, and N the valid columns of rhs.
#include "pto/rows.h"

// The host pads each space in its own way, and has no rules in the table.
static bool verify_host_product(const Instr *in, TileBuf lhs, TileBuf rhs, TileBuf dst) {
  PtoElements bit = elem_bit(lhs.elem);
  return check_elem(in, "lhs", B8 | F4 | F8 | FLOATS | BF16) &&
         (bit & (F4 | F8) ? check_elem(in, "rhs", F4 | F8) : check_same_elem(in, "rhs", "lhs")) &&
         check_elem(in, "dst", bit & B8 ? I32 : F32) &&
         check_equal(in, "the valid rows of rhs", rhs.valid_rows, lhs.valid_cols) &&
         check_range(in, "the valid rows of lhs", lhs.valid_rows, 0, dst.rows) &&
         check_range(in, "the valid columns of rhs", rhs.valid_cols, 0, dst.cols);
}

// A factor has a scale for every 32 values of K.
static bool check_scales(const Instr *in, TileBuf lhs, TileBuf rhs) {
  TileBuf a = instr_tile(in, "lhs_scale"), b = instr_tile(in, "rhs_scale");
  if (!a.elem.ptr || instr_chip(in)->is_host || lhs.cols % 64) return true; // left to the rules
  int64_t groups = ceil_div(lhs.cols, 32);
  return check_range(in, "the rows of lhs_scale", a.rows, lhs.rows, DYNAMIC) &&
         check_equal(in, "the cols of lhs_scale", a.cols, groups) &&
         check_equal(in, "the rows of rhs_scale", b.rows, groups) &&
         check_equal(in, "the cols of rhs_scale", b.cols, rhs.cols);
}

static bool verify_matmul(const Instr *in) {
  TileBuf lhs = instr_tile(in, "lhs"), rhs = instr_tile(in, "rhs"), dst = instr_tile(in, "dst");
  TileBuf bias = instr_tile(in, "bias");
  if (!check_same_elem(in, "acc_in", "dst") || !check_same_elem(in, "bias", "dst") ||
      (bias.rows && !check_equal(in, "the rows of bias", bias.rows, 1)))
    return false;
  if (instr_chip(in)->is_host) return verify_host_product(in, lhs, rhs, dst);
  return (lhs.rows == 1 || check_equal(in, "the rows of dst", dst.rows, lhs.rows)) &&
         check_equal(in, "the rows of rhs", rhs.rows, lhs.cols) &&
         check_equal(in, "the cols of dst", dst.cols, rhs.cols) && check_scales(in, lhs, rhs);
}

static bool verify_gemv(const Instr *in) {
  return check_equal(in, "the valid rows of lhs", instr_tile(in, "lhs").valid_rows, 1) &&
         check_range(in, "the valid rows of dst", instr_tile(in, "dst").valid_rows, 1, DYNAMIC) &&
         verify_matmul(in);
}

static bool verify_gemm(const Instr *in) {
  bool bytes = elem_bit(elem_of(value_type(instr_value(in, "lhs")))) == I8;
  bool stored = !instr_tile(in, "dst").elem.ptr;
  return check_elem(in, "lhs", I8 | F8 | FLOATS | BF16) &&
         check_elem(in, "rhs", bytes ? I8 : F8 | FLOATS | BF16) &&
         check_elem(in, "dst", bytes ? I32 : F32 | (stored ? F16 | BF16 : 0)) &&
         check_same_elem(in, "acc_in", "dst");
}

// clang-format off
#define LHS     IN_AT(LEFT, "lhs", 0)
#define RHS     IN_AT(RIGHT, "rhs", 0)
#define SCALED  LHS, IN_AT(ANYWHERE, "lhs_scale", 0), RHS, IN_AT(ANYWHERE, "rhs_scale", 0)
#define SUM     IN_AT(ACC, "acc_in", IN_PLACE)
#define OFFSETS IN_AT(BIAS, "bias", 0)
#define PRODUCT(call, arguments, check, ...)                                                       \
  {__VA_ARGS__, OUT_AT(ACC, "dst", 0)}, PTO_OP_##call,                                             \
  .attrs = {{"accPhase", ENUM_ACC_PHASE}}, .verify = check,                                        \
  .cpp = #call "($dst, " arguments ")|" #call "<#accPhase>($dst, " arguments ")"
#define MX "$lhs, $lhs_scale, $rhs, $rhs_scale"
#define WINDOWS {"lhs", KIND_WINDOW, ACCESS_READ}, {"rhs", KIND_WINDOW, ACCESS_READ}

const IsaRow matrix_rows[] = {
    {"pto.tmatmul", "lhs · rhs", PRODUCT(TMATMUL, "$lhs, $rhs", verify_matmul, LHS, RHS)},
    {"pto.tmatmul.acc", "acc_in + lhs · rhs",
     PRODUCT(TMATMUL_ACC, "$acc_in, $lhs, $rhs", verify_matmul, SUM, LHS, RHS)},
    {"pto.tmatmul.bias", "lhs · rhs, plus bias in every row",
     PRODUCT(TMATMUL_BIAS, "$lhs, $rhs, $bias", verify_matmul, LHS, RHS, OFFSETS)},
    {"pto.tgemv", "`tmatmul` of one row", PRODUCT(TGEMV, "$lhs, $rhs", verify_gemv, LHS, RHS)},
    {"pto.tgemv.acc", "`tmatmul.acc` of one row",
     PRODUCT(TGEMV_ACC, "$acc_in, $lhs, $rhs", verify_gemv, SUM, LHS, RHS)},
    {"pto.tgemv.bias", "`tmatmul.bias` of one row",
     PRODUCT(TGEMV_BIAS, "$lhs, $rhs, $bias", verify_gemv, LHS, RHS, OFFSETS)},
    {"pto.tmatmul.mx", "`tmatmul` with a scale for every 32 values of K",
     PRODUCT(TMATMUL_MX, MX, verify_matmul, SCALED)},
    {"pto.tmatmul.mx.acc", "`tmatmul.acc` with such scales",
     PRODUCT(TMATMUL_MX, "$acc_in, " MX, verify_matmul, SUM, SCALED)},
    {"pto.tmatmul.mx.bias", "`tmatmul.bias` with such scales",
     PRODUCT(TMATMUL_MX, MX ", $bias", verify_matmul, SCALED, OFFSETS)},
    {"pto.tgemv.mx", "`tgemv` with such scales",
     PRODUCT(TGEMV_MX, MX, verify_gemv, SCALED)},
    {"pto.tgemv.mx.acc", "`tgemv.acc` with such scales",
     PRODUCT(TGEMV_MX, "$acc_in, " MX, verify_gemv, SUM, SCALED)},
    {"pto.tgemv.mx.bias", "`tgemv.bias` with such scales",
     PRODUCT(TGEMV_MX, MX ", $bias", verify_gemv, SCALED, OFFSETS)},
    {"pto.tgemm", "lhs · rhs of two windows, summed in any order, into a tile or a window",
     {WINDOWS, {"dst", KIND_TILE | KIND_WINDOW, ACCESS_WRITE | OUTS, ACC}}, PTO_OP_TGEMM,
     .flags = HOST_ONLY, .verify = verify_gemm},
    {"pto.tgemm.acc", "acc_in + lhs · rhs of two windows",
     {SUM, WINDOWS, OUT_AT(ACC, "dst", 0)}, PTO_OP_TGEMM,
     .flags = HOST_ONLY, .verify = verify_gemm, .cpp = "TGEMM($dst, $acc_in, $lhs, $rhs)"},
    {"pto.tget_scale_addr", "Aims dst at the scales that belong to src",
     {IN_AT(ANYWHERE, "src", 0), OUT_AT(SCALING, "dst", PARTIAL)}, PTO_OP_TGET_SCALE_ADDR,
     .flags = ORDERED},
    {0},
};
// clang-format on
