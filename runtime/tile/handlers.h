// The handlers that ptoc/instructions.h names. Comments list operands; then options after a `;`.
// Brackets mark what may be absent.
#ifndef PTO_TILE_HANDLERS_H
#define PTO_TILE_HANDLERS_H

#include "tile/compute.h"
#include "tile/step.h"

enum { PTO_ALONG_ROWS, PTO_ALONG_COLS };

typedef void PtoHandler(PtoStep *step);

// elementwise.c
PtoHandler pto_run_elementwise; // dst, a, b (if the function takes it), [scratch]
PtoHandler pto_run_with_scalar; // dst, src, [scratch]; whether the scalar comes first
PtoHandler pto_run_with_column; // dst, a, b, [scratch]
PtoHandler pto_run_with_row;    // dst, a, b
PtoHandler pto_run_expand;      // dst, src
PtoHandler pto_run_fill;        // dst
PtoHandler pto_run_convert;     // dst, src, [scratch]; PtoRound, PtoSaturate

// reduce.c
PtoHandler pto_run_reduce_rows; // dst, src, [scratch]
PtoHandler pto_run_reduce_cols; // dst, src, [scratch]

// matmul.c
PtoHandler pto_run_matmul; // c, a, b, [addend]

// move.c
PtoHandler pto_run_load;      // tile, global
PtoHandler pto_run_store;     // global, tile
PtoHandler pto_run_move;      // dst, src
PtoHandler pto_run_extract;   // dst, src; row, column
PtoHandler pto_run_transpose; // dst, src, [scratch]

// scalar.c
PtoHandler pto_run_assign;  // tile, which changes; address
PtoHandler pto_run_element; // tile, the value's address; index
PtoHandler pto_run_flag;    // ; source pipe, destination pipe, event
PtoHandler pto_run_barrier; // ; pipe

#endif
