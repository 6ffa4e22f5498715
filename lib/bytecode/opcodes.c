// The opcodes. The top four bits choose a list, and the others a place in it.
#include "bytecode/records.h"
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
static const Record queries[] = {
    {"get_block_idx", 0, 1}, {"get_block_num", 0, 1}, {"get_subblock_idx", 0, 1},
    {"get_subblock_num", 0, 1}, {"make_tensor_view", 1, 1, 0, TWO_LISTS},
    {"partition_view", 1, 1, 0, TWO_LISTS}, {"section"},
};
static const Record instructions[] = {
    {"addptr", 2, 1}, {"alloc_tile", 0, 1, 0, PRESENCE}, {"barrier", 0}, {"mgather", 3},
    {"mscatter", 3}, {"record_event", 0, 0, 0, EVENT}, {"tabs", 2}, {"tadd", 3}, {"taddc", 4},
    {"tadds", 3}, {"taddsc", 4}, {"tand", 3}, {"tands", 3}, {"tci", 2}, {"tcmp", 3}, {"tcmps", 3},
    {"tcolexpand", 2}, {"tcolexpandadd", 3}, {"tcolexpanddiv", 3}, {"tcolexpandexpdif", 3},
    {"tcolexpandmax", 3}, {"tcolexpandmin", 3}, {"tcolexpandmul", 3}, {"tcolexpandsub", 3},
    {"tcolmax", 2}, {"tcolmin", 2}, {"tcolprod", 2}, {"tcolsum", 3}, {"tcvt", 2}, {"tdiv", 3},
    {"tdivs", 3}, {"texp", 2}, {"texpands", 2}, {"textract", 4},
    {"textract", 5, .slots = "src fp indexRow indexCol dst"}, {"tfillpad", 2},
    {"tfillpad_expand", 2}, {"tfillpad_inplace", 2}, {"tfmod", 3}, {"tfmods", 3},
    {"tgather", COUNTED}, {"tgatherb", 3}, {"tgemv"}, {"tgetval", 2, 1}, {"timg2col", 2},
    {"tinsert", 4}, {"tinsert", 5, .slots = "src fp indexRow indexCol dst"}, {"tload", 2},
    {"tlog", 2}, {"tlrelu", 3}, {"tmatmul"}, {"tmatmul.mx"}, {"tmax", 3}, {"tmaxs", 3},
    {"tmin", 3}, {"tmins", 3}, {"tmov", 2}, {"tmov", 3, .slots = "src fp dst"},
    {"tmrgsort", COUNTED}, {"tmul", 3}, {"tmuls", 3}, {"tneg", 2}, {"tnot", 2}, {"tor", 3},
    {"tors", 3}, {"tpartadd", 3}, {"tpartmax", 3}, {"tpartmin", 3}, {"tpartmul", 3},
    {"tprefetch", 2}, {"tprelu", 4}, {"tquant", COUNTED}, {"trecip", 2}, {"trelu", 2}, {"trem", 4},
    {"trems", 4}, {"treshape", 1, 1}, {"trowexpand", 2}, {"trowexpandadd", 3},
    {"trowexpandexpdif", COUNTED}, {"trowexpandmax", COUNTED}, {"trowexpandmin", COUNTED},
    {"trowmax", 3}, {"trowmin", 3}, {"trowsum", 3}, {"trsqrt", COUNTED},
    {"tscatter", 3, .slots = "src indexes dst"}, {"tsel", 5}, {"tsels", 5},
    {"tset_img2col_padding", 1}, {"tset_img2col_rpt", 1}, {"tsetfmatrix", 1}, {"tsethf32mode", 2},
    {"tsettf32mode", 2}, {"tsetval", 3}, {"tshl", 3}, {"tshls", 3}, {"tshr", 3}, {"tshrs", 3},
    {"tsort32", COUNTED}, {"tsqrt", 2}, {"tstore", COUNTED}, {"tstore", 3, .slots = "src fp dst"},
    {"tsub", 3}, {"tsubc", 4}, {"tsubs", 3}, {"tsubsc", 4}, {"trowexpandsub", COUNTED},
    {"ttrans", 3}, {"ttri", 2}, {"txor", 4}, {"txors", 4}, {"wait_event", 0, 0, 0, EVENT},
    {"tprint", 1}, {"subview", COUNTED, 1}, {"trowexpanddiv", COUNTED}, {"trowexpandmul", COUNTED},
    {"tdequant", 4}, {"taxpy", 3}, {"thistogram", 3}, {"tget_scale_addr", 2}, {"trowargmax", 3},
    {"trowargmin", 3}, {"tcolargmax", 3}, {"tcolargmin", 3}, {"tsync", COUNTED},
    {"reserve_buffer", 0, 1}, {"import_reserved_buffer", 0, 1}, {"aic_initialize_pipe", COUNTED},
    {"aiv_initialize_pipe", COUNTED}, {"tpush_to_aiv", 1}, {"tpush_to_aic", 1},
    {"tpop_from_aic", COUNTED, 1}, {"tpop_from_aiv", COUNTED, 1}, {"tfree_from_aic", 0},
    {"tfree_from_aiv", 0}, {"set_validshape", 3}, {"tconcat", 3}, {"trowprod", 3},
    {"initialize_l2g2l_pipe", COUNTED, 1}, {"initialize_l2l_pipe", COUNTED, 1}, {"tpush", 2},
    {"declare_tile", 0, 1}, {"tpop", 2}, {"tfree", 1}, {"comm.tput", COUNTED},
    {"comm.tget", COUNTED}, {"comm.tnotify", COUNTED}, {"comm.twait", COUNTED},
    {"comm.ttest", COUNTED, 1}, {"comm.tbroadcast", COUNTED}, {"comm.tgather", COUNTED},
    {"comm.tscatter", COUNTED}, {"comm.treduce", COUNTED}, {"tpartargmax", 6}, {"tpartargmin", 6},
    {"tscatter", 2}, {"fusion_region", 0, COUNTED, 1}, {"yield", COUNTED},
};
static const Record arithmetic[] = {
    {"addi", 2, 1}, {"ceildivsi", 2, 1}, {"cmpi", 2, 1, 0, PREDICATE},
    {"constant", 0, 1, 0, CONSTANT}, {"index_cast", 1, 1}, {"minui", 2, 1}, {"muli", 2, 1},
    {"select", 3, 1}, {"subi", 2, 1},
};
static const Record control[] = {
    {"for", 3, 0, 1}, {"if", 1, 0, 2}, {"yield", COUNTED},
};
static const Record functions[] = {
    {"func", 0}, {"return", COUNTED}, {"call", COUNTED, COUNTED},
};

