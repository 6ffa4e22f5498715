// Gathering, scattering, sorting, and filling tiles with patterns.
#include "pto/rows.h"
#include <string.h>

enum { CMP_EQ = 0, CMP_GT = 4 };

static bool verify_gather_index(const Instr *in) {
  if (!instr_value(in, "tmp").ptr && !instr_chip(in)->is_host && !instr_chip(in)->joins_cores)
    return op_error(in->op, "needs both indices and tmp on %s", instr_chip(in)->name);
  return check_elem(in, "indices", B16 | B32);
}

static bool verify_mask(const Instr *in) {
  const char *axis = op_string_attr(in->op, "axis");
  if (axis && strcmp(axis, "row") != 0 && !instr_goes_down(in))
    return op_error(in->op, "applies a pattern along \"row\" or \"col\", not \"%s\"", axis);
  return check_equal(in, "the bytes of an element of dst", elem_bytes(instr_tile(in, "dst").elem),
                     elem_bytes(instr_tile(in, "src").elem));
}

static bool verify_gather_compare(const Instr *in) {
  int64_t mode = instr_attr(in, "cmpMode");
  if (mode != CMP_EQ && mode != CMP_GT) return op_error(in->op, "cmpMode must be eq or gt");
  return check_elem(in, "dst", B32) && check_elem(in, "cdst", B32);
}

static bool verify_scatter(const Instr *in) {
  return check_elem(in, "indexes", elem_bytes(instr_tile(in, "src").elem) >= 4 ? B32 : B16);
}

static bool verify_indexed_memory(const Instr *in) { return check_elem(in, "idx", B32); }

static bool verify_table_load(const Instr *in) {
  bool to_mat = instr_tile(in, "dst").space == PTO_MAT;
  if (to_mat == (instr_tile(in, "idx").elem.ptr != NULL))
    return op_error(in->op, "takes idx from global memory for a dst in mat, and only then");
  return verify_indexed_memory(in);
}

static bool verify_merge_lists(const Instr *in) {
  TileBuf tmp = instr_tile(in, "tmp"), dst = instr_tile(in, "dst");
  return !tmp.cols || instr_chip(in)->is_host ||
         check_range(in, "the cols of tmp", tmp.cols, dst.cols, DYNAMIC);
}

// The vector unit counts in tmp.
static bool verify_count(const Instr *in) {
  int64_t least = elem_bytes(instr_tile(in, "dst").elem) == 2 ? 1792 : 768;
  return instr_chip(in)->is_host || instr_chip(in)->joins_cores ||
         check_range(in, "the bytes of scratch", tile_buf_bytes(instr_tile(in, "scratch")), least,
                     DYNAMIC);
}

static bool verify_merge_runs(const Instr *in) {
  int64_t length = constant_or_dynamic(instr_value(in, "blockLen"));
  return length == DYNAMIC || (length > 0 && length % 64 == 0) ||
         op_error(in->op, "blockLen must be a positive multiple of 64, not %lld",
                  (long long)length);
}

static bool verify_histogram(const Instr *in) {
  if (op_has_attr(in->op, "byte") && op_has_attr(in->op, "isMSB") &&
      instr_attr(in, "byte") != instr_attr(in, "isMSB"))
    return op_error(in->op, "has byte and isMSB, which disagree");
  return check_range(in, "byte", instr_attr(in, "byte"), 0,
                     elem_bytes(instr_tile(in, "src").elem) - 1) &&
         check_elem(in, "src", B16 | B32) && check_elem(in, "idx", B8) &&
         check_elem(in, "dst", B32) &&
         check_range(in, "the cols of dst", instr_tile(in, "dst").cols, 256, DYNAMIC);
}

static bool verify_triangle(const Instr *in) {
  return check_range(in, "upperOrLower", instr_attr(in, "upperOrLower"), 0, 1);
}

static bool verify_random(const Instr *in) {
  int64_t rounds = instr_attr(in, "rounds");
  return rounds == 7 || rounds == 10 ||
         op_error(in->op, "rounds must be 7 or 10, not %lld", (long long)rounds);
}

