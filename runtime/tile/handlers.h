// The handlers that ptoc/instructions.def names. Comments list operands; then options after a `;`.
// Brackets mark what may be absent.
#ifndef PTO_TILE_HANDLERS_H
#define PTO_TILE_HANDLERS_H

#include "ptoc/comm.h"
#include "tile/compute.h"
#include "tile/step.h"

enum { PTO_ALONG_ROWS, PTO_ALONG_COLS };

typedef void PtoHandler(PtoStep *step);

// elementwise.c
PtoHandler pto_run_elementwise; // dst, a, b (if the function takes it), [scratch]
PtoHandler pto_run_with_scalar; // dst, src, [scratch]; whether the scalar comes first
PtoHandler pto_run_with_column; // dst, a, b, [scratch]
PtoHandler pto_run_with_row;    // dst, a, b
PtoHandler pto_run_formula;     // dst, up to three sources, [scratch]
PtoHandler pto_run_expand;      // dst, src
PtoHandler pto_run_convert;     // dst, src, [scratch]; PtoRound, PtoSaturate
PtoHandler pto_run_compare;     // mask, a, [b]; PtoComparison
PtoHandler pto_run_select;      // dst, mask, a, [b], scratch

// fused.c
PtoHandler pto_run_fused; // its program, PtoFusedOperand[]; how many of those

// routine.c
PtoHandler pto_run_routine; // its name, PtoFusedOperand[]; how many of those

// reduce.c
PtoHandler pto_run_reduce_rows, pto_run_reduce_cols;   // dst, src, [scratch]; whether in pairs
PtoHandler pto_run_find_in_rows, pto_run_find_in_cols; // indices, src, scratch, [values]
PtoHandler pto_run_add_pairs;                          // dst, src
PtoHandler pto_run_partial;                            // dst, a, b
PtoHandler pto_run_partial_find;                       // dst, a, b, and the indices of each

// matmul.c
// c, a, b, [addend], [a's scales, b's]; whether the addend is one row, AccPhase
PtoHandler pto_run_matmul;
PtoHandler pto_run_gemm; // c, global a, global b, [addend]; whether c is global

// sort.c
PtoHandler pto_run_sort;  // dst, values, indices, [scratch]
PtoHandler pto_run_merge; // dst, 1-4 lists, [scratch, uint16_t taken[4]]; run length, stop early
PtoHandler pto_run_histogram; // dst, src, higher bytes; which byte

// generate.c
PtoHandler pto_run_fill;     // dst
PtoHandler pto_run_count;    // dst, [scratch]; descending
PtoHandler pto_run_triangle; // dst; upper, diagonal
PtoHandler pto_run_random;   // dst, uint32_t key[2], uint32_t counter[4]; rounds

// move.c. `words` holds quantisation words; the options begin with PTO_MOVE bits and one such word.
PtoHandler pto_run_load;                    // tile, global
PtoHandler pto_run_store;                   // global, tile, [words]
PtoHandler pto_run_move;                    // dst, src, [words or scratch]
PtoHandler pto_run_extract, pto_run_insert; // dst, src, [words]; ..., row, column

// rearrange.c
PtoHandler pto_run_transpose;   // dst, src, [scratch]
PtoHandler pto_run_concatenate; // dst, a, b, [a's row sizes, b's], [dst's]
PtoHandler pto_run_interleave;  // dst 0, dst 1, src 0, [src 1]
PtoHandler pto_run_pad;         // dst, src

// gather.c
PtoHandler pto_run_gather;         // dst, src, indices, scratch
PtoHandler pto_run_gather_pattern; // dst, src; MaskPattern, axis
PtoHandler pto_run_gather_matches; // dst, src, [limits], scratch, counts; see there
PtoHandler pto_run_gather_blocks;  // dst, src, byte offsets
PtoHandler pto_run_scatter;        // dst, src, [indices]; MaskPattern, axis
PtoHandler pto_run_gather_global; // dst, table, [index tile], [global indices]; Coalesce, GatherOOB
PtoHandler pto_run_scatter_global; // src, table, indices; Coalesce, ScatterOOB, ScatterAtomicOp

// quant.c
PtoHandler pto_run_quantise;         // see there
PtoHandler pto_run_dequantise;       // dst, src, scales, offsets
PtoHandler pto_run_set_quantisation; // [words]; word

// conv.c
PtoHandler pto_run_image_to_columns; // dst, PtoConvTile; row, column

// scalar.c
PtoHandler pto_run_assign;         // tile, which changes; address
PtoHandler pto_run_alias;          // tile, which changes, src; row, column
PtoHandler pto_run_assign_scales;  // tile, which changes, src
PtoHandler pto_run_element;        // tile, the value's address; index
PtoHandler pto_run_global_element; // a pointer to it, which a fault redirects; its bytes, uncached
PtoHandler pto_run_print;          // [tile], [global]; PrintFormat
PtoHandler pto_run_flag;           // ; source pipe, destination pipe, event
PtoHandler pto_run_barrier;        // ; pipe
PtoHandler pto_run_hint;
PtoHandler pto_run_show; // label, [tile], [global]; whether the scalar is given
PtoHandler pto_run_trap; // [message]

// fifo.c: PtoFifo, [tile], [global]; TileSplitAxis, vector core or -1, entry offset.
// A push goes on with PTO_MOVE bits, whether it converts, and to which PtoElement.
PtoHandler pto_run_allocate, pto_run_push, pto_run_pop, pto_run_free;

// cluster.c
PtoHandler pto_run_meet;                            // ; SyncCoreType, how many cores or 0
PtoHandler pto_run_signal, pto_run_await;           // ; pipe, flag, mode
PtoHandler pto_run_signal_pair, pto_run_await_pair; // ; pipe, flag
PtoHandler pto_run_flush;

// remote.c. A group is an array of tensors, and its options are their number, the bytes
// of each, the root and a PtoReduction.
enum { PTO_GATHERS, PTO_SCATTERS, PTO_BROADCASTS };
PtoHandler pto_run_remote_copy; // dst, src, 1-2 staging tiles; whether it adds
PtoHandler pto_run_start_copy;  // dst, src; whether the session is built, an offset in bytes
PtoHandler pto_run_wait_copies;
PtoHandler pto_run_distribute, pto_run_reduce_group; // the root's tensor, group, 1-3 staging tiles
PtoHandler pto_run_notify;                           // signal; value, PtoNotification
PtoHandler pto_run_await_signal;                     // signals, [bool *answer]; value, PtoUntil
PtoFunction pto_reduction_function(PtoReduction reduction);

#endif
