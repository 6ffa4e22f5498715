#include "pto/attrs.h"
#include "ptoc/rules/element_sets.h"
#include <stdio.h>
#include <string.h>

bool pto_keyword_params(Attr attr, BrParam *params);
Attr pto_keyword_get(Context context, const BrParam *params);
enum { KIND, VALUE, FIELDS, PARAM_COUNT };

#define SPACE_WORD(id, word, member) word,
#define SPACE_MEMBER(id, word, member) member,
#define OP_TYPES                                                                                   \
  {"TLOAD",    "TSTORE_ACC", "TSTORE_VEC", "TMOV_M2L", "TMOV_M2S",      "TMOV_M2B",                \
   "TMOV_M2V", "TMOV_V2M",   "TMATMUL",    "TVEC",     "TVECWAIT_EVENT"}

// clang-format off
// The word, the C++ name, and the Epilogue's `from`, `to`, `scaling` and `joined_only`.
#define FIXPIPE_QUANTS(X)                                                                          \
  X("no_convert",           "NoQuant",        I32 | F32, 0,      UNSCALED,  false)                 \
  X("f32_f16",              "F322F16",        F32,       F16,    UNSCALED,  false)                 \
  X("f32_bf16",             "F322BF16",       F32,       BF16,   UNSCALED,  false)                 \
  X("req8_scalar",          "REQ8",           I32,       B8,     BY_SCALAR, false)                 \
  X("req8_vec",             "VREQ8",          I32,       I8,     BY_VECTOR, false)                 \
  X("deqf16_scalar",        "DEQF16",         I32,       F16,    BY_SCALAR, false)                 \
  X("deqf16_vec",           "VDEQF16",        I32,       F16,    BY_VECTOR, false)                 \
  X("qf322b8_pre_scalar",   "QF322B8_PRE",    F32,       B8,     BY_SCALAR, false)                 \
  X("qf322b8_pre_vec",      "VQF322B8_PRE",   F32,       I8,     BY_VECTOR, false)                 \
  X("qf322f16_pre_scalar",  "QF322F16_PRE",   F32,       F16,    BY_SCALAR, false)                 \
  X("qf322bf16_pre_scalar", "QF322BF16_PRE",  F32,       BF16,   BY_SCALAR, false)                 \
  X("qs322bf16_pre_scalar", "QS322BF16_PRE",  I32,       BF16,   BY_SCALAR, true)                  \
  X("qs322bf16_pre_vec",    "VQS322BF16_PRE", I32,       BF16,   BY_VECTOR, true)                  \
  X("qf322hif8_pre_scalar", "QF322HIF8_PRE",  F32,       HIF8,   BY_SCALAR, true)                  \
  X("qf322fp8_pre_scalar",  "QF322FP8_PRE",   F32,       F8E4M3, BY_SCALAR, true)
#define QUANT_WORD(word, ...) word,
#define QUANT_MEMBER(word, member, ...) member,
#define QUANT_EPILOGUE(word, member, ...) {NZ_TO_ND, 0, 0, __VA_ARGS__},

#define PRECISION(name, scope)                                                                     \
  {name, true, {"default", "high_precision"}, scope, {"DEFAULT", "HIGH_PRECISION"}}

