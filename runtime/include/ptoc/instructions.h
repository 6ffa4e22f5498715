// Every instruction that the runtime executes, as X(name, pipe, handler, variant). The handler is
// pto_run_<handler>, and tile/handlers.h gives the order of its operands and options. Handlers
// that move data choose the pipe from their operands' spaces.
#ifndef PTOC_INSTRUCTIONS_H
#define PTOC_INSTRUCTIONS_H

// The arithmetic that also comes with a scalar, a column and a row as its second operand.
#define PTO_ARITHMETIC(X, F)                                                                       \
  X(T##F, V, elementwise, PTO_FN_##F)                                                              \
  X(T##F##S, V, with_scalar, PTO_FN_##F)                                                           \
  X(TROWEXPAND##F, V, with_column, PTO_FN_##F)                                                     \
  X(TCOLEXPAND##F, V, with_row, PTO_FN_##F)

#define PTO_INSTRUCTIONS(X)                                                                        \
  PTO_ARITHMETIC(X, ADD)                                                                           \
  PTO_ARITHMETIC(X, SUB)                                                                           \
  PTO_ARITHMETIC(X, MUL)                                                                           \
  PTO_ARITHMETIC(X, DIV)                                                                           \
  PTO_ARITHMETIC(X, MAX)                                                                           \
  PTO_ARITHMETIC(X, MIN)                                                                           \
  X(TNEG, V, elementwise, PTO_FN_NEG)                                                              \
  X(TABS, V, elementwise, PTO_FN_ABS)                                                              \
  X(TEXP, V, elementwise, PTO_FN_EXP)                                                              \
  X(TSQRT, V, elementwise, PTO_FN_SQRT)                                                            \
  X(TRSQRT, V, elementwise, PTO_FN_RSQRT)                                                          \
  X(TCVT, V, convert, 0)                                                                           \
  X(TEXPANDS, V, fill, 0)                                                                          \
  X(TROWEXPAND, V, expand, PTO_ALONG_ROWS)                                                         \
  X(TCOLEXPAND, V, expand, PTO_ALONG_COLS)                                                         \
  X(TROWSUM, V, reduce_rows, PTO_FN_ADD)                                                           \
  X(TROWMAX, V, reduce_rows, PTO_FN_MAX)                                                           \
  X(TROWMIN, V, reduce_rows, PTO_FN_MIN)                                                           \
  X(TCOLSUM, V, reduce_cols, PTO_FN_ADD)                                                           \
  X(TCOLMAX, V, reduce_cols, PTO_FN_MAX)                                                           \
  X(TCOLMIN, V, reduce_cols, PTO_FN_MIN)                                                           \
  X(TMATMUL, M, matmul, 0)                                                                         \
  X(TMATMUL_ACC, M, matmul, 0)                                                                     \
  X(TLOAD, MTE2, load, 0)                                                                          \
  X(TSTORE, MTE3, store, 0)                                                                        \
  X(TMOV, V, move, 0)                                                                              \
  X(TEXTRACT, V, extract, 0)                                                                       \
  X(TTRANS, V, transpose, 0)                                                                       \
  X(TASSIGN, S, assign, 0)                                                                         \
  X(GetValue, S, element, PTO_READ)                                                                \
  X(SetValue, S, element, PTO_WRITE)                                                               \
  X(set_flag, S, flag, 0)                                                                          \
  X(wait_flag, S, flag, 1)                                                                         \
  X(pipe_barrier, S, barrier, 0)

typedef enum {
#define PTO_OPCODE_ENUMERATOR(name, ...) PTO_OP_##name,
  PTO_INSTRUCTIONS(PTO_OPCODE_ENUMERATOR)
#undef PTO_OPCODE_ENUMERATOR
      PTO_OPCODE_COUNT
} PtoOpcode;

#endif
