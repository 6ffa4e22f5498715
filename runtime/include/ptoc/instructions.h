// Every instruction that the runtime executes, as X(name, pipe, handler, variant). The handler is
// pto_run_<handler>, and tile/handlers.h gives the order of its operands and options. Handlers
// that move data choose the pipe from their operands' spaces.
#ifndef PTOC_INSTRUCTIONS_H
#define PTOC_INSTRUCTIONS_H

#define PTO_BINARY_ROWS(X, F)                                                                      \
  X(T##F, V, elementwise, PTO_FN_##F)                                                              \
  X(T##F##S, V, with_scalar, PTO_FN_##F)

#define PTO_ARITHMETIC_ROWS(X, F)                                                                  \
  PTO_BINARY_ROWS(X, F)                                                                            \
  X(TROWEXPAND##F, V, with_column, PTO_FN_##F)                                                     \
  X(TCOLEXPAND##F, V, with_row, PTO_FN_##F)

#define PTO_REDUCTION_ROWS(X, NAME, F)                                                             \
  X(TROW##NAME, V, reduce_rows, PTO_FN_##F)                                                        \
  X(TCOL##NAME, V, reduce_cols, PTO_FN_##F)

#define PTO_INSTRUCTIONS(X)                                                                        \
  PTO_ARITHMETIC_ROWS(X, ADD)                                                                      \
  PTO_ARITHMETIC_ROWS(X, SUB)                                                                      \
  PTO_ARITHMETIC_ROWS(X, MUL)                                                                      \
  PTO_ARITHMETIC_ROWS(X, DIV)                                                                      \
  PTO_ARITHMETIC_ROWS(X, MAX)                                                                      \
  PTO_ARITHMETIC_ROWS(X, MIN)                                                                      \
  PTO_BINARY_ROWS(X, REM)                                                                          \
  PTO_BINARY_ROWS(X, FMOD)                                                                         \
  PTO_BINARY_ROWS(X, POW)                                                                          \
  PTO_BINARY_ROWS(X, AND)                                                                          \
  PTO_BINARY_ROWS(X, OR)                                                                           \
  PTO_BINARY_ROWS(X, XOR)                                                                          \
  PTO_BINARY_ROWS(X, SHL)                                                                          \
  PTO_BINARY_ROWS(X, SHR)                                                                          \
  X(TPRELU, V, elementwise, PTO_FN_LEAK)                                                           \
  X(TLRELU, V, with_scalar, PTO_FN_LEAK)                                                           \
  X(TNEG, V, elementwise, PTO_FN_NEG)                                                              \
  X(TABS, V, elementwise, PTO_FN_ABS)                                                              \
  X(TNOT, V, elementwise, PTO_FN_NOT)                                                              \
  X(TRELU, V, elementwise, PTO_FN_RELU)                                                            \
  X(TRECIP, V, elementwise, PTO_FN_RECIP)                                                          \
  X(TEXP, V, elementwise, PTO_FN_EXP)                                                              \
  X(TLOG, V, elementwise, PTO_FN_LOG)                                                              \
  X(TSQRT, V, elementwise, PTO_FN_SQRT)                                                            \
  X(TRSQRT, V, elementwise, PTO_FN_RSQRT)                                                          \
  X(TADDC, V, formula, 0)                                                                          \
  X(TSUBC, V, formula, 0)                                                                          \
  X(TADDSC, V, formula, 0)                                                                         \
  X(TSUBSC, V, formula, 0)                                                                         \
  X(TAXPY, V, formula, 0)                                                                          \
  X(TMULADDDST, V, formula, 0)                                                                     \
  X(TFUSEDMULADD, V, formula, 0)                                                                   \
  X(TFUSEDMULADDRELU, V, formula, 0)                                                               \
  X(TSUBRELU, V, formula, 0)                                                                       \
  X(TADDRELUCONV, V, formula, 0)                                                                   \
  X(TSUBRELUCONV, V, formula, 0)                                                                   \
  X(TADDDEQRELU, V, formula, 0)                                                                    \
  X(TROWEXPANDEXPDIF, V, with_column, PTO_FN_EXPDIF)                                               \
  X(TCOLEXPANDEXPDIF, V, with_row, PTO_FN_EXPDIF)                                                  \
  X(TROWEXPAND, V, expand, PTO_ALONG_ROWS)                                                         \
  X(TCOLEXPAND, V, expand, PTO_ALONG_COLS)                                                         \
  X(TCVT, V, convert, 0)                                                                           \
  X(TCMP, V, compare, 0)                                                                           \
  X(TCMPS, V, compare, 1)                                                                          \
  X(TSEL, V, select, 0)                                                                            \
  X(TSELS, V, select, 1)                                                                           \
  PTO_REDUCTION_ROWS(X, SUM, ADD)                                                                  \
  PTO_REDUCTION_ROWS(X, PROD, MUL)                                                                 \
  PTO_REDUCTION_ROWS(X, MAX, MAX)                                                                  \
  PTO_REDUCTION_ROWS(X, MIN, MIN)                                                                  \
  X(TROWARGMAX, V, find_in_rows, PTO_FN_MAX)                                                       \
  X(TROWARGMIN, V, find_in_rows, PTO_FN_MIN)                                                       \
  X(TCOLARGMAX, V, find_in_cols, PTO_FN_MAX)                                                       \
  X(TCOLARGMIN, V, find_in_cols, PTO_FN_MIN)                                                       \
  X(TPAIRREDUCESUM, V, add_pairs, 0)                                                               \
  X(TPARTADD, V, partial, PTO_FN_ADD)                                                              \
  X(TPARTMUL, V, partial, PTO_FN_MUL)                                                              \
  X(TPARTMAX, V, partial, PTO_FN_MAX)                                                              \
  X(TPARTMIN, V, partial, PTO_FN_MIN)                                                              \
  X(TPARTARGMAX, V, partial_find, PTO_FN_MAX)                                                      \
  X(TPARTARGMIN, V, partial_find, PTO_FN_MIN)                                                      \
  X(TMATMUL, M, matmul, 0)                                                                         \
  X(TMATMUL_ACC, M, matmul, 0)                                                                     \
  X(TMATMUL_BIAS, M, matmul, 0)                                                                    \
  X(TMATMUL_MX, M, matmul, 0)                                                                      \
  X(TGEMV, M, matmul, 1)                                                                           \
  X(TGEMV_ACC, M, matmul, 1)                                                                       \
  X(TGEMV_BIAS, M, matmul, 1)                                                                      \
  X(TGEMV_MX, M, matmul, 1)                                                                        \
  X(TSORT32, V, sort, 0)                                                                           \
  X(TMRGSORT, V, merge, 0)                                                                         \
  X(THISTOGRAM, V, histogram, 0)                                                                   \
  X(TEXPANDS, V, fill, 0)                                                                          \
  X(TCI, S, count, 0)                                                                              \
  X(TTRI, V, triangle, 0)                                                                          \
  X(TRANDOM, V, random, 0)                                                                         \
  X(TLOAD, MTE2, load, 0)                                                                          \
  X(TPREFETCH, MTE2, load, 0)                                                                      \
  X(TPREFETCH_ASYNC, MTE2, hint, 0)                                                                \
  X(TSTORE, MTE3, store, 0)                                                                        \
  X(TSTORE_FP, MTE3, store, 0)                                                                     \
  X(TMOV, V, move, 0)                                                                              \
  X(TMOV_FP, V, move, 0)                                                                           \
  X(TEXTRACT, V, extract, 0)                                                                       \
  X(TEXTRACT_FP, V, extract, 0)                                                                    \
  X(TINSERT, V, insert, 0)                                                                         \
  X(TINSERT_FP, V, insert, 0)                                                                      \
  X(TTRANS, V, transpose, 0)                                                                       \
  X(TCONCAT, V, concatenate, 0)                                                                    \
  X(TINTERLEAVE, V, interleave, 0)                                                                 \
  X(TDEINTERLEAVE, V, interleave, 1)                                                               \
  X(TFILLPAD, V, pad, 0)                                                                           \
  X(TFILLPAD_INPLACE, V, pad, 0)                                                                   \
  X(TFILLPAD_EXPAND, V, pad, 0)                                                                    \
  X(TGATHER, V, gather, 0)                                                                         \
  X(TGATHERB, V, gather_blocks, 0)                                                                 \
  X(TSCATTER, V, scatter, 0)                                                                       \
  X(MGATHER, V, gather_global, 0)                                                                  \
  X(MSCATTER, V, scatter_global, 0)                                                                \
  X(TQUANT, V, quantise, 0)                                                                        \
  X(TDEQUANT, V, dequantise, 0)                                                                    \
  X(SET_QUANT_SCALAR, S, set_quantisation, 0)                                                      \
  X(SET_QUANT_VECTOR, S, set_quantisation, 0)                                                      \
  X(TIMG2COL, MTE1, image_to_columns, 0)                                                           \
  X(SETFMATRIX, S, hint, 0)                                                                        \
  X(SET_IMG2COL_RPT, S, hint, 0)                                                                   \
  X(SET_IMG2COL_PADDING, S, hint, 0)                                                               \
  X(TASSIGN, S, assign, 0)                                                                         \
  X(TRESHAPE, S, alias, 0)                                                                         \
  X(TSUBVIEW, S, alias, 0)                                                                         \
  X(TGET_SCALE_ADDR, S, assign_scales, 0)                                                          \
  X(TPRINT, ALL, print, 0)                                                                         \
  X(GetValue, S, element, PTO_READ)                                                                \
  X(SetValue, S, element, PTO_WRITE)                                                               \
  X(load_scalar, S, global_element, PTO_READ)                                                      \
  X(store_scalar, S, global_element, PTO_WRITE)                                                    \
  X(TALLOC, S, allocate, 0)                                                                        \
  X(TPUSH, MTE3, push, 0)                                                                          \
  X(TPOP, MTE2, pop, 0)                                                                            \
  X(TFREE, S, free, 0)                                                                             \
  X(TSYNC, S, barrier, 0)                                                                          \
  X(SYNCALL, ALL, meet, 0)                                                                         \
  X(set_flag, S, flag, 0)                                                                          \
  X(wait_flag, S, flag, 1)                                                                         \
  X(pipe_barrier, S, barrier, 0)                                                                   \
  X(get_buf, S, barrier, 0)                                                                        \
  X(rls_buf, S, barrier, 0)                                                                        \
  X(ffts_cross_core_sync, S, signal, 0)                                                            \
  X(wait_flag_dev, S, await, 0)                                                                    \
  X(set_intra_block, S, signal_pair, 0)                                                            \
  X(wait_intra_block, S, await_pair, 0)                                                            \
  X(dcci, S, flush, 0)                                                                             \
  X(dsb, S, flush, 0)                                                                              \
  X(trap, S, trap, 0)

typedef enum {
#define PTO_OPCODE_ENUMERATOR(name, ...) PTO_OP_##name,
  PTO_INSTRUCTIONS(PTO_OPCODE_ENUMERATOR)
#undef PTO_OPCODE_ENUMERATOR
      PTO_OPCODE_COUNT
} PtoOpcode;

#endif