static const Enumeration enumerations[ENUM_COUNT] = {
    [ENUM_SPACE] = {"address_space", .words = {PTO_SPACES(SPACE_WORD) "gm", "zero"},
                    "TileType::", {PTO_SPACES(SPACE_MEMBER)}},
    [ENUM_PIPE] = {"pipe", .words = {"PIPE_S", "PIPE_V", "PIPE_M", "PIPE_MTE1", "PIPE_MTE2",
                                     "PIPE_MTE3", "PIPE_FIX", "PIPE_ALL"}, ""},
    [ENUM_EVENT] = {"event", .words = {"EVENT_ID0", "EVENT_ID1", "EVENT_ID2", "EVENT_ID3",
                                       "EVENT_ID4", "EVENT_ID5", "EVENT_ID6", "EVENT_ID7"}, ""},
    [ENUM_OP_TYPE] = {"sync_op_type", .words = OP_TYPES},
    [ENUM_EVENT_OP_TYPE] = {"pipe_event_type", .words = OP_TYPES},
    [ENUM_LAYOUT] = {"layout", .words = {"nd", "dn", "nz", "mx_a_nd", "mx_a_dn", "mx_a_zz",
                                         "mx_b_nd", "mx_b_dn", "mx_b_nn"},
                     "Layout::", {"ND", "DN", "NZ", "MX_A_ND", "MX_A_DN", "MX_A_ZZ",
                                  "MX_B_ND", "MX_B_DN", "MX_B_NN"}},
    [ENUM_KERNEL_KIND] = {"kernel_kind", .words = {"cube", "vector"}},
    [ENUM_FUNC_CORE] = {"func_core_type", .words = {"AIC", "AIV", "MIX", "AIC_OR_AIV"}},
    [ENUM_MODULE_CORE] = {"module_core_type", .words = {"AIC", "AIV", "MIX"}},
    [ENUM_BLAYOUT] = {"blayout", .words = {"row_major", "col_major"},
                      "BLayout::", {"RowMajor", "ColMajor"}},
    [ENUM_SLAYOUT] = {"slayout", .words = {"none_box", "row_major", "col_major"},
                      "SLayout::", {"NoneBox", "RowMajor", "ColMajor"}},
    [ENUM_PAD] = {"pad_value", .words = {"null", "zero", "max", "min"},
                  "PadValue::", {"Null", "Zero", "Max", "Min"}},
    [ENUM_COMPACT] = {"compact_mode", .words = {"null", "normal", "row_plus_one"},
                      "CompactMode::", {"Null", "Normal", "RowPlusOne"}},
    [ENUM_PAD_MODE] = {"padmode", .words = {"PadNull", "PadFirstElem", "PadValue"}},
    [ENUM_ACC_TO_VEC] = {"acc_to_vec_mode", .words = {"single_mode_vec0", "single_mode_vec1",
                                                      "dual_mode_split_m", "dual_mode_split_n"},
                         "AccToVecMode::", {"SingleModeVec0", "SingleModeVec1", "DualModeSplitM",
                                            "DualModeSplitN"}},
    [ENUM_MASK] = {"mask_pattern", .words = {"P0101", "P1010", "P0001", "P0010", "P0100", "P1000",
                                             "P1111"}, "MaskPattern::"},
    [ENUM_SYNC_ALL_MODE] = {"sync_all_mode", .words = {"hard", "soft"},
                            "SyncAllMode::", {"Hard", "Soft"}},
    [ENUM_SYNC_CORES] = {"sync_core_type", .words = {"aiv_only", "aic_only", "mix"},
                         "SyncCoreType::", {"AIVOnly", "AICOnly", "Mix"}},
    [ENUM_FENCE] = {"fence_scope", .words = {"gm", "local_memory", "all"}, "DSB_", {"DDR", "UB", "ALL"}},
    [ENUM_ROUND] = {"round_mode", true, {"NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD",
                                         "CAST_RINT"}, "RoundMode::CAST_", {[7] = "RINT"}},
    [ENUM_SATURATION] = {"saturation_mode", true, {"ON", "OFF"}, .scope = "SaturationMode::"},
    [ENUM_CMP] = {"cmp", true, {"eq", "ne", "lt", "le", "gt", "ge"},
                  "CmpMode::", {"EQ", "NE", "LT", "LE", "GT", "GE"}},
    [ENUM_RELU] = {"relu_pre_mode", true, {"no_relu", "normal_relu"},
                   "ReluPreMode::", {"NoRelu", "NormalRelu"}},
    [ENUM_QUANT] = {"quant_type", true, {"INT8_SYM", "INT8_ASYM", "MXFP8", "MXFP4_E2M1"},
                    .scope = "QuantType::"},
    [ENUM_ATOMIC] = {"atomic_type", true, {"atomic_none", "atomic_add"},
                     "AtomicType::", {"AtomicNone", "AtomicAdd"}},
    [ENUM_STORE_PHASE] = {"st_phase", true, {"unspecified", "partial", "final"},
                          "STPhase::", {"Unspecified", "Partial", "Final"}},
    [ENUM_ACC_PHASE] = {"acc_phase", true, {"unspecified", "partial", "final"},
                        "AccPhase::", {"Unspecified", "Partial", "Final"}},
    [ENUM_GATHER_OOB] = {"gather_oob", true, {"undefined", "clamp", "wrap", "zero"},
                         "GatherOOB::", {"Undefined", "Clamp", "Wrap", "Zero"}},
    [ENUM_SCATTER_OOB] = {"scatter_oob", true, {"undefined", "skip", "clamp", "wrap"},
                          "ScatterOOB::", {"Undefined", "Skip", "Clamp", "Wrap"}},
    [ENUM_SCATTER_ATOMIC] = {"scatter_atomic_op", true, {"none", "add", "max", "min"},
                             "ScatterAtomicOp::", {"None", "Add", "Max", "Min"}},
    [ENUM_COALESCE] = {"coalesce", true, {"row", "elem"}, "Coalesce::", {"Row", "Elem"}},
    [ENUM_NOTIFY] = {"notify_op", true, {"atomic_add", "set"},
                     "comm::NotifyOp::", {"AtomicAdd", "Set"}},
    [ENUM_WAIT_CMP] = {"wait_cmp", true, {"eq", "ne", "gt", "ge", "lt", "le"},
                       "comm::WaitCmp::", {"EQ", "NE", "GT", "GE", "LT", "LE"}},
    [ENUM_REDUCE] = {"reduce_op", true, {"sum", "max", "min"},
                     "comm::ReduceOp::", {"Sum", "Max", "Min"}},
    [ENUM_DIV_PRECISION] = PRECISION("div_precision", "DivAlgorithm::"),
    [ENUM_LOG_PRECISION] = PRECISION("log_precision", "LogAlgorithm::"),
    [ENUM_RECIP_PRECISION] = PRECISION("recip_precision", "RecipAlgorithm::"),
    [ENUM_EXP_PRECISION] = PRECISION("exp_precision", "ExpAlgorithm::"),
    [ENUM_SQRT_PRECISION] = PRECISION("sqrt_precision", "SqrtAlgorithm::"),
    [ENUM_RSQRT_PRECISION] = PRECISION("rsqrt_precision", "RsqrtAlgorithm::"),
    [ENUM_POW_PRECISION] = PRECISION("pow_precision", "PowAlgorithm::"),
    [ENUM_REM_PRECISION] = PRECISION("rem_precision", "RemAlgorithm::"),
    [ENUM_FMOD_PRECISION] = PRECISION("fmod_precision", "FmodAlgorithm::"),
    [ENUM_SCATTER_CONFLICT] = {"scatter_conflict", true, {"default", "last"},
                               "ScatterConflict::", {"Default", "Last"}},
    [ENUM_PRINT_FORMAT] = {"print_format", true,
                           {"width8_precision4", "width8_precision2", "width10_precision6"}, "PrintFormat::",
                           {"Width8_Precision4", "Width8_Precision2", "Width10_Precision6"}},
    [ENUM_INSERT_MODE] = {"tinsert_mode", .words = {"split2", "split4"},
                          "TInsertMode::", {"SPLIT2", "SPLIT4"}},
    [ENUM_SCALE_RULE] = {"quant_scale_alg", true, {"ocp", "nv"}, "MxQuantAlg::", {"Ocp", "Nv"}},
    [ENUM_GROUP_AXIS] = {"mx_group_axis", true, {"axis0", "axis1"}, "", {"0", "1"}},
    [ENUM_EXPONENT_LAYOUT] = {"vec_store_mode", true, {"nd", "nz"}, "VecStoreMode::", {"ND", "NZ"}},
    [ENUM_FIXPIPE_LAYOUT] = {"fixpipe_layout", .words = {"nz2nd", "nz2dn", "nz2nz"},
                             "LayoutMode_t::", {"NZ2ND", "NZ2DN", "NZ2NZ"}},
    [ENUM_FIXPIPE_QUANT] = {"fixpipe_quant", .words = {FIXPIPE_QUANTS(QUANT_WORD)},
                            "QuantMode_t::", {FIXPIPE_QUANTS(QUANT_MEMBER)}},
};
// clang-format on

