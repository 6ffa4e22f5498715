// How the vector unit walks its operands. A repeat takes up to eight blocks of each, and the mask
// chooses its lanes; or else the mask counts the elements, and the number of repeats follows.
#ifndef PTO_CCE_LANES_H
#define PTO_CCE_LANES_H

#include "cce/intrinsic.h"

enum { CCE_BLOCKS = 8, CCE_MAX_LANES = 128 };

typedef struct {
  int64_t repeats;
  int width;        // lanes in a repeat
  int last;         // the last repeat has only so many
  uint64_t mask[2]; // of those
} Lanes;

typedef uint64_t LaneBits[CCE_MAX_LANES];

// For the repeat count in field `index`. The wider of two elements decides the width.
Lanes lanes_masked(Cce *cce, int index, PtoElement a, PtoElement b);

// For an intrinsic that fills whole repeats, whatever the mask.
Lanes lanes_whole(int64_t repeats, PtoElement element);

static inline bool lanes_counting(const Cce *cce) {
  return cce->step.core->control >> PTO_CONTROL_COUNTS & 1;
}

// The number in the mask register.
int64_t lanes_count(Cce *cce);

static inline bool lanes_on(const Lanes *lanes, int64_t repeat, int lane) {
  return lanes->mask[lane / 64] >> lane % 64 & 1 &&
         (lane < lanes->last || repeat + 1 < lanes->repeats);
}

// Steps through the rectangles of repeats and lanes that are on. Start with zeros.
bool lanes_next(const Lanes *lanes, PtoWindow *patch);

// Pointer `index` with a row for each repeat. Its strides, in blocks, are the fields `block` and
// `repeat`, of so many bits. Declares the access to the lanes that are on.
PtoView lanes_operand(Cce *cce, const Lanes *lanes, int index, PtoElement element, int role,
                      int block, int repeat, int bits);

// The same for strides that are known.
PtoView lanes_access(Cce *cce, const Lanes *lanes, char *data, PtoElement element, int role,
                     int64_t block_stride, int64_t repeat_stride);

// Lanes that are off read as zero, and are not written.
void lanes_load(const Lanes *lanes, const PtoView *operand, int64_t repeat, LaneBits out_bits);
void lanes_store(const Lanes *lanes, const PtoView *operand, int64_t repeat, const LaneBits bits);

void lanes_fill(LaneBits out_bits, uint64_t bits);

#endif
