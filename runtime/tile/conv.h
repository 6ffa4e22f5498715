// What the general moves do when an operand is a ConvTile.
#ifndef PTO_TILE_CONV_H
#define PTO_TILE_CONV_H

#include "tile/step.h"

// TLOAD or TSTORE, given the places of the operands. The destination is operand 0.
void pto_conv_transfer(PtoStep *step, int tile_index, int global_index);

// TTRANS from one layout to another.
void pto_conv_reorder(PtoStep *step);

// From now on, sees a filter as the ZN matrix that it is.
void pto_conv_as_matrix(PtoStep *step, int index);

#endif