typedef struct {
  const char *key;
  AttrKind kind;
} Field;

static const Field epilogue_fields[] = {
    {"layout", ENUM_FIXPIPE_LAYOUT}, {"quant", ENUM_FIXPIPE_QUANT}, {"relu", ENUM_RELU}};

// The last is optional.
static const Field config_fields[] = {{"blayout", ENUM_BLAYOUT},
                                      {"slayout", ENUM_SLAYOUT},
                                      {"s_fractal_size", ATTR_I32},
                                      {"pad", ENUM_PAD},
                                      {"compact", ENUM_COMPACT}};

const Enumeration *enumeration(AttrKind kind) { return &enumerations[kind]; }

Phrase enum_choices(AttrKind kind) {
  Phrase phrase = {0};
  const char *const *words = enumerations[kind].words;
  for (int i = 0; words[i]; i++)
    snprintf(phrase.s + strlen(phrase.s), sizeof phrase.s - strlen(phrase.s), "%s%s",
             !i             ? ""
             : words[i + 1] ? ", "
                            : " or ",
             words[i]);
  return phrase;
}

Attr enum_get(Context context, AttrKind kind, int value) {
  return pto_keyword_get(context, (BrParam[PARAM_COUNT]){{kind}, {value}});
}

int enum_read(Attr attr, AttrKind kind) {
  BrParam params[PARAM_COUNT];
  if (!attr.ptr || !pto_keyword_params(attr, params)) return -1;
  bool synonym = kind == ENUM_OP_TYPE && params[KIND].i == ENUM_EVENT_OP_TYPE;
  return params[KIND].i == kind || synonym ? (int)params[VALUE].i : -1;
}

