// Quantisation to the MX formats, in which each group of 32 values shares an exponent. The chip
// takes the strides of most results from the source, whatever their own types say.
#include "pto/rows.h"
#include <inttypes.h>

enum { GROUP = 32, VECTOR_BYTES = 256 };
enum { MXFP8 = 2, MXFP4 }; // of quant_type

static int64_t capacity(TileBuf tile) { return tile.rows * tile.cols; }

static bool check_static(const Instr *in, const char *slot) {
  TileBuf tile = instr_tile(in, slot);
  return (tile.valid_rows != DYNAMIC && tile.valid_cols != DYNAMIC) ||
         op_error(in->op, "%s must have static valid extents", slot);
}

static bool check_multiple(const Instr *in, const char *what, int64_t actual, int64_t unit) {
  return actual % unit == 0 ||
         op_error(in->op, "%s must be a multiple of %" PRId64 ", not %" PRId64, what, unit, actual);
}

static bool check_valid(const Instr *in, const char *slot, int64_t rows, int64_t cols) {
  TileBuf tile = instr_tile(in, slot);
  return check_static(in, slot) && ((tile.valid_rows == rows && tile.valid_cols == cols) ||
                                    op_error(in->op,
                                             "%s must have the valid extents %" PRId64 "x%" PRId64
                                             ", not %" PRId64 "x%" PRId64,
                                             slot, rows, cols, tile.valid_rows, tile.valid_cols));
}

static bool check_pitch(const Instr *in, const char *slot, int64_t cols) {
  return instr_tile(in, slot).cols == cols ||
         op_error(in->op,
                  "%s must have %" PRId64
                  " cols, since the chip takes its stride from src, not %" PRId64,
                  slot, cols, instr_tile(in, slot).cols);
}

static bool check_one_run(const Instr *in, const char *slot) {
  TileBuf tile = instr_tile(in, slot);
  return tile.valid_rows <= 1 || tile.valid_cols == tile.cols ||
         op_error(in->op, "the valid elements of %s must be one run, without padding between rows",
                  slot);
}

static bool refuse_form(const Instr *in, const char *form) {
  return op_error(in->op, "cannot %s on %s", form, instr_chip(in)->name);
}

static bool check_interleaved(const Instr *in, TileBuf src) {
  TileBuf exponents = instr_tile(in, "exp");
  return check_multiple(in, "the valid rows of src", src.valid_rows, 2 * (int64_t)GROUP) &&
         check_multiple(in, "the rows of src", src.rows, 2 * (int64_t)GROUP) &&
         check_valid(in, "exp", src.valid_rows / GROUP / 2, 2 * src.valid_cols) &&
         check_equal(in, "the rows of exp", exponents.rows, src.rows / GROUP / 2) &&
         check_pitch(in, "exp", round_up(2 * src.cols, 32));
}

static bool check_groups_down(const Instr *in, TileBuf src) {
  int64_t rows = src.valid_rows / GROUP;
  bool interleaves = instr_attr(in, "interleave"), packs = instr_attr(in, "quant_type") == MXFP4;
  if (instr_value(in, "exp_zz").ptr) return op_error(in->op, "takes exp_zz only with axis1");
  if (!check_multiple(in, "the valid rows of src", src.valid_rows, GROUP) ||
      !(interleaves
            ? check_interleaved(in, src)
            : check_valid(in, "exp", rows, src.valid_cols) && check_pitch(in, "exp", src.cols)) ||
      !check_valid(in, "max", rows, src.valid_cols) || !check_pitch(in, "max", src.cols) ||
      !check_valid(in, "scaling", rows, src.valid_cols) || !check_pitch(in, "scaling", src.cols) ||
      (packs && !check_pitch(in, "dst", src.cols)))
    return false;
  if (interleaves && elem_bit(src.elem) == F32)
    return refuse_form(in, "interleave the groups of f32");
  return !packs || elem_bit(src.elem) != F16 || check_multiple(in, "the cols of src", src.cols, 64);
}

// In one row, the scalings are stored a whole vector at a time; those of a large f32 tile twice.
static bool check_flat_groups(const Instr *in, TileBuf src, int64_t groups) {
  bool wide = elem_bit(src.elem) == F32;
  bool twice = wide && capacity(src) > 1024 && capacity(src) % 256 == 0 &&
               src.valid_rows * src.cols % 256 == 0;
  if (!wide && instr_attr(in, "quantScaleAlg"))
    return refuse_form(in, "apply the nv rule to 16-bit values whose exponents are one row");
  return check_equal(in, "with exponents in one row, the cols of src", src.cols, src.valid_cols) &&
         check_range(in, "the bytes of scaling", tile_buf_bytes(instr_tile(in, "scaling")),
                     round_up((1 + twice) * groups * elem_bytes(src.elem), VECTOR_BYTES), DYNAMIC);
}

