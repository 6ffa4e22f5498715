// An a5's vector functions: their registers, and the one call that issues any instruction of
// ptoc/vf.def. Also its SIMT functions, which are scalar code that many threads run.
#ifndef PTOC_VF_H
#define PTOC_VF_H

#include "ptoc/tile.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PTO_VF_BYTES = 256, PTO_VF_BLOCK = 32, PTO_VF_BLOCKS = PTO_VF_BYTES / PTO_VF_BLOCK };

typedef enum {
#define PTO_VF(name, ...) PTO_VF_##name,
#include "ptoc/vf.def"
  PTO_VF_ASSIGN,  // one register to another, in C++
  PTO_VF_DECLARE, // a register without a value, or as the second an empty alignment state
  PTO_VF_BEGIN,   // of a vector function
  PTO_VF_END,
  PTO_VF_COUNT
} PtoVfOp;

// The fields of a use's modes. The choice is a distribution, pattern, barrier or comparison.
#define PTO_VF_PART(part) ((part) << 6)
#define PTO_VF_ROUND(mode) ((mode) << 8) // a PtoRound
enum {
  PTO_VF_CHOICE = 63,
  PTO_VF_HYBRID = 7, // as a rounding
  PTO_VF_SATURATES = 1 << 11,
  PTO_VF_OVERFLOWS = 1 << 12,
  PTO_VF_MERGES = 1 << 13,    // inactive lanes keep their values
  PTO_VF_UNCOUNTED = 1 << 14, // vsqz does not tell vstur how much it has kept
  PTO_VF_ADVANCES = 1 << 15,  // vstur adds to AR
};

// Which modes a conversion takes, beside a part where its types differ in width.
enum { PTO_VF_EXACT = 1, PTO_VF_ROUNDS = 2, PTO_VF_CLAMPS = 4, PTO_VF_CLAMPS_FIRST = 8 };

enum {
#define PTO_VF_MODE(family, name, word, value) PTO_VF_##name = (value),
#include "ptoc/vf.def"
};

// A vector, a mask or an alignment state. Kernels count on a vector's size, so the checker and the
// cost model keep their notes elsewhere, by its address.
typedef union {
  __attribute__((aligned(64))) uint8_t bytes[PTO_VF_BYTES];
  uint64_t bits[4]; // a mask has one for each byte, and a lane goes by its first
  struct {
    uint8_t bytes[PTO_VF_BLOCK];
    uint32_t address, count;
  } held; // by an unaligned store
} PtoVfRegister;

#define PTO_VF_CODE(op, to, from) ((uint32_t)(op) | (uint32_t)(to) << 8 | (uint32_t)(from) << 16)

// Runs an instruction on the calling thread's core. What it has no use for is NULL or 0. `address`
// is the host's or the chip's. `number` is an integer, or for lanes of floats a double's bits.
PTO_API void pto_vf_issue(uint32_t code, int modes, void *result, const void *a, const void *b,
                          const void *mask, void *second, const volatile void *address,
                          int64_t number, const char *file, int line);

enum { PTO_WARP = 32, PTO_MAX_THREADS = 2048 };

typedef struct {
  uint32_t index[3], extent[3]; // x, y, z
  uint32_t lane;                // in its warp
} PtoThread;

// Returns when every thread has run `body`.
PTO_API void pto_simt_launch(const uint32_t extent[3], void (*body)(void *), void *arguments,
                             PtoSite site);

// The rest are for those threads.
PTO_API PtoThread pto_simt_thread(PtoSite site);
PTO_API void pto_simt_sync(PtoSite site);

// Waits for the warp's other threads to stop. Gives a bit for each that has stopped at the same
// site, and their values.
PTO_API uint32_t pto_simt_exchange(uint64_t value, uint64_t out_values[PTO_WARP], PtoSite site);

// The bits of a scalar, converted under the modes of vcvt.
PTO_API uint64_t pto_simt_convert(PtoElement to, PtoElement from, uint64_t bits, int modes);

// The host's pointer for an address in the vector space, which may be one already.
PTO_API void *pto_vf_place(uint64_t address, PtoSite site);

#ifdef __cplusplus
}
#endif
#endif