// The least int64_t is left out, since checks would take it for DYNAMIC and let it pass.
static bool is_integer(Attr attr) {
  if (!mlirAttributeIsAInteger(attr)) return false;
  Type type = mlirAttributeGetType(attr);
  bool fits = mlirTypeIsAIndex(type) ||
              (mlirIntegerTypeIsSignless(type) && mlirIntegerTypeGetWidth(type) <= 64);
  return fits && mlirIntegerAttrGetValueInt(attr) != DYNAMIC;
}

bool attr_has_kind(Attr attr, AttrKind kind) {
  switch (kind) {
  case ATTR_BOOL: return mlirAttributeIsABool(attr);
  case ATTR_I8:
  case ATTR_I32:
    return is_integer(attr) &&
           mlirIntegerAttrGetValueInt(attr) == (int32_t)mlirIntegerAttrGetValueInt(attr);
  case ATTR_PIPE_LIKE: return MAX(enum_read(attr, ENUM_PIPE), enum_read(attr, ENUM_OP_TYPE)) >= 0;
  case ATTR_I64: return is_integer(attr);
  case ATTR_STRING: return mlirAttributeIsAString(attr);
  case ATTR_ELEMENT: return mlirAttributeIsAType(attr) && elem_bit(mlirTypeAttrGetValue(attr));
  case ATTR_SYMBOL: return mlirAttributeIsAFlatSymbolRef(attr);
  case ATTR_INTS:
    if (!mlirAttributeIsAArray(attr)) return false;
    for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(attr); i++)
      if (!is_integer(mlirArrayAttrGetElement(attr, i))) return false;
    return true;
  default: return enum_read(attr, kind) >= 0;
  }
}

bool tile_config_read(Attr attr, TileBuf *tile) {
  BrParam params[PARAM_COUNT];
  if (enum_read(attr, ATTR_TILE_CONFIG) < 0 || !pto_keyword_params(attr, params)) return false;
  Attr fields = params[FIELDS].attr;
  tile->col_major = mlirDenseI64ArrayGetElement(fields, 0);
  tile->box = (BoxLayout)mlirDenseI64ArrayGetElement(fields, 1);
  tile->fractal = (int)mlirDenseI64ArrayGetElement(fields, 2);
  tile->pad = (TilePad)mlirDenseI64ArrayGetElement(fields, 3);
  tile->compact = (TileCompact)mlirDenseI64ArrayGetElement(fields, 4);
  return true;
}

bool epilogue_read(Attr attr, Epilogue *out) {
  static const Epilogue quants[] = {FIXPIPE_QUANTS(QUANT_EPILOGUE)};
  BrParam params[PARAM_COUNT];
  if (enum_read(attr, ATTR_EPILOGUE) < 0 || !pto_keyword_params(attr, params)) return false;
  int quant = (int)mlirDenseI64ArrayGetElement(params[FIELDS].attr, 1);
  *out = quants[quant];
  out->layout = mlirDenseI64ArrayGetElement(params[FIELDS].attr, 0);
  out->quant = quant;
  out->relu = (int)mlirDenseI64ArrayGetElement(params[FIELDS].attr, 2);
  return true;
}