static bool check_groups_across(const Instr *in, TileBuf src) {
  bool flat = instr_tile(in, "exp").rows == 1;
  int64_t groups = src.valid_rows * src.valid_cols / GROUP;
  int64_t rows = flat ? 1 : src.valid_rows, cols = flat ? groups : src.valid_cols / GROUP;
  if (instr_attr(in, "interleave")) return op_error(in->op, "interleaves only with axis0");
  if (!check_multiple(in, "the valid columns of src", src.valid_cols, GROUP) ||
      !check_valid(in, "exp", rows, cols) || !check_valid(in, "max", rows, cols) ||
      !check_valid(in, "scaling", rows, cols) || !check_one_run(in, "max") ||
      !check_one_run(in, "scaling") || !check_pitch(in, "dst", src.cols))
    return false;
  return flat ? check_flat_groups(in, src, groups)
              : elem_bit(src.elem) == F32 ||
                    refuse_form(in, "give 16-bit values their exponents in several rows");
}

// The padding of 16-bit rows is zeroed a vector at a time, where a vector holds whole rows.
static bool check_padding(const Instr *in, TileBuf src) {
  int64_t lanes = VECTOR_BYTES / 2;
  return elem_bit(src.elem) == F32 || src.valid_cols == src.cols || lanes % src.cols ||
         check_multiple(in, "the elements in the valid rows of a padded src",
                        src.valid_rows * src.cols, lanes);
}

static bool verify_quantisation(const Instr *in) {
  TileBuf src = instr_tile(in, "src");
  int64_t format = instr_attr(in, "quant_type");
  bool boxes = instr_value(in, "exp_zz").ptr;
  if (format < MXFP8) return op_error(in->op, "quant_type must be MXFP8 or MXFP4_E2M1");
  if (boxes != op_has_attr(in->op, "storeMode") && instr_attr(in, "grpAxis"))
    return op_error(in->op, "takes a storeMode with exp_zz, and only then");
  return check_elem(in, "src", format == MXFP4 ? F16 | BF16 : FLOATS | BF16) &&
         check_elem(in, "dst", format == MXFP4 ? F4E2M1 : B8 | F8E4M3) &&
         check_elem(in, "exp", B8 | F8E8M0) && check_same_elem(in, "exp_zz", "exp") &&
         check_static(in, "src") &&
         check_multiple(in, "the cols of src", src.cols, format == MXFP4 ? 2 : 1) &&
         check_valid(in, "dst", src.valid_rows, src.valid_cols) &&
         (instr_attr(in, "grpAxis") ? check_groups_across(in, src) : check_groups_down(in, src)) &&
         check_padding(in, src) &&
         check_apart(in, (const char *[]){"src", "dst", "exp", "max", "scaling", "exp_zz", NULL});
}

bool verify_exponent_move(const Instr *in) {
  TileBuf src = instr_tile(in, "src"), dst = instr_tile(in, "dst"), tmp = instr_tile(in, "tmp");
  if (dst.box != BOX_ROW_MAJOR) return op_error(in->op, "dst must have slayout=row_major");
  if (!check_elem(in, "src", U8 | HIF8 | F8E8M0) || !check_static(in, "src") ||
      !check_static(in, "dst") || !check_apart(in, (const char *[]){"src", "dst", "tmp", NULL}) ||
      !check_equal(in, "the valid elements of dst", dst.valid_rows * dst.valid_cols,
                   src.valid_rows * src.valid_cols) ||
      !check_one_run(in, "src"))
    return false;
  if (!instr_attr(in, "grpAxis"))
    return check_multiple(in, "the valid rows of src", src.valid_rows, 2) &&
           check_multiple(in, "the valid columns of src", src.valid_cols, 16);
  int64_t boxes = ceil_div(dst.valid_rows, 16), padded = boxes * 16 * dst.valid_cols;
  return check_multiple(in, "the valid columns of dst", dst.valid_cols, 2) &&
         check_range(in, "the bytes of src", capacity(src), padded, DYNAMIC) &&
         check_range(in, "the bytes of dst", capacity(dst), padded, DYNAMIC) &&
         check_range(in, "the bytes of tmp", capacity(tmp), 64 + boxes * dst.valid_cols, DYNAMIC);
}

// clang-format off
#define RESULTS "($dst, $src, &$exp, &$max, &$scaling"

const IsaRow mx_rows[] = {
    {"pto.tquant.mx", "Quantises each 32 values along an axis, giving their exponent, greatest magnitude and "
                      "factor; it may zero the rest of src",
     {IN("src", ELEM | PLAIN | ACCESS_WRITE | PARTIAL), DST(PLAIN), OUT_AT(VEC, "exp", 0),
      OUT_AT(VEC, "max", ELEM | PLAIN), OUT_AT(VEC, "scaling", ELEM | PLAIN), OUT_AT(VEC, "exp_zz", OPTIONAL)},
     PTO_OP_TQUANT, JOINED_ONLY,
     .attrs = {{"quant_type", ENUM_QUANT, REQUIRED}, {"quantScaleAlg", ENUM_SCALE_RULE},
               {"grpAxis", ENUM_GROUP_AXIS, DEFAULTED, 1}, {"interleave", ATTR_BOOL},
               {"storeMode", ENUM_EXPONENT_LAYOUT, OMISSIBLE}},
     .cpp = "TQUANT<#grpAxis, #quantScaleAlg>" RESULTS ")|"
            "TQUANT<#grpAxis, #quantScaleAlg, #interleave>" RESULTS ")|"
            "TQUANT<#quant_type, #storeMode>" RESULTS ", &$exp_zz)",
     .verify = verify_quantisation},
    {0},
};
// clang-format on
