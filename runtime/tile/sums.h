// Sums and products of floats in a chip's own order, rounded to the element type at every step.
#ifndef PTO_TILE_SUMS_H
#define PTO_TILE_SUMS_H

#include "tile/compute.h"

typedef enum {
  PTO_FOLD_IN_MEMORY,    // a2a3's
  PTO_FOLD_BY_BLOCKS,    // a2a3's row sums of a few shapes
  PTO_FOLD_IN_REGISTERS, // a5's
} PtoFoldOrder;

// `f` is ADD or MUL, and src is neither empty nor boxed.
void pto_chip_fold_rows(PtoCore *core, PtoFoldOrder order, PtoFunction f, const PtoView *dst,
                        const PtoView *src);
void pto_chip_fold_cols(PtoCore *core, PtoFoldOrder order, PtoFunction f, bool in_pairs,
                        const PtoView *dst, const PtoView *src);

#endif
