// One instruction of a vector function on its way through a core. An observer sees it first, and
// may rehearse it. A kernel's result may be the same register as any of its sources.
#ifndef PTO_VF_VF_H
#define PTO_VF_VF_H

#include "ptoc/timing.h"
#include "ptoc/vf.h"
#include "tile/core_impl.h"
#include "tile/function.h"
#include "tile/runs.h"

typedef PtoVfRegister VfRegister;

typedef struct {
  const char *name;
  void (*kernel)(const VfStep *step);
  int variant;
  PtoCost cost;
  int latency;
  bool accumulates; // it reads its result
  bool touches_memory;
  bool has_carry; // its number points to a mask
} VfRow;

// The loops that take the most time, in a set for each set of tile kernels. All work on whole
// registers.
typedef struct {
  void (*copy)(void *dst, const void *src);
  void (*fill)(void *dst, uint64_t word);
  // dst = bits ? a : b, with a bit for each byte. Without b, zeros.
  void (*blend)(void *dst, const uint64_t bits[4], const void *a, const void *b);
  // dst = f(a, b), or f(a, scalar) without b. False for what it does not speed up.
  bool (*reals)(PtoFunction f, float *dst, const float *a, const float *b, float scalar);
  bool (*integers)(PtoFunction f, PtoElement element, void *dst, const void *a, const void *b);
  void (*multiply_add)(float *dst, const float *a, const float *b, const float *c);
} VfKernels;
extern const VfKernels vf_kernels_portable, vf_kernels_avx2, vf_kernels_avx512;

// What a rehearsal would have done to the vector space, which it leaves alone.
typedef struct {
  bool writes, failed;
  int count;
  struct VfRun {
    uint32_t offset, size;
  } runs[PTO_VF_BYTES];
  size_t size;
  uint8_t stored[2 * PTO_VF_BYTES]; // the runs' bytes, one after another
} VfTrace;

struct VfStep {
  PtoCore *core;
  const VfKernels *kernels;
  const VfRow *row;
  PtoVfOp op;
  PtoElement to, from;
  int modes;
  VfRegister *result, *second; // an alignment state is the second, and is also read
  const VfRegister *a, *b, *mask;
  uint64_t address;
  int64_t number;
  PtoSite site;
  VfTrace *trace; // NULL unless it is a rehearsal
};

#define PTO_VF(name, form, kernel, ...) void vf_##kernel(const VfStep *step);
#include "ptoc/vf.def" // NOLINT(readability-redundant-declaration)

// What an observer knows of each register. Registers are on the stack, so those in use are close
// together, and a note is lost only if two are a multiple of 256 KiB apart. Zeroed, it is empty.
typedef struct {
  struct VfNote {
    const VfRegister *owner;
    uintptr_t value;
  } at[1024];
} VfNotes;

static inline size_t vf_slot(const VfRegister *owner) {
  return (uintptr_t)owner / sizeof *owner % 1024;
}

static inline uintptr_t vf_note(const VfNotes *notes, const VfRegister *owner) {
  const struct VfNote *note = &notes->at[vf_slot(owner)];
  return owner && note->owner == owner ? note->value : 0;
}

static inline void vf_set_note(VfNotes *notes, const VfRegister *owner, uintptr_t value) {
  if (owner) notes->at[vf_slot(owner)] = (struct VfNote){owner, value};
}

// Tells the observer that a vector or SIMT function begins or ends.
void vf_mark(PtoVfOp op, PtoSite site);

// Gives the core a fault that names the instruction and its line.
__attribute__((format(printf, 2, 3))) void vf_fault(const VfStep *step, const char *format, ...);

// The chip's address of the step's pointer, which must be a multiple of `alignment`.
int64_t vf_address(const VfStep *step, int alignment);

// Some bytes of the vector space. After a fault, or for a rehearsal's store, they are elsewhere.
uint8_t *vf_reach(const VfStep *step, int64_t address, int64_t size, bool writes);

// Puts `lanes` in the result. Inactive ones, of `size` bytes, become 0 or keep their values.
void vf_finish(const VfStep *step, const void *lanes, int size);

static inline int vf_choice(const VfStep *step) { return step->modes & PTO_VF_CHOICE; }
static inline int vf_part(const VfStep *step) { return step->modes >> 6 & 3; }

static inline const VfRegister *vf_carry_in(const VfStep *step) {
  return step->row->has_carry ? (const VfRegister *)pointer_to((uintptr_t)step->number) : NULL;
}

// The bytes of a lane. Two 4-bit elements share one.
static inline int vf_size(PtoElement element) { return (pto_bits(element) + 7) / 8; }
static inline int vf_lanes(PtoElement element) {
  return PTO_VF_BYTES >> __builtin_ctz(vf_size(element));
}
static inline PtoElement vf_unsigned(int size) {
  return size == 1 ? PTO_U8 : size == 2 ? PTO_U16 : size == 4 ? PTO_U32 : PTO_U64;
}

// The step's number as an element of that type.
uint64_t vf_scalar(const VfStep *step, PtoElement element);

// Repeats the low `size` bytes.
static inline uint64_t vf_repeated(uint64_t bits, int size) {
  return size == 4   ? (uint32_t)bits * UINT64_C(0x100000001)
         : size == 2 ? (uint16_t)bits * UINT64_C(0x1000100010001)
         : size == 1 ? (uint8_t)bits * UINT64_C(0x101010101010101)
                     : bits;
}

// Copies `count` elements of `size` bytes, which start so many bytes apart.
void vf_copy(void *dst, int dst_stride, const void *src, int src_stride, int count, int size);

// Masks. An absent one has every lane active.

static inline bool vf_bit(const VfRegister *mask, int bit) {
  return !mask || mask->bits[bit >> 6] >> (bit & 63) & 1;
}

static inline void vf_set_bit(uint64_t *bits, int bit, bool value) {
  bits[bit >> 6] |= (uint64_t)value << (bit & 63);
}

// In one word of a mask, the bits that lanes of this size go by.
static inline uint64_t vf_lane_bits(int size) {
  return size == 4   ? UINT64_C(0x1111111111111111)
         : size == 2 ? UINT64_C(0x5555555555555555)
         : size == 1 ? UINT64_MAX
                     : UINT64_C(0x0101010101010101);
}

static inline bool vf_is_full(const VfRegister *mask, int size) {
  return !mask ||
         !(vf_lane_bits(size) & ~(mask->bits[0] & mask->bits[1] & mask->bits[2] & mask->bits[3]));
}

// A bit for every byte of each active lane.
static inline void vf_active_bytes(const VfRegister *mask, int size, uint64_t out[4]) {
  for (int i = 0; i < 4; i++) out[i] = (mask->bits[i] & vf_lane_bits(size)) * ((1U << size) - 1);
}

static inline bool vf_block_is_active(const VfRegister *mask, int block) {
  return (uint32_t)(mask->bits[block / 2] >> block % 2 * 32);
}

#endif
