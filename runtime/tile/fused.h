// TFUSED's programs. A program is a list of loops over the same rows, each with columns of its own.
// A loop takes each element through its steps, which work on one running value of 32 bits.
// This is softmax, on the operands {x, rows, cols, out}:
//
//   over %2; get %0; rowmax t0;
//   over %2; get %0; sub t0; exp; put t1; rowsum t2;
//   over %2; get t1; div t2; put %3
//
// The first integer operand counts the rows, and `over` starts a loop of so many columns. %N is an
// operand, #3f800000 a constant's bits, rN a value kept within a loop, and tN one that is written
// once and kept for later loops. A source with one row or one column repeats. After a comparison,
// `else Y` replaces the value where that failed. Each step rounds as its own instruction would, so
// fusion changes only the order of a row's sum or product; whole functions are within 5 ulp.
#ifndef PTO_TILE_FUSED_H
#define PTO_TILE_FUSED_H

#include "ptoc/fused.h"
#include "tile/function.h"

// X(id, name, kind, variant). A step without a name is one that binding makes of another.
// clang-format off
#define PTO_FUSED_READERS(X)                                                                       \
  X(GET, "get", GET, PTO_F32)                                                                   \
  X(GET_F16, "", GET, PTO_F16)                                                                  \
  X(GET_BF16, "", GET, PTO_BF16)                                                                \
  X(GET_I16, "", GET, PTO_I16)                                                                     \
  X(GET_I8, "", GET, PTO_I8)                                                                       \
  X(GET_U8, "", GET, PTO_U8)                                                                       \
  X(ADD, "add", REAL, PTO_FN_ADD)                                                                  \
  X(SUB, "sub", REAL, PTO_FN_SUB)                                                                  \
  X(MUL, "mul", REAL, PTO_FN_MUL)                                                                  \
  X(DIV, "div", REAL, PTO_FN_DIV)                                                                  \
  X(MAX, "max", REAL, PTO_FN_MAX)                                                                  \
  X(MIN, "min", REAL, PTO_FN_MIN)                                                                  \
  X(FMOD, "fmod", REAL, PTO_FN_FMOD)                                                               \
  X(CALL_WITH, "", LIBRARY, 0)                                                                     \
  X(RSUB, "rsub", REVERSED, PTO_FN_SUB)                                                            \
  X(RDIV, "rdiv", REVERSED, PTO_FN_DIV)                                                            \
  X(IADD, "iadd", INTEGER, PTO_FN_ADD)                                                             \
  X(ISUB, "isub", INTEGER, PTO_FN_SUB)                                                             \
  X(IMUL, "imul", INTEGER, PTO_FN_MUL)                                                             \
  X(IMAX, "imax", INTEGER, PTO_FN_MAX)                                                             \
  X(IMIN, "imin", INTEGER, PTO_FN_MIN)                                                             \
  X(IFMOD, "ifmod", INTEGER, PTO_FN_FMOD)                                                          \
  X(AND, "and", INTEGER, PTO_FN_AND)                                                               \
  X(OR, "or", INTEGER, PTO_FN_OR)                                                                  \
  X(XOR, "xor", INTEGER, PTO_FN_XOR)                                                               \
  X(SHL, "shl", INTEGER, PTO_FN_SHL)                                                               \
  X(SHR, "shr", INTEGER, PTO_FN_SHR)                                                               \
  X(EQ, "eq", REAL_TEST, PTO_EQUAL)                                                                \
  X(NE, "ne", REAL_TEST, PTO_UNEQUAL)                                                              \
  X(LT, "lt", REAL_TEST, PTO_LESS)                                                                 \
  X(LE, "le", REAL_TEST, PTO_AT_MOST)                                                              \
  X(GT, "gt", REAL_TEST, PTO_GREATER)                                                              \
  X(GE, "ge", REAL_TEST, PTO_AT_LEAST)                                                             \
  X(IEQ, "ieq", INTEGER_TEST, PTO_EQUAL)                                                           \
  X(INE, "ine", INTEGER_TEST, PTO_UNEQUAL)                                                         \
  X(ILT, "ilt", INTEGER_TEST, PTO_LESS)                                                            \
  X(ILE, "ile", INTEGER_TEST, PTO_AT_MOST)                                                         \
  X(IGT, "igt", INTEGER_TEST, PTO_GREATER)                                                         \
  X(IGE, "ige", INTEGER_TEST, PTO_AT_LEAST)                                                        \
  X(ELSE, "else", ELSE, 0)

