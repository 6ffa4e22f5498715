// Remainders as the chips compute them: from a quotient in f32, so that only small ones are exact.
#ifndef PTO_TILE_REMAINDER_H
#define PTO_TILE_REMAINDER_H

#include "tile/step.h"

// dst = f(a, b) for a step with PTO_BY_QUOTIENT, whose function is REM or FMOD. Any source that the
// chip spoils is left as the chip leaves it.
void pto_chip_remainder(PtoStep *step, const PtoView *dst, const PtoView *a, const PtoView *b);

#endif