bool parse_error(BrParser *p, const char *format, ...) {
  Arena arena = {0};
  va_list arguments;
  va_start(arguments, format);
  br_error(p, arena_vprintf(&arena, format, arguments));
  va_end(arguments);
  arena_free(&arena);
  return false;
}

bool parse_enum_word(BrParser *p, AttrKind kind, int64_t *out) {
  const Enumeration *choices = &enumerations[kind];
  for (*out = 0; choices->words[*out]; ++*out)
    if (br_accept(p, choices->words[*out])) return true;
  MlirStringRef word; // perhaps in quotes
  if (!br_parse_word(p, &word)) return false;
  for (*out = 0; choices->words[*out]; ++*out)
    if (mlirStringRefEqual(word, string_ref(choices->words[*out]))) return true;
  return parse_error(p, "unknown %s '%.*s'; use %s", choices->mnemonic, (int)word.length, word.data,
                     enum_choices(kind).s);
}

bool parse_known_attr(BrParser *p, AttrKind kind, Attr *out) {
  Context context = br_context(p);
  int64_t value;
  if ((kind < ENUM_COUNT || kind == ATTR_PIPE_LIKE) && br_accept(p, "<")) {
    for (int pipe = 0; kind == ATTR_PIPE_LIKE && enumerations[ENUM_PIPE].words[pipe]; pipe++)
      if (br_accept(p, enumerations[ENUM_PIPE].words[pipe]))
        return *out = enum_get(context, ENUM_PIPE, pipe), br_expect(p, ">");
    if (kind == ATTR_PIPE_LIKE) kind = ENUM_OP_TYPE;
    if (!parse_enum_word(p, kind, &value)) return false;
    *out = enum_get(context, kind, (int)value);
    return br_expect(p, ">");
  }
  if (kind == ATTR_PIPE_LIKE || kind == ENUM_PIPE || kind == ENUM_EVENT) { // VPTO quotes these
    if (kind == ATTR_PIPE_LIKE) kind = ENUM_PIPE;
    if (!br_parse_attr(p, out)) return false;
    const char *word = mlirAttributeIsAString(*out) ? mlirStringAttrGetValue(*out).data : "";
    for (int i = 0; enumerations[kind].words[i]; i++)
      if (strcmp(word, enumerations[kind].words[i]) == 0) *out = enum_get(context, kind, i);
    return true;
  }
  if (kind != ATTR_I8 && kind != ATTR_I32) return br_parse_attr(p, out);
  if (!br_parse_int(p, &value)) return false;
  int width = kind == ATTR_I8 ? 8 : 32;
  if (value != (width == 8 ? (int8_t)value : (int32_t)value))
    return parse_error(p, "%lld does not fit in %d bits", (long long)value, width);
  *out = mlirIntegerAttrGet(mlirIntegerTypeGet(context, (unsigned)width), value);
  return true;
}

static void print_bracketed(BrPrinter *p, const char *word) {
  br_print(p, "<");
  br_print(p, word);
  br_print(p, ">");
}

void print_known_attr(BrPrinter *p, AttrKind kind, Attr attr) {
  if (kind == ENUM_PIPE || kind == ENUM_EVENT)
    print_bracketed(p, enumerations[kind].words[enum_read(attr, kind)]);
  else if (kind == ATTR_I8 || kind == ATTR_I32) br_print_int(p, mlirIntegerAttrGetValueInt(attr));
  else br_print_attr(p, attr);
}