#define PTO_FUSED_WRITERS(X)                                                                       \
  X(PUT, "put", PUT, PTO_F32)                                                                   \
  X(PUT_F16, "", PUT, PTO_F16)                                                                  \
  X(PUT_BF16, "", PUT, PTO_BF16)                                                                \
  X(PUT_I16, "", PUT, PTO_I16)                                                                     \
  X(PUT_I8, "", PUT, PTO_I8)                                                                       \
  X(PUT_U8, "", PUT, PTO_U8)                                                                       \
  X(KEEP, "", KEEP, PTO_F32)                                                                    \
  X(STREAM, "", STREAM, PTO_F32)                                                                \
  X(ROW_SUM, "rowsum", FOLD, PTO_FN_ADD)                                                           \
  X(ROW_PROD, "rowprod", FOLD, PTO_FN_MUL)                                                         \
  X(ROW_MAX, "rowmax", FOLD, PTO_FN_MAX)                                                           \
  X(ROW_MIN, "rowmin", FOLD, PTO_FN_MIN)                                                           \
  X(ROW_ISUM, "rowisum", INTEGER_FOLD, PTO_FN_ADD)                                                 \
  X(ROW_IMAX, "rowimax", INTEGER_FOLD, PTO_FN_MAX)                                                 \
  X(ROW_IMIN, "rowimin", INTEGER_FOLD, PTO_FN_MIN)

#define PTO_FUSED_OTHERS(X)                                                                        \
  X(NEG, "neg", REAL, PTO_FN_NEG)                                                                  \
  X(SQUARE, "square", REAL, PTO_FN_MUL)                                                            \
  X(ABS, "abs", REAL, PTO_FN_ABS)                                                                  \
  X(EXP, "exp", REAL, PTO_FN_EXP)                                                                  \
  X(LOG, "log", REAL, PTO_FN_LOG)                                                                  \
  X(CALL, "", LIBRARY, 0)                                                                          \
  X(SQRT, "sqrt", REAL, PTO_FN_SQRT)                                                               \
  X(RSQRT, "rsqrt", REAL, PTO_FN_RSQRT)                                                            \
  X(INEG, "ineg", INTEGER, PTO_FN_NEG)                                                             \
  X(ROUND, "round", WHOLE, PTO_ROUND_EVEN)                                                         \
  X(FLOOR, "floor", WHOLE, PTO_ROUND_FLOOR)                                                        \
  X(CEIL, "ceil", WHOLE, PTO_ROUND_CEIL)                                                           \
  X(TRUNC, "trunc", WHOLE, PTO_ROUND_TRUNC)                                                        \
  X(F16, "f16", NARROW, PTO_F16)                                                                \
  X(BF16, "bf16", NARROW, PTO_BF16)                                                             \
  X(I16, "i16", NARROW, PTO_I16)                                                                   \
  X(I8, "i8", NARROW, PTO_I8)                                                                      \
  X(U8, "u8", NARROW, PTO_U8)                                                                      \
  X(INTEGER, "integer", TO_INTEGER, 0)                                                             \
  X(FLOAT, "float", FLOAT, 0)                                                                      \
  X(PREFETCH, "", PREFETCH, 0)
// clang-format on

#define PTO_FUSED_STEPS(X) PTO_FUSED_READERS(X) PTO_FUSED_WRITERS(X) PTO_FUSED_OTHERS(X)

