// Every instruction that the runtime executes, as X(name, pipe, cost, handler, variant). The cost
// is a class of ptoc/timing.h. The handler is pto_run_<handler>, and tile/handlers.h gives the
// order of its operands and options. Handlers that move data choose the pipe from their operands'
// spaces.
#ifndef PTOC_INSTRUCTIONS_H
#define PTOC_INSTRUCTIONS_H

#define PTO_BINARY_ROWS(X, F, COST)                                                                \
  X(T##F, V, COST, elementwise, PTO_FN_##F)                                                        \
  X(T##F##S, V, COST, with_scalar, PTO_FN_##F)

#define PTO_ARITHMETIC_ROWS(X, F, COST)                                                            \
  PTO_BINARY_ROWS(X, F, COST)                                                                      \
  X(TROWEXPAND##F, V, COST, with_column, PTO_FN_##F)                                               \
  X(TCOLEXPAND##F, V, COST, with_row, PTO_FN_##F)

#define PTO_REDUCTION_ROWS(X, NAME, F)                                                             \
  X(TROW##NAME, V, REDUCE, reduce_rows, PTO_FN_##F)                                                \
  X(TCOL##NAME, V, ADD, reduce_cols, PTO_FN_##F)

#define PTO_INSTRUCTIONS(X)                                                                        \
  PTO_ARITHMETIC_ROWS(X, ADD, ADD)                                                                 \
  PTO_ARITHMETIC_ROWS(X, SUB, ADD)                                                                 \
  PTO_ARITHMETIC_ROWS(X, MUL, MUL)                                                                 \
  PTO_ARITHMETIC_ROWS(X, DIV, DIV)                                                                 \
  PTO_ARITHMETIC_ROWS(X, MAX, ADD)                                                                 \
  PTO_ARITHMETIC_ROWS(X, MIN, ADD)                                                                 \
  PTO_BINARY_ROWS(X, REM, DIV)                                                                     \
  PTO_BINARY_ROWS(X, FMOD, DIV)                                                                    \
  PTO_BINARY_ROWS(X, POW, EXP)                                                                     \
  PTO_BINARY_ROWS(X, AND, ADD)                                                                     \
  PTO_BINARY_ROWS(X, OR, ADD)                                                                      \
  PTO_BINARY_ROWS(X, XOR, ADD)                                                                     \
  PTO_BINARY_ROWS(X, SHL, ADD)                                                                     \
  PTO_BINARY_ROWS(X, SHR, ADD)                                                                     \
  X(TPRELU, V, MUL, elementwise, PTO_FN_LEAK)                                                      \
  X(TLRELU, V, MUL, with_scalar, PTO_FN_LEAK)                                                      \
  X(TNEG, V, MUL, elementwise, PTO_FN_NEG)                                                         \
  X(TABS, V, ADD, elementwise, PTO_FN_ABS)                                                         \
  X(TNOT, V, ADD, elementwise, PTO_FN_NOT)                                                         \
  X(TRELU, V, ADD, elementwise, PTO_FN_RELU)                                                       \
  X(TRECIP, V, DIV, elementwise, PTO_FN_RECIP)                                                     \
  X(TEXP, V, EXP, elementwise, PTO_FN_EXP)                                                         \
  X(TLOG, V, EXP, elementwise, PTO_FN_LOG)                                                         \
  X(TSQRT, V, SQRT, elementwise, PTO_FN_SQRT)                                                      \
  X(TRSQRT, V, SQRT, elementwise, PTO_FN_RSQRT)                                                    \
  X(TADDC, V, ADD, formula, 0)                                                                     \
  X(TSUBC, V, ADD, formula, 0)                                                                     \
  X(TADDSC, V, ADD, formula, 0)                                                                    \
  X(TSUBSC, V, ADD, formula, 0)                                                                    \
  X(TAXPY, V, MUL, formula, 0)                                                                     \
  X(TMULADDDST, V, MUL, formula, 0)                                                                \
  X(TFUSEDMULADD, V, MUL, formula, 0)                                                              \
  X(TFUSEDMULADDRELU, V, MUL, formula, 0)                                                          \
  X(TSUBRELU, V, ADD, formula, 0)                                                                  \
  X(TADDRELUCONV, V, CONVERT, formula, 0)                                                          \
  X(TSUBRELUCONV, V, CONVERT, formula, 0)                                                          \
  X(TADDDEQRELU, V, CONVERT, formula, 0)                                                           \
  X(TROWEXPANDEXPDIF, V, EXP, with_column, PTO_FN_EXPDIF)                                          \
  X(TCOLEXPANDEXPDIF, V, EXP, with_row, PTO_FN_EXPDIF)                                             \
  X(TROWEXPAND, V, ADD, expand, PTO_ALONG_ROWS)                                                    \
  X(TCOLEXPAND, V, MOVE, expand, PTO_ALONG_COLS)                                                   \
  X(TCVT, V, CONVERT, convert, 0)                                                                  \
  X(TFUSED, V, ADD, fused, 0)                                                                      \
  X(TCMP, V, ADD, compare, 0)                                                                      \
  X(TCMPS, V, ADD, compare, 1)                                                                     \
  X(TSEL, V, ADD, select, 0)                                                                       \
  X(TSELS, V, ADD, select, 1)                                                                      \
  PTO_REDUCTION_ROWS(X, SUM, ADD)                                                                  \
  PTO_REDUCTION_ROWS(X, PROD, MUL)                                                                 \
  PTO_REDUCTION_ROWS(X, MAX, MAX)                                                                  \
  PTO_REDUCTION_ROWS(X, MIN, MIN)                                                                  \
  X(TROWARGMAX, V, REDUCE, find_in_rows, PTO_FN_MAX)                                               \
  X(TROWARGMIN, V, REDUCE, find_in_rows, PTO_FN_MIN)                                               \
  X(TCOLARGMAX, V, REDUCE, find_in_cols, PTO_FN_MAX)                                               \
  X(TCOLARGMIN, V, REDUCE, find_in_cols, PTO_FN_MIN)                                               \
  X(TPAIRREDUCESUM, V, ADD, add_pairs, 0)                                                          \
  X(TPARTADD, V, ADD, partial, PTO_FN_ADD)                                                         \
  X(TPARTMUL, V, MUL, partial, PTO_FN_MUL)                                                         \
  X(TPARTMAX, V, ADD, partial, PTO_FN_MAX)                                                         \
  X(TPARTMIN, V, ADD, partial, PTO_FN_MIN)                                                         \
  X(TPARTARGMAX, V, ADD, partial_find, PTO_FN_MAX)                                                 \
  X(TPARTARGMIN, V, ADD, partial_find, PTO_FN_MIN)                                                 \
  X(TMATMUL, M, MATMUL, matmul, 0)                                                                 \
  X(TMATMUL_ACC, M, MATMUL, matmul, 0)                                                             \
  X(TMATMUL_BIAS, M, MATMUL, matmul, 0)                                                            \
  X(TMATMUL_MX, M, MATMUL, matmul, 0)                                                              \
  X(TGEMV, M, MATMUL, matmul, 1)                                                                   \
  X(TGEMV_ACC, M, MATMUL, matmul, 1)                                                               \
  X(TGEMV_BIAS, M, MATMUL, matmul, 1)                                                              \
  X(TGEMV_MX, M, MATMUL, matmul, 1)                                                                \
  X(TGEMM, M, MATMUL, gemm, 0)                                                                     \
  X(TSORT32, V, SORT, sort, 0)                                                                     \
  X(TMRGSORT, V, SORT, merge, 0)                                                                   \
  X(THISTOGRAM, V, SORT, histogram, 0)                                                             \
  X(TEXPANDS, V, ADD, fill, 0)                                                                     \
  X(TCI, S, SCALAR, count, 0)                                                                      \
  X(TTRI, V, ADD, triangle, 0)                                                                     \
  X(TRANDOM, V, EXP, random, 0)                                                                    \
  X(TLOAD, MTE2, LOAD, load, 0)                                                                    \
  X(TPREFETCH, MTE2, LOAD, load, 0)                                                                \
  X(TPREFETCH_ASYNC, MTE2, SCALAR, hint, 0)                                                        \
  X(TSTORE, MTE3, STORE, store, 0)                                                                 \
  X(TSTORE_FP, MTE3, STORE, store, 0)                                                              \
  X(TMOV, V, MOVE, move, 0)                                                                        \
  X(TMOV_FP, V, MOVE, move, 0)                                                                     \
  X(TEXTRACT, V, MOVE, extract, 0)                                                                 \
  X(TEXTRACT_FP, V, MOVE, extract, 0)                                                              \
  X(TINSERT, V, MOVE, insert, 0)                                                                   \
  X(TINSERT_FP, V, MOVE, insert, 0)                                                                \
  X(TTRANS, V, SHUFFLE, transpose, 0)                                                              \
  X(TCONCAT, V, MOVE, concatenate, 0)                                                              \
  X(TINTERLEAVE, V, MOVE, interleave, 0)                                                           \
  X(TDEINTERLEAVE, V, MOVE, interleave, 1)                                                         \
  X(TFILLPAD, V, MOVE, pad, 0)                                                                     \
  X(TFILLPAD_INPLACE, V, MOVE, pad, 0)                                                             \
  X(TFILLPAD_EXPAND, V, MOVE, pad, 0)                                                              \
  X(TGATHER, V, SHUFFLE, gather, 0)                                                                \
  X(TGATHERB, V, SHUFFLE, gather_blocks, 0)                                                        \
  X(TSCATTER, V, SHUFFLE, scatter, 0)                                                              \
  X(MGATHER, V, LOAD, gather_global, 0)                                                            \
  X(MSCATTER, V, STORE, scatter_global, 0)                                                         \
  X(TQUANT, V, CONVERT, quantise, 0)                                                               \
  X(TDEQUANT, V, CONVERT, dequantise, 0)                                                           \
  X(SET_QUANT_SCALAR, S, SCALAR, set_quantisation, 0)                                              \
  X(SET_QUANT_VECTOR, S, SCALAR, set_quantisation, 0)                                              \
  X(TIMG2COL, MTE1, MOVE, image_to_columns, 0)                                                     \
  X(SETFMATRIX, S, SCALAR, hint, 0)                                                                \
  X(SET_IMG2COL_RPT, S, SCALAR, hint, 0)                                                           \
  X(SET_IMG2COL_PADDING, S, SCALAR, hint, 0)                                                       \
  X(TASSIGN, S, FREE, assign, 0)                                                                   \
  X(TRESHAPE, S, FREE, alias, 0)                                                                   \
  X(TSUBVIEW, S, FREE, alias, 0)                                                                   \
  X(TGET_SCALE_ADDR, S, SCALAR, assign_scales, 0)                                                  \
  X(TPRINT, ALL, SCALAR, print, 0)                                                                 \
  X(GetValue, S, SCALAR, element, PTO_READ)                                                        \
  X(SetValue, S, SCALAR, element, PTO_WRITE)                                                       \
  X(load_scalar, S, SCALAR, global_element, PTO_READ)                                              \
  X(store_scalar, S, SCALAR, global_element, PTO_WRITE)                                            \
  X(TALLOC, S, SYNC, allocate, 0)                                                                  \
  X(TPUSH, MTE3, STORE, push, 0)                                                                   \
  X(TPOP, MTE2, LOAD, pop, 0)                                                                      \
  X(TFREE, S, SYNC, free, 0)                                                                       \
  X(TPUT, MTE2, REMOTE, remote_copy, 0)                                                            \
  X(TGET, MTE2, REMOTE, remote_copy, 0)                                                            \
  X(TGATHER_GROUP, MTE2, REMOTE, distribute, PTO_GATHERS)                                          \
  X(TSCATTER_GROUP, MTE2, REMOTE, distribute, PTO_SCATTERS)                                        \
  X(TBROADCAST, MTE2, REMOTE, distribute, PTO_BROADCASTS)                                          \
  X(TREDUCE, MTE2, REMOTE, reduce_group, 0)                                                        \
  X(TPUT_ASYNC, S, REMOTE, start_copy, 0)                                                          \
  X(TGET_ASYNC, S, REMOTE, start_copy, 0)                                                          \
  X(wait_copies, S, SIGNAL, wait_copies, 0)                                                        \
  X(TNOTIFY, S, SIGNAL, notify, 0)                                                                 \
  X(TWAIT, S, SIGNAL, await_signal, 0)                                                             \
  X(TTEST, S, SIGNAL, await_signal, 0)                                                             \
  X(TSYNC, S, SYNC, barrier, 0)                                                                    \
  X(SYNCALL, ALL, SYNC, meet, 0)                                                                   \
  X(set_flag, S, SYNC, flag, 0)                                                                    \
  X(wait_flag, S, SYNC, flag, 1)                                                                   \
  X(pipe_barrier, S, SYNC, barrier, 0)                                                             \
  X(get_buf, S, SYNC, barrier, 0)                                                                  \
  X(rls_buf, S, SYNC, barrier, 0)                                                                  \
  X(ffts_cross_core_sync, S, SYNC, signal, 0)                                                      \
  X(wait_flag_dev, S, SYNC, await, 0)                                                              \
  X(set_intra_block, S, SYNC, signal_pair, 0)                                                      \
  X(wait_intra_block, S, SYNC, await_pair, 0)                                                      \
  X(dcci, S, SYNC, flush, 0)                                                                       \
  X(dsb, S, SYNC, flush, 0)                                                                        \
  X(trap, S, FREE, trap, 0)

typedef enum {
#define PTO_OPCODE_ENUMERATOR(name, ...) PTO_OP_##name,
  PTO_INSTRUCTIONS(PTO_OPCODE_ENUMERATOR)
#undef PTO_OPCODE_ENUMERATOR
      PTO_OPCODE_COUNT
} PtoOpcode;

#endif