// A field is an enumeration's attribute, or its number.
static bool parse_config(BrParser *p, BrParam *params) {
  int64_t fields[COUNT(config_fields)] = {0};
  if (!br_expect(p, "<")) return false;
  do {
    size_t i = 0;
    while (i < COUNT(config_fields) && !br_accept(p, config_fields[i].key)) i++;
    if (i == COUNT(config_fields))
      return br_error(p, "expected blayout, slayout, s_fractal_size, pad or compact");
    Attr attr;
    AttrKind kind = config_fields[i].kind;
    if (!br_expect(p, "=") || !br_parse_attr(p, &attr)) return false;
    fields[i] = is_integer(attr) ? mlirIntegerAttrGetValueInt(attr) : enum_read(attr, kind);
    bool known = kind == ATTR_I32 ? fractal_is_valid(fields[i])
                                  : (uint64_t)fields[i] < COUNT(enumerations[kind].words) &&
                                        enumerations[kind].words[fields[i]];
    if (!known) return parse_error(p, "invalid %s", config_fields[i].key);
  } while (br_accept(p, ","));
  if (!fields[2]) fields[2] = 512;
  params[KIND].i = ATTR_TILE_CONFIG;
  params[FIELDS].attr = mlirDenseI64ArrayGet(br_context(p), COUNT(fields), fields);
  return br_expect(p, ">");
}

static void print_config(BrPrinter *p, Attr fields) {
  for (size_t i = 0; i < COUNT(config_fields); i++) {
    int64_t value = mlirDenseI64ArrayGetElement(fields, (intptr_t)i);
    AttrKind kind = config_fields[i].kind;
    br_print(p, i ? ", " : "tile_buf_config<");
    br_print(p, config_fields[i].key);
    br_print(p, "=");
    if (kind == ATTR_I32) br_print_int(p, value);
    else br_print_attr(p, enum_get(mlirAttributeGetContext(fields), kind, (int)value));
  }
  br_print(p, ">");
}

static bool parse_epilogue(BrParser *p, BrParam *params) {
  int64_t fields[COUNT(epilogue_fields)];
  for (size_t i = 0; i < COUNT(epilogue_fields); i++)
    if (!br_expect(p, i ? "," : "<") || !br_expect(p, epilogue_fields[i].key) ||
        !br_expect(p, "=") || !parse_enum_word(p, epilogue_fields[i].kind, &fields[i]))
      return false;
  params[KIND].i = ATTR_EPILOGUE;
  params[FIELDS].attr = mlirDenseI64ArrayGet(br_context(p), COUNT(fields), fields);
  return br_expect(p, ">");
}

static void print_epilogue(BrPrinter *p, Attr fields) {
  for (size_t i = 0; i < COUNT(epilogue_fields); i++) {
    br_print(p, i ? ", " : "acc_push_epilogue<");
    br_print(p, epilogue_fields[i].key);
    br_print(p, " = ");
    br_print(p, enumerations[epilogue_fields[i].kind]
                    .words[mlirDenseI64ArrayGetElement(fields, (intptr_t)i)]);
  }
  br_print(p, ">");
}

bool pto_keyword_parse(BrParser *p, BrParam *params) {
  MlirStringRef name;
  if (!br_parse_word(p, &name)) return false;
  if (mlirStringRefEqual(name, string_ref("tile_buf_config"))) return parse_config(p, params);
  if (mlirStringRefEqual(name, string_ref("acc_push_epilogue"))) return parse_epilogue(p, params);
  params[KIND].i = ATTR_VECTOR_FUNCTION;
  if (mlirStringRefEqual(name, string_ref("vector_function"))) return true;
  for (AttrKind kind = 0; kind < ENUM_COUNT; kind++) {
    if (!mlirStringRefEqual(name, string_ref(enumerations[kind].mnemonic))) continue;
    bool bracketed = br_accept(p, "<");
    params[KIND].i = kind;
    return parse_enum_word(p, kind, &params[VALUE].i) && (!bracketed || br_expect(p, ">"));
  }
  return parse_error(p, "unknown attribute #pto.%.*s", (int)name.length, name.data);
}

void pto_keyword_print(BrPrinter *p, const BrParam *params) {
  if (params[KIND].i == ATTR_TILE_CONFIG) {
    print_config(p, params[FIELDS].attr);
  } else if (params[KIND].i == ATTR_EPILOGUE) {
    print_epilogue(p, params[FIELDS].attr);
  } else if (params[KIND].i == ATTR_VECTOR_FUNCTION) {
    br_print(p, "vector_function");
  } else {
    const Enumeration *choices = &enumerations[params[KIND].i];
    br_print(p, choices->mnemonic);
    br_print(p, choices->spaced ? " " : "<");
    br_print(p, choices->words[params[VALUE].i]);
    br_print(p, choices->spaced ? "" : ">");
  }
}
