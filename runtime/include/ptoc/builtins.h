// A core's special registers, and the modes that the device compiler names.
#ifndef PTOC_BUILTINS_H
#define PTOC_BUILTINS_H

#include "ptoc/tile.h"

#ifdef __cplusplus
extern "C" {
#endif

// Bits of the control register.
enum {
  PTO_CONTROL_HF32 = 46,      // the cube rounds f32 operands to 11 bits of mantissa (a5: 10),
  PTO_CONTROL_HF32_AWAY = 47, // with ties away from zero
  PTO_CONTROL_COUNTS = 56,    // the vector mask is a number of elements
  PTO_CONTROL_WRAPS = 59,     // a conversion to an integer does not saturate
};

typedef enum { PTO_ATOMIC_ADD, PTO_ATOMIC_MAX, PTO_ATOMIC_MIN } PtoAtomic;

// The two loops around the bursts of an a5's copy. `counts` has the inner one's in its low 21 bits
// and the outer one's above them. A stride has the bytes of global memory in its low 40 bits, and
// those of the core's above them.
typedef struct {
  uint64_t counts, strides[2];
} PtoCopyLoops;
enum { PTO_LOOPS_TO_VEC, PTO_LOOPS_TO_MAT, PTO_LOOPS_TO_GLOBAL, PTO_LOOP_ROUTES };

// What one intrinsic leaves for a later one. A block starts with a full mask, and zeros elsewhere.
typedef struct {
  uint64_t mask[2], comparison[2]; // a bit for each lane, the low half first
  uint64_t kept, merged;           // how many elements vreducev2 and vmrgsort4 have taken
  uint64_t dequant_scale;          // an f16
  uint64_t lines[8][8];            // the addresses that a transposition joins
  uint64_t copy_padding, mat_padding;
  PtoCopyLoops loops[PTO_LOOP_ROUTES];
  uint64_t flag_address;                          // a store there is a message to other cores
  uint64_t image[2], image_padding, image_repeat; // for img2col
  uint64_t matrices, quant_word, quant_address;   // for the fix-pipe
  bool is_atomic;                                 // a copy to global memory combines
  PtoAtomic atomic;
  PtoElement atomic_element;
} PtoRegisters;

// Those of the calling thread's core.
PTO_API PtoRegisters *pto_registers(void);

// X(name, the element that results, how it is scaled)
#define PTO_QUANT_MODES(X)                                                                         \
  X(F322F16, half, 0)                                                                              \
  X(F322BF16, bfloat16_t, 0)                                                                       \
  X(DEQF16, half, PTO_MOVE_SCALAR)                                                                 \
  X(VDEQF16, half, PTO_MOVE_VECTOR)                                                                \
  X(REQ8, int8_t, PTO_MOVE_SCALAR)                                                                 \
  X(VREQ8, int8_t, PTO_MOVE_VECTOR)                                                                \
  X(SHIFTS322S16, int16_t, PTO_MOVE_SCALAR)                                                        \
  X(VSHIFTS322S16, int16_t, PTO_MOVE_VECTOR)                                                       \
  PTO_QUANT_PAIR(X, QF322B8, int8_t)                                                               \
  PTO_QUANT_PAIR(X, QF322HIF8, hifloat8_t)                                                         \
  PTO_QUANT_PAIR(X, QF322FP8, float8_e4m3_t)                                                       \
  PTO_QUANT_PAIR(X, QF322F16, half)                                                                \
  PTO_QUANT_PAIR(X, QF322BF16, bfloat16_t)                                                         \
  PTO_QUANT_PAIR(X, QF322F32, float)                                                               \
  PTO_QUANT_PAIR(X, QS322BF16, bfloat16_t)
#define PTO_QUANT_PAIR(X, name, T)                                                                 \
  X(name##_PRE, T, PTO_MOVE_SCALAR) X(V##name##_PRE, T, PTO_MOVE_VECTOR)

#ifdef __cplusplus
}
#endif
#endif
