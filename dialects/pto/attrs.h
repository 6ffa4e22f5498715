// The attributes of the pto dialect: enumerations, and two records of them.
#ifndef PTO_PTO_ATTRS_H
#define PTO_PTO_ATTRS_H

#include "bridge/bridge.h"
#include "pto/types.h"

typedef enum {
  ENUM_SPACE, // a PtoSpace, or SPACE_GM
  ENUM_PIPE,
  ENUM_EVENT,
  ENUM_OP_TYPE,
  ENUM_EVENT_OP_TYPE, // a synonym of the one before
  ENUM_LAYOUT,
  ENUM_KERNEL_KIND,
  ENUM_FUNC_CORE,
  ENUM_MODULE_CORE,
  ENUM_BLAYOUT,
  ENUM_SLAYOUT,
  ENUM_PAD,
  ENUM_COMPACT,
  ENUM_PAD_MODE,
  ENUM_ACC_TO_VEC,
  ENUM_MASK,
  ENUM_SYNC_ALL_MODE,
  ENUM_SYNC_CORES,
  ENUM_FENCE,
  ENUM_ROUND,
  ENUM_SATURATION,
  ENUM_CMP,
  ENUM_RELU,
  ENUM_QUANT,
  ENUM_ATOMIC,
  ENUM_STORE_PHASE,
  ENUM_ACC_PHASE,
  ENUM_GATHER_OOB,
  ENUM_SCATTER_OOB,
  ENUM_SCATTER_ATOMIC,
  ENUM_COALESCE,
  ENUM_NOTIFY,
  ENUM_WAIT_CMP,
  ENUM_REDUCE,
  ENUM_DIV_PRECISION,
  ENUM_LOG_PRECISION,
  ENUM_RECIP_PRECISION,
  ENUM_EXP_PRECISION,
  ENUM_SQRT_PRECISION,
  ENUM_RSQRT_PRECISION,
  ENUM_POW_PRECISION,
  ENUM_REM_PRECISION,
  ENUM_FMOD_PRECISION,
  ENUM_SCATTER_CONFLICT,
  ENUM_PRINT_FORMAT,
  ENUM_INSERT_MODE,
  ENUM_SCALE_RULE,
  ENUM_GROUP_AXIS,
  ENUM_EXPONENT_LAYOUT,
  ENUM_FIXPIPE_LAYOUT,
  ENUM_FIXPIPE_QUANT,
  ENUM_COUNT,
  // What else an instruction's attribute can be.
  ATTR_TILE_CONFIG = ENUM_COUNT,
  ATTR_VECTOR_FUNCTION,
  ATTR_EPILOGUE,
  ATTR_PIPE_LIKE, // a pipe, or a type of op that stands for its pipe
  ATTR_BOOL,
  ATTR_I8,
  ATTR_I32,
  ATTR_I64,
  ATTR_INTS,
  ATTR_STRING,
  ATTR_SYMBOL,
  ATTR_ELEMENT, // a type
} AttrKind;

enum { SPACE_GM = PTO_SPACE_COUNT, SPACE_ZERO };

typedef struct {
  const char *mnemonic;
  bool spaced;             // written #pto<name value>, not #pto.name<value>
  const char *words[18];   // by value
  const char *scope;       // what precedes a member in C++
  const char *members[18]; // where they differ from the words
} Enumeration;
const Enumeration *enumeration(AttrKind kind);
Phrase enum_choices(AttrKind kind); // "nd, dn or nz"

Attr enum_get(Context context, AttrKind kind, int value);
int enum_read(Attr attr, AttrKind kind); // -1 for a null attribute or one of another kind
bool attr_has_kind(Attr attr, AttrKind kind);
// Copies the layout, padding and compaction of a tile_buf_config into `tile`.
bool tile_config_read(Attr attr, TileBuf *tile);

// #pto.acc_push_epilogue: what happens to an accumulator on its way into a FIFO.
typedef struct {
  enum { NZ_TO_ND, NZ_TO_DN, NZ_TO_NZ } layout;
  int quant, relu;      // of ENUM_FIXPIPE_QUANT and ENUM_RELU
  PtoElements from, to; // `to` is 0 if it does not convert
  enum { UNSCALED, BY_SCALAR, BY_VECTOR } scaling;
  bool joined_only;
} Epilogue;
bool epilogue_read(Attr attr, Epilogue *out);

// Syntax: a bare word, and an attribute whose kind is known, so that `#pto.name` may be left out.
bool parse_enum_word(BrParser *p, AttrKind kind, int64_t *out);
bool parse_known_attr(BrParser *p, AttrKind kind, Attr *out);
void print_known_attr(BrPrinter *p, AttrKind kind, Attr attr);
bool parse_error(BrParser *p, const char *format, ...) PRINTF(2); // always false

#endif