typedef enum {
#define PTO_FUSED_ENUMERATOR(id, ...) PTO_DO_##id,
  PTO_FUSED_STEPS(PTO_FUSED_ENUMERATOR)
#undef PTO_FUSED_ENUMERATOR
      PTO_DO_END,
  PTO_DO_SPLAT, // added to a reader's code when each row of its operand is a single element
} PtoFusedCode;

typedef enum {
  PTO_FUSED_GET,
  PTO_FUSED_REAL,
  PTO_FUSED_REVERSED, // f(operand, value)
  PTO_FUSED_INTEGER,
  PTO_FUSED_REAL_TEST, // leaves the value alone
  PTO_FUSED_INTEGER_TEST,
  PTO_FUSED_ELSE, // takes the operand where the latest test failed
  PTO_FUSED_PUT,
  PTO_FUSED_KEEP,   // a put that may run on to the end of a vector
  PTO_FUSED_STREAM, // a put that may go around the cache
  PTO_FUSED_FOLD,   // puts one number for the row, once the row has ended
  PTO_FUSED_INTEGER_FOLD,
  PTO_FUSED_LIBRARY, // has the name of its function
  PTO_FUSED_WHOLE,
  PTO_FUSED_NARROW,
  PTO_FUSED_FLOAT,
  PTO_FUSED_TO_INTEGER,
  PTO_FUSED_PREFETCH,
} PtoFusedKind;

typedef struct {
  const char *name;
  PtoFusedKind kind;
  int variant;
} PtoFusedRow;
extern const PtoFusedRow pto_fused_rows[PTO_DO_END];

static inline bool pto_fused_folds(int code) {
  return pto_fused_rows[code].kind == PTO_FUSED_FOLD ||
         pto_fused_rows[code].kind == PTO_FUSED_INTEGER_FOLD;
}

// The elements that `get` and `put` convert, in the order of their steps.
#define PTO_FUSED_NARROW_ELEMENTS PTO_F16, PTO_BF16, PTO_I16, PTO_I8, PTO_U8

enum { PTO_FUSED_WIDTH = 128 }; // the most columns that a kernel takes through the steps together

// A step that is bound to memory. Strides count bytes.
typedef struct {
  int32_t code;
  int32_t number; // among the loop's folds, or in pto_library
  char *at;
  ptrdiff_t row_stride, col_stride;
} PtoFusedStep;

typedef struct {
  PtoFusedStep *steps; // up to PTO_DO_END; a kernel moves them on, past the rows that it does
  int64_t rows, cols;
  const PtoFusedStep *stream; // one of the steps that stream, or NULL
  const PtoFusedStep *folds[PTO_FUSED_MAX_FOLDS];
  int fold_count;
} PtoFusedLoop;

static inline void pto_fused_next_row(const PtoFusedLoop *loop) {
  for (PtoFusedStep *step = loop->steps; step->code != PTO_DO_END; step++)
    step->at += step->row_stride;
}

static inline uint32_t pto_fused_fold_start(const PtoFusedLoop *loop, int fold) {
  const PtoFusedRow *row = &pto_fused_rows[loop->folds[fold]->code];
  return pto_fold_start(row->variant, row->kind == PTO_FUSED_INTEGER_FOLD, loop->cols);
}

void pto_fused_reference(const PtoFusedLoop *loop);

// A step as it is written. PTO_DO_END starts a loop, and its operand is the number of columns.
typedef struct {
  uint8_t code, function; // the latter's place in pto_library, for a step that calls one
  char mark;              // of its operand: one of "%#rt", or 0
  uint32_t number;        // what follows the mark
} PtoFusedWord;

typedef struct {
  const char *text;
  int count;
  PtoFusedWord words[];
} PtoFusedProgram;

// The caller frees it. NULL if memory has run out, or else with `*out_bad` at the step at fault.
PtoFusedProgram *pto_fused_parse(const char *text, const char **out_bad);

#endif