// clang-format off
#define MASK_PATTERN                                                                               \
  .flags = ATTRS_COMMA, .verify = verify_mask,                                                     \
  .attrs = {{"maskPattern", ENUM_MASK, REQUIRED}, {"axis", ATTR_STRING, OMISSIBLE}}
#define COALESCE     {"coalesce", ENUM_COALESCE}
#define WORD(name)   {name, KIND_I32}

const IsaRow shuffle_rows[] = {
    {"pto.tgather", "The elements of src at the given positions",
     {IN("src", ELEM), DST(ELEM), IN("indices", 0), TMP(0)}, PTO_OP_TGATHER, .cpp = "TGATHER($dst, $src, $indices, $tmp)",
     .verify = verify_gather_index},
    {"pto.tgather", "The elements of src that a repeating pattern picks",
     {IN("src", ELEM | ROW_MAJOR), DST(ROW_MAJOR | PARTIAL)}, PTO_OP_TGATHER_MASK, MASK_PATTERN,
     .cpp = "TGATHER<@dst, @src, #maskPattern, #axis?>($dst, $src)"},
    {"pto.tgather", "The positions of the elements that compare with kValue, and how many there are",
     {IN("src", ELEM), DST(PARTIAL), OUT_AT(VEC, "cdst", PARTIAL),
      {"kValue", KIND_SCALAR | KIND_TILE, ACCESS_READ}, TMP(0)}, PTO_OP_TGATHER_CMP,
     .attrs = {{"cmpMode", ENUM_CMP}, {"offset", ATTR_I32}},
     .cpp = "TGATHER<@dst, @src, @kValue, @cdst, @tmp, #cmpMode>($dst, $src, $kValue, $cdst, $tmp, "
            "#offset)",
     .verify = verify_gather_compare},
    {"pto.tgatherb", "The 32-byte blocks of src at the given byte offsets",
     {IN("src", 0), IN("offsets", 0), DST(ROW_MAJOR)}, PTO_OP_TGATHERB},
    {"pto.tscatter", "Puts the elements of src at the given positions",
     {IN("src", ELEM), IN("indexes", 0), DST(ELEM | PARTIAL)}, PTO_OP_TSCATTER, .verify = verify_scatter},
    {"pto.tscatter", "Puts them at the positions that a repeating pattern picks",
     {IN("src", ELEM), DST(ELEM | PARTIAL)}, PTO_OP_TSCATTER,
     MASK_PATTERN, .cpp = "TSCATTER<#maskPattern, #axis?>($dst, $src)"},
    {"pto.mgather", "Loads the rows or elements of mem that idx names",
     {GLOBAL("mem", ACCESS_READ | ELEM),
      {"idx", KIND_TILE | KIND_WINDOW, ACCESS_READ, VEC}, GLOBAL("scratch", ACCESS_SCRATCH | OPTIONAL),
      OUT_AT(VEC | MAT, "dst", ELEM)}, PTO_OP_MGATHER,
     .attrs = {COALESCE, {"gatherOob", ENUM_GATHER_OOB}},
     .cpp = "MGATHER($dst, $mem, $idx)|MGATHER<#coalesce, #gatherOob>($dst, $mem, $idx, $scratch?)",
     .verify = verify_table_load},
    {"pto.mscatter", "Stores to the rows or elements of mem that idx names",
     {IN("src", ELEM), IN("idx", 0), GLOBAL("mem", ACCESS_WRITE | OUTS | ELEM | PARTIAL)},
     PTO_OP_MSCATTER,
     .attrs = {COALESCE, {"scatterAtomicOp", ENUM_SCATTER_ATOMIC}, {"scatterOob", ENUM_SCATTER_OOB},
               {"scatterConflict", ENUM_SCATTER_CONFLICT, OMISSIBLE}},
     .cpp = "MSCATTER($mem, $src, $idx)|"
            "MSCATTER<#coalesce, #scatterAtomicOp, #scatterOob, #scatterConflict?>($mem, $src, $idx)",
     .verify = verify_indexed_memory},

    {"pto.tsort32", "Sorts each 32 elements downwards, into (value, index) records",
     {IN("src", ELEM | ROW_MAJOR), IN("idx", ROW_MAJOR), TMP(OPTIONAL), DST(ELEM | ROW_MAJOR | PARTIAL)},
     PTO_OP_TSORT32, .verify = verify_indexed_memory},
    {"pto.tmrgsort", "Merges each four sorted runs of blockLen",
     {IN("src", ELEM), {"blockLen", KIND_INTEGER}, DST(ELEM)}, PTO_OP_TMRGSORT,
     SEGMENTED, .verify = verify_merge_runs},
    {"pto.tmrgsort", "Merges two to four sorted lists, counting what it took from each",
     {IN("src0", ELEM), IN("src1", ELEM), IN("src2", ELEM | OPTIONAL), IN("src3", ELEM | OPTIONAL),
      TMP(ELEM), DST(ELEM | PARTIAL), {"executed", KIND_COUNTS, OUTS}}, PTO_OP_TMRGSORT,
     ATTRS_IN | SEGMENTED, .verify = verify_merge_lists, .attrs = {{"exhausted", ATTR_BOOL}},
     .cpp = "TMRGSORT<@dst, @tmp, @src0, @src1, @src2?, @src3?, #exhausted>($dst, $executed, $tmp, "
            "$src0, $src1, $src2?, $src3?)"},
    {"pto.thistogram", "Counts the values of one byte of each element, row by row",
     {IN("src", PLAIN), IN("idx", UNBOXED), DST(PLAIN)}, PTO_OP_THISTOGRAM,
     .attrs = {{"byte", ATTR_I32, DEFAULTED, 1}, {"isMSB", ATTR_BOOL, OMISSIBLE}},
     .cpp = "THISTOGRAM<HistByte::BYTE_#byte>($dst, $src, $idx)|"
            "THISTOGRAM<HistByte(#isMSB)>($dst, $src, $idx)|"
            "THISTOGRAM<HistByte(#byte & #isMSB)>($dst, $src, $idx)",
     .verify = verify_histogram},

    {"pto.tci", "Counts up or down from start", {{"start", KIND_INTEGER, ELEM}, DST(ELEM | PARTIAL)},
     PTO_OP_TCI, .attrs = {{"descending", ATTR_BOOL}},
     .cpp = "TCI<@dst, @dst::DType, #descending>($dst, $start)"},
    {"pto.tci", "The same. The scalar unit counts, and leaves the scratch alone",
     {{"start", KIND_INTEGER, ELEM}, {"scratch", KIND_TILE, 0, VEC}, DST(ELEM | PARTIAL)},
     PTO_OP_TCI, .attrs = {{"descending", ATTR_BOOL}},
     .cpp = "TCI<@dst, @dst::DType, #descending>($dst, $start)", .verify = verify_count},
    {"pto.ttri", "Ones on one side of a diagonal, and zeros on the other",
     {{"diagonal", KIND_INTEGER}, DST(ELEM | ROW_MAJOR)}, PTO_OP_TTRI,
     ATTRS_IN, .attrs = {{"upperOrLower", ATTR_I32}},
     .cpp = "TTRI<@dst, #upperOrLower>($dst, $diagonal)", .verify = verify_triangle},
    {"pto.trandom", "Philox random numbers",
     {WORD("key0"), WORD("key1"), WORD("counter0"), WORD("counter1"), WORD("counter2"),
      WORD("counter3"), DST(ELEM | ROW_MAJOR)}, PTO_OP_TRANDOM, ATTRS_IN,
     .attrs = {{"rounds", ATTR_I32, DEFAULTED, 10}},
     .cpp = "TRandomKey philox_key = {uint32_t($key0), uint32_t($key1)};\n"
            "TRandomCounter philox_counter = {uint32_t($counter0), uint32_t($counter1), "
            "uint32_t($counter2), uint32_t($counter3)};\n"
            "TRANDOM<#rounds>($dst, philox_key, philox_counter)",
     .verify = verify_random},
    {0},
};
// clang-format on
