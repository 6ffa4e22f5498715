// What a move may do to data on the way: chiefly the accumulator's conversion, scaling and ReLU.
#ifndef PTO_TILE_DRAIN_H
#define PTO_TILE_DRAIN_H

#include "tile/compute.h"
#include "tile/step.h"

// A quantisation word has a scale in bits 13-31 (the top of an f32), a shift less one in 32-35, an
// offset in 37-45, and whether a byte is signed in 46.
typedef struct {
  int how; // PTO_MOVE bits
  uint64_t word;
  const PtoView *words;
  bool as_chip; // ReLU comes first, the offset is signed, and bit 46 overrides the element's sign
} PtoDrain;

// Checks that src's elements can become dst's, and declares the read of the words in operand
// `index`, one for each column of the source tile. Without `converts` or scaling, elements of one
// size are taken as the same.
PtoDrain pto_drain_plan(PtoStep *step, int how, uint64_t word, int index, PtoElement to,
                        PtoView *src, bool converts);

// What to copy, with no further change but rounding to nearest, to a destination of type `to`.
PtoView pto_drain(PtoCore *core, const PtoDrain *drain, PtoElement to, const PtoView *src);

// The bits of a tile's pad value.
uint64_t pto_pad_bits(const PtoTileType *type);

#endif