static const struct {
  const char *dialect;
  const Record *at;
  int len;
} lists[] = {
    [0] = {"pto.", queries, COUNT(queries)},
    [1] = {"pto.", instructions, COUNT(instructions)},
    [2] = {"arith.", arithmetic, COUNT(arithmetic)},
    [4] = {"scf.", control, COUNT(control)},
    [6] = {"func.", functions, COUNT(functions)},
};

// After these opcodes, a byte chooses the op.
#define VARIANT(code, byte) .opcode = (code), .variant = (byte)
static const Record variants[] = {
    {"section.cube", 0, 0, 1, VARIANT(0x0006, 0)}, {"section.vector", 0, 0, 1, VARIANT(0x0006, 1)},
    {"tgemv", 3, VARIANT(0x102A, 0)},              {"tgemv.mx", 5, VARIANT(0x102A, 3)},
    {"tgemv.acc", 4, VARIANT(0x102A, 1)},          {"tgemv.mx.acc", 6, VARIANT(0x102A, 4)},
    {"tgemv.bias", 4, VARIANT(0x102A, 2)},         {"tgemv.mx.bias", 6, VARIANT(0x102A, 5)},
    {"tmatmul", 3, VARIANT(0x1032, 0)},            {"tmatmul.mx", 5, VARIANT(0x1033, 0)},
    {"tmatmul.acc", 4, VARIANT(0x1032, 1)},        {"tmatmul.mx.acc", 6, VARIANT(0x1033, 1)},
    {"tmatmul.bias", 4, VARIANT(0x1032, 2)},       {"tmatmul.mx.bias", 6, VARIANT(0x1033, 2)},
};
// clang-format on

enum { LIST_SHIFT = 12 };

bool opcode_has_variants(int opcode) {
  for (size_t i = 0; i < COUNT(variants); i++)
    if (variants[i].opcode == opcode) return true;
  return false;
}

const char *opcode_dialect(int opcode) { return lists[opcode >> LIST_SHIFT].dialect; }

bool record_by_opcode(int opcode, int variant, Record *out) {
  int list = opcode >> LIST_SHIFT, place = opcode % (1 << LIST_SHIFT);
  for (size_t i = 0; i < COUNT(variants); i++)
    if (variants[i].opcode == opcode && variants[i].variant == variant)
      return *out = variants[i], true;
  if (variant != NO_VARIANT || list >= (int)COUNT(lists) || place >= lists[list].len) return false;
  *out = lists[list].at[place];
  out->opcode = opcode, out->variant = NO_VARIANT;
  return true;
}

bool record_of(Op op, Record *out) {
  const char *name = op_mnemonic(op);
  for (size_t i = 0; i < COUNT(variants) && op_in_dialect(op, "pto"); i++)
    if (strcmp(variants[i].name, name) == 0) return *out = variants[i], true;
  for (int list = 0; list < (int)COUNT(lists); list++) {
    const char *dialect = lists[list].dialect;
    if (!dialect || strncmp(op_name(op), dialect, strlen(dialect)) != 0) continue;
    for (int i = 0; i < lists[list].len; i++)
      if (!lists[list].at[i].slots && strcmp(lists[list].at[i].name, name) == 0)
        return record_by_opcode(list << LIST_SHIFT | i, NO_VARIANT, out);
  }
  return false;
}
